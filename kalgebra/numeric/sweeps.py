"""Sweeps of the interpreter over some rows against all the right points, which store, sum or log-sum the values.

The right points go in the outer loop, a few panels at a time, so that they stay in cache while the rows pass.
"""

import math

import numpy as np
from numba import types

from kalgebra.numeric.jit import njit
from kalgebra.numeric.layout import BLOCK_PANELS, PANEL, REGISTER, ROW_PANELS, ROWS, WIDE
from kalgebra.numeric.rows import aligned, copy_panels, new_scratch, run_block
from kalgebra.numeric.simd import FLOATS, Lanes, Pointer, Variable, address, loop, traced, when, zeros
from kalgebra.numeric.vector_math import at_least, exp, exp_sum_whole

_NEGLIGIBLE = -60.0  # 10⁹ terms this far below the largest, in logarithms, do not change the sum.
_STRIP = 128  # Rows mirrored together: a cache line of each stays in the first-level cache.


@njit
def fill_gram(program: np.ndarray, left: np.ndarray, right: np.ndarray, out: np.ndarray, start: int) -> bool:
    """out[i, j] = k(left[i], right[j]) from the panel that holds column `start` on. False if one is not finite."""
    scratch, check, count = new_scratch(program), 0.0, out.shape[1]
    step = program[BLOCK_PANELS if len(left) >= ROWS else ROW_PANELS]
    for first in range(start // PANEL, len(right), step):
        panels = min(step, len(right) - first)
        points, whole = address(right, first * right.shape[1] * PANEL), min(panels, count // PANEL - first)
        i = 0
        while i < len(left):
            rows = ROWS if i + ROWS <= len(left) else 1
            point = address(left, i * left.shape[1])
            values = run_block(address(program, 0), point, rows, points, panels, address(scratch, 0))
            for row in range(rows):
                offset = row * panels * PANEL
                check += copy_panels(values, offset, address(out, (i + row) * count + first * PANEL), whole)
                for j in range(whole * PANEL, min(panels * PANEL, count - first * PANEL)):
                    out[i + row, first * PANEL + j] = values[offset + j]
                    check += 0.0 * values[offset + j]
            i += rows
    return check == 0.0


@njit
def mirror(matrix: np.ndarray, start: int, stop: int) -> None:
    """Copy rows start..stop of the upper triangle into the lower one."""
    size, entries = len(matrix), address(matrix, 0)
    for top in range(start, stop, _STRIP):
        for j in range(top + 1, size):
            for i in range(top, min(top + _STRIP, stop, j)):
                entries[j * size + i] = entries[i * size + j]


@traced(types.void, FLOATS, types.int64, types.int64, FLOATS, FLOATS, types.int64)
def _add_products(values: Pointer, rows: Lanes, count: Lanes, weights: Pointer, out: Pointer, stride: Lanes) -> None:
    """out[row·stride] += ⟨that row of values, weights⟩."""
    for height in (1, ROWS):
        with when(rows.equals(height)):
            totals = [Variable(zeros(rows.builder, PANEL)) for _ in range(height)]
            with loop(count, PANEL) as j:
                weight = (weights + j).load(PANEL)
                for row, total in enumerate(totals):
                    total.set((values + count * row + j).load(PANEL).multiply_add(weight, total.get()))
            for row, total in enumerate(totals):
                (out + stride * row).store(out[stride * row] + total.get().fold(Lanes.__add__))


@njit
def add_matvec(program: np.ndarray, left: np.ndarray, right: np.ndarray, weights: np.ndarray, out: np.ndarray) -> bool:
    """out[i, c] += Σⱼ k(left[i], right[j])·weights[j, c]. False if a sum is not finite."""
    scratch, outputs = new_scratch(program), weights.shape[1]
    step = program[BLOCK_PANELS if len(left) >= ROWS else ROW_PANELS]
    step = max(min(step, len(right)), 1)
    turned, used = aligned(outputs * step * PANEL), np.zeros(outputs, np.bool_)
    for first in range(0, len(right), step):
        panels = min(step, len(right) - first)
        count, points = panels * PANEL, address(right, first * right.shape[1] * PANEL)
        for c in range(outputs):
            # One-against-one weights are mostly 0. The first column is always summed, to reveal a NaN.
            nonzero = c == 0
            for j in range(count):
                weight = weights[first * PANEL + j, c] if first * PANEL + j < len(weights) else 0.0
                turned[c * count + j] = weight
                nonzero |= weight != 0.0
            used[c] = nonzero
        i = 0
        while i < len(left):
            rows = ROWS if i + ROWS <= len(left) else 1
            point = address(left, i * left.shape[1])
            values = run_block(address(program, 0), point, rows, points, panels, address(scratch, 0))
            for c in range(outputs):
                if used[c]:
                    _add_products(
                        values, rows, count, address(turned, c * count), address(out, i * outputs + c), outputs
                    )
            i += rows
    check = 0.0
    for i in range(len(out)):
        for c in range(outputs):
            check += 0.0 * out[i, c]
    return check == 0.0


@traced(types.float64, FLOATS, types.int64, FLOATS, FLOATS, types.int64)
def _add_and_bound(values: Pointer, offset: Lanes, shifts: Pointer, out: Pointer, count: Lanes) -> Lanes:
    """out = values[offset:] + shifts. Gives the largest, or NaN if one is NaN."""
    largest, check = Variable(zeros(count.builder, PANEL).like(-math.inf)), Variable(zeros(count.builder, PANEL))
    with loop(count, PANEL) as j:
        total = (values + offset + j).load(PANEL) + (shifts + j).load(PANEL)
        (out + j).store(total)
        largest.set(at_least(largest.get(), total))
        check.set(total.is_nan().select(total, check.get()))
    return largest.get().fold(at_least) + check.get().fold(Lanes.__add__)


@njit
def log_sums(
    program: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    log_weights: np.ndarray,
    bounds: np.ndarray,
    leave_out: np.ndarray,
    out: np.ndarray,
) -> bool:
    """out[i, g] = log Σ exp(k(left[i], right[j]) + log_weights[j]) over the j of group g other than leave_out[i].

    False if one is NaN or +∞.
    """
    scratch, shifts, terms = new_scratch(program), aligned(REGISTER), aligned(REGISTER + WIDE)
    peaks, sums, sound = np.zeros(len(left)), np.zeros(len(left)), True
    step = program[BLOCK_PANELS if len(left) >= ROWS else ROW_PANELS]
    for group in range(len(bounds) - 1):
        begin, end = bounds[group], bounds[group + 1]
        for i in range(len(left)):
            peaks[i], sums[i] = -np.inf, 0.0
        last = (end + PANEL - 1) // PANEL
        for first in range(begin // PANEL, last, step):
            panels, base = min(step, last - first), first * PANEL
            count, points = panels * PANEL, address(right, first * right.shape[1] * PANEL)
            for j in range(count):
                shifts[j] = log_weights[base + j] if begin <= base + j < end else -np.inf
            for j in range(count, count + PANEL):
                terms[j] = -np.inf
            i = 0
            while i < len(left):
                rows = ROWS if i + ROWS <= len(left) else 1
                point = address(left, i * left.shape[1])
                values = run_block(address(program, 0), point, rows, points, panels, address(scratch, 0))
                for row in range(i, i + rows):
                    offset, skipped = (row - i) * count, leave_out[row] - base
                    if 0 <= skipped < count:
                        values[offset + skipped] = -np.inf
                    peak = _add_and_bound(values, offset, address(shifts, 0), address(terms, 0), count)
                    if peak > peaks[row]:
                        sums[row] *= exp(peaks[row] - peak)
                        peaks[row] = peak
                    if peak != -np.inf and not peak - peaks[row] < _NEGLIGIBLE:
                        sums[row] += exp_sum_whole(address(terms, 0), count, 1.0, -peaks[row])
                i += rows
        for i in range(len(left)):
            out[i, group] = peaks[i] + np.log(sums[i])
            sound &= out[i, group] < np.inf
    return sound
