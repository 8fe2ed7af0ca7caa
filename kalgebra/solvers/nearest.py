"""The distance from a point to each class: by k-d trees in few dimensions, and by blocks of all pairs in many."""

import numpy as np
from scipy.spatial import KDTree

from kalgebra.numeric.threads import run_tasks, split, thread_count
from kalgebra.solvers.expansion import Evaluable
from kalgebra.solvers.samples import Sample

_TREE_DIMENSIONS = 8
_COPIES_BY_TREE = 8
_BLOCK_PAIRS = 500_000


class ClassDistances:
    """A sample in which every class code, from 0 up, has a point."""

    def __init__(self, sample: Sample, squared_distance: Evaluable, n_jobs: int | None) -> None:
        self._squared_distance, self._n_jobs = squared_distance, n_jobs
        self._points = sample.points[np.argsort(sample.targets, kind="stable")]
        self._starts = np.r_[0, np.cumsum(np.bincount(sample.targets))[:-1]]
        classes = np.split(self._points, self._starts[1:]) if self._points.shape[1] <= _TREE_DIMENSIONS else []
        self._trees = [KDTree(members, balanced_tree=False) for members in classes]

    def survey(self, queries: np.ndarray, radius: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """The distance from each query to each class, and the number of points nearer to it than `radius`."""
        if not self._trees:
            return self._by_blocks(queries, radius)
        workers = thread_count(self._n_jobs) if len(queries) > 1000 else 1
        distances = np.column_stack([tree.query(queries, workers=workers)[0] for tree in self._trees])
        count = np.zeros(len(queries), np.intp)
        # The trees count a closed ball, and this one is open.
        inner = np.nextafter(radius, 0)
        for tree, inside in zip(self._trees, (distances < radius).T, strict=True):
            if inside.any():
                found = tree.query_ball_point(queries[inside], inner, workers=workers, return_length=True)
                count[inside] += np.maximum(found, 1)
        return distances, count

    def to_others(self, queries: np.ndarray) -> np.ndarray:
        """The distance from each query to each class, without the points equal to the query."""
        distances = np.zeros((len(queries), len(self._starts)))
        for column, tree in enumerate(self._trees):
            nearest = tree.query(queries, k=_COPIES_BY_TREE)[0]
            distances[:, column] = nearest[np.arange(len(queries)), (nearest > 0).argmax(axis=1)]
        if (unsettled := ~distances.all(axis=1)).any():
            distances[unsettled] = self._by_blocks(queries[unsettled], skip_ties=True)[0]
        return distances

    def _by_blocks(
        self, queries: np.ndarray, radius: float = 0.0, skip_ties: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        evaluator = self._squared_distance.evaluator(self._n_jobs)
        points = evaluator.prepare(self._points)
        distances, count = np.empty((len(queries), len(self._starts))), np.zeros(len(queries), np.intp)

        def block(rows: slice) -> None:
            squares = evaluator.gram(queries[rows], points)
            if skip_ties:
                squares[squares == 0] = np.inf
            distances[rows] = np.sqrt(np.minimum.reduceat(squares, self._starts, axis=1))
            if radius:
                count[rows] = (np.sqrt(squares, out=squares) < radius).sum(axis=1)

        run_tasks(block, split(len(queries), max(6, _BLOCK_PAIRS // len(points))), self._n_jobs, blas=True)
        return distances, count
