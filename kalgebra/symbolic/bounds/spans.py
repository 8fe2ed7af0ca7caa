"""Interval arithmetic with exact ends that are open or closed. Where two ends cannot be ordered, it rounds outward."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy as sp
from flint import arb

from kalgebra.symbolic.bounds.constants import BITS, ball, ball_ends, compare, constant_sign, is_infinite, rational_ends
from kalgebra.symbolic.intervals import Interval
from kalgebra.symbolic.precision import working_precision

End = tuple[sp.Expr, bool]
"""A value, and whether it is left out."""

ZERO, ONE = sp.S.Zero, sp.S.One


class Span(Interval):
    """An interval that is proved to hold every value of some expression."""

    def __post_init__(self) -> None:
        for end, flag in (("low", "left_open"), ("high", "right_open")):
            value = sp.sympify(getattr(self, end), strict=True)
            object.__setattr__(self, end, value)
            object.__setattr__(self, flag, bool(getattr(self, flag)) or is_infinite(value))

    @classmethod
    def of(cls, value: Any) -> Span:
        """The least span that holds an interval, a SymPy set or a number."""
        if isinstance(value, Span):
            return value
        if isinstance(value, Interval):
            return cls(value.low, value.high, value.left_open, value.right_open)
        if isinstance(value, sp.Interval):
            return cls(value.start, value.end, bool(value.left_open), bool(value.right_open))
        if isinstance(value, sp.Union | sp.FiniteSet):
            return hull(end for part in value.args for end in cls.of(part).ends)
        return LINE if isinstance(value, sp.Set) else cls(value, value)

    @property
    def ends(self) -> tuple[End, End]:
        return (self.low, self.left_open), (self.high, self.right_open)

    @property
    def interior(self) -> Span:
        return Span(self.low, self.high, True, True)

    @property
    def is_bounded(self) -> bool:
        return not is_infinite(self.low) and not is_infinite(self.high)

    @property
    def is_empty(self) -> bool:
        order = compare(self.low, self.high)
        return order == 1 or (order == 0 and (self.left_open or self.right_open))

    def satisfies(self, relation: str) -> bool:
        """Whether every value stands in `relation` (>=, >, <=, < or !=) to 0."""
        if relation == "!=":
            return self.satisfies(">") or self.satisfies("<")
        (end, is_open), wanted = (self.ends[0], 1) if relation[0] == ">" else (self.ends[1], -1)
        sign = constant_sign(end)
        return sign == wanted or (sign == 0 and (is_open or relation[-1] == "="))

    def surrounds(self, value: sp.Expr) -> bool:
        """Whether a constant lies strictly between the ends."""
        return compare(self.low, value) == -1 and compare(value, self.high) == -1

    def __le__(self, other: Interval) -> bool:
        below, above = compare(other.low, self.low), compare(self.high, other.high)
        return (below == -1 or (below == 0 and self.left_open >= other.left_open)) and (
            above == -1 or (above == 0 and self.right_open >= other.right_open)
        )

    def __and__(self, other: Interval) -> Span:
        low, left_open = _inner(self.ends[0], (other.low, other.left_open), 1)
        high, right_open = _inner(self.ends[1], (other.high, other.right_open), -1)
        return Span(low, high, left_open, right_open)

    def __or__(self, other: Interval) -> Span:
        return hull([*self.ends, *Span.of(other).ends])

    def __neg__(self) -> Span:
        return Span(-self.high, -self.low, self.right_open, self.left_open)

    def __abs__(self) -> Span:
        if self.satisfies(">="):
            return self
        if self.satisfies("<="):
            return -self
        high, right_open = _outer((-self.low, self.left_open), self.ends[1], 1)
        return Span(ZERO, high, False, right_open)

    def __add__(self, other: Span) -> Span:
        return total([self, other])

    def __mul__(self, other: Span) -> Span:
        if self.satisfies(">=") and other.satisfies(">="):
            (low, left_open), (high, right_open) = map(_times, self.ends, other.ends)
            return Span(low, high, left_open, right_open)
        return hull(_times(a, b) for a in set_of_ends(self) for b in set_of_ends(other))

    def __pow__(self, exponent: sp.Expr) -> Span:
        """The real powers with a constant exponent, over the bases that have one."""
        sign = constant_sign(exponent)
        if not sign:
            return Span(ONE, ONE) if sign == 0 else LINE
        if exponent.is_Integer and exponent.p % 2 and not self.satisfies(">="):
            negative = -((-self & HALF_LINE) ** exponent)
            return negative if self.satisfies("<=") else negative | (self & HALF_LINE) ** exponent
        if not exponent.is_Rational and exponent.is_integer is not False and not self.satisfies(">="):
            return LINE
        base = abs(self) if exponent.is_Integer else self & HALF_LINE
        if base.is_empty or not base.satisfies(">=") or (sign < 0 and base.high == 0):
            return LINE
        (low, left_open), (high, right_open) = base.ends[::sign]
        return Span(_raised(low, exponent, sign)[0], _raised(high, exponent, sign)[1], left_open, right_open)

    def to_ball(self) -> arb:
        """A ball that holds the span. Hold the precision lock."""
        return ball(self.low, {}).union(ball(self.high, {})) if self.is_bounded else arb.nan()


Box = Mapping[sp.Symbol, Span]
LINE = Span()
HALF_LINE = Span(ZERO)
POSITIVE_LINE = Span(ZERO, left_open=True)


def set_of_ends(span: Span) -> tuple[End, ...]:
    return span.ends[:1] if span.low == span.high else span.ends


def total(spans: Iterable[Span]) -> Span:
    """The span of a sum."""
    lows, highs = zip(*(span.ends for span in spans), strict=True)
    low = -sp.oo if any(is_infinite(end) for end, _ in lows) else sp.Add(*(end for end, _ in lows))
    high = sp.oo if any(is_infinite(end) for end, _ in highs) else sp.Add(*(end for end, _ in highs))
    return Span(low, high, any(flag for _, flag in lows), any(flag for _, flag in highs))


def hull(ends: Iterable[End]) -> Span:
    """The least span that reaches all these ends."""
    first, *others = ends
    low = high = first
    for end in others:
        low, high = _outer(low, end, -1), _outer(high, end, 1)
    return Span(low[0], high[0], low[1], high[1])


def least(spans: Iterable[Span]) -> Span:
    """The span of a minimum."""
    first, *others = spans
    low, high = first.ends
    for span in others:
        low, high = _outer(low, span.ends[0], -1), _inner(high, span.ends[1], -1)
    return Span(low[0], high[0], low[1], high[1])


def _outer(a: End, b: End, direction: int) -> End:
    order = compare(a[0], b[0])
    if order is None:
        rounded = [rational_ends(end)[direction > 0] for end, _ in (a, b)]
        return (max if direction > 0 else min)(rounded), False
    return (a[0], a[1] and b[1]) if order == 0 else a if order == direction else b


def _inner(a: End, b: End, direction: int) -> End:
    order = compare(a[0], b[0])
    return (a[0], a[1] or b[1]) if order == 0 else b if order == -direction else a


def _times(a: End, b: End) -> End:
    signs = constant_sign(a[0]), constant_sign(b[0])
    if 0 in signs:
        return ZERO, all(end[1] for end, sign in zip((a, b), signs, strict=True) if sign == 0)
    if is_infinite(a[0]) or is_infinite(b[0]):
        if signs[0] is None or signs[1] is None:
            raise Undecided
        return signs[0] * signs[1] * sp.oo, True
    # An end that may be an unrecognised 0 is reached whatever the other factor is.
    return a[0] * b[0], (a[1] or b[1]) and None not in signs


def _raised(base: sp.Expr, exponent: sp.Expr, sign: int) -> tuple[sp.Expr, sp.Expr]:
    """Bounds on a power of a number in [0, ∞]."""
    if constant_sign(base) == 0 or is_infinite(base):
        limit = sp.oo if is_infinite(base) == (sign > 0) else ZERO
        return limit, limit
    if base == 1 or not is_costly_power(base, exponent):
        return base**exponent, base**exponent
    with working_precision(BITS):
        low, high = ball_ends(ball(base, {}) ** ball(exponent, {}))
    return max(low, ZERO), high


def is_costly_power(base: sp.Expr, exponent: sp.Expr) -> bool:
    """Whether SymPy could build huge integers to write this power of a constant."""
    if not exponent.is_Rational or base in (0, 1, -1):
        return False
    bits = max((abs(number.p) * number.q).bit_length() for number in base.atoms(sp.Rational) | {ONE})
    return exponent.q > 100 or abs(exponent.p) * bits > 20_000 or (exponent.q > 1 and bits > 200)


def is_costly(function: type[sp.Basic], args: Sequence[sp.Expr]) -> bool:
    """The same for any application: exp(c·log(a)) is a power, and Γ(n) a factorial."""
    if function is sp.Pow:
        return is_costly_power(args[0].as_coeff_Mul()[0] if args[0].free_symbols else args[0], args[1])
    if function is sp.exp:
        pairs = (term.as_coeff_Mul() for term in sp.Add.make_args(args[0]))
        return any(isinstance(part, sp.log) and is_costly(sp.Pow, (part.args[0], c)) for c, part in pairs)
    return function is sp.gamma and bool(args[0].is_Rational) and abs(args[0].p) > 2000 * args[0].q


class Undecided(Exception):
    """The work allowed is spent, or a constant's sign is out of reach. It never leaves `symbolic.ranges`."""
