"""How fast a formula vanishes or grows as one of its subexpressions tends to 0."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import sympy as sp

from kalgebra.symbolic.evident import Columns, EvidentSigns, points_in, primitive
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.nodes import Point, Reduction, Scalar, Total, is_vector

_FLAT = 1e9  # exp(−1/ρ) vanishes faster than this power, or any other.
_LOGARITHM = 1e-9  # A logarithm grows more slowly than this power, or any other.


class Order(NamedTuple):
    """c·ρ^high ≤ |f| ≤ C·ρ^low as ρ tends to 0, with c and C positive and locally uniform."""

    low: float
    high: float

    def power(self, exponent: float) -> Order:
        return Order(*sorted((self.low * exponent, self.high * exponent))) if exponent else _STEADY


_STEADY, _BOUNDED, _UNKNOWN = Order(0, 0), Order(0, math.inf), Order(-math.inf, math.inf)


class Approach:
    """The orders of subexpressions as ρ = |subject| tends to 0.

    If the subject is `joint`, a sum of nonnegative terms, then each of its terms vanishes with it.
    """

    def __init__(self, subject: sp.Expr, joint: bool, signs: EvidentSigns, columns: Columns) -> None:
        self.signs, self.columns = signs, columns
        self.known: dict[tuple[sp.Expr, Columns], Order] = {}
        if joint:
            self._dominate(subject, 1.0, columns, scoped=False)
        self.known[self._key(subject, columns, scoped=False)] = Order(1, 1)

    @staticmethod
    def _key(expr: sp.Expr, columns: Columns, scoped: bool) -> tuple[sp.Expr, Any]:
        # Inside a reduction x stands for all its columns, and outside for the one at hand.
        return expr, ("each", columns) if scoped and is_vector(expr) else None

    def _dominate(self, expr: sp.Expr, order: float, columns: Columns, scoped: bool, split: bool = True) -> None:
        scale, expr = primitive(expr)
        if not (self.signs.positive(scale**2) or self.signs.positive(scale)):
            return
        self.known[self._key(expr, columns, scoped)] = Order(order, math.inf)
        if expr.is_Add and (split or all(self.signs.nonnegative(term, columns) for term in expr.args)):
            for term in expr.args:
                self._dominate(term, order, columns, scoped, split=False)
        elif expr.is_Pow and (exponent := self.signs.number(expr.exp) or 0) > 0:
            self._dominate(expr.base, order / exponent, columns, scoped, split=False)
        elif isinstance(expr, sp.Abs):
            self._dominate(expr.args[0], order, columns, scoped, split=False)
        elif isinstance(expr, Total) and self.signs.nonnegative(expr.body, expr.columns):
            self._dominate(expr.body, order, expr.columns, scoped=True, split=False)

    def order(self, expr: sp.Expr) -> Order:
        return self._order(expr, self.columns, scoped=False)

    def _order(self, expr: sp.Expr, columns: Columns, scoped: bool) -> Order:
        if not points_in(expr):
            return _BOUNDED if expr.is_zero or self.signs.number(expr) == 0 else _STEADY
        if known := self.known.get(self._key(primitive(expr)[1] if expr.is_Add else expr, columns, scoped)):
            return known
        if isinstance(expr, Reduction):
            low = self._order(expr.body, expr.columns, scoped=True).low
            return _UNKNOWN if low < 0 else Order(low, 0 if self.signs.positive(expr) else math.inf)
        function = function_of(expr)
        if not (expr.is_Add or expr.is_Mul or expr.is_Pow or function):
            if not (isinstance(expr, Point | Scalar) or getattr(expr, "locally_bounded", False)):
                return _UNKNOWN
            return _STEADY if self.signs.positive(expr, columns) else _BOUNDED
        orders = [self._order(arg, columns, scoped) for arg in expr.args]
        lows, highs = zip(*orders, strict=True)
        if expr.is_Mul:
            return Order(sum(lows), sum(highs))
        if expr.is_Add or isinstance(expr, sp.Max | sp.Min):
            growing = not isinstance(expr, sp.Min) and all(self.signs.nonnegative(arg, columns) for arg in expr.args)
            return Order(min(lows), min(highs) if growing else math.inf)
        if expr.is_Pow:
            exponent = self.signs.number(expr.exp)
            steady = orders[0] == _STEADY and orders[1].low >= 0
            return _STEADY if steady else _UNKNOWN if exponent is None else orders[0].power(exponent)
        return self._order_of_application(expr, orders, columns)

    def _order_of_application(self, expr: sp.Expr, orders: list[Order], columns: Columns) -> Order:
        function, inner = function_of(expr), orders[-1]
        assert function is not None
        if isinstance(expr, sp.Abs):
            return inner
        if isinstance(expr, sp.exp) and inner.high < 0 and self.signs.nonnegative(-expr.exp, columns):
            return Order(_FLAT, math.inf)
        if isinstance(expr, sp.log | sp.besselk):
            nu = self.signs.number(expr.args[0]) if isinstance(expr, sp.besselk) else 0
            if nu is None or not math.isfinite(inner.low - inner.high):
                return _UNKNOWN
            return Order(0 if inner == _STEADY else -abs(nu) * max(inner.high, 0) - _LOGARITHM, math.inf)
        if inner.low > 0 and function.continuous and len(orders) == 1 and expr.func(0) == 0:
            return Order(inner.low, math.inf)
        has_poles = any(relation != ">=" and points_in(subject) for subject, relation in function.requires(*expr.args))
        if min(order.low for order in orders) >= 0 and not has_poles:
            return _STEADY if self.signs.positive(expr, columns) else _BOUNDED
        return _BOUNDED if function.range.is_bounded else _UNKNOWN
