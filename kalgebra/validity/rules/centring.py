"""Kernels made by evaluating another at fixed or mirrored points: centring, conditioning and reflection."""

from __future__ import annotations

from collections.abc import Iterator

import sympy
from sympy import Add, Expr, Mul, S

from kalgebra.symbolic.domains import Ball, Constraint, Domain, Interval
from kalgebra.symbolic.nodes import Comparison, swap, x, y
from kalgebra.symbolic.requirements import requirements
from kalgebra.validity.algebra import expanded, factored, limit
from kalgebra.validity.claims import Claim, Note, Step, Steps, s, t
from kalgebra.validity.normalise import normalise
from kalgebra.validity.registry import rule
from kalgebra.validity.shapes import (
    by_side,
    coefficients,
    factors,
    is_constant,
    is_continuous,
    is_coupled,
    is_finite,
    on_diagonal,
    ratio,
    size,
    terms,
)

_LARGEST = 400


def reaching(domain: Domain, *coordinates: Expr) -> Domain:
    """The domain if it holds every point made of these coordinates, else a box that holds both."""
    low, high = min(coordinates), max(coordinates)
    regions = [constraint.region for constraint in domain.constraints]
    if all(
        low in r and high in r if isinstance(r, Interval) else isinstance(r, Ball) and low == high == 0 for r in regions
    ):
        return domain
    return Domain(domain.dim, (Constraint(domain.interval() | Interval(low, high)),), domain.min_dim)


def _anchors(goal: Claim) -> list[Expr]:
    """The numbers z worth trying for a point (z, …, z): 0, the ends of the interval, and each z in a term x − z."""
    if not goal.domain.is_numeric or size(goal.expr) > _LARGEST or goal.expr.has(Comparison):
        return []
    interval = goal.domain.interval()
    shifts = [x - node for node in sorted(goal.expr.atoms(Add), key=sympy.default_sort_key)]
    candidates = (S.Zero, interval.low, interval.high, *shifts, *(-shift + 2 * x for shift in shifts))
    return [z for z in dict.fromkeys(candidates) if z.is_number and z.is_finite][:4]


def _with_y(goal: Claim, expr: Expr, z: Expr) -> Expr | None:
    """expr at y = (z, …, z), if every part of it is real and finite there."""
    try:
        if all(goal.holds(needed.subject.xreplace({y: z}), needed.relation) for needed in requirements(expr)):
            value = expr.xreplace({y: z})
            zeros = {node: S.Zero for node in value.atoms(sympy.Pow) if node.base == 0 and goal.holds(node.exp, ">")}
            return value.xreplace(zeros) if is_finite(value) else None
    except (ValueError, TypeError):  # Min and Max refuse a value that is not real.
        pass
    return None


def _at(goal: Claim, expr: Expr, z: Expr) -> Expr | None:
    value = _with_y(goal, expr, z)
    return None if value is None else normalise(expanded(normalise(value, goal)), goal)


def _end_limit(goal: Claim, expr: Expr, z: Expr) -> Expr | None:
    """The limit of an expression in y alone as y tends to the end z of the interval."""
    profile = expr.xreplace({y: z + t if z == goal.domain.interval().low else z - t})
    return limit(expanded(normalise(profile, goal)), S.Zero)


def _towards(goal: Claim, z: Expr) -> tuple[Expr, Expr] | None:
    """The limits of K(x, y) and K(y, y) as y tends to the end z of the interval, taken term by term."""
    diagonal, interval = on_diagonal(goal.expr), goal.domain.interval()
    if (
        goal.domain.dim != 1
        or z not in (interval.low, interval.high)
        or diagonal is None
        or not is_continuous(goal.expr)
    ):
        return None
    total = S.Zero
    for term in terms(expanded(goal.expr)):
        fixed, left, right, coupled = by_side(Mul.make_args(term))
        regular, singular = _with_y(goal, Mul(*fixed, *left, *coupled), z), _end_limit(goal, Mul(*right), z)
        if regular is None or singular is None:
            return None
        total += regular * singular
    corner = _end_limit(goal, swap(diagonal), z)
    return None if corner is None else (normalise(expanded(normalise(total, goal)), goal), corner)


def _point_note(z: Expr) -> Note:
    return Note("z = {z}", z=z)


@rule(
    "centring",
    "pd",
    order=58,
    name="Centring",
    french=(
        "Centrage",
        "Si K est CDP, K(x, y) − K(x, z) − K(z, y) + K(z, z) est DP. Un noyau CDP est donc DP si K(x, z) est une "
        "constante c telle que 2c ≥ K(z, z), en un point z du domaine ou à la limite en son bord.",
    ),
)
def centring(goal: Claim) -> Steps:
    """If K is CPD, then K(x, y) − K(x, z) − K(z, y) + K(z, z) is PD. So a CPD kernel is PD if K(x, z) is a constant c
    with 2c ≥ K(z, z), at a point z of the domain or in the limit at its end.
    """
    if not (goal.expr.is_Add or isinstance(goal.expr, sympy.log) or any(f.is_Add for f in Mul.make_args(goal.expr))):
        return
    for z in _anchors(goal):
        wider = goal.cpd(goal.expr, reaching(goal.domain, z))
        if (value := _at(wider, goal.expr, z)) is not None:
            if is_constant(value):
                yield Step([wider], [goal.sign(value, ">=")], [_point_note(z), Note("K(x, z) = {c}", c=value)])
        elif (limits := _towards(goal, z)) and is_constant(limits[0]):
            notes = [Note("z → {z}", z=z), Note("K(x, z) → {c}", c=limits[0]), Note("K(z, z) → {c}", c=limits[1])]
            yield Step([goal.cpd(goal.expr)], [goal.sign(2 * limits[0] - limits[1], ">=")], notes)


@rule(
    "uncentring",
    "cpd",
    order=82,
    name="Centring, reversed",
    french=("Centrage, réciproque", "Si K(x, y) − g(x) − g(y) est DP pour une fonction g, K est CDP."),
)
def uncentring(goal: Claim) -> Steps:
    """If K(x, y) − g(x) − g(y) is PD for some function g, then K is CPD."""
    parts = (factor for term in terms(goal.expr) for factor in Mul.make_args(term))
    denominators = [part.base for part in parts if part.is_Pow and part.exp.is_negative and is_coupled(part)]
    if not denominators or not _anchors(goal):
        return
    # g need not come from a point of the domain. Where a denominator x + y + c vanishes, it cancels best.
    offset = denominators[0] - x - y
    for z in dict.fromkeys([-offset / 2, S.Zero] if is_constant(offset) else [S.Zero]):
        if (value := _with_y(goal, goal.expr, z)) is None:
            continue
        value = factored(normalise(value, goal))
        corner = _with_y(goal, swap(value), z)
        shift = value - (corner or S.Zero) / 2
        if shift != 0:
            yield Step([goal.pd(factored(goal.expr - shift - swap(shift)))], notes=[Note("g(x) = {g}", g=shift)])


@rule(
    "conditioning",
    "pd",
    order=83,
    name="Conditioning",
    french=(
        "Conditionnement",
        "Si K est DP, K(z, z) > 0 et c ≤ 1, K(x, y) − c·K(x, z)·K(z, y)/K(z, z) est DP : c'est un complément de Schur.",
    ),
)
def conditioning(goal: Claim) -> Steps:
    """If K is PD, K(z, z) > 0 and c ≤ 1, then K(x, y) − c·K(x, z)·K(z, y)/K(z, z) is PD: it is a Schur complement."""
    separable = [term for term in terms(goal.expr) if is_coupled(term) and not by_side(factors(term))[3]]
    for removed in [term for term in separable if term.could_extract_minus_sign()][:1] if goal.expr.is_Add else ():
        kernel = goal.expr - removed
        for z in dict.fromkeys([*_anchors(goal), S.One] if _anchors(goal) else ()):
            wider = goal.pd(kernel, reaching(goal.domain, z))
            section = _with_y(wider, kernel, z)
            corner = None if section is None else _with_y(wider, swap(section), z)
            if section is None or corner is None or corner == 0:
                continue
            section = factored(normalise(section, goal))
            share = ratio(factored(-removed * corner), factored(section * swap(section))) if section != 0 else None
            if share is not None and is_finite(share):
                conditions = [goal.sign(corner, ">"), goal.sign(1 - share, ">=")]
                yield Step([wider], conditions, [_point_note(z), Note("c = {c}", c=share)])


def _is_stationary(term: Expr) -> bool:
    """Whether a term looks like a function of x − y. What reflection needs of it is the second test."""
    if not is_coupled(term) or term.has(Comparison):
        return False
    return term.xreplace({x: x + s, y: y + s}) == term and term.xreplace({x: -y, y: -x}) == term


def _mirrors(goal: Claim) -> Iterator[tuple[Expr, Expr, Expr]]:
    """(K, c, rest) with the goal equal to K(x, y) + c·K(x, −y) + rest, where K is a function of x − y."""
    kernel = Add(*filter(_is_stationary, terms(goal.expr)))
    if kernel == 0 or kernel == goal.expr or not goal.domain.is_numeric:
        return
    image = coefficients(normalise(kernel.xreplace({y: -y}), goal))
    others = coefficients(goal.expr - kernel)
    weights = {ratio(others[part], weight) if part in others else None for part, weight in image.items()}
    if len(weights) == 1 and (weight := weights.pop()) is not None:
        yield kernel, weight, Add(*(constant * part for part, constant in others.items() if part not in image))


@rule(
    "reflection",
    "pd cpd",
    order=57,
    name="Reflection",
    french=(
        "Réflexion",
        "Si K est une fonction de x − y, DP (ou CDP) sur tout l'espace, et |c| ≤ 1, K(x, y) + c·K(x, −y) l'est aussi. "
        "Pour c = −1, il est DP dès que K est CDP.",
    ),
)
def reflection(goal: Claim) -> Steps:
    """If K is a function of x − y that is PD (or CPD) on all of space, and |c| ≤ 1, so is K(x, y) + c·K(x, −y). For
    c = −1 it is PD as soon as K is CPD.
    """
    for kernel, weight, rest in _mirrors(goal) if goal.expr.is_Add else ():
        space = Domain(goal.domain.dim, (), goal.domain.min_dim)
        premises = [(goal.cpd if weight == -1 else goal.same)(kernel, space)] + ([goal.same(rest)] if rest != 0 else [])
        yield Step(premises, [goal.sign(1 - weight, ">="), goal.sign(1 + weight, ">=")], [Note("c = {c}", c=weight)])
