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
_START_WIDTHS = 3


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

    def tested(self, vector: np.ndarray, points: np.ndarray, targets: np.ndarray) -> float:
        """The mean loss on other rows, without the penalty."""
        centres, widths, weights = self.network(vector)[0]
        outputs = np.exp(-cdist(points, centres, "sqeuclidean") / widths) @ weights[:-1] + weights[-1]
        return self._loss(outputs, targets)[0] / len(points)

    def _loss(self, outputs: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        if not self.classes:
            return float(np.square(outputs - targets).sum() / 2), outputs - targets
        log_posteriors = special.log_softmax(outputs, axis=1)
        return float(-(targets * log_posteriors).sum()), np.exp(log_posteriors) - targets


def train(
    objective: Objective, start: np.ndarray, iterations: int, finished: Callable[[np.ndarray, float], bool]
) -> Training:
    """L-BFGS from `start`, until `finished(vector, objective)`, which sees the start too."""

    def record(intermediate_result: optimize.OptimizeResult) -> None:
        losses.append(float(intermediate_result.fun))
        if finished(intermediate_result.x, losses[-1]):
            raise StopIteration

    with single_threaded_blas():
        losses = [objective(start)[0]]
        if finished(start, losses[0]) or not iterations:
            return Training(objective.network(start)[0], losses, True)
        options = {"maxiter": iterations, "maxfun": 50 * iterations, "ftol": 0, "gtol": 1e-10, "maxcor": 20}
        found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", callback=record, options=options)
        return Training(objective.network(found.x)[0], losses, found.status != 1)


def select_units(
    points: np.ndarray, targets: np.ndarray, centres: np.ndarray, count: int, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """A start for `train`: `count` of the centres, each at one of several widths, by orthogonal least squares.

    Each step takes the unit that most lowers the squared error, given those already taken.
    """
    squares = cdist(points, centres, "sqeuclidean")
    # Each width reaches a share of the points, from half of a unit's fair share to half of all.
    shares = np.geomspace(min(0.5 / count, 0.05), 0.5, _START_WIDTHS)
    widths = np.maximum(np.quantile(squares, shares, axis=0, method="higher"), 1e-6).ravel()
    owners = np.tile(np.arange(len(centres)), _START_WIDTHS)
    units = np.exp(-np.minimum(squares[:, owners] / widths, 300))
    units -= units.mean(axis=0)
    norms, overlaps = np.einsum("ij,ij->j", units, units) + alpha + 1e-8, units.T @ targets
    factor, chosen = np.zeros((min(count, len(centres)), len(widths))), np.zeros(0, np.intp)
    for step in range(len(factor)):
        gains = np.square(overlaps).sum(axis=1) / np.maximum(norms, 1e-9)
        best = int(np.where(np.isin(owners, owners[chosen]), -1, gains).argmax())
        pivot = np.sqrt(max(norms[best], 1e-9))
        factor[step] = (units[:, best] @ units - factor[:step, best] @ factor[:step]) / pivot
        overlaps -= np.outer(factor[step], overlaps[best] / pivot)
        norms -= np.square(factor[step])
        chosen = np.append(chosen, best)
    return centres[owners[chosen]], widths[chosen]
