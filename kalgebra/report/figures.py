"""The pictures of a report and of a demonstration."""

from __future__ import annotations

import base64
import io
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from kalgebra import plots
from kalgebra.errors import DataError, KalgebraError
from kalgebra.plots.style import plain
from kalgebra.report.demonstration import Demonstration
from kalgebra.report.exhibits import Bench, Gram
from kalgebra.report.sentences import say
from kalgebra.symbolic.printing import to_unicode
from kalgebra.validity.witness import Witness

_SAMPLE_POINTS = 24
_MOST_COLUMNS = 50
_MOST_ROWS = 12
_DRAWING = threading.Lock()
"""Matplotlib shares its fonts and its parser of formulas between figures."""


class Picture(NamedTuple):
    caption: str
    source: str
    """A data URL."""


def pictures(demonstration: Demonstration, language: str) -> list[Picture]:
    """Those that this kernel has: a kernel that is not radial has no profile, for one."""
    found = []
    for caption, draw in _drawings(demonstration, language):
        with _DRAWING:
            figure, stream = Figure(figsize=(4.6, 3.5), layout="constrained"), io.BytesIO()
            try:
                draw(ax=figure.add_subplot())
            except KalgebraError:
                continue
            figure.savefig(stream, format="png", dpi=160, metadata={"Software": None})
        found.append(Picture(caption, "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()))
    return found


def _drawings(demonstration: Demonstration, language: str) -> Iterator[tuple[str, Callable[..., Any]]]:
    refutation = demonstration.refutation
    root = demonstration.steps[-1].exhibit if demonstration.steps else demonstration.sample
    if refutation is not None and isinstance(refutation.witness, Witness):
        yield say("plot witness", language), partial(plots.witness, refutation.witness, language=language)
    if demonstration.result is not None:
        k = demonstration.result.kernel
        k = k.subs(demonstration.values) if refutation is None or demonstration.steps else refutation.witness.kernel
        dim = k.domain.dim or (len(root.points[0]) if isinstance(root, Gram) else None)
        yield say("plot profile", language), partial(plots.radial_profile, k, dim=dim, language=language)
    if isinstance(root, Gram):
        bench = Bench(demonstration.values, _SAMPLE_POINTS if len(root.points[0]) <= _MOST_COLUMNS else 6, 0)
        larger = bench.exhibit(root.claim, bench.points(root.claim.expr, root.claim.domain))
        matrix = _along_a_path((larger or root).matrix) if len(root.points[0]) > 1 else (larger or root).matrix
        caption, centred = say("plot gram", language, count=str(len(matrix))), root.claim.kind == "cpd"
    elif refutation is not None and refutation.matrix is not None:
        matrix, caption, centred = refutation.matrix, say("plot witness gram", language), refutation.witness.centred
    else:
        return
    yield caption, partial(plots.gram, matrix)
    if demonstration.steps or refutation is None or refutation.is_visible:
        spectrum = partial(plots.spectrum, matrix, centered=centred, log=len(matrix) > 8, language=language)
        yield say("plot spectrum", language), spectrum


def _along_a_path(matrix: np.ndarray) -> np.ndarray:
    """The matrix with each point followed by the most similar one left, so that its heat map shows blocks."""
    distances = np.diag(matrix)[:, None] + np.diag(matrix) - 2 * matrix
    path, left = [0], set(range(1, len(matrix)))
    while left:
        path.append(min(left, key=distances[path[-1]].__getitem__))
        left.remove(path[-1])
    return matrix[np.ix_(path, path)]


def plot_demonstration(demonstration: Demonstration, ax: Any) -> np.ndarray:
    refutation, language = demonstration.refutation, demonstration.language
    rows = [
        (f"{step.name} = {to_unicode(step.proof.claim.expr)}", step.exhibit.matrix, step.proof.claim.kind == "cpd")
        for step in demonstration.steps
        if isinstance(step.exhibit, Gram)
    ][-_MOST_ROWS:]
    if refutation is not None and refutation.matrix is not None and isinstance(refutation.witness, Witness):
        rows.append((refutation.heading(language), refutation.matrix, False))
    if demonstration.sample is not None:
        rows.append(("K", demonstration.sample.matrix, False))
    if not rows:
        raise DataError("This demonstration has no symmetric Gram matrix to draw. Print it instead.")
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(len(rows), 2, figsize=(8, 2.7 * len(rows)), layout="constrained")[1]
    if np.size(ax) != 2 * len(rows):
        raise DataError(f"This demonstration needs {len(rows)} × 2 axes, not {np.size(ax)}.")
    panels = np.reshape(ax, (-1, 2))
    for (left, right), (title, matrix, centred) in zip(panels, rows, strict=True):
        plots.gram(matrix, ax=left).set_title(plain(title), size="medium")
        plots.spectrum(matrix, centered=centred, language=language, ax=right)
    return panels
