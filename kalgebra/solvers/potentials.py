"""The method of potentials: visit the points in turn, and correct f = Σ cᵢ K(xᵢ, ·) by changing that point's cᵢ.

Points are visited in blocks. A block's own Gram matrix carries the corrections made inside it, and one `matvec` then
carries them to its group of blocks. The other points wait for the whole group's, since larger sums are quicker. The
result is that of visiting one point at a time, and no n × n matrix is formed.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from kalgebra.numeric.jit import njit
from kalgebra.numeric.threads import split

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator
    from kalgebra.numeric.points import Points

_BLOCK, _GROUP = 256, 2048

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

    while True:
        order = np.arange(count) if random is None else random.permutation(count)
        changes, error = np.zeros(targets.shape), 0.0
        for group in split(count, _GROUP):
            rows, others = order[group], np.delete(order, group)
            members, own = prepared.take(rows), values[rows]
            change, met = _visit(evaluator, members, targets[rows], own, correct)
            changes[rows], values[rows], error = change, own, error + met
            if len(others):
                values[others] += _effect(evaluator, prepared.take(others), members, change)
            report((len(errors) + group.stop / count) / passes)
        recent = last + changes * (1 - np.argsort(order) / count)[:, None]
        last += changes
        errors.append(error / count)
        total += recent
        converged = finished(recent, errors[-1])
        if converged or len(errors) == passes:
            return Potentials(last, recent, total / len(errors), errors, converged)


def _visit(
    evaluator: "Evaluator", points: "Points", targets: np.ndarray, values: np.ndarray, correct: Correction
) -> tuple[np.ndarray, float]:
    """Correct at each point in turn, and keep their `values` up to date. Give the changes in c and the errors' sum."""
    changes, error = np.zeros(targets.shape), 0.0
    for part in split(len(points), _BLOCK):
        block = points.take(part)
        changes[part], met = correct(targets[part], values[part].copy(), partial(evaluator.gram, block))
        values += _effect(evaluator, points, block, changes[part])
        error += met
    return changes, error


def _effect(evaluator: "Evaluator", points: "Points", sources: "Points", changes: np.ndarray) -> np.ndarray | float:
    """What changes to the coefficients of the sources add to f at the points."""
    changed = np.flatnonzero(changes.any(axis=1))
    return evaluator.matvec(points, sources.take(changed), changes[changed]) if len(changed) else 0.0


def correct_mistakes(
    targets: np.ndarray, values: np.ndarray, gram: Callable[[], np.ndarray]
) -> tuple[np.ndarray, float]:
    """cᵢ += yᵢ where yᵢ f(xᵢ) ≤ 0, for one column of signs.

    With one-hot rows, a class that fails to lead gains 1 and its strongest rival loses 1.
    """
    change = np.zeros(targets.shape)
    if _next_mistake(targets, values, 0, change) == len(targets):
        return change, 0
    return change, _correct_in_turn(targets, values, gram(), change)


@njit
def _next_mistake(targets: np.ndarray, values: np.ndarray, start: int, change: np.ndarray) -> int:
    """The first mistaken row from `start` on, or the number of rows. Its correction is written into `change`."""
    for i in range(start, len(targets)):
        if targets.shape[1] == 1:
            if targets[i, 0] * values[i, 0] <= 0:
                change[i, 0] = targets[i, 0]
                return i
            continue
        own, rival = 0, -1
        for c in range(targets.shape[1]):
            if targets[i, c] > 0:
                own = c
            elif rival < 0 or values[i, c] > values[i, rival]:
                rival = c
        if values[i, own] <= values[i, rival]:
            change[i, own], change[i, rival] = 1.0, -1.0
            return i
    return len(targets)


@njit
def _correct_in_turn(targets: np.ndarray, values: np.ndarray, gram: np.ndarray, change: np.ndarray) -> int:
    mistakes, i = 0, _next_mistake(targets, values, np.int64(0), change)
    while i < len(targets):
        for c in range(targets.shape[1]):
            if change[i, c] != 0:
                for j in range(i + 1, len(targets)):
                    values[j, c] += gram[j, i] * change[i, c]
        mistakes, i = mistakes + 1, _next_mistake(targets, values, i + 1, change)
    return mistakes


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
