"""Predictions, densities and feature maps over a Dask array, block by block. Dask does the scheduling."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kalgebra.errors import DataError, ParameterError

if TYPE_CHECKING:
    from dask.array import Array


def map_rows(function: Callable[[Any], Any], X: Array) -> Array:
    """`function(X)` as a lazy Dask array, for a function that treats each row of X on its own.

    `function` is `model.predict`, `model.score_samples`, `features.transform`, a feature map, or the like.
    It runs at once on the first row, so a wrong width or an unfitted model fails here, and not on a worker.
    """
    if not callable(function):
        raise ParameterError("map_rows takes a method or a function, as in map_rows(model.predict, X).")
    if not hasattr(X, "map_blocks") or X.ndim not in (1, 2):
        raise DataError(
            "X must be a Dask array of rows. Make one with dask.array.from_array(X, chunks=(10_000, -1)), "
            "or from a Dask data frame with .to_dask_array()."
        )
    import dask.array

    if X.ndim == 2 and X.numblocks[1] > 1:
        X = X.rechunk({1: -1})
    first = _first_row(X)
    example = np.asarray(function(first))
    if example.shape[:1] != (1,):
        raise DataError(f"The function must give an array with one row for each row of X; for one it gave {example!r}.")
    empty = example[:0]
    # As a task of its own, the model is stored once in the graph and sent once to each worker.
    shared = dask.delayed(_Rowwise(function, empty), traverse=False)
    columns = {f"column {axis}": size for axis, size in enumerate(empty.shape[1:])}
    return dask.array.blockwise(
        _apply, ("row", *columns), shared, None, X, ("row", "input")[: X.ndim],
        new_axes=columns, concatenate=True, meta=empty,
    )  # fmt: skip


class _Rowwise:
    """A function, and its result on no rows: filtering an array leaves empty blocks, which estimators refuse."""

    def __init__(self, function: Callable[[Any], Any], empty: NDArray[Any]) -> None:
        self.function, self.empty = function, empty


def _apply(rowwise: _Rowwise, block: NDArray[Any]) -> NDArray[Any]:
    result = np.asarray(rowwise.function(block)) if len(block) else rowwise.empty
    if result.shape != (len(block), *rowwise.empty.shape[1:]):
        raise DataError(
            f"The function gave shape {result.shape} for {len(block)} rows, so it does not treat each row on its own. "
            "For a Gram matrix, fix the other side: map_rows(lambda rows: k(rows, Y), X)."
        )
    return result


def _first_row(X: Array) -> NDArray[Any]:
    for block in X.to_delayed().ravel():
        if len(row := block[:1].compute()):
            return row
    raise DataError("X has no rows.")
