"""The HTML page of a report, and the fragment that a notebook shows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from matplotlib.colors import to_hex

from kalgebra.plots.style import SIGNED, short
from kalgebra.report import tables
from kalgebra.report.demonstration import Demonstration
from kalgebra.report.dossier import Dossier
from kalgebra.report.exhibits import Gram
from kalgebra.report.figures import pictures
from kalgebra.report.mathml import MARKED, html, mathml
from kalgebra.report.sentences import say
from kalgebra.validity.result import Result
from kalgebra.validity.wording import check_language


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kalgebra.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(html=html, mathml=mathml, short=short, shaded=_shaded, bars=_bars)
    environment.tests["gram"] = lambda exhibit: isinstance(exhibit, Gram)
    environment.globals.update(tables=tables, style=MARKED, pictures=pictures, new_set=set)
    return environment


def _shaded(table: tables.Table) -> list[list[tuple[str, str]]]:
    """Each cell's text and its background, light enough for dark digits. Rows with headings have their own scale."""
    tops = np.abs(table.values).max(axis=1 if table.rows else None, keepdims=True)
    shades = SIGNED(0.5 + 0.14 * table.values / np.where(tops > 0, tops, 1))
    return [list(zip(texts, map(to_hex, row), strict=True)) for texts, row in zip(table.cells, shades, strict=True)]


def _bars(values: np.ndarray) -> list[tuple[str, int, bool]]:
    """The largest and the least eigenvalues: each one's text, its size in percent, and whether it is negative."""
    kept = values if len(values) <= tables.MOST_ROWS else np.r_[values[: tables.MOST_ROWS - 2], values[-2:]]
    top = np.abs(values).max() or 1.0
    bars = [(short(value), int(np.ceil(100 * abs(value) / top)), bool(value < 0)) for value in kept]
    return bars if len(kept) == len(values) else [*bars[:-2], ("⋮", 0, False), *bars[-2:]]


def _render(template: str, language: str, **context: Any) -> str:
    check_language(language)

    def words(key: str, **written: str) -> Markup:
        return html(say(key, language, MARKED, **written))

    def headline(result: Result) -> Markup:
        return html(result.headline(language, MARKED))

    shared = {"language": language, "say": words, "headline": headline}
    reason = partial(tables.reason, style=MARKED, language=language)
    return _environment().get_template(template).render(reason=reason, **shared, **context)


def demonstration_html(demonstration: Demonstration, language: str) -> str:
    return _render("demonstration.html", language, demonstration=demonstration)


def report_html(dossiers: Sequence[Dossier], language: str, title: str | None) -> str:
    title = title or say("title" if len(dossiers) == 1 else "titles", language)
    return _render("report.html", language, dossiers=dossiers, title=title)
