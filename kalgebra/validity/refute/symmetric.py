"""Strategies on large regular patterns: lattices, waves, and the shells that expose a limit on the dimension."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from kalgebra.validity.refute import designs, floats
from kalgebra.validity.refute.designs import Design
from kalgebra.validity.refute.hunt import Candidate, Hunt
from kalgebra.validity.refute.sampling import Space

_THINNED_POINTS = 450
_THINNED_ORBITS = 60


def _spacings(hunt: Hunt, low: float, high: float, per_octave: float) -> np.ndarray:
    """Lengths from 2^low to 2^high times each of the kernel's scales. They are short in binary."""
    octaves = np.add.outer(hunt.scales, np.arange(low, high, 1 / per_octave)).ravel()
    steps = 4 * max(per_octave, 1)
    mantissas, exponents = np.frexp(np.exp2(octaves))
    return np.unique(np.ldexp(np.round(mantissas * steps) / steps, exponents))


def grids(hunt: Hunt) -> Iterator[Candidate]:
    """Regular polygons, square grids and the corners of hypercubes, with a free coefficient at every point."""
    if hunt.curved:
        for count in (3, 4, 5, 6, 8, 12, 20, 40, 97):
            angles = 2 * np.pi * np.arange(count)[None, :, None] / count
            yield from floats.from_clouds(hunt, hunt.space(1), floats.lay(hunt.space(1), angles))
    shapes = [(24,), (4, 4), (2, 2, 2), (7, 7), (3, 3, 3), (2,) * 5, *([] if hunt.kernel.isotropic else [(2,) * 7])]
    for shape in shapes:
        if hunt.dimensions(len(shape)) == [len(shape)]:
            space = hunt.space(len(shape))
            points = designs.grid(shape) - (np.array(shape) - 1) // 2
            clouds = floats.lay(space, _spacings(hunt, -4, 3, 4 if len(points) < 60 else 1)[:, None, None] * points)
            if (fits := floats.inside(space, clouds)).any():
                yield from floats.from_clouds(hunt, space, clouds[fits])


def free_lattices(hunt: Hunt) -> Iterator[Candidate]:
    """Balls of lattice points with a free coefficient at each, in each plane, for kernels with too little symmetry."""
    if hunt.kernel.stationary and hunt.uniform:
        return
    for name, dim, most in (("A", 2, 130), ("Z", 2, 150), ("D*", 3, 170)):
        space, ball = hunt.space(dim), designs.lattice_ball(name, dim, False, most).points
        columns = list(dict.fromkeys([*hunt.named_columns(space, 4), *range(dim)]))
        for chosen in itertools.combinations(columns, dim) if hunt.dimensions(dim) == [dim] else ():
            points = np.zeros((len(ball), space.dim))
            points[:, chosen] = ball
            for spacings in np.array_split(_spacings(hunt, -3, 1, 10), 2 * len(hunt.scales))[::-1]:
                clouds = floats.lay(space, spacings[:, None, None] * points)
                if (fits := floats.inside(space, clouds)).any():
                    yield from floats.from_clouds(hunt, space, clouds[fits])


@dataclass(frozen=True)
class _Found:
    """An indefinite part of a design, with a coefficient for each point."""

    space: Space
    cloud: np.ndarray
    direction: np.ndarray


def _orbit_matrices(hunt: Hunt, space: Space, design: Design, spacings: np.ndarray, jitter: bool = False) -> np.ndarray:
    """For each spacing, the Gram matrix in an orthonormal basis of the vectors that are constant on orbits."""
    representatives, roots = design.representatives, np.sqrt(np.bincount(design.orbits))
    rows, columns = np.indices((len(roots), len(design.points))).reshape(2, -1)
    hunt.work.spend(200 + rows.size * (0.3 + 0.002 * space.dim + 0.004 * len(spacings)))
    cells = rows * len(roots) + design.orbits[columns]
    # Pairs in one cell of the matrix with equal moments are taken for images of one another, and evaluated once.
    keys = design.points[representatives] @ design.points.T
    if not hunt.kernel.isotropic:
        keys = keys + sum(np.pi**n * (design.points[representatives] ** n @ design.points.T**2) for n in (1, 2))
        keys = keys + np.e * np.sign(design.points[representatives]) @ np.sign(design.points.T)
    keys = np.round(keys.ravel() / (np.abs(keys).max() + 1), 9) + 4 * cells
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    used, where = np.unique([representatives[rows[first]], columns[first]], return_inverse=True)
    corners = [design.points.min(axis=0), design.points.max(axis=0)]  # They make every pattern slide as the whole.
    hunt.work.spend(0.03 * len(spacings) * (len(used) + len(first)) * space.dim)
    clouds = floats.lay(space, spacings[:, None, None] * np.vstack([design.points[used], *corners]))
    left, right = where.reshape(2, -1)
    values = floats.evaluate(hunt, space, clouds[:, left], clouds[:, right], jitter)
    values[~floats.inside(space, clouds[:, :-2])] = np.nan
    with np.errstate(all="ignore"):
        sums = np.add.reduceat(values * counts, np.flatnonzero(np.diff(cells[first], prepend=-1)), axis=1)
        return sums.reshape(len(spacings), len(roots), len(roots)) * roots[:, None] / roots


def _smallest_part(hunt: Hunt, space: Space, design: Design, spacings: np.ndarray) -> _Found | None:
    """The fewest whole orbits of a design that are indefinite at one of the spacings."""
    if len(design.points) < 2 or design.orbits.max() == 0:
        return None
    sizes = np.bincount(design.orbits)
    roots, matrices = np.sqrt(sizes), _orbit_matrices(hunt, space, design, spacings)
    if not (negative := floats.Spectra(hunt, matrices, roots).negative).any():
        return None
    spacings, matrices = spacings[negative], matrices[negative]
    jittered = _orbit_matrices(hunt, space, design, spacings, jitter=True)

    def indefinite(kept: np.ndarray, among: np.ndarray) -> np.ndarray:
        spectra = floats.Spectra(hunt, matrices[np.ix_(among, kept, kept)], roots[kept])
        real = spectra.beyond_rounding(jittered[np.ix_(among, kept, kept)]) & (spectra.least < -1e-10)
        return among[real][np.argsort(spectra.least[real], kind="stable")]

    kept = np.arange(len(sizes))
    if not len(among := indefinite(kept, np.arange(len(spacings)))):
        return None
    step = len(kept) // 2
    while step:  # The outer shells go first, by bisection, since a large ball has hundreds of them.
        if step < len(kept) and len(left := indefinite(kept[:-step], among)):
            kept, among = kept[:-step], left
        else:
            step //= 2
    for orbit in reversed(kept) if len(kept) <= _THINNED_ORBITS else ():
        if len(kept) > 1 and len(left := indefinite(kept[kept != orbit], among)):
            kept, among = kept[kept != orbit], left
    direction = np.zeros(len(sizes))
    direction[kept] = floats.Spectra(hunt, matrices[np.ix_(among[:1], kept, kept)], roots[kept]).directions()[0]
    chosen = np.isin(design.orbits, kept)
    cloud = floats.lay(space, spacings[among[0]] * design.points)
    return _Found(space, cloud[chosen], (direction / roots)[design.orbits[chosen]])


def _smallest_first(hunt: Hunt, findings: Iterable[_Found | None]) -> Iterator[Candidate]:
    for found in sorted(filter(None, findings), key=lambda found: len(found.cloud))[:3]:
        if len(found.cloud) <= _THINNED_POINTS:
            yield from floats.from_clouds(hunt, found.space, found.cloud[None])
        if len(found.cloud) <= hunt.most_points:
            yield from floats.exact_candidates(hunt, found.space, found.cloud, found.direction)


def _lattice_balls(hunt: Hunt, most: int, per_octave: int) -> Iterator[Candidate]:
    if not hunt.uniform:
        return
    for dim in hunt.dimensions(2, 3, 4, 5, 6, 8) if hunt.domain.dim is None else hunt.dimensions(8, 6, 4, 3, 2):
        findings = []
        for name, on_hole in designs.lattices(dim, hunt.kernel.isotropic) if dim > 1 else ():
            hunt.work.spend(5 * most * dim)
            design = designs.lattice_ball(name, dim, on_hole, most)
            findings.append(_smallest_part(hunt, hunt.space(dim), design, _spacings(hunt, -4, 2, per_octave)))
        yield from _smallest_first(hunt, findings)


def small_lattices(hunt: Hunt) -> Iterator[Candidate]:
    """Balls cut from dense lattices, with one coefficient a shell: a radial wave under the best window."""
    return _lattice_balls(hunt, 200, 8)


def large_lattices(hunt: Hunt) -> Iterator[Candidate]:
    return _lattice_balls(hunt, hunt.most_points, 8)


def _shells(hunt: Hunt, dim: int) -> Iterator[Design]:
    ladder = np.array([1, 2, 0.5, 1.5, 3, 0.75, 4, 0.25])
    yield designs.star(dim, ladder[:1], mirrored=False)
    yield designs.star(dim, np.array([1, -1, 2, -2, 0.5, -0.5, 3, -3]), mirrored=False)
    yield designs.star(dim, ladder, mirrored=False)
    if hunt.kernel.isotropic:
        yield designs.star(dim, ladder, mirrored=True)
        for radii in ([1, 2], [1, 4], [1, 1.5, 2.25], [1, 2, 4]):
            yield designs.separate_simplices(dim, np.array(radii))
        yield designs.stacked_simplices(dim, np.array([1, -1, 2]), np.array([0, 0.5, -0.5, 1, -1]))
    if dim <= 32:
        yield designs.hypercube_layers(dim, 6 if dim <= 8 else 3 if dim <= 16 else 2)


def _high_dimensions(hunt: Hunt, *dimensions: int) -> Iterator[Candidate]:
    for dim in hunt.dimensions(*dimensions):
        if dim > 2 and hunt.uniform:
            spacings = _spacings(hunt, -5, 3, 6)
            findings = (_smallest_part(hunt, hunt.space(dim), design, spacings) for design in _shells(hunt, dim))
            yield from _smallest_first(hunt, findings)


def small_shells(hunt: Hunt) -> Iterator[Candidate]:
    """Simplices, cross-polytopes and hypercube corners at several radii, for kernels that fail in high dimension."""
    return _high_dimensions(hunt, 4, 8, 12, 16)


def simplices(hunt: Hunt) -> Iterator[Candidate]:
    """The origin and one large simplex, which is cheap even in hundreds of dimensions."""
    for dim in hunt.dimensions(32, 64, 128, 256):
        if dim > 16 and hunt.uniform:
            design = designs.star(dim, np.ones(1), mirrored=False)
            yield from _smallest_first(hunt, [_smallest_part(hunt, hunt.space(dim), design, _spacings(hunt, -3, 4, 4))])


def large_shells(hunt: Hunt) -> Iterator[Candidate]:
    return _high_dimensions(hunt, 24, 32, 48, 64, 96, 128, 192, 256)


def root_systems(hunt: Hunt) -> Iterator[Candidate]:
    """Concentric root systems, for dimensions too high for a ball of lattice points and too low for simplices."""
    for dim in hunt.dimensions(8, 12, 16, 20) if hunt.kernel.isotropic and hunt.uniform else ():
        if dim >= 8:
            design = designs.root_shells(dim, np.array([1, 2, 3, 1.5, 2.5]))
            yield from _smallest_first(
                hunt, [_smallest_part(hunt, hunt.space(dim), design, _spacings(hunt, -4, 1, 10))]
            )


def _waves(hunt: Hunt, dim: int, side: int) -> Iterator[Candidate]:
    space = hunt.space(dim)
    lags = designs.grid((2 * side + 1,) * dim) - side
    box = designs.grid((side,) * dim)
    radii = np.linalg.norm(box - (side - 1) / 2, axis=1) / (side / 2 + 0.3)
    window = np.where(radii < 1, np.cos(np.pi / 2 * radii), 0)
    padded, axes = (4 * side if dim < 3 else 2 * side + 2,) * dim, tuple(range(dim))
    overlap = np.fft.irfftn(np.abs(np.fft.rfftn(window.reshape((side,) * dim), padded, axes)) ** 2, padded, axes)
    cells = tuple(lags.astype(int).T)
    best: list[tuple[float, float, np.ndarray]] = []
    for spacing in np.append(_spacings(hunt, -6 if dim == 1 else -4, 2, 8), _spacings(hunt, 2, 24, 0.25)):
        hunt.work.spend(100 + 0.04 * np.prod(padded))
        offsets = np.pad(spacing * lags, ((0, 0), (0, space.dim - dim)))
        values = floats.evaluate(hunt, space, offsets, offsets[:1] * 0).reshape((2 * side + 1,) * dim)
        with np.errstate(all="ignore"):
            if hunt.centred:  # Differences along one axis sum to 0, and their kernel is this one.
                values = 2 * values - np.roll(values, 1, axis=0) - np.roll(values, -1, axis=0)
            tapered = np.zeros(padded)
            tapered[cells] = values.ravel() * overlap[cells]
            spectrum = np.fft.rfftn(tapered).real / np.abs(tapered).sum()
        if spectrum.min() < -1e-12:
            frequency = 2 * np.pi * np.array(np.unravel_index(spectrum.argmin(), spectrum.shape)) / padded[0]
            best.append((spectrum.min(), spacing, frequency))
    for _, spacing, frequency in sorted(best, key=lambda entry: entry[0])[:2]:
        points = designs.grid((side + hunt.centred, *(side,) * (dim - 1)))
        wave = (window * np.exp(1j * box @ frequency)).reshape((side,) * dim)
        wave = (np.diff(wave, axis=0, prepend=0, append=0) if hunt.centred else wave).ravel()
        cloud = floats.lay(space, spacing * points[wave != 0])
        if floats.inside(space, cloud) and len(cloud) <= hunt.most_points:
            # The complex wave's value is the sum of those of its two parts, so one of them is negative.
            parts = (_Found(space, cloud, part[wave != 0]) for part in (wave.real, wave.imag))
            yield from _smallest_first(hunt, parts)


def _all_waves(hunt: Hunt, sides: dict[int, int]) -> Iterator[Candidate]:
    if hunt.kernel.stationary and not hunt.curved:
        for dim, side in sides.items():
            yield from _waves(hunt, dim, side) if hunt.dimensions(dim) == [dim] else ()


def short_waves(hunt: Hunt) -> Iterator[Candidate]:
    """Find a frequency at which a stationary kernel's spectrum is negative, and lay a windowed wave on a lattice."""
    for sides in ({1: 96, 2: 14}, {1: 400, 2: 22, 3: 8}, {1: hunt.most_points - 1}):
        yield from _all_waves(hunt, sides)


def long_waves(hunt: Hunt) -> Iterator[Candidate]:
    for most in (0.6 * hunt.most_points, hunt.most_points):
        yield from _all_waves(hunt, {2: int((most / 0.87) ** (1 / 2)), 3: int((most / 0.68) ** (1 / 3))})
