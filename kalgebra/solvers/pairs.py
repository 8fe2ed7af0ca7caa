"""Classification one against one: a soft-margin problem for each pair of classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from kalgebra.numeric.jit import njit
from kalgebra.numeric.layout import PANEL
from kalgebra.numeric.rows import pack
from kalgebra.numeric.threads import run_tasks, split, thread_count
from kalgebra.solvers.dual import ROUNDINGS, TINY, Settings, solve
from kalgebra.solvers.matrices import HeldMatrix, KernelMatrix, Matrix
from kalgebra.solvers.problem import classification
from kalgebra.solvers.smo import COEFFICIENT, DIAGONAL, LOWER, RESIDUAL, TARGET, UPPER, optimise, survey
from kalgebra.solvers.working_set import usual_steps

# The squared sizes of the pairs in one compiled batch add up to this at most, which is some milliseconds.
_WORK_PER_BATCH = 12_000_000


@dataclass(frozen=True, eq=False)
class PairSolutions:
    """The pairs (a, b), a < b, are in lexical order, and a is the positive class.

    The coefficients have LIBSVM's layout: row r holds each point's against the r-th class other than its own.
    """

    coefficients: np.ndarray
    intercepts: np.ndarray
    objectives: np.ndarray
    iterations: np.ndarray
    failures: list[str]


def solve_pairs(
    matrix: KernelMatrix, bounds: np.ndarray, penalties: np.ndarray, settings: Settings, report: Callable[[float], None]
) -> PairSolutions:
    """Solve every pair of classes, on the evaluator's threads. Class a is the points ``bounds[a]:bounds[a + 1]``."""
    return _Tournament(matrix, bounds, penalties, settings, report).run()


class _Tournament:
    def __init__(
        self,
        matrix: KernelMatrix,
        bounds: np.ndarray,
        penalties: np.ndarray,
        settings: Settings,
        report: Callable[[float], None],
    ) -> None:
        self.matrix, self.bounds, self.penalties, self.report = matrix, bounds, penalties, report
        self.members = [np.arange(start, stop) for start, stop in pairwise(bounds)]
        self.pairs = np.column_stack(np.triu_indices(len(self.members), 1))
        self.sizes = np.diff(bounds)[self.pairs].sum(axis=1)
        count, self.n_jobs = len(self.pairs), matrix.evaluator.n_jobs
        self.threads = min(thread_count(self.n_jobs), count)
        self.settings = replace(settings, cache_bytes=settings.cache_bytes / self.threads)
        coefficients = np.zeros((len(self.members) - 1, len(penalties)))
        self.result = PairSolutions(coefficients, np.empty(count), np.empty(count), np.full(count, -1), [])
        self.classes: list[KernelMatrix] = []
        self.own_blocks: list[np.ndarray] = []
        self.done = 0.0

    def run(self) -> PairSolutions:
        is_small = self.sizes <= self.settings.whole
        if self.matrix.has_cheap_rows:
            if len(self.pairs) > 1 and is_small.any():
                small = np.flatnonzero(is_small)
                length = min(_WORK_PER_BATCH // self.sizes[small].max() ** 2, len(small) // (8 * self.threads))
                run_tasks(self._solve_batch, [small[part] for part in split(len(small), max(length, 1))], self.n_jobs)
        elif len(self.pairs) > 1 and is_small.all():
            self._share_own_blocks()
        left = np.flatnonzero(self.result.iterations < 0)
        # The largest go first, so that no thread is left alone with one at the end.
        run_tasks(self._solve_pair, left[np.argsort(-self.sizes[left], kind="stable")], self.n_jobs, blas=True)
        return self.result

    def _solve_batch(self, positions: np.ndarray) -> None:
        points, result, size = self.matrix.points, self.result, int(self.sizes[positions].max())
        _solve_easy_pairs(
            (points.program, points.left, points.columns, self.matrix.diagonal),
            (self.bounds, self.penalties, self.pairs),
            positions,
            np.empty(size * (size + PANEL)),
            self.settings.tolerance,
            len(self.penalties) <= TINY,
            min(2 * usual_steps(size), self.settings.max_iterations or np.iinfo(np.int64).max),
            (result.coefficients, result.intercepts, result.objectives, result.iterations),
        )
        self._advance(int(np.count_nonzero(result.iterations[positions] >= 0)))

    def _share_own_blocks(self) -> None:
        """Where kernel values are dear, the block of each class with itself is computed once for all its pairs."""
        shared = 8 * sum(len(members) ** 2 for members in self.members)
        if shared / self.threads + 12 * int(self.sizes.max()) ** 2 <= self.settings.cache_bytes:
            self.classes = run_tasks(self.matrix.part, self.members, self.n_jobs)
            self.own_blocks = run_tasks(KernelMatrix.whole, self.classes, self.n_jobs, blas=True)

    def _matrix_of(self, a: int, b: int, rows: np.ndarray) -> Matrix:
        if not self.own_blocks:
            return self.matrix.part(rows)
        values, cut = np.empty((len(rows), len(rows))), len(self.members[a])
        values[:cut, :cut], values[cut:, cut:] = self.own_blocks[a], self.own_blocks[b]
        values[:cut, cut:] = across = self.matrix.evaluator.gram(self.classes[a].points, self.classes[b].points)
        values[cut:, :cut] = across.T
        return HeldMatrix(values)

    def _solve_pair(self, position: int) -> None:
        a, b = self.pairs[position]
        rows, cut, reported = np.concatenate([self.members[a], self.members[b]]), len(self.members[a]), 0.0

        def report(fraction: float) -> None:
            nonlocal reported
            self._advance(fraction - reported)
            reported = fraction

        problem = classification(np.repeat([1.0, -1.0], [cut, len(rows) - cut]), self.penalties[rows])
        solution, result = solve(self._matrix_of(a, b, rows), problem, self.settings, report), self.result
        result.coefficients[b - 1, rows[:cut]] = solution.coefficients[:cut]
        result.coefficients[a, rows[cut:]] = solution.coefficients[cut:]
        result.intercepts[position], result.objectives[position] = solution.intercept, solution.objective
        result.iterations[position] = solution.iterations
        if solution.failure:
            result.failures.append(solution.failure)
        report(1.0)

    def _advance(self, pairs: float) -> None:
        self.done += pairs
        self.report(self.done / len(self.pairs))


@njit
def _solve_easy_pairs(
    kernel: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    classes: tuple[np.ndarray, np.ndarray, np.ndarray],
    positions: np.ndarray,
    cache: np.ndarray,
    tolerance: float,
    tiny: bool,
    budget: int,
    result: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Fill in the result for those of the pairs that SMO alone solves within `budget`; to rounding if `tiny`.

    Most pairs take less time than the Python around them would, and that Python would hold the GIL.
    """
    program, left, columns, diagonal = kernel
    bounds, penalties, pairs = classes
    coefficients, intercepts, objectives, iterations = result
    for position in positions:
        a, b = pairs[position, 0], pairs[position, 1]
        cut = bounds[a + 1] - bounds[a]
        size = cut + bounds[b + 1] - bounds[b]
        rows, slots = np.empty(size, np.int64), np.empty(size, np.int64)
        table, own_left = np.empty((TARGET + 1, size)), np.empty((size, left.shape[1]))
        for k in range(size):
            row, sign = (bounds[a] + k, 1.0) if k < cut else (bounds[b] + k - cut, -1.0)
            rows[k], slots[k] = row, -1
            table[COEFFICIENT, k], table[RESIDUAL, k], table[TARGET, k] = 0.0, sign, sign
            table[LOWER, k], table[UPPER, k] = min(sign * penalties[row], 0.0), max(sign * penalties[row], 0.0)
            table[DIAGONAL, k] = diagonal[row]
            for column in range(left.shape[1]):
                own_left[k, column] = left[row, column]
        right = pack(columns, rows)
        values = cache[: size * PANEL * len(right)].reshape(size, PANEL * len(right))
        steps, reached = optimise((program, own_left, right), values, slots, table, 0.0, tolerance, budget)
        gap, intercept, objective, noise = survey(table, 0.0)
        goal = min(tolerance, ROUNDINGS * noise) if tiny else tolerance
        if goal < reached <= tolerance:
            more, reached = optimise((program, own_left, right), values, slots, table, 0.0, goal, budget - steps)
            steps += more
            gap, intercept, objective, noise = survey(table, 0.0)
        if reached <= goal and gap <= tolerance and noise <= tolerance:
            intercepts[position], objectives[position], iterations[position] = intercept, objective, steps
            for k in range(size):
                coefficients[b - 1 if k < cut else a, rows[k]] = table[COEFFICIENT, k]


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
