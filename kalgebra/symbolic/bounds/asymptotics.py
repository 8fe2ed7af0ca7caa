"""Limits of a formula in one variable, from leading terms. Where these cancel there is no answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from kalgebra.symbolic.bounds.constants import constant_sign, is_infinite, is_real_number
from kalgebra.symbolic.bounds.spans import ONE, ZERO, Undecided, is_costly, is_costly_power
from kalgebra.symbolic.functions import function_of

_LARGE = sp.Symbol("_large", positive=True)


class Leading(NamedTuple):
    """coefficient · e^growth · t^power as t → ∞. The coefficient is not 0."""

    coefficient: sp.Expr
    growth: sp.Expr = ZERO
    power: sp.Expr = ZERO


def substitute(expr: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """`xreplace`, except that it raises `Undecided` where SymPy would build huge integers."""
    if expr in values or not expr.args:
        return values.get(expr, expr)
    args = tuple(substitute(arg, values) for arg in expr.args)
    if args == expr.args:
        return expr
    if is_costly(expr.func, args):
        raise Undecided
    try:
        return extreme(expr.func, args) if isinstance(expr, sp.Min | sp.Max) else expr.func(*args)
    except (ValueError, TypeError) as error:  # Min and Max refuse what is not real.
        raise Undecided from error


def extreme(kind: type[sp.Min | sp.Max], args: Sequence[sp.Expr]) -> sp.Expr:
    """Min or Max, without SymPy's attempt to order formulas, which takes milliseconds."""
    return kind(*args, evaluate=all(arg.is_number for arg in args))


def limit(expr: sp.Expr, variable: sp.Symbol, end: sp.Expr, side: int) -> sp.Expr | None:
    """The limit as the only variable nears `end` from above (side 1) or from below (side −1)."""
    try:
        return _value(
            _leading(substitute(expr, {variable: -side * _LARGE if is_infinite(end) else end + side / _LARGE}))
        )
    except Undecided:
        return None


def _sign(number: sp.Expr) -> int:
    sign = constant_sign(number)
    if sign is None:
        raise Undecided
    return sign


def _order(growth: sp.Expr, power: sp.Expr) -> int:
    """Whether e^growth · t^power tends to ∞ (1), is 1 (0), or tends to 0 (−1)."""
    if growth == 0:
        return _sign(power)
    exponent = _leading(growth)
    if _order(exponent.growth, exponent.power) <= 0:
        raise Undecided
    return _sign(exponent.coefficient)


def _value(term: Leading) -> sp.Expr:
    return (term.coefficient, _sign(term.coefficient) * sp.oo, ZERO)[_order(term.growth, term.power)]


def _nonzero(coefficient: sp.Expr, growth: sp.Expr = ZERO, power: sp.Expr = ZERO) -> Leading:
    if is_infinite(coefficient) or not _sign(coefficient):
        raise Undecided
    return Leading(coefficient, growth, power)


def _leading(expr: sp.Expr) -> Leading:
    if expr == _LARGE:
        return Leading(ONE, ZERO, ONE)
    if not expr.has(_LARGE):
        return _nonzero(expr)
    if expr.is_Add:
        best, *others = map(_leading, expr.args)
        for term in others:
            order = _order(term.growth - best.growth, term.power - best.power)
            if order >= 0:
                best = term if order else best._replace(coefficient=best.coefficient + term.coefficient)
        return _nonzero(*best)
    if expr.is_Mul:
        coefficients, growths, powers = zip(*map(_leading, expr.args), strict=True)
        return Leading(sp.Mul(*coefficients), sp.Add(*growths), sp.Add(*powers))
    if expr.is_Pow and expr.exp.is_number:
        base = _leading(expr.base)
        if is_costly_power(base.coefficient, expr.exp):
            raise Undecided
        return _nonzero(base.coefficient**expr.exp, base.growth * expr.exp, base.power * expr.exp)
    if expr.is_Pow and constant_sign(expr.base) == 1:
        return _leading(sp.exp(expr.exp * sp.log(expr.base), evaluate=False))
    return _leading_of_function(expr)


def _leading_of_function(expr: sp.Expr) -> Leading:
    function = function_of(expr)
    if function is None or not function.continuous or len(expr.args) > 1:
        raise Undecided
    node, inner = function.node, _leading(expr.args[0])
    position = _value(inner)
    if node is sp.Abs:
        return inner._replace(coefficient=inner.coefficient * _sign(inner.coefficient))
    if not is_infinite(position):
        value = substitute(node(_LARGE), {_LARGE: position})
        if value == 0 and position == 0:
            return _nonzero(node(_LARGE).diff(_LARGE).xreplace({_LARGE: ZERO}) * inner.coefficient, *inner[1:])
        if not is_real_number(value):
            raise Undecided
        return _nonzero(value)
    if node is sp.exp:
        return Leading(ONE, expr.args[0])
    if node in (sp.sinh, sp.cosh):
        return _leading(expr.rewrite(sp.exp))
    if not function.monotone:
        raise Undecided
    return _nonzero(node(position))
