"""The catalogue as a table, with the verdict that `check` gives each kernel at its default values."""

from __future__ import annotations

from collections.abc import Iterator

from kalgebra.kernels.catalogue import CATALOGUE
from kalgebra.validity.check import check

_HEADINGS = ("name", "formula", "domain", "verdict")


def _rows() -> Iterator[tuple[str, str, str, str]]:
    for name, make in CATALOGUE.items():
        kernel = make()
        yield name, str(kernel), str(kernel.domain), check(kernel).verdict


def markdown_table() -> str:
    rows = [f"| `{name}` | `{formula}` | `{domain}` | {verdict} |" for name, formula, domain, verdict in _rows()]
    return "\n".join([f"| {' | '.join(_HEADINGS)} |", "|---" * len(_HEADINGS) + "|", *rows])


def print_table() -> None:
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(heading, no_wrap=heading != "formula", overflow="fold") for heading in _HEADINGS)
    table = Table(*columns, box=None, pad_edge=False)
    for row in _rows():
        table.add_row(*row)
    console = Console(markup=False, highlight=False)
    # Piped output keeps each kernel on one line.
    console.width = console.width if console.is_terminal else 400
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
