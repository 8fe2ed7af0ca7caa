"""The numbers and the lists of columns that a formula spells out."""

from __future__ import annotations

import re
from decimal import Decimal

import sympy as sp

from kalgebra import limits
from kalgebra.errors import FormulaError, LimitError
from kalgebra.symbolic.nodes import exact, too_many_digits


def read_number(text: str) -> sp.Expr:
    if len(text) > 5 * limits.NUMBER_DIGITS or re.search(r"[eE][-+]?\d{5}", text):
        raise too_many_digits()
    return exact(Decimal(str(text)))


def read_columns(text: str) -> list[range]:
    """The runs of columns in `0,2` or `0:3`."""
    runs = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*+(?:(\d{0,9})\s*+:\s*+)?(\d{1,9})\s*", part)
        if not found:
            raise FormulaError("Columns are counted from 0, and a range has an end: x[0], x[0,2] or x[0:3].")
        end = int(found[2])
        runs.append(range(end, end + 1) if found[1] is None else range(int(found[1] or 0), end))
        if runs[-1].stop > limits.DIMENSION:
            raise LimitError(f"A point has at most {limits.DIMENSION:,} columns.")
    if not any(runs):
        raise FormulaError("This range holds no column.")
    return runs
