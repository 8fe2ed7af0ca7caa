"""Where a classifier of the plane gives each class, and where it rejects."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from kalgebra.errors import DataError, ParameterError
from kalgebra.kernels.points import as_floats
from kalgebra.options import whole_number
from kalgebra.plots.data import column_names, plane_points, scatter_classes
from kalgebra.plots.style import INK, axes, colour, legend_below, plain, scatter, short

_REJECTS = {"ambiguous": ("white", "////", "#777777"), "distant": ("#e6e6e6", "..", "#8a8a8a")}
_PADDING = 0.12


def decision_regions(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    limits: Sequence[Sequence[float]] | None = None,
    resolution: int = 250,
    margins: bool = True,
    support: bool = True,
    rejects: bool = True,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The regions of a fitted classifier of the plane, under the points X with their classes y.

    An SVM shows its margins, dashed, and its support vectors, ringed. A model with `decide` shows where it rejects:
    striped for ambiguity, dotted for distance. `limits` is ((left, right), (bottom, top)).
    """
    rows, model = plane_points(X), getattr(model, "best_estimator_", model)
    if not hasattr(model, "predict"):
        raise ParameterError(f"{type(model).__name__} has no predict. Give a fitted classifier, and then X and y.")
    steps, last = (model[:-1] if len(model) > 1 else None, model[-1]) if hasattr(model, "steps") else (None, model)
    box = _box(rows, limits, None if steps is not None else last)
    count = whole_number("resolution", resolution, 2, 4000)
    mesh = np.meshgrid(*(np.linspace(low, high, count) for low, high in box))
    grid = _like(X, np.column_stack([side.ravel() for side in mesh]))
    grid = grid if steps is None else steps.transform(grid)
    decisions = last.decide(grid) if hasattr(last, "decide") else None
    labels = np.asarray(last.predict(grid) if decisions is None else decisions.label)
    classes = list(getattr(last, "classes_", np.unique(labels)))
    if labels.ndim != 1 or (not hasattr(last, "classes_") and len(classes) > 2):
        raise ParameterError(f"{type(last).__name__} is no classifier, so it has no decision regions.")

    def field(values: Any) -> np.ndarray:
        return np.asarray(values, dtype=float).reshape(count, count)

    ax = axes(ax)
    scores = last.decision_function(grid) if len(classes) == 2 and hasattr(last, "decision_function") else None
    # A score's zero line is smooth, where that of an indicator has steps.
    smooth = scores is not None and np.ndim(scores) == 1 and np.isfinite(scores).all()
    for index, name in enumerate(classes):
        inside = field((2 * index - 1) * np.asarray(scores) if smooth else (labels == name) - 0.5)
        if inside.max() > 0:
            tint = 0.78 + 0.22 * np.array(to_rgb(colour(index)))
            ax.contourf(*mesh, inside, [0, inside.max()], colors=[tint], zorder=0)
            if inside.min() < 0 and (index or not smooth):
                ax.contour(*mesh, inside, [0], colors=INK, linewidths=1.1, zorder=1)
    extras: list[Any] = []
    for outcome, (face, hatch, ink) in _REJECTS.items() if rejects and decisions is not None else ():
        if (rejected := decisions.outcome == outcome).any():  # type: ignore[union-attr]
            drawn = ax.contourf(*mesh, field(rejected), [0.5, 1.5], colors=[face], hatches=[hatch], zorder=1.5)
            drawn.set(edgecolor=ink, linewidth=0.6, gid=outcome)
            extras.append(Patch(facecolor=face, edgecolor=ink, hatch=hatch, label=outcome))
    if margins and hasattr(last, "support_vectors_") and hasattr(last, "C"):
        lead = scores if smooth else getattr(decisions, "margin", None)
        levels = [
            level for level in ((-1, 1) if smooth else (1,)) if lead is not None and min(lead) < level < max(lead)
        ]
        if levels:
            ax.contour(*mesh, field(lead), levels, colors=INK, linewidths=0.8, linestyles="--").set_gid("margin")
            extras.append(Line2D([], [], color=INK, linewidth=0.8, linestyle="--", label="margin"))
    handles = scatter_classes(ax, rows, y, classes)
    if support and (vectors := _support_vectors(last, steps, X, rows)) is not None:
        size = 3.6 * ax.collections[-1].get_sizes()[0]  # type: ignore[attr-defined]
        ring = {"facecolors": "none", "edgecolors": INK, "linewidths": 0.7, "zorder": 4}
        extras.append(scatter(ax, vectors, ring, s=size, label="support vector"))
    xlabel, ylabel = column_names(X)
    ax.set(xlim=box[0], ylim=box[1], xlabel=xlabel, ylabel=ylabel)
    if 1 / 2 < np.ptp(box[0]) / np.ptp(box[1]) < 2:
        ax.set_aspect("equal")
    if legend and (handles or extras):
        legend_below(ax, [*handles, *extras], 3 if len(handles + extras) in (5, 6) else 4)
    return ax


def _like(X: Any, rows: np.ndarray) -> Any:
    """The rows in a data frame like X, if X is one, since the model may ask for its column names."""
    return type(X)(dict(zip(X.columns, rows.T, strict=True))) if hasattr(X, "columns") else rows


def _box(rows: np.ndarray, limits: Any, model: Any) -> np.ndarray:
    if limits is not None:
        box = as_floats(limits, "limits")
        if box.shape != (2, 2) or (box[:, 0] >= box[:, 1]).any():
            raise ParameterError(f"limits is ((left, right), (bottom, top)), each pair ascending; got {limits!r}.")
        return box
    padding = _PADDING * np.where(np.ptp(rows, axis=0) > 0, np.ptp(rows, axis=0), 1)
    box = np.column_stack([rows.min(axis=0) - padding, rows.max(axis=0) + padding])
    if (domain := getattr(getattr(model, "kernel_", None), "domain", None)) is not None:
        for column, side in enumerate(box):
            interval, inset = domain.interval(column), 1e-9 * padding[column]
            side[:] = np.clip(side, float(interval.low) + inset, float(interval.high) - inset)
    return box


def _support_vectors(model: Any, steps: Any, X: Any, rows: np.ndarray) -> np.ndarray | None:
    if not hasattr(model, "support_vectors_"):
        return None
    vectors = np.asarray(model.support_vectors_)
    if steps is None and vectors.shape[1:] == (2,) and not getattr(getattr(model, "kernel_", None), "domain", None):
        return vectors
    # The model keeps them as it read them, so find the rows of X that it reads so.
    read = X if steps is None else steps.transform(X)
    read = model.kernel_.points(read) if hasattr(getattr(model, "kernel_", None), "points") else np.asarray(read)
    if steps is None and np.array_equal(read, rows):
        return vectors
    known = {vector.tobytes() for vector in np.asarray(vectors, dtype=np.float32)}
    return rows[[row.tobytes() in known for row in np.asarray(read, dtype=np.float32)]]


def decision_grid(
    model: Any, X: Any, y: Any, grid: Mapping[str, Sequence[Any]], *, ax: Any = None, **options: Any
) -> np.ndarray:
    """`decision_regions` of a copy of the model fitted for each setting of one or two parameters.

    The first parameter of `grid` runs across and the second down. Takes and returns an array of axes, row by row.
    """
    from sklearn.base import clone

    if not isinstance(grid, Mapping) or len(grid) not in (1, 2) or not all(map(len, grid.values())):
        raise ParameterError('grid gives values for one or two parameters, as in {"C": [1, 10], "kernel__gamma": [1]}.')
    names = list(grid)
    shape = (len(grid[names[1]]) if len(grid) == 2 else 1, len(grid[names[0]]))
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(*shape, figsize=(2.7 * shape[1], 2.7 * shape[0]), layout="constrained")[1]
    if np.size(ax) != shape[0] * shape[1]:
        raise DataError(f"This grid needs {shape[0]} × {shape[1]} axes, not {np.size(ax)}.")
    panels, options = np.reshape(ax, shape), {"legend": False, "resolution": 150, **options}
    for panel, values in zip(panels.flat, itertools.product(*(grid[name] for name in names[::-1])), strict=True):
        setting = dict(zip(names, values[::-1], strict=True))
        fitted = clone(model).set_params(**setting).fit(X, y)
        decision_regions(fitted, X, y, ax=panel, **options)
        title = ", ".join(f"{parameter_name(name)} = {setting_text(value)}" for name, value in setting.items())
        panel.set(xlabel="", ylabel="", xticks=[], yticks=[])
        panel.set_title(plain(title), size="medium")
    return panels


def parameter_name(name: str) -> str:
    return name.rpartition("__")[2]


def setting_text(value: Any) -> str:
    return short(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else str(value)
