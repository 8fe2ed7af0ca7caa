"""Strings, graphs and sets in the form that comparisons read. What is costly to find is kept with the object."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from kalgebra.symbolic.objects import Pivots

_HASH_BYTES = 16


def word_ids(strings: Sequence[str], length: int) -> tuple[np.ndarray, np.ndarray]:
    """A number for each substring of this length, equal only for equal substrings, and how many each string has."""
    sizes = np.array([len(string) for string in strings])
    letters = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), dtype="<u4")
    alphabet, letters = np.unique(letters, return_inverse=True)
    counts = np.maximum(sizes - length + 1, 0)
    starts = np.arange(counts.sum()) + np.repeat(np.cumsum(sizes) - sizes - np.cumsum(counts) + counts, counts)
    ids, bound = np.zeros(len(starts), dtype=np.int64), 1
    for offset in range(length):
        if bound * len(alphabet) >= 2**63:
            distinct, ids = np.unique(ids, return_inverse=True)
            bound = len(distinct)
        ids, bound = ids * len(alphabet) + letters[starts + offset], bound * len(alphabet)
    return ids, counts


class ColouredGraph:
    """A private copy of a graph, whose nodes are coloured by their attribute "label"."""

    def __init__(self, graph: Any) -> None:
        import networkx as nx

        self.graph = nx.DiGraph() if graph.is_directed() else nx.Graph()
        # NetworkX joins labels with nothing between them, so they must all have one length.
        self.graph.add_nodes_from((node, {"colour": _colour(label)}) for node, label in graph.nodes(data="label"))
        self.graph.add_edges_from(graph.edges)
        self._colours: dict[int, np.ndarray] = {}

    def colours(self, rounds: int) -> np.ndarray:
        """The hash of every node's colour in every round, the first colours included."""
        if rounds not in self._colours:
            import networkx as nx

            hashes = [colour for _, colour in self.graph.nodes(data="colour")]
            if rounds:
                refined = nx.weisfeiler_lehman_subgraph_hashes(self.graph, None, "colour", rounds, _HASH_BYTES)
                hashes += [colour for own in refined.values() for colour in own]
            self._colours[rounds] = np.frombuffer(bytes.fromhex("".join(hashes)), dtype=f"S{_HASH_BYTES}")
        return self._colours[rounds]

    def __repr__(self) -> str:
        return str(self.graph)


@lru_cache(maxsize=4096)
def _colour(label: Any) -> str:
    plain = label.item() if isinstance(label, np.generic) else label
    plain = int(plain) if isinstance(plain, float | bool) and float(plain).is_integer() else plain
    return hashlib.blake2b(repr(plain).encode(), digest_size=_HASH_BYTES, person=b"label").hexdigest()


class Elements(np.ndarray):
    """A set's elements, one in each row: a private copy, sorted so that nothing depends on the order given."""

    is_sorted = False
    """False for a slice or a copy, which NumPy gives this class too."""

    @classmethod
    def of(cls, rows: np.ndarray) -> Elements:
        first = np.argsort(rows[:, 0], kind="stable")
        tied = (np.diff(rows[first, 0]) == 0).any()
        elements = rows[np.lexsort(rows.T[::-1]) if tied else first].view(cls)
        elements.flags.writeable, elements.is_sorted = False, True
        return elements

    def nearest(self, pivots: Pivots) -> np.ndarray:
        """For each pivot, the nearest element; of several as near, the first in lexicographic order."""
        from scipy.spatial.distance import cdist

        known = self.__dict__.setdefault("_nearest", {})
        if pivots not in known:
            known[pivots] = cdist(_matrix(pivots), self, "sqeuclidean").argmin(axis=1)
        return np.asarray(self)[known[pivots]]


@lru_cache(maxsize=16)
def _matrix(pivots: Pivots) -> np.ndarray:
    return np.array(pivots.rows)
