"""Mercer's expansion K(x, y) = Σ λⱼ eⱼ(x) eⱼ(y), where ∫ K(x, y) eⱼ(y) dy = λⱼ eⱼ(x) on an interval or a box.

On an interval, the operator is projected on Legendre polynomials, and integrated over the triangle y < x. A kink on the
diagonal, as in min(x, y), then costs no accuracy. On a box it is Nyström's method with Gauss–Legendre nodes.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import sympy as sp
from numpy.polynomial import legendre
from scipy.linalg import eigh

from kalgebra import limits
from kalgebra.errors import DomainError, FeatureMapError, InvalidKernelError, LimitError
from kalgebra.features.inputs import as_kernel, require_unrefuted
from kalgebra.features.maps import FeatureMap, Step
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.quadrature import Box, bounding_box, box_rule, nodes_per_axis
from kalgebra.numeric.threads import split
from kalgebra.options import whole_number
from kalgebra.symbolic.domains import Constraint, Domain, Interval
from kalgebra.symbolic.nodes import exact

_BOX_NODES = 1_600
_MOST_ON_INTERVAL = 1_000
# Eigenvalues below this share of the largest are rounding.
_ROUNDING = 1e-13


class MercerMap(FeatureMap):
    """φⱼ = √λⱼ eⱼ, with the eⱼ orthonormal for Lebesgue's measure on the `box`.

    Attributes:
        eigenvalues: the λⱼ, largest first.
        eigenvalue_errors: how far each moves when a third of the nodes along each axis go. An estimate, not a bound.
        trace: ∫ K(x, x) dx, the sum of all the eigenvalues.
    """

    title = "Mercer features"
    formula = r"\varphi_j(x) = \sqrt{\lambda_j}\, e_j(x)"

    def __init__(self, kernel: Kernel, box: Box, rank: int, nodes: int) -> None:
        self.kernel, self.box = kernel, box
        self._nodes, weights = box_rule(box, nodes)
        self.trace = float(weights @ kernel.diag(self._nodes))
        values, vectors = _leading(self._operator(nodes), rank)
        self.dim = int(np.count_nonzero(values > _ROUNDING * max(values[0], 0)))
        if values[-1] < -1e-6 * abs(values[0]):
            raise InvalidKernelError(f"{kernel} has the eigenvalue {values[-1]:.3g} on this box, so it is not PD.")
        self.eigenvalues, vectors = values[: self.dim], vectors[:, : self.dim]
        coarse = _leading(self._operator(max(1, 2 * nodes // 3)), rank)[0][: self.dim]
        self.eigenvalue_errors = np.abs(self.eigenvalues - np.pad(coarse, (0, self.dim - len(coarse))))
        self._coefficients = vectors if len(box) == 1 else np.sqrt(weights)[:, None] * vectors / self.eigenvalues
        # Fix the signs: each eigenfunction is positive at the first node where it is not small.
        at_nodes = self._eigenfunctions(self._nodes)
        first = np.argmax(np.abs(at_nodes) > 0.1 * np.abs(at_nodes).max(axis=0), axis=0)
        self._coefficients = self._coefficients * np.sign(at_nodes[first, np.arange(self.dim)])
        sides = " × ".join(f"[{low:g}, {high:g}]" for low, high in box)
        self.derivation = [
            Step(f"The operator f ↦ ∫ K(·, y) f(y) dy on {sides} is discretised with {nodes} nodes along each axis."),
            Step(f"{self.dim} eigenvalues sum to {self.eigenvalues.sum():.6g}, of a trace of {self.trace:.6g}."),
        ]

    def _operator(self, count: int) -> np.ndarray:
        nodes, weights = box_rule(self.box, count)
        if len(self.box) > 1:
            return np.sqrt(weights)[:, None] * self.kernel(nodes) * np.sqrt(weights)
        low, evaluator = self.box[0][0], self.kernel.evaluator()
        # More nodes than basis functions, since the integrand is their product with the kernel.
        nodes, weights = box_rule(self.box, count + count // 4 + 2)
        shares, share_weights = box_rule([(0, 1)], len(nodes))
        below = np.empty((len(nodes), count))
        for index, node in enumerate(nodes):
            inner = low + (node - low) * shares
            row = evaluator.gram(node[None], inner)[0] * share_weights * (node - low)
            below[index] = row @ self._legendre(inner, count)
        half = (self._legendre(nodes, count).T * weights) @ below
        return half + half.T

    def _legendre(self, points: np.ndarray, count: int) -> np.ndarray:
        low, high = self.box[0]
        norms = np.sqrt((2 * np.arange(count) + 1) / (high - low))
        return legendre.legvander((2 * points[:, 0] - low - high) / (high - low), count - 1) * norms

    def _eigenfunctions(self, points: np.ndarray) -> np.ndarray:
        lows, highs = np.transpose(self.box)
        if points.shape[1] != len(lows) or ((points < lows) | (points > highs)).any():
            raise DomainError(f"The expansion holds only inside the box {self.box}. Give a box that holds the data.")
        out = np.empty((len(points), self.dim))
        for rows in split(len(points), 2_000):
            basis = (
                self._legendre(points[rows], len(self._nodes))
                if len(lows) == 1
                else self.kernel(points[rows], self._nodes)
            )
            out[rows] = basis @ self._coefficients
        return out

    def eigenfunctions(self, X: Any) -> np.ndarray:
        """The (n, dim) array of the eⱼ at the points of X."""
        return self._eigenfunctions(self.kernel.points(X))

    def transform(self, points: np.ndarray) -> np.ndarray:
        return self._eigenfunctions(points) * np.sqrt(self.eigenvalues)

    def _lines(self, limit: int) -> list[str]:
        return [f"  λ[{index}] = {value:.10g}" for index, value in enumerate(self.eigenvalues[:limit])]


def mercer_features(
    k: Kernel | str | sp.Expr, rank: int = 20, box: Box | None = None, nodes: int | None = None
) -> MercerMap:
    """The `rank` leading eigenvalues and eigenfunctions of a continuous PD kernel; fewer if the others are 0.

    `box` is a list of pairs (low, high), and by default the kernel's domain. `nodes` counts those along each axis.
    """
    kernel = as_kernel(k)
    if not kernel.domain.is_numeric:
        raise FeatureMapError(f"Mercer features need a box, not {kernel.domain}. Use low_rank_features(k, X).")
    sides = bounding_box(kernel.domain, box)
    most = _MOST_ON_INTERVAL if len(sides) == 1 else limits.MERCER_NODES
    rank = whole_number("rank", rank, 1, most // 3)
    if nodes is None:
        nodes = max(96, 3 * rank) if len(sides) == 1 else max(3, nodes_per_axis(max(_BOX_NODES, 3 * rank), len(sides)))
    if whole_number("nodes", nodes, 1, most) ** len(sides) > most:
        raise LimitError(
            f"A grid of {nodes} nodes along {len(sides)} axes is past the limit of {most:,} points. "
            "Use low_rank_features(k, X) on a sample of the box."
        )
    require_unrefuted(kernel.restricted(_domain(sides)), "pd", "Mercer features")
    return MercerMap(kernel, sides, rank, nodes)


def _domain(box: Box) -> Domain:
    sides = (Constraint(Interval(exact(low), exact(high)), (column,)) for column, (low, high) in enumerate(box))
    return Domain(len(box), tuple(sides))


def _leading(matrix: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = eigh(matrix, subset_by_index=[max(0, len(matrix) - rank), len(matrix) - 1])
    return values[::-1], vectors[:, ::-1]
