"""Symmetric point sets: balls cut from dense lattices, and shells of simplices, cross-polytopes and hypercubes.

Points that a symmetry exchanges form an orbit and share one coefficient, so a thousand points cost an eigenproblem of
a few dozen rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import gamma, pi

import numpy as np


@dataclass(frozen=True)
class Design:
    """Points, one a row, with the number of each one's orbit."""

    points: np.ndarray
    orbits: np.ndarray

    @property
    def representatives(self) -> np.ndarray:
        """The index of one point in each orbit."""
        return np.unique(self.orbits, return_index=True)[1]


def lattices(dim: int, isotropic: bool) -> Iterator[tuple[str, bool]]:
    """The lattices worth trying, densest first, as (name, whether to centre the ball on a hole).

    Those that are not aligned with the axes only suit a kernel that rotations leave alone.
    """
    names = ["E"] if isotropic and 6 <= dim <= 8 else []
    names += ["A"] if isotropic and dim in (2, 4, 5) else []
    names += ["D"] if dim >= 2 else []
    names += ["D*"] if dim in (3, 5, 6) else []
    for name in [*names, "Z"]:
        yield name, False
        yield name, True


@lru_cache(maxsize=64)
def lattice_ball(name: str, dim: int, on_hole: bool, most: int) -> Design:
    """The whole shells of a lattice that hold at most so many points, around a lattice point or a hole."""
    basis, hole = _basis(name, dim)
    centre = hole if on_hole else np.zeros(dim)
    unit_ball = pi ** (dim / 2) / gamma(dim / 2 + 1)
    radius = (1.5 * most * abs(np.linalg.det(basis)) / unit_ball) ** (1 / dim)
    points = _lattice_points(basis, centre, radius) - centre
    norms = np.round((points**2).sum(axis=1), 6)
    if len(points) > most:
        points = points[norms < np.sort(norms)[most]]
    # Orbits are told apart by the norm and by moments of the products with the first shells, or of the coordinates.
    norms = np.round((points**2).sum(axis=1), 6)
    axes = points[norms <= np.unique(norms)[:3].max(initial=0)] if name in "AE" else np.eye(dim)
    products = points @ axes.T
    signature = [norms, *((np.abs(products) ** power).sum(axis=1) for power in (1, 4))]
    if name in "AE":
        signature.append((products**3).sum(axis=1))
    return Design(points, np.unique(np.round(signature, 4) + 0.0, axis=1, return_inverse=True)[1].ravel())


def _basis(name: str, dim: int) -> tuple[np.ndarray, np.ndarray]:
    """A lattice's basis, one vector a row, and one of its deep holes."""
    basis: np.ndarray = np.eye(dim)
    if name == "Z":
        return basis, np.full(dim, 0.5)
    if name == "D*":
        basis[-1] = 0.5
        return basis, np.eye(dim)[0] / 2
    if name == "D":
        basis -= np.eye(dim, k=1)
        basis[-1, -2] = 1
        return basis, np.eye(dim)[0]
    cartan = 2 * np.eye(dim) - np.eye(dim, k=-1)
    if name == "E":
        cartan[-1, -2], cartan[-1, 2] = 0, -1
    basis = np.linalg.cholesky(cartan)
    weights = np.linalg.inv(basis).T
    return basis, weights[dim - 2] / (2 if (name, dim) == ("E", 8) else 1) if name == "E" else weights[dim // 2]


def _lattice_points(basis: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
    """Fincke and Pohst's enumeration of the lattice points in a ball, one coordinate at a time."""
    rotation, triangle = np.linalg.qr(basis.T)
    target = rotation.T @ centre
    chosen, used = np.zeros((1, 0)), np.zeros(1)
    for i in reversed(range(len(basis))):
        rest = chosen @ triangle[i, i + 1 :] - target[i]
        reach = int(radius / abs(triangle[i, i])) + 1
        options = np.round(-rest / triangle[i, i])[:, None] + np.arange(-reach, reach + 1)
        lengths = used[:, None] + (options * triangle[i, i] + rest[:, None]) ** 2
        rows, columns = np.nonzero(lengths <= radius**2)
        chosen, used = np.column_stack([options[rows, columns], chosen[rows]]), lengths[rows, columns]
    return chosen @ basis


def star(dim: int, radii: np.ndarray, mirrored: bool) -> Design:
    """The origin and the simplices {r·eᵢ}, or when `mirrored` the cross-polytopes {±r·eᵢ}."""
    shell = np.vstack([np.eye(dim), -np.eye(dim)]) if mirrored else np.eye(dim)
    return _union([np.zeros((1, dim)), *(radius * shell for radius in radii)])


def root_shells(dim: int, radii: np.ndarray) -> Design:
    """The origin and copies of a root system, which covers the sphere better than a cross-polytope: E₈, or eᵢ − eⱼ."""
    if dim == 8:
        ball = lattice_ball("E", 8, False, 300)
        roots = ball.points[ball.orbits == 1]
    else:
        roots = (np.eye(dim)[:, None] - np.eye(dim))[~np.eye(dim, dtype=bool)]
    return _union([np.zeros((1, dim)), *(radius * roots for radius in radii)])


def separate_simplices(dim: int, radii: np.ndarray) -> Design:
    """The origin and one simplex {r·eᵢ} for each radius, each in coordinates of its own."""
    blocks = np.array_split(np.eye(dim), len(radii))
    return _union([np.zeros((1, dim)), *(radius * block for radius, block in zip(radii, blocks, strict=True))])


def stacked_simplices(dim: int, radii: np.ndarray, heights: np.ndarray) -> Design:
    """Simplices and single points strung along the first axis."""
    axes = np.eye(dim)
    shells = [height * axes[:1] + radius * axes[1:] for height in heights for radius in radii]
    return _union([height * axes[:1] for height in heights] + shells)


def hypercube_layers(dim: int, layers: int) -> Design:
    """The corners of the unit cube with at most so many ones, grouped by that number."""
    shells = [np.zeros((1, dim))]
    for ones in range(1, layers + 1):
        grown = np.maximum(shells[-1][:, None], np.eye(dim)).reshape(-1, dim)
        shells.append(np.unique(grown[grown.sum(axis=1) == ones], axis=0))
    return _union(shells)


def grid(shape: tuple[int, ...]) -> np.ndarray:
    """The points of a box of whole numbers from 0, one a row."""
    return np.indices(shape).reshape(len(shape), -1).T.astype(float)


def _union(shells: list[np.ndarray]) -> Design:
    return Design(np.vstack(shells), np.repeat(np.arange(len(shells)), [len(shell) for shell in shells]))
