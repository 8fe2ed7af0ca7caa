"""Which points are active, and how those set aside catch up with the coefficients."""

import numpy as np

from kalgebra.solvers.matrices import Matrix
from kalgebra.solvers.smo import COEFFICIENT, RESIDUAL


class Ledger:
    """The table of all the points. Only the residuals of the `active` ones are up to date.

    Kernel sums are most of a fit's cost. A point that is set aside pays once for each coefficient that has changed by
    its return, however often that coefficient moved meanwhile.
    """

    def __init__(self, matrix: Matrix, table: np.ndarray) -> None:
        """The table's residuals are those of zero coefficients."""
        self.matrix, self.table = matrix, table
        self.active = self.everything = np.arange(table.shape[1])
        # Points not yet looked at, whose residuals are still those of zero coefficients.
        self.waiting: list[np.ndarray] = []
        # In order of time: points set aside, and coefficients that then changed, with their earlier values.
        self._history: list[tuple[np.ndarray, np.ndarray | None]] = []
        self._subtract(self.everything, self.everything, table[COEFFICIENT])

    @property
    def has_idle_points(self) -> bool:
        return bool(self._history)

    def table_of(self, chosen: np.ndarray) -> np.ndarray:
        return self.table.take(chosen, axis=1)

    def queue(self, cuts: list[int]) -> None:
        """Shuffle the points and cut them into batches. The first is active, and the others wait for `admit`."""
        shuffled = np.random.default_rng(0).permutation(self.everything)
        self.active, *self.waiting = map(np.sort, np.split(shuffled, cuts))

    def admit(self) -> None:
        batch = self.waiting.pop(0)
        self._subtract(batch, self.everything, self.table[COEFFICIENT])
        self.active = np.sort(np.concatenate([self.active, batch]), kind="stable")

    def set_aside(self, idle: np.ndarray) -> None:
        """`idle` is a mask over the active points."""
        self._history.append((self.active[idle], None))
        self.active = self.active[~idle]

    def restore(self) -> None:
        """Make every point that was set aside active again."""
        earlier, returning = self.table[COEFFICIENT].copy(), [self.active]
        for indices, values in reversed(self._history):
            if values is None:
                self._subtract(indices, self.everything, self.table[COEFFICIENT] - earlier)
                returning.append(indices)
            else:
                earlier[indices] = values
        self.active, self._history = np.sort(np.concatenate(returning), kind="stable"), []

    def update(self, working: np.ndarray, table: np.ndarray) -> None:
        """Take over the improved table of some active points."""
        before = self.table[COEFFICIENT, working]
        changes = table[COEFFICIENT] - before
        if self._history:
            self._history.append((working[changes != 0], before[changes != 0]))
        if len(working) < len(self.active):
            self._subtract(np.delete(self.active, np.searchsorted(self.active, working)), working, changes)
        self.table[COEFFICIENT, working], self.table[RESIDUAL, working] = table[COEFFICIENT], table[RESIDUAL]

    def _subtract(self, rows: np.ndarray, columns: np.ndarray, changes: np.ndarray) -> None:
        """Bring the residuals of `rows` up to date with changes to the coefficients of `columns`."""
        moved = np.flatnonzero(changes)
        if len(moved):
            self.table[RESIDUAL, rows] -= self.matrix.matvec(rows, columns[moved], changes[moved])
