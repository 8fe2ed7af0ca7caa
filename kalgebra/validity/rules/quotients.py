"""Quotients by x + y and by x − y, which are integrals of simpler kernels."""

from __future__ import annotations

import sympy
from sympy import Expr, S

from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import d, x, y
from kalgebra.symbolic.requirements import requirements
from kalgebra.validity.algebra import expanded
from kalgebra.validity.claims import Claim, Note, Sign, Step, Steps, s
from kalgebra.validity.registry import rule
from kalgebra.validity.shapes import at, coefficients, difference, is_analytic, is_constant, profiles, summand


@rule(
    "mean_slope",
    "pd",
    order=55,
    group="profiles",
    name="Mean slope",
    french=(
        "Pente moyenne",
        "Si F est dérivable sur R, F(0) = 0 et F′(x + y) est DP sur R, alors F(u)/u = ∫₀¹ F′(θu) dθ est DP pour "
        "u = g(x) + g(y).",
    ),
)
def mean_slope(goal: Claim) -> Steps:
    """If F is differentiable on R, F(0) = 0 and F′(x + y) is PD on R, then F(u)/u = ∫₀¹ F′(θu) dθ is PD for
    u = g(x) + g(y).
    """
    for profile, inner in profiles(goal.expr):
        if profile.is_Mul and 1 / s in profile.args and summand(inner) is not None:
            integral = profile * s
            if (
                is_analytic(integral)
                and not requirements(integral)
                and at(integral, {s: S.Zero}) == 0
                and not integral.has(d)
            ):
                slope = integral.diff(s).xreplace({s: x + y})
                yield Step([goal.pd(slope, Domain(1))], notes=[Note("F(t) = {F}", F=integral)])


def _operator_monotone(goal: Claim, weight: Expr, function: Expr) -> list[Sign] | None:
    """The conditions under which c·log(x + b) or c·(x + b)ᵃ is operator monotone."""
    base, exponent = (function.args[0], S.One) if isinstance(function, sympy.log) else function.as_base_exp()
    if is_constant(base - x) and is_constant(exponent):
        bounds = [weight * exponent, 1 - exponent, 1 + exponent]
        return [goal.sign(base, ">"), *(goal.sign(bound, ">=") for bound in bounds)]
    return None


@rule(
    "loewner",
    "pd",
    order=55,
    group="profiles",
    name="Loewner kernel",
    french=(
        "Noyau de Loewner",
        "Si g est une somme de termes c·log(x + b) avec c ≥ 0 et c·(x + b)ᵃ avec |a| ≤ 1 et c·a ≥ 0, où x + b > 0, "
        "(g(x) − g(y))/(x − y) est DP : c'est un mélange de noyaux 1/((x + u)·(y + u)).",
    ),
)
def loewner(goal: Claim) -> Steps:
    """If g is a sum of terms c·log(x + b) with c ≥ 0 and c·(x + b)ᵃ with |a| ≤ 1 and c·a ≥ 0, where x + b > 0, then
    (g(x) − g(y))/(x − y) is PD: it is a mixture of kernels 1/((x + u)·(y + u)).
    """
    if goal.domain.dim == 1 and goal.expr.is_Mul and goal.expr.has(1 / (x - y), 1 / (y - x)):
        numerator = goal.expr * (x - y) if goal.expr.has(1 / (x - y)) else -(goal.expr * (y - x))
        if (function := difference(expanded(numerator))) is not None:
            parts = [_operator_monotone(goal, weight, term) for term, weight in coefficients(function).items()]
            if None not in parts:
                yield Step([], [sign for part in parts for sign in part or ()], [Note("g(x) = {g}", g=function)])
