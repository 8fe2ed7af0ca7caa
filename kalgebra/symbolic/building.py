"""Checked construction: build SymPy nodes, refusing first what would be undefined, enormous or slow to build."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache

import sympy as sp

from kalgebra import limits
from kalgebra.errors import FormulaError, LimitError
from kalgebra.symbolic.functions import Function, function_of, step
from kalgebra.symbolic.nodes import extent, too_many_digits, within_limits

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
            elif factor.is_Pow and factor.base.is_Atom:
                finite(factor.base)  # SymPy writes 0^-a as zoo^a.
            if factor.is_Pow and factor.exp.is_Rational and not factor.base.is_Rational:
                _check_exponent(factor.exp)
    return expr


def finite(expr: sp.Expr) -> sp.Expr:
    if expr.has(sp.zoo, sp.nan, sp.oo, -sp.oo):
        raise FormulaError("This is not finite: it divides by 0, or meets a pole.")
    return expr


def check_growth(size: int, given: int) -> None:
    """Refuse a formula that repeats its parts so often that it is far longer than what was given."""
    if size > max(limits.WRITTEN_OUT_NODES, limits.WRITTEN_OUT_GROWTH * given):
        raise LimitError(
            f"Written out, this formula has more than {limits.WRITTEN_OUT_NODES:,} parts, and more than "
            f"{limits.WRITTEN_OUT_GROWTH} times those given. Nest fewer operations, or transform the data first."
        )


def bounded(expr: sp.Expr, given: int) -> sp.Expr:
    """expr, made of `given` parts, if it is neither too long nor too deep to work on."""
    size, depth = extent(expr)
    check_growth(size, given)
    if depth > limits.FORMULA_DEPTH:
        raise LimitError(f"Written out, a formula nests at most {limits.FORMULA_DEPTH} operations deep.")
    return expr


def add(terms: Sequence[sp.Expr]) -> sp.Expr:
    """The sum. The denominators of like terms multiply, so each partial coefficient is checked first."""
    totals: dict[sp.Expr, sp.Expr] = {}
    for coefficient, rest in (part.as_coeff_Mul() for term in terms for part in sp.Add.make_args(term)):
        totals[rest] = within_limits(totals[rest] + coefficient) if rest in totals else coefficient
    return terms[0] if len(terms) == 1 else checked(sp.Add(*terms))


def multiply(factors: Sequence[sp.Expr]) -> sp.Expr:
    """All at once: multiplying in pairs would let SymPy distribute 2*(x+y)*z."""
    coefficient = sp.S.One
    for factor in factors:
        coefficient = checked(coefficient * factor.as_coeff_Mul()[0])
    return _checked_product(sp.Mul(*factors))


def _checked_product(product: sp.Expr) -> sp.Expr:
    """With roots of negative factors SymPy may return a product of products, which would hide a √−1 or a 1/0."""
    return checked(sp.Mul(*product.args) if product.is_Mul and any(arg.is_Mul for arg in product.args) else product)


@lru_cache(maxsize=1024)
def _check_constant(constant: sp.Expr) -> None:
    finite(constant)
    try:
        value = constant.evalf(15)
    except Exception:  # mpmath gives up on a series with errors of several kinds.
        raise FormulaError("This constant cannot be computed. Give its value as a number.") from None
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
    # To tell 10^1e-999 from 1, SymPy would look for its minimal polynomial.
    if base.is_number and base not in (0, 1) and exponent.is_Rational and exponent.q > 10**limits.ROOT_DIGITS:
        raise LimitError(f"A constant's exponent has at most {limits.ROOT_DIGITS} decimals.")
    return _checked_product(_power_by_primes(base, exponent))


def _power_by_primes(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """SymPy would write 12^0.723456789 as the billionth root of a whole number. It leaves powers of primes alone."""
    if not exponent.is_Rational or exponent.is_Integer:
        return base**exponent
    primes, others = [], []
    for factor in sp.Mul.make_args(base):
        number, root = (factor, sp.S.One) if factor.is_Rational else factor.as_base_exp()
        whole = number.is_Rational and root.is_Rational and number != 0
        if whole and (root * exponent).q > limits.NUMBER_DIGITS / math.log10(1 + abs(number.p) * number.q):
            counts = abs(number).factors(limit=1 << 15)
            primes += [sp.Integer(prime) ** (count * root * exponent) for prime, count in counts.items()]
            others.append(sp.sign(number))
        else:
            others.append(factor)
    return sp.Mul(*primes, sp.Mul(*others) ** exponent) if primes else base**exponent


def _exponential(t: sp.Expr) -> sp.Expr:
    if not t.is_number and not t.has(sp.log):
        # There is nothing to simplify, and SymPy takes milliseconds for each term to find that out.
        return sp.exp(t, evaluate=False)
    # SymPy turns exp(n·log(a)) into a^n, however large n is.
    powers: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(t):
        coefficient, rest = term.as_coeff_Mul()
        for logarithm in sp.Mul.make_args(rest):
            if isinstance(logarithm, sp.log) and (rest / logarithm).is_number:
                raised = power(logarithm.args[0], coefficient)
                powers |= {term: raised} if rest == logarithm else {}
    return multiply([*powers.values(), sp.exp(t - sp.Add(*powers))])


def _check_bessel(name: str, order: sp.Expr, t: sp.Expr) -> None:
    if abs(order) > limits.EXPONENT:
        raise LimitError(f"The order of {name} is at most {limits.EXPONENT:,} in size.")
    # SymPy computes a constant to learn its sign, with series that cancel ever more as these bounds are passed.
    if t.is_number and t != 0:
        largest, digits = limits.CONSTANT_BESSEL_ORDER, limits.CONSTANT_BESSEL_DIGITS
        near = abs(order.evalf(2 * digits) - round(order)) < 10**-digits and not order.is_Integer
        if abs(order) > largest or near or abs(t) > 10**digits:
            raise LimitError(
                f"{name} of two numbers takes an order up to {largest}, and numbers of up to {digits} digits. "
                "Give its value as a number."
            )


def apply(function: Function, *args: sp.Expr) -> sp.Expr:
    if function.node is sp.exp:
        return _exponential(*args)
    if function.node is sp.gamma and args[0].is_number and abs(args[0]) > _LARGEST_FACTORIAL:
        raise too_many_digits()
    if function.arity == 2 and args[0].is_number:
        _check_bessel(function.name, *args)
    # SymPy compares every two arguments, each time that it rebuilds the node.
    if function.arity is None and sum(len(function.node.make_args(arg)) for arg in args) > limits.EXTREMUM_ARGUMENTS:
        raise LimitError(f"{function.name} takes at most {limits.EXTREMUM_ARGUMENTS} arguments.")
    if function.node is sp.Abs and args[0].is_number and args[0].is_negative:
        # SymPy's Abs leaves signs inside the constant in a form that no text parses to.
        return -args[0]
    if function.node is sp.Abs and not args[0].is_real:
        return _absolute(args[0])
    result = function.node(*args)
    return checked(result if type(result) is function.node else with_table_functions(result))


def _absolute(t: sp.Expr) -> sp.Expr:
    """|t| for a t that is real only where it is defined, which SymPy might otherwise write in re(t) and im(t)."""
    result = sp.Abs(t)
    # SymPy leaves what remains of a product unevaluated, and would rewrite it in a pickled or a stored copy.
    result = sp.Mul(*(sp.Abs(*f.args) if isinstance(f, sp.Abs) else f for f in sp.Mul.make_args(result)))
    return sp.sqrt(t**2) if result.has(sp.re, sp.im, sp.arg, sp.atan2, sp.conjugate, sp.I) else result


def substitute(expr: sp.Basic, values: Mapping[sp.Basic, sp.Expr]) -> sp.Expr:
    """`expr.xreplace(values)`, with each rebuilt node checked."""

    @cache
    def visit(node: sp.Basic) -> sp.Basic:
        if node in values or not node.args or isinstance(node, sp.Tuple):
            return values.get(node, node)
        args = tuple(map(visit, node.args))
        if args == node.args:
            return node
        if node.is_Pow:
            return power(*args)
        function = function_of(node)
        if function:
            return apply(function, *args)
        return add(args) if node.is_Add else multiply(args) if node.is_Mul else node.func(*args)

    return visit(expr) if values else expr
