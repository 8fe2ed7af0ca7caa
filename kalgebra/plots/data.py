"""Data as they are, lifted by a feature map, and as sets around their pivots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from kalgebra.errors import DataError, ParameterError
from kalgebra.features.derive import feature_map
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.points import as_floats
from kalgebra.plots.style import (
    INK,
    axes,
    colour,
    coordinate,
    legend_below,
    marks,
    plain,
    principal_axes,
    scatter,
    word,
)
from kalgebra.symbolic.objects import PivotMatch, Pivots
from kalgebra.symbolic.printing import to_unicode


def plane_points(X: Any) -> np.ndarray:
    rows = as_floats(X)
    if rows.ndim != 2 or rows.shape[1] != 2 or not len(rows):
        raise DataError(f"This plot needs rows with two columns, but the data has the shape {rows.shape}.")
    return rows


def column_names(X: Any) -> list[str]:
    return [plain(name) for name in X.columns] if hasattr(X, "columns") else [coordinate(0), coordinate(1)]


def scatter_classes(ax: Axes, rows: np.ndarray, y: Any, classes: Sequence[Any] | None = None) -> list[Any]:
    """Draw each class with its own colour and shape, and return the legend's handles."""
    size = float(np.clip(4000 / max(len(rows), 1), 5, 26))
    if y is None:
        scatter(ax, rows, marks(0), s=size, zorder=3)
        return []
    labels = np.asarray(y)
    if labels.shape != (len(rows),):
        raise DataError(f"y has the shape {labels.shape}. Give one label for each of the {len(rows)} rows.")
    return [
        scatter(ax, rows[labels == name], marks(index), s=size, label=plain(name), zorder=3)
        for index, name in enumerate(dict.fromkeys([*(() if classes is None else classes), *np.unique(labels)]))
    ]


def points(X: Any, y: Any = None, *, legend: bool = True, ax: Axes | None = None) -> Axes:
    """Points of the plane, with a colour and a shape for each class."""
    rows, ax = plane_points(X), axes(ax)
    handles = scatter_classes(ax, rows, y)
    ax.set(**dict(zip(("xlabel", "ylabel"), column_names(X), strict=True)))
    if legend and handles:
        legend_below(ax, handles, 5)
    return ax


def lifted(
    phi: Any,
    X: Any,
    y: Any = None,
    *,
    features: Sequence[int] | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The points φ(X), in a plane or in space. `phi` is a feature map, a function of X, or a kernel of finite rank.

    `features` picks two or three of them by position. By default constant features are left out, and of too many, those
    that part the classes best are kept; with no classes, the principal axes. New axes are 3-D for three features.
    """
    if isinstance(phi, Kernel | str):
        rows = as_floats(X)
        phi = feature_map(phi, rows.shape[1] if rows.ndim == 2 else 1)
    values = as_floats(phi(X), "φ(X)")
    if values.ndim != 2 or min(values.shape) < 1 or values.shape[1] < 2:
        raise DataError(f"φ(X) has the shape {values.shape}, but a picture needs rows of two features or more.")
    names = _feature_names(phi, values.shape[1])
    room = 3 if ax is None or getattr(ax, "name", "") == "3d" else 2
    if features is None:
        values, names = _telling(values, names, y, room)
    elif 2 <= len(features) <= room and all(index in range(values.shape[1]) for index in features):
        values, names = values[:, list(features)], [names[index] for index in features]
    else:
        raise ParameterError(
            f"features lists two positions below {values.shape[1]}, or three for 3-D axes; got {list(features)}."
        )
    ax = axes(ax, "3d" if len(names) == 3 else None)
    handles = scatter_classes(ax, values, y)
    ax.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
    if ax.name == "3d":
        ax.set_box_aspect(None, zoom=0.88)  # type: ignore[call-arg]
        ax.locator_params(nbins=4)
    if legend and handles:
        ax.legend(handles=handles, fontsize="small", loc="upper left" if ax.name == "3d" else "best")
    return ax


def _feature_names(phi: Any, count: int) -> list[str]:
    if hasattr(phi, "features") and len(phi.features) == count:
        return [plain(to_unicode(feature), 28) for feature in phi.features]
    return [rf"$\varphi_{{{index}}}$" for index in range(count)]


def _telling(values: np.ndarray, names: list[str], y: Any, room: int) -> tuple[np.ndarray, list[str]]:
    spread = values.var(axis=0)
    varying = np.flatnonzero(spread > 1e-20 * np.square(values).max(axis=0))
    if len(varying) <= room:
        kept = varying if len(varying) >= 2 else np.sort(np.argsort(-spread)[:2])
    elif y is not None and np.shape(y) == (len(values),):
        codes = np.unique(y, return_inverse=True)[1]
        means = np.array([values[codes == code][:, varying].mean(axis=0) for code in range(codes.max() + 1)])
        kept = np.sort(varying[np.argsort(-means[codes].var(axis=0) / spread[varying])[:room]])
    else:
        return values @ principal_axes(values, room), [word("axis", "en").format(i + 1) for i in range(room)]
    return values[:, kept], [names[index] for index in kept]


def pivots(
    sets: Sequence[Any],
    source: Any,
    *,
    labels: Sequence[Any] | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Sets of vectors, with a line from each pivot to its nearest element in each set.

    `source` is a matrix of pivots, an intermediate matching kernel, or a model fitted with one. Sets that share a label
    look alike. Elements with more than two columns are projected on their principal axes.
    """
    centres = _pivots_of(source, sets)
    groups = [as_floats(one, "A set") if len(one) else np.empty((0, centres.shape[1])) for one in sets]
    if centres.shape[1] < 2 or any(group.shape[1:] != centres.shape[1:] for group in groups):
        raise DataError("Each set has one element in each row, with as many columns as the pivots, and two at least.")
    names = [f"set {index}" for index in range(len(groups))] if labels is None else list(labels)
    if len(names) != len(groups):
        raise DataError(f"There are {len(names)} labels for {len(groups)} sets. Give one for each set.")
    flat = centres.shape[1] == 2
    view = np.eye(2) if flat else principal_axes(np.concatenate([*groups, centres]), 2)
    ax, handles, classes = axes(ax), {}, list(dict.fromkeys(names))
    size = float(np.clip(4000 / max(sum(map(len, groups)), 1), 6, 30))
    for name, group in zip(names, groups, strict=True):
        index = classes.index(name)
        handles[name] = scatter(ax, group @ view, marks(index), s=size, alpha=0.55, label=plain(name))
        if len(group):
            ordered = np.unique(group, axis=0)  # As in the kernel, a tie goes to the first in lexicographic order.
            nearest = ordered[[np.square(ordered - centre).sum(axis=1).argmin() for centre in centres]] @ view
            segments = list(np.stack([centres @ view, nearest], axis=1))
            ax.add_collection(LineCollection(segments, colors=colour(index), linewidths=1.2))
            scatter(ax, nearest, marks(index), s=2 * size, zorder=3, linewidths=1.1)
    stars = scatter(
        ax, centres @ view, {"marker": "*", "color": INK, "edgecolors": "white"}, s=170, label="pivot", zorder=4
    )
    xlabel, ylabel = (coordinate(i) if flat else word("axis", "en").format(i + 1) for i in range(2))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.set_aspect("equal", adjustable="datalim")
    if legend:
        legend_below(ax, [*list(handles.values())[:9], stars], 5)
    return ax


def _pivots_of(source: Any, sets: Sequence[Any]) -> np.ndarray:
    source = getattr(source, "kernel_", source)
    if not isinstance(source, Kernel):
        return np.atleast_2d(as_floats(source, "The matrix of pivots"))
    found = {node.pivots for node in source.resolve(sets).expr.atoms(PivotMatch)} if source.domain.objects else set()
    if len(found) != 1 or not isinstance(only := found.pop(), Pivots):
        raise ParameterError(f"{source} does not have one matrix of pivots. Use intermediate_matching, or give one.")
    return np.array(only.rows)
