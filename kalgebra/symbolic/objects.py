"""Comparisons of labels, strings, graphs and sets: the leaves of kernels on data that are not vectors."""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any, ClassVar

import sympy as sp
from sympy.core.symbol import Str

from kalgebra import limits
from kalgebra.errors import FormulaError
from kalgebra.symbolic.nodes import Comparison, Component, Point, d, is_vector, min_dimension, x, y
from kalgebra.symbolic.regions import GRAPHS, LABELS, STRINGS, Objects

u = Point("u", real=True)
v = Point("v", real=True)
"""The elements of two sets, in a set kernel's inner kernel, where a substitution for x and y must not reach."""


class ObjectComparison(Comparison):
    """A comparison that the formula language spells `name(left, right, *settings)`."""

    name: ClassVar[str]
    usage: ClassVar[str]
    objects: ClassVar[Objects]
    arity: ClassVar[int] = 3

    @classmethod
    def read(cls, *args: Any) -> sp.Expr:
        """Build from a user's arguments, which are checked."""
        if len(args) != cls.arity or not all(arg in (x, y) or isinstance(arg, Component) for arg in args[:2]):
            raise FormulaError(f"Write {cls.usage}; for one column of a table, x[2] and y[2].")
        return cls(*args[:2], *cls._settings(*args[2:]))

    @classmethod
    def _settings(cls, *settings: Any) -> tuple[sp.Basic, ...]:
        if not all(setting.is_Integer and 0 <= setting <= limits.COMPARISON_DEPTH for setting in settings):
            raise FormulaError(f"In {cls.usage}, the last argument is a whole number up to {limits.COMPARISON_DEPTH}.")
        return settings

    @property
    def shown(self) -> tuple[sp.Basic, ...]:
        """The arguments as a user writes them."""
        return self.args

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(operand.index if isinstance(operand, Component) else 0 for operand in self.operands)

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr | None:
        return None if self.has(symbol) else sp.S.Zero


class Same(ObjectComparison):
    """1 if two labels, numbers or vectors are equal, else 0."""

    name, usage, objects, arity = "same", "same(x, y)", LABELS, 2
    is_nonnegative = True

    def __new__(cls, left: sp.Expr, right: sp.Expr) -> sp.Expr:
        return sp.S.One if left == right else super().__new__(cls, *sorted((left, right), key=sp.default_sort_key))

    @classmethod
    def read(cls, *args: Any) -> sp.Expr:
        if len(args) != 2 or is_vector(args[0]) != is_vector(args[1]):
            raise FormulaError("Write same(x, y) for whole points, or same(x[2], y[2]) for one column.")
        return cls(*args)


class Counts(ObjectComparison):
    """The inner product of two vectors of counts."""

    is_nonnegative = True

    def __new__(cls, left: sp.Expr, right: sp.Expr, depth: sp.Expr) -> sp.Expr:
        return super().__new__(cls, *sorted((left, right), key=sp.default_sort_key), depth)

    @property
    def depth(self) -> int:
        return int(self.args[2])


class Spectrum(Counts):
    """Σ over the words w of a given length of (times w occurs in x)·(times w occurs in y)."""

    name, usage, objects = "spectrum", "spectrum(x, y, length)", STRINGS


class WeisfeilerLehman(Counts):
    """Σ over the rounds up to a given one, and over node colours, of (nodes of x so coloured)·(nodes of y)."""

    name, usage, objects = "weisfeiler_lehman", "weisfeiler_lehman(x, y, rounds)", GRAPHS


class Matching(ObjectComparison):
    """A comparison of two sets through an inner kernel on their elements. It is 0 if either set is empty."""

    objects = Objects("sets")

    @classmethod
    def _settings(cls, *settings: Any) -> tuple[sp.Basic, ...]:
        inner = settings[0]
        if not isinstance(inner, sp.Expr) or inner.has(d, Comparison):
            raise FormulaError(f"In {cls.usage}, K is a formula on vectors that does not use d.")
        return (inner.xreplace({x: u, y: v}), *settings[1:])

    @property
    def inner(self) -> sp.Expr:
        """The kernel on elements, in x and y."""
        return self.args[2].xreplace({u: x, v: y})

    @property
    def shown(self) -> tuple[sp.Basic, ...]:
        return (*self.operands, self.inner, *self.args[3:])

    @property
    def width(self) -> int | None:
        """The width of the elements, if the comparison fixes it."""
        return 1 if is_vector(self.inner) else None


class LinearMatching(Matching):
    """A matching that is linear in its inner kernel."""

    def _eval_derivative(self, symbol: sp.Expr) -> sp.Expr:
        return self.func(*self.operands, self.args[2].diff(symbol), *self.args[3:]) if self.has(symbol) else sp.S.Zero


class MeanMatch(LinearMatching):
    """The mean of K(u, v) over u in x and v in y."""

    name, usage = "mean_match", "mean_match(x, y, K)"


class BestMatch(Matching):
    """½ [Σ over u in x of max over v in y of K(u, v), plus the same from y to x]."""

    name, usage = "best_match", "best_match(x, y, K)"


class Pivots(Str):
    """A matrix of pivots, held as its JSON text so that SymPy treats it as one atom."""

    @classmethod
    def of(cls, rows: Any) -> Pivots:
        try:
            matrix = [[float(value) for value in row] for row in rows]
            text = json.dumps(matrix, allow_nan=False, separators=(",", ":"))
        except (TypeError, ValueError, OverflowError):
            matrix = []
        if len({len(row) for row in matrix}) != 1 or not matrix[0]:
            raise FormulaError("Pivots are rows of finite numbers, all of one width, as in [[0, 1], [2, 3]].")
        return cls(text)

    @cached_property
    def rows(self) -> list[list[float]]:
        return json.loads(self.name)


class PivotMatch(LinearMatching):
    """Σ over pivots p of K(the element of x nearest to p, the element of y nearest to p).

    Until they are fitted to data, the pivots are only a count.
    """

    name, usage, arity = "pivot_match", "pivot_match(x, y, K, pivots)", 4

    @classmethod
    def _settings(cls, *settings: Any) -> tuple[sp.Basic, ...]:
        inner, pivots = settings
        if isinstance(pivots, Pivots):
            if min_dimension(inner) > len(pivots.rows[0]):
                raise FormulaError("The inner kernel uses more columns than the pivots have.")
        elif not (pivots.is_Integer and 0 < pivots <= limits.PIVOTS):
            raise FormulaError(f"The pivots are a count from 1 to {limits.PIVOTS:,}, or rows like [[0, 1], [2, 3]].")
        return super()._settings(inner, pivots)

    @property
    def pivots(self) -> Pivots | sp.Integer:
        return self.args[3]

    @property
    def width(self) -> int | None:
        return len(self.pivots.rows[0]) if isinstance(self.pivots, Pivots) else super().width


COMPARISONS: dict[str, type[ObjectComparison]] = {
    node.name: node for node in (Same, Spectrum, WeisfeilerLehman, MeanMatch, BestMatch, PivotMatch)
}
