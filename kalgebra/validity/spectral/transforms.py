"""Radial Fourier transforms F(t) = ∫ φ(‖h‖)·exp(−i⟨ω, h⟩) dh over Rⁿ, as formulas in t = ‖ω‖.

They raise `TooLarge` where the algebra outgrows its limits. F in dimension n + 2 is −2π·F′(t)/t.
"""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cmp_to_key
from itertools import pairwise

import sympy as sp
from sympy import Add, Expr, I, S

from kalgebra.symbolic.bounds.constants import compare
from kalgebra.symbolic.bounds.polynomials import factored
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.slopes import differentiated
from kalgebra.validity.claims import t
from kalgebra.validity.spectral.distances import r
from kalgebra.validity.spectral.piecewise import Piece, Pieces
from kalgebra.validity.spectral.waves import Wave, Waves, is_even, multiplied_out, read_waves, real_and_imaginary

_MOST_WORK = 300
_z = sp.Symbol("#z", positive=True)
_ascending = cmp_to_key(lambda a, b: compare(a, b) or 0)

Oscillation = dict[Expr, tuple[Expr, Expr]]
"""ρ ↦ (A, B) for Σ A(t)·cos(ρt) + B(t)·sin(ρt), with A and B rational."""


def raised(transform: Expr, steps: int) -> Expr:
    """The transform of the same profile, `steps` times two dimensions higher."""
    for _ in range(steps):
        transform = factored(-2 * sp.pi * differentiated(transform, t) / t)
    return transform


def decaying_density(waves: Waves, n: Expr) -> Expr | None:
    """A positive multiple of the transform of damped and Gaussian waves. With a frequency, n must be odd."""
    gaussian = {wave: weight for wave, weight in waves.items() if wave.width != 0}
    damped = {wave: weight for wave, weight in waves.items() if wave.width == 0}
    if not is_even(gaussian) or any(wave.power < 0 for wave in waves) or (gaussian and damped and not n.is_Integer):
        return None
    if sum((wave.power + n // 2 + 1) ** 2 for wave in waves if wave.frequency != 0) > _MOST_WORK:
        raise TooLarge
    if not gaussian or not damped:
        return _gaussian(gaussian, n, True) if gaussian else _damped(damped, n, True)
    return _gaussian(gaussian, n, False) + 2**n * sp.gamma((n + 1) / 2) / sp.sqrt(sp.pi) * _damped(damped, n, False)


def _damped(waves: Waves, n: Expr, relative: bool) -> Expr:
    """exp(−zr) has the transform 2ⁿπ^((n−1)/2)·Γ((n+1)/2)·z/(z² + t²)^((n+1)/2), and r·exp(−zr) is its −∂/∂z."""
    half = (n + 1) / 2
    numerators = [_z]
    for j in range(max(wave.power for wave in waves)):
        last = numerators[-1]
        numerators.append(multiplied_out(2 * _z * (half + j) * last - (_z**2 + t**2) * differentiated(last, _z)))
    slowest = min((wave.rate for wave in waves), key=_ascending) if all(w.rate.is_number for w in waves) else None
    if len({wave.rate for wave in waves}) == 1:
        slowest = next(iter(waves)).rate
    unit = slowest**2 + t**2 if relative and slowest is not None and not half.is_Integer else S.One
    total = []
    for wave, weight in waves.items():
        z = wave.rate - I * wave.frequency
        top = weight * numerators[wave.power].xreplace({_z: z})
        if wave.frequency == 0:
            total.append(top / (z**2 + t**2) ** wave.power * (unit / (z**2 + t**2)) ** half)
        else:
            real, imaginary = real_and_imaginary(z**2 + t**2)
            count = half + wave.power
            total.append(
                real_and_imaginary(top * (real - I * imaginary) ** count)[0] / (real**2 + imaginary**2) ** count
            )
    return Add(*total)


def _gaussian(waves: Waves, n: Expr, relative: bool) -> Expr:
    """exp(−qr²) has the transform π^(n/2)·q^(−n/2)·exp(−t²/4q), and r²·exp(−qr²) is its −∂/∂q."""
    total = []
    if any(wave.frequency != 0 for wave in waves):
        for wave, weight in waves.items():
            term = sp.exp(-(t**2 - 2 * t * wave.frequency + wave.frequency**2) / (4 * wave.width)) / sp.sqrt(wave.width)
            for _ in range(wave.power):
                term = differentiated(term, t)
            total.append(real_and_imaginary(weight * I**wave.power)[0] * term)
        return raised(Add(*total), int(n) // 2) / sp.pi ** ((n - 1) / 2)
    widths = [wave.width for wave in waves]
    widest = max(widths, key=_ascending) if all(width.is_number for width in widths) else widths[0]
    for wave, weight in waves.items():
        factor = S.One
        for _ in range(wave.power // 2):
            factor = multiplied_out(factor * (n / (2 * _z) - t**2 / (4 * _z**2)) - differentiated(factor, _z))
        scale, decay = (wave.width / widest, 1 / wave.width - 1 / widest) if relative else (wave.width, 1 / wave.width)
        total.append(weight * factor.xreplace({_z: wave.width}) * (1 / scale) ** (n / 2) * sp.exp(-decay * t**2 / 4))
    return Add(*total)


def rational_density(profile: Expr, n: int) -> tuple[Expr, Expr] | None:
    """(c, F) for c plus a sum of fractions w/(a + r²)^k with a > 0, in an odd dimension. On the line, 1/(a + r²) has
    the transform π·exp(−√a·t)/√a."""
    even = profile.xreplace({r: sp.sqrt(_z)})
    if even.free_symbols != {_z} or not all(node.is_Rational for node in even.atoms() - {_z}):
        return None
    if (
        not even.is_rational_function(_z)
        or even.has(sp.Min, sp.Max)
        or not all(p.exp.is_Integer and abs(p.exp) <= 8 for p in even.atoms(sp.Pow))
    ):
        return None
    if sum(abs(p.exp) for p in even.atoms(sp.Pow)) > 24:
        return None
    constant, fractions = sp.apart(even, _z).as_independent(_z, as_Add=True)
    total = []
    for fraction in Add.make_args(fractions):
        weight, power = fraction.as_independent(_z, as_Add=False)
        base, exponent = power.as_base_exp()
        offset, linear = base.as_independent(_z, as_Add=True)
        lead = linear / _z
        if not (exponent.is_negative and lead.is_Rational and (offset / lead).is_positive):
            return None
        term = sp.exp(-sp.sqrt(_z) * t) / sp.sqrt(_z)
        for k in range(1, -int(exponent)):
            term = -differentiated(term, _z) / k
        total.append(weight * lead**exponent * term.xreplace({_z: offset / lead}))
    return constant, raised(Add(*total), n // 2)


def band_limited_density(waves: Waves) -> Pieces | None:
    """The transform on the line, over π and in the variable r, of an even sum of waves r^(−k)·exp(ibr) that is finite
    at 0. Each contributes (−i)^k·(t − b)^(k−1)·sign(t − b)/(k − 1)!."""
    if not is_even(waves) or any(w.power >= 0 or w.width != 0 or not w.frequency.is_number for w in waves):
        return None
    edges = sorted({S.Zero, *(abs(wave.frequency) for wave in waves)}, key=_ascending)
    if any(compare(a, b) != -1 for a, b in pairwise(edges)):
        return None
    pieces = []
    for low, high in pairwise([*edges, S.Infinity]):
        parts = []
        for wave, weight in waves.items():
            k, side = -wave.power, -1 if compare(wave.frequency, low) == 1 else 1
            parts.append(side * weight * (-I) ** k * (r - wave.frequency) ** (k - 1) / math.factorial(k - 1))
        pieces.append(Piece(low, high, factored(real_and_imaginary(Add(*parts))[0])))
    return pieces if pieces[-1].expr == 0 else None


def finite_integral(pieces: Pieces, frequency: Expr = t) -> Oscillation | None:
    """∫ φ(r)·cos(tr) dr over bounded pieces that are polynomials times exponentials, sines and cosines."""
    return _finite_integral(pieces, frequency, S.One)


def _finite_integral(pieces: Pieces, frequency: Expr, turn: Expr) -> Oscillation | None:
    """The real part of turn·∫ φ(r)·exp(i·frequency·r) dr, through ∫ r^p·exp(λr) = exp(λr)·Σ (−1)^j·(r^p)⁽ʲ⁾/λ^(j+1)."""
    parts: dict[Expr, list[tuple[Expr, Expr]]] = defaultdict(list)
    for piece in pieces:
        waves = read_waves(piece.expr)
        if waves is None or any(wave.width != 0 or wave.power < 0 for wave in waves):
            return None
        for wave, weight in waves.items():
            for end, sign in ((piece.low, -1), (piece.high, 1)):
                parts[end].append(_antiderivative(wave, sign * turn * weight, frequency, end))
    return {end: (Add(*(a for a, _ in pairs)), -Add(*(b for _, b in pairs))) for end, pairs in parts.items()}


def _antiderivative(wave: Wave, weight: Expr, frequency: Expr, end: Expr) -> tuple[Expr, Expr]:
    p, angular = wave.power, wave.frequency + frequency
    weight *= sp.exp(-wave.rate * end) * (sp.cos(wave.frequency * end) + I * sp.sin(wave.frequency * end))
    if wave.rate == 0 and angular == 0:
        return real_and_imaginary(weight * end ** (p + 1) / (p + 1))
    # 1/λ is `turned` over `modulus`, which keeps i out of the denominators.
    turned, modulus = (-I, angular) if wave.rate == 0 else (-wave.rate - I * angular, wave.rate**2 + angular**2)
    series = Add(
        *((-1) ** j * math.perm(p, j) * end ** (p - j) * turned ** (j + 1) * _z ** (j + 1) for j in range(p + 1))
    )
    real, imaginary = real_and_imaginary(weight * series)
    return real.xreplace({_z: 1 / modulus}), imaginary.xreplace({_z: 1 / modulus})


def compact_density(pieces: Pieces, n: int) -> Oscillation | None:
    """A positive multiple of the transform, in an odd dimension, of a profile that is 0 beyond these pieces."""
    if n == 1:
        return finite_integral(pieces)
    found = _finite_integral([piece._replace(expr=piece.expr * r) for piece in pieces], t, -I)
    if found is None:
        return None
    found = {end: (a / t, b / t) for end, (a, b) in found.items()}
    for _ in range((n - 3) // 2):
        found = {
            end: (factored(-(differentiated(a, t) + end * b) / t), factored(-(differentiated(b, t) - end * a) / t))
            for end, (a, b) in found.items()
        }
    return found


def as_formula(oscillation: Oscillation) -> Expr:
    return Add(*(a * sp.cos(end * t) + b * sp.sin(end * t) for end, (a, b) in oscillation.items()))


def in_half_angle(oscillation: Oscillation, tangent: sp.Symbol) -> tuple[Expr, Expr]:
    """(h, F) with F rational in t and tan(ht/2), where h divides every ρ. Squares then show by factoring."""
    last = max(oscillation, key=_ascending)
    ratios = [end / last for end in oscillation]
    if not all(ratio.is_Rational for ratio in ratios) or (count := math.lcm(*(q.q for q in ratios))) > 12:
        raise TooLarge
    total = []
    for ratio, (a, b) in zip(ratios, oscillation.values(), strict=True):
        cosine, sine = real_and_imaginary((1 + I * tangent) ** (2 * ratio * count))
        total.append((a * cosine + b * sine) / (1 + tangent**2) ** (ratio * count))
    return last / count, factored(Add(*total))
