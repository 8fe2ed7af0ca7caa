"""Power series with nonnegative coefficients, which turn PD kernels into PD kernels."""

from __future__ import annotations

from collections.abc import Iterator

import sympy
from sympy import Add, Expr, Interval, Mul, S, oo

from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.slopes import differentiated
from kalgebra.validity.algebra import derivative, expanded, factored, polynomial
from kalgebra.validity.claims import Claim, Note, Sign, Step, Steps, s
from kalgebra.validity.normalise import normalise
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.closure import scalings
from kalgebra.validity.rules.schoenberg import smoothness
from kalgebra.validity.shapes import (
    at,
    has_extremes,
    is_analytic,
    is_constant,
    is_continuous,
    is_coupled,
    is_finite,
    on_diagonal,
    profiles,
    size,
    split_constant,
    terms,
)
from kalgebra.validity.taylor import MOST_ORDER, taylor

_LARGEST_DIFFERENTIATED = 150


def reaches(goal: Claim, inner: Expr) -> Iterator[tuple[Interval, list[Sign]]]:
    """Intervals that hold every value of a PD kernel, each with the bound on the diagonal that shows it."""
    diagonal = on_diagonal(inner)
    if diagonal is None:
        yield S.Reals, []
        return
    diagonal = normalise(diagonal, goal)
    span = goal.bounds(diagonal)
    if span.high <= 0:
        return
    if span.high == oo:
        yield S.Reals, []
    else:
        bound = goal.sign(span.high - diagonal, ">" if span.right_open else ">=")
        yield Interval(-span.high, span.high, span.right_open, span.right_open), [bound]
    if span.high > 1 and diagonal.free_symbols & {symbol for symbol, _ in goal.ranges}:
        yield Interval(-1, 1), [goal.sign(1 - diagonal, ">=")]
        yield Interval.open(-1, 1), [goal.sign(1 - diagonal, ">")]


def _series_forms(goal: Claim) -> Iterator[tuple[Expr, Expr, Interval, list[Sign]]]:
    for profile, inner in reversed(profiles(goal.expr)):
        if not is_continuous(profile) or has_extremes(profile):
            continue
        table = polynomial(profile, s)
        # The rules for sums and products cover an affine function and a power.
        if is_coupled(inner) and (table is None or (max(table) > 1 and not profile.is_Pow)):
            for sign in (1, -1) if inner.is_Add else (1,):
                for interval, bound in reaches(goal, sign * inner):
                    yield profile.xreplace({s: sign * s}), sign * inner, interval, bound


def _notes(profile: Expr, inner: Expr) -> list[Note]:
    return [Note("f(t) = {f}", f=profile), Note("K = {inner}", inner=inner)]


@rule(
    "series",
    "pd",
    order=40,
    name="Power series of a kernel",
    french=(
        "Série entière d'un noyau",
        "Si K est DP et si f est égale, sur toute l'image de K, à une série entière à coefficients positifs ou nuls, "
        "f(K) est DP. Un noyau DP est borné par sa diagonale.",
    ),
)
def series(goal: Claim) -> Steps:
    """If K is PD and f equals, on the whole range of K, a power series with nonnegative coefficients, then f(K) is PD.
    A bound on the diagonal of a PD kernel bounds all of it.
    """
    for profile, inner, interval, bound in _series_forms(goal):
        yield Step([goal.pd(inner), goal.series(profile, interval)], bound, _notes(profile, inner))


@rule(
    "shifted_series",
    "cpd",
    order=48,
    name="Power series of a kernel, less a constant",
    french=(
        "Série entière d'un noyau, à une constante près",
        "Si K est DP et si f − f(0) est égale, sur toute l'image de K, à une série entière à coefficients positifs ou "
        "nuls, f(K) est CDP. Ainsi la distance géodésique acos⟨x, y⟩ sur une sphère est CDN.",
    ),
)
def shifted_series(goal: Claim) -> Steps:
    """If K is PD and f − f(0) equals, on the whole range of K, a power series with nonnegative coefficients, then f(K)
    is CPD. So the geodesic distance acos⟨x, y⟩ on a sphere is CND.
    """
    for profile, inner, interval, bound in _series_forms(goal):
        if (start := _at_zero(profile)) is not None and start != 0:
            yield Step([goal.pd(inner), goal.series(profile - start, interval)], bound, _notes(profile, inner))


def _at_zero(profile: Expr) -> Expr | None:
    return at(profile, {s: S.Zero})


def _coefficient_signs(goal: Claim, values: list[Expr]) -> list[Sign]:
    """The conditions that the coefficients are nonnegative, without those that are plainly so."""
    return [goal.sign(value, ">=") for value in values if not (value.is_Rational and value >= 0)]


@rule(
    "series_polynomial",
    "series",
    order=0,
    name="Polynomial",
    french=("Polynôme", "Un polynôme à coefficients positifs ou nuls est une telle série."),
)
def series_polynomial(goal: Claim) -> Steps:
    """A polynomial with nonnegative coefficients is such a series."""
    if (table := polynomial(goal.expr, s)) is not None:
        opened = Add(*(value * s**order for order, value in table.items()))
        notes = [] if opened == goal.expr else [Note("it equals {f}", "il vaut {f}", f=opened)]
        yield Step([], _coefficient_signs(goal, list(table.values())), notes)


@rule(
    "series_closure",
    "series",
    order=10,
    name="Sums and products of series",
    french=(
        "Sommes et produits de séries",
        "Les sommes, les produits et les multiples positifs de séries entières à coefficients positifs ou nuls en "
        "sont encore.",
    ),
)
def series_closure(goal: Claim) -> Steps:
    """Sums, products and nonnegative multiples of power series with nonnegative coefficients are such series."""
    expr = goal.expr
    for factor, scaled in scalings(expr):
        yield Step([goal.same(scaled)], [goal.sign(factor, ">=", name="c")])
    if expr.is_Add or (expr.is_Mul and split_constant(expr)[0] == 1):
        yield Step([goal.same(part) for part in expr.args])
    elif expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        yield Step([goal.same(expr.base)])
    if expr.is_Pow and expr.base.is_Add and expr.exp.is_even and (_at_zero(expr.base) or S.Zero).is_negative:
        yield Step([goal.same((-expr.base) ** expr.exp)])


def _inner_series(goal: Claim, inner: Expr) -> list[Claim]:
    return [] if inner == s else [goal.same(inner)]


@rule(
    "series_function",
    "series",
    order=12,
    name="Known series",
    french=(
        "Séries usuelles",
        "exp, cosh, sinh, tan, asin et atanh ont des coefficients positifs ou nuls, de même que F(g) si F est l'une "
        "d'elles et g une telle série qui reste dans le disque de convergence de F. Le bord compte si F y est finie.",
    ),
)
def series_function(goal: Claim) -> Steps:
    """exp, cosh, sinh, tan, asin and atanh have nonnegative coefficients, and so has F(g) if F is one of them and g is
    such a series that stays within the radius of F. The end points count where F is finite.
    """
    expr = goal.expr
    base, exponent = expr.as_base_exp()
    if is_constant(base) and not is_constant(exponent):
        # exp(c + g) is a positive multiple of exp(g), whatever the sign of c.
        if (start := _at_zero(exponent)) is not None and is_finite(inner := (exponent - start) * sympy.log(base)):
            note = Note("it is {c} times exp({g})", "elle vaut {c} fois exp({g})", c=base**start, g=inner)
            positive = [] if base == S.Exp1 else [goal.sign(base, ">")]
            yield Step(_inner_series(goal, inner), positive, [] if sympy.exp(inner) == expr else [note])
    elif (function := function_of(expr)) and function.series_radius is not None and len(expr.args) == 1:
        radius, inner = function.series_radius, expr.args[0]
        within = [] if radius == oo else [goal.sign(radius - inner, ">=" if is_finite(expr.func(radius)) else ">")]
        yield Step(_inner_series(goal, inner), within)


@rule(
    "series_binomial",
    "series",
    order=12,
    name="Binomial series",
    french=(
        "Série du binôme",
        "Si g est une série à coefficients positifs ou nuls, g < c et a ≥ 0, (c − g)⁻ᵃ en est une aussi.",
    ),
)
def series_binomial(goal: Claim) -> Steps:
    """If g is a series with nonnegative coefficients, g < c and a ≥ 0, then (c − g)⁻ᵃ is such a series too."""
    if goal.expr.is_Pow and is_constant(goal.expr.exp) and not goal.expr.exp.is_positive:
        base, exponent = goal.expr.args
        if (start := _at_zero(base)) is not None:
            yield Step(_inner_series(goal, start - base), [goal.sign(-exponent, ">=", name="a"), goal.sign(base, ">")])


@rule(
    "series_secant",
    "series",
    order=12,
    name="Secant series",
    french=(
        "Série de la sécante",
        "Si g est une série à coefficients positifs ou nuls, g < π/2 et a ≥ 0, cos(g)⁻ᵃ en est une aussi : c'est "
        "exp(a·∫tan) composée avec g.",
    ),
)
def series_secant(goal: Claim) -> Steps:
    """If g is a series with nonnegative coefficients, g < π/2 and a ≥ 0, then cos(g)⁻ᵃ is such a series too: it is
    exp(a·∫tan) composed with g.
    """
    base, exponent = goal.expr.as_base_exp()
    if isinstance(base, sympy.cos) and is_constant(exponent):
        inner = base.args[0]
        yield Step(_inner_series(goal, inner), [goal.sign(-exponent, ">=", name="a"), goal.sign(S.Pi / 2 - inner, ">")])


def _split_polynomial(profile: Expr) -> tuple[Expr, dict[int, Expr]]:
    """(g, p) with profile = g + p, where p gathers the terms that are polynomials."""
    plain, others = sympy.sift(terms(profile), lambda term: polynomial(term, s) is not None, binary=True)
    return Add(*others), (polynomial(Add(*plain), s) or {}) if plain else {}


@rule(
    "series_corrected",
    "series",
    order=20,
    name="Series with finitely many terms changed",
    french=(
        "Série dont un nombre fini de termes change",
        "Si g est une série à coefficients positifs ou nuls et p un polynôme de degré n, g + p en est une dès que ses "
        "coefficients jusqu'au degré n sont positifs ou nuls.",
    ),
)
def series_corrected(goal: Claim) -> Steps:
    """If g is a series with nonnegative coefficients and p is a polynomial of degree n, then g + p is such a series as
    soon as its coefficients up to degree n are nonnegative.
    """
    main, table = _split_polynomial(goal.expr)
    if main != 0 and table and (known := taylor(main, max(table) + 1)) is not None:
        changed = {order: known[order] + value for order, value in table.items()}
        notes = [
            Note("the coefficient of {power} is {c}", "le coefficient de {power} est {c}", power=s**order, c=value)
            for order, value in changed.items()
        ]
        yield Step([goal.same(main)], _coefficient_signs(goal, list(changed.values())), notes)


@rule(
    "series_quotient",
    "series",
    order=22,
    name="Series divided by a power",
    french=(
        "Série divisée par une puissance",
        "Si une série à coefficients positifs ou nuls commence au degré n ou après, son quotient par tⁿ en est une.",
    ),
)
def series_quotient(goal: Claim) -> Steps:
    """If a series with nonnegative coefficients starts at degree n or later, its quotient by tⁿ is such a series."""
    order = -dict(factor.as_base_exp() for factor in Mul.make_args(goal.expr)).get(s, S.Zero)
    if order.is_Integer and order > 0:
        numerator = goal.expr * s**order
        if (known := taylor(numerator, int(order))) is not None and all(value == 0 for value in known):
            yield Step([goal.same(numerator)], notes=[Note("n = {n}", n=order)])


# The n-th derivative at 0, for n modulo 4.
_CYCLES = {
    sympy.exp: (1, 1, 1, 1),
    sympy.cosh: (1, 0, 1, 0),
    sympy.sinh: (0, 1, 0, 1),
    sympy.cos: (1, 0, -1, 0),
    sympy.sin: (0, 1, 0, -1),
}


def _settled_from(weights: dict[Expr, Expr], residue: int) -> int | None:
    """An n from which on, in its class modulo 4, Σ weight·rateⁿ ≥ 0."""
    weights = {rate: weight for rate, weight in weights.items() if weight != 0}
    if not weights:
        return 0
    top = max(weights)
    against = {rate: weight for rate, weight in weights.items() if weight < 0}
    for order in range(residue, MOST_ORDER, 4) if top not in against else ():
        if weights[top] * top**order + sum(weight * rate**order for rate, weight in against.items()) >= 0:
            return order
    return None


@rule(
    "series_exponentials",
    "series",
    order=24,
    name="Sum of exponentials",
    french=(
        "Somme d'exponentielles",
        "Dans une somme d'exponentielles, de fonctions hyperboliques et de sinusoïdes, n! fois le coefficient de tⁿ "
        "vaut Σ wᵢrᵢⁿ. Dès que le terme de plus grand taux l'emporte sur les termes négatifs, il l'emporte toujours ; "
        "il suffit de vérifier les coefficients précédents.",
    ),
)
def series_exponentials(goal: Claim) -> Steps:
    """In a sum of exponentials, hyperbolic functions and sinusoids, n! times the coefficient of tⁿ is Σ wᵢrᵢⁿ. Once the
    term of the largest rate outweighs the negative ones it always will, so only the coefficients before need checking.
    """
    main, table = _split_polynomial(goal.expr)
    weights: list[dict[Expr, Expr]] = [{} for _ in range(4)]
    for weight, wave in map(split_constant, terms(main)):
        if type(wave) not in _CYCLES or not weight.is_comparable or not (rate := wave.args[0] / s).is_comparable:
            return
        for residue, value in enumerate(_CYCLES[type(wave)]):
            share = weight * value * sympy.sign(rate) ** residue
            weights[residue][abs(rate)] = weights[residue].get(abs(rate), S.Zero) + share
    starts = [_settled_from(row, residue) for residue, row in enumerate(weights)]
    if None not in starts:
        last = max(start or 0 for start in [*starts, *table])
        if (known := taylor(goal.expr, last + 1)) is not None:
            note = Note("checked up to degree {n}", "vérifié jusqu'au degré {n}", n=last)
            yield Step([], _coefficient_signs(goal, list(known)), [note])


@rule(
    "series_descent",
    "series",
    order=50,
    name="Integral of a series",
    french=(
        "Primitive d'une série",
        "Si f est continue sur l'intervalle, f(0) ≥ 0 et f′ est à l'intérieur une série à coefficients positifs ou "
        "nuls, f en est une, bords compris par le théorème d'Abel. C'est le cas de −log(1 − t) et de π − acos t.",
    ),
)
def series_descent(goal: Claim) -> Steps:
    """If f is continuous on the interval, f(0) ≥ 0 and f′ is a series with nonnegative coefficients inside it, then f
    is such a series, end points included by Abel's theorem. This covers −log(1 − t) and π − acos t.
    """
    profile = goal.expr
    if not is_analytic(profile) or size(profile) > _LARGEST_DIFFERENTIATED or split_constant(profile)[0] not in (1, -1):
        return
    start = _at_zero(profile)
    if start is not None and goal.interval is not None and _simpler(derivative(profile, s), profile):
        inside = Interval.open(goal.interval.inf, goal.interval.sup)
        for slope in dict.fromkeys((derivative(profile, s), expanded(differentiated(profile, s)))):
            yield Step(
                [goal.series(slope, inside)],
                [goal.sign(start, ">="), *smoothness(goal, profile)],
                [Note("f(0) = {c}", c=start)],
            )


def _simpler(slope: Expr, profile: Expr) -> bool:
    return _roughness(slope) < _roughness(profile) or size(slope) < size(profile)


def _roughness(profile: Expr) -> tuple[int, Expr]:
    """What differentiating must reduce: the inverse functions, and then the powers that are not yet negative."""
    inverses = profile.atoms(sympy.log, sympy.acos, sympy.asin, sympy.atan, sympy.atanh, sympy.asinh)
    inverses = {node for node in inverses if not is_constant(node)}
    degrees = [S.Zero]
    for term in terms(expanded(profile)):
        if inverses and term.has(*inverses):
            degrees.append(1 + dict(factor.as_base_exp() for factor in Mul.make_args(term)).get(s, S.Zero))
        elif not inverses:
            powers = (factor.exp for factor in Mul.make_args(term) if factor.is_Pow and factor.base.has(s))
            degrees += [power.as_coeff_Add()[0] + 1 for power in powers if not power.is_Integer]
    return len(inverses), max(degree if degree.is_number else S.One for degree in degrees)


@rule(
    "series_rewriting",
    "series",
    order=86,
    name="Rewriting a series",
    french=("Réécriture d'une série", "On peut développer ou factoriser une fonction."),
)
def series_rewriting(goal: Claim) -> Steps:
    """A function may be expanded or factored."""
    tangents = {sympy.sin(node.args[0]): sympy.tan(node.args[0]) * node for node in goal.expr.atoms(sympy.cos)}
    quotient = min(goal.expr, goal.expr.xreplace(tangents), key=size)
    numerator, denominator = sympy.fraction(factored(quotient))
    for form in dict.fromkeys(
        (numerator / denominator, expanded(goal.expr), expanded(numerator) / expanded(denominator))
    ):
        if form != goal.expr:
            yield Step([goal.same(form)])
