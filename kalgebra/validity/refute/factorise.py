"""Directions c with cᵀKc < 0, by factorising K in fixed point at hundreds of bits.

A small ridge, larger than every rounding error, is added to the diagonal first. A valid kernel then keeps its pivots
positive even where K is singular, and a negative pivot gives a direction that is all but sure to be certified.
Call these functions under `working_precision`.
"""

from collections.abc import Sequence
from math import isqrt
from operator import mul

from flint import arb

Matrix = Sequence[Sequence[arb]]

# Diagonal entries further apart than this many bits would need coefficients of absurd length.
_WIDEST_RANGE = 2400


def negative_direction(gram: Matrix, centred: bool, bits: int, margin: int = 0) -> list[int] | None:
    """Whole coefficients for the first few points, up to the first negative pivot of Cholesky's factorisation.

    With `centred` they sum to 0. Only the lower triangle of `gram` is read. The ridge is widened by `margin` bits.
    """
    if centred:
        offsets = [row[0] - gram[0][0] / 2 for row in gram]
        rows = range(1, len(gram))
        tail = negative_direction(
            [[gram[i][j] - offsets[i] - offsets[j] for j in range(1, i + 1)] for i in rows], False, bits, margin
        )
        return tail and [-sum(tail), *tail]
    if not gram or not all(entry.is_finite() for row in gram for entry in row):
        return None
    shifts = [_scale(gram, i) // 2 for i in range(len(gram))]
    factor: list[list[int]] = []
    for i, entries in enumerate(gram):
        if abs(shifts[i] - shifts[0]) > _WIDEST_RANGE // 2:
            return None
        scales = [2 * bits - shifts[i] - shift for shift in shifts[: i + 1]]
        row: list[int] = []
        for entry, scale, earlier in zip(entries, scales, factor, strict=False):
            row.append((_fixed(entry, scale, 2 * bits) - sum(map(mul, row, earlier))) // earlier[-1])
        ridge = (1 << (bits + margin)) + _fixed(entries[i].rad(), scales[i], 2 * bits)
        pivot = _fixed(entries[i], scales[i], 2 * bits) + 16 * len(gram) * ridge - sum(map(mul, row, row))
        if pivot < 1 << bits:
            largest = max(shifts[: i + 1])
            return [c << (largest - shift) for c, shift in zip(_solve_back(factor, row, bits), shifts, strict=False)]
        factor.append([*row, isqrt(pivot)])
    return None


def negative_toeplitz_direction(lags: Sequence[arb], centred: bool, bits: int) -> list[int] | None:
    """The same for the matrix lags[|i − j|], in n² steps by Levinson's recursion."""
    if centred:
        steps = [2 * lags[i] - lags[abs(i - 1)] - lags[i + 1] for i in range(len(lags) - 1)]
        direction = negative_toeplitz_direction(steps, False, bits)
        return direction and [a - b for a, b in zip([*direction, 0], [0, *direction], strict=True)]
    if not all(lag.is_finite() for lag in lags) or lags[0].contains(0):
        return None
    # The recursion is only weakly stable, so it carries more bits than the ridge leaves meaningful.
    width = 3 * bits // 2
    scale = width - _exponent(lags[0])
    values = [_fixed(lag, scale, width) for lag in lags]
    error = values[0] + 16 * len(lags) * ((1 << (width - bits)) + _fixed(lags[0].rad(), scale, width))
    predictor = [1 << width]
    while error > 0:
        if len(predictor) == len(values):
            return None
        reflection = -sum(map(mul, predictor, values[len(predictor) : 0 : -1])) // error
        predictor.append(0)
        predictor = [a + (reflection * b >> width) for a, b in zip(predictor, reversed(predictor), strict=True)]
        error -= error * reflection * reflection >> 2 * width
    return predictor


def _solve_back(factor: list[list[int]], row: list[int], bits: int) -> list[int]:
    """The direction (c, 1) with Lᵀc = −row, whose value is the pivot."""
    size = len(row)
    direction = [0] * size + [1 << bits]
    for i in reversed(range(size)):
        known = sum(factor[j][i] * direction[j] for j in range(i + 1, size))
        direction[i] = -((row[i] << bits) + known) // factor[i][i]
    return direction


def _scale(gram: Matrix, i: int) -> int:
    """log₂ of a diagonal entry, or of the largest entry of its row where the diagonal vanishes."""
    if not gram[i][i].contains(0):
        return _exponent(gram[i][i])
    row = (gram[max(i, j)][min(i, j)] for j in range(len(gram)))
    return max((_exponent(entry) for entry in row if not entry.contains(0)), default=0)


def _exponent(value: arb) -> int:
    mantissa, exponent = value.mid().man_exp()
    return int(exponent) + mantissa.bit_length()


def _fixed(value: arb, scale: int, bits: int) -> int:
    """The midpoint times 2^scale as a whole number, cut off somewhat above 2^bits."""
    mantissa, exponent = map(int, value.mid().man_exp())
    shift = min(exponent + scale, bits + 64 - mantissa.bit_length())
    return mantissa << shift if shift >= 0 else mantissa >> min(-shift, mantissa.bit_length())
