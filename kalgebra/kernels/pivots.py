"""The pivots of an intermediate matching kernel, by k-means on the training sets."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kalgebra.errors import DataError
from kalgebra.kernels.closure import assemble
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.tree import Construction, Formula, OnColumns
from kalgebra.symbolic.objects import PivotMatch, Pivots

_SAMPLE_PER_PIVOT = 500
"""More elements than this for each pivot only slow k-means down."""


def fit_pivots(kernel: Kernel, points: NDArray[Any]) -> Kernel:
    tree = _fitted(kernel.tree, points)
    return kernel if tree == kernel.tree else assemble(tree, kernel.domain, kernel.parameters)


def _fitted(tree: Construction, points: NDArray[Any]) -> Construction:
    if isinstance(tree, Formula):
        waiting = [node for node in tree.atoms(PivotMatch) if not isinstance(node.pivots, Pivots)]
        found = {n: n.func(*n.args[:3], _k_means(points[:, n.columns[0]], int(n.pivots))) for n in waiting}
        return tree.xreplace(found)
    points = points[:, tree.columns] if isinstance(tree, OnColumns) else points
    return tree.func(*(_fitted(arg, points) if isinstance(arg, Construction) else arg for arg in tree.args))


def _k_means(sets: NDArray[Any], count: int) -> Pivots:
    from sklearn.cluster import KMeans

    if not any(map(len, sets)):
        raise DataError("Every training set is empty, so there is nothing to place pivots on.")
    # Sorting makes the pivots independent of the order of the sets, and of the order inside them.
    elements, repeats = np.unique(np.concatenate(list(sets)), axis=0, return_counts=True)
    if len(elements) <= count:
        return Pivots.of(elements)
    chosen = np.random.default_rng(0).permutation(len(elements))[: _SAMPLE_PER_PIVOT * count]
    clusters = KMeans(count, random_state=0).fit(elements[chosen], sample_weight=repeats[chosen])
    return Pivots.of(clusters.cluster_centers_)
