"""Quadrature rules on intervals and boxes: ∫ f ≈ Σ wᵢ f(xᵢ)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kalgebra.errors import DomainError
from kalgebra.symbolic.domains import Ball, Domain, Interval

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


def bounding_box(domain: Domain, box: Box | None = None) -> list[tuple[float, float]]:
    """The sides of `box`, checked to lie in the domain; without one, those of a domain that is a bounded box.

    A single pair (low, high) serves for every axis.
    """
    if not all(isinstance(constraint.region, Interval) for constraint in domain.constraints) and box is None:
        raise DomainError(f"Quadrature needs an interval or a box, and {domain} is none. Give box=[(low, high), ...].")
    if box is None:
        if domain.dim is None or not domain.interval().is_bounded:
            raise DomainError(
                f"Quadrature needs a bounded box of fixed dimension, and {domain} is none. "
                'Give the kernel a domain such as "[0,1]^2", or give box=[(low, high), ...].'
            )
        return [(float(side.low), float(side.high)) for side in map(domain.interval, range(domain.dim))]
    try:
        sides = np.array(box, dtype=np.float64)
    except (TypeError, ValueError):
        sides = np.empty(0)
    if sides.shape == (2,):
        sides = np.tile(sides, (domain.min_dim, 1))
    if sides.ndim != 2 or sides.shape[1] != 2 or not (np.isfinite(sides).all() and (sides[:, 0] < sides[:, 1]).all()):
        raise DomainError(f"A box is a list of finite pairs (low, high) with low < high, not {box!r}.")
    domain = domain.with_dim(len(sides))
    for constraint in domain.constraints:
        region, chosen = constraint.region, sides[list(constraint.columns or range(len(sides)))]
        if isinstance(region, Interval):
            inside = float(region.low) <= chosen.min() and chosen.max() <= float(region.high)
        else:
            inside = isinstance(region, Ball) and (chosen**2).max(axis=1).sum() <= 1
        if not inside:
            raise DomainError(f"The box {sides.tolist()} does not lie in the kernel's domain {domain}.")
    return [(low, high) for low, high in sides.tolist()]
