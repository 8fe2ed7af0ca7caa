"""The operations that the tile interpreter knows, on `Lanes`. A function missing here still works, through NumPy."""

import math
import operator
from collections.abc import Callable

from kalgebra.numeric import vector_math
from kalgebra.numeric.simd import Lanes
from kalgebra.numeric.steps import SNAP_TOLERANCE


def _minimum(a: Lanes, b: Lanes) -> Lanes:
    return b.is_nan().select(b, vector_math.at_most(a, b))


def _maximum(a: Lanes, b: Lanes) -> Lanes:
    return b.is_nan().select(b, vector_math.at_least(a, b))


def _sign(t: Lanes) -> Lanes:
    return (t > 0.0).select(1.0, (t < 0.0).select(-1.0, t))


def _snap(value: Lanes, size: Lanes) -> Lanes:
    return ((value < 0.0) & (value >= size * -SNAP_TOLERANCE) & (value > -math.inf)).select(0.0, value)


ELEMENTWISE: dict[str, tuple[int, Callable[..., Lanes]]] = {
    "copy": (1, lambda t: t),
    "add": (2, operator.add),
    "subtract": (2, operator.sub),
    "multiply": (2, operator.mul),
    "divide": (2, operator.truediv),
    "power": (2, vector_math.power_lanes),
    "sqrt": (1, lambda t: t.call("sqrt")),
    "abs": (1, abs),
    "min": (2, _minimum),
    "max": (2, _maximum),
    "sign": (1, _sign),
    "step": (1, lambda t: (t >= 0.0).select(1.0, (t < 0.0).select(0.0, t))),
    "fill": (4, lambda value, subject, limit, radius: (abs(subject) <= radius).select(limit, value)),
    "snap": (2, _snap),
    "exp": (1, vector_math.exp_lanes),
    "expm1": (1, vector_math.expm1_lanes),
    "log": (1, vector_math.log_lanes),
    "log1p": (1, vector_math.log1p_lanes),
    "sin": (1, vector_math.sin_lanes),
    "cos": (1, vector_math.cos_lanes),
    "sinc": (1, lambda t: t.equals(0.0).select(1.0, vector_math.sin_lanes(t) / t)),
    "sinh": (1, vector_math.sinh_lanes),
    "cosh": (1, vector_math.cosh_lanes),
    "tanh": (1, vector_math.tanh_lanes),
    "asin": (1, vector_math.asin_lanes),
    "acos": (1, vector_math.acos_lanes),
    "atan": (1, vector_math.atan_lanes),
    "tan": (1, lambda t: vector_math.sin_lanes(t) / vector_math.cos_lanes(t)),
    "atanh": (1, lambda t: (0.5 * vector_math.log1p_lanes(2.0 * abs(t) / (1.0 - abs(t)))).call("copysign", t)),
    "asinh": (1, lambda t: t.each("asinh")),
    "erf": (1, lambda t: t.each("erf")),
    # An operation merged with the one that gives its first operand.
    "multiply add": (3, Lanes.multiply_add),
    "multiply exp": (2, lambda a, b: vector_math.exp_lanes(a * b)),
    "multiply multiply": (3, lambda a, b, c: a * b * c),
    "sqrt multiply": (2, lambda a, b: a.call("sqrt") * b),
}
"""Each name with its number of operands and its code."""

CONTRACTION_TERMS: dict[str, Callable[[Lanes, Lanes, Lanes, Lanes], Lanes]] = {
    "dot": lambda total, u, v, _: u.multiply_add(v, total),
    "squared_distance": lambda total, u, v, _: (gap := u - v).multiply_add(gap, total),
    "l1_distance": lambda total, u, v, _: total + abs(u - v),
    "intersection": lambda total, u, v, _: total + _minimum(u, v),
    "weighted_squared_distance": lambda total, u, v, weight: ((gap := u - v) * gap).multiply_add(weight, total),
    "weighted_l1_distance": lambda total, u, v, weight: abs(u - v).multiply_add(weight, total),
}
"""How one coordinate adds to the total."""

OPCODES = {
    name: code
    for code, name in enumerate(
        [
            *ELEMENTWISE,
            *CONTRACTION_TERMS,
            "expanded_distance",
            "distance_from_dot",
            "log_matern",
            "left",
            "right",
            "repeat",
        ]
    )
}
