"""What a formula's form shows at once: its points, constant factors and signs. `ranges` searches for more."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import sympy as sp

from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.nodes import Component, Point, Reduction

Columns = tuple[int, ...] | None


@lru_cache(maxsize=1 << 16)
def points_in(expr: sp.Basic) -> frozenset[Point]:
    """Which of x and y the expression depends on."""
    if isinstance(expr, Point):
        return frozenset([expr]) if expr.name in ("x", "y") else frozenset()
    return frozenset().union(*map(points_in, expr.args))


def split_constant(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """(c, f) with expr = c·f, where c holds the factors free of the points."""
    varying, constant = sp.sift(sp.Mul.make_args(expr), lambda factor: bool(points_in(factor)), binary=True)
    return (sp.Mul(*constant), sp.Mul(*varying)) if constant else (sp.S.One, expr)


@lru_cache(maxsize=1 << 12)
def primitive(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Like `split_constant`, but also for sums, so that 2y − 2x is −2 times x − y."""
    scale, rest = split_constant(expr)
    if not rest.is_Add:
        return scale, rest
    terms = sorted(map(split_constant, rest.args), key=lambda term: (term[1] == 1, sp.default_sort_key(term[1])))
    first = terms[0][0]
    if first != 1 and all((coefficient / first).is_Rational for coefficient, _ in terms):
        return scale * first, sp.Add(*(coefficient / first * term for coefficient, term in terms))
    return scale, rest


@dataclass(frozen=True)
class EvidentSigns:
    """The signs that can be read off a formula's form, given the domain and the parameters' values."""

    domain: Domain = field(default_factory=Domain)
    values: Mapping[sp.Symbol, Any] = field(default_factory=dict)

    def number(self, expr: sp.Expr) -> float | None:
        """The value of an expression in the parameters, if they are all bound."""
        if points_in(expr) or not expr.free_symbols <= self.values.keys():
            return None
        value = expr.xreplace({symbol: sp.Float(float(self.values[symbol]), 30) for symbol in expr.free_symbols})
        return float(value) if value.is_real else None

    def positive(self, expr: sp.Expr, columns: Columns = None) -> bool:
        return self._sign(expr, columns) == 2

    def nonnegative(self, expr: sp.Expr, columns: Columns = None) -> bool:
        return self._sign(expr, columns) >= 1

    def _sign(self, expr: sp.Expr, columns: Columns) -> int:
        """2 if expr > 0 wherever it is defined, 1 if expr ≥ 0, else 0."""
        if (value := self.number(expr)) is not None:
            return (value > 0) + (value >= 0)
        if isinstance(expr, Point | Component):
            chosen = (expr.index,) if isinstance(expr, Component) else columns or (None,)
            intervals = [self.domain.interval(column) for column in chosen]
            return min(bool(interval.low >= 0) * (1 + (0 not in interval)) for interval in intervals)
        if isinstance(expr, Reduction):
            return self._sign(expr.body, expr.columns)
        if expr.is_Add or expr.is_Mul or isinstance(expr, sp.Min | sp.Max):
            signs = [self._sign(arg, columns) for arg in expr.args]
            return max(signs) if isinstance(expr, sp.Max) or (expr.is_Add and min(signs)) else min(signs)
        if expr.is_Pow:
            # A base that is 0 under a negative power counts as 0 too, so that it is never taken for harmless.
            sign = self._sign(expr.base, columns)
            if expr.exp.is_even and expr.exp.is_negative and not points_in(expr):
                return 2
            return max(sign, 1) if expr.exp.is_even or (expr.exp.is_number and not expr.exp.is_integer) else sign
        if function := function_of(expr):
            return bool(function.range.low >= 0) * (1 + (0 not in function.range))
        return 2 if expr.is_positive else 1 if expr.is_nonnegative else 0
