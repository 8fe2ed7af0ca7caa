"""Proved ranges and signs of a formula on a domain. What is undecided counts as not proved.

Both speak of the points at which the formula is real and finite; `validity.definedness` shows that these are all.
A vector formula is bounded in every coordinate. The work is counted in steps, so answers repeat exactly.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy as sp

from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.enclosure import enclose
from kalgebra.symbolic.bounds.geometry import Columns, Scalars
from kalgebra.symbolic.bounds.sampling import Sides
from kalgebra.symbolic.bounds.signs import WORK, Signs
from kalgebra.symbolic.bounds.spans import LINE, Box, Span, Undecided
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import Component, Reduction, Scalar, Total, as_scalars, in_coordinates, is_vector

__all__ = ["Known", "Span", "proves", "range_of"]

Known = Mapping[sp.Symbol, Any]
"""The intervals of parameters and other scalar variables. An unlisted symbol is what its assumptions allow."""

_EVERYWHERE = Domain()
_MAX_WRITTEN_OUT = 4


def proves(
    expr: sp.Expr, relation: str, domain: Domain | None = None, known: Known | None = None, columns: Columns = None
) -> bool:
    """Whether `expr relation 0` is proved for all x and y in the domain. The relation is >=, >, <=, < or !=."""
    expr = sp.sympify(expr, strict=True)
    return _proves(expr, relation, domain or _EVERYWHERE, _sides(expr, known), columns)


def range_of(expr: sp.Expr, domain: Domain | None = None, known: Known | None = None, columns: Columns = None) -> Span:
    """An interval that holds every value of expr, for x and y in the domain."""
    expr = sp.sympify(expr, strict=True)
    return _range_of(expr, domain or _EVERYWHERE, _sides(expr, known), columns)


def _sides(expr: sp.Expr, known: Known | None) -> Sides:
    used = sorted(expr.free_symbols & known.keys(), key=str) if known else []
    return tuple((symbol, Span.of(known[symbol])) for symbol in used) if known else ()


def _views(expr: sp.Expr, domain: Domain, sides: Sides, columns: Columns) -> Iterator[tuple[sp.Expr, Box]]:
    """Scalar formulas that each take all the values of expr, the cheapest first."""
    known = dict(sides)

    def bound(part: sp.Expr, where: Columns) -> Span:
        return range_of(part, domain, known, where)

    def view(formula: sp.Expr, polar: bool = False) -> tuple[sp.Expr, Box]:
        scalars = Scalars(domain, known, bound, polar)
        return scalars(formula, columns), scalars.box

    if domain.dim == 1 and domain.is_numeric:
        expr = as_scalars(expr)
    yield view(expr)
    if len(expr.atoms(Reduction, Component)) < 2:
        return
    if (gathered := _gather_components(expr)) != expr:
        yield view(gathered)
    if gathered.has(Total):
        yield view(gathered, polar=True)
    if is_vector(expr):
        return
    if (merged := _merge_totals(expr)) != expr:
        yield view(merged)
    if expr.has(Reduction) and domain.is_numeric and domain.dim and domain.dim <= _MAX_WRITTEN_OUT:
        yield view(in_coordinates(expr, domain.dim))


def _gather_components(expr: sp.Expr) -> sp.Expr:
    """x[0]·y[0] + x[1]·y[1] as one sum, to which a ball or a sphere can speak."""
    if isinstance(expr, Scalar) or not expr.has(Component):
        return expr
    if not expr.is_Add:
        return substitute(expr, {arg: _gather_components(arg) for arg in expr.args})
    groups: dict[sp.Expr, list[int]] = {}
    others = []
    for term in expr.args:
        nodes = term.atoms(Scalar)
        indices = {node.index if isinstance(node, Component) else None for node in nodes}
        if len(indices) == 1 and (index := indices.pop()) is not None and not is_vector(term):
            groups.setdefault(term.xreplace({node: node.point for node in nodes}), []).append(index)
        else:
            others.append(_gather_components(term))
    return sp.Add(*others, *(Total(body, sorted(columns)) for body, columns in groups.items()))


def _merge_totals(expr: sp.Expr) -> sp.Expr:
    """Σ max(x, y) − Σ min(x, y) as one sum, whose terms have a sign."""
    if not expr.is_Add:
        return expr
    bodies: dict[Columns, sp.Expr] = {}
    others = []
    for term in expr.args:
        weight, part = term.as_independent(Total, as_Add=False)
        if isinstance(part, Total):
            bodies[part.columns] = bodies.get(part.columns, sp.S.Zero) + weight * part.body
        else:
            others.append(term)
    return sp.Add(*others, *(Total(body, columns) for columns, body in bodies.items()))


@lru_cache(maxsize=1 << 12)
def _proves(expr: sp.Expr, relation: str, domain: Domain, sides: Sides, columns: Columns) -> bool:
    with suppress(Undecided):
        for formula, box in _views(expr, domain, sides, columns):
            with suppress(Undecided):
                if Signs().holds(formula, relation, box):
                    return True
    return False


@lru_cache(maxsize=1 << 12)
def _range_of(expr: sp.Expr, domain: Domain, sides: Sides, columns: Columns) -> Span:
    span = LINE
    with suppress(Undecided):
        for formula, box in _views(expr, domain, sides, columns):
            with suppress(Undecided):
                span &= enclose(formula, box)
                span &= Signs(WORK // 4).span(formula, box)
    # Only a formula that is defined nowhere has an empty range, and nothing should follow from that.
    return LINE if span.is_empty else span
