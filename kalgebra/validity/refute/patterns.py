"""Strategies on exact points at high precision, which see violations far below the rounding error of floats."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from flint import arb

from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.refute.factorise import negative_toeplitz_direction
from kalgebra.validity.refute.hunt import Candidate, Hunt
from kalgebra.validity.refute.objects import examples
from kalgebra.validity.refute.sampling import Point, Space, power_of_ten, small_offsets, to_digits, to_grid

_ONE = Fraction(1)
_WIDE_STEPS = [
    Fraction(10) ** (sign * digits) for digits in (2, 3, 4, 5, 7, 10, 15, 21, 30, 45, 75) for sign in (-1, 1)
]


def pattern(space: Space, centre: Point, scale: Fraction, offsets: Iterable[Sequence[Any]], count: int) -> list[Point]:
    """The first points of a pattern that fall in the domain."""
    return list(itertools.islice(space.place(centre, scale, itertools.islice(offsets, 4 * count)), count))


def small_points(space: Space, scale: Fraction, count: int) -> list[Point]:
    """The plainest points of the space, in multiples of `scale`. On a sphere, the axes come first."""
    width = min(space.dim, 12)
    if space.spheres and scale == 1:
        axes = [[sign * (i == j) for j in range(width)] for sign in (1, -1) for i in range(width)]
        centre = tuple(0 if i in space.spheres[0] else t for i, t in enumerate(space.origin))
        poles = pattern(space, centre, _ONE, axes, count)
        return list(dict.fromkeys(poles + pattern(space, space.origin, _ONE, small_offsets(width), count)))[:count]
    signed = any(t - scale in side for t, side in zip(space.origin, space.sides, strict=True))
    return pattern(space, space.origin, scale, small_offsets(width, signed), count)


def _unit(space: Space) -> Fraction:
    """1, or a fraction of the domain's width if whole numbers would not fit."""
    side = space.sides[0]
    if side.low is None or side.high is None or side.high - side.low > 3 or space.spheres:
        return _ONE
    return to_digits(1)((side.high - side.low) / 2) / (1 if side.low >= 0 and not side.left_open else 2) or _ONE


def first_look(hunt: Hunt) -> Iterator[Candidate]:
    """The diagonal, pairs and triples among a handful of small whole numbers."""
    for space in dict.fromkeys(map(hunt.space, hunt.dimensions(1, 2))):
        points = small_points(space, _unit(space), 4 if space.dim == 1 else 6)
        if space.dim == 1:
            points = sorted(points, key=lambda point: point[0] < 0)
        yield from hunt.propose(points, 96)


def small_numbers(hunt: Hunt) -> Iterator[Candidate]:
    """The ends of the domain, then more small multiples of 1, of simple fractions, and of the kernel's own scales."""
    spaces = list(dict.fromkeys(map(hunt.space, hunt.dimensions(1, 2, 3))))

    def steps() -> Iterator[Fraction]:
        yield from (_unit(spaces[0]) / divisor for divisor in (1, 2, 4, 10))
        for octave in hunt.scales:
            if not -1 <= octave <= 1:
                yield from (to_digits(1)(Fraction(2) ** (octave - lower)) for lower in (0, 2))

    for space in spaces:
        yield from hunt.propose(list(filter(None, map(space.snap, hunt.centres(space)))), 128)
    for step in steps():
        for space in spaces:
            yield from hunt.propose(small_points(space, step, 9 if space.dim == 1 else 19), 128)


def _directions(hunt: Hunt) -> Iterator[tuple[Space, list[int]]]:
    """Lines to follow: an axis and, unless rotations change nothing, the other axes and two slanted lines."""
    yield hunt.space(1), [1]
    space = hunt.space(2)
    if space.dim - hunt.curved > 1 and not hunt.kernel.isotropic:
        if not hunt.uniform:
            yield from ((space, [0] * column + [1]) for column in hunt.named_columns(space, 24) if column)
        yield space, [1] * space.dim
        yield space, [(-1) ** i * (i % 3 + 1) for i in range(space.dim)]


def _line(space: Space, centre: Point, step: Fraction, direction: list[int], count: int) -> list[Point]:
    """Equally spaced points from the centre: onwards if there is room, or else to both sides."""
    onwards = pattern(space, centre, step, ([i * t for t in direction] for i in range(count + 1)), count)
    if len(onwards) == count:
        return onwards
    return sorted(pattern(space, centre, step, ([i * t for t in direction] for (i,) in small_offsets(1)), count))


def _along_line(hunt: Hunt, space: Space, points: list[Point], bits: int) -> Iterator[Candidate]:
    if len(points) < 2 or not hunt.kernel.stationary or space.spheres:
        yield from hunt.propose(points, bits)
        return
    count = len(points)
    hunt.work.spend(count * (hunt.kernel.cost(space.dim, bits) + 20) + count**2 * (0.3 + (bits / 600) ** 1.6))
    with working_precision(bits + 64):
        lags: list[arb] = [hunt.kernel.value(points[0], point) for point in points]
        direction = negative_toeplitz_direction(lags, hunt.centred, bits)
    if direction:
        yield Candidate(points[: len(direction)], direction, bits)


def _lines(hunt: Hunt, steps: Sequence[Fraction], count: int, bits: int, centres: int) -> Iterator[Candidate]:
    for space, direction in _directions(hunt):
        for centre, step in itertools.product(hunt.centres(space)[:centres], dict.fromkeys(steps)):
            hunt.work.spend(15 * count * space.dim)
            extra = min(count, 8) * max(0, step.denominator.bit_length() - step.numerator.bit_length())
            yield from _along_line(hunt, space, _line(space, centre, step, direction, count), bits + extra)


def _steps(hunt: Hunt, octaves: Iterable[float]) -> list[Fraction]:
    return [
        to_digits(2 if octave % 1 else 1)(Fraction(2.0 ** (scale + octave)))
        for octave in octaves
        for scale in hunt.scales
    ]


def short_lines(hunt: Hunt) -> Iterator[Candidate]:
    """A few equally spaced points at every scale: finite differences, which expose a negative Taylor coefficient."""
    yield from _lines(hunt, _steps(hunt, (-2, -4, 0)), 14, 192, 10)
    yield from _lines(hunt, _WIDE_STEPS, 12 if hunt.kernel.stationary else 6, 192, 2)


def squares(hunt: Hunt) -> Iterator[Candidate]:
    """The corners of a square and of a cube at every scale: mixed differences, which no line can show."""
    for dim in () if hunt.kernel.isotropic and hunt.kernel.stationary else hunt.dimensions(2, 3):
        space, corners = hunt.space(dim), list(itertools.product((0, 1), repeat=dim))
        for centre, step in itertools.product(hunt.centres(space)[:2] if dim > 1 else (), _WIDE_STEPS):
            hunt.work.spend(100 * space.dim)
            yield from hunt.propose(pattern(space, centre, step, corners, 8), 128 + 4 * step.denominator.bit_length())


def long_lines(hunt: Hunt) -> Iterator[Candidate]:
    """Longer stencils, for a high Taylor coefficient or a spectrum that turns negative far out."""
    if hunt.kernel.stationary and not hunt.curved:
        yield from _lines(hunt, _steps(hunt, (-1, -2, -2.5, -3, -3.5, -4, -5, -7)), 48, 384, 1)
        yield from _lines(hunt, _steps(hunt, (-3, -3.5, -4, -5)), 140, 640, 1)
    else:
        yield from _lines(hunt, _steps(hunt, (-3, -6, -1)), 36, 512, 2)


def longest_lines(hunt: Hunt) -> Iterator[Candidate]:
    if hunt.kernel.stationary and not hunt.curved:
        yield from _lines(hunt, _steps(hunt, (-4, -4.5, -5, -6)), int(400 * hunt.effort**0.25), 1500, 1)
    else:
        yield from _lines(hunt, _steps(hunt, (-4, -7)), int(72 * hunt.effort**0.25), 1200, 1)


def geometric_lines(hunt: Hunt) -> Iterator[Candidate]:
    """Points in geometric progression, which crowd an end of the domain or run out to infinity."""
    if hunt.kernel.stationary or hunt.curved:
        return
    space = hunt.space(1)
    ends = [tuple(side.low or 0 for side in space.sides), tuple(side.high or 0 for side in space.sides)]
    for centre, ratio in itertools.product(dict.fromkeys(ends), (2, 10, 10**4)):
        powers = [Fraction(ratio) ** i for (i,) in itertools.islice(small_offsets(1), 21)]
        offsets = [[sign * power] * space.dim for power in powers for sign in (1, -1)]
        yield from hunt.propose(pattern(space, centre, _ONE, offsets, 21), 384)


def circles(hunt: Hunt) -> Iterator[Candidate]:
    """Nearly regular polygons on a great circle, for a Fourier coefficient that is negative but tiny."""
    space = hunt.space(1)
    for columns, count in itertools.product(space.spheres[:1], (16, 44, 110)):
        corners = []
        for angle in (2 * math.pi * i / count for i in range(count)):
            corner = list(space.origin)
            corner[columns[0]], corner[columns[-1]] = Fraction(math.sin(angle)), Fraction(math.cos(angle))
            corners.append(space.snap(corner, to_grid(Fraction(1, 2 * count))))
        yield from hunt.propose(list(dict.fromkeys(filter(None, corners))), 128 + 3 * count)


def twin_clusters(hunt: Hunt) -> Iterator[Candidate]:
    """Two tiny stencils astride a corner of the kernel, such as the edge of its support or a sphere's antipode.

    A valid kernel is nowhere rougher than on its diagonal, and finite differences show it if it is.
    """
    space = hunt.space(1)
    for far, digits in itertools.product(hunt.corners, (2, 5, 12, 30, 80, 200)):
        step = Fraction(1, 10**digits) * power_of_ten(max(abs(a - b) for a, b in zip(far, space.origin, strict=True)))
        size = 5 if digits < 20 else 3
        points = [p for centre in (space.origin, far) for p in pattern(space, centre, step, small_offsets(1), size)]
        yield from hunt.propose(list(dict.fromkeys(points)), 128 + 7 * (size - 1) * digits)


def _patches(hunt: Hunt, sizes: dict[int, int], octaves: Sequence[int], bits: int) -> Iterator[Candidate]:
    generator = hunt.generator()
    for dim in hunt.dimensions(*sizes):
        space = hunt.space(dim)
        width, count = min(space.dim, dim if hunt.uniform else 12), sizes.get(dim, max(sizes.values()))
        if space.dim == 1:
            continue
        for centre, step in itertools.product(hunt.centres(space)[:2], _steps(hunt, octaves)):
            hunt.work.spend(30 * count * space.dim)
            offsets: Iterable[Sequence[Any]] = small_offsets(width, all(side.low != 0 for side in space.sides))
            if not hunt.uniform and width > 3:
                offsets = ([generator.randint(-3, 3) for _ in range(width)] for _ in itertools.count())
            yield from hunt.propose(pattern(space, centre, step, offsets, count), bits)


def small_patches(hunt: Hunt) -> Iterator[Candidate]:
    """Lattice points in several dimensions. With more points than a finite rank, they expose any negative square."""
    yield from _patches(hunt, {2: 25, 3: 27, 4: 33}, (-2, -12), 256)


def large_patches(hunt: Hunt) -> Iterator[Candidate]:
    yield from _patches(hunt, {2: 69, 3: 81, 5: 61, 8: 81}, (-2, -5), 384)
    if not hunt.kernel.isotropic:
        for dim in hunt.dimensions(4, 6):
            space = hunt.space(dim)
            for step in _steps(hunt, (-1, -8, 4)):
                corners = sorted(itertools.product((0, 1), repeat=dim), key=sum)
                yield from hunt.propose(pattern(space, space.origin, step, corners, 64), 256)


def recentred(hunt: Hunt, found: Candidate) -> Iterator[Candidate]:
    """From a witness against PD: its points and one more, or its points and a far copy with the opposite signs."""
    points, dim = list(found.points), len(found.points[0])
    space = Space(hunt.domain, dim)
    if len(points) <= 40:
        reach = to_digits(1)(max(abs(t) for point in points for t in point) or _ONE)
        extra = [space.origin, *(tuple(factor * t for t in points[-1]) for factor in (-1, 2))]
        extra += [(t + factor * reach, *points[0][1:]) for factor in (3, 100) for t in points[0][:1]]
        yield from hunt.propose(list(dict.fromkeys([*points, *filter(None, map(space.snap, extra))])), found.bits)


def among_objects(hunt: Hunt) -> Iterator[Candidate]:
    """Example objects in their columns and small numbers in the others: the plainest, then random choices."""
    space, generator = Space(hunt.domain, hunt.domain.min_dim), hunt.generator()
    pools = {column: examples(objects) for column, objects in hunt.domain.objects.items()}
    numbers = small_points(space, _ONE, 12) + list(filter(None, (space.random_point(generator) for _ in range(12))))
    if not numbers or not all(pools.values()):
        return

    def point(choose: Callable[[Sequence[Any]], Any]) -> Point:
        return tuple(choose(pools[column]) if column in pools else t for column, t in enumerate(choose(numbers)))

    for reach in (2, 3, 6, *[12, 26, 64, 256] * int(6 * hunt.effort)):
        drawn = [point(lambda pool, i=i: pool[min(i, len(pool) - 1)]) for i in range(min(reach, 26))]  # type: ignore[misc]
        if reach > 26 or space.dim > 1:
            drawn = drawn[:2] + [point(lambda pool, n=reach: generator.choice(pool[:n])) for _ in range(24)]  # type: ignore[misc]
        yield from hunt.propose(list(dict.fromkeys(drawn)), 128)


def asymmetric_pairs(hunt: Hunt, thorough: bool) -> Iterator[tuple[Point, Point]]:
    """Pairs at which to compare K(x, y) with K(y, x), plainest first."""
    generator = hunt.generator()
    for space in dict.fromkeys(map(hunt.space, hunt.dimensions(1, 2, 3))):
        points = small_points(space, _unit(space), 4) + list(filter(None, [space.random_point(generator)]))
        for column, objects in hunt.domain.objects.items():
            pool = examples(objects)
            rows = zip(itertools.cycle(points), pool[: 24 if thorough else 5])
            points = [(*point[:column], entry, *point[column + 1 :]) for point, entry in rows]
        yield from itertools.combinations(points, 2)
        if thorough and hunt.domain.is_numeric:
            for centre, step in itertools.product(hunt.centres(space), _steps(hunt, (0, -2, 2, -8, 8, 30))):
                offsets = ([Fraction(generator.randint(-30, 30), 10) for _ in centre] for _ in range(12))
                yield from itertools.pairwise(pattern(space, centre, step, offsets, 3))
