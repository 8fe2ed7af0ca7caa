"""Rigorous values of comparisons of strings, graphs and sets, straight from their definitions.

Nothing is shared with the fast evaluation, which relies on hashes and floats.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import Any, NamedTuple

from flint import arb, fmpq

from kalgebra.numeric.balls import NAN, BallProgram, Value, exact_point, is_finite
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import Comparison, min_dimension
from kalgebra.symbolic.objects import BestMatch, Counts, Matching, MeanMatch, Pivots, Spectrum
from kalgebra.symbolic.singularities import remove_singularities

ExactSet = tuple[tuple[Fraction, ...], ...]


class SmallGraph(NamedTuple):
    """An undirected graph on the nodes 0, 1, …, with no labels."""

    nodes: int
    edges: tuple[tuple[int, int], ...]


def comparer(node: Comparison) -> Callable[[Any, Any], Value]:
    """The function that encloses the node's value for two objects. It gives NaN where that is not defined."""
    if isinstance(node, Counts):
        return _counts(node)
    assert isinstance(node, Matching)
    return _matching(node)


def _counts(node: Counts) -> Callable[[Any, Any], Value]:
    names: dict[Hashable, int] = {}

    @cache
    def counted(item: Any) -> Counter[Hashable]:
        if isinstance(node, Spectrum):
            return Counter(item[i : i + node.depth] for i in range(len(item) - node.depth + 1))
        neighbours: list[set[int]] = [set() for _ in range(item.nodes)]
        for a, b in item.edges:
            neighbours[a].add(b)
            neighbours[b].add(a)
        colours = [-1] * item.nodes
        found: Counter[Hashable] = Counter(colours)
        for _ in range(node.depth):
            views = [(colours[a], *sorted(colours[b] for b in near)) for a, near in enumerate(neighbours)]
            colours = [names.setdefault(view, len(names)) for view in views]
            found.update(colours)
        return found

    return lambda left, right: fmpq(sum(count * counted(right)[key] for key, count in counted(left).items()))


def _matching(node: Matching) -> Callable[[Any, Any], Value]:
    @cache
    def program(width: int) -> BallProgram:
        return BallProgram(remove_singularities(node.inner, Domain(width)), Domain(width), width == 1)

    def inner(u: Sequence[Fraction], v: Sequence[Fraction]) -> Value:
        return program(len(u))(exact_point(u), exact_point(v))

    def best(left: ExactSet, right: ExactSet) -> Value:
        return sum((_largest([inner(u, v) for v in right]) for u in left), fmpq(0))

    def match(left: ExactSet, right: ExactSet) -> Value:
        if not (left and right):
            return fmpq(0)
        if len(left[0]) != len(right[0]) or len(left[0]) < min_dimension(node.inner):
            return NAN
        if isinstance(node, MeanMatch):
            return sum((inner(u, v) for u in left for v in right), fmpq(0)) / fmpq(len(left) * len(right))
        if isinstance(node, BestMatch):
            return (best(left, right) + best(right, left)) / 2
        pivots = node.args[3]
        if not isinstance(pivots, Pivots):
            return NAN
        return sum((inner(_nearest(left, pivot), _nearest(right, pivot)) for pivot in pivots.rows), fmpq(0))

    return match


def _largest(values: list[Value]) -> Value:
    if all(type(value) is fmpq for value in values):
        return max(values)
    return reduce(arb.max, map(arb, values)) if all(map(is_finite, values)) else NAN


def _nearest(elements: ExactSet, pivot: Sequence[float]) -> tuple[Fraction, ...]:
    exact = [Fraction(str(coordinate)) for coordinate in pivot]
    return min(elements, key=lambda u: (sum((a - b) ** 2 for a, b in zip(u, exact, strict=True)), u))
