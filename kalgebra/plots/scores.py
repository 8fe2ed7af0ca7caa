"""Scores against settings: a search over parameters, and the trade between errors and rejects."""

from __future__ import annotations

import numbers
from collections import defaultdict
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from kalgebra.errors import ParameterError
from kalgebra.plots.regions import parameter_name, setting_text
from kalgebra.plots.style import INK, NEGATIVE, axes, next_line, plain, short

_MOST_WRITTEN = 10


def parameter_grid(
    search: Any, x: str | None = None, y: str | None = None, *, score: str = "mean_test_score", ax: Axes | None = None
) -> Axes:
    """The scores of a fitted `GridSearchCV`, or of its `cv_results_`, with the best one marked.

    Two parameters give a heat map and one a curve. Where more vary, name `x` and `y`: each cell shows its best score.
    """
    results = getattr(search, "cv_results_", search)
    if not hasattr(results, "keys") or "params" not in results or score not in results:
        raise ParameterError(f"Give a fitted GridSearchCV whose cv_results_ has {score!r}, or name another score.")
    settings = list(results["params"])
    values = {name: _levels(settings, name) for setting in settings for name in setting}
    varying = [name for name in values if len(values[name]) > 1] or list(values)[:1]
    names = [name for name in (x, y) if name is not None] or varying
    if len(names) not in (1, 2) or not set(names) <= set(values):
        raise ParameterError(f"Name one or two of the parameters {list(values)} as x and y.")
    cells = defaultdict(list)
    for setting, value in zip(settings, results[score], strict=True):
        if all(name in setting for name in names) and np.isfinite(value):
            cells[tuple(values[name].index(setting[name]) for name in names[::-1])].append(value)
    if not cells:
        raise ParameterError(f"No setting of {' and '.join(names)} has a score. Look for failed fits in the search.")
    table = np.full([len(values[name]) for name in names[::-1]], np.nan)
    for cell, found in cells.items():
        table[cell] = max(found)
    best, label = np.unravel_index(np.nanargmax(table), table.shape), plain(score.replace("_", " "))
    ax = axes(ax)
    if table.ndim == 1:
        ax.plot(table, marker="o", **next_line(ax))
        ax.plot(*best, table[best], "*", color=NEGATIVE, markersize=16, label=f"best: {short(table[best])}")
        ax.set_ylabel(label)
        ax.legend(fontsize="small")
    else:
        image = ax.imshow(table, cmap="cividis", origin="lower", aspect="auto")
        ax.figure.colorbar(image, ax=ax, label=label)
        for row, column in cells if max(table.shape) <= _MOST_WRITTEN else ():
            ink = "white" if np.less(image.norm(table[row, column]), 0.55) else INK
            ax.text(column, row, short(table[row, column]), ha="center", va="center", color=ink, size="x-small")
        corner = (float(best[1]) - 0.5, float(best[0]) - 0.5)
        ax.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor="black", linewidth=2.5, clip_on=False))
    for axis, name in zip((ax.xaxis, ax.yaxis), names, strict=False):
        ticks = range(0, len(values[name]), -(-len(values[name]) // _MOST_WRITTEN))
        axis.set_ticks(ticks, [plain(setting_text(values[name][tick]), 20) for tick in ticks], size="small")
        axis.set_label_text(plain(parameter_name(name)))
    return ax


def _levels(settings: list[dict[str, Any]], name: str) -> list[Any]:
    """The values that a parameter takes. They need not be hashable."""
    levels: list[Any] = []
    for setting in settings:
        if name in setting and setting[name] not in levels:
            levels.append(setting[name])
    return sorted(levels) if all(isinstance(level, numbers.Real) for level in levels) else levels


def error_reject(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    reject: Literal["ambiguity", "distance"] = "ambiguity",
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The error among accepted rows against the share rejected: of a fitted model on X and y, or of a ready curve."""
    from kalgebra.learn.decisions import RejectCurve, error_reject_curve

    if not isinstance(source, RejectCurve) and (X is None or y is None):
        raise ParameterError("Give a fitted classifier with test data X and y, or the result of error_reject_curve.")
    curve = source if isinstance(source, RejectCurve) else error_reject_curve(source, X, y, reject)
    ax = axes(ax)
    ax.plot(curve.reject_rate, curve.error_rate, label=label and plain(label), **next_line(ax))
    ax.set(xlabel="rows rejected", ylabel="error among accepted rows", xlim=(0, 1))
    ax.update_datalim([(0, 0)])
    ax.autoscale(axis="y")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.grid(True, linewidth=0.4, alpha=0.6)
    if label:
        ax.legend(fontsize="small", handlelength=3)
    return ax
