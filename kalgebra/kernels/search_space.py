"""How an optimiser moves a kernel's parameter: between which bounds, and on which scale."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import sympy as sp

from kalgebra import limits
from kalgebra.errors import ParameterError
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.parameters import Parameter
from kalgebra.symbolic.intervals import NONNEGATIVE, POSITIVE, Interval
from kalgebra.symbolic.nodes import x, y
from kalgebra.symbolic.requirements import requirements

_SMALLEST, _LARGEST = 1e-5, 1e5  # scikit-learn's own default bounds
_LARGEST_EXPONENT = limits.EXPONENT / 10  # an optimiser's first step often goes straight to a bound


@dataclass(frozen=True)
class Axis:
    """A parameter's bounds. The coordinate θ is log|value| if they exclude 0, and else the value itself."""

    low: float
    high: float

    @property
    def is_logarithmic(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def theta_bounds(self) -> list[float]:
        return sorted([self.theta(self.low), self.theta(self.high)])

    def theta(self, value: float) -> float:
        return math.log(abs(value)) if self.is_logarithmic else value

    def value(self, theta: float) -> float:
        if not self.is_logarithmic:
            return theta
        # exp(log(bound)) may round to just outside the bound, and so outside the parameter's range.
        value = math.copysign(math.exp(theta), self.high)
        return next((end for end in (self.low, self.high) if math.isclose(value, end, rel_tol=1e-14)), value)

    def slope(self, value: float) -> float:
        """d value / dθ."""
        return value if self.is_logarithmic else 1.0


def default_axis(parameter: Parameter, value: float, kernel: Kernel) -> Axis:
    """A parameter keeps its sign, on which a kernel's validity usually rests, unless it only moves the points.

    For an exponent the sign is not enough, so it also stays within an interval where the kernel is proved PD.
    """
    expr = kernel.expr
    is_exponent = any(power.exp.has(parameter.symbol) for power in expr.atoms(sp.Pow))
    largest = max(_LARGEST_EXPONENT, abs(value)) if is_exponent else max(_LARGEST, 10 * abs(value))
    smallest = min(_SMALLEST, abs(value) / 10)
    if 0 in parameter.range and parameter.range.low < 0 and _only_moves_points(expr, parameter.symbol):
        low, high = -largest, largest
    elif value < 0 or parameter.range.high <= 0:
        low, high = -largest, -smallest
    else:
        low, high = smallest, largest
    proved = _proved_intervals(_with_signs_only(kernel), parameter.symbol) if is_exponent else ()
    allowed = next((interval for interval in proved if parameter.value in interval), parameter.range)
    least, most = float(allowed.low), float(allowed.high)
    if low <= least:
        low = min(value, least + allowed.left_open * _SMALLEST * (abs(least) or 1))
    if high >= most:
        high = max(value, most - allowed.right_open * _SMALLEST * (abs(most) or 1))
    return Axis(low + 0.0, high + 0.0)


def given_axis(parameter: Parameter, value: float, bounds: Any) -> Axis:
    try:
        low, high = map(float, bounds)
    except (TypeError, ValueError):
        low = high = math.nan
    name = parameter.name
    if isinstance(bounds, str) or not -math.inf < low <= high < math.inf:
        raise ParameterError(f'The bounds of {name} are "fixed" or finite numbers (low, high), not {bounds!r}.')
    if any(sp.Rational(repr(end)) not in parameter.range for end in (low, high)):
        raise ParameterError(f"{name} must lie in {parameter.range}, so its bounds cannot be {bounds!r}.")
    axis = Axis(low, high)
    if axis.is_logarithmic and value * math.copysign(1, high) <= 0:
        raise ParameterError(f"{name} is {value:g}, outside its bounds {bounds!r}. Start it between them.")
    return axis


def _with_signs_only(kernel: Kernel) -> Kernel:
    """The kernel with each parameter free to take any value of its sign, so that one proof serves a whole search."""

    def freed(p: Parameter) -> Parameter:
        if p.value is None:
            return p
        side = POSITIVE if p.value > 0 else NONNEGATIVE if p.value == 0 else Interval(high=0, right_open=True)
        return Parameter(p.name, None, p.range & side)

    return replace(kernel, parameters=tuple(map(freed, kernel.parameters)))


@lru_cache(maxsize=256)
def _proved_intervals(kernel: Kernel, symbol: sp.Symbol) -> tuple[Interval, ...]:
    from kalgebra.validity.prove import proved_set  # Only a kernel with an exponent pays for loading the rules.

    proved = proved_set(kernel, "pd", symbol)
    pieces = proved.args if isinstance(proved, sp.Union) else [proved]
    return tuple(Interval(*piece.args) for piece in pieces if isinstance(piece, sp.Interval))


@lru_cache(maxsize=256)
def _only_moves_points(expr: sp.Expr, symbol: sp.Symbol) -> bool:
    """Whether the parameter acts only on x alone and on y alone, as a centre does, with no value forbidden."""

    def one_sided(node: sp.Basic) -> bool:
        if not node.has(symbol):
            return True
        if isinstance(node, sp.exp):
            node = sp.expand_mul(node.exp, deep=False)
        points = node.free_symbols & {x, y}
        return len(points) == 1 or (len(points) == 2 and all(map(one_sided, node.args)))

    restricts = (need.subject for need in requirements(expr) if not _always(need.subject, need.relation))
    return one_sided(expr) and not any(subject.has(symbol) for subject in restricts)


def _always(subject: sp.Expr, relation: str) -> bool:
    return bool(subject.is_nonnegative if relation == ">=" else subject.is_positive)
