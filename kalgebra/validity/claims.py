"""What proofs are made of: claims, side conditions, notes, and the steps that rules propose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy import Expr, Symbol

from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.ranges import Span, proves, range_of


class Variable(Symbol):
    """The argument of a profile. It differs from every parameter, whatever their names."""

    __slots__ = ()


t = Variable("t", positive=True)
"""The variable of a profile on the half-line."""
s = Variable("t", real=True)
"""The variable of a profile that may take either sign. It also prints as t."""

Ranges = tuple[tuple[Symbol, sympy.Interval], ...]
HALF_LINE = sympy.Interval.open(0, sympy.oo)


def _expression(value: Expr | int) -> Expr:
    return sympy.Integer(value) if isinstance(value, int) else value


@dataclass(frozen=True)
class Sign:
    """The side condition `expr relation 0`, for all x and y in the domain and all t that the claim speaks of."""

    expr: Expr
    relation: str
    domain: Domain
    name: str = ""
    """What the theorem calls a number: "c" prints as c = 2 ≥ 0, and "-a" as a = −2 ≤ 0."""


@dataclass(frozen=True)
class Claim:
    """A statement about `expr`, for all values of the free parameters in `ranges`.

    - "pd", "cpd": the kernel `expr` is (conditionally) positive definite on `domain`.
    - "cm": the profile `expr` is completely monotone in t on (0, ∞).
    - "series": the profile `expr` equals a power series in t with nonnegative coefficients on `interval`, which is
      symmetric about 0. Such a profile is written in `s`.

    A profile keeps the domain of the kernel that it came from, because it may mention the dimension.
    """

    kind: str
    expr: Expr
    domain: Domain
    ranges: Ranges = ()
    interval: sympy.Interval | None = None

    @property
    def is_kernel(self) -> bool:
        return self.kind in ("pd", "cpd")

    @property
    def known(self) -> dict[Symbol, sympy.Interval]:
        """The range of every variable other than x, y and d."""
        return {**dict(self.ranges), t: HALF_LINE, **({s: self.interval} if self.kind == "series" else {})}

    def same(self, expr: Expr, domain: Domain | None = None) -> Claim:
        """The claim of the same kind about another expression."""
        return replace(self, expr=_expression(expr), domain=self.domain if domain is None else domain)

    def pd(self, expr: Expr, domain: Domain | None = None) -> Claim:
        return Claim("pd", _expression(expr), self.domain if domain is None else domain, self.ranges)

    def cpd(self, expr: Expr, domain: Domain | None = None) -> Claim:
        return Claim("cpd", _expression(expr), self.domain if domain is None else domain, self.ranges)

    def monotone(self, profile: Expr) -> Claim:
        return Claim("cm", profile, self.domain, self.ranges, HALF_LINE)

    def series(self, profile: Expr, interval: sympy.Interval) -> Claim:
        return Claim("series", profile, self.domain, self.ranges, interval)

    def sign(self, expr: Expr | int, relation: str, domain: Domain | None = None, *, name: str = "") -> Sign:
        """A side condition, for the search to prove or to ask of the free parameters."""
        return Sign(_expression(expr), relation, self.domain if domain is None else domain, name)

    def holds(self, expr: Expr | int, relation: str, domain: Domain | None = None) -> bool:
        """Whether `expr relation 0` is proved on the domain, with nothing assumed."""
        return proves(_expression(expr), relation, self.domain if domain is None else domain, self.known)

    def bounds(self, expr: Expr, domain: Domain | None = None) -> Span:
        """An interval that holds every value of `expr` on the domain."""
        return range_of(expr, self.domain if domain is None else domain, self.known)


class Note:
    """A fact that a rule has checked, as a sentence in each language with `{fields}` for its values."""

    def __init__(self, english: str, french: str | None = None, /, **values: Any) -> None:
        self.templates = {"en": english, "fr": english if french is None else french}
        self.values = values


@dataclass(frozen=True)
class Step:
    """One way to apply a rule: the goal follows from the premises and the side conditions.

    `given` holds what the rule took from the kernel's construction. A certificate records it, since a replay has only
    the flat formula.
    """

    premises: Sequence[Claim] = ()
    conditions: Sequence[Sign] = ()
    notes: Sequence[Note] = ()
    given: Sequence[Expr] = ()


Steps = Iterator[Step]
