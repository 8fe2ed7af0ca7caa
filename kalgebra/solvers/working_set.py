"""One working set: where its kernel rows come from, and the runs of SMO that solve it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from kalgebra.errors import DataError
from kalgebra.numeric.threads import single_threaded_blas
from kalgebra.solvers.newton import newton_step
from kalgebra.solvers.problem import Problem
from kalgebra.solvers.smo import optimise, rates

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator
    from kalgebra.numeric.points import Points

# From this width on, a whole Gram matrix by GEMM costs less than the rows that SMO asks for, one at a time.
_WIDE = 100
# Steps × points between two returns to Python, which is some tens of milliseconds.
_WORK_PER_RUN = 20_000_000
# SMO that takes more steps than this for each point is crawling, and gets help from Newton steps.
_STEPS_BEFORE_NEWTON = 4
_LARGEST_NEWTON = 1500
_NO_PROGRAM = np.empty(0, dtype=np.int64), np.empty((0, 0)), np.empty((0, 0, 0))


def has_cheap_rows(points: "Points") -> bool:
    """Whether single kernel rows are worth computing on demand."""
    return points.program is not None and points.left.shape[1] < _WIDE


def _newton_cost(free: int, size: int) -> int:
    """The SMO steps that take about as long as a Newton step. Taking as many between two bounds the waste."""
    return (500_000 + 5000 * free + 4 * free * size + free**3 // 20) // (size + 100)


class WorkingSet:
    """A problem small enough for its Gram matrix to be held. Its `targets` are the residuals at its `start`."""

    def __init__(
        self, evaluator: "Evaluator", points: "Points", problem: Problem, diagonal: np.ndarray, gram: np.ndarray | None
    ) -> None:
        self.evaluator, self.points, self.problem, self.diagonal = evaluator, points, problem, diagonal
        self.coefficients, self.residuals = problem.start.copy(), problem.targets.copy()
        self.steps = 0
        size = len(diagonal)
        if gram is None and has_cheap_rows(points):
            self.source = points.program, points.left, points.right
            self.rows, self.slots = np.empty((size, 8 * len(points.right))), np.full(size, -1)
        else:
            self.source = _NO_PROGRAM
            self.rows = np.ascontiguousarray(evaluator.gram(points) if gram is None else gram)
            self.slots = np.arange(size)

    def run(self, tolerance: float, limit: int) -> Iterator[float]:
        """Take up to `limit` steps toward a gap of `tolerance`, and yield the gap now and then."""
        size = len(self.diagonal)
        newton_due = _STEPS_BEFORE_NEWTON * max(size, 50)
        while self.steps < limit:
            budget = min(limit - self.steps, newton_due - self.steps, _WORK_PER_RUN // max(size, 100))
            if self._smo(tolerance, budget) < budget:
                return
            rising, falling = rates(*self._state())
            yield float(rising.max() - falling.min())
            if self.steps >= newton_due:
                free = np.flatnonzero(rising == falling)
                cost = _newton_cost(len(free), size)
                if self.steps >= cost:
                    self._newton(free, rising[free])
                newton_due = self.steps + cost

    def _newton(self, free: np.ndarray, slopes: np.ndarray) -> None:
        if not 2 < len(free) <= _LARGEST_NEWTON:
            return
        is_held = (self.slots[free] >= 0).all()
        size, start = len(self.diagonal), self.coefficients[free]
        rows = (
            self.rows[self.slots[free], :size] if is_held else self.evaluator.gram(self.points.take(free), self.points)
        )
        floor, ceiling = self.problem.lower[free], self.problem.upper[free]
        if self.problem.epsilon > 0:
            floor, ceiling = np.where(start > 0, 0.0, floor), np.where(start < 0, 0.0, ceiling)
        with single_threaded_blas():
            self.coefficients[free] = newton_step(rows[:, free], slopes, start, floor, ceiling)
            self.residuals -= (self.coefficients[free] - start) @ rows

    def _state(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
        return self.coefficients, self.residuals, self.problem.lower, self.problem.upper, self.problem.epsilon

    def _smo(self, tolerance: float, budget: int) -> int:
        steps, finite = optimise(*self.source, self.rows, self.slots, self.diagonal, *self._state(), tolerance, budget)
        if not finite:
            self.evaluator.gram(self.points)  # Raises the error that names the pair.
            raise DataError("The kernel is not finite on the training data. Rescale the data.")
        self.steps += steps
        return steps
