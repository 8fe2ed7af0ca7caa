"""Whether a function fails to be a kernel on given points by more than its own rounding can explain."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kalgebra.errors import DataError, KernelOverflowError
from kalgebra.testing.points import Points, Space
from kalgebra.validity.gram import lowest_direction

Array = NDArray[np.float64]
GramFunction = Callable[[Any, Any], Any]

_ORDINARY = 4.0  # up to this size, coordinates are no excuse for a value that is not finite
_NUDGES = 6


class KernelAssertionError(AssertionError):
    """A function failed `assert_mercer` or `assert_cpd` on `points`.

    For a negative quadratic form, `value` is cᵀKc with c the `coefficients`. Otherwise both are None.
    """

    def __init__(
        self, message: str, points: Points | None = None, coefficients: Array | None = None, value: float | None = None
    ) -> None:
        super().__init__(message)
        self.points, self.coefficients, self.value = points, coefficients, value


@dataclass(frozen=True)
class Fault:
    kind: Literal["not finite", "asymmetric", "negative"]
    points: Points
    gram: Array
    weights: Array
    """How much each point takes part. For a negative form, the unit vector c."""


class Examiner:
    """Looks for faults in one function. A fault has to pass three tests that rounding does not.

    1. It exceeds √ε·‖K‖. The square root allows for a root or an arc cosine of a rounded number.
    2. It exceeds ε times the function's usual size, since small values may be differences of larger ones.
    3. It keeps its size when the points move a little, which draws the rounding errors anew.
    """

    def __init__(self, function: GramFunction, centred: bool, spaces: Mapping[int, Space]) -> None:
        self._function, self._centred, self._spaces = function, centred, spaces
        self._precision: np.finfo[Any] = np.finfo(np.float64)
        self._usual_size = 0.0
        self.examined = 0
        for space in spaces.values():
            self._probe(space)

    def fault(self, points: Points) -> Fault | None:
        gram = self._gram(points)
        if gram is None:
            return None
        self.examined += 1
        if not np.isfinite(gram).all():
            return Fault("not finite", points, gram, (~np.isfinite(gram)).sum(axis=0).astype(float))
        unit = np.abs(gram).max() or 1.0
        scaled, noise = gram / unit, self.noise(gram) / unit
        skew = scaled - scaled.T
        i, j = np.unravel_index(np.argmax(skew), skew.shape)
        if skew[i, j] > noise and self._persists(points, lambda K: K[i, j] / unit - K[j, i] / unit, skew[i, j]):
            return Fault("asymmetric", points, gram, np.isin(np.arange(len(gram)), (i, j)).astype(float))
        if len(gram) > self._centred:
            value, c = lowest_direction((scaled + scaled.T) / 2, centred=self._centred)
            if value < -noise and self._persists(points, lambda K: float(c @ (K / unit) @ c), value):
                return Fault("negative", points, gram, c)
        return None

    def noise(self, gram: Array) -> float:
        """How far below 0 rounding may take cᵀKc, for a unit vector c."""
        epsilon, unit = float(self._precision.eps), np.abs(gram).max() or 1.0
        floor = 16 * len(gram) * (epsilon * self._usual_size + float(self._precision.tiny))
        return float(math.sqrt(epsilon) * np.linalg.norm(gram / unit) * unit + floor)

    def space(self, points: Points) -> Space | None:
        """Where the points may be moved, if they may."""
        return self._spaces.get(points.shape[-1]) if points.dtype == np.float64 else None

    def _persists(self, points: Points, measure: Callable[[Array], float], value: float) -> bool:
        if (space := self.space(points)) is None:
            return True
        rng = np.random.default_rng(0)
        for nudge in range(_NUDGES):
            # One affine map for each column keeps equal coordinates equal, and the points in a convex domain.
            target = space.project(points.mean(axis=0, keepdims=True) * (1 + (-1) ** nudge / 4))
            moved = space.project(points + (target - points) * rng.uniform(2**-10, 2**-7, space.dim))
            gram = self._gram(moved) if len(space.distinct(moved)) == len(points) else None
            if gram is not None and np.isfinite(gram).all() and not 0.5 < measure(gram) / value < 2:
                return False
        return True

    def _probe(self, space: Space) -> None:
        """Learn the function's usual size, and whether it works in single precision behind a float64 result."""
        blind = []
        for exponent in (0, -6, 4, 8, 12, 16):
            points = space.draw(6, 2.0**exponent, "cloud", seed=0)
            gram = self._gram(points) if len(points) else None
            if gram is None or not np.isfinite(gram).all():
                continue
            size = float(np.abs(gram).max())
            self._usual_size = max(self._usual_size, size if exponent == 0 else min(size, 1.0))
            if self.space(points):
                inward = points.mean(axis=0) - points
                near, nearer = (self._gram(space.project(points + inward * (0.1 + t))) for t in (0, 2**-42))
                if near is not None and nearer is not None and not np.array_equal(near, gram):
                    blind.append(np.array_equal(near, nearer))
        if blind and all(blind):
            self._lower_precision(np.dtype(np.float32))

    def _lower_precision(self, dtype: np.dtype[Any]) -> None:
        if dtype.kind == "f" and np.finfo(dtype).eps > self._precision.eps:
            self._precision = np.finfo(dtype)

    def _gram(self, points: Points) -> Array | None:
        """The Gram matrix, or None if it is past the range of floating point, which is no fault of a kernel."""
        out_of_range: list[str] = []
        ordinary = points.dtype.kind != "f" or np.abs(points).max() <= _ORDINARY
        watch = np.errstate(all="ignore", over="call", under="call", call=lambda kind, _: out_of_range.append(kind))
        try:
            with watch:
                result = self._function(points.copy(), points.copy())
        except (OverflowError, KernelOverflowError):
            return None
        matrix = np.asarray(result.toarray() if hasattr(result, "toarray") else result)
        if matrix.shape != (len(points),) * 2 or matrix.dtype.kind not in "biuf":
            raise DataError(
                f"Given two arrays of {len(points)} points, the function returned {matrix.dtype} of shape "
                f"{matrix.shape}. It must return the real matrix of k(X[i], Y[j]), of shape (len(X), len(Y))."
            )
        self._lower_precision(matrix.dtype)
        return matrix.astype(np.float64) if np.isfinite(matrix).all() or (ordinary and not out_of_range) else None
