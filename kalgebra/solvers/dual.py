"""The outer solver: it decides which points are worth looking at, and picks working sets among them for SMO.

Points are admitted in random batches of growing size, so that most meet a function that is already nearly right, and
are set aside at once. It ends only when the optimality conditions hold on all the points. It holds the Gram matrix of
one working set at most, and everything is in float64.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kalgebra.errors import DataError
from kalgebra.numeric.threads import cancelled
from kalgebra.solvers.ledger import Ledger
from kalgebra.solvers.matrices import KernelMatrix, Matrix
from kalgebra.solvers.problem import Problem, Solution
from kalgebra.solvers.row_cache import RowCache
from kalgebra.solvers.smo import COEFFICIENT, POSITIONS, rates, survey
from kalgebra.solvers.working_set import OVERFLOW, WorkingSet

# Up to this many active points are one working set.
_WHOLE = 2400
# Otherwise this many violators join the free vectors, up to a size past which SMO slows by more than it saves.
_VIOLATORS, _LARGEST = 1000, 4600
# Such a working set is solved until its gap is this share of the gap that it was chosen at.
_REDUCTION = 0.2
# Where kernel values cost far more than steps, working sets are as large as memory allows, and are solved further.
_DEAR_REDUCTION = 0.02
# The size of the first batch, and the factor by which each batch multiplies the points seen.
_FIRST_BATCH, _GROWTH = 1000, 2.5
# The gap at which the next batch is admitted, in units of the margin.
_ROUGH = 0.6
# Fine work is wasted if points set aside turn out to violate. So they are looked at again when the gap is this share
# of what it was at the last look, unless that is within this factor of the goal.
_TRUST, _FINAL = 0.02, 5
# Points this far from violating, in units of the margin or of the gap, are set aside if they are this share of all.
_SAFE_MARGINS, _SAFE_GAPS, _WORTH_SHRINKING = 0.25, 1.0, 0.15
# Once rounding alone exceeds the tolerance, a fit gets only this many more steps for each point.
_HOPELESS_STEPS = 1000
# A problem this small gets some more steps to be solved to so many roundings, which costs next to nothing.
TINY, _TINY_STEPS, ROUNDINGS = 100, 10_000, 16

Report = Callable[[float], None]


@dataclass(frozen=True)
class Settings:
    """`cache_bytes` bounds the kernel values that are held at once."""

    tolerance: float = 1e-3
    max_iterations: int | None = None
    cache_bytes: float = 200e6

    @property
    def capacity(self) -> int:
        """The size of the largest working set that fits, with room for the copies that SMO makes of parts of it."""
        return max(16, int(math.sqrt(min(self.cache_bytes / 10, POSITIONS**2))))

    @property
    def whole(self) -> int:
        """The most points that are solved as one working set."""
        return min(_WHOLE, self.capacity)


def solve(matrix: Matrix, problem: Problem, settings: Settings, report: Report = lambda fraction: None) -> Solution:
    """Solve the problem with this Gram matrix, calling `report` with the fraction done."""
    return _Solver(matrix, problem, settings, report).run()


class _Solver:
    def __init__(self, matrix: Matrix, problem: Problem, settings: Settings, report: Report) -> None:
        self.problem, self.settings, self.report = problem, settings, report
        table = [problem.start, problem.targets, problem.lower, problem.upper, matrix.diagonal, problem.targets]
        self.ledger = Ledger(matrix, np.array(table))
        self.size, self.whole = len(problem.start), settings.whole
        is_dear = isinstance(matrix, KernelMatrix) and not matrix.has_cheap_rows
        self.capacity = settings.capacity if is_dear else min(_LARGEST, settings.capacity)
        self.reduction = _DEAR_REDUCTION if is_dear else _REDUCTION
        self.cache: RowCache | None = None
        self.iterations, self.limit = 0, settings.max_iterations or max(10**8, 1000 * self.size)
        self._measure()
        # A classifier starts at a gap of 2, twice its margin. Where that is smaller, so is the tolerance.
        self.margin = max(self.gap, 0.0) / 2
        self.tolerance = settings.tolerance * min(1.0, self.margin)
        self.fraction = 0.0

    def run(self) -> Solution:
        ledger = self.ledger
        if self.size > self.whole and not self.problem.start.any():
            stages = math.ceil(math.log(self.size / _FIRST_BATCH, _GROWTH))
            ledger.queue([int(self.size / _GROWTH**stage) for stage in range(stages, 0, -1)])
            self._measure()
        stalled, trusted = False, _TRUST * self.margin if self.size > self.whole else 0.0
        while not cancelled():
            goal = max(self.tolerance, self.noise)
            if ledger.waiting or (ledger.has_idle_points and trusted > _FINAL * goal):
                goal = max(goal, _ROUGH * self.margin if ledger.waiting else trusted)
            if self.gap > goal and not stalled and self.iterations < self.limit:
                self._shrink()
                stalled = not self._round(goal)
                self._measure()
                continue
            if ledger.waiting:
                ledger.admit()
                self._measure()
            elif ledger.has_idle_points:
                ledger.restore()
                self._measure()
                trusted = _TRUST * min(self.gap, self.margin)
            else:
                break
            stalled = False

        failure = self._failure()
        if not failure and self.size <= min(TINY, self.whole) and self.gap > ROUNDINGS * self.noise:
            self.limit = min(self.limit, self.iterations + _TINY_STEPS)
            self._improve(ledger.active, ROUNDINGS * self.noise)
            self._measure()
        coefficients = ledger.table[COEFFICIENT].copy()
        return Solution(coefficients, self.intercept, self.objective, self.iterations, failure)

    def _measure(self) -> None:
        """Survey the active points. The objective is the problem's only when all are active."""
        table = self.ledger.table_of(self.ledger.active)
        self.rising, self.falling = rates(table, self.problem.epsilon)
        self.gap, self.intercept, self.objective, self.noise = survey(table, self.problem.epsilon)
        if not self.gap < math.inf:
            raise DataError(OVERFLOW)

    def _round(self, goal: float) -> bool:
        """Choose a working set and improve it. Tell whether any step was possible."""
        self._report(self.gap)
        if len(self.ledger.active) <= self.whole:
            return self._improve(self.ledger.active, goal)
        return self._improve(self._choose(), max(goal, self.reduction * self.gap))

    def _shrink(self) -> None:
        """Set aside the points that are far from violating, if there are enough of them."""
        if not self.iterations or self.size <= self.whole:
            return
        distance = min(_SAFE_MARGINS * self.margin, _SAFE_GAPS * self.gap)
        idle = (self.rising < self.intercept - distance) & (self.falling > self.intercept + distance)
        idle[self.rising.argmax()] = idle[self.falling.argmin()] = False
        if np.count_nonzero(idle) >= _WORTH_SHRINKING * len(idle):
            self.ledger.set_aside(idle)
            self.rising, self.falling = self.rising[~idle], self.falling[~idle]

    def _choose(self) -> np.ndarray:
        """The worst violators in each direction, and as many free vectors as fit."""
        half = min(_VIOLATORS, self.capacity // 2) // 2
        chosen = self.rising == self.falling
        free = np.flatnonzero(chosen)
        if (excess := len(free) + 2 * half - self.capacity) > 0:
            chosen[np.random.default_rng(self.iterations).choice(free, excess, replace=False)] = False
        chosen[np.argpartition(np.where(chosen, -np.inf, self.rising), -half)[-half:]] = True
        chosen[np.argpartition(np.where(chosen, np.inf, self.falling), half)[:half]] = True
        return self.ledger.active[chosen]

    def _improve(self, working: np.ndarray, tolerance: float) -> bool:
        """Solve for the coefficients in `working`, with the others held fixed."""
        ledger = self.ledger
        matrix, order = self._matrix_of(working)
        part = WorkingSet(matrix, ledger.table_of(order), self.problem.epsilon, self.cache)
        for gap in part.run(tolerance, self.limit - self.iterations):
            self._report(gap if len(working) == len(ledger.active) else self.gap)
            if survey(part.table, self.problem.epsilon)[3] > self.settings.tolerance:
                self.limit = min(self.limit, self.iterations + part.steps + _HOPELESS_STEPS * self.size)
            if cancelled() or self.iterations + part.steps >= self.limit:
                break
        self.iterations += part.steps
        ledger.update(working, part.table.take(np.argsort(order), axis=1))
        return part.steps > 0

    def _matrix_of(self, working: np.ndarray) -> tuple[Matrix, np.ndarray]:
        """The matrix of these points, and their order in it. Rows are kept if free vectors outnumber newcomers."""
        matrix = self.ledger.matrix
        free = np.equal(*rates(self.ledger.table_of(working), self.problem.epsilon))
        if isinstance(matrix, KernelMatrix) and matrix.has_cheap_rows and np.count_nonzero(free) > _VIOLATORS:
            self.cache = self.cache or RowCache(matrix, min(self.capacity, self.size))
            return self.cache.seat(working, worth_keeping=free), self.cache.seated
        self.cache = None
        return matrix.part(working), working

    def _report(self, gap: float) -> None:
        """Half the work is to see the points. In the other half the gap falls about geometrically."""
        if waiting := sum(map(len, self.ledger.waiting)):
            fraction = (1 - waiting / self.size) / 2
        elif 0 < self.tolerance < min(gap, self.margin):
            fraction = 1 - math.log(min(gap, self.margin) / self.tolerance) / math.log(self.margin / self.tolerance) / 2
        else:
            return
        self.fraction = max(self.fraction, fraction)
        self.report(self.fraction)

    def _failure(self) -> str | None:
        gap, tolerance = max(self.gap, self.noise), self.settings.tolerance
        if self.noise <= tolerance and self.gap > self.tolerance and self.iterations >= self.limit:
            return f"the gap is {gap:.3g} after {self.iterations} iterations. Raise max_iter, or standardise the data"
        if gap > tolerance:
            return f"rounding holds the gap at about {gap:.3g}. Centre and scale the data, lower C, or raise tol"
        return None
