"""Strategies on irregular points: random clouds at many scales and offsets, and descent on the least eigenvalue."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from kalgebra.validity.refute import floats
from kalgebra.validity.refute.hunt import Candidate, Hunt
from kalgebra.validity.refute.sampling import Space


def _draw(hunt: Hunt, space: Space, generator: np.random.Generator, count: int, size: int, wide: float) -> np.ndarray:
    """`count` clouds of `size` points, each with a scale, an offset and a shape of its own.

    A share `wide` of them ignores the kernel's scales.
    """
    hunt.work.spend(300 + 0.2 * count * size * space.dim)

    def some(share: float) -> np.ndarray:
        return generator.random((count, 1, 1)) < share

    def magnitudes() -> np.ndarray:
        near = generator.choice(hunt.scales, count) + generator.normal(-0.3, 1.7, count)
        return np.exp2(np.where(some(wide), generator.normal(0, 12, (count, 1, 1)), near[:, None, None]))

    shape = (count, size, space.dim)
    offsets = np.where(some(0.5), generator.normal(size=shape), generator.uniform(-1.7, 1.7, shape))
    offsets = np.where(some(0.2), np.round(offsets * 1.5) + generator.normal(0, 1e-3, shape), offsets)
    if not hunt.kernel.isotropic:  # Histograms with uneven bins, and columns on scales of their own.
        offsets = np.where(some(0.25), np.sign(offsets) * np.exp(generator.normal(0, 2, shape)), offsets)
        stretch = np.exp2(generator.choice(hunt.scales, (count, 1, space.dim)) - np.mean(hunt.scales))
        offsets *= np.where(some(0.3), stretch * np.exp(generator.normal(0, 1.5, (count, 1, space.dim))), 1)
    centres = np.array([[floats.as_float(t) for t in centre] for centre in hunt.centres(space)])
    centres = centres[generator.integers(len(centres), size=count)][:, None]
    if not hunt.kernel.stationary:
        centres = centres + some(0.4) * magnitudes() * generator.normal(0, 2, (count, 1, space.dim))
    clouds = centres + magnitudes() * offsets / np.sqrt(space.dim)
    if not any(side.left_open and side.low is not None for side in space.sides):  # Some points sit on the boundary.
        clouds = np.where(some(0.3), np.clip(clouds, *floats.bounds(space)), clouds)
    return floats.fold(space, clouds)


def _spaces(hunt: Hunt, *dimensions: int) -> list[Space]:
    return list(dict.fromkeys(map(hunt.space, hunt.dimensions(*dimensions))))


def small_clouds(hunt: Hunt) -> Iterator[Candidate]:
    """Many random Gram matrices of a few points."""
    generator = np.random.default_rng(hunt.seed)
    for (size, count), space in itertools.product(((3, 300), (6, 150), (16, 40)), _spaces(hunt, 1, 2, 3, 6)):
        yield from floats.from_clouds(hunt, space, _draw(hunt, space, generator, count, size, 0.3))


def large_clouds(hunt: Hunt) -> Iterator[Candidate]:
    """Fewer and larger ones, in more dimensions."""
    generator = np.random.default_rng([hunt.seed, 1])
    for space in _spaces(hunt, 1, 2, 3, 5, 10, 24):
        yield from floats.from_clouds(hunt, space, _draw(hunt, space, generator, 16, 64, 0.1))


def _spread(hunt: Hunt, cloud: np.ndarray, size: int) -> np.ndarray:
    """Points of a cloud that keep away from one another: each is the furthest from those before it."""
    hunt.work.spend(size * (10 + 0.004 * cloud.size))
    chosen, distances = [0], np.full(len(cloud), np.inf)
    for _ in range(size - 1):
        distances = np.minimum(distances, ((cloud - cloud[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(distances.argmax()))
    return cloud[chosen]


def even_clouds(hunt: Hunt) -> Iterator[Candidate]:
    """Hundreds of evenly spread points. On a sphere they expose a negative Gegenbauer coefficient."""
    generator = np.random.default_rng([hunt.seed, 2])
    for size, space in itertools.product((100, 320), _spaces(hunt, 1, 2, 3, 4, 7)):
        if hunt.curved:
            clouds = _spread(hunt, floats.fold(space, generator.normal(size=(12 * size, space.dim))), size)[None]
        elif hunt.kernel.stationary and hunt.uniform and not hunt.domain.constraints:
            return  # Lattices do better there.
        else:
            unit = _spread(hunt, generator.uniform(-1, 1, (8 * size, space.dim)), size)
            radii = np.exp2(np.add.outer(hunt.scales, [-1, 0.5, 2, 4])).reshape(-1, 1, 1)
            clouds = floats.fold(space, floats.lay(space, radii * unit))
        yield from floats.from_clouds(hunt, space, clouds)


def descent(hunt: Hunt, round_number: int = 0) -> Iterator[Candidate]:
    """Move the points of random clouds down the gradient of their least eigenvalue."""
    generator = np.random.default_rng([hunt.seed, 3, round_number])
    sizes = ((4, 40), (8, 20), (20, 6)) if round_number % 2 == 0 else ((12, 12), (40, 3))
    for (size, count), space in itertools.product(sizes, _spaces(hunt, 1, 2, 3 + round_number % 6)):
        clouds = _draw(hunt, space, generator, count, size, 0.1)
        matrices = floats.grams(hunt, space, clouds)
        spectra = floats.Spectra(hunt, matrices)
        least, directions = spectra.least, spectra.directions()
        steps = 0.2 * clouds.std(axis=1).max(axis=1)[:, None, None]
        for _ in range(16):
            moved = floats.fold(space, clouds - steps * _slope(hunt, space, clouds, directions, 1e-4 * steps))
            spectra = floats.Spectra(hunt, floats.grams(hunt, space, moved))
            better = spectra.least < least
            clouds[better], least[better] = moved[better], spectra.least[better]
            directions[better] = spectra.directions()[better]
            steps *= np.where(better, 1.3, 0.5)[:, None, None]
        yield from floats.from_clouds(hunt, space, clouds)


def _slope(hunt: Hunt, space: Space, clouds: np.ndarray, directions: np.ndarray, nudge: np.ndarray) -> np.ndarray:
    """The gradient of cᵀKc in the points, by central differences, scaled to a largest entry of 1."""
    slope = np.zeros_like(clouds)
    with np.errstate(all="ignore"):
        for column in range(min(space.dim, 16)):
            shift = nudge * (np.arange(space.dim) == column)
            ahead, behind = (
                floats.evaluate(hunt, space, floats.fold(space, clouds + sign * shift)[:, :, None], clouds[:, None])
                for sign in (1, -1)
            )
            slope[:, :, column] = directions * (np.nan_to_num(ahead - behind) @ directions[:, :, None])[:, :, 0]
        return np.nan_to_num(slope / np.abs(slope).max(axis=(1, 2), keepdims=True))


def endless(hunt: Hunt) -> Iterator[Candidate]:
    """Fresh clouds and descents, for as long as the budget lasts or until it is plain that they do not help."""
    for round_number in range(1, int(3 * hunt.effort) + 1):
        generator = np.random.default_rng([hunt.seed, 4, round_number])
        for space in _spaces(hunt, 1, 2, 2 + round_number % 9):
            yield from floats.from_clouds(hunt, space, _draw(hunt, space, generator, 1500, 3, 0.6))
            yield from floats.from_clouds(hunt, space, _draw(hunt, space, generator, 40, 32, 0.3))
        yield from descent(hunt, round_number)
