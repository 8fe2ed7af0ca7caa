"""Kernels on the unit sphere that depend only on the angle between their arguments."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp
from sympy import S

from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.constants import constant_sign
from kalgebra.symbolic.bounds.polynomials import factored
from kalgebra.symbolic.bounds.spans import Undecided
from kalgebra.symbolic.domains import Constraint, Domain, Sphere
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.nodes import d, norm, x, y
from kalgebra.symbolic.slopes import differentiated
from kalgebra.validity.algebra import polynomial
from kalgebra.validity.claims import Claim, Note, Step, Steps, s
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.intervals import GROUP
from kalgebra.validity.shapes import is_analytic, is_continuous, is_finite, size, terms
from kalgebra.validity.spectral.distances import on_sphere, r
from kalgebra.validity.spectral.piecewise import held_level, is_joined, split
from kalgebra.validity.spectral.series import cosine_series
from kalgebra.validity.spectral.zonal import (
    COSINE,
    angular_profile,
    gegenbauer_coefficients,
    mean_from_below,
    zonal_profile,
)

_HIGHEST_DEGREE = 60
_HIGHEST_DIMENSION = 200
_LONGEST_TAYLOR = 20


def _ambient(goal: Claim) -> int | None:
    """The n for which the domain lies in the sphere of Rⁿ. Two antipodal points lie on a circle."""
    # A formula that still mentions d would change its meaning in a premise on another space.
    return max(goal.domain.dim, 2) if goal.domain.dim and on_sphere(goal) and not goal.expr.has(d) else None


def _angle_note(profile: sp.Expr) -> Note:
    return Note("φ(r) = {f}, r being the angle", "φ(r) = {f}, r étant l'angle", f=profile)


@rule(
    "geodesic_distance",
    "cpd",
    order=6,
    group=GROUP,
    name="Geodesic distance",
    french=(
        "Distance géodésique",
        "Sur la sphère, −arccos⟨x, y⟩ est CDP : l'angle est π fois la probabilité qu'un hyperplan aléatoire sépare x "
        "de y, donc le carré d'une distance L2 entre indicatrices.",
    ),
)
def geodesic_distance(goal: Claim) -> Steps:
    """On the sphere, −arccos⟨x, y⟩ is CPD: the angle is π times the chance that a random hyperplane separates x from y,
    and so a squared L2 distance between indicators.
    """
    if goal.expr == -sp.acos(COSINE) and on_sphere(goal):
        yield Step()


@rule(
    "chord",
    "pd cpd",
    order=76,
    group=GROUP,
    name="Chords and angles",
    french=(
        "Cordes et angles",
        "Sur la sphère unité, ‖x − y‖² = 2 − 2⟨x, y⟩, et l'angle θ vérifie cos θ = ⟨x, y⟩ et 2·sin(θ/2) = ‖x − y‖.",
    ),
)
def chord(goal: Claim) -> Steps:
    """On the unit sphere ‖x − y‖² = 2 − 2⟨x, y⟩, and the angle θ has cos θ = ⟨x, y⟩ and 2·sin(θ/2) = ‖x − y‖."""
    profile = zonal_profile(goal)
    if profile is not None and (rewritten := profile.xreplace({s: COSINE})) != goal.expr:
        yield Step([goal.same(rewritten)])


@rule(
    "gegenbauer",
    "pd cpd",
    order=58,
    group=GROUP,
    name="Gegenbauer coefficients",
    french=(
        "Coefficients de Gegenbauer",
        "Sur la sphère de Rⁿ, un polynôme en ⟨x, y⟩ est CDP si ses coefficients sur les polynômes de Gegenbauer "
        "d'indice n/2 − 1 sont positifs ou nuls à partir du degré 1, et DP si celui de degré 0 l'est aussi.",
    ),
)
def gegenbauer(goal: Claim) -> Steps:
    """On the sphere of Rⁿ, a polynomial in ⟨x, y⟩ is CPD if its coefficients on the Gegenbauer polynomials of index
    n/2 − 1 are nonnegative from degree 1 on, and PD if that of degree 0 is too.
    """
    n = _ambient(goal)
    profile = zonal_profile(goal) if n else None
    table = polynomial(profile, s) if profile is not None else None
    if n and table and max(table) <= _HIGHEST_DEGREE:
        weights = gegenbauer_coefficients(table, n)
        needed = [weight for weight in weights[goal.kind == "cpd" :] if not weight.is_Rational or weight < 0]
        notes = [Note("n = {n}", n=n)] + [
            Note("degree {k} has the weight {weight}", "le degré {k} a le poids {weight}", k=k, weight=weight)
            for k, weight in enumerate(weights)
            if weight != 0
        ]
        yield Step([], [goal.sign(weight, ">=") for weight in needed], notes)


@rule(
    "spherical_mean",
    "pd",
    order=84,
    group=GROUP,
    name="Nonnegative mean on the sphere",
    french=(
        "Moyenne positive sur la sphère",
        "Une fonction continue de ⟨x, y⟩ qui est CDP sur la sphère de Rⁿ y est DP si sa moyenne est positive ou nulle, "
        "car cette moyenne est son seul coefficient de Gegenbauer qui pouvait être négatif.",
    ),
)
def spherical_mean(goal: Claim) -> Steps:
    """A continuous function of ⟨x, y⟩ that is CPD on the sphere of Rⁿ is PD there if its mean is nonnegative, for that
    mean is the only Gegenbauer coefficient that could have been negative.
    """
    n = _ambient(goal)
    profile = zonal_profile(goal) if n and n <= _HIGHEST_DIMENSION and goal.expr.is_Add else None
    if n and profile is not None and is_continuous(profile) and (mean := mean_from_below(profile, n)) is not None:
        note = Note(
            "in dimension {n} its mean is at least {m}", "en dimension {n}, sa moyenne vaut au moins {m}", n=n, m=mean
        )
        whole = Domain(n, (Constraint(Sphere()),))
        premise = goal.expr if n == goal.domain.dim else profile.xreplace({s: COSINE})
        yield Step([goal.cpd(premise, whole)], [goal.sign(mean, ">=")], [note])


@rule(
    "geodesic_support",
    "pd",
    order=18,
    group=GROUP,
    name="Compact support on the sphere",
    french=(
        "Support compact sur la sphère",
        "Soit m impair. Si φ est continue, nulle à partir de π et DP sur Rᵐ, alors φ de l'angle est DP sur la sphère "
        "de Rⁿ pour n ≤ m + 1 (Gneiting pour m = 3, Nie et Ma en général).",
    ),
)
def geodesic_support(goal: Claim) -> Steps:
    """Let m be odd. If φ is continuous, vanishes from π on and is PD on Rᵐ, then φ of the angle is PD on the sphere of
    Rⁿ for n ≤ m + 1 (Gneiting for m = 3, Nie and Ma in general).
    """
    n = _ambient(goal)
    profile = angular_profile(goal) if n else None
    if n is None or profile is None:
        return
    space = Domain((n - 1) | 1)
    pieces = split(profile, goal)
    with suppress(Undecided):
        if pieces and len(pieces) > 1 and goal.holds(sp.pi - pieces[-1].low, ">="):
            level, continued = pieces[-1].expr, profile
        elif pieces := held_level(profile, sp.pi, goal):
            level, continued = pieces[-1].expr, substitute(profile, {r: sp.Min(r, sp.pi)})
        else:
            return
        powers = sorted((power for power in level.atoms(sp.Pow) if power.base == 0), key=sp.default_sort_key)
        if level.xreplace(dict.fromkeys(powers, S.Zero)).expand() == 0:
            premise = goal.pd(substitute(continued, {r: norm(x - y)}), space)
            yield Step([premise], [goal.sign(power.exp, ">") for power in powers], [_angle_note(profile)])


@rule(
    "geodesic_series",
    "pd cpd",
    order=74,
    group=GROUP,
    name="Cosine series of the angle",
    french=(
        "Série en cosinus de l'angle",
        "Soit c(k) = ∫ φ(r)·cos(kr) dr sur [0, π]. φ de l'angle est DP sur le cercle si c(k) ≥ 0, et sur les sphères "
        "de R³ et R⁴ si c(k) ≥ c(k + 2), pour tout k ≥ 0. Pour CDP, k ≥ 1 suffit.",
    ),
)
def geodesic_series(goal: Claim) -> Steps:
    """Let c(k) = ∫ φ(r)·cos(kr) dr over [0, π]. Then φ of the angle is PD on the circle if c(k) ≥ 0, and on the spheres
    of R³ and R⁴ if c(k) ≥ c(k + 2), for every k ≥ 0. For CPD, k ≥ 1 is enough.
    """
    n = _ambient(goal)
    profile = angular_profile(goal) if n and n <= 4 else None
    pieces = held_level(profile, sp.pi, goal) if profile is not None else None
    with suppress(TooLarge, Undecided):
        series = cosine_series(pieces, sp.pi) if pieces and is_joined(pieces, goal) else None
        if series and series.is_nonnegative(goal, lag=0 if n == 2 else 2):
            first = series.coefficient(0) - (0 if n == 2 else series.coefficient(2))
            yield Step([], [goal.sign(first, ">=")] if goal.kind == "pd" else [], [_angle_note(profile), series.note])


@rule(
    "gegenbauer_series",
    "pd cpd",
    order=77,
    group=GROUP,
    name="Gegenbauer coefficients of a power series",
    french=(
        "Coefficients de Gegenbauer d'une série entière",
        "Soit p un polynôme et f une série entière à coefficients positifs sur [−1, 1]. Sur la sphère, p + f est DP "
        "(CDP) si p plus un polynôme de Taylor de f l'est, car le reste de f est DP.",
    ),
)
def gegenbauer_series(goal: Claim) -> Steps:
    """Let p be a polynomial and f a power series with nonnegative coefficients on [−1, 1]. On the sphere, p + f is PD
    (CPD) if p plus a Taylor polynomial of f is, because the remainder of f is PD.
    """
    n = _ambient(goal)
    profile = zonal_profile(goal) if n and goal.expr.is_Add else None
    if n is None or profile is None or not is_analytic(profile):
        return
    plain, others = sp.sift(terms(profile), lambda term: polynomial(term, s) is not None, binary=True)
    table, series = polynomial(sp.Add(*plain), s), sp.Add(*others)
    if not plain or not others or not table or series.free_symbols != {s}:
        return
    slope = series
    for k in range(min(max(table) + 9, _LONGEST_TAYLOR)):
        value = slope.xreplace({s: S.Zero}) / sp.factorial(k)
        if not is_finite(value) or constant_sign(value) not in (0, 1) or size(slope) > 1500:
            return
        table[k] = table.get(k, S.Zero) + value
        weights = gegenbauer_coefficients(table, n)[goal.kind == "cpd" :]
        if all(goal.holds(weight, ">=") for weight in weights):
            taylor = sp.Add(*(weight * COSINE**power for power, weight in table.items()))
            yield Step(
                [goal.series(series, sp.Interval(-1, 1)), goal.same(taylor)], notes=[Note("f(t) = {f}", f=series)]
            )
            return
        slope = factored(differentiated(slope, s))
