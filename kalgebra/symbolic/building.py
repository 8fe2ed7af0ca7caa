"""Checked construction: build SymPy nodes, refusing first what would be undefined, enormous or slow to build."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cache

import sympy as sp

from kalgebra import limits
from kalgebra.errors import FormulaError, LimitError
from kalgebra.symbolic.functions import Function, function_of, step
from kalgebra.symbolic.nodes import too_many_digits, within_limits

_LARGEST_FACTORIAL = 440
"""Gamma of a larger whole number has more digits than the limit."""

# What SymPy may produce, or a user may bring, in terms of the table's functions.
REWRITES: dict[type, Callable[..., sp.Expr]] = {
    sp.cot: lambda t: sp.cos(t) / sp.sin(t),
    sp.sec: lambda t: 1 / sp.cos(t),
    sp.csc: lambda t: 1 / sp.sin(t),
    sp.coth: lambda t: 1 / sp.tanh(t),
    sp.sech: lambda t: 1 / sp.cosh(t),
    sp.csch: lambda t: 1 / sp.sinh(t),
    sp.erfc: lambda t: 1 - sp.erf(t),
    sp.factorial: lambda t: sp.gamma(t + 1),
    sp.Heaviside: lambda t, at_zero: at_zero * step(t) + (1 - at_zero) * (1 - step(-t)),
}


def with_table_functions(expr: sp.Expr) -> sp.Expr:
    """Rewrite cot, Heaviside and the like in the functions of the table."""
    return expr.replace(lambda node: type(node) in REWRITES, lambda node: REWRITES[type(node)](*node.args))


def checked(expr: sp.Expr) -> sp.Expr:
    """Refuse a freshly built node whose numbers are not real, not finite or past the limits."""
    for term in sp.Add.make_args(expr):
        for factor in sp.Mul.make_args(term):
            if factor.is_Rational:
                within_limits(factor)
            elif factor.is_number:
                _check_constant(factor)
            elif factor.is_Pow and factor.exp.is_Rational:
                _check_exponent(factor.exp)
    return expr


def _check_constant(constant: sp.Expr) -> None:
    if constant.has(sp.zoo, sp.nan, sp.oo, -sp.oo):
        raise FormulaError("This is not finite: it divides by 0, or meets a pole.")
    value = constant.evalf(15)
    if not value.is_real:
        raise FormulaError("This is not a real number.")
    if value.is_Float and value and abs(value._mpf_[2] + value._mpf_[3]) > limits.NUMBER_DIGITS * math.log2(10):
        raise too_many_digits()


def _check_exponent(exponent: sp.Expr) -> None:
    if abs(exponent) > limits.EXPONENT:
        raise LimitError(f"An exponent is at most {limits.EXPONENT:,} in size.")


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E:
        return _exponential(exponent)
    constant = exponent.as_coeff_Add()[0]
    _check_exponent(exponent if exponent.is_number else constant)
    coefficient = base.as_coeff_Mul()[0]
    if abs(constant) * math.log10(max(abs(coefficient.p), coefficient.q)) > limits.NUMBER_DIGITS:
        raise too_many_digits()
    if isinstance(base, sp.exp):
        return _exponential(base.args[0] * exponent)
    return checked(base**exponent)


def _exponential(t: sp.Expr) -> sp.Expr:
    if not t.is_number and not t.has(sp.log):
        # There is nothing to simplify, and SymPy takes milliseconds for each term to find that out.
        return sp.exp(t, evaluate=False)
    # SymPy turns exp(n·log(a)) into a^n, however large n is.
    for term in sp.Add.make_args(t):
        coefficient, rest = term.as_coeff_Mul()
        for logarithm in sp.Mul.make_args(rest):
            if isinstance(logarithm, sp.log) and (rest / logarithm).is_number:
                power(logarithm.args[0], coefficient)
    return checked(sp.exp(t))


def apply(function: Function, *args: sp.Expr) -> sp.Expr:
    if function.node is sp.exp:
        return _exponential(*args)
    if function.node is sp.gamma and args[0].is_number and abs(args[0]) > _LARGEST_FACTORIAL:
        raise too_many_digits()
    if function.arity == 2 and args[0].is_number and abs(args[0]) > limits.EXPONENT:
        raise LimitError(f"The order of {function.name} is at most {limits.EXPONENT:,} in size.")
    if function.node is sp.Abs and not args[0].is_real:
        return _absolute(args[0])
    result = function.node(*args)
    return checked(result if type(result) is function.node else with_table_functions(result))


def _absolute(t: sp.Expr) -> sp.Expr:
    """|t| for a t that is real only where it is defined, which SymPy might otherwise write in re(t) and im(t)."""
    result = sp.Abs(t)
    return sp.sqrt(t**2) if result.has(sp.re, sp.im, sp.arg, sp.atan2, sp.conjugate, sp.I) else result


def substitute(expr: sp.Basic, values: Mapping[sp.Basic, sp.Expr]) -> sp.Expr:
    """`expr.xreplace(values)`, with each rebuilt node checked."""

    @cache
    def visit(node: sp.Basic) -> sp.Basic:
        if not node.args:
            return values.get(node, node)
        args = tuple(map(visit, node.args))
        if args == node.args:
            return node
        if node.is_Pow:
            return power(*args)
        function = function_of(node)
        if function:
            return apply(function, *args)
        return checked(node.func(*args)) if node.is_Add or node.is_Mul else node.func(*args)

    return visit(expr) if values else expr
