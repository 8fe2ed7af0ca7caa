"""Kernels on an interval: Markov kernels, piecewise polynomials, and stationary kernels through Fourier series."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly
from sympy import Add, Expr, Mul, S

from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.constants import is_infinite, rational_ends, to_fmpq, to_rational
from kalgebra.symbolic.bounds.pieces import KINKS, first_kink
from kalgebra.symbolic.bounds.polynomials import Ratio, factored, is_zero
from kalgebra.symbolic.bounds.spans import Span, Undecided, is_costly_power
from kalgebra.symbolic.domains import Constraint, Domain, Interval
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.nodes import Scalar, swap, x, y
from kalgebra.symbolic.ranges import proves, range_of
from kalgebra.symbolic.requirements import requirements
from kalgebra.symbolic.slopes import differentiated
from kalgebra.validity.algebra import polynomial
from kalgebra.validity.claims import Claim, Note, Step, Steps, t
from kalgebra.validity.registry import rule
from kalgebra.validity.shapes import (
    by_side,
    coefficients,
    difference,
    factors,
    is_constant,
    is_continuous,
    is_finite,
    size,
)
from kalgebra.validity.spectral.distances import euclidean_form, fixed_dimension, r
from kalgebra.validity.spectral.piecewise import held_level, is_joined, stopping_points
from kalgebra.validity.spectral.series import cosine_series

GROUP = "intervals and spheres"
_HIGHEST_DEGREE = 16


def _interior(goal: Claim) -> Domain | None:
    interval = goal.domain.interval()
    inside = Interval(interval.low, interval.high, True, True)
    return None if inside.is_empty else Domain(1, (Constraint(inside),))


def _ordered(expr: Expr, inside: Domain, goal: Claim) -> Expr | None:
    """The formula for x ≤ y, without its kinks."""
    while kink := first_kink(expr):
        feature = difference(kink.switch)
        if feature is None or not all(goal.holds(n.subject, n.relation, inside) for n in requirements(feature)):
            return None
        slope = differentiated(feature, x)
        if not goal.holds(slope, ">=", inside) and not goal.holds(slope, "<=", inside):
            return None
        if not all(goal.holds(n.subject, n.relation, inside) for n in requirements(slope)):
            return None
        expr = substitute(expr, {kink.node: kink.below if goal.holds(slope, ">=", inside) else kink.above})
    return expr


@lru_cache(maxsize=1 << 10)
def _triangle(goal: Claim) -> Expr | None:
    """F with goal = F(min(x, y), max(x, y)), where F is smooth and the goal is not."""
    expr = goal.expr
    if goal.domain.dim != 1 or not expr.has(*KINKS) or expr.has(Scalar) or not is_continuous(expr) or size(expr) > 600:
        return None
    inside = _interior(goal)
    with suppress(Undecided):
        upper = inside and _ordered(expr, inside, goal)
        lower = _ordered(swap(expr), inside, goal) if inside and upper is not None else None
        if upper is not None and lower is not None and (upper == lower or is_zero(upper - lower)):
            return upper
    return None


def _splittings(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """(u, v) with expr = u(x)·v(y), both written in x."""
    forms = [expr, factored(expr)]
    if expr.has(sp.sinh, sp.cosh, sp.sin, sp.cos) and size(expr) < 60:
        forms.append(factored(expr.rewrite([sp.sinh, sp.cosh], sp.exp).replace(_is_wave, _opened)))
    for form in forms:
        fixed, left, right, coupled = by_side(factors(form))
        if not coupled:
            yield Mul(*fixed, *left), swap(Mul(*right))
            return


def _is_wave(node: Expr) -> bool:
    return isinstance(node, sp.sin | sp.cos) and node.args[0].is_Add


def _opened(wave: Expr) -> Expr:
    """The addition formula, which parts the terms in x from the others."""
    b, a = wave.args[0].as_independent(x, as_Add=True)
    if isinstance(wave, sp.sin):
        return sp.sin(a) * sp.cos(b) + sp.cos(a) * sp.sin(b)
    return sp.cos(a) * sp.cos(b) - sp.sin(a) * sp.sin(b)


@rule(
    "markov",
    "pd",
    order=60,
    group=GROUP,
    name="Markov kernel",
    french=(
        "Noyau markovien",
        "u(min(x, y))·v(max(x, y)) est DP sur un intervalle à l'intérieur duquel v ne s'annule pas et u/v est positive "
        "et croissante : il vaut v(x)·v(y)·min(u(x)/v(x), u(y)/v(y)).",
    ),
)
def markov(goal: Claim) -> Steps:
    """u(min(x, y))·v(max(x, y)) is PD on an interval inside which v does not vanish and u/v is nonnegative and
    nondecreasing: it equals v(x)·v(y)·min(u(x)/v(x), u(y)/v(y)).

    The ends of the interval follow by continuity.
    """
    upper, inside = _triangle(goal), _interior(goal) if goal.domain.dim == 1 else None
    for u, v in _splittings(upper) if upper is not None else ():
        wronskian = differentiated(u, x) * v - u * differentiated(v, x)
        if is_finite(wronskian) and not wronskian.has(sp.Derivative):
            needs = dict.fromkeys((n.subject, n.relation) for part in (u, v, wronskian) for n in requirements(part))
            if goal.holds(v, "<", inside):
                u, v = -u, -v
            signs = [*needs, (v, ">"), (u, ">="), (factored(wronskian), ">=")]
            conditions = [goal.sign(expr, relation, inside) for expr, relation in signs if not expr.is_positive]
            yield Step([], conditions, [Note("u(x) = {u}", u=u), Note("v(x) = {v}", v=v)])


_PLANE = fmpq_mpoly_ctx.get(("x", "y"), "lex")
_X, _Y = _PLANE.gens()


def _on_unit_interval(upper: Expr, interval: Interval) -> fmpq_mpoly | None:
    """The polynomial, after an affine change that takes the interval to [0, 1] or to [0, ∞)."""
    low, high = rational_ends(interval.low)[0], rational_ends(interval.high)[1]
    ratio = Ratio(upper)
    if is_infinite(low) and is_infinite(high):
        return None
    if not set(ratio.atoms) <= {x, y} or not ratio.atoms or not ratio.denominator.is_constant():
        return None
    if is_infinite(low):
        images = {x: to_fmpq(high) - _Y, y: to_fmpq(high) - _X}
    else:
        length = fmpq(1) if is_infinite(high) else to_fmpq(high - low)
        images = {x: to_fmpq(low) + length * _X, y: to_fmpq(low) + length * _Y}
    found = (ratio.numerator / ratio.denominator).compose(*(images[atom] for atom in ratio.atoms), ctx=_PLANE)
    return found if max(found.degrees()) <= _HIGHEST_DEGREE else None


def _projection(degree: int) -> fmpq_mpoly:
    """The kernel of the orthogonal projection of L²[0, 1] on the polynomials of this degree."""
    total = _PLANE.constant(0)
    for k in range(degree + 1):
        legendre = fmpq_poly.legendre_p(k)(fmpq_poly([-1, 2])).coeffs()
        left, right = (sum(weight * point**power for power, weight in enumerate(legendre)) for point in (_X, _Y))
        total += (2 * k + 1) * left * right
    return total


def _differentiations(upper: fmpq_mpoly, bounded: bool, centred: bool) -> int | None:
    """How many mixed derivatives reduce F(min, max) to 0, if each step keeps what makes it PD."""
    count = 0
    while not upper.is_zero():
        if count or not centred:
            row, corner = upper.subs({"x": 0}), upper(fmpq(0), fmpq(0))
            if corner < 0 or (corner == 0 and not row.is_zero()):
                return None
            if corner > 0:
                upper -= row * row.compose(_Y, _X) / corner
        kink = (upper.derivative("x") - upper.derivative("y")).compose(_X, _X)
        noise = Add(*(to_rational(weight) * t ** int(powers[0]) for powers, weight in kink.terms()))
        known = {t: Span(0, 1 if bounded else sp.oo, True)}
        if not proves(noise, ">=", known=known):
            return None
        upper = upper.derivative("x").derivative("y")
        least = rational_ends(range_of(noise, known=known).low)[0] if bounded else S.Zero
        if least > 0 and not upper.is_zero():
            upper += to_fmpq(least) * _projection(max(upper.degrees()))
        count += 1
    return count


@rule(
    "spline",
    "pd cpd",
    order=62,
    group=GROUP,
    name="Integrated white noise",
    french=(
        "Bruit blanc intégré",
        "Soit K un polynôme en min(x, y) et max(x, y) sur un intervalle. K est CDP si ∂²K/∂x∂y est DP, et DP si de "
        "plus K(a, a) ≥ 0 et s'il le reste une fois conditionné à l'extrémité a. Le pli de la diagonale donne à la "
        "dérivée un bruit blanc, qui doit être positif et qui domine sa projection sur les polynômes. On répète "
        "jusqu'à ce qu'il ne reste rien.",
    ),
)
def spline(goal: Claim) -> Steps:
    """Let K be a polynomial in min(x, y) and max(x, y) on an interval. K is CPD if ∂²K/∂x∂y is PD, and PD if
    K(a, a) ≥ 0 and that holds of K conditioned on the end a. The kink on the diagonal gives the derivative a white
    noise, which must be nonnegative and which dominates its projection on the polynomials. This is repeated until
    nothing is left.
    """
    upper, interval = _triangle(goal), goal.domain.interval()
    with suppress(TooLarge):
        found = _on_unit_interval(upper, interval) if upper is not None else None
        count = None if found is None else _differentiations(found, interval.is_bounded, goal.kind == "cpd")
        if count is not None:
            notes = [
                Note("for x ≤ y, K = {upper}", "pour x ≤ y, K = {upper}", upper=upper),
                Note("nothing is left after step {count}", "il ne reste rien après l'étape {count}", count=count),
            ]
            yield Step(notes=notes)


def _on_a_line(profile: Expr, n: int) -> Expr | None:
    """The polynomial whose mean over the projections of Rⁿ on lines is the profile: E|u₁|ᵖ divides each power."""
    table = polynomial(profile, r) if first_kink(profile) is None else None
    if table is None or max(table) > _HIGHEST_DEGREE:
        return None
    half = sp.Rational(1, 2)
    gains = {
        p: sp.gamma(half) * sp.gamma(half * (n + p)) / sp.gamma(half * n) / sp.gamma(half * (p + 1)) for p in table
    }
    return Add(*(weight * gains[p] * r**p for p, weight in table.items()))


@rule(
    "fourier_series",
    "pd cpd",
    order=74,
    group=GROUP,
    name="Fourier series",
    french=(
        "Série de Fourier",
        "Sur un intervalle de longueur L, φ(|x − y|) est CDP si ∫₀ᴸ φ(r)·cos(kπr/L) dr ≥ 0 pour tout k ≥ 1, et DP si "
        "cela vaut aussi pour k = 0. Sur une partie de Rⁿ de diamètre L, il suffit que φ soit la moyenne d'un tel "
        "profil sur les projections sur les droites.",
    ),
)
def fourier_series(goal: Claim) -> Steps:
    """On an interval of length L, φ(|x − y|) is CPD if ∫₀ᴸ φ(r)·cos(kπr/L) dr ≥ 0 for every k ≥ 1, and PD if that also
    holds for k = 0. On a set of diameter L in Rⁿ, it is enough that φ is the mean of such a profile over the
    projections on lines.
    """
    form, n = fixed_dimension(goal, 100) or (None, 0)
    profile = form and (form.profile if n == 1 else _on_a_line(form.profile, n))
    reach = goal.bounds(form.distance).high if form and profile is not None else sp.oo
    if form is None or profile is None or is_infinite(reach) or reach == 0:
        return
    for length in stopping_points(profile, reach):
        pieces = held_level(profile, length, goal)
        with suppress(TooLarge, Undecided):
            found = cosine_series(pieces, length) if pieces and is_joined(pieces, goal) else None
            if found and found.is_nonnegative(goal):
                notes = [*form.notes, Note("L = {length}", length=length), found.note]
                if n > 1:
                    notes.insert(2, Note("on a line, φ(r) = {f}", "sur une droite, φ(r) = {f}", f=profile))
                yield Step([], [goal.sign(found.coefficient(0), ">=")] if goal.kind == "pd" else [], notes)


@rule(
    "power_law",
    "pd",
    order=63,
    group=GROUP,
    name="Constant minus a power of the distance",
    french=(
        "Constante moins une puissance de la distance",
        "Soit 0 < a < 2. Sur une partie de Rⁿ de diamètre 2R, c − ‖x − y‖ᵃ est DP si "
        "c ≥ Rᵃ·Γ((n + a)/2)·Γ(1 − a/2)/Γ(n/2) (Matheron). Les sommes de telles puissances s'en déduisent.",
    ),
)
def power_law(goal: Claim) -> Steps:
    """Let 0 < a < 2. On a set of diameter 2R in Rⁿ, c − ‖x − y‖ᵃ is PD if c ≥ Rᵃ·Γ((n + a)/2)·Γ(1 − a/2)/Γ(n/2)
    (Matheron). Sums of such powers follow.

    On [−R, R] the measure with density (R² − x²)^(−(1+a)/2), continued in a, has this constant potential. The mean
    over projections on lines gives the other dimensions.
    """
    form = euclidean_form(goal) if goal.expr.is_Add else None
    weights = coefficients(form.profile) if form else {}
    needed, signs = [weights.pop(S.One, S.Zero)], []
    powers = [term.as_base_exp() for term in weights]
    if form is None or not all(base == r and is_constant(a) for base, a in powers):
        return
    radius, n = goal.bounds(form.distance).high / 2, form.dimension
    if is_infinite(radius) or any(a.is_number and not 0 < a < 2 for _, a in powers):
        return
    for (_, a), weight in zip(powers, weights.values(), strict=True):
        signs += [goal.sign(-weight, ">="), *(goal.sign(margin, ">") for margin in (a, 2 - a) if not a.is_number)]
        scale = sp.exp(a * sp.log(radius), evaluate=False) if is_costly_power(radius, a) else radius**a
        needed.append(weight * scale * sp.gamma((n + a) / 2) * sp.gamma(1 - a / 2) / sp.gamma(n / 2))
    yield Step([], [*signs, goal.sign(Add(*needed), ">=")], [*form.notes, Note("R = {radius}", radius=radius)])
