"""Stationary kernels that reduce to simpler ones: filters, periodic kernels, Gaussian derivatives, radial parts."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Add, Expr, Mul, S

from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.constants import is_infinite
from kalgebra.symbolic.bounds.pieces import KINKS
from kalgebra.symbolic.bounds.polynomials import factored
from kalgebra.symbolic.bounds.spans import Undecided
from kalgebra.symbolic.domains import Constraint, Domain, Sphere
from kalgebra.symbolic.nodes import Component, Scalar, d, in_coordinates, x, y
from kalgebra.symbolic.ranges import proves
from kalgebra.validity.algebra import expanded, polynomial
from kalgebra.validity.claims import Claim, Note, Step, Steps, Variable, s, t
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.bochner import GROUP
from kalgebra.validity.shapes import coefficients, is_constant, is_finite, size, split_constant, terms, variables
from kalgebra.validity.spectral.distances import euclidean_form, fixed_dimension, r, read_radial
from kalgebra.validity.spectral.piecewise import smooth_profile
from kalgebra.validity.spectral.zonal import COSINE

_LONGEST_FILTER = 24
_WIDEST = 6
_lag = Variable("h", real=True)


def _centre(term: Expr) -> Expr:
    """The lag about which the term is written."""
    for node in sp.preorder_traversal(term):
        table = polynomial(node, _lag) if node.is_Add and _lag in coefficients(node) else None
        if table and set(table) == {0, 1}:
            return -table[0] / table[1]
    return S.Zero


def _taps(goal: Claim) -> tuple[Expr, dict[Expr, Expr]] | None:
    """(ψ, c) with goal = Σ c(a)·ψ(x − y − a)."""
    expr = substitute(goal.expr, {x: y + _lag})
    if variables(expr) != {_lag}:
        return None
    taps: dict[Expr, Expr] = {}
    shapes = set()
    for term in terms(expr):
        centre = _centre(term)
        weight, shape = split_constant(substitute(term, {_lag: _lag + centre}))
        shapes.add(shape)
        taps[centre] = taps.get(centre, S.Zero) + weight
    return (shapes.pop(), taps) if len(shapes) == 1 and 0 in taps and len(taps) > 1 else None


@rule(
    "linear_filter",
    "pd cpd",
    order=19,
    group=GROUP,
    name="Linear filter",
    french=(
        "Filtre linéaire",
        "Soit P(ω) = Σ cₖ·cos(kω) ≥ 0, avec c₋ₖ = cₖ. Alors Σ cₖ·ψ(x − y − ka) est DP (CDP) si ψ l'est, car P = |Q|². "
        "Si P(0) = 0, il est DP dès que ψ est CDP : c'est le cas du bruit gaussien fractionnaire.",
    ),
)
def linear_filter(goal: Claim) -> Steps:
    """Let P(ω) = Σ cₖ·cos(kω) ≥ 0, with c₋ₖ = cₖ. Then Σ cₖ·ψ(x − y − ka) is PD (CPD) if ψ is, because P = |Q|². If
    P(0) = 0, it is PD as soon as ψ is CPD, as for fractional Gaussian noise.
    """
    shifted = goal.domain.dim == 1 and goal.expr.is_Add and len(goal.expr.args) > 2 and not goal.expr.has(Scalar)
    if not shifted or not any(node.is_Add and {x, y} < set(coefficients(node)) for node in goal.expr.atoms(Add)):
        return
    with suppress(Undecided):
        shape, taps = _taps(goal) or (S.Zero, {})
        if not taps or not all(lag.is_number and taps.get(-lag) == weight for lag, weight in taps.items()):
            return
        ratios = [lag / max(taps) for lag in taps]
        if all(q.is_Rational for q in ratios) and (count := math.lcm(*(q.q for q in ratios))) <= _LONGEST_FILTER:
            gain = Add(*(c * sp.chebyshevt_poly(abs(q * count), s) for q, c in zip(ratios, taps.values(), strict=True)))
            for sign in (1, -1):
                if proves(sign * gain, ">=", goal.domain, {**goal.known, s: sp.Interval(-1, 1)}):
                    claim = goal.cpd if Add(*taps.values()) == 0 else goal.same
                    note = Note("P = {gain}, where t = cos ω", "P = {gain}, où t = cos ω", gain=sign * gain)
                    yield Step([claim(sign * substitute(shape, {_lag: x - y}), Domain(1))], notes=[note])


def _periods(profile: Expr, reach: Expr) -> Iterator[Expr]:
    """Each P such that the profile is periodic with period P, or is not needed past P."""
    rates = [wave.args[0].coeff(r) for wave in sorted(profile.atoms(sp.sin, sp.cos), key=sp.default_sort_key)]
    rates = [rate for rate in rates if rate != 0]
    if rates and rates[0].is_number and all((rate / rates[0]).is_Rational for rate in rates):
        unit = abs(rates[0] * sp.gcd_list([rate / rates[0] for rate in rates]))
        yield from (P for P in (sp.pi / unit, 2 * sp.pi / unit) if substitute(profile, {r: r + P}) == profile)
    if not is_infinite(reach) and reach != 0:
        yield reach


@rule(
    "circle",
    "pd cpd",
    order=85,
    group=GROUP,
    name="Wrapping on a circle",
    french=(
        "Enroulement sur un cercle",
        "Si φ(P − r) = φ(r), et si φ a la période P ou que r ≤ P, alors φ(|x − y|) est la même fonction de la distance "
        "le long d'un cercle de longueur P.",
    ),
)
def circle(goal: Claim) -> Steps:
    """If φ(P − r) = φ(r), and φ has the period P or r ≤ P, then φ(|x − y|) is the same function of the distance along a
    circle of length P.
    """
    form, _ = (goal.expr.has(sp.sin, sp.cos, sp.Min, sp.Max) and fixed_dimension(goal, 1)) or (None, 0)
    with suppress(Undecided):
        for period in _periods(form.profile, goal.bounds(form.distance).high) if form else ():
            if form and not form.profile.has(d) and substitute(form.profile, {r: period - r}) == form.profile:
                wrapped = substitute(form.profile, {r: period * sp.acos(COSINE) / (2 * sp.pi)})
                notes = [*form.notes, Note("P = {period}", period=period)]
                yield Step([goal.same(wrapped, Domain(2, (Constraint(Sphere()),)))], notes=notes)
                return


def _hermite(power: int, width: Expr, frequency: Expr) -> Expr:
    """The transform of h^power·exp(−width·h²) over that of exp(−width·h²), leaving out the factor (−i)^power."""
    before, current = S.Zero, S.One
    for k in range(power):
        before, current = current, (frequency * current - k * before) / (2 * width)
    return current


@rule(
    "gaussian_derivative",
    "pd",
    order=73,
    group=GROUP,
    name="Polynomial times a Gaussian",
    french=(
        "Polynôme fois une gaussienne",
        "Avec h = x − y, un polynôme pair en h fois exp(−Σ qᵢhᵢ²) a pour transformée de Fourier une gaussienne fois "
        "une somme de polynômes d'Hermite. Il est DP si cette somme est positive ou nulle.",
    ),
)
def gaussian_derivative(goal: Claim) -> Steps:
    """With h = x − y, an even polynomial in h times exp(−Σ qᵢhᵢ²) has as its Fourier transform a Gaussian times a sum
    of Hermite polynomials. It is PD if that sum is nonnegative.
    """
    n = goal.domain.dim or 0
    if not (1 < n <= _WIDEST and goal.expr.has(Component) and goal.expr.has(sp.exp)) or size(goal.expr) > 300:
        return
    lags = [Variable(f"ω{i}", real=True) for i in range(n)]
    expr = in_coordinates(goal.expr, n).xreplace({x[i]: y[i] + lags[i] for i in range(n)})
    if expr.has(y, *KINKS):
        return
    bells, others = sp.sift(Mul.make_args(factored(expr) if expr.is_Add else expr), _is_exponential, binary=True)
    widths = coefficients(expanded(-Add(*(bell.exp for bell in bells))))
    if not bells or all(map(is_constant, others)) or not set(widths) <= {lag**2 for lag in lags}:
        return
    total = []
    for monomial, weight in coefficients(expanded(Mul(*others))).items():
        powers = dict(factor.as_base_exp() for factor in Mul.make_args(monomial) if factor != 1)
        if not all(lag**2 in widths and k.is_Integer and 0 < k <= 12 for lag, k in powers.items()):
            return
        if (degree := sum(powers.values())) % 2:
            return
        factors = (_hermite(int(k), widths[lag**2], lag) for lag, k in powers.items())
        total.append((-1) ** (degree // 2) * weight * Mul(*factors))
    density = factored(Add(*total))
    if is_finite(density) and goal.holds(density, ">="):
        note = Note("that sum is {density}", "cette somme vaut {density}", density=density)
        yield Step([], [goal.sign(width, ">") for width in widths.values() if not width.is_positive], [note])


def _is_exponential(factor: Expr) -> bool:
    return isinstance(factor, sp.exp) and not is_constant(factor)


@rule(
    "radial_mixture",
    "pd",
    order=79,
    group=GROUP,
    name="Mixture of Gaussians",
    french=(
        "Mélange de gaussiennes",
        "Si r est une distance euclidienne et si φ(√t) est complètement monotone, φ(r) est DP en toute dimension.",
    ),
)
def radial_mixture(goal: Claim) -> Steps:
    """If r is a Euclidean distance and φ(√t) is completely monotone, then φ(r) is PD in every dimension.

    Schoenberg's rule covers a distance that stands whole in the formula. This one covers those spread over it.
    """
    form = euclidean_form(goal)
    if form and not goal.expr.has(form.distance, form.distance**2) and smooth_profile(form) is not None:
        yield Step([goal.monotone(form.profile.xreplace({r: sp.sqrt(t)}))], notes=form.notes)


@rule(
    "radial_part",
    "pd cpd",
    order=79,
    group=GROUP,
    name="Radial part of a sum",
    french=(
        "Partie radiale d'une somme",
        "Une somme est DP (CDP) si ses termes fonctions d'une même distance le sont ensemble, et les autres aussi.",
    ),
)
def radial_part(goal: Claim) -> Steps:
    """A sum is PD (CPD) if its terms in one distance are so together, and the other terms are too."""
    if not goal.expr.is_Add or not 3 < len(goal.expr.args) <= 40:
        return
    groups = sp.sift(goal.expr.args, lambda term: (form := read_radial(term, goal)) and form.distance)
    constants = [term for term in groups.pop(None, []) if is_constant(term)]
    for group in groups.values():
        kinked = [term for term in group if term.has(sp.Min, sp.Max)]
        for chosen in dict.fromkeys([Add(*group, *constants), Add(*(kinked or group), *constants)]):
            if chosen.is_Add and chosen != goal.expr:
                yield Step([goal.same(chosen), goal.same(goal.expr - chosen)])


def _degree(expr: Expr) -> Expr | None:
    """p with K(cx, cy) = cᵖ·K(x, y) for every c > 0, if the formula shows it."""
    if expr in (x, y) or is_constant(expr):
        return S.Zero if is_constant(expr) else S.One
    degrees = [_degree(arg) for arg in expr.args]
    if None in degrees or isinstance(expr, Scalar):
        return None
    if expr.is_Mul:
        return Add(*degrees)
    if expr.is_Pow and is_constant(expr.exp):
        return degrees[0] * expr.exp
    scales = expr.is_Add or isinstance(expr, sp.Abs | sp.Min | sp.Max)
    return degrees[0] if len(set(degrees)) == 1 and (scales or degrees[0] == 0) else None


@rule(
    "homogeneous",
    "pd",
    order=87,
    group=GROUP,
    name="Homogeneous kernel",
    french=(
        "Noyau homogène",
        "Sur (0, ∞), un noyau homogène de degré p vaut (xy)^(p/2)·φ(log x − log y). Il est DP si φ(x − y) l'est sur R.",
    ),
)
def homogeneous(goal: Claim) -> Steps:
    """On (0, ∞), a kernel that is homogeneous of degree p equals (xy)^(p/2)·φ(log x − log y). It is PD if φ(x − y) is
    PD on R.
    """
    degree = _degree(goal.expr) if goal.domain.dim == 1 and goal.holds(x, ">") else None
    with suppress(Undecided):
        if degree is not None and not is_constant(goal.expr):
            signature = substitute(goal.expr, {x: sp.exp((x - y) / 2), y: sp.exp((y - x) / 2)})
            yield Step(
                [goal.pd(sp.powsimp(signature, deep=True, combine="exp"), Domain(1))],
                notes=[Note("p = {degree}", degree=degree)],
            )
