"""The kernel expansion f(x) = Σ cᵢ K(xᵢ, x) + b, through which every estimator predicts."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator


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
    def evaluator(self) -> "Evaluator":
        return self.kernel.evaluator(self.n_jobs)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if not len(self.points):
            return np.zeros((len(X), *self.coefficients.shape[1:])) + self.intercept
        return self.evaluator.matvec(X, self.points, self.coefficients) + self.intercept

    def log(self, X: np.ndarray) -> np.ndarray:
        """log Σ cᵢ K(xᵢ, x) for nonnegative terms, right even where the sum underflows. It leaves out b."""
        return self.evaluator.logsumexp(X, self.points, self.coefficients)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}
