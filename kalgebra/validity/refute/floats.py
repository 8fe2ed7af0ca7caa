"""Gram matrices in floating point, many at once, and the way from a negative eigenvalue to an exact candidate."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp

from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.nodes import Component, Point, Reduction, Total, d, x
from kalgebra.symbolic.objects import Same
from kalgebra.symbolic.singularities import Filled
from kalgebra.validity.refute.hunt import Candidate, Hunt
from kalgebra.validity.refute.sampling import Space, power_of_ten, to_digits, to_grid
from kalgebra.validity.refute.shrink import FEW_POINTS, round_direction

_LARGEST_BLOCK = 1 << 18
_TOLERANCE = 1e-13
_JITTER = 2.0**-50


class _Evaluation:
    """One pass over a formula. Arrays hold the coordinates on their first axis, and scalars have one coordinate.

    With `jitter`, every intermediate result is disturbed in its last bits, which shows how far rounding can move it.
    """

    def __init__(self, first: np.ndarray, second: np.ndarray, padding: int, jitter: np.random.Generator | None) -> None:
        self.first, self.second, self.padding, self.jitter = first, second, padding, jitter
        self.known: dict[tuple[sp.Basic, Any], Any] = {}

    def __call__(self, expr: sp.Expr, columns: tuple[int, ...] | None = None) -> Any:
        if (expr, columns) not in self.known:
            value = self._node(expr, columns)
            if self.jitter and (expr.is_Function or expr.is_Pow or expr.is_Mul):
                value = value * (1 + _JITTER * self.jitter.uniform(-1, 0, np.shape(value)[-2:]))
            self.known[expr, columns] = value
        return self.known[expr, columns]

    def _node(self, expr: sp.Expr, columns: tuple[int, ...] | None) -> Any:
        if expr.is_Number or expr.is_NumberSymbol:
            return np.float64(expr)
        if isinstance(expr, Point):
            point = self.first if expr == x else self.second
            return point if columns is None else point[list(columns)]
        if isinstance(expr, Component):
            return self(expr.point, (expr.index,))
        if expr == d:
            return np.float64(len(self.first) + self.padding)
        if isinstance(expr, Reduction):
            return (np.sum if isinstance(expr, Total) else np.prod)(self(expr.body, expr.columns), 0, keepdims=True)
        if isinstance(expr, Same):
            return np.all(self(expr.args[0]) == self(expr.args[1]), axis=0, keepdims=True) * 1.0
        args = [self(arg, columns) for arg in expr.args]
        if expr.is_Add or expr.is_Mul:
            return reduce(np.add if expr.is_Add else np.multiply, args)
        if expr.is_Pow:
            # Rounding can push a base just past 0, or an argument just past 1, where the exact one is at the edge.
            base = args[0] if expr.exp.is_integer else np.where(args[0] > -1e-13, np.abs(args[0]), np.nan)
            return base ** (float(args[1]) if expr.exp.is_Number else args[1])
        if isinstance(expr, Filled):
            return np.where(args[1] == 0, args[2], args[0])
        if (function := function_of(expr)) is None:
            return np.float64(np.nan)
        if function.monotone and function.requires(*expr.args):
            args[-1] = np.where(np.abs(np.abs(args[-1]) - 1) < 4e-15, np.sign(args[-1]), args[-1])
        return function.numpy(*args)


def evaluate(hunt: Hunt, space: Space, first: np.ndarray, second: np.ndarray, jitter: bool = False) -> np.ndarray:
    """K at pairs of points, which lie along the last axis. The other axes broadcast, and there is at least one."""
    shape = np.broadcast_shapes(first.shape, second.shape)
    program, pairs = hunt.kernel.program(max(space.dim, 2)), int(np.prod(shape[:-1]))
    per_pair = 0.002 * (len(program) + program.vector_steps * space.dim) + 0.02 * program.function_steps
    hunt.work.spend((20 + 6 * len(program) + pairs * per_pair) * (1 + jitter))
    generator = np.random.default_rng(hunt.seed) if jitter else None
    result = np.empty(shape[:-1])
    rows = max(1, _LARGEST_BLOCK // int(np.prod(shape[1:])))
    with np.errstate(all="ignore"):
        for start in range(0, shape[0], rows):
            block = slice(start, start + rows)
            left, right = (np.moveaxis(p[block] if len(p) > 1 else p, -1, 0).copy() for p in (first, second))
            value = _Evaluation(left, right, space.padding, generator)(hunt.kernel.expr)
            result[block] = value[0] if np.ndim(value) else value
    return result


def grams(hunt: Hunt, space: Space, clouds: np.ndarray, jitter: bool = False) -> np.ndarray:
    """The Gram matrix of each cloud in a (clouds, points, dim) array."""
    if len(clouds) == 1:
        return evaluate(hunt, space, clouds[0][:, None], clouds[0][None], jitter)[None]
    return evaluate(hunt, space, clouds[:, :, None], clouds[:, None], jitter)


class Spectra:
    """The least eigenvalue of each of a stack of matrices, scaled to entries of about 1, and among centred vectors.

    `weights` is the vector that a centred direction is orthogonal to, if it is not all ones.
    """

    def __init__(self, hunt: Hunt, matrices: np.ndarray, weights: np.ndarray | None = None) -> None:
        count, size = matrices.shape[:2]
        self._hunt, self._size = hunt, size
        hunt.work.spend(60 + count * (3 + 0.08 * size**2 + 0.0001 * size**3))
        with np.errstate(all="ignore"):
            usable = np.abs(matrices).max(axis=(1, 2), keepdims=True) < 1e300
            self._given = matrices = np.where(usable, matrices, 0)
            largest = np.abs(matrices).max(axis=(1, 2))[:, None]
            diagonal = np.abs(np.diagonal(matrices, axis1=1, axis2=2))
            own = 1 / np.sqrt(np.where(diagonal > 1e-200 * largest, diagonal, largest) + 1e-290)
            tame = np.abs(matrices * own[:, :, None] * own[:, None]).max(axis=(1, 2)) < 1e3
            self._scales = np.where(tame[:, None], own, 1 / np.sqrt(largest + 1e-290))
            scaled = self._scaled(matrices)
            scaled = (scaled + scaled.transpose(0, 2, 1)) / 2
            self._floor = _TOLERANCE * size * np.abs(scaled).max(axis=(1, 2))
            if hunt.centred:
                normal = self._scales / self._scales.max(axis=1, keepdims=True) * (1 if weights is None else weights)
                normal = (normal / np.linalg.norm(normal, axis=1, keepdims=True))[:, :, None]
                image = scaled @ normal
                image -= normal * ((image * normal).sum(axis=1, keepdims=True) + 1) / 2
                scaled -= normal * image.transpose(0, 2, 1) + image * normal.transpose(0, 2, 1)
        self._matrices = scaled
        self.least = np.linalg.eigvalsh(scaled)[:, 0]
        self.negative = self.least < -self._floor

    def _scaled(self, matrices: np.ndarray) -> np.ndarray:
        return matrices * self._scales[:, :, None] * self._scales[:, None]

    def beyond_rounding(self, jittered: np.ndarray) -> np.ndarray:
        """Which least eigenvalues are more negative than rounding, as a second evaluation shows it, can explain."""
        with np.errstate(all="ignore"):
            noise = np.abs(self._scaled(jittered - self._given)).max(axis=(1, 2))
            return self.least < -self._floor - 4 * np.sqrt(self._size) * noise

    def directions(self) -> np.ndarray:
        self._hunt.work.spend(len(self.least) * (10 + 0.1 * self._size**2 + 0.0003 * self._size**3))
        return np.linalg.eigh(self._matrices)[1][:, :, 0] * self._scales


def from_clouds(hunt: Hunt, space: Space, clouds: np.ndarray) -> Iterator[Candidate]:
    """Candidates from the most indefinite of a stack of point clouds."""
    matrices = grams(hunt, space, clouds)
    suspects = np.flatnonzero(Spectra(hunt, matrices).negative)
    if len(suspects):
        spectra = Spectra(hunt, matrices[suspects])
        real = spectra.beyond_rounding(grams(hunt, space, clouds[suspects], jitter=True))
        for i in suspects[real][np.argsort(spectra.least[real], kind="stable")[:2]]:
            kept, direction = _thin(hunt, matrices[i])
            yield from exact_candidates(hunt, space, clouds[i][kept], direction)


def _thin(hunt: Hunt, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop the points of least weight for as long as the matrix stays clearly indefinite."""
    kept, spectra = np.arange(len(matrix)), Spectra(hunt, matrix[None])
    direction, margin = spectra.directions()[0], min(spectra.least[0] / 1000, -1e-11 * len(matrix))
    sizes = np.sqrt(np.abs(np.diag(matrix))) if np.diag(matrix).min() > 0 else np.ones(len(matrix))
    drop = len(kept) // 2
    while drop > len(kept) // FEW_POINTS and hunt.work.left > len(kept) ** 3 / 300:
        rest = np.sort(kept[np.argsort(np.abs(direction) * sizes[kept], kind="stable")[drop:]])
        smaller = Spectra(hunt, matrix[np.ix_(rest, rest)][None])
        if smaller.least[0] < margin:
            kept, direction = rest, smaller.directions()[0]
            drop = min(drop, len(kept) // 2)
        else:
            drop //= 2
    return kept, direction


def exact_candidates(hunt: Hunt, space: Space, cloud: np.ndarray, direction: np.ndarray) -> Iterator[Candidate]:
    """Round the points as coarsely, and then the coefficients, as keeps cᵀKc negative."""
    if not np.isfinite(direction).all() or not direction.any():
        return
    whole = [int(c) for c in direction / np.abs(direction).max() * 2.0**60]
    whole[int(np.argmax(np.abs(direction)))] -= sum(whole) if hunt.centred else 0
    spread = 1 if space.spheres else np.ptp(cloud, axis=0).max() or np.abs(cloud).max() or 1
    unit = power_of_ten(Fraction(spread))
    roundings = [r for n in (1, 2, 3, 5, 9) for r in (to_grid(unit / 10**n), to_digits(n + 1))]
    if len(cloud) > FEW_POINTS:  # Most lattices are exact in binary, and stay lattices only if they are not rounded.
        roundings = [to_grid(unit / 100), to_grid(Fraction(2) ** int(np.log2(spread) - 10)), *roundings[4:]]
    values, where = np.unique(cloud, return_inverse=True)
    for rounding in roundings:
        hunt.work.spend(6 * cloud.size)
        if space.spheres:
            snapped = [space.snap(point, rounding) for point in cloud.tolist()]
        else:
            rounded = [rounding(Fraction(t)) for t in values.tolist()]
            snapped = [space.snap([rounded[i] for i in row]) for row in where.reshape(cloud.shape)]
        points = [point for point in snapped if point]
        if len(points) < len(cloud):
            continue
        if len(points) <= FEW_POINTS:
            if found := next(hunt.propose(points, 128), None):
                yield found
                return
        elif coefficients := _coefficients(hunt, space, np.array(points, float)[:, : space.dim], whole):
            kept = [i for i, c in enumerate(coefficients) if c]
            yield Candidate([points[i] for i in kept], [coefficients[i] for i in kept], 128)
            return


def _coefficients(hunt: Hunt, space: Space, cloud: np.ndarray, direction: list[int]) -> list[int] | None:
    matrix = grams(hunt, space, cloud[None])[0]
    magnitudes = np.abs(matrix)

    def holds(coefficients: Any) -> bool:
        hunt.work.spend(3 * len(cloud) + matrix.size / 500)
        c = np.array(coefficients, float)
        with np.errstate(all="ignore"):
            return bool(c @ matrix @ c < -1e-15 * (np.abs(c) @ magnitudes @ np.abs(c)))

    return round_direction(direction, hunt.centred, holds) if holds(direction) else None


def bounds(space: Space) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest value of each coordinate."""
    low = [-np.inf if side.low is None else as_float(side.low) for side in space.sides]
    return np.array(low), np.array([np.inf if side.high is None else as_float(side.high) for side in space.sides])


def as_float(value: Fraction) -> float:
    return float(max(min(value, Fraction(10**300)), Fraction(-(10**300))))


def fold(space: Space, clouds: np.ndarray) -> np.ndarray:
    """Bring points into the domain: reflect them at the ends of intervals, invert them in a ball, norm them."""
    low, high = bounds(space)
    with np.errstate(all="ignore"):
        clouds = np.array(clouds, float)
        for columns in space.spheres + space.balls:
            norms = np.linalg.norm(clouds[..., columns], axis=-1, keepdims=True) + 1e-300
            clouds[..., columns] /= norms if columns in space.spheres else np.where(norms < 1, 1, norms**2 + 1e-9)
        clouds = np.where(clouds < low, 2 * low - clouds, clouds)
        clouds = np.where(clouds > high, 2 * high - clouds, clouds)
        return np.nan_to_num(np.where(clouds < low, low + np.mod(clouds - low, high - low), clouds))


def lay(space: Space, offsets: np.ndarray) -> np.ndarray:
    """Put patterns, each on the last two axes, around the origin, and slide them into the domain if they stick out.

    On a sphere the offsets are tangent, and are wrapped along great circles.
    """
    origin = np.array([as_float(t) for t in space.origin])
    clouds = np.zeros((*offsets.shape[:-1], space.dim))
    clouds[..., : offsets.shape[-1]] = offsets[..., : space.dim]
    for columns in space.spheres:
        angles = np.linalg.norm(clouds[..., columns[:-1]], axis=-1, keepdims=True)
        clouds[..., columns] *= np.sinc(angles / np.pi)
        clouds[..., columns[-1]] = (np.cos(angles[..., 0]) - 1) * origin[columns[-1]]
    clouds += origin
    if not space.spheres and not space.balls:
        low, high = bounds(space)
        inset = np.ptp(clouds, axis=-2, keepdims=True).max(axis=-1, keepdims=True) / 64
        inset = inset * [side.left_open or side.right_open for side in space.sides]
        clouds += np.maximum(low + inset - clouds.min(axis=-2, keepdims=True), 0)
        clouds -= np.maximum(clouds.max(axis=-2, keepdims=True) + inset - high, 0)
    return clouds


def inside(space: Space, clouds: np.ndarray) -> np.ndarray:
    """Which patterns lie wholly in the domain."""
    low, high = bounds(space)
    fits: Any = ((clouds >= low) & (clouds <= high)).all(axis=(-2, -1))
    for columns in space.balls:
        fits &= ((clouds[..., columns] ** 2).sum(axis=-1) < 1).all(axis=-1)
    return fits
