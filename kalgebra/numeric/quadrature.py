"""Quadrature rules on intervals and boxes: ∫ f ≈ Σ wᵢ f(xᵢ)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Box = Sequence[tuple[float, float]]


def box_rule(box: Box, n: int | Sequence[int]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The tensor Gauss–Legendre rule with `n` nodes along each axis: nodes (N, dim) and weights (N,).

    The weights are positive, and the nodes lie strictly inside, so an open box is as good as a closed one.
    """
    from scipy.special import roots_legendre

    axes, weights = [], np.ones(1)
    for (low, high), count in zip(box, np.broadcast_to(n, len(box)), strict=True):
        roots, root_weights = roots_legendre(int(count))
        axes.append((low + high) / 2 + (high - low) / 2 * roots)
        weights = np.outer(weights, (high - low) / 2 * root_weights).ravel()
    return np.stack([grid.ravel() for grid in np.meshgrid(*axes, indexing="ij")], axis=1), weights


def nodes_per_axis(total: int, dim: int) -> int:
    """The largest n with n^dim ≤ total."""
    n = round(total ** (1 / dim))
    return n if n**dim <= total else n - 1
