"""Reading a kernel on the unit sphere as a function of ⟨x, y⟩ or of the angle, and its coefficients there."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import arb
from sympy import Expr, S

from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.constants import BITS, ball, ball_ends, is_infinite
from kalgebra.symbolic.bounds.enclosure import enclose
from kalgebra.symbolic.bounds.spans import Span, Undecided
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.nodes import Total, x, y
from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.algebra import expanded
from kalgebra.validity.claims import Claim, s
from kalgebra.validity.shapes import coefficients, variables
from kalgebra.validity.spectral.distances import on_sphere, r
from kalgebra.validity.spectral.piecewise import Piece
from kalgebra.validity.spectral.transforms import finite_integral

COSINE = Total(x * y)
_HIGHEST_MULTIPLE = 40
_WIDEST_INTEGRATED = 8


@lru_cache(maxsize=1 << 10)
def zonal_profile(goal: Claim) -> Expr | None:
    """f with goal = f(⟨x, y⟩), written in `s`, where chords and sines and cosines of the angle have been rewritten."""
    if not on_sphere(goal) or not goal.expr.has(Total):
        return None
    known = {COSINE: s, Total((x - y) ** 2): 2 - 2 * s, Total((x + y) ** 2): 2 + 2 * s}
    try:
        profile = substitute(goal.expr, {**known, Total(x**2): S.One, Total(y**2): S.One})
    except Undecided:
        return None
    return profile.replace(lambda node: node.is_Function, _in_cosine) if variables(profile) == {s} else None


def _in_cosine(node: Expr) -> Expr:
    half_sine, half_cosine = sp.sqrt(2 - 2 * s) / 2, sp.sqrt(2 + 2 * s) / 2
    if isinstance(node, sp.asin) and node.args[0] in (half_sine, sp.sqrt((1 - s) / 2)):
        return sp.acos(s) / 2
    multiple = node.args[0] / sp.acos(s)
    if not isinstance(node, sp.sin | sp.cos) or not multiple.is_Rational or not 0 < multiple <= _HIGHEST_MULTIPLE:
        return node
    if multiple == S.Half:
        return half_sine if isinstance(node, sp.sin) else half_cosine
    if not multiple.is_Integer:
        return node
    if isinstance(node, sp.cos):
        return sp.chebyshevt_poly(int(multiple), s)
    return sp.sqrt(1 - s**2) * sp.chebyshevu_poly(int(multiple) - 1, s)


def angular_profile(goal: Claim) -> Expr | None:
    """φ with goal = φ(angle between x and y), written in r, if the goal mentions that angle."""
    profile = zonal_profile(goal) if goal.expr.has(sp.acos, sp.asin) else None
    if profile is None or not profile.has(sp.acos(s), sp.asin(s)):
        return None
    return _in_angle(profile)


def _in_angle(profile: Expr) -> Expr | None:
    angles = {sp.acos(s): r, sp.asin(s): sp.pi / 2 - r, sp.sqrt(1 - s**2): sp.sin(r), s: sp.cos(r)}
    try:
        return substitute(profile, angles)
    except Undecided:
        return None


def gegenbauer_coefficients(powers: dict[int, Expr], n: int) -> list[Expr]:
    """The weights of a polynomial on the Gegenbauer polynomials of the sphere of Rⁿ, each scaled to be 1 at 1.

    Horner's scheme, with s·G(k) = ((k + n − 2)·G(k+1) + k·G(k−1))/(2k + n − 2).
    """
    weights: list[Expr] = []
    for power in range(max(powers), -1, -1):
        shifted = [powers.get(power, S.Zero), *[S.Zero] * len(weights)]
        for k, weight in enumerate(weights):
            down = sp.Rational(k, 2 * k + n - 2) if k else S.Zero
            shifted[k + 1] += (1 - down) * weight
            shifted[max(k - 1, 0)] += down * weight
        weights = shifted
    return weights


def mean_from_below(profile: Expr, n: int) -> Expr | None:
    """The mean of f(⟨x, y⟩) over the sphere of Rⁿ, n ≥ 2, or a lower bound that is tight enough to be nonnegative."""
    exact, others = S.Zero, S.Zero
    for term, weight in coefficients(expanded(profile)).items():
        mean = _exact_mean(term, n)
        exact, others = (exact, others + weight * term) if mean is None else (exact + weight * mean, others)
    if others == 0:
        return exact
    if (exact + others).free_symbols != {s}:
        return None
    for cells in (32, 256, 2048):
        low, high = _mean_by_cells(exact + others, n, cells)
        if low >= 0:
            return sp.floor(low * 10**6) / S(10**6)
        if is_infinite(low) or low + high < 0:
            break
    return None


def _exact_mean(term: Expr, n: int) -> Expr | None:
    base, power = term.as_base_exp()
    if term == 1 or term in (sp.acos(s), sp.asin(s)):
        return term.xreplace({s: S.Zero})
    if base == s and power.is_Integer and 0 < power <= _HIGHEST_MULTIPLE:
        return gegenbauer_coefficients({int(power): S.One}, n)[0]
    offset, linear = base.as_independent(s, as_Add=True)
    if linear in (offset * s, -offset * s) and offset.is_positive and power.is_number and power.is_positive:
        # (1 ± s)/2 follows the law Beta(a, a).
        a = sp.Rational(n - 1, 2)
        return (2 * offset) ** power * sp.gamma(a + power) * sp.gamma(2 * a) / (sp.gamma(a) * sp.gamma(2 * a + power))
    angular = _in_angle(term) if n <= _WIDEST_INTEGRATED else None
    with suppress(TooLarge):
        integral = angular and finite_integral([Piece(S.Zero, sp.pi, angular * sp.sin(r) ** (n - 2))], S.Zero)
        if integral:
            weight = sp.sqrt(sp.pi) * sp.gamma(sp.Rational(n - 1, 2)) / sp.gamma(sp.Rational(n, 2))
            return sp.Add(*(value for value, _ in integral.values())) / weight
    return None


def _mean_by_cells(profile: Expr, n: int, cells: int) -> tuple[Expr, Expr]:
    """Enclose ∫ f(cos θ)·sin(θ)^(n−2) dθ over its weight, cell by cell."""
    with working_precision(BITS):
        total = arb(0)
        for i in range(cells):
            angle = arb(2 * i + 1, 1) * arb.pi() / (2 * cells)
            cosine = angle.cos()
            value = ball(profile, {s: cosine})
            if not value.is_finite():
                try:
                    value = enclose(profile, {s: Span(*ball_ends(cosine)) & Span(-1, 1)}).to_ball()
                except Undecided:
                    return -sp.oo, sp.oo
            total += value * ball(s ** (n - 2), {s: angle.sin()})
        return ball_ends(total / cells * arb.pi().sqrt() * (arb(n) / 2).gamma() / (arb(n - 1) / 2).gamma())
