"""Users' labels, strings, graphs, sets and mixed tables as checked arrays of objects."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kalgebra.errors import DataError
from kalgebra.kernels.points import as_floats, check_inside, check_width
from kalgebra.numeric.objects_described import ColouredGraph, Elements
from kalgebra.symbolic.domains import Domain, Objects


def as_object_points(X: Any, columns: Sequence[Any] | None, domain: Domain) -> NDArray[np.object_]:
    """`columns` are those of X that the domain names, if it does."""
    lists = [list(column) for column in (_columns(X, domain) if columns is None else columns)]
    check_width(len(lists), domain)
    if len({len(column) for column in lists}) > 1:
        raise DataError("The columns have different lengths.")
    points = np.empty((len(lists[0]), len(lists)), dtype=object)
    numbers = np.zeros(points.shape)
    for i, column in enumerate(lists):
        where = f"Column {domain.names[i] if domain.names else i!r}"
        if objects := domain.objects.get(i):
            points[:, i] = np.fromiter(_READERS[objects.kind](column, objects), dtype=object, count=len(column))
        else:
            points[:, i] = numbers[:, i] = as_floats(column, where)
    check_inside(numbers, domain)
    return points


def _columns(X: Any, domain: Domain) -> Iterable[Iterable[Any]]:
    if hasattr(X, "columns"):
        return [X[name] for name in X.columns]
    if isinstance(X, str | bytes | Mapping | set) or not isinstance(X, Iterable) or hasattr(X, "adj"):
        raise DataError(f"Give a list with one entry for each point of {domain}, not one {type(X).__name__}.")
    rows = list(X)
    if domain.dim == 1:
        kind = domain.objects[0].kind
        return [[row[0] if _is_cell(row, kind) else row for row in rows]]
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows) or len({len(row) for row in rows}) > 1:
        raise DataError(f"Give a data frame, or rows of equal length, for a kernel on {domain}.")
    return zip(*rows, strict=True) if rows else [[]] * domain.min_dim


def _is_cell(row: Any, kind: str) -> bool:
    """Whether this is a table's row of one cell, rather than the object itself."""
    if kind == "sets":
        return isinstance(row, np.ndarray) and row.dtype == object and row.shape == (1,) and np.ndim(row[0]) == 2
    return isinstance(row, list | np.ndarray) and len(row) == 1


def _labels(column: list[Any], objects: Objects) -> Iterable[Any]:
    for row, label in enumerate(column):
        try:
            # NaN differs from itself, and pandas' NA refuses to say.
            known = label is not None and hash(label) is not None and bool(label == label)
        except TypeError:
            known = False
        if not known:
            raise DataError(f"Row {row} has {label!r} for a label. Use strings or numbers; give missing ones a name.")
        yield label.item() if isinstance(label, np.str_ | np.number) else label


def _strings(column: list[Any], objects: Objects) -> Iterable[str]:
    for row, text in enumerate(column):
        if not isinstance(text, str):
            raise DataError(
                f"Row {row} is {type(text).__name__}, not a string. Decode bytes, and fill in missing text."
            )
        yield str(text)


def _graphs(column: list[Any], objects: Objects) -> Iterable[Any]:
    import networkx as nx

    for row, graph in enumerate(column):
        if isinstance(graph, ColouredGraph):
            yield graph
        elif not isinstance(graph, nx.Graph) or graph.is_multigraph():
            raise DataError(f"Row {row} is {type(graph).__name__}. Give a NetworkX Graph or DiGraph.")
        elif not all(isinstance(label, Hashable) for _, label in graph.nodes(data="label")):
            raise DataError(f"Graph {row} has a node whose label is a list or an array. Use strings or numbers.")
        else:
            yield ColouredGraph(graph)


def _sets(column: list[Any], objects: Objects) -> Iterable[NDArray[np.float64]]:
    sets = [as_floats(list(s) if isinstance(s, set | frozenset) else s, f"Set {row}") for row, s in enumerate(column)]
    width = objects.width or next((s.shape[1] if s.ndim == 2 else 1 for s in sets if s.size), 1)
    for row, (given, elements) in enumerate(zip(column, sets, strict=True)):
        if elements.size and elements.shape[1:] != (width,) and (elements.ndim, width) != (1, 1):
            raise DataError(f"Set {row} has shape {elements.shape}. Give one row of {width} numbers for each element.")
        ready = isinstance(given, Elements) and given.is_sorted and given.shape[1:] == (width,)
        yield given if ready else Elements.of(elements.reshape(-1, width))


_READERS: dict[str, Callable[[list[Any], Objects], Iterable[Any]]] = {
    "labels": _labels,
    "strings": _strings,
    "graphs": _graphs,
    "sets": _sets,
}
