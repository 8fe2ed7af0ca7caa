"""Sums of terms c·r^p·exp(−a·r − q·r² + i·b·r), whose Fourier transforms have closed forms."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

import sympy as sp
from sympy import Expr, I, S

from kalgebra.symbolic.bounds.polynomials import Ratio
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.validity.algebra import polynomial
from kalgebra.validity.spectral.distances import r

_MOST_WAVES = 60
_HIGHEST_POWER = 30


class Wave(NamedTuple):
    """r^power · exp(−rate·r − width·r² + i·frequency·r)."""

    power: int = 0
    rate: Expr = S.Zero
    width: Expr = S.Zero
    frequency: Expr = S.Zero


Waves = dict[Wave, Expr]
"""Each wave with its complex weight."""

CONSTANT = Wave()


def multiplied_out(expr: Expr) -> Expr:
    """expr as a sum of monomials, in which i occurs at most once. Raises `TooLarge`."""
    if not expr.args:
        return expr
    ratio = Ratio(expr)
    bottom = ratio.to_expr(ratio.denominator)
    if bottom.has(I):
        raise TooLarge
    return sp.Add(*(term / bottom for term in sp.Add.make_args(ratio.to_expr(ratio.numerator))))


def real_and_imaginary(expr: Expr) -> tuple[Expr, Expr]:
    """The parts of a polynomial in i with real coefficients. Raises `TooLarge`."""
    real, imaginary = multiplied_out(expr).as_independent(I, as_Add=True)
    return real, imaginary.xreplace({I: S.One})


@lru_cache(maxsize=1 << 10)
def read_waves(profile: Expr) -> Waves | None:
    """The profile as a sum of waves, if it is one. The result is shared, so callers leave it unchanged."""
    try:
        return _read(profile)
    except TooLarge:
        return None


def is_even(waves: Waves) -> bool:
    """Whether the formula is unchanged when r is replaced by −r."""
    return all(
        wave.rate == 0 and waves.get(wave._replace(frequency=-wave.frequency)) == (-1) ** (wave.power % 2) * weight
        for wave, weight in waves.items()
    )


def _sum(pairs: Iterable[tuple[Wave, Expr]]) -> Waves:
    total: Waves = {}
    for wave, weight in pairs:
        total[wave] = total.get(wave, S.Zero) + weight
    if len(total) > _MOST_WAVES or any(abs(wave.power) > _HIGHEST_POWER for wave in total):
        raise TooLarge
    total = {wave: weight if weight.is_Rational else multiplied_out(weight) for wave, weight in total.items()}
    return {wave: weight for wave, weight in total.items() if weight != 0}


def _product(first: Waves, second: Waves) -> Waves:
    return _sum(
        (Wave(*(p + q for p, q in zip(a, b, strict=True))), u * v) for a, u in first.items() for b, v in second.items()
    )


def _read(expr: Expr) -> Waves:
    if not expr.has(r):
        return _sum([(CONSTANT, expr)])
    if expr == r:
        return {Wave(1): S.One}
    if expr.is_Add:
        return _sum(pair for term in expr.args for pair in _read(term).items())
    if expr.is_Mul:
        return reduce(_product, map(_read, expr.args))
    if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) <= _HIGHEST_POWER:
        if expr.base == r:
            return {Wave(int(expr.exp)): S.One}
        if expr.exp > 0:
            return reduce(_product, [_read(expr.base)] * int(expr.exp))
    table = polynomial(expr.args[0], r) if len(expr.args) == 1 else None
    if table is None or max(table) > (2 if isinstance(expr, sp.exp) else 1):
        raise TooLarge
    offset, linear, quadratic = (table.get(power, S.Zero) for power in range(3))
    if isinstance(expr, sp.exp):
        return {Wave(0, -linear, -quadratic): sp.exp(offset)}
    if isinstance(expr, sp.sinc) and offset == 0 and (linear.is_number or linear.is_nonzero):
        return _read(sp.sin(linear * r) / (linear * r))
    if isinstance(expr, sp.sinh | sp.cosh):
        return _read(expr.rewrite(sp.exp))
    if isinstance(expr, sp.sin | sp.cos):
        phase = offset - (sp.pi / 2 if isinstance(expr, sp.sin) else 0)
        return _sum((Wave(frequency=sign * linear), (sp.cos(phase) + sign * I * sp.sin(phase)) / 2) for sign in (1, -1))
    raise TooLarge
