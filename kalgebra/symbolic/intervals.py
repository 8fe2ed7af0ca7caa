"""Intervals of real numbers with exact ends: the range of a coordinate or of a parameter."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp


@dataclass(frozen=True)
class Interval:
    """The numbers between `low` and `high`. An infinite end is open."""

    low: sp.Expr = -sp.oo
    high: sp.Expr = sp.oo
    left_open: bool = False
    right_open: bool = False

    def __post_init__(self) -> None:
        for end, flag in (("low", "left_open"), ("high", "right_open")):
            value = sp.sympify(getattr(self, end), strict=True)
            object.__setattr__(self, end, value)
            object.__setattr__(self, flag, bool(getattr(self, flag) or value.is_infinite))

    @property
    def is_empty(self) -> bool:
        return bool(self.left_open or self.right_open) if self.low == self.high else bool(self.low > self.high)

    @property
    def is_bounded(self) -> bool:
        return bool(self.low.is_finite and self.high.is_finite)

    def __contains__(self, value: object) -> bool:
        above = self.low < value if self.left_open else self.low <= value
        below = self.high > value if self.right_open else self.high >= value
        return bool(above == sp.true and below == sp.true)

    def __and__(self, other: Interval) -> Interval:
        low, left_open = max((self.low, self.left_open), (other.low, other.left_open))
        high, right_closed = min((self.high, not self.right_open), (other.high, not other.right_open))
        return Interval(low, high, left_open, not right_closed)

    def __or__(self, other: Interval) -> Interval:
        """The least interval that holds both."""
        low, left_open = min((self.low, self.left_open), (other.low, other.left_open))
        high, right_closed = max((self.high, not self.right_open), (other.high, not other.right_open))
        return Interval(low, high, left_open, not right_closed)

    def __le__(self, other: Interval) -> bool:
        return self & other == self

    def as_set(self) -> sp.Set:
        return sp.Interval(self.low, self.high, self.left_open, self.right_open)

    def __str__(self) -> str:
        from kalgebra.symbolic.printing import to_text

        if self == REALS:
            return "R"
        return (
            f"{'(' if self.left_open else '['}{to_text(self.low)},{to_text(self.high)}{')' if self.right_open else ']'}"
        )


REALS = Interval()
POSITIVE = Interval(sp.S.Zero, left_open=True)
NONNEGATIVE = Interval(sp.S.Zero)
