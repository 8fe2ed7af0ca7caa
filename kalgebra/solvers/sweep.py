"""Parzen sums Σⱼ vⱼ G(‖x − xⱼ‖ / h) for many bandwidths h, from one pass over the distances.

The squared distances from a query go into a histogram, each shared between its two nearest knots. That is linear
interpolation of G between knots less than 1% of a distance apart, so any window at any bandwidth then costs one
product of the histogram with a table. Only the search for a bandwidth uses these sums; predictions are exact.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kalgebra.numeric.jit import njit
from kalgebra.numeric.threads import run_tasks, split

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator

# The knots are the floats with 6 bits of mantissa, so the high bits of a squared distance are the number of its bin.
_LOW_BITS = 52 - 6
_BLOCK_PAIRS = 1 << 17
_NEGLIGIBLE = 1e-250


class Sums(NamedTuple):
    """The sums for a block of queries."""

    totals: np.ndarray
    """(queries, channels, bandwidths), in units of the window's peak."""
    log_peak: float
    nearest: np.ndarray
    """The nearest point that is no tie, or -1."""
    distance: np.ndarray
    """The distance to it."""


def sweep(
    squared_distance: "Evaluator",
    queries: np.ndarray,
    points: np.ndarray,
    channels: np.ndarray,
    values: np.ndarray,
    log_window: Callable[[np.ndarray], np.ndarray],
    bandwidths: np.ndarray,
    span: tuple[float, float],
    tie: float,
    summarise: Callable[[slice, Sums], np.ndarray],
    n_jobs: int | None = None,
) -> np.ndarray:
    """`summarise(rows, sums)` for each block of queries, concatenated.

    Point j adds values[j, k]·G to the sum numbered channels[j, k]. Pairs less than `tie` apart are left out, and
    distances are clipped to `span`.
    """
    first, last = np.square(span).view(np.int64) >> _LOW_BITS
    knots = np.sqrt((np.arange(first, last + 2) << _LOW_BITS).view(np.float64))
    log_table = log_window(knots[:, None] / bandwidths)
    log_peak = float(log_table.max())
    table = np.exp(log_table - log_peak)
    table[table < _NEGLIGIBLE] = 0  # Their products could be subnormal numbers, which are slow.
    prepared = squared_distance.prepare(points)
    channels, values = np.array(channels, np.uint32, order="C"), np.array(values, np.float64, order="C")
    width = int(channels.max()) + 1

    def block(rows: slice) -> np.ndarray:
        bits = np.ascontiguousarray(squared_distance.gram(queries[rows], prepared)).view(np.int64)
        totals = np.zeros((len(bits), width, len(bandwidths)))
        nearest = np.empty(len(bits), np.int64)
        tie_bits = int(np.float64(tie * tie).view(np.int64))
        _accumulate(bits, channels, values, int(first), tie_bits, table, np.zeros((width, len(table))), totals, nearest)
        squares = np.where(nearest < 0, np.inf, bits.view(np.float64)[np.arange(len(bits)), nearest])
        return summarise(rows, Sums(totals, log_peak, nearest, np.sqrt(squares)))

    size = max(_BLOCK_PAIRS // len(points), min(points.shape[1], 128), 16)
    return np.concatenate(run_tasks(block, split(len(queries), min(size, 256)), n_jobs, blas=True))


@njit(fastmath={"contract"})
def _accumulate(
    bits: np.ndarray,
    channels: np.ndarray,
    values: np.ndarray,
    first: int,
    tie: int,
    table: np.ndarray,
    histogram: np.ndarray,
    totals: np.ndarray,
    nearest: np.ndarray,
) -> None:
    # Nonnegative floats are ordered like their bits. Unsigned indices spare Numba its test for negative ones.
    low = first << _LOW_BITS
    high = ((table.shape[0] - 1) << _LOW_BITS) - 1
    for i in range(bits.shape[0]):
        least, most, closest = 0x7FFFFFFFFFFFFFFF, 0, -1
        for j in range(bits.shape[1]):
            square = bits[i, j]
            if square < tie:
                continue
            if square < least:
                least, closest = square, j
            place = min(max(square - low, 0), high)
            most = max(most, place)
            knot, after = np.uint64(place >> _LOW_BITS), np.uint64((place >> _LOW_BITS) + 1)
            share = (place & ((1 << _LOW_BITS) - 1)) * (1.0 / (1 << _LOW_BITS))
            for k in range(channels.shape[1]):
                upper = share * values[j, k]
                histogram[channels[j, k], knot] += values[j, k] - upper
                histogram[channels[j, k], after] += upper
        nearest[i] = closest
        for channel in range(histogram.shape[0]):
            for b in range(min(max(least - low, 0), high) >> _LOW_BITS, (most >> _LOW_BITS) + 2):
                mass = histogram[channel, b]
                if mass != 0:
                    histogram[channel, b] = 0
                    for h in range(table.shape[1]):
                        totals[i, channel, h] += mass * table[b, h]
