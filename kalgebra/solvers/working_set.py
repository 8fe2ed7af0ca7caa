"""One working set: where its kernel rows come from, and the runs of SMO and Newton steps that solve it."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from kalgebra.errors import DataError
from kalgebra.numeric.layout import PANEL
from kalgebra.numeric.threads import single_threaded_blas, split
from kalgebra.solvers.matrices import KernelMatrix, Matrix
from kalgebra.solvers.newton import newton_step
from kalgebra.solvers.row_cache import RowCache
from kalgebra.solvers.smo import COEFFICIENT, LOWER, RESIDUAL, UPPER, optimise, rates

# From this width on, rows that will probably be needed are worth computing ahead, as a block on threads.
_WORTH_A_BLOCK, _VALUES_PER_BLOCK = 20, 1_000_000
# Steps × points between two returns to Python, which is some tens of milliseconds.
_WORK_PER_RUN = 20_000_000
_LARGEST_NEWTON = 1500
OVERFLOW = "The SVM's sums of kernel values overflow. Rescale the data, or lower C."
_NO_SOURCE = np.empty(0, dtype=np.int64), np.empty((0, 0)), np.empty((0, 0, 0))


def usual_steps(size: int) -> int:
    """SMO that takes more steps than this on so many points is crawling, and gets help from Newton steps."""
    return 4 * max(size, 200)


def _newton_cost(free: int, size: int) -> int:
    """The SMO steps that take about as long as a Newton step. Taking as many between two bounds the waste."""
    return (500_000 + 5000 * free + 4 * free * size + free**3 // 20) // (min(size, 2 * free) + 100)


class WorkingSet:
    """Points few enough for their Gram matrix to be held, and their table, which is improved in place."""

    def __init__(self, matrix: Matrix, table: np.ndarray, epsilon: float, cache: RowCache | None = None) -> None:
        self.matrix, self.table, self.epsilon = matrix, table, epsilon
        self.size, self.steps = table.shape[1], 0
        if not (isinstance(matrix, KernelMatrix) and matrix.has_cheap_rows):
            self._hold_all_rows()
            return
        points = matrix.points
        self.source: tuple[Any, ...] = points.program, points.left, points.right
        if cache:
            self.rows, self.slots = cache.rows, cache.slots
        else:
            self.rows, self.slots = np.empty((self.size, PANEL * len(points.right))), np.full(self.size, -1)
        if points.left.shape[1] >= _WORTH_A_BLOCK:
            likely = self._likely_to_move()
            missing, first = likely[self.slots[likely] < 0], self.slots.max() + 1
            for part in split(len(missing), _VALUES_PER_BLOCK // self.size):
                self.rows[first:][part, : self.size] = matrix.rows(missing[part])
            self.slots[missing] = first + np.arange(len(missing))

    def _hold_all_rows(self) -> None:
        self.source = _NO_SOURCE
        self.rows, self.slots = np.ascontiguousarray(self.matrix.whole()), np.arange(self.size)

    def _likely_to_move(self) -> np.ndarray:
        """The free vectors, and the points that violate their intercept. With no free vector, nothing is known yet."""
        rising, falling = rates(self.table, self.epsilon)
        free = rising == falling
        if not free.any():
            return np.flatnonzero(free)
        intercept = rising[free].mean()
        return np.flatnonzero(free | (rising > intercept) | (falling < intercept))

    def run(self, tolerance: float, limit: int) -> Iterator[float]:
        """Take up to `limit` steps toward a gap of `tolerance`, and yield the gap now and then."""
        newton_due = usual_steps(self.size)
        while self.steps < limit:
            budget = min(limit - self.steps, newton_due - self.steps, _WORK_PER_RUN // max(self.size, 100))
            steps, gap = optimise(self.source, self.rows, self.slots, self.table, self.epsilon, tolerance, budget)
            self.steps += steps
            if math.isnan(gap):
                if self.source is _NO_SOURCE:
                    raise DataError(OVERFLOW)
                # The evaluator rescues a value that overflows only on the way, or raises the error that names the pair.
                self._hold_all_rows()
                continue
            if steps < budget:
                return
            yield gap
            if self.steps >= newton_due:
                rising, falling = rates(self.table, self.epsilon)
                free = np.flatnonzero(rising == falling)
                cost = _newton_cost(len(free), self.size)
                if self.steps >= cost and 2 < len(free) <= _LARGEST_NEWTON:
                    self._newton(free, rising[free])
                newton_due = self.steps + cost

    def _newton(self, free: np.ndarray, slopes: np.ndarray) -> None:
        slots = self.slots[free]
        rows = self.rows[slots, : self.size] if slots.min() >= 0 else self.matrix.rows(free)
        start, floor, ceiling = (self.table[field, free] for field in (COEFFICIENT, LOWER, UPPER))
        if self.epsilon > 0:
            floor, ceiling = np.where(start > 0, 0.0, floor), np.where(start < 0, 0.0, ceiling)
        with single_threaded_blas():
            self.table[COEFFICIENT, free] = end = newton_step(rows[:, free], slopes, start, floor, ceiling)
            self.table[RESIDUAL] -= (end - start) @ rows
