"""The Gram matrix of a problem as the solver reads it: computed in parts, or held whole. Indices are sorted."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator
    from kalgebra.numeric.points import Points

# From this width on, a whole Gram matrix in blocks costs less than the rows that SMO asks for, one at a time.
_WIDE = 100


@dataclass(eq=False)
class KernelMatrix:
    """K(xᵢ, xⱼ) on these points, of which only the diagonal is stored."""

    evaluator: "Evaluator"
    points: "Points"
    diagonal: np.ndarray

    @classmethod
    def of(cls, evaluator: "Evaluator", data: np.ndarray) -> "KernelMatrix":
        points = evaluator.prepare(data)
        if points.program is not None:
            _ = points.left, points.columns  # Made once here, so that every part inherits them.
        return cls(evaluator, points, evaluator.diag(points))

    @property
    def has_cheap_rows(self) -> bool:
        """Whether single rows are worth computing on demand."""
        return self.points.program is not None and self.points.left.shape[1] < _WIDE

    def part(self, indices: np.ndarray) -> "KernelMatrix":
        """The matrix of some of the points."""
        return KernelMatrix(self.evaluator, self._points(indices), self.diagonal[indices])

    def whole(self) -> np.ndarray:
        return self.evaluator.gram(self.points)

    def rows(self, indices: np.ndarray) -> np.ndarray:
        return self.evaluator.gram(self._points(indices), self.points)

    def matvec(self, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.evaluator.matvec(self._points(rows), self._points(columns), weights)

    def _points(self, indices: np.ndarray) -> "Points":
        if len(indices) == len(self.points):
            return self.points
        is_run = len(indices) > 0 and indices[-1] - indices[0] + 1 == len(indices)
        return self.points.take(slice(indices[0], indices[-1] + 1) if is_run else indices)  # A slice copies nothing.


@dataclass(eq=False)
class HeldMatrix:
    """The same interface to a matrix that is small enough to be held."""

    values: np.ndarray

    @property
    def diagonal(self) -> np.ndarray:
        return self.values.diagonal()

    def part(self, indices: np.ndarray) -> "HeldMatrix":
        return self if len(indices) == len(self.values) else HeldMatrix(self.values[np.ix_(indices, indices)])

    def whole(self) -> np.ndarray:
        return self.values

    def rows(self, indices: np.ndarray) -> np.ndarray:
        return self.values[indices]

    def matvec(self, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.values[np.ix_(rows, columns)] @ weights


Matrix = KernelMatrix | HeldMatrix
