"""Which points can lie within a given distance of which queries, by k-d trees."""

import numpy as np
from scipy.spatial import KDTree

from kalgebra.numeric.threads import split

_POINT_LEAF = 16
_QUERY_LEAF = 256
_MOST_DIMENSIONS = 10
_FEWEST_PAIRS = 4_000_000


def tree_pays(queries: np.ndarray, points: np.ndarray, reach: float) -> bool:
    """Whether a box of half-width `reach` leaves out enough of the points to repay the trees."""
    if not np.isfinite(reach) or points.shape[1] > _MOST_DIMENSIONS:
        return False
    if len(queries) * len(points) < _FEWEST_PAIRS or len(queries) < _QUERY_LEAF:
        return False
    some_queries, some_points = queries[:: len(queries) // 32], points[:: max(len(points) // 128, 1)]
    return bool((np.abs(some_queries[:, None] - some_points).max(axis=2) <= reach).mean() < 0.2)


def leaves(points: np.ndarray, size: int = _QUERY_LEAF) -> list[np.ndarray]:
    """The rows in each leaf of a balanced k-d tree: groups of at most `size` points that lie close together."""
    tree = KDTree(points, leafsize=size, compact_nodes=False)
    found, nodes = [], [tree.tree]
    while nodes:
        node = nodes.pop()
        if isinstance(node, KDTree.leafnode):
            found += [node.idx[part] for part in split(len(node.idx), size)]  # Equal points make a leaf of any size.
        else:
            nodes += [node.less, node.greater]
    return found


class Neighbourhoods:
    """Points grouped in small boxes, so that whole boxes can be ruled out."""

    def __init__(self, points: np.ndarray) -> None:
        groups = leaves(points, max(_POINT_LEAF, int(np.sqrt(len(points)) / 4)))
        self._order, self._sizes = np.concatenate(groups), np.array([len(group) for group in groups])
        starts, ordered = np.cumsum(self._sizes) - self._sizes, points[self._order]
        self._low = np.minimum.reduceat(ordered, starts).T.copy()
        self._high = np.maximum.reduceat(ordered, starts).T.copy()

    def near(self, queries: np.ndarray, reach: float) -> np.ndarray:
        """Rows, in order, that include every point within `reach` of any of the queries."""
        above, below = self._low - queries.max(axis=0)[:, None], queries.min(axis=0)[:, None] - self._high
        gaps = np.maximum(np.maximum(above, below), 0)
        within = np.einsum("ij,ij->j", gaps, gaps) <= (reach * (1 + 1e-9)) ** 2
        return np.sort(self._order[np.repeat(within, self._sizes)])
