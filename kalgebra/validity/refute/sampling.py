"""Exact rational points of a domain, spheres included."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp

from kalgebra.errors import DomainError
from kalgebra.symbolic.domains import Ball, Domain, Interval, Sphere

Point = tuple[Any, ...]
Rounding = Callable[[Fraction], Fraction]
ZERO = Fraction(0)


def to_grid(step: Fraction) -> Rounding:
    return lambda t: round(t / step) * step


def to_digits(digits: int) -> Rounding:
    """Round to so many significant decimal digits."""
    return lambda t: t and to_grid(power_of_ten(t) / 10 ** (digits - 1))(t)


def power_of_ten(t: Fraction) -> Fraction:
    """The largest power of ten up to |t|, for t ≠ 0."""
    return Fraction(10) ** math.floor(math.log10(abs(t.numerator)) - math.log10(t.denominator) + 1e-12)


@dataclass(frozen=True)
class Side:
    """A coordinate's range, with rational ends that lie within the true ones. None is an infinite end."""

    low: Fraction | None
    high: Fraction | None
    left_open: bool
    right_open: bool

    @staticmethod
    @lru_cache(maxsize=256)
    def of(interval: Interval) -> Side:
        def inward(end: sp.Expr, sign: int) -> Fraction | None:
            if end.is_infinite:
                return None
            if end.is_Rational:
                return Fraction(end.p, end.q)
            near = to_digits(12)(Fraction(str(end.evalf(30))))
            return near + sign * power_of_ten(near) / 10**11

        return Side(inward(interval.low, 1), inward(interval.high, -1), interval.left_open, interval.right_open)

    def __contains__(self, t: Fraction) -> bool:
        above = self.low is None or (t > self.low if self.left_open else t >= self.low)
        return above and (self.high is None or (t < self.high if self.right_open else t <= self.high))

    @cached_property
    def middle(self) -> Fraction:
        """A number well inside."""
        if self.low is None or self.high is None:
            return self.low + 1 if self.low is not None else ZERO if self.high is None else self.high - 1
        width = self.high - self.low
        return to_grid(power_of_ten(width) / 10)(self.low + width / 2) if width else self.low

    @cached_property
    def simplest(self) -> Fraction:
        """0 if it is inside, or else a plain number near the end that is nearest to 0."""
        near = self.high if self.high is not None and self.high <= 0 else self.low
        options = [] if near is None else [Fraction(t) for t in (math.ceil(near), math.floor(near) + 1, near - 1)]
        return next(t for t in (ZERO, *options, self.middle) if t in self)


class Space:
    """The points of a domain that have `dim` columns, followed by `padding` zeros that the search need not see."""

    def __init__(self, domain: Domain, dim: int, padding: int = 0) -> None:
        self.dim, self.padding = dim, padding
        uniform = all(constraint.columns is None for constraint in domain.constraints)
        self.sides = (
            [Side.of(domain.interval(0))] * dim if uniform else [Side.of(domain.interval(i)) for i in range(dim)]
        )
        self.spheres, self.balls = (
            [list(c.columns or range(dim)) for c in domain.constraints if isinstance(c.region, kind)]
            for kind in (Sphere, Ball)
        )

    @cached_property
    def origin(self) -> Point:
        """A plain point to lay patterns around. On a sphere it is the last axis, so that the first ones are tangent."""
        point = [side.simplest for side in self.sides]
        for columns in self.balls:
            for i in columns:
                point[i] = point[i] and self.sides[i].middle / len(columns)
        for columns in self.spheres:
            point[columns[-1]] = Fraction(1 if Fraction(1, 2) in self.sides[columns[-1]] else -1)
        return tuple(point)

    def snap(self, near: Sequence[Fraction | float], rounding: Rounding = Fraction) -> Point | None:
        """A rounded point of the domain close to the given one, or None if that falls outside."""
        given = [Fraction(t) for t in near[: self.dim]]
        point = [rounding(t) for t in given]
        for columns in self.spheres:
            for i, t in zip(columns, _onto_sphere([given[i] for i in columns], rounding), strict=True):
                point[i] = t
        inside = all(t in side for t, side in zip(point, self.sides, strict=True))
        if not inside or any(sum(point[i] ** 2 for i in columns) >= 1 for columns in self.balls):
            return None
        if any(sum(point[i] ** 2 for i in columns) != 1 for columns in self.spheres[:-1]):
            return None
        return (*point, *[ZERO] * self.padding)

    def place(self, centre: Sequence[Fraction], scale: Fraction, offsets: Iterator[Sequence[Any]]) -> Iterator[Point]:
        """The distinct points centre + scale·offset that lie in the domain. A short offset moves the first columns."""
        seen = set()
        for offset in offsets:
            moved = [c + scale * t if t else c for c, t in itertools.zip_longest(centre, offset, fillvalue=0)]
            if (point := self.snap(moved)) is not None and point not in seen:
                seen.add(point)
                yield point

    def random_point(self, generator: random.Random) -> Point | None:
        point = []
        for side in self.sides:
            t = generator.gauss(0, 2)
            if side.low is not None and side.high is not None:
                point.append(side.low + (side.high - side.low) * Fraction(generator.randint(0, 1000), 1000))
            else:
                step = to_grid(Fraction(1, 100))(Fraction(t))
                point.append(step if side.low is side.high else side.middle + (abs(step) - 1) * _inward(side))
        for columns in self.spheres + self.balls:
            length = math.hypot(*(point[i] for i in columns)) or 1
            radius = 1 if columns in self.spheres else generator.random() ** (1 / len(columns))
            for i in columns:
                point[i] = to_digits(3)(point[i] * Fraction(radius / length))
        return self.snap(point)


def _inward(side: Side) -> int:
    return 1 if side.low is not None else -1


def _onto_sphere(point: list[Fraction], rounding: Rounding) -> list[Fraction]:
    """Round in stereographic coordinates, whose rational points are the sphere's rational points."""
    pole = max(reversed(range(len(point))), key=lambda i: abs(point[i]))
    plane = [rounding(t / (1 + abs(point[pole]))) if t and i != pole else ZERO for i, t in enumerate(point)]
    squared = sum(t * t for t in plane if t)
    image = [t and 2 * t / (1 + squared) for t in plane]
    image[pole] = Fraction(1 - squared) / (1 + squared) * (-1 if point[pole] < 0 else 1)
    return image


def sample(domain: Domain, n: int, dim: int | None = None, seed: int = 0) -> list[Point]:
    """n random points of a numeric domain, as tuples of Fractions. `dim` chooses among the dimensions of R^d."""
    space = Space(domain, domain.with_dim(dim).min_dim if dim else domain.min_dim)
    generator = random.Random(seed)
    attempts = (space.random_point(generator) for _ in range(200 * n if domain.is_numeric else 0))
    points = list(itertools.islice(filter(None, attempts), n))
    if len(points) < n:
        raise DomainError(f"Cannot draw rational points from {domain}. Give a domain of numbers with some room in it.")
    return points


def small_offsets(dim: int, signed: bool = True) -> Iterator[tuple[int, ...]]:
    """Every vector of whole numbers, shortest first, and the positive ones first among equals."""

    def with_norm(columns: int, squared: int) -> Iterator[tuple[int, ...]]:
        if squared == 0:
            yield (0,) * columns
            return
        root = math.isqrt(squared)
        for size in reversed(range(root + 1)) if columns > 1 else [root] if root * root == squared else []:
            for t in (size, -size) if signed and size else (size,):
                yield from ((t, *rest) for rest in with_norm(columns - 1, squared - size * size))

    for n in itertools.count():
        yield from sorted(with_norm(dim, n if dim > 1 else n * n), key=lambda offset: sum(t < 0 for t in offset))
