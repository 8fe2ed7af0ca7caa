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
_BLOCK_PAIRS = 1 << 18
_NEGLIGIBLE = 1e-250


class Sums(NamedTuple):
    """The sums for a block of queries."""

    totals: np.ndarray
    """(queries, channels, bandwidths), in units of the window's peak."""
    log_peak: float
    tied: np.ndarray
    """The sum of values[:, 0] over the points left out."""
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
    if len(queries) * len(points) > _BLOCK_PAIRS:
        _ = prepared.program  # No single block repays loading the compiled evaluator, but together they do.
    channels, values = np.array(channels.T, np.uint32, order="C"), np.array(values.T, np.float64, order="C")
    width = int(channels.max()) + 1

    def block(rows: slice) -> np.ndarray:
        bits = np.ascontiguousarray(squared_distance.gram(queries[rows], prepared)).view(np.int64)
        totals = np.zeros((len(bits), width, len(bandwidths)))
        nearest, tied = np.empty(len(bits), np.int64), np.zeros(len(bits))
        scratch = np.zeros((width, len(table))), np.zeros(len(table) + 4, np.uint32), np.zeros(len(table) + 4)
        tie_bits = int(np.float64(tie * tie).view(np.int64))
        _accumulate(bits, channels, values, int(first), tie_bits, table, scratch, totals, tied, nearest)
        squares = np.where(nearest < 0, np.inf, bits.view(np.float64)[np.arange(len(bits)), nearest])
        return summarise(rows, Sums(totals, log_peak, tied, nearest, np.sqrt(squares)))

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
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    totals: np.ndarray,
    tied: np.ndarray,
    nearest: np.ndarray,
) -> None:
    # Nonnegative floats are ordered like their bits. Unsigned indices spare Numba its test for negative ones.
    low, high = first << _LOW_BITS, ((table.shape[0] - 1) << _LOW_BITS) - 1
    histogram, occupied, masses = scratch
    count, bandwidths, one = bits.shape[1], table.shape[1], np.uint32(1)
    for i in range(bits.shape[0]):
        least, most = 0x7FFFFFFFFFFFFFFF, 0
        for j in range(count):
            least = min(least, bits[i, j] if bits[i, j] >= tie else 0x7FFFFFFFFFFFFFFF)
            most = max(most, bits[i, j])
        nearest[i] = -1
        for k in range(channels.shape[0]):
            for j in range(count):
                if bits[i, j] <= least:
                    if bits[i, j] < tie:
                        tied[i] += values[k, j] if k == 0 else 0.0
                        continue
                    nearest[i] = j
                place = min(max(bits[i, j] - low, 0), high)
                knot, channel, value = np.uint32(place >> _LOW_BITS), channels[k, j], values[k, j]
                upper = value * (place & ((1 << _LOW_BITS) - 1)) * (1.0 / (1 << _LOW_BITS))
                histogram[channel, knot] += value - upper
                histogram[channel, knot + one] += upper
        start, stop = min(max(least - low, 0), high) >> _LOW_BITS, (min(max(most - low, 0), high) >> _LOW_BITS) + 2
        for channel in range(histogram.shape[0]):
            # Listing the occupied knots without a branch, and taking them four at a time, spares most loads and stores.
            used = 0
            for b in range(np.uint64(start), np.uint64(stop)):
                occupied[used], masses[used] = b, histogram[channel, b]
                used += histogram[channel, b] != 0
                histogram[channel, b] = 0
            for extra in range(used, used + 3):
                masses[extra] = 0
            for u in range(0, used, 4):
                b0, b1, b2, b3 = occupied[u], occupied[u + 1], occupied[u + 2], occupied[u + 3]
                m0, m1, m2, m3 = masses[u], masses[u + 1], masses[u + 2], masses[u + 3]
                for h in range(bandwidths):
                    part = m0 * table[b0, h] + m1 * table[b1, h] + m2 * table[b2, h] + m3 * table[b3, h]
                    totals[i, channel, h] += part
