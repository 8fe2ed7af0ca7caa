"""The closure rules, applied to the operands that a kernel was built from, before its flat formula hides them.

Each rule checks that its operands do give the goal, because a replay takes them from the certificate.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sympy
from sympy import Add, Expr, Mul

from kalgebra.kernels import tree
from kalgebra.symbolic import building
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import Comparison, is_vector, min_dimension, on_columns, pull_back, swap, y
from kalgebra.validity.claims import Claim, Note, Step, Steps
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.centring import reaching
from kalgebra.validity.rules.schoenberg import smoothness
from kalgebra.validity.rules.variables import image_of, map_note, vector_image_of
from kalgebra.validity.shapes import is_constant, on_diagonal, variables

if TYPE_CHECKING:
    from kalgebra.kernels.kernel import Kernel

Operands = Sequence[Expr]
_KEYS = {
    tree.Sum: "built_sum",
    tree.DirectSum: "built_sum",
    tree.Times: "built_product",
    tree.TensorProduct: "built_product",
    tree.Power: "built_power",
    tree.Apply: "built_function",
    tree.OnColumns: "built_columns",
    tree.Pullback: "built_pullback",
    tree.Normalized: "built_normalisation",
    tree.Centered: "built_centring",
}


def constructions(k: Kernel) -> dict[tuple[Expr, str], list[Operands]]:
    """The operands of each operation in a kernel's construction, by its flat formula and the key of its rule."""
    table: dict[tuple[Expr, str], list[Operands]] = {}
    waiting, seen = [k.tree], set()
    while waiting:
        node = waiting.pop()
        if type(node) in _KEYS and node not in seen:
            seen.add(node)
            operands = [k.bind(child.flat) for child in node.children]
            operands += node.args[1] if isinstance(node, tree.OnColumns) else ()
            table.setdefault((k.bind(node.flat), _KEYS[type(node)]), []).append(tuple(operands))
            waiting += node.children
    return table


def _fit(domain: Domain, *formulas: Expr) -> bool:
    """Whether each formula has one value for a pair of points of the domain."""
    return all(min_dimension(f) <= domain.min_dim and (domain.dim == 1 or not is_vector(f)) for f in formulas)


@rule(
    "built_sum",
    "pd cpd",
    order=-2,
    constructed=True,
    name="Sum of kernels",
    french=("Somme de noyaux", "Une somme, ou une somme directe, de noyaux DP (ou CDP) est DP (ou CDP)."),
)
def built_sum(goal: Claim, given: Operands) -> Steps:
    """A sum or direct sum of PD (or CPD) kernels is PD (or CPD)."""
    if Add(*given) == goal.expr and _fit(goal.domain, *given):
        yield Step([goal.same(part) for part in given], given=given)


@rule(
    "built_product",
    "pd cpd",
    order=-2,
    constructed=True,
    name="Product of kernels",
    french=(
        "Produit de noyaux",
        "Un produit, ou un produit tensoriel, de noyaux DP est DP (Schur). Multiplier par une constante c ≥ 0 conserve "
        "aussi le caractère CDP.",
    ),
)
def built_product(goal: Claim, given: Operands) -> Steps:
    """A product or tensor product of PD kernels is PD (Schur). A constant factor c ≥ 0 keeps a kernel CPD too."""
    if Mul(*given) == goal.expr and _fit(goal.domain, *given):
        constants, kernels = sympy.sift(given, is_constant, binary=True)
        premises = [goal.same(kernels[0])] if len(kernels) == 1 else [goal.pd(part) for part in kernels]
        yield Step(premises, [goal.sign(Mul(*constants), ">=", name="c")] if constants else [], given=given)


@rule(
    "built_power",
    "pd",
    order=-2,
    constructed=True,
    name="Power of a kernel",
    french=("Puissance d'un noyau", "Une puissance entière positive d'un noyau DP est DP (Schur)."),
)
def built_power(goal: Claim, given: Operands) -> Steps:
    """A positive whole power of a PD kernel is PD (Schur)."""
    whole = len(given) == 2 and given[1].is_Integer and given[1] > 0
    if whole and _fit(goal.domain, given[0]) and building.power(*given) == goal.expr:
        yield Step([goal.pd(given[0])], given=given)


@rule(
    "built_function",
    "pd",
    order=-2,
    constructed=True,
    name="exp or cosh of a kernel",
    french=(
        "exp ou cosh d'un noyau",
        "Si K est DP, exp(K) et cosh(K) sont DP : ce sont des limites de sommes à poids positifs de puissances de K.",
    ),
)
def built_function(goal: Claim, given: Operands) -> Steps:
    """If K is PD, so are exp(K) and cosh(K): they are limits of nonnegative sums of powers of K."""
    if len(given) == 1 and _fit(goal.domain, *given) and goal.expr in (sympy.exp(given[0]), sympy.cosh(given[0])):
        yield Step([goal.pd(given[0])], given=given)


@rule(
    "built_columns",
    "pd cpd",
    order=-2,
    constructed=True,
    name="Kernel on chosen columns",
    french=(
        "Noyau sur des colonnes choisies",
        "Un noyau DP (ou CDP) sur quelques colonnes le reste sur les points entiers.",
    ),
)
def built_columns(goal: Claim, given: Operands) -> Steps:
    """A kernel that is PD (or CPD) on some columns is so on whole points."""
    if len(given) > 1 and all(column.is_Integer and 0 <= column < goal.domain.min_dim for column in given[1:]):
        columns = [int(column) for column in given[1:]]
        domain = goal.domain.select(columns)
        if _fit(domain, given[0]) and on_columns(given[0], columns) == goal.expr:
            note = Note("columns {read}", "colonnes {read}", read=str(columns))
            yield Step([goal.same(given[0], domain)], notes=[note], given=given)


@rule(
    "built_pullback",
    "pd cpd",
    order=-2,
    constructed=True,
    name="Composition with a map",
    french=(
        "Composition avec une application",
        "Si K est DP (ou CDP) sur un ensemble qui contient les valeurs de g, K(g(x), g(y)) l'est aussi.",
    ),
)
def built_pullback(goal: Claim, given: Operands) -> Steps:
    """If K is PD (or CPD) on a set that holds the values of g, so is K(g(x), g(y))."""
    images = list(given[1:])
    if not images or any(y in variables(image) for image in images) or any(part.has(Comparison) for part in given):
        return
    vector = len(images) == 1 and is_vector(images[0])
    if min_dimension(sympy.Tuple(*images)) > goal.domain.min_dim or not (vector or _fit(goal.domain, *images)):
        return
    domain = vector_image_of(goal, images[0]) if vector else image_of(goal, images)
    if _fit(domain, given[0]) and pull_back(given[0], images[0] if vector else images) == goal.expr:
        yield Step([goal.same(given[0], domain)], smoothness(goal, sympy.Tuple(*images)), [map_note(images)], given)


@rule(
    "built_normalisation",
    "pd",
    order=-2,
    constructed=True,
    name="Normalisation",
    french=("Normalisation", "Si K est DP et K(x, x) > 0, K(x, y)/√(K(x, x)·K(y, y)) est DP."),
)
def built_normalisation(goal: Claim, given: Operands) -> Steps:
    """If K is PD and K(x, x) > 0, then K(x, y)/√(K(x, x)·K(y, y)) is PD."""
    if len(given) == 1 and _fit(goal.domain, *given) and (own := on_diagonal(given[0])) is not None:
        scale = building.power(own, -sympy.S.Half)
        if Mul(given[0], scale, swap(scale)) == goal.expr:
            yield Step([goal.pd(given[0])], [goal.sign(own, ">")], given=given)


@rule(
    "built_centring",
    "pd",
    order=-2,
    constructed=True,
    name="Centred kernel",
    french=("Noyau centré", "Si K est CDP, K(x, y) − K(x, z) − K(z, y) + K(z, z) est DP."),
)
def built_centring(goal: Claim, given: Operands) -> Steps:
    """If K is CPD, then K(x, y) − K(x, z) − K(z, y) + K(z, z) is PD."""
    point = given[1:]
    if not point or not all(z.is_number and z.is_real for z in point) or not _fit(goal.domain, given[0]):
        return
    if len(point) not in (1, goal.domain.dim) or not goal.domain.is_numeric or given[0].has(Comparison):
        return
    if tree.Centered(*map(tree.Formula, given)).flat == goal.expr:
        inside = len(point) > 1 and all(z.is_Rational for z in point) and goal.domain.contains(point)
        domain = goal.domain if inside else reaching(goal.domain, *point)
        yield Step(
            [goal.cpd(given[0], domain)],
            notes=[Note("z = {z}", z=tuple(point) if point[1:] else point[0])],
            given=given,
        )
