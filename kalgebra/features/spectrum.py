"""Bochner's theorem, constructively: K(x, y) = mass · E cos(ω·(x − y)), with a way to draw ω read off the formula.

Sums of kernels are mixtures and products are sums of independent frequencies. A profile of ψ, where exp(−tψ) is such
a kernel for each t, is a random choice of t: Gamma for negative powers, inverse Gamma for Matérn's kernel, and stable
for fractional powers of ψ.
"""

from __future__ import annotations

import math

import numpy as np
import sympy as sp
from scipy import special
from sympy.simplify.fu import TR8

from kalgebra.features.distances import NoSpectrum, Radius, in_radii
from kalgebra.features.measures import (
    MOST_DRAWS,
    Array,
    Exponent,
    Measure,
    choose,
    compound_poisson,
    convolution,
    exponent_sum,
    mixture,
    point_pair,
    repeat,
    stable,
    subordinated,
    timed,
)
from kalgebra.features.randomness import Source
from kalgebra.features.taylor import taylor_coefficient
from kalgebra.symbolic.functions import function_of, matern, spherical_mean
from kalgebra.symbolic.singularities import named_forms

_WAVES = {sp.cos: -sp.S.Half, sp.sinc: sp.S.Half}


def spectral_measure(expr: sp.Expr, dim: int) -> Measure:
    """The measure of a stationary formula in dimension `dim`, or `NoSpectrum`."""
    try:
        profile, radii = in_radii(named_forms(expr), dim)
        return _Derivation(radii, dim).measure(profile)
    except NoSpectrum:
        if (
            not expr.has(sp.sin, sp.cos)
            or sp.count_ops(expr) > 60
            or any(p.exp.is_Integer and p.exp > 20 for p in expr.atoms(sp.Pow))
        ):
            raise
    # Products of waves, such as cos x cos y + sin x sin y, may be stationary only once they are written as sums.
    profile, radii = in_radii(sp.expand_mul(TR8(sp.expand_multinomial(expr))), dim)
    return _Derivation(radii, dim).measure(profile)


class _Derivation:
    def __init__(self, radii: dict[sp.Symbol, Radius], dim: int) -> None:
        self.radii, self.dim = radii, dim

    def measure(self, expr: sp.Expr) -> Measure:
        if expr.is_number and expr.is_nonnegative:
            return point_pair(np.zeros(self.dim), float(expr))
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul:
            return self._product(expr)
        base, power = expr.as_base_exp()
        if base.is_number and base.is_positive and not expr.is_number:
            exponent = self._exponent(sp.expand_mul(-power * sp.log(base), deep=False))
            return subordinated(exponent, math.exp(-exponent.origin), lambda u: np.ones_like(u), exponent.law)
        if power.is_Integer and 1 < power <= MOST_DRAWS:
            return convolution([self.measure(base)] * int(power))
        if power.is_number and power.is_negative and (exponent := self._exponent(base)).origin > 0:
            shape = -float(power)
            return subordinated(
                exponent,
                exponent.origin**-shape,
                lambda u: special.gammaincinv(shape, u) / exponent.origin,
                f"{exponent.law}, subordinated to a Gamma({-power}) variable",
            )
        if isinstance(expr, matern):
            return self._matern(*expr.args)
        if type(expr) in _WAVES:
            return self._sphere(_WAVES[type(expr)], expr.args[0], expr)
        if isinstance(expr, spherical_mean) or (isinstance(expr, sp.besselj) and expr.args[0] == 0):
            return self._sphere(expr.args[0], expr.args[1], expr)
        if isinstance(expr, sp.Max) and len(expr.args) == 2 and expr.args[0] == 0:
            return self._triangle(expr)
        if (function := function_of(expr)) and function.series_radius is not None:
            return self._series(expr, function.series_radius)
        raise self._stuck(expr)

    def _stuck(self, expr: sp.Expr) -> NoSpectrum:
        return NoSpectrum(expr.xreplace({symbol: radius.expr for symbol, radius in self.radii.items()}), True)

    def _sum(self, expr: sp.Expr) -> Measure:
        try:
            return mixture([self.measure(term) for term in expr.args])
        except NoSpectrum:
            if not (factored := sp.factor_terms(expr, clear=False)).is_Mul:
                raise
            return self._product(factored, retry=True)

    def _product(self, expr: sp.Expr, retry: bool = False) -> Measure:
        scale, rest = expr.as_independent(*self.radii, as_Add=False)
        if not scale.is_positive or (retry and rest.is_Add):
            raise self._stuck(expr)
        factors = list(sp.Mul.make_args(rest))
        measures = []
        for symbol in sorted(rest.free_symbols, key=str):
            polynomials = [f for f in factors if f.free_symbols == {symbol} and f.is_polynomial(symbol)]
            exponentials = [f for f in factors if isinstance(f, sp.exp) and f.has(symbol)]
            if polynomials:
                argument = sp.Add(*(f.args[0] for f in exponentials))
                rate = -argument.coeff(symbol)
                measures.append(self._half_integer_materns(sp.Mul(*polynomials), rate, symbol))
                factors = [f for f in factors if f not in polynomials + exponentials] + [
                    sp.exp(argument + rate * symbol)
                ]
        return convolution(measures + [self.measure(f) for f in factors if f != 1]).scaled(float(scale))

    def _half_integer_materns(self, polynomial: sp.Expr, rate: sp.Expr, symbol: sp.Symbol) -> Measure:
        """p(r)·exp(−rate·r) as a sum of Matérn kernels, which are θₙ(t)/θₙ(0)·exp(−t) for Bessel polynomials θₙ."""
        if not (rate.is_number and rate.is_positive):
            raise self._stuck(polynomial)
        left = sp.Poly(polynomial.subs(symbol, symbol / rate), symbol).all_coeffs()[::-1]
        parts = []
        for n in reversed(range(len(left))):
            theta = [sp.binomial(n, k) * 2**k / sp.ff(2 * n, k) for k in range(n + 1)]
            weight = sp.expand(left[n] / theta[n])
            left = [have - weight * coefficient for have, coefficient in zip(left, theta, strict=False)]
            if not weight.is_nonnegative:
                raise self._stuck(polynomial * sp.exp(-rate * symbol))
            if weight != 0:
                parts.append(self._matern(n + sp.S.Half, rate * symbol).scaled(float(weight)))
        return mixture(parts)

    def _matern(self, order: sp.Expr, argument: sp.Expr) -> Measure:
        exponent = self._exponent(argument**2)
        if exponent.origin or not order.is_number:
            raise self._stuck(matern(order, argument))
        law = f"{exponent.law}, subordinated to an inverse Gamma({order}) variable"
        return subordinated(
            exponent, 1.0, lambda u: 0.25 / np.maximum(special.gammaincinv(float(order), u), 1e-200), law
        )

    def _multiple(self, argument: sp.Expr, whole: sp.Expr) -> tuple[float, Radius]:
        """c and r with argument = c·r."""
        scale, symbol = argument.as_independent(*self.radii, as_Add=False)
        if symbol not in self.radii:
            raise self._stuck(whole)
        return float(scale), self.radii[symbol]

    def _sphere(self, order: sp.Expr, argument: sp.Expr, whole: sp.Expr) -> Measure:
        """The first coordinates of a uniform point on the sphere of R^(2·order + 2)."""
        scale, radius = self._multiple(argument, whole)
        hidden = float(2 * order + 2 - radius.rank)
        if hidden < 0:
            raise self._stuck(whole)

        def draw(out: Array, rows: Array, source: Source) -> None:
            normal = source.normal(rows, radius.rank)
            rest = 2 * special.gammaincinv(hidden / 2, source.uniform(rows)) if hidden else 0.0
            radius.add(out, rows, scale * normal / np.sqrt(np.sum(normal**2, axis=1) + rest)[:, None])

        if order != -sp.S.Half:
            return Measure(1.0, draw, f"uniform on a sphere of dimension {2 * order + 1}, projected")
        atom = np.zeros((1, self.dim))
        radius.add(atom, np.arange(1), np.array([[scale]]))
        return point_pair(atom[0], 1.0)

    def _triangle(self, expr: sp.Expr) -> Measure:
        """max(0, 1 − |t|) has Fejér's density (1 − cos ω)/(πω²)."""
        height, slope = expr.args[1].as_independent(*self.radii, as_Add=True)
        scale, radius = self._multiple(-slope, expr)
        if radius.rank > 1 or scale <= 0 or not height.is_positive:
            raise self._stuck(expr)

        def draw(out: Array, rows: Array, source: Source) -> None:
            level = 2 * source.uniform(rows) - 1
            low, high = np.zeros(len(rows)), 4 / (1 - np.abs(level))
            for _ in range(60):
                middle = (low + high) / 2
                below = special.sici(middle)[0] - 2 * np.sin(middle / 2) ** 2 / middle < np.pi / 2 * np.abs(level)
                low, high = np.where(below, middle, low), np.where(below, high, middle)
            radius.add(out, rows, (np.sign(level) * low * scale / float(height))[:, None])

        return Measure(float(height), draw, "Fejér's density")

    def _series(self, expr: sp.Expr, reach: sp.Expr) -> Measure:
        """Σ aₙ Kⁿ: the sum of n frequencies of K, where n has weight aₙ K(0)ⁿ."""
        inner = self.measure(expr.args[0])
        if inner.mass < reach:
            size = sp.Float(inner.mass)
            mass, weights = float(expr.func(size)), []
            for n in range(400):
                weights.append(float(taylor_coefficient(expr.func, n) * size**n))
                if sum(weights) >= mass * (1 - 1e-12):
                    return Measure(
                        mass,
                        lambda out, rows, source: repeat(inner, choose(weights, rows, source), out, rows, source),
                        f"a random number of draws from ({inner.law})",
                    )
        raise self._stuck(expr)

    def _exponent(self, expr: sp.Expr) -> Exponent:
        if expr.is_number:
            return Exponent(float(expr), lambda *_: None, "")
        if expr.is_Add:
            return exponent_sum([self._exponent(term) for term in expr.args])
        scale, rest = expr.as_independent(*self.radii, as_Add=False)
        if scale.is_negative:
            return compound_poisson(self.measure(rest).scaled(-float(scale)))
        if scale != 1:
            inner = self._exponent(rest)
            return timed(inner, float(scale) * inner.origin, lambda times, *_: float(scale) * times, inner.law)
        base, power = expr.as_base_exp()
        if base in self.radii and power == 2:
            radius = self.radii[base]

            def draw(out: Array, rows: Array, times: Array, source: Source) -> None:
                radius.add(out, rows, np.sqrt(2 * times)[:, None] * source.normal(rows, radius.rank))

            return Exponent(0.0, draw, "Gaussian")
        if isinstance(base, sp.sin) and power == 2:
            return self._exponent(sp.S.Half - sp.cos(2 * base.args[0]) / 2)
        if base in self.radii or isinstance(base, sp.Abs):
            base, power = base**2, power / 2
        if power.is_number and 0 < power < 1 and not (inner := self._exponent(base)).origin:
            law = f"{inner.law}, subordinated to a stable({power}) variable"
            return timed(inner, 0.0, lambda times, rows, source: stable(float(power), times, rows, source), law)
        if isinstance(expr, sp.log) and (inner := self._exponent(expr.args[0])).origin > 0:
            return timed(
                inner,
                math.log(inner.origin),
                lambda times, rows, source: special.gammaincinv(times, source.uniform(rows)) / inner.origin,
                f"{inner.law}, subordinated to a Gamma variable",
            )
        raise self._stuck(expr)
