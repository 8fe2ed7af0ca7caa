"""Schoenberg's theory: distances are conditionally negative definite, and what follows for functions of them."""

from __future__ import annotations

from collections.abc import Iterator

import sympy
from sympy import Add, Expr, Mul, S

from kalgebra.symbolic.nodes import Total
from kalgebra.symbolic.requirements import requirements
from kalgebra.validity.algebra import derivative
from kalgebra.validity.claims import Claim, Note, Sign, Step, Steps, s, t
from kalgebra.validity.normalise import normalise
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.base import feature_note
from kalgebra.validity.shapes import (
    at,
    difference,
    even_profiles,
    has_extremes,
    is_analytic,
    is_constant,
    is_continuous,
    is_coupled,
    is_finite,
    on_diagonal,
    profiles,
    split_constant,
    summand,
    terms,
)


def _distance(goal: Claim, squared: bool) -> Steps:
    body = (-goal.expr).body if isinstance(-goal.expr, Total) else -goal.expr
    if body.is_Pow and body.exp == 2 if squared else isinstance(body, sympy.Abs):
        feature = difference(body.args[0])
        if feature is not None:
            yield Step(notes=[] if feature.is_Symbol else [feature_note(feature)])


@rule(
    "squared_distance",
    "cpd",
    order=6,
    name="Squared distance",
    french=(
        "Carré d'une distance",
        "−‖g(x) − g(y)‖² est CDP : sur des coefficients de somme nulle, sa forme quadratique vaut 2‖Σ cᵢ g(xᵢ)‖².",
    ),
)
def squared_distance(goal: Claim) -> Steps:
    """−‖g(x) − g(y)‖² is CPD: on coefficients that sum to 0, its quadratic form is 2‖Σ cᵢ g(xᵢ)‖²."""
    return _distance(goal, squared=True)


@rule(
    "l1_distance",
    "cpd",
    order=6,
    name="L1 distance",
    french=(
        "Distance L1",
        "−‖g(x) − g(y)‖₁ est CDP, car |a − b| est le carré de la distance L2 entre les indicatrices de (−∞, a) et de "
        "(−∞, b).",
    ),
)
def l1_distance(goal: Claim) -> Steps:
    """−‖g(x) − g(y)‖₁ is CPD, because |a − b| is the squared L2 distance between the indicators of (−∞, a) and
    (−∞, b).
    """
    return _distance(goal, squared=False)


@rule(
    "exponential",
    "pd",
    order=42,
    name="Schoenberg's theorem",
    french=("Théorème de Schoenberg", "Si K est CDP, exp(K) est DP."),
)
def exponential(goal: Claim) -> Steps:
    """If K is CPD, exp(K) is PD."""
    if isinstance(goal.expr, sympy.exp):
        yield Step([goal.cpd(goal.expr.exp)])
    elif goal.expr.is_Pow and is_constant(goal.expr.base):
        base, exponent = goal.expr.args
        yield Step([goal.cpd(sympy.log(base) * exponent)], [goal.sign(base, ">")])


@rule(
    "logarithm",
    "pd",
    order=86,
    name="Infinite divisibility",
    french=("Divisibilité infinie", "Un noyau strictement positif K est DP si log K est CDP."),
)
def logarithm(goal: Claim) -> Steps:
    """A positive kernel K is PD if log K is CPD."""
    parts = Mul.make_args(goal.expr)
    powers = [part.as_base_exp() for part in parts]
    if goal.expr.has(sympy.gamma) or any(
        not exponent.is_Integer or exponent < 0
        for part, (_, exponent) in zip(parts, powers, strict=True)
        if part.is_Pow
    ):
        logs = Add(*(exponent * sympy.log(base) for base, exponent in powers))
        if is_finite(logs):
            yield Step([goal.cpd(logs)], [goal.sign(base, ">") for base, _ in powers if base != S.Exp1])


def smoothness(goal: Claim, profile: Expr) -> list[Sign]:
    """The side conditions under which a profile is real and finite, and so has no jump that its derivative hides."""
    return [goal.sign(needed.subject, needed.relation) for needed in requirements(profile)]


def _on_half_line(goal: Claim, profile: Expr, inner: Expr, sign: int) -> tuple[Expr, Expr, Sign] | None:
    """(f, ψ, condition) with f(ψ) = profile(inner), where ψ is sign·inner less its least value on the diagonal."""
    diagonal = on_diagonal(sign * inner)
    if diagonal is None or not is_continuous(profile) or has_extremes(profile):
        return None
    diagonal = normalise(diagonal, goal)
    least = diagonal if is_constant(diagonal) else goal.bounds(diagonal).low
    if not is_finite(least):
        if not goal.ranges or (sign < 0 and not inner.could_extract_minus_sign()):
            return None
        least = S.Zero
    inner = sign * inner - least
    # A CND kernel is nowhere below its least value on the diagonal, so the wrong sign often shows in its range.
    if not goal.ranges and goal.bounds(inner).high == 0:
        return None
    shifted = at(profile, {s: sign * (t + least)})
    return None if shifted is None else (shifted, inner, goal.sign(diagonal - least, ">="))


def _radial_forms(goal: Claim) -> Iterator[tuple[Expr, Expr, Sign]]:
    """The ways to write the goal as f(ψ) with ψ(x, x) ≥ 0. A CND kernel is then nonnegative everywhere."""
    for profile, inner in even_profiles(goal.expr):
        if is_coupled(inner) and not is_constant(profile / s):
            yield from filter(None, (_on_half_line(goal, profile, inner, sign) for sign in (1, -1)))


def _profile_notes(profile: Expr, inner: Expr) -> list[Note]:
    return [Note("f(t) = {f}", f=profile), Note("ψ = {inner}", inner=inner)]


@rule(
    "monotone_profile",
    "pd",
    order=44,
    name="Completely monotone function of a CND kernel",
    french=(
        "Fonction complètement monotone d'un noyau CDN",
        "Soit ψ conditionnellement défini négatif (CDN : −ψ est CDP), avec ψ(x, x) ≥ 0. Si f est complètement monotone "
        "sur (0, ∞) et finie sur l'image de ψ, f(ψ) est un mélange de noyaux exp(−uψ), donc DP.",
    ),
)
def monotone_profile(goal: Claim) -> Steps:
    """Let ψ be conditionally negative definite (CND: −ψ is CPD), with ψ(x, x) ≥ 0. If f is completely monotone on
    (0, ∞) and finite on the range of ψ, then f(ψ) is a mixture of kernels exp(−uψ), so it is PD.

    Where ψ is 0 the goal is finite, as every goal is, and continuous in ψ, so its value is the limit of f.
    """
    for profile, inner, condition in _radial_forms(goal):
        yield Step([goal.cpd(-inner), goal.monotone(profile)], [condition], _profile_notes(profile, inner))


@rule(
    "bernstein_profile",
    "cpd",
    order=44,
    name="Bernstein function of a CND kernel",
    french=(
        "Fonction de Bernstein d'un noyau CDN",
        "Soit ψ CDN, avec ψ(x, x) ≥ 0. Si f′ est complètement monotone sur (0, ∞) et f est finie sur l'image de ψ, "
        "−f(ψ) est CDP. C'est le cas de tᵃ pour 0 < a ≤ 1, de log(1 + t) et de t/(1 + t).",
    ),
)
def bernstein_profile(goal: Claim) -> Steps:
    """Let ψ be CND, with ψ(x, x) ≥ 0. If f′ is completely monotone on (0, ∞) and f is finite on the range of ψ, then
    −f(ψ) is CPD. This covers tᵃ for 0 < a ≤ 1, log(1 + t) and t/(1 + t).
    """
    for profile, inner, condition in _radial_forms(goal):
        if is_analytic(profile):
            premises = [goal.cpd(-inner), goal.monotone(derivative(-profile, t))]
            yield Step(premises, [condition, *smoothness(goal, profile)], _profile_notes(-profile, inner))


@rule(
    "convex_profile",
    "cpd",
    order=46,
    name="Function of g(x) + g(y)",
    french=(
        "Fonction de g(x) + g(y)",
        "Si g ≥ 0 et f″ est complètement monotone sur (0, ∞), f(g(x) + g(y)) est CDP : à une fonction affine près, f "
        "est un mélange d'exponentielles. C'est le cas de t·log t et de tᵃ pour 1 ≤ a ≤ 2.",
    ),
)
def convex_profile(goal: Claim) -> Steps:
    """If g ≥ 0 and f″ is completely monotone on (0, ∞), then f(g(x) + g(y)) is CPD: up to an affine function, f is a
    mixture of exponentials. This covers t·log t, and tᵃ for 1 ≤ a ≤ 2.
    """
    for profile, inner in profiles(goal.expr):
        for sign in (1, -1) if summand(inner) is not None else ():
            if (form := _on_half_line(goal, profile, inner, sign)) and is_analytic(form[0]):
                shifted, total, condition = form
                slope = derivative(shifted, t)
                notes = [Note("f(t) = {f}", f=shifted), feature_note(summand(total))]
                conditions = [condition, *smoothness(goal, shifted), *smoothness(goal, slope)]
                yield Step([goal.monotone(derivative(slope, t))], conditions, notes)


@rule(
    "log_gamma",
    "cpd",
    order=8,
    name="Log-gamma of a sum",
    french=(
        "Log-gamma d'une somme",
        "Si g > 0, log Γ(g(x) + g(y)) est CDP, car (log Γ)″(t) = Σₙ 1/(t + n)² est complètement monotone.",
    ),
)
def log_gamma(goal: Claim) -> Steps:
    """If g > 0, log Γ(g(x) + g(y)) is CPD, because (log Γ)″(t) = Σₙ 1/(t + n)² is completely monotone."""
    inside = goal.expr.args[0] if isinstance(goal.expr, sympy.log) else None
    if isinstance(inside, sympy.gamma) and (feature := summand(inside.args[0])) is not None:
        yield Step(conditions=[goal.sign(feature, ">")], notes=[feature_note(feature)])


def increments(goal: Claim, upper: Expr, lower: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """(f, A, B) with upper = f(A) and lower = f(B), f being written in s."""
    for profile, first in profiles(upper):
        for other, second in profiles(lower):
            if other == profile and not (profile / s).is_number:
                yield profile, first, second
                yield profile.xreplace({s: -s}), -first, -second
    (weight, power), (other_weight, other_power) = split_constant(upper), split_constant(lower)
    if power.is_Pow and is_constant(power.exp) and goal.holds(other_weight / weight, ">"):
        root, exponent = other_power.as_base_exp()
        root = sympy.Abs(root) if exponent.is_even else root
        if is_constant(exponent) and goal.holds(root, ">=") and goal.holds(power.exp, "!="):
            second = (other_weight / weight) ** (1 / power.exp) * root ** (exponent / power.exp)
            yield weight * s**power.exp, power.base, second


@rule(
    "increment",
    "pd",
    order=88,
    name="Increment of a Bernstein function",
    french=(
        "Accroissement d'une fonction de Bernstein",
        "Si A est CDN, A − B est DP, B(x, x) ≥ 0 et f′ est complètement monotone, alors f(A) − f(B) = "
        "(A − B)·∫₀¹ f′(A − u(A − B)) du est DP. On obtient ainsi le mouvement brownien bifractionnaire.",
    ),
)
def increment(goal: Claim) -> Steps:
    """If A is CND, A − B is PD, B(x, x) ≥ 0 and f′ is completely monotone, then f(A) − f(B) =
    (A − B)·∫₀¹ f′(A − u(A − B)) du is PD. This gives bifractional Brownian motion.
    """
    parts = terms(goal.expr)
    if len(parts) != 2 or not all(map(is_coupled, parts)):
        return
    for upper, lower in (parts, parts[::-1]):
        for profile, first, second in increments(goal, upper, -lower):
            diagonal, on_line = on_diagonal(second), profile.xreplace({s: t})
            if diagonal is None or not is_continuous(profile) or not is_analytic(on_line) or not is_finite(on_line):
                continue
            least = goal.bounds(diagonal).low if not goal.ranges else S.Zero
            if is_finite(least) and is_analytic(on_line := profile.xreplace({s: t + least})) and is_finite(on_line):
                first, second = first - least, second - least
                premises = [goal.cpd(-first), goal.pd(first - second), goal.monotone(derivative(on_line, t))]
                notes = [Note("f(t) = {f}", f=on_line), Note("A = {A}", A=first), Note("B = {B}", B=second)]
                yield Step(premises, [goal.sign(diagonal - least, ">="), *smoothness(goal, on_line)], notes)
