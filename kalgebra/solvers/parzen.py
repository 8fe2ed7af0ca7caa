"""Kernel expansions whose kernel is a window: sums that skip the points out of reach, and sums in logarithms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kalgebra.numeric.threads import run_tasks
from kalgebra.solvers.expansion import Expansion
from kalgebra.solvers.neighbourhoods import Neighbourhoods, leaves, tree_pays


@dataclass(eq=False, kw_only=True)
class WindowExpansion(Expansion):
    """f(x) = Σ cᵢ K(xᵢ, x), for a kernel that is 0 beyond the distance `reach`."""

    reach: float = np.inf

    @cached_property
    def _neighbourhoods(self) -> Neighbourhoods:
        return Neighbourhoods(self.points)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if not tree_pays(X, self.points, self.reach):
            return super().__call__(X)
        evaluator, points = self._prepared

        def sums(rows: np.ndarray, near: np.ndarray) -> np.ndarray:
            return evaluator.matvec(X[rows], points.take(near), self.coefficients[near])

        return self._by_neighbourhood(X, sums, np.zeros((len(X), *self.coefficients.shape[1:])))

    def _by_neighbourhood(
        self, X: np.ndarray, sums: Callable[[np.ndarray, np.ndarray], np.ndarray], result: np.ndarray
    ) -> np.ndarray:
        """Fill in `sums(rows of X, the points near them)`, for each group of rows that has any point near."""
        neighbourhoods = self._neighbourhoods

        def fill(rows: np.ndarray) -> None:
            near = neighbourhoods.near(X[rows], self.reach)
            if len(near):
                result[rows] = sums(rows, near)

        run_tasks(fill, leaves(X), self.n_jobs)
        return result


@dataclass(eq=False, kw_only=True)
class LogExpansion(WindowExpansion):
    """log Σ cᵢ K(xᵢ, x) over each group of points, right even where the sum underflows.

    `kernel` is log K and `coefficients` is log c. Group g is the points ``bounds[g]:bounds[g + 1]``.
    """

    bounds: np.ndarray

    def __call__(self, X: np.ndarray, leave_out: np.ndarray | None = None) -> np.ndarray:
        """One column for each group. Row i skips the point `leave_out[i]`."""
        evaluator, points = self._prepared
        if not tree_pays(X, self.points, self.reach):
            return evaluator.logsumexp(X, points, self.coefficients, self.bounds, leave_out)

        def sums(rows: np.ndarray, near: np.ndarray) -> np.ndarray:
            skipped = None
            if leave_out is not None:
                place = np.minimum(np.searchsorted(near, leave_out[rows]), len(near) - 1)
                skipped = np.where(near[place] == leave_out[rows], place, -1)
            bounds = np.searchsorted(near, self.bounds)
            return evaluator.logsumexp(X[rows], points.take(near), self.coefficients[near], bounds, skipped)

        return self._by_neighbourhood(X, sums, np.full((len(X), len(self.bounds) - 1), -np.inf))
