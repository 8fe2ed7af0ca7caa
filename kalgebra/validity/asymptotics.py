"""Limits of profiles at the ends of their range, from leading terms. Where leading terms cancel, no limit is given.

SymPy's `limit` would decide more, but it has no bound on its time.
"""

from __future__ import annotations

from typing import NamedTuple

import sympy
from sympy import Add, Expr, Mul, S, oo

from kalgebra.symbolic.functions import function_of
from kalgebra.validity.claims import t
from kalgebra.validity.shapes import is_finite


class _Undecided(Exception):
    pass


class _Leading(NamedTuple):
    """f ~ coefficient·t^power·(log t)^logs as t → ∞. A power of −∞ means faster decay than any power of t."""

    coefficient: Expr
    power: Expr
    logs: Expr = S.Zero

    @property
    def order(self) -> tuple[Expr, Expr]:
        return self.power, self.logs


def _finite_nonzero(value: Expr) -> _Leading:
    if not (is_finite(value) and value.is_nonzero):
        raise _Undecided
    return _Leading(value, S.Zero)


def _leading(expr: Expr) -> _Leading:
    if not expr.has(t):
        return _finite_nonzero(expr)
    if expr == t:
        return _Leading(S.One, S.One)
    if expr.is_Mul:
        parts = list(map(_leading, expr.args))
        return _Leading(
            Mul(*(p.coefficient for p in parts)), Add(*(p.power for p in parts)), Add(*(p.logs for p in parts))
        )
    if expr.is_Add:
        parts = list(map(_leading, expr.args))
        top = max(part.order for part in parts)
        total = Add(*(part.coefficient for part in parts if part.order == top))
        return _Leading(S.One if top[0] == -oo else _finite_nonzero(total).coefficient, *top)
    if expr.is_Pow and expr.exp.is_number:
        base = _leading(expr.base)
        if (base.power == -oo and not expr.exp.is_positive) or not (
            expr.exp.is_Integer or base.coefficient.is_positive
        ):
            raise _Undecided
        return _Leading(base.coefficient**expr.exp, base.power * expr.exp, base.logs * expr.exp)
    return _leading_of_function(expr)


def _leading_of_function(expr: Expr) -> _Leading:
    function = function_of(expr)
    if not function or not function.continuous or len(expr.args) != 1:
        raise _Undecided
    inside = _leading(expr.args[0])
    if isinstance(expr, sympy.log) and inside.power.is_nonzero and inside.coefficient.is_positive:
        return _Leading(inside.power, S.Zero, S.One)
    if isinstance(expr, sympy.exp) and inside.power > 0 and inside.coefficient.is_negative:
        return _Leading(S.One, -oo)
    reached = _limit(expr.args[0])
    if reached == 0 and expr.func(reached) == 0:
        slope = _finite_nonzero(
            expr.func(t).diff(t).xreplace({t: reached}) if expr.func(-t) == -expr.func(t) else S.NaN
        )
        return inside._replace(coefficient=slope.coefficient * inside.coefficient)
    return _finite_nonzero(expr.func(reached))


def _limit(expr: Expr) -> Expr:
    if not expr.has(t):
        return expr
    if expr.is_Add or expr.is_Mul or (function_of(expr) and len(expr.args) == 1 and function_of(expr).continuous):
        try:
            parts = [_limit(arg) for arg in expr.args]
            value = expr.func(*parts)
            if is_finite(value) and (all(map(is_finite, parts)) or len(parts) == 1):
                return value
        except _Undecided:
            pass
    leading = _leading(expr)
    if leading.order < (0, 0):
        return S.Zero
    if leading.order == (0, 0):
        return leading.coefficient
    if leading.coefficient.is_positive or leading.coefficient.is_negative:
        return sympy.sign(leading.coefficient) * oo
    raise _Undecided


def limit(profile: Expr, end: Expr) -> Expr | None:
    """The limit of a profile as t → ∞ or t → 0⁺, if it is found and is finite."""
    try:
        value = _limit(profile if end == oo else profile.xreplace({t: 1 / t}))
    except _Undecided:
        return None
    return value if is_finite(value) else None
