"""K(x, y) = φ(x)ᵀQφ(y) for a CPD kernel, where Q is diagonal with at most one entry −1.

Centring at a point z leaves a PD kernel and h(x) + h(y), where h(x) = K(x, z) − K(z, z)/2. The latter is
(h/c + c/2)(x)·(h/c + c/2)(y) less the same with −c/2, for any c > 0.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import sympy as sp

from kalgebra.errors import FeatureMapError
from kalgebra.features.derive import InfiniteRank, finite_map, fixed
from kalgebra.features.inputs import as_kernel, generator, require_unrefuted
from kalgebra.features.low_rank import LowRankMap, nonempty, pivoted_cholesky
from kalgebra.features.maps import FeatureMap, Step
from kalgebra.kernels.kernel import Kernel

# With neither a rank nor a tolerance, the representation is exact on the data up to this share of the trace.
_EXACT = 1e-14


class ConditionalMap(FeatureMap):
    """The low-rank features of the centred kernel, then the positive and the negative direction of h(x) + h(y).

    Attributes:
        error: the share of the trace of the centred Gram matrix that is left out.
    """

    title = "Representation (φ, Q)"
    formula = r"K(x, y) \approx \varphi(x)^\top Q\, \varphi(y), \quad \varphi_j(x) = b_j + \sum_i K(x, z_i)\, W_{ij}"

    def __init__(self, kernel: Kernel, points: np.ndarray, rank: int | None, tol: float | None, seed: Any) -> None:
        evaluator, rng = kernel.evaluator(), generator(seed)
        prepared = evaluator.prepare(nonempty(points))
        diagonal = evaluator.diag(prepared)
        # The most central of a few points gives the least trace to approximate.
        tried = rng.choice(len(points), min(len(points), 32), replace=False)
        rows = evaluator.gram(prepared.take(tried), prepared)
        best = int(np.argmin(diagonal[tried] - 2 * rows.mean(axis=1)))
        centre, h = tried[best], rows[best] - diagonal[tried[best]] / 2

        def entries(left: np.ndarray, right: np.ndarray | None) -> np.ndarray:
            block = evaluator.gram(prepared.take(left), prepared if right is None else prepared.take(right))
            return block - h[left, None] - (h if right is None else h[right])

        tol = _EXACT if rank is None and tol is None else tol
        noise = np.abs(diagonal) + 2 * np.abs(h) + abs(diagonal[centre])
        pivots, weights, self.error = pivoted_cholesky(entries, diagonal - 2 * h, rank, tol, rng, noise=noise)
        scale = np.sqrt(2 * np.abs(h).mean()) or 1.0
        # Every feature is affine in K(x, pivots) and K(x, z), the last row.
        slopes = np.append(-weights.sum(axis=0), [1 / scale, 1 / scale])
        matrix = np.vstack([np.pad(weights, [(0, 0), (0, 2)]), slopes])
        self._offsets = np.append(-h[pivots] @ weights, [scale / 2, -scale / 2]) - slopes * diagonal[centre] / 2
        self._linear = LowRankMap(kernel, points, np.append(pivots, centre), matrix, self.error)
        self.kernel, self.dim = kernel, matrix.shape[1]
        self.derivation = [
            Step(f"Centred at row {centre} of the data, the kernel is PD."),
            Step(
                f"Randomly pivoted Cholesky gives it {self.dim - 2} features, and leaves {self.error:.3g} of the trace."
            ),
            Step("The terms in one point, h(x) + h(y), give one more positive direction and the negative one."),
        ]

    @property
    def signs(self) -> np.ndarray:
        return np.append(np.ones(self.dim - 1), -1.0)

    def transform(self, points: np.ndarray) -> np.ndarray:
        out = self._linear.transform(points)
        out += self._offsets
        return out


def cpd_features(
    k: Kernel | str | sp.Expr,
    X: Any = None,
    rank: int | None = None,
    tol: float | None = None,
    seed: Any = 0,
    dim: int | None = None,
) -> FeatureMap:
    """φ and a diagonal `Q` with at most one negative entry, such that K(x, y) = φ(x)ᵀQφ(y).

    Without data, the kernel must have finite rank, and the map is exact and minimal. With data X, the identity holds on
    X up to rounding, or as nearly as `rank` or `tol` allow for the PD part; and the map also applies to new points.
    """
    if X is None:
        try:
            return finite_map(fixed(k, dim), conditional=True)
        except InfiniteRank as error:
            raise FeatureMapError(f"{error} Give the data on which to represent it: cpd_features(k, X).") from None
    kernel = as_kernel(k, dim).resolve(X)
    points = kernel.points(X)
    require_unrefuted(kernel, "cpd", "The features (φ, Q)")
    return ConditionalMap(kernel, points, rank, tol, seed)
