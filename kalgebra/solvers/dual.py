"""The outer solver: it picks working sets for SMO, and keeps the residuals of all other points up to date.

It holds the Gram matrix of one working set at most, and everything is in float64.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kalgebra.errors import DataError
from kalgebra.numeric.threads import cancelled
from kalgebra.solvers.problem import Problem, Solution
from kalgebra.solvers.smo import POSITIONS, rates
from kalgebra.solvers.working_set import WorkingSet

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator
    from kalgebra.numeric.points import Points

# Violators that join the free vectors in each working set.
_VIOLATORS = 512
# A problem up to this size is one working set.
_WHOLE = 1536
# More points than this slow each SMO step by more than they save in rounds.
_LARGEST = 3072
# A working set is solved until its gap is this share of the gap that it was chosen at.
_REDUCTION = 0.1
# Points are set aside when they are this many gaps away from violating, and there are this share of them.
_SAFE_DISTANCE, _WORTH_SHRINKING = 0.0, 0.25
# A problem this small gets some more steps to be solved to rounding, which costs next to nothing.
_TINY, _TINY_STEPS = 100, 10_000


@dataclass(frozen=True)
class Settings:
    """`cache_bytes` bounds the kernel values that are held at once."""

    tolerance: float = 1e-3
    max_iterations: int | None = None
    cache_bytes: float = 200e6

    @property
    def capacity(self) -> int:
        """The size of the largest working set whose Gram matrix fits."""
        return max(16, int(math.sqrt(min(self.cache_bytes / 8, POSITIONS**2))))


def solve(
    evaluator: "Evaluator",
    points: "Points",
    problem: Problem,
    settings: Settings,
    report: Callable[[float], None] = lambda fraction: None,
    gram: np.ndarray | None = None,
) -> Solution:
    """Solve the problem on these points, calling `report` with the fraction done. `gram` is their matrix, if known."""
    return _Solver(evaluator, points, problem, settings, report, gram).run()


class _Solver:
    def __init__(
        self,
        evaluator: "Evaluator",
        points: "Points",
        problem: Problem,
        settings: Settings,
        report: Callable[[float], None],
        gram: np.ndarray | None,
    ) -> None:
        self.evaluator, self.points, self.problem, self.settings = evaluator, points, problem, settings
        self.report, self.gram = report, gram
        self.size = len(points)
        self.diagonal = evaluator.diag(points) if gram is None else gram.diagonal().copy()
        self.coefficients, self.residuals = problem.start.copy(), problem.targets.copy()
        self.iterations = 0
        self.limit = settings.max_iterations or max(10**8, 1000 * self.size)
        self.everything = np.arange(self.size)
        self.active, self.active_points = self.everything, points
        # Points that are far from violating, each batch with the coefficients that its residuals still reflect.
        self.set_aside: list[tuple[np.ndarray, np.ndarray]] = []
        self.first_gap = self.least_gap = math.nan
        self.tolerance = settings.tolerance
        self.rounds = 0

    def run(self) -> Solution:
        self._subtract(self.everything, self.points, self.everything, self.coefficients)
        stalled = False
        while True:
            rising, falling = self._rates(self.active)
            top, bottom = float(rising.max()), float(falling.min())
            gap = top - bottom
            if math.isnan(gap) or gap == math.inf:
                raise DataError("The SVM's sums of kernel values overflow. Rescale the data, or lower C.")
            if math.isnan(self.first_gap):
                self.first_gap = self.least_gap = gap
                # A classifier starts at a gap of 2. Where targets or kernel values are smaller, so is the tolerance.
                self.tolerance *= min(1.0, max(gap, 0.0) / 2)
            noise = self._noise()
            goal = max(self.tolerance, noise)
            if cancelled() or gap <= goal or stalled or self.iterations >= self.limit:
                if cancelled() or not self.set_aside:
                    break
                self._restore()
                stalled = False
                continue
            self._report(gap)
            if self.gram is not None or self.size <= min(_WHOLE, self.settings.capacity):
                stalled = not self._improve(self.everything, goal)
                continue
            working = self._choose(rising, falling)
            self._shrink(rising, falling, top, bottom, working)
            stalled = not self._improve(working, max(goal, _REDUCTION * gap))

        if self.size <= min(_TINY, self.settings.capacity) and 16 * noise < gap <= goal:
            self.limit = min(self.limit, self.iterations + _TINY_STEPS)
            self._improve(self.everything, 16 * noise)
            rising, falling = self._rates(self.everything)
        return self._solution(rising, falling, gap, noise)

    def _rates(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        arrays = [self.coefficients, self.residuals, self.problem.lower, self.problem.upper]
        return rates(*(arrays if len(chosen) == self.size else [a[chosen] for a in arrays]), self.problem.epsilon)

    def _noise(self) -> float:
        """The rounding error of a residual. No smaller gap means anything."""
        return 2.0**-52 * float(np.abs(self.coefficients * self.diagonal).sum() + np.abs(self.problem.targets).max())

    def _choose(self, rising: np.ndarray, falling: np.ndarray) -> np.ndarray:
        """The worst violators in each direction, and as many free vectors as fit."""
        capacity = min(_LARGEST, self.settings.capacity)
        half = min(_VIOLATORS, capacity // 2) // 2
        if len(rising) <= 2 * half:
            return self.active
        chosen = rising == falling
        free = np.flatnonzero(chosen)
        if (excess := len(free) + 2 * half - capacity) > 0:
            chosen[np.random.default_rng(self.iterations).choice(free, excess, replace=False)] = False
        chosen[np.argpartition(np.where(chosen, -np.inf, rising), -half)[-half:]] = True
        chosen[np.argpartition(np.where(chosen, np.inf, falling), half)[:half]] = True
        return self.active[chosen]

    def _shrink(self, rising: np.ndarray, falling: np.ndarray, top: float, bottom: float, working: np.ndarray) -> None:
        margin = _SAFE_DISTANCE * (top - bottom)
        idle = (rising < bottom - margin) & (falling > top + margin)
        idle[np.searchsorted(self.active, working)] = False
        if np.count_nonzero(idle) >= _WORTH_SHRINKING * len(idle):
            self.set_aside.append((self.active[idle], self.coefficients.copy()))
            self.active = self.active[~idle]
            self.active_points = self.points.take(self.active)

    def _restore(self) -> None:
        for batch, seen in self.set_aside:
            self._subtract(batch, self.points.take(batch), self.everything, self.coefficients - seen)
        self.set_aside, self.active, self.active_points = [], self.everything, self.points

    def _subtract(self, rows: np.ndarray, row_points: "Points", columns: np.ndarray, changes: np.ndarray) -> None:
        """Bring the residuals of `rows` up to date with changes to the coefficients of `columns`."""
        moved = np.flatnonzero(changes)
        if len(moved):
            self.residuals[rows] -= self.evaluator.matvec(row_points, self.points.take(columns[moved]), changes[moved])

    def _improve(self, working: np.ndarray, tolerance: float) -> bool:
        """Solve for the coefficients in `working`, the others held fixed. Tell whether any step was possible."""
        is_whole = len(working) == self.size
        before, problem = self.coefficients[working], self.problem
        subproblem = WorkingSet(
            self.evaluator,
            self.points if is_whole else self.points.take(working),
            Problem(self.residuals[working], problem.lower[working], problem.upper[working], before, problem.epsilon),
            self.diagonal[working],
            self.gram,
        )
        for gap in subproblem.run(tolerance, self.limit - self.iterations):
            if is_whole:
                self._report(gap)
            if cancelled():
                break
        self.iterations += subproblem.steps
        self.rounds += 1
        if len(working) < len(self.active):
            self._subtract(self.active, self.active_points, working, subproblem.coefficients - before)
        self.coefficients[working], self.residuals[working] = subproblem.coefficients, subproblem.residuals
        return subproblem.steps > 0

    def _report(self, gap: float) -> None:
        """The gap falls about geometrically, so its logarithm measures progress."""
        self.least_gap = max(min(self.least_gap, gap), self.tolerance)
        if self.first_gap > self.tolerance > 0:
            self.report(math.log(self.first_gap / self.least_gap) / math.log(self.first_gap / self.tolerance))

    def _solution(self, rising: np.ndarray, falling: np.ndarray, gap: float, noise: float) -> Solution:
        free = rising == falling
        ends = [end for end in (rising.max(), falling.min()) if math.isfinite(end)]
        # With no free vector, every b between the two ends is optimal.
        intercept = float(rising[free].mean() if free.any() else sum(ends) / len(ends))
        failure = None
        if gap > self.settings.tolerance and self.iterations >= self.limit:
            failure = (
                f"after {self.iterations} iterations the gap is {gap:.3g}. Raise max_iter, or standardise the data"
            )
        elif max(gap, noise) > self.settings.tolerance:
            failure = (
                f"rounding holds the gap at about {max(gap, noise):.3g}. "
                "Centre and scale the data, lower C, or raise tol"
            )
        objective = -self.problem.objective(self.coefficients, self.residuals)
        return Solution(self.coefficients, intercept, objective, self.iterations, failure)
