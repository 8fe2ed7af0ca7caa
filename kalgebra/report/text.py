"""A demonstration as plain text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from kalgebra.report.demonstration import Demonstration
from kalgebra.report.exhibits import Exhibit, Gram
from kalgebra.report.refutation import Refutation
from kalgebra.report.sentences import say
from kalgebra.report.tables import Table, corner, points_text, reason, remarks, spectrum_text, table_of
from kalgebra.validity.wording import UNICODE, phrase

_MARKS = {True: "✓", False: "✗", None: "?"}


def demonstration_text(demonstration: Demonstration, language: str) -> str:
    blocks = [demonstration.result.headline(language)] if demonstration.result is not None else []
    if demonstration.refutation is not None:
        blocks.append(
            _block(demonstration.refutation.heading(language), _refutation(demonstration.refutation, language))
        )
    notes = remarks(demonstration, UNICODE, language)
    if demonstration.steps:
        claim = UNICODE.claim(demonstration.steps[-1].proof.claim, language)
        heading = say("proof of", language, claim=claim) + "."
        blocks.append("\n".join([heading, say("illustration", language), *notes]))
    elif demonstration.sample is not None:
        blocks.append(
            _block(" ".join([say("evidence", language), *notes]), _exhibit(demonstration.sample, "K", language))
        )
    for step in demonstration.steps:
        lines = [reason(step, UNICODE, language) + "."]
        lines += [] if step.exhibit is None else _exhibit(step.exhibit, step.name, language)
        for check in step.checks:
            failure = f"{say('failed', language)} " * (check.holds is False)
            lines.append(f"{_MARKS[check.holds]} {failure}{check.text(language)}.")
        blocks.append(_block(f"({step.number}) {UNICODE.claim(step.proof.claim, language)}.", iter(lines)))
    return "\n\n".join(blocks)


def _block(heading: str, lines: Iterator[str]) -> str:
    return heading + "\n" + textwrap.indent("\n".join(lines), "    ")


def _table(table: Table, name: str) -> Iterator[str]:
    rows = ([table.columns] if table.columns else []) + table.cells
    width = max(len(cell) for row in rows for cell in row)
    labels = [""] * bool(table.columns) + (table.rows or [f"{name} =" if not table.columns else name])
    labels += [""] * (len(rows) - len(labels))
    for label, row in zip(labels, rows, strict=True):
        cells = "  ".join(cell.rjust(width) for cell in row)
        yield f"{label:>{max(map(len, labels))}}  {cells}{'  …' * table.is_cut}"


def _exhibit(exhibit: Exhibit, name: str, language: str) -> Iterator[str]:
    if isinstance(exhibit, Gram):
        yield say("points", language, points=points_text(exhibit))
    yield from _table(table_of(exhibit, name), name)
    if isinstance(exhibit, Gram):
        label = say(f"spectrum {exhibit.claim.kind}", language)
        yield UNICODE.fill(phrase("because", language), reason=label, details=spectrum_text(exhibit))


def _refutation(refutation: Refutation, language: str) -> Iterator[str]:
    yield refutation.witness.to_text(language)
    for name, matrix in (("K", refutation.matrix), ("cᵢcⱼKᵢⱼ", refutation.terms)):
        if matrix is not None and not corner(matrix).is_cut:
            yield from _table(corner(matrix), name)
    yield from refutation.sentences(language)
