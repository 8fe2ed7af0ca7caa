"""What the plots share: colours that stay apart under colour blindness, a shape for each colour, and labels."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap

from kalgebra.errors import ParameterError
from kalgebra.symbolic.domains import Domain
from kalgebra.validity.refute import objects
from kalgebra.validity.wording import translated

# Okabe and Ito's palette. The cycles have coprime lengths, so no pair of a colour and a shape comes back soon.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999")
MARKERS = "os^DvP<X>p"
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
POSITIVE, NEGATIVE, INK, FAINT = COLOURS[0], COLOURS[5], "#222222", "#8a8a8a"
SIGNED = LinearSegmentedColormap.from_list("signed", ["#7f3000", NEGATIVE, "#ffffff", POSITIVE, "#00304d"])

_LONGEST_LABEL = 44
_WORDS = {
    "distance": ("distance r = ‖x − y‖", "distance r = ‖x − y‖"),
    "eigenvalue": ("eigenvalue", "valeur propre"),
    "rank": ("rank, largest first", "rang, par ordre décroissant"),
    "centred eigenvalue": ("eigenvalue on Σc = 0", "valeur propre sur Σc = 0"),
    "positive": ("positive", "positive"),
    "negative": ("negative", "négative"),
    "zero": ("0, up to rounding", "0, aux arrondis près"),
    "point": ("point", "point"),
    "coefficient": ("coefficient c", "coefficient c"),
    "projection": ("projected from {} dimensions", "projection depuis la dimension {}"),
    "axis": ("principal axis {}", "axe principal {}"),
}


def word(key: str, language: str) -> str:
    return translated(_WORDS, key, language)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marks(index: int) -> dict[str, Any]:
    """How the points of one class look."""
    return {"color": colour(index), "marker": MARKERS[index % len(MARKERS)], "edgecolors": INK, "linewidths": 0.4}


def scatter(ax: Any, rows: np.ndarray, look: dict[str, Any], **more: Any) -> PathCollection:
    """Rows of two or three coordinates."""
    return ax.scatter(*rows.T, **(look | more))


def next_line(ax: Axes) -> dict[str, Any]:
    """A colour and dashes that the labelled curves on these axes do not have yet."""
    index = sum(line.get_gid() == "curve" for line in ax.lines)
    return {"color": colour(index), "linestyle": DASHES[index % len(DASHES)], "linewidth": 2, "gid": "curve"}


def axes(ax: Axes | None, projection: str | None = None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.figure(figsize=(5.6, 4.2), layout="constrained").add_subplot(projection=projection)
    if not isinstance(ax, Axes):
        raise ParameterError(f"ax is one matplotlib Axes, or None for a new figure, not {type(ax).__name__}.")
    return ax


def legend_below(ax: Axes, handles: Sequence[Any], columns: int = 3) -> None:
    """A legend under the axes and their label, where it hides no data."""
    ax.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4 if ax.get_xlabel() else 2.2,
        ncols=min(columns, len(handles)),
        fontsize="small",
        frameon=False,
        columnspacing=1.2,
        handletextpad=0.5,
    )


def plain(text: Any, longest: int = _LONGEST_LABEL) -> str:
    """A label that matplotlib shows as it is: it reads $…$ as a formula, and leaves _… out of legends."""
    text = str(text)
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def short(value: Any, digits: int = 3) -> str:
    """A number to a few digits, with a true minus sign. Exact numbers may lie beyond the range of floats."""
    if isinstance(value, numbers.Integral) and abs(int(value)) < 10**6:
        return str(value).replace("-", "−")
    exact = sp.Rational(value) if isinstance(value, Fraction | int) else value
    rounded = float(exact)
    beyond = isinstance(exact, sp.Expr) and exact != 0 and not 1e-300 < abs(rounded) < 1e300
    text = str(sp.Float(exact, digits)) if beyond else f"{rounded + 0:.{digits}g}"
    mantissa, _, exponent = text.partition("e")
    if exponent and 0 < int(exponent) < 5:
        return f"{float(text):.0f}".replace("-", "−")
    return (mantissa + (f"e{int(exponent)}" if exponent else "")).replace("-", "−")


def point_text(point: Sequence[Any], domain: Domain) -> str:
    """An exact point for people, with its numbers rounded."""
    kinds = domain.objects
    entries = [objects.shown(kinds[i], t) if i in kinds else short(t, 4) for i, t in enumerate(point[:6])]
    return entries[0] if len(point) == 1 else f"({', '.join(entries)}{', …' * (len(point) > 6)})"


def coordinate(index: int) -> str:
    return f"$x_{{{index}}}$"


def principal_axes(rows: np.ndarray, count: int) -> np.ndarray:
    """The matrix that projects on the directions along which the rows spread most, each with a fixed sign."""
    directions = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=len(rows) < count)[2][:count].T
    return directions * np.sign(directions[np.abs(directions).argmax(axis=0), np.arange(count)])
