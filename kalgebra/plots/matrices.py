"""Gram matrices and their spectra."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from kalgebra.errors import DataError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.points import as_floats
from kalgebra.plots.style import FAINT, INK, NEGATIVE, POSITIVE, SIGNED, axes, plain, short, word
from kalgebra.validity.gram import check_gram, on_zero_sums

_MOST_WRITTEN = 8
_MOST_SIGNED = 32
_MOST_STEMS = 60


def gram_matrix(source: Any, X: Any) -> np.ndarray:
    """`source` itself if there are no points; or else the Gram matrix of a kernel, a formula or a function."""
    if X is None and (callable(source) or isinstance(source, str)):
        raise DataError("A kernel needs points to make a Gram matrix. Give X as well, or give a matrix.")
    if X is not None:
        source = source(X, X) if callable(source) else kernel(source).lambdify()(X)
    matrix = as_floats(source, "The Gram matrix")
    if matrix.ndim != 2 or not matrix.size:
        raise DataError(f"A Gram matrix has rows and columns, but this has the shape {matrix.shape}.")
    return matrix


def gram(
    source: Any,
    X: Any = None,
    *,
    labels: Sequence[Any] | None = None,
    colorbar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A heat map of a matrix, or of a kernel on the points X. Zero is white; small matrices show their numbers."""
    matrix = gram_matrix(source, X)
    if labels is not None and (len(labels), len(labels)) != matrix.shape:
        raise DataError(f"There are {len(labels)} labels for a matrix of shape {matrix.shape}. Give one for each row.")
    ax = axes(ax)
    top = np.abs(matrix).max() or 1.0
    image = ax.imshow(matrix, cmap=SIGNED, norm=Normalize(-top, top), interpolation="nearest")
    if max(matrix.shape) <= _MOST_WRITTEN:
        size = "small" if max(matrix.shape) <= 5 else "x-small"
        for (i, j), value in np.ndenumerate(matrix):
            ink = "white" if abs(value) > 0.42 * top else INK
            ax.text(j, i, short(value, 3 if len(matrix) <= 5 else 2), ha="center", va="center", color=ink, size=size)
    elif max(matrix.shape) <= _MOST_SIGNED and matrix.min() < 0 < matrix.max():
        rows, columns = np.nonzero(matrix < 0)
        inks = np.where(matrix[rows, columns] < -0.42 * top, "white", INK)
        ax.scatter(columns, rows, marker="_", c=inks, s=6000 / max(matrix.shape) ** 2, linewidths=0.8)
    if labels is None:
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    else:
        names = [plain(label, 18) for label in labels]
        slanted: dict[str, Any] = (
            {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if max(map(len, names)) > 3 else {}
        )
        ax.set_xticks(range(len(names)), names, size="small", **slanted)
        ax.set_yticks(range(len(names)), names, size="small")
    if colorbar:
        bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.05, 1)))
        bar.ax.set_ylim(min(matrix.min(), 0), max(matrix.max(), 0) if matrix.any() else top)
    return ax


def spectrum(
    source: Any,
    X: Any = None,
    *,
    centered: bool = False,
    log: bool = False,
    language: str = "en",
    ax: Axes | None = None,
) -> Axes:
    """The eigenvalues of a matrix, or of a kernel on the points X. Those negative beyond rounding stand out.

    `centered` keeps to coefficients that sum to 0, as CPD does. `log` spreads both signs over a logarithmic scale.
    """
    report = check_gram(gram_matrix(source, X))
    if report.verdict == "asymmetric":
        raise DataError("This matrix is not symmetric, so it is no Gram matrix. Plot the spectrum of (K + K.T) / 2.")
    values = (np.linalg.eigvalsh(on_zero_sums(report.matrix)) if centered else report.eigenvalues)[::-1]
    ranks, noise = np.arange(1, len(values) + 1), report.tolerance
    ax = axes(ax)
    ax.axhline(0, color=FAINT, linewidth=0.6)
    kinds = {
        "positive": (values > noise, "o", POSITIVE, POSITIVE),
        "zero": (np.abs(values) <= noise, "o", FAINT, "white"),
        "negative": (values < -noise, "v", NEGATIVE, NEGATIVE),
    }
    few = len(values) <= _MOST_STEMS
    for name, (chosen, marker, edge, face) in kinds.items():
        if chosen.any():
            look: dict[str, Any] = {
                "marker": marker,
                "color": edge,
                "markerfacecolor": face,
                "markersize": 6 if few else 3,
            }
            ax.plot(ranks[chosen], values[chosen], linestyle="none", label=word(name, language), **look)
            if few:
                ax.vlines(ranks[chosen], 0, values[chosen], color=edge, linewidth=1, zorder=1)
    if len(values) and values[-1] < -noise:
        # A negative eigenvalue is often too small to see beside the largest one.
        ax.lines[-1].set_label(f"{word('negative', language)}, min = {short(values[-1])}")
    if log and len(visible := np.abs(values[np.abs(values) > noise])):
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(visible.min())))
        ax.yaxis.get_major_locator().set_params(numticks=9)  # type: ignore[call-arg]
        ax.autoscale_view()
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    ax.set(xlabel=word("rank", language), ylabel=word("centred eigenvalue" if centered else "eigenvalue", language))
    if len(values):
        ax.legend(fontsize="small", loc="best" if few else "upper right", framealpha=0.95)
    return ax
