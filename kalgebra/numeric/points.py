"""A set of points with the work that depends on one point alone done once."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from kalgebra.numeric.steps import LEFT, RIGHT

if TYPE_CHECKING:
    from kalgebra.numeric.program import Assembly
    from kalgebra.numeric.reference import Reference


@lru_cache(maxsize=128)
def compiled(reference: Reference, dim: int) -> tuple[Assembly, np.ndarray] | None:
    """The assembly and the linked program, if the interpreter can run the formula. This imports Numba."""
    if any(step.operation == "compare" and step.sides == LEFT | RIGHT for step in reference.lowered.steps):
        return None
    from kalgebra.numeric.program import assemble

    assembly = assemble(reference.lowered, dim) if reference.fits_float64(dim) else None
    return None if assembly is None else (assembly, assembly.link(reference))


class Points:
    """Points prepared for one formula. Each table is made on first use, and none is pickled."""

    def __init__(self, reference: Reference, data: np.ndarray) -> None:
        self.reference, self.data = reference, data
        self._tables: dict[int, np.ndarray] = {}
        self._right: np.ndarray | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Points, (self.reference, self.data)

    def __len__(self) -> int:
        return len(self.data)

    def take(self, indices: np.ndarray | slice) -> Points:
        """Some of the points, with what has been computed for them."""

        def rows_of(table: np.ndarray) -> np.ndarray:
            return table[indices] if isinstance(indices, slice) else table.take(indices, axis=0)

        chosen = Points(self.reference, rows_of(self.data))
        for side, table in list(self._tables.items()):
            is_data = table.shape == self.data.shape and np.may_share_memory(table, self.data)
            rows = chosen.data if is_data else rows_of(table)
            chosen._tables[side] = np.ascontiguousarray(rows)
        return chosen

    @property
    def program(self) -> np.ndarray | None:
        """The program for the interpreter, or None if the formula has none. It is valid in this process only."""
        found = compiled(self.reference, self.data.shape[1])
        return None if found is None else found[1]

    @property
    def left(self) -> np.ndarray:
        """What the program reads of each point as x, a row for each."""
        return self._table(LEFT)

    @property
    def columns(self) -> np.ndarray:
        """What the program reads of each point as y, a row for each."""
        return self._table(RIGHT)

    @property
    def right(self) -> np.ndarray:
        """`columns`, packed as (panel, column, lane)."""
        if self._right is None:
            from kalgebra.numeric.rows import pack

            self._right = pack(self.columns, np.arange(len(self), dtype=np.int64))
        return self._right

    def _table(self, side: int) -> np.ndarray:
        found = compiled(self.reference, self.data.shape[1])
        assert found is not None, "Only a formula with a program has tables."
        columns = found[0].columns
        side = LEFT if columns[side] is columns[LEFT] else RIGHT
        if side not in self._tables:
            self._tables[side] = columns[side].of(self.reference, self.data)
        return self._tables[side]
