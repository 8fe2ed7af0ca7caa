"""What a demonstration runs on: a few plain points of a domain, and values for the free parameters."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from kalgebra.errors import DataError, DomainError, ParameterError
from kalgebra.kernels.leaves import unknown_parameter
from kalgebra.kernels.points import as_points
from kalgebra.numeric.balls_objects import SmallGraph
from kalgebra.symbolic.domains import Domain, Objects
from kalgebra.symbolic.nodes import exact, min_dimension
from kalgebra.symbolic.objects import Matching
from kalgebra.validity.assumptions import narrowed
from kalgebra.validity.claims import Ranges
from kalgebra.validity.refute.objects import examples
from kalgebra.validity.refute.sampling import Point, Side, Space, to_digits, to_grid

Points = tuple[Point, ...]

_USUAL_DIMENSION = 2
_PLAIN_VALUES = tuple(
    map(sp.Rational, ["1/2", "2", "3/2", "1", "3", "1/4", "1/10", "5", "10", "-1/2", "-1", "-2", "0"])
)
_ATTEMPTS = 2000
_DRAWS_PER_POINT = 200


def sample_points(domain: Domain, expr: sp.Expr, n: int, seed: int, scale: Fraction = Fraction(1)) -> Points:
    """n exact points with short coordinates, distinct if there is room. Unbounded ones are about `scale` in size."""
    dim = domain.dim or max(domain.min_dim, _USUAL_DIMENSION)
    space = _space(domain, dim)
    free = all(side.low is None or side.high is None for side in space.sides)
    # A point's length grows as the root of the dimension.
    scale /= 10 ** int(math.log10(dim) / 2)
    rounding = to_grid(scale / (10 if n < 10 else 100)) if free else to_digits(1 if space.spheres and n < 10 else 2)
    generator, drawn = random.Random(seed), []
    plain: dict[Point, None] = {}
    for point in filter(None, (space.random_point(generator) for _ in range(_DRAWS_PER_POINT * n))):
        drawn.append(point)
        near = [_shrunk(t, side, scale) for t, side in zip(point, space.sides, strict=True)]
        if (snapped := space.snap(near, rounding)) is not None:
            plain[snapped] = None
        if len(plain) == n or len(drawn) == 4 * n:
            break
    if len(drawn) < n:
        raise DomainError(f"Cannot draw sample points from {domain}. Give your own, as points=.")
    chosen = [list(point) for point in (plain if len(plain) == n else drawn[:n])]
    if domain.is_numeric:
        return tuple(map(tuple, sorted(chosen)))
    for column, objects in domain.objects.items():
        for row in chosen:
            row[column] = _object(objects, element_width(expr), generator)
    return tuple(map(tuple, chosen))


def _space(domain: Domain, dim: int) -> Space:
    """The domain with numbers in place of its objects."""
    return Space(Domain(dim, tuple(c for c in domain.constraints if not isinstance(c.region, Objects))), dim)


def _shrunk(t: Fraction, side: Side, scale: Fraction) -> Fraction:
    ends = [end for end in (side.low, side.high) if end is not None]
    return t if len(ends) == 2 else sum(ends) + (t - sum(ends)) * scale / (2 if ends else 3)


def element_width(expr: sp.Expr) -> int:
    """A width for the elements of sets that the formula can read."""
    nodes = expr.atoms(Matching)
    fixed = [node.width for node in nodes if node.width]
    return max(fixed or [_USUAL_DIMENSION, *(min_dimension(node.inner) for node in nodes)])


def _object(objects: Objects, width: int, generator: random.Random) -> Any:
    if objects.kind == "labels":
        return generator.choice("abc")
    if objects.kind == "strings":
        return "".join(generator.choices("ab", k=generator.randint(5, 8)))
    if objects.kind == "graphs":
        return generator.choice([graph for graph in examples(objects) if graph.edges and graph.nodes <= 4])
    rows = range(generator.randint(1, 3))
    return tuple(tuple(Fraction(generator.randint(-2, 2), 2) for _ in range(objects.width or width)) for _ in rows)


def fraction(value: Any) -> Fraction:
    """A float as it is written, or a SymPy number to many more digits than a float has."""
    if isinstance(value, sp.Expr):
        return Fraction(value.p, value.q) if value.is_Rational else Fraction(str(value.evalf(40)))
    return Fraction(repr(float(value)))


def exact_points(X: Any, domain: Domain) -> Points:
    """A user's points, checked. Those that lie on a sphere up to rounding are moved exactly onto it."""
    rows, kinds = as_points(X, domain), domain.objects
    points = [[_exact_object(kinds[i], t) if i in kinds else fraction(t) for i, t in enumerate(row)] for row in rows]
    space = _space(domain, rows.shape[1])
    moved = space.spheres and domain.is_numeric
    return tuple((moved and space.snap(point)) or tuple(point) for point in points)


def _exact_object(objects: Objects, entry: Any) -> Any:
    if objects.kind == "sets":
        return tuple(tuple(map(fraction, element)) for element in np.asarray(entry))
    if objects.kind != "graphs":
        return str(entry) if isinstance(entry, str) else entry
    graph = entry.graph
    # The checked copy has colours in place of labels, so copying it again gives the colours of a graph with none.
    if graph.is_directed() or dict(graph.nodes(data=True)) != dict(type(entry)(graph).graph.nodes(data=True)):
        raise DataError("A demonstration takes undirected graphs with no labels. Leave out the points to get samples.")
    numbers = {node: number for number, node in enumerate(graph)}
    return SmallGraph(len(numbers), tuple((numbers[a], numbers[b]) for a, b in graph.edges))


def parameter_values(
    ranges: Ranges, conditions: Sequence[sp.Basic], given: Mapping[str, Any] | None
) -> dict[sp.Symbol, sp.Expr]:
    """Plain values for the free parameters, within their ranges, that meet the conditions. `given` ones are kept."""
    symbols = {symbol.name: symbol for symbol, _ in ranges}
    for name in map(str, given or {}):
        if name not in symbols:
            raise unknown_parameter(name, list(symbols))
    fixed = {symbols[str(name)]: exact(value) for name, value in (given or {}).items()}
    allowed = dict(narrowed(ranges, tuple(conditions)))
    options = [[fixed[s]] if s in fixed else _candidates(allowed[s]) for s, _ in ranges]
    generator = random.Random(0)
    for attempt in range(_ATTEMPTS if len(fixed) < len(ranges) else 1):
        # The plainest values come first, and each attempt may reach further down the lists.
        values = {s: generator.choice(o[: 1 + attempt // 4]) for (s, _), o in zip(ranges, options, strict=True)}
        if all(span.contains(values[s]) == sp.true for s, span in ranges) and all(_met(c, values) for c in conditions):
            return values
    wanted = [*(f"{s} in {span}" for s, span in ranges if span != sp.S.Reals), *map(str, conditions)]
    raise ParameterError(f"The proof needs {', '.join(wanted)}. Give such numbers, as in values={{name: number}}.")


def _candidates(span: sp.Set) -> list[sp.Expr]:
    ends = [end for end in (span.inf, span.sup) if end.is_finite] if span else []
    inside = [sum(ends) / 2] if len(ends) == 2 else [end + step for end in ends for step in (1, -1)]
    return [value for value in (*_PLAIN_VALUES, *inside, *ends) if span.contains(value) == sp.true] or [sp.S.One]


def _met(condition: sp.Basic, values: Mapping[sp.Symbol, sp.Expr]) -> bool:
    try:
        return bool(condition.subs(values) == sp.true)
    except TypeError:  # SymPy compares no number that is not real.
        return False
