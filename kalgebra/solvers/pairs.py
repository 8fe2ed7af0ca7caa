"""Classification one against one: a soft-margin problem for each pair of classes."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

import numpy as np

from kalgebra.numeric.jit import njit
from kalgebra.numeric.threads import run_tasks, thread_count
from kalgebra.solvers.dual import Settings, solve
from kalgebra.solvers.problem import Solution, classification
from kalgebra.solvers.working_set import has_cheap_rows

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator
    from kalgebra.numeric.points import Points

# Up to this many points in a pair, its whole Gram matrix costs less than working sets do.
_WHOLE_PAIR = 2000


def solve_pairs(
    evaluator: "Evaluator",
    points: "Points",
    bounds: np.ndarray,
    penalties: np.ndarray,
    settings: Settings,
    report: Callable[[float], None],
    n_jobs: int | None,
) -> tuple[np.ndarray, list[Solution]]:
    """Solve every pair (a, b), a < b, with a as the positive class. Class a is the points ``bounds[a]:bounds[a + 1]``.

    Gives the coefficients in LIBSVM's layout, where row r holds each point's coefficient against the r-th class other
    than its own, and each pair's solution without its coefficients.
    """
    classes = [slice(start, stop) for start, stop in pairwise(bounds)]
    sizes = np.diff(bounds)
    pairs = list(combinations(range(len(classes)), 2))
    threads = min(thread_count(n_jobs), len(pairs))
    coefficients, everything = np.zeros((len(classes) - 1, len(points))), np.arange(len(points))
    done = np.zeros(len(pairs))

    # Where kernel values are dear, the block of each class with itself is computed once for all its pairs.
    largest = int(np.sort(sizes)[-2:].sum())
    held = 8 * (int((sizes**2).sum()) + 2 * threads * largest**2)
    shares_blocks = len(pairs) > 1 and not has_cheap_rows(points) and largest <= _WHOLE_PAIR
    members = [points.take(part) for part in classes] if shares_blocks and held <= settings.cache_bytes else []
    own_blocks = run_tasks(evaluator.gram, members, n_jobs, blas=True)
    settings = replace(settings, cache_bytes=settings.cache_bytes / threads)

    def solve_pair(position: int) -> Solution:
        a, b = pairs[position]
        rows = np.concatenate([everything[classes[a]], everything[classes[b]]])
        signs = np.repeat([1.0, -1.0], [sizes[a], sizes[b]])
        gram = None
        if own_blocks:
            across = evaluator.gram(members[a], members[b])
            gram = np.block([[own_blocks[a], across], [across.T, own_blocks[b]]])

        def report_pair(fraction: float) -> None:
            done[position] = fraction
            report(float(done.sum()) / len(pairs))

        chosen = points if len(pairs) == 1 else points.take(rows)
        solution = solve(evaluator, chosen, classification(signs, penalties[rows]), settings, report_pair, gram)
        coefficients[b - 1, classes[a]] = solution.coefficients[: sizes[a]]
        coefficients[a, classes[b]] = solution.coefficients[sizes[a] :]
        report_pair(1.0)
        return replace(solution, coefficients=np.empty(0))

    return coefficients, run_tasks(solve_pair, range(len(pairs)), n_jobs, blas=True)


@njit
def tally(decisions: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each row's pairwise decisions: each class's votes, the sum of its decisions, and the least of them."""
    shape = len(decisions), classes
    votes, totals, least = np.empty(shape), np.empty(shape), np.empty(shape)
    for row in range(len(decisions)):
        for a in range(classes):
            votes[row, a], totals[row, a], least[row, a] = 0.0, 0.0, np.inf
        pair = 0
        for a in range(classes):
            for b in range(a + 1, classes):
                decision = decisions[row, pair]
                votes[row, a] += decision > 0
                votes[row, b] += decision <= 0
                totals[row, a] += decision
                totals[row, b] -= decision
                least[row, a] = min(least[row, a], decision)
                least[row, b] = min(least[row, b], -decision)
                pair += 1
    return votes, totals, least
