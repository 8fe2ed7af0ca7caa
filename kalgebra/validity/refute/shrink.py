"""Make a counterexample easy to check by hand: few points, small whole numbers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from flint import arb, arb_mat

from kalgebra.symbolic.nodes import d
from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.refute.certify import is_negative, quadratic_form
from kalgebra.validity.refute.hunt import Candidate, Hunt, submatrix
from kalgebra.validity.refute.sampling import Point, Space, power_of_ten, to_digits, to_grid

FEW_POINTS = 40
"""Up to this many points, each is tried for removal."""
_HANDFUL = 8
_MOST_SUBSETS = 200


def shrink(hunt: Hunt, found: Candidate) -> Iterator[Candidate]:
    """Ever plainer candidates. Running out of work midway loses none of those already given."""
    used = [i for i, column in enumerate(zip(*found.points, strict=True)) if any(column)]
    zeros_are_idle = hunt.domain.dim is None and hunt.kernel.isotropic and not hunt.kernel.expr.has(d)
    if zeros_are_idle and hunt.domain.min_dim <= len(used) < len(found.points[0]):
        found = replace(found, points=[tuple(point[i] for i in used) for point in found.points])
        yield found
    if len(found.points) > FEW_POINTS:
        if max(map(abs, found.coefficients)) > 10**9:
            yield _with_whole_coefficients(hunt, found)
        return
    if (fewer := _fewest_points(hunt, found.points, found.bits)) is None:
        return
    yield _with_whole_coefficients(hunt, fewer)
    if hunt.domain.is_numeric and len(fewer.points) <= 2 * _HANDFUL:
        plainer = _plainest_points(hunt, fewer)
        fewer = _fewest_points(hunt, sorted(plainer.points, key=_reading_order), found.bits) or plainer
        yield _with_whole_coefficients(hunt, fewer)


def _fewest_points(hunt: Hunt, points: Sequence[Point], bits: int) -> Candidate | None:
    gram = hunt.gram(points, bits)

    def attempt(chosen: Sequence[int]) -> list[int] | None:
        return hunt.direction(submatrix(gram, chosen), bits)

    if (direction := attempt(range(len(points)))) is None:
        return None
    kept = list(range(len(direction)))
    # The factorisation stops at the first point that breaks it, so every smaller witness holds that last point.
    sizes = itertools.takewhile(lambda size: math.comb(len(kept) - 1, size) <= _MOST_SUBSETS, range(len(kept) - 1))
    for subset in itertools.chain.from_iterable(itertools.combinations(kept[:-1], size) for size in sizes):
        if (found := attempt([*subset, kept[-1]])) and len(found) > len(subset):
            return Candidate([points[i] for i in (*subset, kept[-1])], found, bits)
    for i in kept[:-1]:
        rest = [j for j in kept if j != i]
        if i in kept and (found := attempt(rest)):
            kept, direction = rest[: len(found)], found
    return Candidate([points[i] for i in kept], direction, bits)


def _length(t: Fraction) -> float:
    """How hard a number is to write down."""
    decimal = 10 ** t.denominator.bit_length() % t.denominator == 0
    digits = math.log2(1 + abs(t.numerator)) + math.log2(t.denominator) * (0.5 if decimal else 1)
    return digits + 0.7 * (t < 0) + 2 * (t.denominator > 1) + 1


def difficulty(points: Sequence[Point], coefficients: Sequence[Fraction | int]) -> float:
    """The labour of checking a witness by hand."""
    return len(points) * (4 * len(points) + _total_length([*points, tuple(map(Fraction, coefficients))]))


def _total_length(points: Sequence[Point]) -> float:
    return sum(_length(t) for point in points for t in point)


def _reading_order(point: Point) -> tuple[Fraction, ...]:
    return tuple(reversed(point))


def _plainest_points(hunt: Hunt, found: Candidate) -> Candidate:
    """Take each change of the points that makes them plainer and keeps the matrix indefinite."""
    spaces = lru_cache(lambda dim: Space(hunt.domain, dim))
    tried = set()
    for _ in range(3):
        before = found
        for move in (_drop_columns, _translate, _rescale, _round_all, _round_each):
            for proposal in move(hunt, lambda: found.points):  # noqa: B023 - each move reads the current points
                points = tuple(map(tuple, proposal))
                hunt.work.spend(10 * len(points) * len(points[0]))
                if points in tried or len(set(points)) < len(points):
                    continue
                tried.add(points)
                snapped = [point for point in map(spaces(len(points[0])).snap, points) if point]
                if len(snapped) == len(points) and _total_length(snapped) < _total_length(found.points):
                    found = next(hunt.propose(snapped, found.bits), found)
        if found is before:
            break
    return found


Current = Callable[[], Sequence[Point]]
Proposals = Iterator[Sequence[Sequence[Fraction]]]


def _drop_columns(hunt: Hunt, points: Current) -> Proposals:
    for column in reversed(range(len(points()[0]) if hunt.domain.dim is None else 0)):
        if len(points()[0]) > hunt.domain.min_dim:
            yield [point[:column] + point[column + 1 :] for point in points()]


def _translate(hunt: Hunt, points: Current) -> Proposals:
    for origin in ([min(column) for column in zip(*points(), strict=True)], *points()[:_HANDFUL]):
        yield [[t - o for t, o in zip(point, origin, strict=True)] for point in points()]
    yield [[-t for t in point] for point in points()]


def _rescale(hunt: Hunt, points: Current) -> Proposals:
    values = [t for point in points() for t in point if t]
    if values:
        unit = Fraction(math.gcd(*(t.numerator for t in values)), math.lcm(*(t.denominator for t in values)))
        whole = [[t / unit for t in point] for point in points()]
        for step in (1, Fraction(1, 2), 2, Fraction(1, 10), power_of_ten(unit) * 10, power_of_ten(unit)):
            yield [[t * step for t in point] for point in whole]


def _round_all(hunt: Hunt, points: Current) -> Proposals:
    spread = max(max(column) - min(column) for column in zip(*points(), strict=True)) or Fraction(1)
    space = Space(hunt.domain, len(points()[0]))
    grids = [to_grid(power_of_ten(spread) / divisor) for divisor in (1, 2, 5, 10, 20, 100)]
    for rounding in (*grids, to_digits(1), to_digits(2)):
        yield [space.snap(point, rounding) or point for point in points()]


def _round_each(hunt: Hunt, points: Current) -> Proposals:
    count, dim = len(points()), len(points()[0])
    for i, column in itertools.product(range(count if count * dim <= 4 * _HANDFUL else 0), range(dim)):
        if i < len(points()) and (t := points()[i][column]) not in (0, 1):
            rounded = (power_of_ten(t), to_digits(1)(t / 2), to_digits(1)(t), to_digits(2)(t))
            for plain in (0, 1, -1, 2, math.floor(t), math.ceil(t), *rounded):
                changed = [list(point) for point in points()]
                if i < len(changed):
                    changed[i][column] = Fraction(plain)
                    yield changed


def _with_whole_coefficients(hunt: Hunt, found: Candidate) -> Candidate:
    count = len(found.points)
    if count > FEW_POINTS:

        def holds(coefficients: Sequence[int]) -> bool:
            return is_negative(quadratic_form(hunt.kernel, found.points, coefficients, hunt.work))

        return _without_zeros(found, round_direction(found.coefficients, hunt.centred, holds, small=False))
    gram = hunt.gram(found.points, found.bits)
    matrix = arb_mat([[gram[max(i, j)][min(i, j)] for j in range(count)] for i in range(count)])

    def negative(coefficients: Sequence[int]) -> bool:
        hunt.work.spend(10 + count**2 / 4)
        row = arb_mat([[arb(c) for c in coefficients]])
        return is_negative((row * matrix * row.transpose())[0, 0])

    with working_precision(found.bits + 64):
        smallest = next(filter(negative, _small_vectors(count, hunt.centred)), None)
        return _without_zeros(found, smallest or round_direction(_deepest(hunt, found, gram), hunt.centred, negative))


def _deepest(hunt: Hunt, found: Candidate, gram: Sequence[Sequence[arb]]) -> list[int]:
    """The direction that survives the widest ridge. It is near the least eigenvector, and bears the most rounding."""
    best, low, high = list(found.coefficients), 0, found.bits
    while high - low > 1:
        margin = (low + high) // 2
        if direction := hunt.direction(gram, found.bits, margin):
            best, low = direction, margin
        else:
            high = margin
    return best + [0] * (len(gram) - len(best))


def _without_zeros(found: Candidate, coefficients: Sequence[int]) -> Candidate:
    kept = [i for i, c in enumerate(coefficients) if c]
    divisor = math.gcd(*coefficients) * (1 if coefficients[kept[0]] > 0 else -1)
    return Candidate([found.points[i] for i in kept], [coefficients[i] // divisor for i in kept], found.bits)


@lru_cache
def _small_vectors(count: int, centred: bool) -> list[tuple[int, ...]]:
    """Vectors of small whole numbers, shortest first; and last, the highest finite difference."""
    reach = {1: 1, 2: 5, 3: 4, 4: 3, 5: 2, 6: 1}.get(count, 0)
    entries = [t for t in range(reach, -reach - 1, -1) if t]
    vectors = [c for c in itertools.product(entries, repeat=count) if c[0] > 0 and not (centred and sum(c) != 0)]
    difference = tuple((-1) ** i * math.comb(count - 1, i) for i in range(count))
    return [*sorted(vectors, key=lambda c: sum(t * t for t in c)), *([difference] if count > 1 else [])]


def round_direction(
    direction: Sequence[int], centred: bool, holds: Callable[[Sequence[int]], bool], small: bool = True
) -> list[int]:
    """The shortest rounding of a direction that still `holds`, or the direction itself."""
    largest = max(map(abs, direction))

    def scaled(top: int) -> list[int]:
        quotients = [divmod(2 * c * top + largest, 2 * largest) for c in direction]
        rounded = [quotient for quotient, _ in quotients]
        if centred and (excess := sum(rounded)):  # Correct the entries that rounding moved furthest that way.
            for i in sorted(range(len(rounded)), key=lambda i: quotients[i][1] * excess)[: abs(excess)]:
                rounded[i] -= 1 if excess > 0 else -1
        return rounded

    def works(top: int) -> bool:
        return any(rounded := scaled(top)) and not (centred and sum(rounded) != 0) and holds(rounded)

    for top in (*range(1, 21), 25, 30, 40, 50, 70, 100, 200, 500) if small else ():
        if works(top):
            return scaled(top)
    low, high = 2, (most := int(largest.bit_length() * math.log10(2)) + 1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if works(10**middle) else (middle, high)
    return scaled(10**high) if high < most else list(direction)
