"""∫₀^∞ r^p G(r) dr for G ≥ 0, in logarithms, so that p = 783 is as accurate as p = 0.

With r = eˢ the integrand is exp(f(s)), where f(s) = (p + 1)s + log G(eˢ). A change of units only shifts f, and a
power law is a straight line, whose tail has a closed form.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_FAR = np.arange(24.0, 240.0, 8.0)
_SCAN = np.concatenate([-_FAR[::-1], np.arange(-16.0, 16.5, 0.5), _FAR])
_NEGLIGIBLE = 40.0  # e⁻⁴⁰ of the peak is below double precision
_GRADED = np.array([0.0, *(sign * 8.0**power for sign in (-1, 1) for power in range(-5, 2))])
_ACCURACY = 1e-6  # the worst error estimate that is accepted; the usual error is near 1e-12
_RESOLVED_PHASE = 4000.0  # oscillations are followed one by one up to this many radians


class IntegralError(ArithmeticError):
    """The integral is not a positive number that can be computed; `diverges` tells whether it is infinite."""

    def __init__(self, reason: str, diverges: bool = False) -> None:
        super().__init__(reason)
        self.diverges = diverges


@dataclass(frozen=True)
class _Tail:
    """The mass beyond one end of the range, relative to the peak, and the rate at which it falls with |s|."""

    mass: float = 0.0
    rate: float = 1.0


class RadialIntegral:
    """The integral of r^power·G(r) over r > 0, and the distribution of r that it normalises.

    `landmarks` are radii at which G may jump, bend or peak, and G is 0 past `support`. If G oscillates,
    `frequencies` are those of its waves, in radians for a unit of r.
    """

    def __init__(
        self,
        log_profile: Callable[[float], float],
        power: float,
        landmarks: Sequence[float] = (),
        support: float = math.inf,
        frequencies: Sequence[float] = (),
    ) -> None:
        self._log_profile, self._power = log_profile, power
        self._seen: dict[float, float] = {}
        self._head = self._tail = _Tail()
        marks = np.log(sorted(mark for mark in {*landmarks, support} if 0 < mark < math.inf))
        end = math.log(support) if support > 0 else -math.inf
        grid = np.unique(np.concatenate([_SCAN, np.add.outer(marks, _GRADED).ravel(), (marks[1:] + marks[:-1]) / 2]))
        grid = np.append(grid[grid < end], [end] if math.isfinite(end) else [])
        heights = np.array([self._height(s) if s < end else -math.inf for s in grid])
        if not np.isfinite(heights).any():
            raise IntegralError("it has no mass")
        summit, self._peak = self._summit(grid, heights)
        matters = np.flatnonzero(heights >= min(self._peak - _NEGLIGIBLE, heights.max()))
        self._low, self._high = grid[max(matters[0] - 1, 0)], grid[min(matters[-1] + 1, len(grid) - 1)]
        edges = np.add.outer([summit, *marks], _GRADED).ravel()
        if matters[0] == 0:
            self._head = self._power_law(grid[0], "rises too steeply at r = 0")
        endless = matters[-1] == len(grid) - 1
        inner_end, outer = self._high, 0.0
        if frequencies and math.exp(self._high) * min(frequencies) > _RESOLVED_PHASE and math.isinf(support):
            inner_end, outer = self._oscillating_tail(min(frequencies), endless)
        elif endless:
            self._tail = self._power_law(grid[-1], "falls too slowly as r grows")
        self._total = self._head.mass + self._integrate(self._low, inner_end, edges) + outer + self._tail.mass
        self.log_value: float = self._peak + math.log(self._total)

    def quantiles(self, levels: Array) -> Array:
        """The radii below which the shares `levels` of the integral lie."""
        nodes, shares = self._distribution
        s = np.interp(levels, shares, nodes)
        with np.errstate(all="ignore"):
            if self._head.mass:
                s = np.where(levels < shares[0], nodes[0] + np.log(levels / shares[0]) / self._head.rate, s)
            if self._tail.mass:
                beyond = nodes[-1] - np.log((1 - levels) / (1 - shares[-1])) / self._tail.rate
                s = np.where(levels > shares[-1], beyond, s)
            return np.exp(s)

    @cached_property
    def _distribution(self) -> tuple[Array, Array]:
        """The distribution function of s, at the quadrature's nodes and at more of them where the mass lies."""

        def accumulate(nodes: Array) -> Array:
            density = np.array([self._density(s) for s in nodes])
            return np.append(0.0, np.cumsum(np.diff(nodes) * (density[1:] + density[:-1])))

        nodes = np.array(sorted(s for s in self._seen if self._low <= s <= self._high))
        rough = accumulate(nodes)
        levels = (1 + np.tanh(np.linspace(-7, 7, 3000))) / 2
        nodes = np.union1d(nodes, np.interp(levels * rough[-1], rough, nodes))
        fine = accumulate(nodes)
        head, tail = self._head.mass / self._total, self._tail.mass / self._total
        return nodes, head + (1 - head - tail) * fine / fine[-1]

    def _height(self, s: float) -> float:
        if s not in self._seen:
            self._seen[s] = (self._power + 1) * s + self._log_profile(math.exp(s))
        return self._seen[s]

    def _density(self, s: float) -> float:
        height = self._height(s) - self._peak
        if height > 600:
            raise IntegralError("it has a spike that is too sharp to integrate")
        return math.exp(height)

    def _summit(self, grid: Array, heights: Array) -> tuple[float, float]:
        """Zoom in on the highest point. In high dimension the peak is far narrower than the scan's step."""
        for _ in range(12):
            best = int(np.argmax(heights))
            around = [max(best - 1, 0), best, min(best + 1, len(grid) - 1)]
            if heights[best] - heights[around].min() < 1:
                break
            left, middle, right = grid[around]
            grid = np.union1d(np.linspace(left, middle, 4), np.linspace(middle, right, 4))
            heights = np.array([self._height(s) for s in grid])
        return float(grid[np.argmax(heights)]), float(heights.max())

    def _integrate(self, low: float, high: float, edges: Array) -> float:
        from scipy.integrate import quad

        inside = np.unique(edges[(edges > low) & (edges < high)])
        value, error, *_ = quad(
            self._density, low, high, points=inside, limit=len(inside) + 2000, epsabs=0, epsrel=1e-10, full_output=1
        )
        if not 0 <= error < _ACCURACY * value:
            raise IntegralError("the quadrature does not converge")
        return value

    def _power_law(self, end: float, fault: str) -> _Tail:
        """∫ exp(f) beyond `end`, where f has become a straight line."""
        near, middle, far = (self._height(end * share) for share in (0.5, 0.75, 1.0))
        rate, earlier = (middle - far) / abs(end / 4), (near - middle) / abs(end / 4)
        if rate < 1e-10:
            raise IntegralError(f"it {fault}", diverges=True)
        tail = _Tail(self._density(end) / rate, rate)
        # 1/(r log r) falls a little faster than 1/r at every radius, yet diverges; its slope never settles.
        if not tail.mass * abs(earlier / rate - 1) < _ACCURACY / 100:
            raise IntegralError(f"it {fault} for its integral to be computed, if it has one")
        return tail

    def _oscillating_tail(self, frequency: float, endless: bool) -> tuple[float, float]:
        """Take over from the quadrature at some s: return that s, and the mass from there to the tail.

        Under a smooth cut-off at radius R the waves average out, and what is missing is a sum of powers of R.
        For radii R in geometric progression, Shanks's transformation removes the leading ones.
        """
        from scipy.integrate import quad_vec
        from scipy.special import erfc

        growth = 1.4
        radii = 72 / frequency * growth ** np.arange(7)
        start, self._high = math.log(radii[0] / 8), math.log(2 * radii[-1])

        def cut_off(s: float) -> Array:
            return self._density(s) * np.append(erfc(6 * (math.exp(s) / radii - 1)) / 2, 1.0)

        values, error = quad_vec(cut_off, start, self._high, epsabs=1e-10, epsrel=1e-9, limit=1000)
        partial, covered = values[:-1], values[-1]
        steps = np.diff(partial)
        ratio = steps[-1] / steps[-2]
        if endless and ratio > 0.999:
            raise IntegralError("it falls too slowly as r grows", diverges=True)
        limit = _shanks(partial[2:])
        if not (0 < ratio < 1 and error + abs(limit - _shanks(partial[1:-1])) < _ACCURACY * (1 + limit)):
            raise IntegralError("it oscillates too many times for its integral to be computed")
        self._tail = _Tail(max(limit - covered, 0.0), -math.log(ratio) / math.log(growth))
        return start, covered


def _shanks(partial: Array) -> float:
    """The limit of five partial sums whose error is a sum of two geometric sequences."""
    steps = np.diff(partial)
    weights = np.linalg.lstsq(np.column_stack([steps[:2], steps[1:3]]), -steps[2:], rcond=1e-9)[0]
    return float((weights @ partial[2:4] + partial[4]) / (weights.sum() + 1))
