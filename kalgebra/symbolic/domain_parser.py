"""Text to `Domain`."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from functools import lru_cache, reduce

import sympy as sp

from kalgebra import limits
from kalgebra.errors import DomainError, FormulaError, LimitError
from kalgebra.symbolic.domains import Constraint, Domain, product
from kalgebra.symbolic.intervals import NONNEGATIVE, POSITIVE, REALS, Interval
from kalgebra.symbolic.parser import parse_expression
from kalgebra.symbolic.regions import Ball, Objects, Sphere

_FORMS = "R, R^3, R^d, [0,1], (0,inf)^d, ball(R^2), sphere(R^d), R^2 x [0,1], labels, strings, graphs or sets(R^2)"
_SPELLINGS = [
    (r"\\mathbb\s*+(?:\{\s*+R\s*+\}|R)|\\R\b|ℝ|\br\b", "R"),
    (r"\\infty|∞|\binfinity\b|\boo\b|(?:np|math)\.inf", "inf"),
    (r"\\times|×", "x"),
    (r"\\cap|∩", "&"),
    (r"\*\*", "^"),
    (r"[−–]", "-"),
    (r"≥", ">="),
    (r"(?<![⁻⁰¹²³⁴⁵⁶⁷⁸⁹])(?=[⁻⁰¹²³⁴⁵⁶⁷⁸⁹ᵈⁿ])", "^"),
    # A space between digits stays, so that "1 0" is not taken for 10.
    (r"\s+", " "),
    (r"\\left|\\right|\$|(?<!\d) | (?!\d)", ""),
    (r"(?<=\^)\{(\d+|[dn])\}", r"\1"),
    (r"(?<=R)(?=\d|[dn]\b)", "^"),
]
_PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹ᵈⁿ⁻;", "0123456789dn-,")
_END = r"(?:[^,()\[\]]|\([^,()\[\]]*\))+"
_WIDTH = r"(?:\^(?P<{}>[dn]|\d{{1,9}}))?"
_FACTOR = re.compile(
    rf"(?P<round>ball|sphere|sets)\(R{_WIDTH.format('inner')}\)"
    rf"|(?:(?P<name>R|labels|strings|graphs)|(?P<left>[\[(\]])(?P<low>{_END}),(?P<high>{_END})(?P<right>[\])\[]))"
    + _WIDTH.format("outer")
)
_COLUMNS = re.compile(r"on\[(\d{1,9}(?:,\d{1,9})*)\]$")
_POWERS = re.compile(r"(?<=[Rs)\]\[])\^(\d{1,9})")
_LEAST = re.compile(r",d>=(\d{1,9})$")


def read_domain(text: str) -> Domain:
    if not isinstance(text, str):
        raise DomainError(f"A domain is text, such as {_FORMS}; got {type(text).__name__}.")
    if len(text) > limits.DOMAIN_CHARACTERS:
        raise LimitError(f"A domain has at most {limits.DOMAIN_CHARACTERS:,} characters.")
    return _read(text)


@lru_cache(maxsize=256)
def _read(text: str) -> Domain:
    body, named, names = text.partition(" named ")
    for pattern, plain in _SPELLINGS:
        body = re.sub(pattern, plain, body)
    body = body.translate(_PLAIN)
    least = _LEAST.search(body)
    if sum(map(int, _POWERS.findall(body))) > 2 * limits.DIMENSION:
        raise LimitError(f"A domain has at most {limits.DIMENSION:,} columns, and its parts twice as many together.")
    parts = [_part(part, text) for part in (body[: least.start()] if least else body).split("&")]
    widths = (Domain(part.dim, (), part.min_dim) for part in parts)
    space = reduce(Domain.__and__, widths, Domain(min_dim=int(least[1]) if least else 1))
    domain = replace(space, constraints=tuple(constraint for part in parts for constraint in part.constraints))
    return replace(domain, names=_names(names, domain)) if named else domain


def _names(text: str, domain: Domain) -> tuple[str, ...]:
    if re.fullmatch(r'\[(?:"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"(?:, ?(?=")|(?=\])))*\]', text):
        names = tuple(json.loads(text))
        if len(set(names)) == len(names) == domain.dim:
            return names
    raise DomainError(f'{domain} needs one distinct name for each column, as in R^2 named ["mass", "length"].')


def _part(part: str, text: str) -> Domain:
    placed = _COLUMNS.search(part)
    body = part[: placed.start()] if placed else part
    factors, position = [], 0
    while found := _FACTOR.match(body, position):
        factors.append(_factor(found))
        if found.end() == len(body):
            domain = factors[0] if len(factors) == 1 else product(factors)
            if not placed:
                return domain
            columns = [int(column) for column in placed[1].split(",")]
            if len(set(columns)) < len(columns):
                raise DomainError(f"The columns {columns} repeat. Name each once.")
            return domain.placed(columns)
        if body[found.end()] not in "x*":
            break
        position = found.end() + 1
    hint = " The points of Rⁿ with length 1 are sphere(R^n)." if body.startswith("S") else ""
    if body.startswith(("R+", "R_", "R^+")):
        hint = f" For a half-line, say whether it holds 0: {NONNEGATIVE} or {POSITIVE}."
    raise DomainError(f"Cannot read the domain {text[:200]!r}. Write one like {_FORMS}.{hint}")


def _factor(found: re.Match[str]) -> Domain:
    power = found["inner"] or found["outer"] or "1"
    width = None if power in "dn" else int(power)
    if width == 0:
        raise DomainError("A domain has dimension 1 or more.")
    if found["round"] == "sets":
        return Domain(1, (Constraint(Objects("sets", width), (0,)),))
    if found["round"]:
        return Domain(width, (Constraint(Ball() if found["round"] == "ball" else Sphere()),))
    if found["name"] in (None, "R"):
        interval = REALS
        if found["left"]:
            interval = Interval(_end(found["low"]), _end(found["high"]), found["left"] != "[", found["right"] != "]")
        return Domain(width, (Constraint(interval),))
    if width is None:
        raise DomainError(f"Say how many columns of {found['name']} there are, as in {found['name']}^3.")
    return Domain(width, (Constraint(Objects(found["name"])),))


def _end(text: str) -> sp.Expr:
    if text in ("inf", "+inf", "-inf"):
        return -sp.oo if text == "-inf" else sp.oo
    try:
        value = parse_expression(text)
    except FormulaError as error:
        raise DomainError(f"Cannot read {text[:200]!r} as the end of an interval. {error}") from None
    if not (value.is_number and value.is_comparable):
        raise DomainError(f"The end of an interval is a number or inf, not {text[:200]!r}.")
    return value
