"""The kinks of a formula (abs, min, max, sign, step), and the smooth pieces between them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cmp_to_key, lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from kalgebra.symbolic.bounds.asymptotics import extreme
from kalgebra.symbolic.bounds.constants import compare, is_real_number
from kalgebra.symbolic.bounds.polynomials import factored
from kalgebra.symbolic.bounds.spans import ONE, ZERO, Span, is_costly_power
from kalgebra.symbolic.functions import step

KINKS = (sp.Abs, sp.Min, sp.Max, sp.sign, step)


class Kink(NamedTuple):
    """`node` is `above` where `switch` > 0, `below` where it is < 0, and `on` (or either) where it is 0."""

    node: sp.Expr
    switch: sp.Expr
    above: sp.Expr
    below: sp.Expr
    on: sp.Expr | None = None


@lru_cache(maxsize=1 << 12)
def first_kink(expr: sp.Expr) -> Kink | None:
    """An innermost kink, leaving out constants."""
    for arg in expr.args:
        if arg.args and (kink := first_kink(arg)):
            return kink
    if not isinstance(expr, KINKS) or expr.is_number:
        return None
    first, *others = expr.args
    if isinstance(expr, sp.Abs):
        return Kink(expr, first, first, -first)
    if not others:
        return Kink(expr, first, ONE, expr.func(-ONE), expr.func(ZERO))
    second, *rest = others
    keep_first, keep_second = (extreme(expr.func, [kept, *rest]) if rest else kept for kept in (first, second))
    larger = (keep_first, keep_second) if isinstance(expr, sp.Max) else (keep_second, keep_first)
    return Kink(expr, first - second, *larger)


def exact_roots(expr: sp.Expr, variable: sp.Symbol, span: Span) -> list[sp.Expr]:
    """Some points inside the span at which expr may change sign, in order. Callers prove the signs between."""
    roots: list[sp.Expr] = []
    for factor in sp.Mul.make_args(factored(expr)):
        for root in _solve(factor.base if factor.is_Pow else factor, variable):
            if is_real_number(root) and span.surrounds(root) and all(compare(root, other) for other in roots):
                roots.append(root)
    return sorted(roots, key=cmp_to_key(lambda a, b: compare(a, b) or 0))


def _solve(expr: sp.Expr, variable: sp.Symbol, target: sp.Expr = ZERO) -> Iterator[sp.Expr]:
    """Peel off the operations around a variable that occurs once, or gather its multiples."""
    if expr == variable:
        yield target
    elif expr.is_Add or expr.is_Mul:
        constant, rest = expr.as_independent(variable, as_Add=expr.is_Add)
        if rest != expr:
            yield from _solve(rest, variable, target - constant if expr.is_Add else target / constant)
        elif expr.is_Add:
            pairs = [term.as_independent(variable, as_Add=False) for term in expr.args]
            if len({part for _, part in pairs}) == 1:
                yield from _solve(pairs[0][1], variable, target / sp.Add(*(weight for weight, _ in pairs)))
    elif expr.is_Pow and expr.exp.is_number and not is_costly_power(abs(target), 1 / expr.exp):
        for sign in (1, -1):
            yield from _solve(expr.base, variable, sign * abs(target) ** (1 / expr.exp))
    elif type(expr) in _INVERSES:
        yield from _solve(expr.args[0], variable, _INVERSES[type(expr)](target))


_INVERSES = {sp.exp: sp.log, sp.log: sp.exp, sp.acos: sp.cos, sp.asin: sp.sin, sp.cos: sp.acos}


def cut(span: Span, points: list[sp.Expr]) -> list[Span]:
    """The span cut at these points. Each belongs to the parts on both of its sides."""
    ends = [span.ends[0], *((point, False) for point in points), span.ends[1]]
    return [Span(low, high, left_open, right_open) for (low, left_open), (high, right_open) in pairwise(ends)]
