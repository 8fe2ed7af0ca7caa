"""Exhibits as tables of short texts, and the remarks around them, for every output format."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import sympy as sp

from kalgebra.plots.style import point_text, short
from kalgebra.report.exhibits import Derivatives, Exhibit, Gram
from kalgebra.report.sentences import say
from kalgebra.symbolic.objects import PivotMatch, Pivots
from kalgebra.validity.wording import Style, phrase

if TYPE_CHECKING:
    from kalgebra.report.demonstration import DemonstratedStep, Demonstration

MOST_ROWS = 8
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Table(NamedTuple):
    """The top left corner of a matrix, with headings where they mean something."""

    values: np.ndarray
    is_cut: bool
    rows: list[str]
    columns: list[str]

    @property
    def cells(self) -> list[list[str]]:
        return [[short(value) for value in row] for row in self.values]


def corner(matrix: np.ndarray) -> Table:
    return Table(matrix[:MOST_ROWS, :MOST_ROWS], max(matrix.shape) > MOST_ROWS, [], [])


def table_of(exhibit: Exhibit, name: str) -> Table:
    table = corner(exhibit.matrix)
    if isinstance(exhibit, Gram):
        return table
    if isinstance(exhibit, Derivatives):
        rows = ["−" * (k % 2) + name + "′" * k for k in range(len(table.values))]
        return table._replace(rows=rows, columns=[f"t = {short(argument)}" for argument in exhibit.arguments])
    return table._replace(columns=["1", "t", *(f"t{k}".translate(_RAISED) for k in range(2, MOST_ROWS))])


def _abridged(texts: list[str]) -> str:
    return ", ".join(texts if len(texts) <= MOST_ROWS else [*texts[: MOST_ROWS - 2], "…", *texts[-2:]])


def spectrum_text(exhibit: Gram) -> str:
    return _abridged([short(value) for value in exhibit.eigenvalues])


def points_text(exhibit: Gram) -> str:
    return _abridged([point_text(point, exhibit.claim.domain) for point in exhibit.points])


def reason(step: DemonstratedStep, style: Style, language: str) -> str:
    """The step's rule, the steps that it rests on, and its side conditions."""
    used = _abridged([f"({number})" for number in sorted(premise.number for premise in step.premises)])
    text = style.prose(step.proof.rule.name(language))
    text = style.fill(phrase("from" if used else "by", language), rule=text, steps=style.prose(used))
    details = phrase("separator", language).join(step.proof.details(language, style))
    return style.fill(phrase("because", language), reason=text, details=details) if details else text


def remarks(demonstration: Demonstration, style: Style, language: str) -> list[str]:
    """What was chosen to get numbers."""
    equations = (sp.Eq(symbol, value, evaluate=False) for symbol, value in demonstration.values.items())
    values = ", ".join(map(style.value, equations))
    nodes = demonstration.steps[-1].proof.claim.expr.atoms(PivotMatch) if demonstration.steps else ()
    unfitted = any(not isinstance(node.pivots, Pivots) for node in nodes)
    return [say("values", language, style, values=values)] * bool(values) + [say("pivots", language, style)] * unfitted
