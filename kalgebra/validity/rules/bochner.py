"""Bochner's theorem: a stationary kernel is PD if it is the Fourier transform of a finite nonnegative measure."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr, I, Mul, S

from kalgebra.symbolic.bounds.polynomials import factored
from kalgebra.symbolic.functions import spherical_mean
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.nodes import d
from kalgebra.validity.algebra import polynomial
from kalgebra.validity.claims import Claim, Note, Sign, Step, Steps, Variable, t
from kalgebra.validity.registry import rule
from kalgebra.validity.spectral import transforms
from kalgebra.validity.spectral.distances import Radial, euclidean_form, fixed_dimension, r
from kalgebra.validity.spectral.piecewise import (
    Pieces,
    continuations,
    is_joined,
    is_multiply_monotone,
    is_nonnegative,
    smooth_profile,
)
from kalgebra.validity.spectral.waves import CONSTANT, Wave, Waves, read_waves, real_and_imaginary

GROUP = "Bochner"
_HIGHEST_DIMENSION = 21
_TANGENT = Variable("τ", real=True)


def dimension_note(n: Expr | int) -> Note:
    if n == d:
        return Note("this holds in every dimension", "cela vaut en toute dimension")
    return Note("this holds up to dimension {n}", "cela vaut jusqu'en dimension {n}", n=n)


def level_conditions(level: Expr, goal: Claim) -> list[Sign]:
    """A constant term is an atom at frequency 0. It must be nonnegative, unless CPD is all that is claimed."""
    return [goal.sign(level, ">=")] if goal.kind == "pd" and level != 0 else []


def _waves(form: Radial | None, goal: Claim) -> tuple[Waves, list[Sign]]:
    """The waves of the profile, less its constant term, and the conditions on that term."""
    profile = form and smooth_profile(form)
    waves = dict((profile is not None and read_waves(profile)) or {})
    return waves, level_conditions(waves.pop(CONSTANT, S.Zero), goal)


def _density_steps(density: Expr, conditions: list[Sign], notes: list[Note], n: Expr, goal: Claim) -> Steps:
    parts = Mul.make_args(factored(density))
    essential = Mul(*(part for part in parts if not part.is_positive and not _is_positive_power(part, goal)))
    note = Note(
        "at frequency t, the spectral density has the sign of {density}",
        "à la fréquence t, la densité spectrale a le signe de {density}",
        density=essential,
    )
    notes = [*notes, note, dimension_note(n)]
    if goal.ranges and (table := polynomial(essential, t)):
        yield Step([], conditions + [goal.sign(weight, ">=") for weight in table.values()], notes)
    yield Step([], [*conditions, goal.sign(essential, ">=")], notes)


def _is_positive_power(part: Expr, goal: Claim) -> bool:
    return bool(part.is_Pow) and goal.holds(part.base, ">")


@rule(
    "bochner",
    "pd cpd",
    order=62,
    group=GROUP,
    name="Bochner's theorem",
    french=(
        "Théorème de Bochner",
        "φ(‖x − y‖) est DP sur Rⁿ si sa transformée de Fourier y est positive ou nulle. Celle-ci est explicite pour "
        "les sommes de polynômes fois des exponentielles ou des gaussiennes, fois des sinus ou des cosinus. Un noyau "
        "CDP peut en outre contenir toute constante et un multiple de ‖x − y‖.",
    ),
)
def bochner(goal: Claim) -> Steps:
    """φ(‖x − y‖) is PD on Rⁿ if its Fourier transform there is nonnegative. The transform is explicit for sums of
    polynomials times exponentials or Gaussians, times sines or cosines. A CPD kernel may also hold any constant and a
    multiple of ‖x − y‖.

    A continuous integrable function with a nonnegative transform has an integrable transform, so the measure is finite.
    """
    form = euclidean_form(goal)
    waves, conditions = _waves(form, goal)
    decays = {wave.rate if wave.width == 0 else wave.width: None for wave in waves if wave != Wave(1)}
    if not form or not decays or 0 in decays or (Wave(1) in waves and goal.kind == "pd"):
        return
    n = form.dimension
    if any(wave.frequency != 0 for wave in waves):
        if not n.is_Integer or n > _HIGHEST_DIMENSION:
            return
        n = S(int(n) | 1)
    conditions += [goal.sign(decay, ">") for decay in decays if not decay.is_positive]
    if all(condition.expr.free_symbols or goal.holds(condition.expr, condition.relation) for condition in conditions):
        with suppress(TooLarge):
            if (density := transforms.decaying_density(waves, n)) is not None:
                yield from _density_steps(density, conditions, form.notes, n, goal)


@rule(
    "damped_wave",
    "pd",
    order=61,
    group=GROUP,
    name="Damped wave",
    french=(
        "Onde amortie",
        "Soit Re z > 0. Re(c·exp(−z‖x − y‖)) est DP sur Rⁿ si Re(c·z⁻ᵏ) ≥ 0 pour k = −1, …, n, car la phase de sa "
        "densité spectrale Re(c·z·(z² + t²)^(−(n+1)/2)) va de celle de c·z⁻ⁿ à celle de c·z.",
    ),
)
def damped_wave(goal: Claim) -> Steps:
    """Let Re z > 0. Then Re(c·exp(−z‖x − y‖)) is PD on Rⁿ if Re(c·z⁻ᵏ) ≥ 0 for k = −1, …, n, because the phase of its
    spectral density Re(c·z·(z² + t²)^(−(n+1)/2)) runs from that of c·z⁻ⁿ to that of c·z.
    """
    form, n = fixed_dimension(goal, _HIGHEST_DIMENSION) or (None, 0)
    waves, conditions = _waves(form, goal)
    if not form or len(waves) != 2:
        return
    (wave, weight), (mirror, _) = waves.items()
    if wave.power or wave.width != 0 or wave.frequency == 0 or mirror != wave._replace(frequency=-wave.frequency):
        return
    z, conjugate = wave.rate - I * wave.frequency, wave.rate + I * wave.frequency
    with suppress(TooLarge):
        parts = [real_and_imaginary(2 * weight * turn)[0] for turn in (z, *(conjugate**k for k in range(n + 1)))]
        conditions += [goal.sign(wave.rate, ">"), *(goal.sign(part, ">=") for part in dict.fromkeys(parts))]
        yield Step([], conditions, [*form.notes, dimension_note(n)])


@rule(
    "rational_spectrum",
    "pd cpd",
    order=64,
    group=GROUP,
    name="Transform of a rational function",
    french=(
        "Transformée d'une fraction rationnelle",
        "Une somme de fractions c/(a + ‖x − y‖²)ᵏ, avec a > 0, est DP sur Rⁿ si sa transformée de Fourier y est "
        "positive ou nulle. Pour n impair, c'est une somme de fractions rationnelles fois exp(−√a·t).",
    ),
)
def rational_spectrum(goal: Claim) -> Steps:
    """A sum of fractions c/(a + ‖x − y‖²)ᵏ with a > 0 is PD on Rⁿ if its Fourier transform there is nonnegative. For an
    odd n, that is a sum of rational functions times exp(−√a·t).
    """
    form, n = fixed_dimension(goal, 7) or (None, 0)
    if form and form.profile.has(sp.Add) and (found := transforms.rational_density(form.profile, n | 1)):
        yield from _density_steps(found[1], level_conditions(found[0], goal), form.notes, S(n | 1), goal)


def _bessel_factor(node: Expr) -> tuple[Expr, Expr, Expr] | None:
    """(ν, p, a) if node is a positive multiple of (ar)^p·spherical_mean(ν, ar)."""
    if not isinstance(node, sp.besselj | spherical_mean | sp.sinc | sp.sin) or node.args[0].has(r) == (
        len(node.args) > 1
    ):
        return None
    scale, order = node.args[-1] / r, node.args[0] if len(node.args) > 1 else S.Half
    power = order if isinstance(node, sp.besselj) else S.One if isinstance(node, sp.sin) else S.Zero
    return None if scale.has(r) else (order, power, scale)


@rule(
    "bessel",
    "pd",
    order=60,
    group=GROUP,
    name="Mean of plane waves",
    french=(
        "Moyenne d'ondes planes",
        "Si ν ≥ n/2 − 1, J_ν(r)/r^ν est DP sur Rⁿ : c'est la transformée de Fourier de la mesure uniforme sur la "
        "sphère, ou de (1 − ‖ω‖²)₊^(ν − n/2). Pour ν = 1/2, c'est sin(r)/r. On peut la multiplier par un noyau DP.",
    ),
)
def bessel(goal: Claim) -> Steps:
    """If ν ≥ n/2 − 1, then J_ν(r)/r^ν is PD on Rⁿ: it is the Fourier transform of the uniform measure on the sphere, or
    of (1 − ‖ω‖²)₊^(ν − n/2). For ν = 1/2 it is sin(r)/r. It may be multiplied by a PD kernel.
    """
    form = euclidean_form(goal) if goal.expr.has(sp.besselj, spherical_mean, sp.sinc, sp.sin) else None
    if form is None:
        return
    rest, conditions = [], []
    for factor in Mul.make_args(form.profile):
        base, count = factor.as_base_exp()
        if count.is_Integer and count > 0 and (found := _bessel_factor(base)):
            order, power, scale = found
            rest.append(r ** (power * count))
            conditions += [goal.sign(order + 1 - form.dimension / 2, ">=")] + [goal.sign(scale, ">")] * (power != 0)
        else:
            rest.append(factor)
    remainder = sp.powsimp(Mul(*rest), combine="exp")
    if conditions and not any(factor.as_base_exp()[0] == r for factor in Mul.make_args(remainder)):
        if remainder.has(r):
            yield Step([goal.pd(remainder.xreplace({r: form.distance}))], conditions, form.notes)
        else:
            yield Step([], conditions + [goal.sign(remainder, ">=")] * (remainder != 1), form.notes)


@rule(
    "band_limited",
    "pd cpd",
    order=64,
    group=GROUP,
    name="Band-limited kernel",
    french=(
        "Noyau à bande limitée",
        "Une somme paire de sinus et de cosinus divisés par des puissances de r a, sur la droite, une transformée F "
        "polynomiale par morceaux. Elle est DP sur R si F ≥ 0, et sur Rⁿ si F est un mélange des (a² − t²)₊^((n−3)/2), "
        "qui sont les projections de sphères.",
    ),
)
def band_limited(goal: Claim) -> Steps:
    """An even sum of sines and cosines over powers of r has a piecewise polynomial transform F on the line. It is PD on
    R if F ≥ 0, and on Rⁿ if F is a mixture of the functions (a² − t²)₊^((n−3)/2), which are projections of spheres.
    """
    form, n = fixed_dimension(goal, _HIGHEST_DIMENSION) or (None, 0)
    waves, conditions = _waves(form, goal)
    with suppress(TooLarge):
        pieces = transforms.band_limited_density(waves) if waves else None
        if form and pieces and (is_nonnegative(pieces, goal) if n == 1 else is_multiply_monotone(pieces, n - 3, goal)):
            yield Step([], conditions, [*form.notes, *_piece_notes(pieces[:-1]), dimension_note(n | 1)])


def _piece_notes(pieces: Pieces) -> Iterator[Note]:
    for low, high, expr in pieces:
        english, french = "F(t)/π = {F} from {low} to {high}", "F(t)/π = {F} de {low} à {high}"
        yield Note(english, french, F=expr.xreplace({r: t}), low=low, high=high)


@rule(
    "compact_spectrum",
    "pd cpd",
    order=70,
    group=GROUP,
    name="Transform of a compactly supported function",
    french=(
        "Transformée d'une fonction à support compact",
        "En dimension impaire, une fonction radiale à support compact, faite de polynômes, d'exponentielles, de sinus "
        "et de cosinus, a une transformée de Fourier explicite. Elle est DP si celle-ci est positive ou nulle : c'est "
        "un carré pour une autoconvolution.",
    ),
)
def compact_spectrum(goal: Claim) -> Steps:
    """In an odd dimension, a compactly supported radial function made of polynomials, exponentials, sines and cosines
    has an explicit Fourier transform. It is PD if that is nonnegative: for a self-convolution it is a square.
    """
    form, least = fixed_dimension(goal, 9) or (None, 0)
    for pieces, notes in continuations(form, goal) if form else ():
        *inner, (_, _, level) = pieces
        if not inner or level.has(r, sp.Function, sp.E) or not is_joined(pieces, goal):
            continue
        inner = [piece._replace(expr=piece.expr - level) for piece in inner]
        # A self-convolution shows as a square only in its own dimension, which may be higher than the goal's.
        for n in range(least | 1, max(least | 1, 7) + 1, 2):
            with suppress(TooLarge):
                density = transforms.compact_density(inner, n)
                if density is None:
                    continue
                step, rational = transforms.in_half_angle(density, _TANGENT)
                if goal.holds(rational, ">="):
                    note = Note(
                        "at frequency t, the spectral density is a positive multiple of {F}, where τ = {tangent}",
                        "à la fréquence t, la densité spectrale est un multiple positif de {F}, où τ = {tangent}",
                        F=rational,
                        tangent=sp.tan(step * t / 2),
                    )
                    yield Step([], level_conditions(level, goal), [*notes, note, dimension_note(n)])
                    return
