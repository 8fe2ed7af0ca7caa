"""Weighted rows, and the ways in which a search for a setting merges, thins and splits them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Sample:
    """Weighted points and their targets: class codes (n,), or real values (n, outputs). A density has no outputs."""

    points: np.ndarray
    weights: np.ndarray
    targets: np.ndarray

    @classmethod
    def unlabelled(cls, points: np.ndarray, weights: np.ndarray) -> Self:
        return cls(points, weights, np.empty((len(points), 0)))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.points[rows], self.weights[rows], self.targets[rows])

    @property
    def has_classes(self) -> bool:
        return self.targets.ndim == 1

    @property
    def has_targets(self) -> bool:
        return self.targets.shape[1:] != (0,)

    @property
    def size(self) -> float:
        """How many observations the rows are worth: whole weights are counts, and others give (Σw)² / Σw²."""
        if np.array_equal(self.weights, np.round(self.weights)):
            return float(self.weights.sum())
        return float(1 / np.square(self.weights / self.weights.sum()).sum())

    def positive(self) -> Self:
        """Without the rows of weight 0."""
        return self if self.weights.all() else self[self.weights > 0]

    def merged(self) -> tuple[Self, np.ndarray]:
        """The distinct rows, sorted, each with the weight of all its copies; and where each row went.

        Whatever is computed from them is the same for any order of the rows, and for weights as for repeats.
        """
        rows = np.column_stack([self.points, self.targets]) if self.has_targets else self.points
        order = np.argsort(rows[:, 0])
        if not np.diff(rows[order, 0]).all():
            order = np.lexsort(rows.T[::-1])
        starts = run_starts(rows[order])
        group = np.empty(len(rows), np.intp)
        group[order] = np.cumsum(starts) - 1
        return replace(self[order[starts]], weights=np.bincount(group, self.weights)), group

    def thinned(self, most: int, random: np.random.RandomState) -> Self:
        return self if len(self) <= most else self[some_rows(len(self), most, random)]

    def folds(self, count: int, random: np.random.RandomState) -> np.ndarray:
        """A random fold for each row of a merged sample. Equal points share a fold, and each class is spread evenly."""
        starts = run_starts(self.points)
        order = random.permutation(int(starts.sum()))
        if self.has_classes:
            order = order[np.argsort(self.targets[starts][order], kind="stable")]
        return (np.argsort(order) % count)[np.cumsum(starts) - 1]


def run_starts(rows: np.ndarray) -> np.ndarray:
    """Whether each row differs from the one before."""
    return np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)]


def some_rows(count: int, most: int, random: np.random.RandomState) -> np.ndarray:
    """At most `most` of range(count), drawn at random and in order."""
    return np.arange(count) if count <= most else np.sort(random.choice(count, most, replace=False))
