"""Sample points of a box. They only say which sign is worth trying to prove, and stop hopeless attempts."""

from __future__ import annotations

import random
from functools import lru_cache

import sympy as sp
from flint import arb

from kalgebra.symbolic.bounds.constants import BITS, ball, is_infinite
from kalgebra.symbolic.bounds.spans import Span
from kalgebra.symbolic.precision import working_precision

Sides = tuple[tuple[sp.Symbol, Span], ...]
"""A box, in a form that can be hashed."""

_FRACTIONS = (0.53, 0.001, 0.999, 0.13, 0.87, 0.31, 0.71, 0.04, 0.96, 0.22, 0.79, 0.41, 0.62)
_OFFSETS = (1.1, 0.001, 1000.0, 0.23, 3.3, 0.61, 1.9, 7.7, 31.0, 0.06, 0.83, 1.45, 2.5, 4.9, 13.0)


@lru_cache(maxsize=1 << 12)
def sampled_signs(expr: sp.Expr, sides: Sides) -> frozenset[int]:
    """Signs that expr certainly takes on the box."""
    signs: set[int] = set()
    with working_precision(BITS):
        axes = [_samples(span) for _, span in sides]
        choose = random.Random(0).choice
        points = [[value] for value in axes[0]] if len(axes) == 1 else [list(map(choose, axes)) for _ in range(20)]
        for point in points:
            value = ball(expr, {symbol: position for (symbol, _), position in zip(sides, point, strict=True)})
            if value > 0 or value < 0 or value == 0:
                signs.add((value > 0) - (value < 0))
            if signs >= {1, -1}:
                break
    return frozenset(signs)


def _samples(span: Span) -> list[arb]:
    low, high = ball(span.low, {}), ball(span.high, {})
    closed = [value for value, is_open in ((low, span.left_open), (high, span.right_open)) if not is_open]
    if span.is_bounded:
        return [low + (high - low) * fraction for fraction in _FRACTIONS] + closed
    if not is_infinite(span.low):
        return [low + offset for offset in _OFFSETS] + closed
    if not is_infinite(span.high):
        return [high - offset for offset in _OFFSETS] + closed
    return [arb(sign * offset) for offset in _OFFSETS[:6] for sign in (1, -1)] + [arb(0)]
