"""The kernel expansion f(x) = Σ cᵢ K(xᵢ, x) + b, through which every estimator predicts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from kalgebra.numeric.threads import run_tasks, split

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator
    from kalgebra.numeric.points import Points

# Up to this many kernel values, one small Gram matrix costs less than a sum for each class.
_FEW_VALUES = 2**16
_ROWS_PER_TASK = 512


class Evaluable(Protocol):
    """All that the solvers know of a kernel."""

    def evaluator(self, n_jobs: int | None = None) -> "Evaluator": ...


@dataclass(eq=False)
class Expansion:
    """f(x) = Σ cᵢ K(xᵢ, x) + b. Coefficients of shape (n, outputs) give several functions of the same points."""

    kernel: Evaluable
    points: np.ndarray
    coefficients: np.ndarray
    intercept: float | np.ndarray = 0.0
    n_jobs: int | None = None

    @cached_property
    def _prepared(self) -> tuple["Evaluator", "Points"]:
        evaluator = self.kernel.evaluator(self.n_jobs)
        return evaluator, evaluator.prepare(self.points)

    @property
    def evaluator(self) -> "Evaluator":
        return self._prepared[0]

    @property
    def weights(self) -> np.ndarray:
        """Each point's coefficient in each output."""
        return self.coefficients

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if not len(self.points):
            return np.zeros((len(X), *self.coefficients.shape[1:])) + self.intercept
        evaluator, points = self._prepared
        return evaluator.matvec(X, points, self.coefficients) + self.intercept

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass(eq=False, kw_only=True)
class PairwiseExpansion(Expansion):
    """One function for each pair of classes (a, b), a < b, with each kernel value computed once.

    Class a is the points ``bounds[a]:bounds[a + 1]``. Column r of the coefficients holds each point's coefficient
    against the r-th class other than its own.
    """

    bounds: np.ndarray

    @cached_property
    def _classes(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(len(self._classes), 1)

    @cached_property
    def _members(self) -> list["Points"]:
        return [self._prepared[1].take(part) for part in self._classes]

    @property
    def weights(self) -> np.ndarray:
        weights = np.zeros((len(self.points), len(self._pairs[0])))
        for pair, (a, b) in enumerate(zip(*self._pairs, strict=True)):
            weights[self._classes[a], pair] = self.coefficients[self._classes[a], b - 1]
            weights[self._classes[b], pair] = self.coefficients[self._classes[b], a]
        return weights

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if len(X) <= _ROWS_PER_TASK:
            return self._block(X)
        return np.concatenate(
            run_tasks(self._block, [X[rows] for rows in split(len(X), _ROWS_PER_TASK)], self.n_jobs, True)
        )

    def _block(self, X: np.ndarray) -> np.ndarray:
        evaluator, points = self._prepared
        sums = np.empty((len(X), len(self._classes), len(self._classes) - 1))
        if len(X) * len(points) <= _FEW_VALUES:
            gram = evaluator.gram(X, points)
            for a, part in enumerate(self._classes):
                sums[:, a] = gram[:, part] @ self.coefficients[part]
        else:
            rows = evaluator.prepare(X)
            for a, part in enumerate(self._classes):
                sums[:, a] = evaluator.matvec(rows, self._members[a], self.coefficients[part])
        first, second = self._pairs
        return sums[:, first, second - 1] + sums[:, second, first] + self.intercept
