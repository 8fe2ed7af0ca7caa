"""Users' data as checked arrays of points."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kalgebra.errors import DataError, DomainError
from kalgebra.symbolic.domains import Ball, Constraint, Domain, Interval, Sphere

SPHERE_TOLERANCE = 1e-6
"""How far from 1 a point's length may be. Data normalised in float32 must pass."""


def as_floats(X: Any, what: str = "The data") -> NDArray[np.float64]:
    """Finite float64 numbers, of any shape."""
    if hasattr(X, "tocsr"):
        raise DataError(f"{what} is a sparse matrix, and dense data is required. Convert it with X.toarray().")
    try:
        array = X.filled(np.nan) if isinstance(X, np.ma.MaskedArray) and X.dtype.kind == "f" else np.asarray(X)
        if array.dtype.kind in "cmM":
            raise TypeError("Complex data not supported" if array.dtype.kind == "c" else "it holds dates or times")
        array = np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(
            f"{what} must be a rectangular array of real numbers: {error}. "
            "For labels, strings, graphs or sets, use a kernel on that domain."
        ) from None
    if np.ma.is_masked(X) or not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)) | np.ma.getmask(X))[0].tolist()
        raise DataError(f"{what} holds NaN or infinity, first at index {place}. Remove or impute such values.")
    return array


def _named_columns(X: Any, names: Sequence[str]) -> list[Any] | None:
    """The columns of a data frame, a dictionary or a record array; None if X has no names."""
    present = X if isinstance(X, Mapping) else getattr(X, "columns", getattr(getattr(X, "dtype", None), "names", None))
    if present is None:
        return None
    if missing := [name for name in names if name not in list(present)]:
        raise DataError(f"The data has no column {missing[0]!r}. Its columns are {list(present)[:30]}.")
    if repeated := [name for name in names if list(present).count(name) > 1]:
        raise DataError(f"The data has several columns named {repeated[0]!r}. Rename them.")
    return [X[name] for name in names]


def as_points(X: Any, domain: Domain) -> NDArray[Any]:
    columns = _named_columns(X, domain.names) if domain.names else None
    if not domain.is_numeric:
        from kalgebra.kernels.object_points import as_object_points

        return as_object_points(X, columns, domain)
    if columns is not None:
        X = np.column_stack([as_floats(c, f"Column {n!r}") for n, c in zip(domain.names or (), columns, strict=True)])
    points = as_floats(X)
    if points.ndim < 2:
        points = points.reshape((1, -1) if points.size == domain.dim else (-1, 1))
    if points.ndim > 2:
        raise DataError(
            f"The data has shape {points.shape}. Give one row for each point, as with X.reshape(len(X), -1)."
        )
    check_width(points.shape[1], domain)
    check_inside(points, domain)
    return points


def check_width(width: int, domain: Domain) -> None:
    if width < domain.min_dim or width != (domain.dim or width):
        if domain.names:
            raise DataError(f"The kernel reads the columns {list(domain.names)}. Give a data frame that has them.")
        raise DataError(
            f"The data has {width} column{'s' * (width != 1)}, but the kernel is on {domain}. "
            "Give one row for each point, or choose columns with .on([...])."
        )


def check_inside(points: NDArray[np.float64], domain: Domain) -> None:
    for constraint in domain.constraints:
        outside = _outside(points if constraint.columns is None else points[:, constraint.columns], constraint)
        if outside is not None and outside.any():
            row = int(np.argmax(outside))
            shown = np.array2string(points[row], threshold=8, separator=", ")
            raise DomainError(
                f"Row {row}, {shown}, is outside the domain {domain}. Rescale the data, or widen the domain."
            )


def _outside(block: NDArray[np.float64], constraint: Constraint) -> Any:
    region = constraint.region
    if isinstance(region, Interval):
        low, high = float(region.low), float(region.high)
        below = block <= low if region.left_open else block < low
        return (below | (block >= high if region.right_open else block > high)).any(axis=1)
    if isinstance(region, Ball | Sphere):
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        return lengths >= 1 if isinstance(region, Ball) else abs(lengths - 1) > SPHERE_TOLERANCE
    return None


def as_pair(X: Any, Y: Any, domain: Domain) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Both sides of a Gram matrix. The second is None if it is the first."""
    left = as_points(X, domain)
    if Y is None or Y is X:
        return left, None
    right = as_points(Y, domain)
    if left.shape[1] != right.shape[1]:
        raise DataError(f"X has {left.shape[1]} columns and Y has {right.shape[1]}. Both need the same.")
    return left, right
