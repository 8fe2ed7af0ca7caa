"""Low-rank features on given data, by randomly pivoted Cholesky: K ≈ FFᵀ in O(n·rank) memory.

Each pivot is drawn in proportion to the diagonal of K − FFᵀ. Pivots are proposed in blocks and thinned by rejection,
which keeps that law and lets matrix products do the work.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp
from scipy.linalg import blas, eigh, solve_triangular

from kalgebra import limits
from kalgebra.errors import DataError, InvalidKernelError, ParameterError
from kalgebra.features.inputs import as_kernel, generator, require_memory, require_unrefuted
from kalgebra.features.maps import FeatureMap, Step
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.threads import run_tasks, split
from kalgebra.options import real_number, whole_number

DEFAULT_RANK = 100
_BLOCK = 64
_BLOCK_VALUES = 1_000_000
# A residual below this share of its point's diagonal is rounding; one below minus _INDEFINITE of the largest is not.
_ROUNDING = 1e-13
_INDEFINITE = 1e-5


class LowRankMap(FeatureMap):
    """φ(x) = K(x, landmarks) · weights.

    Attributes:
        indices: the rows of the data that are the `landmarks`.
        error: trace(K − φφᵀ) / trace(K) on the data. The difference is PD, so its trace bounds each of its norms.
    """

    title = "Low-rank features"
    formula = r"\varphi_j(x) = \sum_i K(x, z_i)\, W_{ij}"

    def __init__(
        self, kernel: Kernel, points: np.ndarray, indices: np.ndarray, weights: np.ndarray, error: float
    ) -> None:
        self.kernel, self.indices, self.landmarks, self.weights = kernel, indices, points[indices], weights
        self.dim, self.error = weights.shape[1], error
        self.derivation = [
            Step(f"Randomly pivoted Cholesky chose {len(indices)} landmarks among {len(points)} points."),
            Step(f"The {self.dim} leading directions of its factor leave {error:.3g} of the trace."),
        ]

    def transform(self, points: np.ndarray) -> np.ndarray:
        if points.shape[1] != self.landmarks.shape[1]:
            raise DataError(f"X has {points.shape[1]} columns, but the map was made from {self.landmarks.shape[1]}.")
        out = np.empty((len(points), self.dim))
        if out.size:
            evaluator = self.kernel.evaluator()
            landmarks = evaluator.prepare(self.landmarks)

            def block(rows: slice) -> None:
                np.matmul(evaluator.gram(points[rows], landmarks), self.weights, out=out[rows])

            # One pool does both steps, or the idle threads of BLAS would spin while the kernel is evaluated.
            run_tasks(block, split(len(points), max(256, _BLOCK_VALUES // len(self.landmarks))), blas=True)
        return out


def low_rank_features(
    k: Kernel | str | sp.Expr,
    X: Any,
    rank: int | None = None,
    tol: float | None = None,
    seed: Any = 0,
    oversampling: float = 2.0,
) -> LowRankMap:
    """Features of any PD kernel from the data X, which also apply to new points.

    There are `rank` of them (100 if neither limit is given), or as few as leave at most the share `tol` of the trace of
    K(X, X), or fewer if the matrix has lower rank. Up to `oversampling` × rank landmarks are chosen, and the leading
    directions of their factor are kept, which is markedly better at equal dimension. With 1, it is the plain method.
    """
    kernel = as_kernel(k).resolve(X)
    points = kernel.points(X)
    require_unrefuted(kernel, "pd", "Low-rank features")
    return fit_low_rank(kernel, points, rank, tol, seed, oversampling)


def fit_low_rank(
    kernel: Kernel, points: np.ndarray, rank: int | None, tol: float | None, seed: Any, oversampling: float = 2.0
) -> LowRankMap:
    evaluator = kernel.evaluator()
    prepared = evaluator.prepare(nonempty(points))

    def columns(indices: np.ndarray, among: np.ndarray | None) -> np.ndarray:
        return evaluator.gram(prepared.take(indices), prepared if among is None else prepared.take(among))

    found = pivoted_cholesky(columns, evaluator.diag(prepared), rank, tol, generator(seed), oversampling)
    return LowRankMap(kernel, points, *found)


def nonempty(points: np.ndarray) -> np.ndarray:
    if not len(points):
        raise DataError("X has 0 points. Give at least one.")
    return points


def pivoted_cholesky(
    entries: Callable[[np.ndarray, np.ndarray | None], np.ndarray],
    diagonal: np.ndarray,
    rank: int | None,
    tol: float | None,
    rng: np.random.Generator,
    oversampling: float = 2.0,
    noise: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Pivots S, weights W with K ≈ FFᵀ for F = K[:, S] W, and the share of the trace that is left.

    `entries(rows, columns)` gives a block of K, with None for all the columns. `noise` is the size of the numbers from
    which each row was computed, if that is not the diagonal.
    """
    size = len(diagonal)
    if real_number("oversampling", oversampling) < 1:
        raise ParameterError(f"oversampling must be at least 1, not {oversampling}.")
    wanted = (size if tol is not None else DEFAULT_RANK) if rank is None else rank
    wanted = min(
        size, whole_number("rank", wanted, 1, limits.FEATURE_DIMENSION if rank is not None else size + DEFAULT_RANK)
    )
    most, trace = min(size, int(wanted * oversampling)), float(np.maximum(diagonal, 0).sum())
    allowed = 0.0 if tol is None else real_number("tol", tol) * trace
    scale = np.abs(diagonal) if noise is None else noise
    residual, pivots = _cleaned(diagonal.copy(), scale), np.empty(0, dtype=np.intp)
    factor = np.empty((0, size))
    while len(pivots) < most and (left := residual.sum()) > allowed:
        known = factor[: len(pivots)]
        proposed = rng.choice(size, min(_BLOCK, most - len(pivots)), p=residual / left)
        block = entries(proposed, proposed) - known[:, proposed].T @ known[:, proposed]
        kept, corner = _thinned(block, residual[proposed], _ROUNDING * scale[proposed], rng)
        if not kept:
            residual[proposed] = 0
            continue
        chosen = proposed[kept]
        rows = entries(chosen, None) - known[:, chosen].T @ known
        # Solving from the right on the transpose works in place, where `solve_triangular` would reorder a copy.
        rows = blas.dtrsm(1.0, corner, rows.T, side=1, lower=1, trans_a=1, overwrite_b=1).T
        rows[:, pivots], rows[:, chosen] = 0, corner.T
        if len(pivots) + len(chosen) > len(factor):
            capacity = most if tol is None else min(most, 2 * len(factor) + _BLOCK)
            require_memory(size, capacity)
            factor = (
                np.concatenate([known, np.empty((capacity - len(known), size))])
                if len(known)
                else np.empty((capacity, size))
            )
        factor[len(pivots) : len(pivots) + len(chosen)] = rows
        pivots = np.concatenate([pivots, chosen])
        residual -= np.einsum("ij,ij->j", rows, rows)
        residual[pivots] = 0
        residual = _cleaned(residual, scale)
    if not len(pivots):
        return pivots, np.empty((0, 0)), float(trace > 0 and residual.any())
    factor = factor[: len(pivots)]
    energies, directions = (part[..., ::-1] for part in eigh(factor @ factor.T))
    left_over = residual.sum() + np.append(np.cumsum(np.maximum(energies, 0)[::-1])[::-1][1:], 0)
    count = min(wanted, len(pivots), 1 + int(np.count_nonzero(left_over > allowed)) if tol else wanted)
    weights = solve_triangular(factor[:, pivots], directions[:, :count], lower=False)
    return pivots, weights, float(left_over[count - 1] / trace)


def _cleaned(residual: np.ndarray, scale: np.ndarray) -> np.ndarray:
    if residual.min() < -_INDEFINITE * scale.max():
        raise InvalidKernelError(
            f"The Gram matrix of this data is not positive semidefinite: a pivot is {residual.min():.3g}. Run check(k)."
        )
    residual[residual <= _ROUNDING * scale] = 0
    return residual


def _thinned(
    block: np.ndarray, proposed_at: np.ndarray, floors: np.ndarray, rng: np.random.Generator
) -> tuple[list[int], np.ndarray]:
    """Accept each proposal with the ratio of its residual now to that when it was drawn; give their Cholesky factor."""
    kept, columns = [], []
    for index, threshold in enumerate(np.maximum(rng.random(len(block)) * proposed_at, floors)):
        if block[index, index] > threshold:
            column = block[:, index] / np.sqrt(block[index, index])
            block -= np.outer(column, column)
            kept.append(index)
            columns.append(column)
    return kept, np.tril(np.array(columns).reshape(len(kept), len(block)).T[kept])
