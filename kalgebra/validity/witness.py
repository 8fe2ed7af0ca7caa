"""Counterexamples, and their printed and stored forms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import mpmath
import sympy as sp
from flint import arb

from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import parameter
from kalgebra.symbolic.precision import working_precision
from kalgebra.symbolic.printing import decimal_text
from kalgebra.validity.by_hand import written_out
from kalgebra.validity.refute import objects
from kalgebra.validity.refute.certify import ball_kernel
from kalgebra.validity.refute.sampling import Point
from kalgebra.validity.wording import LATEX, MARKDOWN, UNICODE, Style, translated

if TYPE_CHECKING:
    from numpy.typing import NDArray

_WIDTH = 100
_MOST_ROWS = 16
_LONGEST_CELL = 56
_WORDS = {
    "points": ("points", "points"),
    "coefficients": ("coefficients", "coefficients"),
    "centred": ("(they sum to 0)", "(leur somme est nulle)"),
    "values": ("with {}", "avec {}"),
    "more": ("… {} points in all; the certificate lists them.", "… {} points en tout ; le certificat les donne tous."),
    "asymmetric": ("It is not symmetric: at", "Il n'est pas symétrique : en"),
    "and": ("and", "et"),
}


def _word(key: str, language: str) -> str:
    return translated(_WORDS, key, language)


def as_float(ball: arb) -> sp.Float:
    """The midpoint of a ball, in a type whose exponent cannot overflow."""
    return sp.Float(mpmath.mpf(tuple(map(int, ball.mid().man_exp()))), 15)


def _number(value: Fraction) -> str:
    """A decimal where that is exact and short, or else a fraction."""
    short = 1 < value.denominator <= 100 and 100 % value.denominator == 0 and abs(value) < 10**9
    return str(float(value)) if short else decimal_text(sp.Rational(value)) or str(value)


def _rounded(value: sp.Float, style: Style) -> str:
    mantissa, _, exponent = mpmath.nstr(mpmath.mpf(value), 3, min_fixed=-5, max_fixed=6).partition("e")
    mantissa = mantissa.removesuffix(".0")
    if style is UNICODE:
        return (mantissa + (f"e{int(exponent)}" if exponent else "")).replace("-", "−", (value < 0 and 1) or 0)
    return mantissa + (rf" \cdot 10^{{{int(exponent)}}}" if exponent else "")


@dataclass(frozen=True, repr=False)
class _AtPoints:
    kernel: Kernel
    """The kernel, with `values` given to the parameters that were free."""
    points: tuple[Point, ...]
    values: Mapping[str, Fraction] = field(hash=False)
    value: sp.Float
    """The number whose sign was certified."""

    @property
    def expr(self) -> sp.Expr:
        return self.kernel.bound

    @property
    def domain(self) -> Domain:
        return self.kernel.domain

    def gram(self) -> NDArray[Any]:
        """The Gram matrix at the points, rounded to floats. Rounding may hide a violation that is certified."""
        import numpy as np

        kernel = ball_kernel(self.kernel)
        with working_precision(256):
            return np.array([[float(kernel.value(p, q)) for q in self.points] for p in self.points])

    def _stored_points(self) -> list[list[Any]]:
        kinds = self.domain.objects
        return [[objects.stored(kinds[i], t) if i in kinds else str(t) for i, t in enumerate(p)] for p in self.points]

    def _stored_values(self) -> dict[str, Any]:
        return {"values": {name: str(value) for name, value in self.values.items()}} if self.values else {}

    def _shown(self, point: Point) -> str:
        kinds = self.domain.objects
        entries = [objects.shown(kinds[i], t) if i in kinds else _number(t) for i, t in enumerate(point)]
        return entries[0] if len(entries) == 1 else f"({', '.join(entries)})"

    def _shown_values(self, style: Style, language: str) -> list[str]:
        equations = (sp.Eq(parameter(name), sp.Rational(t), evaluate=False) for name, t in self.values.items())
        return [_word("values", language).format(", ".join(map(style.value, equations)))] if self.values else []

    def to_text(self, language: str = "en") -> str:
        return "\n".join(self._blocks(UNICODE, language))

    def to_markdown(self, language: str = "en") -> str:
        return "\n\n".join(self._blocks(MARKDOWN, language))

    def to_latex(self, language: str = "en") -> str:
        """A fragment for a document that loads amsmath."""
        return "\n\n".join(self._blocks(LATEX, language))

    def _blocks(self, style: Style, language: str) -> list[str]:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.to_text()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


@dataclass(frozen=True, repr=False)
class Witness(_AtPoints):
    """Exact points and coefficients for which cᵀKc = Σᵢⱼ cᵢcⱼK(xᵢ, xⱼ) < 0 is proved in ball arithmetic."""

    coefficients: tuple[Fraction, ...]

    @property
    def centred(self) -> bool:
        """Whether the coefficients sum to 0, so that CPD is refuted as well as PD."""
        return sum(self.coefficients) == 0

    def to_dict(self) -> dict[str, Any]:
        coefficients = [str(c) for c in self.coefficients]
        return {"points": self._stored_points(), "coefficients": coefficients, **self._stored_values()}

    @cached_property
    def _sum(self) -> sp.Expr | None:
        return written_out(self.kernel, self.points, self.coefficients)

    def _blocks(self, style: Style, language: str) -> list[str]:
        pairs = zip(self.points[:_MOST_ROWS], self.coefficients, strict=False)
        rows = [(_word("points", language), _word("coefficients", language))]
        rows += [(_abridged(self._shown(point)), _abridged(_number(c))) for point, c in pairs]
        across = len(self.points) <= _MOST_ROWS and sum(max(map(len, row)) + 2 for row in rows) <= _WIDTH - 24
        table = _table(list(zip(*rows, strict=True)) if across else rows, style, across)
        notes = [_word("more", language).format(len(self.points))] if len(self.points) > _MOST_ROWS else []
        if self.centred and style is UNICODE and across:
            table += f"     {_word('centred', language)}"
        elif self.centred:
            notes.insert(0, _word("centred", language))
        steps = [] if self._sum is None else [style.formula(self._sum)]
        if self._sum is None or not self._sum.is_Integer:
            steps.append(_rounded(self.value, style))
        form = "cᵀKc" if style is UNICODE else r"c^\top K c"
        total = style.math.format(" = ".join([form, *dict.fromkeys(steps)]) + " < 0")
        return [*self._shown_values(style, language), table, *map(style.prose, notes), total]

    def __repr__(self) -> str:
        return f"<Witness of {len(self.points)} points: cᵀKc = {_rounded(self.value, UNICODE)}>"


@dataclass(frozen=True, repr=False)
class Asymmetry(_AtPoints):
    """Two exact points for which K(x, y) ≠ K(y, x) is proved. `value` is the difference."""

    centred = True
    """A kernel must be symmetric to be CPD, so both claims are refuted."""

    def to_dict(self) -> dict[str, Any]:
        return {"asymmetric": self._stored_points(), **self._stored_values()}

    def _blocks(self, style: Style, language: str) -> list[str]:
        first, second = (_abridged(self._shown(point)) for point in self.points)
        where = f"{_word('asymmetric', language)} x = {first} {_word('and', language)} y = {second},"
        gap = f"K(x, y) − K(y, x) = {_rounded(self.value, style)} ≠ 0"
        written = gap if style is UNICODE else style.math.format(gap.replace("−", "-").replace("≠", r"\neq"))
        return [*self._shown_values(style, language), style.prose(where), written]

    def __repr__(self) -> str:
        return f"<Asymmetry at {' and '.join(_abridged(self._shown(point)) for point in self.points)}>"


Counterexample = Witness | Asymmetry


def _abridged(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 12]}…{text[-11:]}"


def _table(rows: Sequence[Sequence[str]], style: Style, across: bool) -> str:
    if style is UNICODE:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        first = str.ljust if across else str.rjust
        return "\n".join("  ".join([first(row[0], widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
    cells = [[style.prose(cell) for cell in row] for row in rows]
    if style is MARKDOWN:
        cells.insert(1, ["---", *["--:"] * (len(rows[0]) - 1)])
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    lines = [" & ".join(cell.replace("-", "$-$") for cell in row) + r" \\" for row in cells]
    return "\n".join([rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}", *lines, r"\end{tabular}"])
