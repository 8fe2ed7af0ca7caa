"""Kernels on labels, strings, graphs and sets."""

from __future__ import annotations

from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import min_dimension, swap, x, y
from kalgebra.symbolic.objects import Counts, Matching, MeanMatch, ObjectComparison, PivotMatch, Same
from kalgebra.validity.claims import Claim, Step, Steps
from kalgebra.validity.registry import rule


def _compares_x_with_y(goal: Claim, kind: type[ObjectComparison]) -> bool:
    """Whether the goal compares g(x) with g(y)."""
    if not isinstance(goal.expr, kind):
        return False
    left, right = goal.expr.operands
    return not (left.has(x) and left.has(y)) and swap(left) == right


def element_domain(node: Matching, domain: Domain) -> Domain:
    """Where the elements of the sets that the node compares lie."""
    return Domain(domain.objects[node.columns[0]].width, (), min_dimension(node.inner))


@rule(
    "equality",
    "pd",
    order=5,
    name="Equality of labels",
    french=(
        "Égalité d'étiquettes",
        "L'indicatrice de g(x) = g(y) est le produit scalaire des codages disjonctifs de g(x) et g(y), donc DP.",
    ),
)
def equality(goal: Claim) -> Steps:
    """The indicator of g(x) = g(y) is the inner product of the one-hot codes of g(x) and g(y), so PD."""
    if _compares_x_with_y(goal, Same):
        yield Step()


@rule(
    "counts",
    "pd",
    order=5,
    name="Inner product of counts",
    french=(
        "Produit scalaire de comptages",
        "Σ n(x, w)·n(y, w), où n compte un mot w dans une chaîne ou une couleur w dans un graphe, est un produit "
        "scalaire, donc DP.",
    ),
)
def counts(goal: Claim) -> Steps:
    """Σ n(x, w)·n(y, w), where n counts a word w in a string or a colour w in a graph, is an inner product, so PD."""
    if _compares_x_with_y(goal, Counts):
        yield Step()


@rule(
    "mean_embedding",
    "pd",
    order=5,
    name="Mean of the features",
    french=(
        "Moyenne des caractéristiques",
        "Si K(u, v) = ⟨φ(u), φ(v)⟩, la moyenne de K sur deux ensembles est le produit scalaire de leurs moyennes de φ "
        "(0 pour un ensemble vide). Elle est donc DP.",
    ),
)
def mean_embedding(goal: Claim) -> Steps:
    """If K(u, v) = ⟨φ(u), φ(v)⟩, the mean of K over two sets is the inner product of their means of φ (0 for an empty
    set). So it is PD.
    """
    if _compares_x_with_y(goal, MeanMatch):
        yield Step([goal.pd(goal.expr.inner, element_domain(goal.expr, goal.domain))])


@rule(
    "sum_of_compositions",
    "pd",
    order=5,
    name="Sum of compositions with a map",
    french=(
        "Somme de compositions avec une application",
        "Pour chaque pivot, ψ(x), l'élément de x le plus proche, ne dépend que de x. Si K est DP, K(ψ(x), ψ(y)) l'est "
        "par composition, le reste s'il vaut 0 sur l'ensemble vide, et la somme sur les pivots l'est aussi.",
    ),
)
def sum_of_compositions(goal: Claim) -> Steps:
    """For each pivot, the nearest element ψ(x) depends on the set x alone. If K is PD then K(ψ(x), ψ(y)) is PD by
    composition, stays so when it is 0 on the empty set, and so is the sum over the pivots.
    """
    if _compares_x_with_y(goal, PivotMatch):
        yield Step([goal.pd(goal.expr.inner, element_domain(goal.expr, goal.domain))])
