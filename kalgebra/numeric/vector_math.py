"""Elementary functions that vectorise: a range reduction, a polynomial and some work on the bits.

The polynomials are Chebyshev fits (mpmath's `chebyfit`) on the reduced ranges, lowest degree first. NaN gives NaN.
`exp`, `log` and `exp_sum` are for Numba code; the functions named `*_lanes` are for traced code.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import types

from kalgebra.numeric.jit import njit
from kalgebra.numeric.layout import WIDE
from kalgebra.numeric.simd import FLOATS, Lanes, Operand, Pointer, Variable, address, loop, traced, when, zeros

_ROUNDER = 1.5 * 2.0**52  # Adding it rounds to an integer, which then lies in the low bits.
# Constants in pieces short enough for an integer times a piece to be exact.
_LOG_TWO = (0.6931471803691238, 1.9082149292705877e-10)
_HALF_PI = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32)
_LARGEST_REDUCED_ANGLE = 1e6

# fmt: off
_EXP = (  # (eʳ − 1 − r) / r² for |r| ≤ log(2)/2
    0.5000000000000001, 0.16666666666666669, 0.04166666666662413, 0.008333333333330062, 0.0013888888917213717,
    0.00019841269863053618, 2.4801521295954376e-05, 2.7557268459997064e-06, 2.7620088445409746e-07,
    2.510038549551032e-08,
)
_ATANH = (  # (2·atanh(s)/s − 2) / s², in s², for |s| ≤ 3 − 2√2
    0.666666666666667, 0.3999999999989889, 0.28571428626253836, 0.22222211089379496, 0.1818289243253687,
    0.15331611722055008, 0.14617807153417325,
)
_SIN = (  # (sin(r)/r − 1) / r², in r², for |r| ≤ π/2
    -0.16666666666666666, 0.008333333333333316, -0.00019841269841254885, 2.7557319219139183e-06,
    -2.505210761393476e-08, 1.6058977114074673e-10, -7.643963965925357e-13, 2.731365867494017e-15,
)
_ASIN = (  # (asin(s)/s − 1) / s², in s², for |s| ≤ 1/2
    0.16666666666666669, 0.07499999999998433, 0.04464285714635543, 0.030381944138531247, 0.02237217294214989,
    0.017352392720869973, 0.013971212973552933, 0.011479177415184906, 0.01032281435018578, 0.005457506718640358,
    0.01740087944269402, -0.014851887071247204, 0.028757851367421566,
)
# fmt: on


def polynomial(t: Lanes, coefficients: Sequence[Operand]) -> Lanes:
    """Σₖ coefficients[k]·tᵏ."""
    value = t.like(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = value.multiply_add(t, coefficient)
    return value


def at_most(t: Lanes, bound: Operand) -> Lanes:
    """min(t, bound), which keeps a NaN in t."""
    return (t > bound).select(bound, t)


def at_least(t: Lanes, bound: Operand) -> Lanes:
    """max(t, bound), which keeps a NaN in t."""
    return (t < bound).select(bound, t)


def _reduce_by_log_two(t: Lanes, bias: int) -> tuple[Lanes, Lanes]:
    """r and k + bias (in the low bits of an integer), with t = k·log(2) + r."""
    rounded = t.multiply_add(1 / math.log(2), _ROUNDER + bias)
    k = rounded - (_ROUNDER + bias)
    return k.multiply_add(-_LOG_TWO[1], k.multiply_add(-_LOG_TWO[0], t)), rounded.reinterpreted()


def exp_lanes(t: Lanes) -> Lanes:
    """(2⁻⁶⁰eʳ)·2ᵏ⁺⁶⁰: both factors are floats even where the result underflows, though not where it is huge."""
    r, k = _reduce_by_log_two(at_least(t, -746.0), bias=1023 + 60)
    terms, square = [coefficient * 2.0**-60 for coefficient in (1, 1, *_EXP)], r * r
    tail = polynomial(square, terms[3::2]).multiply_add(r, polynomial(square, terms[2::2]))  # Two short chains.
    value = Variable(polynomial(r, [*terms[:2], tail]) * (k << 52).reinterpreted())
    with when((t > 660.0).any(), likely=False):
        value.set((t > 660.0).select(_branchless_exp(t), value.get()))
    return value.get()


def _branchless_exp(t: Lanes) -> Lanes:
    r, k = _reduce_by_log_two(at_most(at_least(t, -746.0), 710.0), bias=2 * 1023)
    half = k >> 1  # 2ᵏ as two factors, since near underflow and overflow it is no float itself.
    return polynomial(r, (1.0, 1.0, *_EXP)) * (half << 52).reinterpreted() * ((k - half) << 52).reinterpreted()


def expm1_lanes(t: Lanes) -> Lanes:
    r, k = _reduce_by_log_two(at_most(at_least(t, -40.0), 710.0), bias=1022)
    half_power = (k << 52).reinterpreted()
    value = 2.0 * half_power.multiply_add((r * r).multiply_add(polynomial(r, _EXP), r), half_power - 0.5)
    return (abs(t) < 1e-17).select(t, value)


def log_lanes(t: Lanes) -> Lanes:
    subnormal = t < 2.0**-1022
    # t = 2ᵏ(1 + f) with √½ ≤ 1 + f < √2, and log(1 + f) = 2·atanh(s) with s = f / (2 + f).
    root_half, one = 0x3FE6A09E667F3BCD, 0x3FF0000000000000
    bits = subnormal.select(t * 2.0**54, t).reinterpreted() + (one - root_half)
    k = ((bits >> 52) | 0x4330000000000000).reinterpreted() - subnormal.select(2.0**52 + 1077, 2.0**52 + 1023)
    f = ((bits & (2**52 - 1)) + root_half).reinterpreted() - 1.0
    s = f / (f + 2.0)
    square = s * s
    correction = s.multiply_add(square.multiply_add(polynomial(square, _ATANH), -f), k * _LOG_TWO[1])
    value = k.multiply_add(_LOG_TWO[0], f + correction)
    return (t <= 0.0).select(t.equals(0.0).select(-math.inf, math.nan), (t < math.inf).select(value, t))


def log1p_lanes(t: Lanes) -> Lanes:
    rounded = t + 1.0
    lost = (t - (rounded - 1.0)) / rounded
    return log_lanes(rounded) + lost.is_nan().select(0.0, lost)


def power_lanes(base: Lanes, exponent: Lanes) -> Lanes:
    value = Variable(exp_lanes(exponent * log_lanes(base)))
    with when(((base < 0.0) | exponent.equals(0.0)).any(), likely=False):
        value.set(((base < 0.0) | exponent.equals(0.0)).select(base.call("pow", exponent), value.get()))
    return value.get()


def _shifted_sine(t: Lanes, quarter_turns: int, name: str) -> Lanes:
    """sin(t + quarter_turns·π/2) = (−1)ᵏ·sin(r), with r = t − (2k − quarter_turns)·π/2."""
    rounded = t.multiply_add(1 / math.pi, quarter_turns / 2) + _ROUNDER
    multiple, r = (rounded - _ROUNDER).multiply_add(2.0, -quarter_turns), t
    for piece in _HALF_PI:
        r = multiple.multiply_add(-piece, r)
    square = r * r
    sine = at_least(at_most((r * square).multiply_add(polynomial(square, _SIN), r), 1.0), -1.0)
    value = Variable((sine.reinterpreted() ^ (rounded.reinterpreted() << 63)).reinterpreted())
    huge = abs(t) > _LARGEST_REDUCED_ANGLE
    with when(huge.any(), likely=False):
        value.set(huge.select(t.call(name), value.get()))
    return value.get()


def sin_lanes(t: Lanes) -> Lanes:
    return _shifted_sine(t, 0, "sin")


def cos_lanes(t: Lanes) -> Lanes:
    return (abs(t) < 1e-8).select(1.0, _shifted_sine(t, 1, "cos"))


def tanh_lanes(t: Lanes) -> Lanes:
    decay = expm1_lanes(abs(t) * -2.0)
    return (decay / (decay + 2.0)).call("copysign", t)


def cosh_lanes(t: Lanes) -> Lanes:
    growth = exp_lanes(abs(t))
    return growth.multiply_add(0.5, 0.5 / growth)


def sinh_lanes(t: Lanes) -> Lanes:
    growth = expm1_lanes(abs(t))
    return (0.5 * (growth + (growth > 1e17).select(1.0, growth / (growth + 1.0)))).call("copysign", t)


def _reduced_arcsine(t: Lanes) -> tuple[Lanes, Lanes]:
    """Whether |t| ≤ ½; and asin|t| if so, else asin √((1 − |t|)/2), which is half of acos|t|."""
    small = abs(t) <= 0.5
    square = small.select(t * t, abs(t).multiply_add(-0.5, 0.5))
    s = small.select(abs(t), square.call("sqrt"))
    return small, (s * square).multiply_add(polynomial(square, _ASIN), s)


def asin_lanes(t: Lanes) -> Lanes:
    small, angle = _reduced_arcsine(t)
    return small.select(angle, angle.multiply_add(-2.0, math.pi / 2)).call("copysign", t)


def acos_lanes(t: Lanes) -> Lanes:
    small, angle = _reduced_arcsine(t)
    outer = (t < 0.0).select(angle.multiply_add(-2.0, math.pi), angle * 2.0)
    return small.select(math.pi / 2 - angle.call("copysign", t), outer)


def atan_lanes(t: Lanes) -> Lanes:
    steep = abs(t) > 1.0
    slope = steep.select(1.0 / abs(t), abs(t))
    angle = asin_lanes(slope / slope.multiply_add(slope, 1.0).call("sqrt"))
    return steep.select(math.pi / 2 - angle, angle).call("copysign", t)


exp = traced(types.float64, types.float64)(_branchless_exp)
log = traced(types.float64, types.float64)(log_lanes)


@traced(types.float64, FLOATS, types.int64, types.float64, types.float64)
def exp_sum_whole(values: Pointer, count: Lanes, scale: Lanes, shift: Lanes) -> Lanes:
    """Σ exp(scale·value + shift) over `count` values, a multiple of WIDE."""
    total = Variable(zeros(count.builder, WIDE))
    with loop(count, WIDE) as i:
        total.set(total.get() + exp_lanes((values + i).load(WIDE).multiply_add(scale.spread(WIDE), shift.spread(WIDE))))
    return total.get().fold(Lanes.__add__)


@njit
def exp_sum(values: np.ndarray, scale: float, shift: float) -> float:
    """Σ exp(scale·value + shift) over a contiguous vector."""
    whole = len(values) - len(values) % WIDE
    total = exp_sum_whole(address(values, 0), whole, scale, shift)
    for i in range(whole, len(values)):
        total += exp(scale * values[i] + shift)
    return total
