"""The method of potentials: visit the points in turn, and correct f = Σ cᵢ K(xᵢ, ·) by changing that point's cᵢ.

Points are visited in blocks. A block's own Gram matrix carries the corrections made inside it, and one `matvec` then
carries them to all points. The result is that of visiting one point at a time, and no n × n matrix is formed.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from kalgebra.numeric.threads import split

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator

_BLOCK = 256

Correction = Callable[[np.ndarray, np.ndarray, Callable[[], np.ndarray]], tuple[np.ndarray, float]]
"""(targets, f, the Gram matrix on demand) for a block -> (the changes in c, the sum of the errors met)."""


class Potentials(NamedTuple):
    last: np.ndarray
    recent: np.ndarray
    """The mean of c over the visits of the last pass."""
    average: np.ndarray
    """The mean of c over all visits. Where corrections never end, `last` jumps about and this settles."""
    errors: list[float]
    """The mean error met in each pass."""
    converged: bool


def fit_potentials(
    evaluator: "Evaluator",
    points: np.ndarray,
    targets: np.ndarray,
    correct: Correction,
    finished: Callable[[np.ndarray, float], bool],
    passes: int,
    random: np.random.RandomState | None,
    report: Callable[[float], None],
) -> Potentials:
    """Pass over targets of shape (n, outputs) until `finished(recent, error)`; in the rows' order without `random`."""
    prepared, count = evaluator.prepare(points), len(points)
    last, total, values = np.zeros((3, *targets.shape))
    errors: list[float] = []

    def gram(rows: np.ndarray) -> np.ndarray:
        return evaluator.gram(prepared.take(rows))

    while True:
        order = np.arange(count) if random is None else random.permutation(count)
        recent, error = last.copy(), 0.0
        for part in split(count, _BLOCK):
            rows = order[part]
            change, met = correct(targets[rows], values[rows], partial(gram, rows))
            last[rows] += change
            recent[rows] += change * (1 - np.arange(part.start, part.stop) / count)[:, None]
            error += met
            if (changed := change.any(axis=1)).any():
                values += evaluator.matvec(prepared, prepared.take(rows[changed]), change[changed])
            report((len(errors) + part.stop / count) / passes)
        errors.append(error / count)
        total += recent
        converged = finished(recent, errors[-1])
        if converged or len(errors) == passes:
            return Potentials(last, recent, total / len(errors), errors, converged)


def correct_mistakes(
    targets: np.ndarray, values: np.ndarray, gram: Callable[[], np.ndarray]
) -> tuple[np.ndarray, float]:
    """cᵢ += yᵢ where yᵢ f(xᵢ) ≤ 0, for one column of signs.

    With one-hot rows, a class that fails to lead gains 1 and its strongest rival loses 1.
    """
    change = np.zeros(targets.shape)
    is_binary, own = targets.shape[1] == 1, targets > 0
    matrix, start, mistakes = None, 0, 0
    while start < len(targets):
        if is_binary:
            wrong = targets[start:, 0] * values[start:, 0] <= 0
        else:
            rivals = np.where(own[start:], -np.inf, values[start:])
            wrong = values[start:][own[start:]] <= rivals.max(axis=1)
        offset = int(wrong.argmax())
        if not wrong[offset]:
            break
        i = start + offset
        change[i] = targets[i]
        if not is_binary:
            change[i, rivals[offset].argmax()] = -1
        matrix = gram() if matrix is None else matrix
        start, mistakes = i + 1, mistakes + 1
        values[start:] += matrix[start:, i, None] * change[i]
    return change, mistakes


def correct_residuals(
    targets: np.ndarray, values: np.ndarray, gram: Callable[[], np.ndarray], step: float
) -> tuple[np.ndarray, float]:
    """cᵢ += step·(yᵢ − f(xᵢ)) / K(xᵢ, xᵢ). Doing so for each i in turn is forward substitution."""
    matrix = gram()
    diagonal = matrix.diagonal() / step
    # Under a PD kernel, a point with K(x, x) = 0 has no potential anywhere.
    inert = diagonal <= 0
    matrix[:, inert] = 0
    np.fill_diagonal(matrix, np.where(inert, 1.0, diagonal))
    change = solve_triangular(matrix, targets - values, lower=True, check_finite=False)
    residuals = change * matrix.diagonal()[:, None]
    change[inert] = 0
    return change, float(np.square(residuals).mean(axis=1).sum())
