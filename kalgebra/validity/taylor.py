"""The first Taylor coefficients of a profile at 0, exactly, by arithmetic on truncated series."""

from __future__ import annotations

from functools import lru_cache, reduce

import sympy
from sympy import Add, Expr, S

from kalgebra.symbolic.slopes import differentiated
from kalgebra.validity.algebra import expanded
from kalgebra.validity.claims import s
from kalgebra.validity.shapes import CACHE, at, is_analytic, is_constant

MOST_ORDER = 64
_MOST_SYMBOLIC_ORDER = 8

Series = tuple[Expr, ...]


class _NotAnalytic(Exception):
    pass


def _times(left: Series, right: Series) -> Series:
    present = [(i, a) for i, a in enumerate(left) if a != 0]
    return tuple(expanded(Add(*(a * right[n - i] for i, a in present if i <= n))) for n in range(len(left)))


def _composed(outer: Expr, inner: Series) -> Series:
    """outer(inner), where outer is one function or power of s."""
    step = (S.Zero, *inner[1:])
    power, total = (S.One, *[S.Zero] * (len(inner) - 1)), [S.Zero] * len(inner)
    if outer.is_Pow and outer.base == s and not outer.exp.is_Integer and not inner[0].is_positive:
        raise _NotAnalytic
    # One derivative more than the terms need must be finite, for the remainder to be as small as it is taken to be.
    for order in range(len(inner) + 1):
        value = at(outer, {s: inner[0]})
        if value is None or value.has(sympy.Derivative):
            raise _NotAnalytic
        if not any(power):
            break
        value /= sympy.factorial(order)
        total = [so_far + value * term for so_far, term in zip(total, power, strict=True)]
        power, outer = _times(power, step), expanded(differentiated(outer, s))
    return tuple(map(expanded, total))


@lru_cache(maxsize=CACHE)
def _series(expr: Expr, length: int) -> Series:
    if is_constant(expr) or expr == s:
        return ((S.Zero, S.One) if expr == s else (expr, S.Zero))[:length] + (S.Zero,) * (length - 2)
    if expr.is_Add:
        return tuple(Add(*column) for column in zip(*(_series(arg, length) for arg in expr.args), strict=True))
    if expr.is_Mul:
        return reduce(_times, (_series(arg, length) for arg in expr.args))
    changing = [arg for arg in expr.args if not is_constant(arg)]
    if len(changing) != 1:
        raise _NotAnalytic
    outer = expr.func(*(s if arg == changing[0] else arg for arg in expr.args))
    return _composed(outer, _series(changing[0], length))


def taylor(profile: Expr, length: int) -> Series | None:
    """The first `length` coefficients of a profile in s, or None if one of its parts has none or they are too many."""
    most = MOST_ORDER if profile.free_symbols == {s} else _MOST_SYMBOLIC_ORDER
    if length > most or not is_analytic(profile):
        return None
    try:
        return _series(profile, length)
    except _NotAnalytic:
        return None
