"""Scalar formulas in ball arithmetic, and with it the exact order of constants."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp
from flint import arb, fmpq

from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.precision import working_precision

BITS = 128
_LARGEST_SHIFT = 4096


def ball(expr: sp.Basic, values: dict[sp.Basic, arb]) -> arb:
    """Enclose expr, or give NaN where it is not provably real. Hold the precision lock; `values` serves as the memo."""
    found = values.get(expr)
    if found is not None:
        return found
    if expr.is_Rational:
        return arb(to_fmpq(expr))
    if expr.is_Add:
        found = sum((ball(arg, values) for arg in expr.args), arb(0))
    elif expr.is_Mul:
        found = arb(1)
        for arg in expr.args:
            found *= ball(arg, values)
    elif expr.is_Pow:
        found = _power(ball(expr.base, values), expr.exp, values)
    elif function := function_of(expr):
        args = [ball(arg, values) for arg in expr.args]
        found = function.ball(*args) if all(arg.is_finite() for arg in args) else arb.nan()
    else:
        found = arb.pi() if expr is sp.pi else arb.const_e() if expr is sp.E else arb.nan()
    values[expr] = found
    return found


def _power(base: arb, exponent: sp.Expr, values: dict[sp.Basic, arb]) -> arb:
    if not base.is_finite():
        return arb.nan()
    if exponent.is_Integer and exponent.p > 0 and base.contains(0):
        top = base.abs_upper() ** exponent.p
        return top.union(-top if exponent.p % 2 else arb(0))
    power = ball(exponent, values)
    if base == 0 and power > 0:
        return arb(0)
    return base**power if base > 0 or exponent.is_Integer else arb.nan()


def to_fmpq(number: sp.Rational) -> fmpq:
    return fmpq(number.p, number.q)


def to_rational(number: fmpq) -> sp.Rational:
    return sp.Rational(int(number.p), int(number.q))


def ball_ends(enclosure: arb) -> tuple[sp.Expr, sp.Expr]:
    """Rationals, or infinities, below and above a ball."""
    if not enclosure.is_finite():
        return -sp.oo, sp.oo
    with working_precision(64):
        return _below(enclosure.lower()), -_below((-enclosure).lower())


def _below(exact: arb) -> sp.Expr:
    mantissa, shift = map(int, exact.man_exp())
    if shift > _LARGEST_SHIFT:
        return sp.Integer(2**_LARGEST_SHIFT) if mantissa > 0 else -sp.oo
    if shift < -_LARGEST_SHIFT:
        return sp.S.Zero if mantissa > 0 else -sp.Rational(1, 2 ** (_LARGEST_SHIFT // 2))
    return sp.Integer(mantissa << shift) if shift >= 0 else sp.Rational(mantissa, 1 << -shift)


def rational_ends(number: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Rationals, or infinities, below and above a constant."""
    if number.is_Rational or is_infinite(number):
        return number, number
    with working_precision(BITS):
        return ball_ends(ball(number, {}))


def is_infinite(number: sp.Expr) -> bool:
    return number is sp.S.Infinity or number is sp.S.NegativeInfinity


def is_real_number(number: sp.Expr) -> bool:
    """Whether a constant is provably real and finite."""
    return bool(number.is_Rational) or not any(map(is_infinite, rational_ends(number)))


def constant_sign(number: sp.Expr) -> int | None:
    """−1, 0 or 1; None if the constant is not real, or too close to 0 to tell."""
    if number.is_Rational:
        return (number.p > 0) - (number.p < 0)
    if is_infinite(number):
        return 1 if number is sp.S.Infinity else -1
    return _irrational_sign(number)


@lru_cache(maxsize=1 << 12)
def _irrational_sign(number: sp.Expr) -> int | None:
    for bits in (BITS, 8 * BITS):
        with working_precision(bits):
            value = ball(number, {})
        if value > 0 or value < 0 or value == 0:
            return (value > 0) - (value < 0)
    small = size(number) < 200 and all(abs(p.exp.p) <= 16 for p in number.atoms(sp.Pow) if p.exp.is_Rational)
    return 0 if value.is_finite() and small and sp.expand(number.as_numer_denom()[0]) == 0 else None


def compare(a: sp.Expr, b: sp.Expr) -> int | None:
    """The sign of a − b, for constants and infinities."""
    if a.is_Rational and b.is_Rational:
        difference = a.p * b.q - b.p * a.q
        return (difference > 0) - (difference < 0)
    if a == b:
        return 0
    if a is sp.S.Infinity or b is sp.S.NegativeInfinity:
        return 1
    return -1 if is_infinite(a) or is_infinite(b) else constant_sign(a - b)


@lru_cache(maxsize=1 << 14)
def size(expr: sp.Basic) -> int:
    """The number of nodes, by which work is charged."""
    return 1 + sum(map(size, expr.args))
