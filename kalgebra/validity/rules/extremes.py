"""Kernels made of min(g(x), g(y)) and max(g(x), g(y)), which are −|g(x) − g(y)|/2 centred."""

from __future__ import annotations

import sympy
from sympy import Expr

from kalgebra.symbolic.nodes import swap
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.requirements import requirements
from kalgebra.validity.claims import Claim, Note, Step, Steps, s
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.base import feature_note
from kalgebra.validity.shapes import by_side, is_analytic, is_constant, profiles


def _extreme_feature(expr: Expr) -> Expr | None:
    """g, if expr is the minimum or maximum of g(x) and g(y)."""
    fixed, left, right, coupled = by_side(expr.args)
    if left and not coupled and set(map(swap, left)) == set(right):
        return expr.func(*fixed, *left)
    return None


@rule(
    "minimum",
    "pd",
    order=6,
    group="centring",
    name="Minimum",
    french=(
        "Minimum",
        "Si g ≥ 0, min(g(x), g(y)) est DP : c'est le produit scalaire L2 des indicatrices de [0, g(x)] et [0, g(y)].",
    ),
)
def minimum(goal: Claim) -> Steps:
    """If g ≥ 0, min(g(x), g(y)) is PD: it is the L2 inner product of the indicators of [0, g(x)] and [0, g(y)]."""
    if isinstance(goal.expr, sympy.Min) and (feature := _extreme_feature(goal.expr)) is not None:
        yield Step(conditions=[goal.sign(feature, ">=")], notes=[] if feature.is_Symbol else [feature_note(feature)])


@rule(
    "extremes",
    "cpd",
    order=7,
    group="centring",
    name="Minimum and maximum",
    french=(
        "Minimum et maximum",
        "min(g(x), g(y)) et −max(g(x), g(y)) sont CDP : aux termes en une seule variable près, chacun vaut "
        "−|g(x) − g(y)|/2.",
    ),
)
def extremes(goal: Claim) -> Steps:
    """min(g(x), g(y)) and −max(g(x), g(y)) are CPD: up to terms in one variable, each is −|g(x) − g(y)|/2."""
    for extreme, kind in ((goal.expr, sympy.Min), (-goal.expr, sympy.Max)):
        if isinstance(extreme, kind) and (feature := _extreme_feature(extreme)) is not None:
            yield Step(notes=[] if feature.is_Symbol else [feature_note(feature)])


@rule(
    "monotone_extreme",
    "pd cpd",
    order=54,
    group="centring",
    name="Monotone function of a minimum or maximum",
    french=(
        "Fonction monotone d'un minimum ou d'un maximum",
        "f(min(a, b)) = min(f(a), f(b)) si f est croissante, et f(max(a, b)) = min(f(a), f(b)) si f est décroissante.",
    ),
)
def monotone_extreme(goal: Claim) -> Steps:
    """min(f(a), f(b)) is f(min(a, b)) if f is nondecreasing, and f(max(a, b)) if f is nonincreasing."""
    for profile, inner in profiles(goal.expr) if goal.expr.has(sympy.Min, sympy.Max) else ():
        feature = _extreme_feature(inner) if isinstance(inner, sympy.Min | sympy.Max) else None
        if feature is not None and is_analytic(profile) and not is_constant(profile / s):
            known = {**goal.known, s: goal.bounds(feature).as_set()}
            slope = profile.diff(s) * (1 if isinstance(inner, sympy.Min) else -1)
            # Being defined on the whole interval, f has no jump, and its slope speaks for it where that exists.
            needed = [(slope, ">="), *((r.subject, r.relation) for r in requirements(profile))]
            if all(proves(subject, relation, goal.domain, known) for subject, relation in needed):
                image = profile.xreplace({s: feature})
                note = Note(
                    "f(t) = {f} is monotone on {span}", "f(t) = {f} est monotone sur {span}", f=profile, span=known[s]
                )
                yield Step([goal.same(sympy.Min(image, swap(image), evaluate=False))], notes=[note])
