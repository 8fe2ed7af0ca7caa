"""Kernel rows that outlive a working set. Most free vectors stay from one set to the next, and so can their rows."""

import numpy as np

from kalgebra.numeric.jit import njit
from kalgebra.numeric.layout import PANEL
from kalgebra.numeric.threads import run_tasks, split
from kalgebra.solvers.matrices import KernelMatrix

_ROWS_PER_TASK = 120


class RowCache:
    """Point ``seated[k]`` has column k of `rows`, and the row ``slots[k]`` or -1. The rows in use come first."""

    def __init__(self, matrix: KernelMatrix, capacity: int) -> None:
        self.matrix = matrix
        self.rows = np.empty((capacity, capacity + -capacity % PANEL))
        self.seated, self.slots = np.empty(0, np.int64), np.empty(0, np.int64)

    def seat(self, working: np.ndarray, worth_keeping: np.ndarray) -> KernelMatrix:
        """Give each working point a column, and bring the rows worth keeping up to date. Give the points' matrix."""
        size, count = len(working), len(self.matrix.diagonal)
        slot_of, is_working = np.full(count, -1), np.zeros(count, bool)
        slot_of[self.seated], is_working[working] = self.slots, True
        stays = np.flatnonzero(is_working[self.seated[:size]])
        is_working[self.seated[stays]] = False
        vacant, entrants = np.delete(np.arange(size), stays), np.flatnonzero(is_working)
        seated = np.empty(size, np.int64)
        seated[stays], seated[vacant] = self.seated[stays], entrants

        # Mending a row of which little is left would save nothing, and it may never be needed again.
        owners = working[worth_keeping & (slot_of[working] >= 0) & (2 * len(stays) > size)]
        owners = self._close_gaps(owners, slot_of[owners], len(self.seated))
        if len(owners) and len(entrants):
            self._fill_columns(owners, entrants, vacant)
        slot_of[self.seated], slot_of[owners] = -1, np.arange(len(owners))
        self.seated, self.slots = seated, slot_of[seated]
        return KernelMatrix(self.matrix.evaluator, self.matrix.points.take(seated), self.matrix.diagonal[seated])

    def _close_gaps(self, owners: np.ndarray, slots: np.ndarray, width: int) -> np.ndarray:
        """Move the last of these rows into the gaps between the others. Give the owners in their new order."""
        late = slots >= len(owners)
        gaps = np.delete(np.arange(len(owners)), slots[~late])
        for gap, slot in zip(gaps.tolist(), slots[late].tolist(), strict=True):
            self.rows[gap, :width] = self.rows[slot, :width]
        ordered = np.empty_like(owners)
        ordered[slots[~late]], ordered[gaps] = owners[~late], owners[late]
        return ordered

    def _fill_columns(self, owners: np.ndarray, entrants: np.ndarray, columns: np.ndarray) -> None:
        evaluator, points = self.matrix.evaluator, self.matrix.points
        left, right = points.take(owners), points.take(entrants)

        def fill(part: slice) -> None:
            _scatter(evaluator.gram(left.take(part), right), columns, self.rows[part])

        run_tasks(fill, split(len(owners), _ROWS_PER_TASK), evaluator.n_jobs)


@njit
def _scatter(values: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(values)):
        for j in range(len(columns)):
            rows[i, np.uint64(columns[j])] = values[i, j]
