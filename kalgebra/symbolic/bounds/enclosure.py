"""The natural interval extension of a scalar formula: each operation applied to the spans of its arguments."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce

import sympy as sp

from kalgebra.symbolic.bounds.constants import BITS, ball_ends, compare, is_infinite, is_real_number, rational_ends
from kalgebra.symbolic.bounds.spans import HALF_LINE, LINE, ONE, POSITIVE_LINE, Box, Span, hull, is_costly, least, total
from kalgebra.symbolic.functions import FUNCTIONS, Function, function_of
from kalgebra.symbolic.precision import working_precision

_ARGUMENT = sp.Dummy("argument", real=True)


def enclose(expr: sp.Expr, box: Box) -> Span:
    """Enclose the values that expr takes where it is defined."""
    memo: dict[sp.Expr, Span] = dict(box)

    def visit(node: sp.Expr) -> Span:
        if node not in memo:
            memo[node] = combine(node, visit)
        return memo[node]

    return visit(expr)


def combine(node: sp.Expr, span_of: Callable[[sp.Expr], Span]) -> Span:
    """The span of one node, from those of its arguments."""
    if node.is_Rational or (node.is_number and is_real_number(node)):
        return Span(node, node)
    if node.is_Add:
        return total(map(span_of, node.args))
    if node.is_Mul:
        return reduce(operator.mul, map(span_of, node.args))
    if node.is_Pow:
        base = span_of(node.base)
        return base**node.exp if node.exp.is_number else _power(base, span_of(node.exp))
    if function := function_of(node):
        return _apply(function, tuple(map(span_of, node.args)))
    return assumed(node) if node.is_Symbol else LINE


def assumed(node: sp.Expr) -> Span:
    """What SymPy's assumptions say of a symbol or an opaque node."""
    if node.is_positive:
        return Span(ONE) if node.is_integer else POSITIVE_LINE
    if node.is_negative:
        return -POSITIVE_LINE
    return HALF_LINE if node.is_nonnegative else -HALF_LINE if node.is_nonpositive else LINE


def _power(base: Span, exponent: Span) -> Span:
    if not base.satisfies(">="):
        return LINE
    if base.high == 0:
        return HALF_LINE
    span = _apply(FUNCTIONS["exp"], (exponent * _apply(FUNCTIONS["log"], (base,)),))
    if base.satisfies(">"):
        return span
    return span | (Span(0, 0) if exponent.satisfies(">") else Span(0, 1))


@lru_cache(maxsize=1 << 12)
def _apply(function: Function, args: tuple[Span, ...]) -> Span:
    node, last = function.node, args[-1]
    if node is sp.Min:
        return least(args)
    if node is sp.Max:
        return -least(-arg for arg in args)
    if node is sp.Abs:
        return abs(last)
    if node in (sp.sin, sp.cos):
        return _wave(node, last)
    if node is sp.cosh:
        return _monotone(function, (), abs(last), 1)
    if node is sp.tan and _wave(sp.cos, last).satisfies("!="):
        return _monotone(function, (), last, 1)
    if function.monotone and all(arg.low == arg.high for arg in args[:-1]):
        return _monotone(function, [arg.low for arg in args[:-1]], last, function.monotone)
    span = Span.of(function.range)
    if len(args) == 1 and last.satisfies(">") and node(sp.Dummy(positive=True)).is_positive:
        span &= POSITIVE_LINE
    with working_precision(BITS):
        balls = [arg.to_ball() for arg in args]
        return span & Span(*ball_ends(function.ball(*balls))) if all(b.is_finite() for b in balls) else span


def _monotone(function: Function, settings: Sequence[sp.Expr], argument: Span, direction: int) -> Span:
    for subject, relation in function.requires(*settings, _ARGUMENT):
        offset, slope = subject.as_independent(_ARGUMENT, as_Add=True)
        if relation != "!=" and slope in (_ARGUMENT, -_ARGUMENT):
            allowed = Span(-offset, left_open=relation == ">")
            argument &= allowed if slope == _ARGUMENT else -allowed
    widest = Span.of(function.range)
    if argument.is_empty:
        return widest
    ends = []
    for (end, is_open), fallback, outward in zip(argument.ends[::direction], widest.ends, (0, 1), strict=True):
        if not is_infinite(end) and is_costly(function.node, (*settings, end)):
            ends.append((rational_ends(function.node(*settings, end, evaluate=False))[outward], False))
            continue
        value = None if is_infinite(end) else function.node(*settings, end)
        # The table's continuous monotone functions are strictly so, which keeps an open end open.
        ends.append(
            (value, is_open and function.continuous) if value is not None and is_real_number(value) else fallback
        )
    return Span(ends[0][0], ends[1][0], ends[0][1], ends[1][1]) & widest


def _wave(node: type[sp.Function], argument: Span) -> Span:
    """The values of sin or cos at the ends, and at the crests and troughs between."""
    if not argument.is_bounded:
        return Span(-1, 1)
    crest = sp.S.Half if node is sp.sin else sp.S.Zero
    low, high = argument.low / sp.pi - crest, argument.high / sp.pi - crest
    first, last = rational_ends(low)[0], rational_ends(high)[1]
    if last - first >= 3:
        return Span(-1, 1)
    ends = [(node(end), is_open) for end, is_open in argument.ends]
    for turn in map(sp.Integer, range(first.floor(), last.floor() + 1)):
        if compare(low, turn) in (-1, None) and compare(turn, high) in (-1, None):
            ends.append((sp.S.NegativeOne**turn, False))
    return hull(ends)
