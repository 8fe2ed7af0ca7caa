"""A witness: its points, and the sign and size of each one's coefficient."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from kalgebra.errors import ParameterError
from kalgebra.plots.matrices import gram
from kalgebra.plots.style import (
    FAINT,
    INK,
    NEGATIVE,
    POSITIVE,
    axes,
    coordinate,
    legend_below,
    plain,
    point_text,
    principal_axes,
    short,
    word,
)
from kalgebra.validity.outcomes import Refuted
from kalgebra.validity.result import Result
from kalgebra.validity.witness import Asymmetry, Counterexample, Witness

_MOST_LABELLED = 12
_SIGNS = ((1, "^", POSITIVE, "c > 0"), (-1, "v", NEGATIVE, "c < 0"))


def counterexample_of(result: Result) -> Counterexample | None:
    """The witness against the weakest claim that is refuted."""
    return next((outcome.witness for outcome in (result.cpd, result.pd) if isinstance(outcome, Refuted)), None)


def witness(source: Result | Refuted | Counterexample, *, language: str = "en", ax: Axes | None = None) -> Axes:
    """The points and coefficients that refute a kernel. Points that span more than a plane are projected on one."""
    found: Any = counterexample_of(source) if isinstance(source, Result) else getattr(source, "witness", source)
    if not isinstance(found, Witness | Asymmetry):
        raise ParameterError("There is no witness to draw. Give the result of kalgebra.check for a refuted kernel.")
    if isinstance(found, Asymmetry):
        ax = gram(found.gram(), labels=[point_text(p, found.domain) for p in found.points], colorbar=False, ax=ax)
        ax.set_title(f"K(x, y) − K(y, x) = {short(found.value)} ≠ 0")
        return ax
    ax = axes(ax)
    places, names = _places(found, language)
    largest = max(map(abs, found.coefficients))
    weights = np.array([float(c / largest) for c in found.coefficients])
    if places.shape[1] == 1:
        heights = weights * float(largest) if 1e-300 < largest < 1e300 else weights
        places = np.column_stack([places, heights])
        ax.axhline(0, color=FAINT, linewidth=0.6)
        ax.vlines(places[:, 0], 0, heights, colors=np.where(weights > 0, POSITIVE, NEGATIVE).tolist(), linewidth=1.2)
        names.append(word("coefficient", language))
        sizes = np.ones(len(weights)) / 4
    else:
        ax.set_aspect("equal", adjustable="datalim")
        # Equal scales override the margins, so the room for the labels goes into the data's limits.
        room = 0.16 * np.ptp(places, axis=0).max()
        ax.update_datalim([places.min(axis=0) - room, places.max(axis=0) + room])
        sizes = np.abs(weights)
    full = 260 * min(1, 30 / len(weights))
    for sign, marker, colour, _ in _SIGNS:
        chosen = sign * weights > 0
        ax.scatter(
            places[chosen, 0], places[chosen, 1], s=full * (0.08 + sizes[chosen]), marker=marker, color=colour, zorder=3
        )
    if len(weights) <= _MOST_LABELLED:
        for place, c in zip(places, found.coefficients, strict=True):
            text, offset = "+" * (c > 0) + short(c), (0, 15 if c > 0 else -16)
            ax.annotate(text, place, offset, textcoords="offset points", ha="center", va="center", color=INK)
        if names[0] == word("point", language):
            texts = [plain(point_text(p, found.domain), 24) for p in found.points]
            ax.set_xticks(places[:, 0], texts, rotation=30 * (sum(map(len, texts)) > 40), size="small")
    ax.margins(0.18 if len(weights) <= _MOST_LABELLED else 0.06)
    ax.set(xlabel=names[0], ylabel=names[1], title=f"cᵀKc = {short(found.value)} < 0")
    if names[1] != word("coefficient", language):
        legend_below(ax, [Line2D([], [], linestyle="", marker=m, color=c, label=text) for _, m, c, text in _SIGNS])
    return ax


def _places(found: Witness, language: str) -> tuple[np.ndarray, list[str]]:
    """Where to draw each point, on one axis or on two, and the axes' names."""
    in_order = np.arange(len(found.points), dtype=float)[:, None], [word("point", language)]
    if not found.domain.is_numeric:
        return in_order
    varying = {i: column for i, column in enumerate(zip(*found.points, strict=True)) if len(set(column)) > 1} or {
        0: tuple(point[0] for point in found.points)
    }
    size = max(abs(t) for column in varying.values() for t in column)
    spread = max(max(column) - min(column) for column in varying.values())
    if size > 1e100 or 0 < spread < max(Fraction(size) / 10**9, Fraction(1, 10**100)):
        return in_order  # Floats cannot hold these points, or cannot tell them apart.
    places = np.array(list(varying.values()), dtype=float).T
    if len(varying) <= 2:
        return places, ["x" if len(found.points[0]) == 1 else coordinate(i) for i in varying]
    view = principal_axes(places, 3)
    if np.ptp(places @ view[:, 2]) < 1e-9 * spread:
        return places @ view[:, :2], [word("axis", language).format(i) for i in (1, 2)]
    # Seen along an axis of a symmetric pattern, points would hide one another; so each axis leans its own way.
    turns = np.pi * np.arange(len(varying)) / (len(varying) + 0.37)
    view = np.column_stack([np.cos(turns), np.sin(turns)]) * np.linspace(1, 0.7, len(varying))[:, None]
    return places @ view, [word("projection", language).format(len(varying)), ""]
