"""The inner solver: sequential minimal optimisation on one working set, with second-order choice of pairs.

The problem, and the meaning of `residuals`, `rising` and `falling`, are stated in `kalgebra.solvers.problem`.
"""

import numpy as np

from kalgebra.numeric.jit import njit
from kalgebra.numeric.rows import kernel_row, new_scratch

# An arg-max vectorises as an integer maximum, with the position held in the low bits of each value. The bits of
# nonnegative floats are ordered as the floats are, and negative floats become negative integers.
POSITIONS = 2**14
_LOW_BITS = POSITIONS - 1

# Stands in for a curvature that is not positive, and sends the step to the edge of the box.
_FLAT = 1e-100


@njit(inline="always")
def _key(value: float, position: int) -> np.int64:
    return (np.float64(value).view(np.int64) & ~_LOW_BITS) | position


@njit
def _offsets(c: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """What turns a residual into the rates of raising and of lowering c; infinite where a bound forbids the move."""
    rise = -np.inf if c >= upper else (-epsilon if c >= 0 else epsilon)
    fall = np.inf if c <= lower else (-epsilon if c > 0 else epsilon)
    return rise, fall


@njit
def rates(
    coefficients: np.ndarray, residuals: np.ndarray, lower: np.ndarray, upper: np.ndarray, epsilon: float
) -> tuple[np.ndarray, np.ndarray]:
    """`rising` and `falling` for every coefficient."""
    rising, falling = np.empty(len(residuals)), np.empty(len(residuals))
    for k in range(len(residuals)):
        rise, fall = _offsets(coefficients[k], lower[k], upper[k], epsilon)
        rising[k], falling[k] = residuals[k] + rise, residuals[k] + fall
    return rising, falling


@njit
def optimise(
    program: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    rows: np.ndarray,
    slots: np.ndarray,
    diagonal: np.ndarray,
    coefficients: np.ndarray,
    residuals: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    epsilon: float,
    tolerance: float,
    budget: int,
) -> tuple[int, bool]:
    """Improve `coefficients` and `residuals` in place. Give the steps taken, and whether every kernel value was finite.

    It takes fewer than `budget` steps only if the gap is within `tolerance`, or rounding allows no further step.
    Row k of the Gram matrix is ``rows[slots[k]]``. Where ``slots[k]`` is -1, `program` computes it when it is needed.
    """
    size = len(residuals)
    rise, fall = np.empty(size), np.empty(size)
    first, filled = 0, 0
    for k in range(size):
        rise[k], fall[k] = _offsets(coefficients[k], lower[k], upper[k], epsilon)
        filled = max(filled, slots[k] + 1)
        if residuals[k] + rise[k] > residuals[first] + rise[first]:
            first = k
    scratch = new_scratch(program) if filled < size else np.empty(0)

    i = first
    for steps in range(budget):
        if slots[i] < 0:
            if not kernel_row(program, left, i, right, rows[filled], scratch):
                return steps, False
            slots[i], filled = filled, filled + 1
        row_i, diagonal_i, top = rows[slots[i]], diagonal[i], residuals[i] + rise[i]

        # The partner whose step gains most: slope² / curvature.
        best = np.int64(-1)
        for k in range(size):
            slope = top - (residuals[k] + fall[k])
            curvature = diagonal_i + diagonal[k] - 2 * row_i[k]
            best = max(best, _key(slope * abs(slope) / (curvature if curvature > _FLAT else _FLAT), k))
        j = best & _LOW_BITS
        if best < 0:
            return steps, True

        # The gap is at least this pair's slope, so it needs a look only when the slope is small.
        if not top - (residuals[j] + fall[j]) > tolerance:
            best = np.int64(-1)
            for k in range(size):
                best = max(best, _key(top - (residuals[k] + fall[k]), k))
            worst = best & _LOW_BITS
            if not top - (residuals[worst] + fall[worst]) > tolerance:
                return steps, True
            # A nearly equal point promises a large gain that the box may deny.
            if top - (residuals[j] + fall[j]) < 0.01 * tolerance:
                j = worst

        if slots[j] < 0:
            if not kernel_row(program, left, j, right, rows[filled], scratch):
                return steps, False
            slots[j], filled = filled, filled + 1
        row_j = rows[slots[j]]

        # With ε > 0 the objective has a corner at 0, where a step stops as it does at a bound.
        old_i, old_j = coefficients[i], coefficients[j]
        ceiling = 0.0 if epsilon > 0 and old_i < 0 else upper[i]
        floor = 0.0 if epsilon > 0 and old_j > 0 else lower[j]
        curvature = max(diagonal_i + diagonal[j] - 2 * row_i[j], _FLAT)
        step = min((top - (residuals[j] + fall[j])) / curvature, ceiling - old_i, old_j - floor)
        coefficients[i] = ceiling if step == ceiling - old_i else old_i + step
        coefficients[j] = floor if step == old_j - floor else old_j - step
        if coefficients[i] == old_i and coefficients[j] == old_j:
            return steps, True
        rise[i], fall[i] = _offsets(coefficients[i], lower[i], upper[i], epsilon)
        rise[j], fall[j] = _offsets(coefficients[j], lower[j], upper[j], epsilon)

        # j can now rise, so the best rate is no less than its own. Measuring from there keeps the keys' digits.
        base = residuals[j] - step * (row_i[j] - row_j[j]) + rise[j]
        best = np.int64(j)
        for k in range(size):
            residual = residuals[k] - step * (row_i[k] - row_j[k])
            residuals[k] = residual
            best = max(best, _key(residual + rise[k] - base, k))
        i = best & _LOW_BITS
    return budget, True
