"""The RBF network f(x) = Σⱼ cⱼ exp(−‖x − mⱼ‖² / bⱼ) + c₀, with its centres m, widths b and weights c all optimised."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, special
from scipy.spatial.distance import cdist

from kalgebra.numeric.threads import run_tasks, single_threaded_blas, split

# Widths stay within this many e-folds of the data's variance, so that nothing overflows.
_LOG_WIDTH_RANGE = 25.0
_BLOCK_ROWS = 2048
_PATIENCE = 10


class Network(NamedTuple):
    centres: np.ndarray
    widths: np.ndarray
    weights: np.ndarray
    """(centres + 1, outputs); the last row is c₀."""


class Training(NamedTuple):
    network: Network
    losses: list[float]
    """The objective at the start, and after each iteration."""
    converged: bool


class Objective:
    """The mean loss plus alpha·‖c‖²/(2n), and its gradient, as a function of (m, log b, c) in one vector.

    The loss is cross-entropy for classes, given as one-hot rows. For regression it is half the squared error, whose
    best c is solved for at each call; the gradient in m and b is then the same as with c held fixed.
    """

    def __init__(
        self, points: np.ndarray, targets: np.ndarray, count: int, alpha: float, classes: bool, n_jobs: int | None
    ) -> None:
        self.points, self.targets, self.count, self.alpha, self.classes = points, targets, count, alpha, classes
        self.n_jobs = n_jobs
        self.blocks = split(len(points), _BLOCK_ROWS)
        self.norms = np.einsum("ij,ij->i", points, points)[:, None]

    def pack(self, centres: np.ndarray, widths: np.ndarray) -> np.ndarray:
        free_weights = (self.count + 1) * self.targets.shape[1] if self.classes else 0
        return np.r_[centres.ravel(), np.log(widths), np.zeros(free_weights)]

    def network(self, vector: np.ndarray) -> tuple[Network, list[tuple[np.ndarray, np.ndarray]]]:
        """The network, and for each block of rows its exponents and its activations, with a last column of ones."""
        size = self.count * self.points.shape[1]
        centres = vector[:size].reshape(self.count, -1)
        widths = np.exp(np.clip(vector[size : size + self.count], -_LOG_WIDTH_RANGE, _LOG_WIDTH_RANGE))

        def forward(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            squares = self.norms[rows] - 2 * self.points[rows] @ centres.T + np.einsum("ij,ij->i", centres, centres)
            exponents = np.clip(squares / widths, 0, 300)  # Smaller activations would give slow subnormal products.
            return exponents, np.column_stack([np.exp(-exponents), np.ones(len(exponents))])

        layers = run_tasks(forward, self.blocks, self.n_jobs)
        if self.classes:
            return Network(centres, widths, vector[size + self.count :].reshape(self.count + 1, -1)), layers
        normal = sum(units.T @ units for _, units in layers) + np.diag(np.r_[np.full(self.count, self.alpha), 0])
        right = sum(units.T @ self.targets[rows] for rows, (_, units) in zip(self.blocks, layers, strict=True))
        return Network(centres, widths, linalg.lstsq(normal, right, lapack_driver="gelsy")[0]), layers

    def __call__(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        (centres, widths, weights), layers = self.network(vector)

        def backward(block: int) -> np.ndarray:
            rows, (exponents, units) = self.blocks[block], layers[block]
            loss, residuals = self._loss(units @ weights, self.targets[rows])
            pull = (residuals @ weights[:-1].T) * units[:, :-1]
            by_centres = 2 * (pull.T @ self.points[rows] - pull.sum(axis=0)[:, None] * centres) / widths[:, None]
            by_weights = (units.T @ residuals).ravel()
            return np.concatenate([[loss], by_centres.ravel(), np.einsum("ij,ij->j", pull, exponents), by_weights])

        total = np.sum(run_tasks(backward, range(len(layers)), self.n_jobs), axis=0)
        total[0] += self.alpha * np.square(weights[:-1]).sum() / 2
        total[-weights.size : -weights.shape[1]] += self.alpha * weights[:-1].ravel()
        total /= len(self.points)
        return float(total[0]), total[1 : len(vector) + 1]

    def _loss(self, outputs: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        if not self.classes:
            return float(np.square(outputs - targets).sum() / 2), outputs - targets
        log_posteriors = special.log_softmax(outputs, axis=1)
        return float(-(targets * log_posteriors).sum()), np.exp(log_posteriors) - targets


def train(
    objective: Objective, centres: np.ndarray, max_iter: int, tol: float, report: Callable[[float], None]
) -> Training:
    """L-BFGS from the given centres, until ten iterations gain less than the share `tol` of the objective."""
    start = objective.pack(centres, _initial_widths(objective.points, centres))

    def stalled() -> bool:
        return len(losses) > _PATIENCE and losses[-1 - _PATIENCE] - losses[-1] < tol * (losses[-1] + 1e-2 * losses[0])

    def record(intermediate_result: optimize.OptimizeResult) -> None:
        losses.append(float(intermediate_result.fun))
        report(len(losses) / (max_iter + 1))
        if stalled():
            raise StopIteration

    with single_threaded_blas():
        losses = [objective(start)[0]]
        options = {"maxiter": max_iter, "maxfun": 50 * max_iter, "ftol": 0, "gtol": 1e-10, "maxcor": 20}
        found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", callback=record, options=options)
        return Training(objective.network(found.x)[0], losses, stalled() or found.status != 1)


def _initial_widths(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Wide enough for each unit to reach its neighbours, and for every point to be reached."""
    between = np.sort(cdist(centres, centres, "sqeuclidean"), axis=1)[:, : min(3, len(centres))].max(axis=1)
    widths = between + cdist(points[:: len(points) // 2000 + 1], centres, "sqeuclidean").min(axis=1).mean()
    return np.where(widths > 0, widths, 1.0)
