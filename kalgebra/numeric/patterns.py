"""Shapes in a SymPy formula that have a faster or a more accurate way to be computed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache

import sympy as sp

from kalgebra.symbolic.evident import Columns, points_in, primitive, split_constant
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.nodes import Comparison, Component, Point, Total, is_vector, swap, x, y

Term = tuple[sp.Expr, sp.Expr]
"""A constant and the factor that it multiplies."""

_ONLY_X, _ONLY_Y = frozenset([x]), frozenset([y])


def difference(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """(c, u, v) with expr = c·(u − v), u in x alone and v in y alone."""
    scale, rest = primitive(expr)
    if not (rest.is_Add and len(rest.args) == 2):
        return None
    u, v = rest.args if points_in(rest.args[0]) == _ONLY_X else rest.args[::-1]
    return (scale, u, -v) if (points_in(u), points_in(v)) == (_ONLY_X, _ONLY_Y) else None


def distance(expr: sp.Expr) -> tuple[int, sp.Expr, sp.Expr, sp.Expr] | None:
    """(p, c, u, v) with expr = c·|u − v|^p, for p = 1 or 2."""
    power = 2 if expr.is_Pow and expr.exp == 2 else 1 if isinstance(expr, sp.Abs) else None
    if power is None or (found := difference(expr.args[0])) is None:
        return None
    scale, u, v = found
    return power, scale**2 if power == 2 else sp.Abs(scale), u, v


def separated(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """(u, v) with expr = u·v, u in x alone and v in y alone."""
    sides = sp.sift(sp.Mul.make_args(expr), points_in)
    return (sp.Mul(*sides[_ONLY_X]), sp.Mul(*sides[_ONLY_Y])) if sides.keys() == {_ONLY_X, _ONLY_Y} else None


def cosine(expr: sp.Expr, unit_columns: Sequence[Columns]) -> tuple[sp.Expr, sp.Expr, Columns] | None:
    """(u, v, columns) if expr is the cosine of the angle between the vectors u and v."""
    for factor in sp.Mul.make_args(expr):
        if isinstance(factor, Total) and (pair := separated(factor.body)) and all(map(is_vector, pair)):
            lengths = sp.Mul(*(sp.sqrt(Total(side**2, factor.columns)) for side in pair))
            if expr * lengths == factor or (expr == factor and pair == (x, y) and factor.columns in unit_columns):
                return *pair, factor.columns
    return None


def mirrored_pairs(terms: list[Term]) -> tuple[list[tuple[sp.Expr, sp.Expr, sp.Expr]], list[Term]]:
    """Each c·u(x) − c·u(y) among the terms as (c, u(x), u(y)), and the other terms.

    SymPy multiplies (x − y)/3 out, and x/3 − y/3 loses the digits that x − y keeps.
    """
    present, pairs, used = set(terms), [], set()
    for scale, u in terms:
        if points_in(u) == _ONLY_X and (-scale, v := swap(u)) in present:
            pairs.append((scale, u, v))
            used |= {(scale, u), (-scale, v)}
    return pairs, [term for term in terms if term not in used]


def _monomials(expr: sp.Expr, scale: sp.Expr) -> Iterator[Term]:
    """The terms of expr, with constants and totals distributed over sums."""
    constant, rest = split_constant(expr)
    if isinstance(rest, Total) and distance(rest.body) is None:
        body = rest.body
        if body.is_Mul and len(body.args) == 2:
            body = sp.expand_mul(body, deep=False)
        if body.is_Add:
            rest = sp.Add(*(Total(term, rest.columns) for term in body.args))
    if rest.is_Add:
        for term in rest.args:
            yield from _monomials(term, scale * constant)
    else:
        yield scale * constant, rest


def completed_squares(terms: list[Term]) -> list[Term]:
    """The terms with each c·u² − 2c·u·v + c·v² as c·(u − v)², which does not cancel. Totals count likewise."""
    coefficients: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for scale, term in terms:
        for coefficient, monomial in _monomials(term, scale):
            coefficients[monomial] += coefficient
    squares = []
    for cross in list(coefficients):
        total = isinstance(cross, Total)
        if (pair := separated(cross.body if total else cross)) is None or (total and not all(map(is_vector, pair))):
            continue
        left, right, square = (
            Total(side**2, cross.columns) if total else side**2 for side in (*pair, pair[0] - pair[1])
        )
        scale = -coefficients[cross] / 2
        if all(side in coefficients and sp.expand(coefficients[side] - scale) == 0 for side in (left, right)):
            squares.append((scale, square))
            del coefficients[cross], coefficients[left], coefficients[right]
    return _collected([*squares, *((scale, term) for term, scale in coefficients.items())] if squares else terms)


def _collected(terms: Iterable[Term]) -> list[Term]:
    scales: dict[sp.Expr, list[sp.Expr]] = defaultdict(list)
    for scale, term in terms:
        scales[term].append(scale)
    return [(scale, term) for term, parts in scales.items() if (scale := sp.Add(*parts)) != 0]


def is_symmetric(expr: sp.Expr) -> bool:
    """Whether exchanging x and y leaves the formula as it is, up to order and signs. False means "not evidently"."""
    numbers: dict[Hashable, int] = {}

    def number(*key: Hashable) -> int:
        return numbers.setdefault(key, len(numbers))

    @cache
    def form(node: sp.Basic, swapped: bool) -> tuple[int, int]:
        """A sign, and a number that is the same for nodes that are equal up to that sign."""
        if not points_in(node):
            negative = isinstance(node, sp.Expr) and node.could_extract_minus_sign()
            return (-1, number(-node)) if negative else (1, number(node))
        if isinstance(node, Point | Component):
            return 1, number(swap(node) if swapped else node)
        forms = [form(arg, swapped) for arg in node.args]
        if node.is_Add:
            plus, minus = (sorted((key, sign * flip) for sign, key in forms) for flip in (1, -1))
            return 1 if plus > minus else -1, number(sp.Add, *max(plus, minus))
        if node.is_Mul:
            keys = (key for _, key in forms if key != number(sp.S.One))
            return (-1) ** sum(sign < 0 for sign, _ in forms), _product(sorted(keys))
        sign, key = forms[0]
        parity = function.parity if (function := function_of(node)) else 0
        if parity == 1 or (node.is_Pow and node.exp.is_even):
            return 1, number(node.func, key, *forms[1:])
        if parity == -1 or isinstance(node, Total) or (node.is_Pow and node.exp.is_odd):
            return sign, number(node.func, key, *forms[1:])
        if isinstance(node, Comparison):
            return 1, number(node.func(*(swap(arg) if swapped else arg for arg in node.operands), *node.args[2:]))
        return 1, number(node.func, *(sorted(forms) if isinstance(node, sp.Min | sp.Max) else forms))

    def _product(keys: list[int]) -> int:
        return keys[0] if len(keys) == 1 else number(sp.Mul, *keys)

    return form(expr, False) == form(expr, True)
