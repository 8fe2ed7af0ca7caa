"""Series in several kernels at once, and series that show only after a conformal factor is taken out."""

from __future__ import annotations

import math
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly_ctx
from sympy import Add, Expr, Interval, Mul, S

from kalgebra.symbolic.nodes import Product, Reduction, Total, swap, x, y
from kalgebra.validity.algebra import polynomial, pulled
from kalgebra.validity.claims import Claim, Note, Step, Steps, Variable, s
from kalgebra.validity.normalise import normalise
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.schoenberg import increments
from kalgebra.validity.rules.series import reaches
from kalgebra.validity.rules.variables import on_one_coordinate
from kalgebra.validity.shapes import (
    by_side,
    coefficients,
    is_constant,
    is_continuous,
    is_coupled,
    on_diagonal,
    profiles,
    size,
    substitute,
    terms,
    variables,
)

_MOST_DEGREE = 7
_NORMS = Variable("r", positive=True), Variable("q", positive=True)


def _degree(node: Expr, tables: dict[Expr, dict[int, Expr]]) -> int | None:
    """The degree of a polynomial in sums over coordinates, or None if the node is not one."""
    if node.is_Rational or isinstance(node, Total):
        return max(tables.get(node, [0]))
    if node.is_Pow and node.exp.is_Integer and node.exp > 0:
        degree = _degree(node.base, tables)
        return degree and degree * int(node.exp)
    if node.is_Add or node.is_Mul:
        degrees = [_degree(arg, tables) for arg in node.args]
        known = [degree for degree in degrees if degree is not None]
        return (max if node.is_Add else sum)(known) if len(known) == len(degrees) else None
    return None


def _in_variables(node: Expr, tables: dict[Expr, dict[int, Expr]], ring: fmpq_mpoly_ctx) -> Any:
    if node.is_Rational:
        return ring.constant(fmpq(node.p, node.q))
    if node.is_Pow:
        return _in_variables(node.base, tables, ring) ** int(node.exp)
    parts: list[Any]
    if isinstance(node, Reduction):
        parts = [sum(fmpq(c.p, c.q) * z**n for n, c in tables[node].items()) for z in ring.gens()]
    else:
        parts = [_in_variables(arg, tables, ring) for arg in node.args]
    return sum(parts) if node.is_Add or isinstance(node, Total) else math.prod(parts)


@rule(
    "symmetric_polynomial",
    "pd",
    order=56,
    group="series",
    name="Symmetric polynomial",
    french=(
        "Polynôme symétrique",
        "Si k est DP, un polynôme à coefficients positifs ou nuls en les k(xᵢ, yᵢ) est DP. S'il est symétrique, ses "
        "coefficients jusqu'au degré n se lisent sur n coordonnées. On obtient ainsi les noyaux ANOVA.",
    ),
)
def symmetric_polynomial(goal: Claim) -> Steps:
    """If k is PD, so is a polynomial with nonnegative coefficients in the k(xᵢ, yᵢ). If it is symmetric, n coordinates
    show all its coefficients up to degree n. This gives the ANOVA kernels.

    A monomial of degree n has at most n variables, and setting the others to 0 leaves each sum of powers and each
    product of 1 + … as it is in n dimensions. Above that degree only the products contribute, and positively.
    """
    nodes = sorted(goal.expr.atoms(Reduction), key=lambda node: (size(node), sympy.default_sort_key(node)))
    if len(nodes) + goal.expr.has(Product) < 2 or any(node.columns for node in nodes):
        return
    products, rest = sympy.sift(terms(goal.expr), lambda term: term.has(Product), binary=True)
    if not all(
        weight.is_Rational and weight > 0 and node in nodes
        for node, weight in coefficients(Add(*products)).items()
        if products
    ):
        return
    for inner in dict.fromkeys(inner for node in nodes for _, inner in profiles(node.body)):
        bodies = {node: substitute(node.body, inner, s) for node in nodes}
        tables = {node: polynomial(body, s) or {0: S.NaN} for node, body in bodies.items() if variables(body) == {s}}
        if len(tables) < len(nodes) or not all(_is_neutral(node, table) for node, table in tables.items()):
            continue
        degree = _degree(Add(*rest), tables)
        if degree is not None and degree <= _MOST_DEGREE and (premise := on_one_coordinate(goal, inner, None)):
            count = min(goal.domain.dim or _MOST_DEGREE, max(degree, 1))
            if min(_in_variables(goal.expr, tables, fmpq_mpoly_ctx.get(("z", count))).coeffs(), default=0) >= 0:
                yield Step([premise], notes=[Note("k = {k}", k=inner), Note("n = {n}", n=degree)])


def _is_neutral(node: Expr, table: dict[int, Expr]) -> bool:
    """Whether a coordinate in which k is 0 leaves the node unchanged, and a product has no negative coefficient."""
    if not all(c.is_Rational for c in table.values()) or max(table) > _MOST_DEGREE:
        return False
    return (
        0 not in table if isinstance(node, Total) else table.get(0) == 1 and min(table.values()) > 0 and max(table) <= 2
    )


@rule(
    "dominated_product",
    "pd",
    order=56,
    group="closure",
    name="Difference of products",
    french=(
        "Différence de produits",
        "Si l et k − l sont DP en dimension 1, ∏ᵢ k(xᵢ, yᵢ) − ∏ᵢ l(xᵢ, yᵢ) est DP : on développe ∏ᵢ (l + (k − l)).",
    ),
)
def dominated_product(goal: Claim) -> Steps:
    """If l and k − l are PD in dimension 1, then ∏ᵢ k(xᵢ, yᵢ) − ∏ᵢ l(xᵢ, yᵢ) is PD: expand ∏ᵢ (l + (k − l))."""
    table = coefficients(goal.expr)
    if len(table) == 2 and all(isinstance(node, Product) for node in table) and Add(*table.values()) == 0:
        lower, upper = sorted(table, key=lambda node: not table[node].could_extract_minus_sign())
        premises = [on_one_coordinate(goal, body, lower.columns) for body in (lower.body, upper.body - lower.body)]
        if lower.columns == upper.columns and None not in premises:
            yield Step(list(filter(None, premises)), [goal.sign(table[upper], ">=")])


@rule(
    "series_increment",
    "pd",
    order=87,
    group="series",
    name="Increment of a series",
    french=(
        "Accroissement d'une série",
        "Si B et A − B sont DP et si f est, sur l'image de A, une série à coefficients positifs ou nuls, f(A) − f(B) "
        "est DP, comme chaque Aⁿ − Bⁿ.",
    ),
)
def series_increment(goal: Claim) -> Steps:
    """If B and A − B are PD, and f is a series with nonnegative coefficients on the range of A, then f(A) − f(B) is PD,
    as each Aⁿ − Bⁿ is.
    """
    parts = terms(goal.expr)
    for upper, lower in (parts, parts[::-1]) if len(parts) == 2 and all(map(is_coupled, parts)) else ():
        for profile, first, second in increments(goal, upper, -lower):
            for interval, bound in reaches(goal, first):
                notes = [Note("f(t) = {f}", f=profile), Note("A = {A}", A=first), Note("B = {B}", B=second)]
                yield Step([goal.pd(second), goal.pd(first - second), goal.series(profile, interval)], bound, notes)


@rule(
    "polar",
    "pd",
    order=59,
    group="series",
    name="Series in a cosine",
    french=(
        "Série en un cosinus",
        "Soit A DP, r(x) = √A(x, x) > 0, et f une série à coefficients positifs ou nuls sur [−1, 1]. Pour toute "
        "fonction réelle h, h(r(x))·h(r(y))·f(A(x, y)/(r(x)·r(y))) est DP. On obtient ainsi les noyaux arc-cosinus.",
    ),
)
def polar(goal: Claim) -> Steps:
    """Let A be PD, r(x) = √A(x, x) > 0, and f a series with nonnegative coefficients on [−1, 1]. For any real
    function h, h(r(x))·h(r(y))·f(A(x, y)/(r(x)·r(y))) is PD. This gives the arc-cosine kernels.

    For A = ⟨x, y⟩ the origin may be in the domain: a continuous kernel is the limit there of its values nearby.
    """
    angles = sorted(
        goal.expr.atoms(sympy.acos, sympy.asin), key=lambda node: (size(node), sympy.default_sort_key(node))
    )
    coupled = by_side(Mul.make_args(angles[0].args[0]))[3] if angles else []
    if len(coupled) != 1 or (own := on_diagonal(coupled[0])) is None or is_constant(own := normalise(own, goal)):
        return
    inner, (r, q) = coupled[0], _NORMS
    polar_form = substitute(substitute(substitute(goal.expr, inner, r * q * s), own, r**2), swap(own), q**2)
    if variables(polar_form) & {x, y} or not is_continuous(polar_form):
        return
    polar_form = polar_form.replace(lambda node: node.is_Pow, lambda node: pulled(node.base) ** node.exp)
    groups = sympy.sift(Mul.make_args(pulled(polar_form)), variables)
    left, right, profile, scale = (Mul(*groups.pop(frozenset(key), [])) for key in ([r], [q], [s], []))
    if left.xreplace({r: q}) == right and not groups:
        everywhere = inner == Total(x * y) and not goal.domain.constraints
        notes = [Note("A = {A}", A=inner), Note("f(t) = {f}", f=scale * profile)]
        premises = [goal.pd(inner), goal.series(scale * profile, Interval(-1, 1))]
        yield Step(premises, [] if everywhere else [goal.sign(own, ">")], notes)
