"""The kernels that proofs start from, and the step that gives a formula its normal form."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Add, Expr, Mul

from kalgebra.symbolic.nodes import Total, parameters, swap
from kalgebra.validity.claims import HALF_LINE, Claim, Note, Step, Steps
from kalgebra.validity.normalise import normalise
from kalgebra.validity.registry import rule
from kalgebra.validity.shapes import by_side, difference, is_constant, on_diagonal, split_constant, terms


def feature_note(feature: Expr) -> Note:
    return Note("g(x) = {g}", g=feature)


def rank_one_feature(expr: Expr) -> Expr | None:
    """g, if expr is g(x)·g(y)."""
    fixed, left, right, coupled = by_side(Mul.make_args(expr))
    return Mul(*left) if left and not fixed and not coupled and swap(Mul(*left)) == Mul(*right) else None


@rule(
    "rewriting",
    "pd cpd",
    order=-1,
    decisive=True,
    name="Rewriting",
    french=("Réécriture", "Deux formules égales sur le domaine définissent le même noyau."),
)
def rewriting(goal: Claim) -> Steps:
    """Two formulas that are equal on the domain define the same kernel."""
    normal = normalise(goal.expr, goal)
    if normal != goal.expr:
        yield Step([goal.same(normal)])


@rule(
    "constant",
    "pd",
    order=0,
    decisive=True,
    name="Constant",
    french=("Constante", "Une constante c ≥ 0 est définie positive (DP)."),
)
def constant(goal: Claim) -> Steps:
    """A constant c ≥ 0 is positive definite (PD)."""
    if is_constant(goal.expr):
        yield Step(conditions=[goal.sign(goal.expr, ">=")])


@rule(
    "inner_product",
    "pd",
    order=2,
    name="Inner product",
    french=("Produit scalaire", "Pour toute application g à valeurs vectorielles, ⟨g(x), g(y)⟩ est DP."),
)
def inner_product(goal: Claim) -> Steps:
    """For any vector-valued map g, ⟨g(x), g(y)⟩ is PD."""
    if isinstance(goal.expr, Total) and (feature := rank_one_feature(goal.expr.body)) is not None:
        yield Step(notes=[] if feature.is_Symbol else [feature_note(feature)])


@rule(
    "rank_one",
    "pd",
    order=2,
    name="Rank one",
    french=("Rang un", "Pour toute fonction réelle g, g(x)·g(y) est DP."),
)
def rank_one(goal: Claim) -> Steps:
    """For any real function g, g(x)·g(y) is PD."""
    if (feature := rank_one_feature(goal.expr)) is not None:
        yield Step(notes=[feature_note(feature)])


@rule(
    "one_variable_terms",
    "cpd",
    order=1,
    decisive=True,
    name="Terms in one variable",
    french=(
        "Termes en une seule variable",
        "Pour toute fonction réelle g, g(x) + g(y) s'annule sur les coefficients de somme nulle. Ce noyau est donc "
        "conditionnellement défini positif (CDP), et l'ajouter à un noyau CDP donne un noyau CDP.",
    ),
)
def one_variable_terms(goal: Claim) -> Steps:
    """For any real function g, g(x) + g(y) vanishes on coefficients that sum to 0. So it is conditionally positive
    definite (CPD), and adding it to a CPD kernel gives a CPD kernel.
    """
    fixed, left, right, coupled = by_side(terms(goal.expr))
    if (fixed or left) and swap(Add(*left)) == Add(*right):
        yield Step([goal.cpd(Add(*coupled))] if coupled else [], notes=[feature_note(Add(*left) + Add(*fixed) / 2)])


@rule(
    "cosine",
    "pd",
    order=4,
    name="Cosine of a difference",
    french=("Cosinus d'une différence", "cos(g(x) − g(y)) = cos g(x)·cos g(y) + sin g(x)·sin g(y) est DP."),
)
def cosine(goal: Claim) -> Steps:
    """cos(g(x) − g(y)) = cos g(x)·cos g(y) + sin g(x)·sin g(y) is PD."""
    if isinstance(goal.expr, sympy.cos):
        frequency, angle = split_constant(goal.expr.args[0])
        feature = difference(angle.args[0] if isinstance(angle, sympy.Abs) else angle)
        if feature is not None:
            yield Step(notes=[feature_note(frequency * feature)])


@rule(
    "pd_is_cpd",
    "cpd",
    order=38,
    name="PD implies CPD",
    french=("DP implique CDP", "Un noyau défini positif est conditionnellement défini positif."),
)
def pd_is_cpd(goal: Claim) -> Steps:
    """A positive definite kernel is conditionally positive definite."""
    diagonal = on_diagonal(goal.expr)
    # Only the kernel 0 is PD with such a diagonal, and the search meets many distances.
    if diagonal is None or not diagonal.is_nonpositive or goal.expr.is_Add or goal.expr.is_zero:
        yield Step([goal.pd(goal.expr)])


@rule(
    "positive_parameters",
    "pd cpd",
    order=92,
    name="Positive parameters",
    french=(
        "Paramètres positifs",
        "Ce qui est démontré pour des paramètres strictement positifs, comme une longueur, vaut sous cette condition.",
    ),
)
def positive_parameters(goal: Claim) -> Steps:
    """What is proved for positive parameters, such as a length, holds on the condition that they are positive."""
    ranges = dict(goal.ranges)
    cut = {symbol: ranges[symbol] & HALF_LINE for symbol in parameters(goal.expr) if symbol in ranges}
    cut = {symbol: part for symbol, part in cut.items() if part != ranges[symbol] and isinstance(part, sympy.Interval)}
    if cut:
        yield Step([replace(goal, ranges=tuple((ranges | cut).items()))], [goal.sign(symbol, ">") for symbol in cut])
