"""The inner solver: sequential minimal optimisation on one working set, with second-order choice of pairs.

The problem, and the meaning of `residuals`, `rising` and `falling`, are stated in `kalgebra.solvers.problem`.
"""

import numpy as np

from kalgebra.numeric.jit import njit
from kalgebra.numeric.rows import kernel_row, new_scratch

# The solver's state is a table with these rows, and a column for each point.
COEFFICIENT, RESIDUAL, LOWER, UPPER, DIAGONAL, TARGET = range(6)

# An arg-max vectorises as an integer maximum, with the position held in the low bits of each value. The bits of
# nonnegative floats are ordered as the floats are, and negative floats become negative integers.
POSITIONS = 2**14
_LOW_BITS = POSITIONS - 1

# Stands in for a curvature that is not positive, and sends the step to the edge of the box.
_FLAT = 1e-100

# A phase keeps the points within this many gaps of violating, if they are at most this share of all.
_NEAR, _WORTH_NARROWING = 0.25, 0.5
# It ends at this share of the gap that it began with; a phase on all the points, after some steps.
_REDUCTION, _PHASE = 0.1, 40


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
def rates(table: np.ndarray, epsilon: float) -> tuple[np.ndarray, np.ndarray]:
    """`rising` and `falling` for every point of a table."""
    rising, falling = np.empty(table.shape[1]), np.empty(table.shape[1])
    for k in range(len(rising)):
        rise, fall = _offsets(table[COEFFICIENT, k], table[LOWER, k], table[UPPER, k], epsilon)
        rising[k], falling[k] = table[RESIDUAL, k] + rise, table[RESIDUAL, k] + fall
    return rising, falling


@njit
def survey(table: np.ndarray, epsilon: float) -> tuple[float, float, float, float]:
    """The gap, the intercept b, the dual objective, and the rounding error of a residual, below which no gap counts."""
    top, bottom, free, total, objective, magnitude, largest_target = -np.inf, np.inf, 0, 0.0, 0.0, 0.0, 0.0
    for k in range(table.shape[1]):
        c, residual = table[COEFFICIENT, k], table[RESIDUAL, k]
        rise, fall = _offsets(c, table[LOWER, k], table[UPPER, k], epsilon)
        top, bottom = max(top, residual + rise), min(bottom, residual + fall)
        if rise == fall:
            free, total = free + 1, total + residual + rise
        objective += c * (table[TARGET, k] + residual) / 2 - epsilon * abs(c)
        magnitude += abs(c * table[DIAGONAL, k])
        largest_target = max(largest_target, abs(table[TARGET, k]))
    # b is the mean over the free vectors. With none, every b between the two ends is optimal: take the middle.
    middle = bottom if top == -np.inf else top if bottom == np.inf else (top + bottom) / 2
    gap = top - bottom if abs(objective) < np.inf else np.nan
    return gap, total / free if free else middle, objective, 2.0**-52 * (magnitude + largest_target)


@njit
def optimise(
    source: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: np.ndarray,
    slots: np.ndarray,
    table: np.ndarray,
    epsilon: float,
    tolerance: float,
    budget: int,
) -> tuple[int, float]:
    """Improve the table's coefficients and residuals in place. Give the steps taken and the gap.

    It takes fewer than `budget` steps only if the gap is within `tolerance`, or rounding allows no further step, or a
    kernel value is not finite; then the gap is NaN. Row k of the Gram matrix is ``rows[slots[k]]``. Where ``slots[k]``
    is -1, it is computed when it is needed from `source`: a tile program and its left and right points.
    """
    size = table.shape[1]
    residuals, members = table[RESIDUAL], np.empty(size, np.int64)
    steps, is_stuck = 0, False
    while True:
        rising, falling = rates(table, epsilon)
        top, bottom = -np.inf, np.inf
        for k in range(size):
            top, bottom = max(top, rising[k]), min(bottom, falling[k])
        gap = top - bottom
        if not gap > tolerance or steps >= budget or is_stuck:
            return steps, gap

        # A step scans every point, so each phase leaves out those on the safe side of the middle.
        count, middle = 0, (top + bottom) / 2
        for k in range(size):
            members[count] = k
            count += rising[k] >= middle - _NEAR * gap or falling[k] <= middle + _NEAR * gap
        if count > _WORTH_NARROWING * size:
            count = size
        part = np.empty((len(table), count))
        for k in range(count):
            members[k] = k if count == size else members[k]
            for field in range(len(table)):
                part[field, k] = table[field, members[k]]

        goal = max(tolerance, _REDUCTION * gap)
        allowed = min(budget - steps, _PHASE + steps // 2) if count == size else budget - steps
        taken = _descend(source, rows, slots, members, part, epsilon, goal, allowed)
        if taken < 0:
            return steps, np.nan
        steps, is_stuck = steps + taken, taken == 0
        for k in range(count):
            change = part[COEFFICIENT, k] - table[COEFFICIENT, members[k]]
            if change != 0 and count < size:
                row = rows[slots[members[k]]]
                for m in range(size):
                    residuals[m] -= change * row[m]
        for k in range(count):
            table[COEFFICIENT, members[k]], residuals[members[k]] = part[COEFFICIENT, k], part[RESIDUAL, k]


@njit
def _descend(
    source: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: np.ndarray,
    slots: np.ndarray,
    members: np.ndarray,
    table: np.ndarray,
    epsilon: float,
    tolerance: float,
    budget: int,
) -> int:
    """Steps on the points `members`, whose table this is. Give their number, or -1 if a kernel value is not finite."""
    program, left, right = source
    size = table.shape[1]
    coefficients, residuals, diagonal = table[COEFFICIENT], table[RESIDUAL], table[DIAGONAL]
    lower, upper = table[LOWER], table[UPPER]
    filled = 0
    for k in range(len(slots)):
        filled = max(filled, slots[k] + 1)
    scratch = new_scratch(program) if filled < len(slots) else np.empty(0)
    # The rows on the members alone, and where each one is; -1 until it is needed.
    is_narrow, copied = size < len(slots), 0
    local, places = np.empty((size, size)) if is_narrow else rows, np.empty(size, np.int64)
    rise, fall, i, j = np.empty(size), np.empty(size), 0, -1
    for k in range(size):
        rise[k], fall[k] = _offsets(coefficients[k], lower[k], upper[k], epsilon)
        places[k] = -1
        if residuals[k] + rise[k] > residuals[i] + rise[i]:
            i = k

    steps = 0
    while steps < budget:
        # A step takes two turns of this loop: one with the row of i, to choose j, and one with the row of j too.
        wanted = i if j < 0 else j
        if places[wanted] < 0:
            point = members[wanted]
            if slots[point] < 0:
                if not kernel_row(program, left, point, right, rows[filled], scratch):
                    return -1
                slots[point], filled = filled, filled + 1
            places[wanted] = slots[point]
            if is_narrow:
                whole, narrow = rows[slots[point]], local[copied]
                for k in range(size):
                    narrow[k] = whole[np.uint64(members[k])]
                places[wanted], copied = copied, copied + 1
        row_i, top = local[places[i]], residuals[i] + rise[i]
        if j < 0:
            j = _partner(top, diagonal[i], row_i, diagonal, residuals, fall, tolerance)
            if j < 0:
                break
            continue

        # With ε > 0 the objective has a corner at 0, where a step stops as it does at a bound.
        row_j, old_i, old_j = local[places[j]], coefficients[i], coefficients[j]
        ceiling = 0.0 if epsilon > 0 and old_i < 0 else upper[i]
        floor = 0.0 if epsilon > 0 and old_j > 0 else lower[j]
        curvature = max(diagonal[i] + diagonal[j] - 2 * row_i[j], _FLAT)
        step = min((top - (residuals[j] + fall[j])) / curvature, ceiling - old_i, old_j - floor)
        coefficients[i] = ceiling if step == ceiling - old_i else old_i + step
        coefficients[j] = floor if step == old_j - floor else old_j - step
        if coefficients[i] == old_i and coefficients[j] == old_j:
            break
        rise[i], fall[i] = _offsets(coefficients[i], lower[i], upper[i], epsilon)
        rise[j], fall[j] = _offsets(coefficients[j], lower[j], upper[j], epsilon)

        # j can now rise, so the best rate is no less than its own. Measuring from there keeps the keys' digits.
        base = residuals[j] - step * (row_i[j] - row_j[j]) + rise[j]
        best = np.int64(j)
        for k in range(size):
            residual = residuals[k] - step * (row_i[k] - row_j[k])
            residuals[k] = residual
            best = max(best, _key(residual + rise[k] - base, k))
        i, j, steps = int(best & _LOW_BITS), -1, steps + 1
    return steps


@njit
def _partner(
    top: float,
    own: float,
    row: np.ndarray,
    diagonal: np.ndarray,
    residuals: np.ndarray,
    fall: np.ndarray,
    tolerance: float,
) -> int:
    """The point to lower while one with rate `top` rises, by the gain slope² / curvature; -1 if the gap is closed."""
    best = np.int64(-1)
    for k in range(len(residuals)):
        slope, curvature = top - (residuals[k] + fall[k]), own + diagonal[k] - 2 * row[k]
        best = max(best, _key(slope * abs(slope) / (curvature if curvature > _FLAT else _FLAT), k))
    j = int(best & _LOW_BITS)
    if best < 0:
        return -1
    # The gap is at least this pair's slope, so it needs a look only when that slope is small.
    chosen_slope = top - (residuals[j] + fall[j])
    if chosen_slope > tolerance:
        return j
    best = np.int64(j)
    for k in range(len(residuals)):
        best = max(best, _key(top - (residuals[k] + fall[k]), k))
    worst = int(best & _LOW_BITS)
    if not top - (residuals[worst] + fall[worst]) > tolerance:
        return -1
    # Between equal points, rounding alone can promise a large gain.
    return j if chosen_slope > 1e-3 * tolerance else worst
