"""Changes of variable: K(g(x), g(y)) is PD or CPD if K is, on a set that holds the values of g."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from sympy import Add, Expr, Mul, S

from kalgebra.symbolic.domains import Ball, Constraint, Domain, Interval, Sphere
from kalgebra.symbolic.nodes import (
    Comparison,
    Component,
    Product,
    Reduction,
    Scalar,
    Total,
    d,
    in_coordinates,
    is_vector,
    swap,
    x,
    y,
)
from kalgebra.symbolic.requirements import requirements
from kalgebra.validity.algebra import expanded
from kalgebra.validity.claims import Claim, Note, Step, Steps, s
from kalgebra.validity.normalise import normalise
from kalgebra.validity.registry import rule
from kalgebra.validity.shapes import (
    by_side,
    coefficients,
    difference,
    is_constant,
    is_continuous,
    is_coupled,
    on_diagonal,
    profiles,
    size,
    split_constant,
    terms,
    variables,
)

_MOST_COORDINATES = 8


def _interval(goal: Claim, expr: Expr) -> Interval:
    """An interval that holds the values of expr. A limit at a removable singularity may lie at its end."""
    span = goal.bounds(expr)
    regular = all(goal.holds(needed.subject, needed.relation) for needed in requirements(expr))
    return Interval(span.low, span.high, span.left_open and regular, span.right_open and regular)


def image_of(goal: Claim, images: Sequence[Expr]) -> Domain:
    """A domain that holds the point whose coordinates are these functions of x."""
    return Domain(len(images), tuple(Constraint(_interval(goal, g), (i,)) for i, g in enumerate(images)))


def vector_image_of(goal: Claim, image: Expr) -> Domain:
    """A domain that holds g(x), for a map g that acts on each coordinate."""
    constraints = [Constraint(_interval(goal, image))]
    if goal.domain.dim != 1:
        if normalise(Total(image**2), goal) == 1:
            constraints = [Constraint(Sphere())]
        elif goal.holds(1 - Total(image**2), ">"):
            constraints.append(Constraint(Ball()))
    return Domain(goal.domain.dim, tuple(constraints), goal.domain.min_dim)


class _Features:
    """The largest parts of a formula that depend on one point alone, each replaced by a coordinate."""

    def __init__(self, expr: Expr) -> None:
        self.found: list[Expr] = []
        self.formula = self._visit(expr)

    def _coordinate(self, part: Expr) -> Expr:
        point = x if x in variables(part) else y
        constant, feature = split_constant(part if point == x else swap(part))
        if feature.is_Add:
            content, feature = feature.as_content_primitive()
            constant *= content
            if feature.could_extract_minus_sign():
                constant, feature = -constant, -feature
        if feature not in self.found:
            self.found.append(feature)
        return constant * Component(point, self.found.index(feature))

    def _visit(self, node: Expr) -> Expr:
        if is_constant(node):
            return node
        if not is_coupled(node):
            return self._coordinate(node)
        if isinstance(node, Scalar):
            raise LookupError
        if node.is_Add or node.is_Mul:
            fixed, left, right, coupled = by_side(node.args)
            sides = [self._coordinate(node.func(*side)) for side in (left, right) if side]
            return node.func(*fixed, *sides, *map(self._visit, coupled))
        return node.func(*map(self._visit, node.args))


def _in_features(goal: Claim, expr: Expr) -> tuple[Claim, list[Expr]] | None:
    """The claim about expr as a kernel of its features, which need no longer be tied to one another."""
    try:
        features = _Features(expr)
    except LookupError:
        return None
    if not 0 < len(features.found) <= _MOST_COORDINATES or features.formula.has(d):
        return None
    formula = features.formula.xreplace({x[0]: x, y[0]: y}) if len(features.found) == 1 else features.formula
    return goal.same(formula, image_of(goal, features.found)), features.found


def map_note(images: Sequence[Expr]) -> Note:
    return Note("g(x) = {g}", g=images[0] if len(images) == 1 else tuple(images))


def on_one_coordinate(goal: Claim, body: Expr, columns: Sequence[int] | None) -> Claim | None:
    """The claim that covers the body of a sum or product in each of its coordinates."""
    if body.has(d, Comparison) or any(i in goal.domain.objects for i in columns or goal.domain.objects):
        return None
    if not all(map(is_constant, body.atoms(Scalar))):
        found = _in_features(goal, body)
        return found and found[0]
    hull = reduce(Interval.__or__, map(goal.domain.interval, columns)) if columns else goal.domain.interval()
    return goal.same(body, Domain(1, (Constraint(hull),)))


@rule(
    "coordinate_sum",
    "pd cpd",
    order=26,
    group="closure",
    name="Sum over coordinates",
    french=("Somme sur les coordonnées", "Si k est DP (ou CDP) en dimension 1, Σᵢ k(xᵢ, yᵢ) l'est aussi."),
)
def coordinate_sum(goal: Claim) -> Steps:
    """If k is PD (or CPD) in dimension 1, so is Σᵢ k(xᵢ, yᵢ)."""
    constant, total = split_constant(goal.expr)
    if isinstance(total, Total) and (premise := on_one_coordinate(goal, constant * total.body, total.columns)):
        yield Step([premise])


@rule(
    "coordinate_product",
    "pd",
    order=26,
    group="closure",
    name="Product over coordinates",
    french=("Produit sur les coordonnées", "Si k est DP en dimension 1, ∏ᵢ k(xᵢ, yᵢ) est DP."),
)
def coordinate_product(goal: Claim) -> Steps:
    """If k is PD in dimension 1, then ∏ᵢ k(xᵢ, yᵢ) is PD."""
    node, exponent = goal.expr.as_base_exp()
    if not isinstance(node, Product) or not is_constant(exponent):
        return
    if premise := on_one_coordinate(goal, node.body**exponent, node.columns):
        yield Step([premise], [] if exponent.is_Integer else [goal.sign(node.body, ">=")])


@rule(
    "merged_sums",
    "pd cpd",
    order=72,
    group="closure",
    name="Sums over coordinates, merged",
    french=(
        "Sommes sur les coordonnées, réunies",
        "Plusieurs sommes sur les coordonnées n'en font qu'une, qui est DP (ou CDP) si son terme général l'est.",
    ),
)
def merged_sums(goal: Claim) -> Steps:
    """Several sums over coordinates make one, which is PD (or CPD) if its general term is."""
    table = coefficients(goal.expr) if goal.expr.is_Add else {}
    totals = [part for part in table if isinstance(part, Total)]
    if not totals:
        return
    columns = totals[0].columns
    body = Add(*(table.pop(total) * total.body for total in totals if total.columns == columns))
    share = table.get(S.One, S.Zero) / (len(columns) if columns else goal.domain.dim or d)
    if not share.has(d):
        body += share
        table.pop(S.One, None)
    rest = Add(*(constant * part for part, constant in table.items()))
    if premise := on_one_coordinate(goal, body, columns):
        yield Step([premise] + ([goal.same(rest)] if rest != 0 else []))


def _columns_read(expr: Expr) -> set[int] | None:
    """The columns that a formula reads, or None if it reads whole points."""
    listed = [node.columns for node in expr.atoms(Reduction)]
    if None in listed or is_vector(expr) or any(any(map(is_vector, c.operands)) for c in expr.atoms(Comparison)):
        return None
    return {node.index for node in expr.atoms(Component)}.union(*listed)


def _renumbered(node: Expr, position: dict[int, int]) -> Expr:
    if isinstance(node, Component):
        return Component(node.point, position[node.index])
    if isinstance(node, Reduction):
        return type(node)(_renumbered(node.body, position), [position[i] for i in node.columns or ()])
    if isinstance(node, Comparison):
        return node.with_operands(lambda operand: _renumbered(operand, position))
    return node if is_constant(node) else node.func(*(_renumbered(arg, position) for arg in node.args))


@rule(
    "columns",
    "pd cpd",
    order=30,
    group="closure",
    name="Choice of columns",
    french=(
        "Choix de colonnes",
        "Un noyau DP (ou CDP) sur quelques colonnes le reste sur les points entiers. Avec la somme et le produit de "
        "Schur, on obtient la somme directe et le produit tensoriel.",
    ),
)
def columns(goal: Claim) -> Steps:
    """A kernel that is PD (or CPD) on some columns is so on whole points. With sums and Schur products, this gives
    direct sums and tensor products.
    """
    if goal.domain.dim == 1 or goal.expr.has(d) or goal.expr.has(Comparison):
        return
    read = sorted(_columns_read(goal.expr) or ())
    if read and len(read) != goal.domain.dim:
        premise = goal.same(_renumbered(goal.expr, {c: i for i, c in enumerate(read)}), goal.domain.select(read))
        premise = premise.same(normalise(premise.expr, premise))
        yield Step([premise], notes=[Note("columns {read}", "colonnes {read}", read=str(read))])


def _vector_feature(expr: Expr) -> tuple[Expr, Expr] | None:
    """(K, g) with expr = K(g(x), g(y)) for one map g that acts on each coordinate."""
    found: list[Expr] = []

    def visit(node: Expr) -> Expr:
        if is_constant(node):
            return node
        if not isinstance(node, Reduction):
            if isinstance(node, Scalar) or node.is_Symbol:
                raise LookupError
            return node.func(*map(visit, node.args))
        features = _Features(node.body)
        if is_coupled(node) and len(features.found) == 1 and found in ([], features.found):
            found[:] = features.found
            return type(node)(features.formula.xreplace({x[0]: x, y[0]: y}), node.columns)
        raise LookupError

    try:
        formula = visit(expr)
    except LookupError:
        return None
    return (formula, found[0]) if found and is_vector(found[0]) else None


@rule(
    "pullback",
    "pd cpd",
    order=80,
    group="closure",
    name="Change of variable",
    french=(
        "Changement de variable",
        "Si K est DP (ou CDP) sur un ensemble qui contient les valeurs de g, K(g(x), g(y)) l'est aussi.",
    ),
)
def pullback(goal: Claim) -> Steps:
    """If K is PD (or CPD) on a set that holds the values of g, so is K(g(x), g(y))."""
    if found := _in_features(goal, goal.expr):
        premise, images = found
        plain = all(image == x or isinstance(image, Component) for image in images)
        if not plain and (len(images) == 1 or size(premise.expr) < size(goal.expr)):
            yield Step([premise], notes=[map_note(images)])
    elif (mapped := _vector_feature(goal.expr)) and mapped[1] != x and goal.domain.is_numeric:
        yield Step([goal.same(mapped[0], vector_image_of(goal, mapped[1]))], notes=[map_note([mapped[1]])])


def _squares(goal: Claim, inner: Expr) -> int | None:
    """How many squared differences `inner` adds up, with any constant weights, if that is all it does."""
    width = 0
    for square in coefficients(inner):
        body = square.body if isinstance(square, Total) else square
        count = len(square.columns or range(goal.domain.dim or 0)) if isinstance(square, Total) else 1
        if not (count and body.is_Pow and body.exp == 2 and difference(body.base) is not None):
            return None
        width += count
    return width


def _quadratic_form(inner: Expr) -> int | None:
    """How many columns `inner` reads, if it is a quadratic form in their coordinates that vanishes at x = y."""
    used = inner.atoms(Component)
    for monomial in coefficients(expanded(inner)):
        powers = [factor.as_base_exp() for factor in Mul.make_args(monomial)]
        if not all(base in used and n in (1, 2) for base, n in powers) or sum(n for _, n in powers) != 2:
            return None
    return len({coordinate.index for coordinate in used}) if on_diagonal(expanded(inner)) == 0 else None


@rule(
    "embedding",
    "pd cpd",
    order=81,
    group="closure",
    name="Euclidean embedding",
    french=(
        "Plongement euclidien",
        "Une somme à poids positifs de n carrés de différences, ou une forme quadratique CDN en n coordonnées de "
        "x − y, est le carré d'une distance dans Rⁿ. Si f(‖x − y‖²) est DP (ou CDP) sur Rⁿ, f de cette expression "
        "l'est aussi.",
    ),
)
def embedding(goal: Claim) -> Steps:
    """A sum of n squared differences with nonnegative weights, or a CND quadratic form in n coordinates of x − y, is a
    squared distance in Rⁿ. If f(‖x − y‖²) is PD (or CPD) on Rⁿ, so is f of that expression.
    """
    for profile, inner in profiles(goal.expr):
        if not inner.is_Add or (profile / s).is_number or profile.has(d):
            continue
        radial = profile.xreplace({s: Total((x - y) ** 2)})
        if width := _squares(goal, inner):
            weights = [goal.sign(weight, ">=") for weight in coefficients(inner).values()]
            yield Step([goal.same(radial, Domain(width))], weights, [Note("n = {n}", n=width)])
        elif width := _quadratic_form(inner):
            # Only on all of space does being CND make the form's matrix positive semidefinite.
            form = goal.cpd(-inner, Domain(goal.domain.dim, (), goal.domain.min_dim))
            yield Step([form, goal.same(radial, Domain(width))], notes=[Note("n = {n}", n=width)])


@rule(
    "coordinates",
    "pd cpd",
    order=94,
    group="closure",
    name="Writing out coordinates",
    french=(
        "Écriture en coordonnées",
        "En dimension fixée, les sommes et produits sur les coordonnées s'écrivent en entier.",
    ),
)
def coordinates(goal: Claim) -> Steps:
    """In a fixed dimension, sums and products over coordinates can be written out."""
    outer = [part for term in terms(goal.expr) for part in Mul.make_args(term) if isinstance(part, Reduction)]
    if outer and 1 < (goal.domain.dim or 0) <= _MOST_COORDINATES and goal.domain.is_numeric:
        yield Step([goal.same(in_coordinates(goal.expr, goal.domain.min_dim))])


@rule(
    "continuity",
    "pd cpd",
    order=78,
    group="closure",
    name="Continuity",
    french=(
        "Continuité",
        "Un noyau continu qui est DP (ou CDP) à l'intérieur de son domaine l'est aussi au bord, où une singularité "
        "apparente prend sa limite.",
    ),
)
def continuity(goal: Claim) -> Steps:
    """A continuous kernel that is PD (or CPD) inside its domain is so on the boundary too, where a removable
    singularity takes its limit.
    """
    regions = [constraint.region for constraint in goal.domain.constraints]
    if not all(isinstance(r, Ball) or (isinstance(r, Interval) and r.low != r.high) for r in regions):
        return
    opened = (
        replace(c, region=Interval(c.region.low, c.region.high, True, True)) if isinstance(c.region, Interval) else c
        for c in goal.domain.constraints
    )
    inside = replace(goal.domain, constraints=tuple(opened))
    if inside == goal.domain or not is_continuous(goal.expr) or goal.expr.has(Comparison):
        return
    if not all(goal.holds(needed.subject, needed.relation) for needed in requirements(goal.expr)):
        yield Step([goal.same(goal.expr, inside)])
