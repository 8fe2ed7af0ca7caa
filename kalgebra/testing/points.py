"""A Hypothesis strategy for sets of points in a domain."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from kalgebra.options import whole_number
from kalgebra.symbolic.domains import Ball, Domain, Objects, Sphere, parse_domain

Points = NDArray[Any]
T = TypeVar("T")

# Each list has the simplest choice first, and repeats what should be drawn more often.
_SIZES = (2, 3, 4, 6, 8, 12, 16, 16, 24, 24, 32, 32, 32, 48, 48, 48)
_EXPONENTS = (0, -1, 1, -2, 2, -3, 3) * 2 + tuple(sign * e for e in (4, 5, 6, 7, 8, 10, 12, 14, 16) for sign in (-1, 1))
_LAYOUTS = ("whole", "line", "plane", "cloud", "cloud", "cloud", "corners", "positive")
_EXTRA_DIMENSIONS = (0, 1, 2, 15)


class Space:
    """A domain of one dimension, in floating point."""

    def __init__(self, domain: Domain, dim: int) -> None:
        self.dim, self.domain = dim, domain.with_dim(dim)
        intervals = [self.domain.interval(column) for column in range(dim)]
        self._low = np.array([float(interval.low) for interval in intervals])
        self._high = np.array([float(interval.high) for interval in intervals])
        self._open = np.array([(interval.left_open, interval.right_open) for interval in intervals]).T
        self._rounds = [
            (constraint.region, list(constraint.columns or range(dim)))
            for constraint in self.domain.constraints
            if isinstance(constraint.region, Ball | Sphere)
        ]

    def draw(self, size: int, unit: float, layout: str, seed: int) -> Points:
        """At most `size` distinct points, about `unit` apart if the domain has room."""
        rng = np.random.default_rng(seed)
        points = self._fold(unit * _lay_out(layout, rng, self.dim)[:size], unit)
        if self.domain.objects:
            table = points.astype(object)
            for row in table:
                for column, objects in self.domain.objects.items():
                    row[column] = _random_object(objects, rng, unit)
            return table
        return self.distinct(points)

    def lattices(self) -> Iterator[Points]:
        """Square lattices of 100 points. Kernels with compact support often fail on nothing smaller."""
        if self.dim > 1 and self.domain.is_numeric:
            steps = np.zeros((100, self.dim))
            steps[:, 0], steps[:, 1] = np.divmod(np.arange(100), 10)
            for exponent, eighths in itertools.product((0, 1, -1, 2, -2, 3), (4, 5, 6, 7)):
                yield self.distinct(self._fold(steps * eighths / 8 * 2.0**exponent, 2.0**exponent))

    def distinct(self, points: Points) -> Points:
        """Drop repeats, and points that a sphere's projection moved out of an interval."""
        points = points[((points >= self._low) & (points <= self._high)).all(axis=1)] + 0.0
        keys = points.round(12) + 0.0 if self._rounds else points
        return points[sorted({key.tobytes(): row for row, key in reversed(list(enumerate(keys)))}.values())]

    def project(self, points: Points, margin: float = 0.0) -> Points:
        """The nearest points of the domain, roughly, at `margin` or more from any open end."""
        margins = np.minimum(margin, (self._high - self._low) / 64)
        low = np.where(self._open[0], np.nextafter(self._low + margins, np.inf), self._low)
        high = np.where(self._open[1], np.nextafter(self._high - margins, -np.inf), self._high)
        points = np.clip(points, low, high)
        for region, columns in self._rounds:
            block = points[:, columns]
            if isinstance(region, Sphere):
                block[~block.any(axis=1), 0] = 1
            lengths = np.linalg.norm(block, axis=1, keepdims=True)
            points[:, columns] = block / (lengths if isinstance(region, Sphere) else np.maximum(lengths * 64 / 63, 1))
        return points

    def _fold(self, offsets: Points, unit: float) -> Points:
        """Lay offsets out from the domain's point nearest to 0, turned and shrunk to fit."""
        anchor = np.clip(0, self._low, self._high)
        below, above = anchor - self._low, self._high - anchor
        offsets = np.where(below == 0, np.abs(offsets), np.where(above == 0, -np.abs(offsets), offsets))
        extent = 2.0 ** math.ceil(math.log2(np.abs(offsets).max() or 1))
        points = anchor + offsets * np.minimum(np.where(offsets < 0, below, above) / extent, 1)
        for region, columns in self._rounds:
            if isinstance(region, Sphere) and unit < 0.5:
                points[:, columns[0]] += 1
        return self.project(points, min(unit, 1) / 64)


def _lay_out(layout: str, rng: np.random.Generator, dim: int) -> Points:
    """Coordinates with few binary digits. Their inner products are exact, even in single precision."""
    shape = (max(_SIZES), dim)
    if layout == "whole":
        return rng.integers(-2, 3, shape).astype(float)
    if layout == "corners":
        return rng.integers(0, 2, shape).astype(float)
    if layout in ("line", "plane"):
        points, index = np.zeros(shape), np.arange(shape[0])
        steps = np.stack(np.divmod(index, 7), axis=1) if layout == "plane" and dim > 1 else index[:, None]
        points[:, rng.permutation(dim)[: steps.shape[1]]] = steps * rng.integers(4, 8) / 8
        return points
    cloud = np.round(rng.normal(size=shape) * 16) / 16
    return np.abs(cloud) if layout == "positive" else cloud


def _random_object(objects: Objects, rng: np.random.Generator, unit: float) -> Any:
    if objects.kind == "labels":
        return "abcd"[rng.integers(4)]
    if objects.kind == "strings":
        return "".join(rng.choice(list("abc"), rng.integers(1, 9)))
    if objects.kind == "sets":
        return unit * rng.integers(-3, 4, (rng.integers(1, 4), objects.width or 2)).astype(float)
    import networkx

    return networkx.gnp_random_graph(int(rng.integers(1, 7)), 0.5, seed=int(rng.integers(2**16)))


def _choice(options: Sequence[T]) -> st.SearchStrategy[T]:
    """One of 2ⁿ options, shrinking to the first.

    It draws booleans alone. Any other draw lets Hypothesis mix in constants from the modules that happen to be
    loaded, which it caches on disk: the examples would then change from run to run, and leave files behind.
    """
    bits = st.tuples(*[st.booleans()] * (len(options).bit_length() - 1))
    return bits.map(lambda drawn: options[sum(bit << place for place, bit in enumerate(reversed(drawn)))])


def spaces(domain: Domain, dim: int | None) -> dict[int, Space]:
    """The domain in each dimension that is tried."""
    fixed = domain.dim if dim is None else whole_number("dim", dim)
    widths = [fixed] if fixed else [domain.min_dim + extra for extra in _EXTRA_DIMENSIONS]
    return {width: Space(domain, width) for width in widths}


def point_sets(
    dim: int | None = None, domain: str | Domain = "R^d", *, max_points: int = 48
) -> st.SearchStrategy[Points]:
    """Arrays (n, dim) of points of the domain: clouds, lattices and corners of cubes, at scales from 2⁻¹⁶ to 2¹⁶.

    Without a dimension, here or in the domain, the four that are tried are the least one and 1, 2 and 15 more.
    Examples shrink to few points, with small whole coordinates.
    """
    sizes = [min(size, whole_number("max_points", max_points)) for size in _SIZES]
    return st.builds(
        Space.draw,
        _choice(list(spaces(parse_domain(domain), dim).values())),
        _choice(sizes),
        _choice([2.0**exponent for exponent in _EXPONENTS]),
        _choice(_LAYOUTS),
        _choice(range(2**10)),
    ).filter(len)
