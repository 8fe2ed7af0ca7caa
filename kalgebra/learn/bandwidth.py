"""The rules that choose a bandwidth.

Each works on the distinct rows, without the constant columns, centred and scaled. So its answer follows the units
of the data, is the same for weights as for repeated rows, and does not collapse on ties.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp

from kalgebra.errors import DataError, InvalidKernelError, ParameterError
from kalgebra.learn.inputs import data_errors
from kalgebra.learn.windows import RADIUS, Radial, Window, squared_distance
from kalgebra.options import whole_number
from kalgebra.solvers.held_out import HeldOutLoss, Search, Split
from kalgebra.solvers.samples import Sample, run_starts

_MOST_POINTS = 25_000
_MOST_PAIRS = 100_000_000
_FEWEST_QUERIES = 1_000
_RISK = 0.05


def affordable_queries(points: np.ndarray) -> int:
    """How many rows to compare with all these points, when a mean over the rows is all that is wanted."""
    return max(_FEWEST_QUERIES, int(_MOST_PAIRS / len(points) / max(1, points.shape[1] / 32)))


def is_replicated(distinct: Sample, rows: int) -> bool:
    """Whether so many rows fall on so few points that new rows will fall on them too."""
    return bool(run_starts(distinct.points).sum() ** 2 <= rows)


def standard_deviations(sample: Sample) -> np.ndarray:
    """Of each column; exactly 0 for a constant one."""
    with np.errstate(over="ignore"):
        extent = np.ptp(sample.points, axis=0)
    if not np.isfinite(extent).all():
        raise DataError("The range of X overflows. Rescale X, for example with MaxAbsScaler.")
    # Values that differ only by rounding, such as 0.1 + 0.2 and 0.3, are one value.
    extent[extent <= 4 * np.spacing(np.abs(sample.points[0]))] = 0
    scaled = (sample.points - sample.points[0]) / np.where(extent > 0, extent, 1)
    shares = sample.weights / sample.weights.sum()
    scaled -= shares @ scaled
    return extent * np.sqrt(shares @ np.square(scaled))


@dataclass(frozen=True, eq=False)
class BandwidthProblem:
    """What a rule may look at."""

    rows: Sample
    """As given to `fit`, rows of weight 0 included, since `cv` counts them."""
    window: Window
    per_column: bool
    cv: Any
    validation: Sample | None
    random: np.random.RandomState
    n_jobs: int | None
    class_factors: np.ndarray | None = None
    """Each class's prior over its share of the sample."""

    def solve(self, rule: str) -> tuple[Search, float | np.ndarray]:
        """The search, and the bandwidth in the data's units: one number, or one for each column."""
        if rule not in RULES:
            raise ParameterError(
                f"bandwidth must be a positive number, one for each column, or one of {', '.join(RULES)}; not {rule!r}."
            )
        if not self._varying.any():
            # A single point has no scale.
            return Search(1.0), np.ones(len(self._varying)) if self.per_column else 1.0
        search = RULES[rule](self)
        unit = float(np.exp(np.log(self._units).mean())) if self.per_column else float(self._units[0])
        bandwidth: float | np.ndarray = search.bandwidth * unit
        if self.per_column:
            bandwidth = search.bandwidth * np.where(self._varying, self._deviations, unit)
        losses = search.losses
        if not self.rows.has_targets and rule != "bound":
            losses = losses + self.dim * math.log(unit) + self.window.profile.log_mass(self.dim)
        error_bound, variance = search.error_bound, self._target_unit * self._target_unit
        if error_bound is not None:
            error_bound *= variance
        with np.errstate(over="ignore", invalid="ignore"):
            return Search(search.bandwidth * unit, search.candidates * unit, losses * variance, error_bound), bandwidth

    @cached_property
    def distinct(self) -> Sample:
        return self.rows.positive().merged()[0]

    @cached_property
    def dim(self) -> int:
        return int(self._varying.sum())

    @cached_property
    def _deviations(self) -> np.ndarray:
        return standard_deviations(self.distinct)

    @cached_property
    def _varying(self) -> np.ndarray:
        return self._deviations > 0

    @cached_property
    def _units(self) -> np.ndarray:
        """What each varying column is divided by, to make the mean variance 1."""
        deviations = self._deviations[self._varying]
        pooled = deviations.max() * np.sqrt(np.square(deviations / deviations.max()).mean())
        return deviations if self.per_column else np.full(self.dim, pooled)

    @cached_property
    def _centre(self) -> np.ndarray:
        return np.median(self.distinct.points[:: len(self.distinct) // 1000 + 1, self._varying], axis=0)

    @cached_property
    def _target_unit(self) -> float:
        if self.rows.has_classes or not self.rows.has_targets:
            return 1.0
        return float(np.ptp(self.distinct.targets, axis=0).max()) or 1.0

    def standardised(self, sample: Sample) -> Sample:
        points = np.ascontiguousarray((sample.points[:, self._varying] - self._centre) / self._units)
        weights, targets = sample.weights / self.distinct.weights.max(), sample.targets
        if self.class_factors is not None:
            weights = weights * self.class_factors[targets]
        elif not sample.has_classes:
            targets = (targets - self.distinct.targets[0]) / self._target_unit
        return Sample(points, weights, targets).positive()

    def prepare(self, splits: list[Split], keep_ties: bool = False) -> tuple[HeldOutLoss, list[Split], float]:
        """The loss, the splits standardised and cut to an affordable size, and the share of training rows kept."""
        ready, kept = [], 1.0
        for train, test in splits:
            thinned = self.standardised(train.thinned(_MOST_POINTS, self.random))
            queries = affordable_queries(thinned.points) // len(splits) if len(thinned) else 0
            test = self.standardised(test.thinned(max(queries, 1), self.random))
            if len(thinned) and len(test):
                ready.append((thinned, test))
                kept = min(1.0, _MOST_POINTS / len(train))
        if not ready:
            raise DataError("No split has rows of positive weight on both sides. Give more rows, or a bandwidth.")
        ends = np.array([end(part.points, axis=0) for split in ready for part in split for end in (np.min, np.max)])
        magnitude = np.median(np.linalg.norm(ready[0][0].points + self._centre / self._units, axis=1))
        # Ties would make a density's likelihood infinite at h = 0, and let copies of a row predict each other.
        keep_ties = self.rows.has_targets and (keep_ties or is_replicated(self.distinct, len(self.rows.positive())))
        loss = HeldOutLoss(
            squared_distance(self.dim).evaluator(self.n_jobs),
            self.window.log,
            self.window.profile.support,
            self.window.median_radius(self.dim),
            diameter=max(float(np.linalg.norm(np.ptp(ends, axis=0))), 1.0),
            tie=0.0 if keep_ties else max(2 * float(np.spacing(magnitude)), 1e-100),
            n_jobs=self.n_jobs,
        )
        return loss, ready, kept

    def search(self, splits: list[Split], keep_ties: bool = False) -> Search:
        loss, splits, kept = self.prepare(splits, keep_ties)
        return self.for_all_rows(loss.minimum(splits, loss.candidates(splits[0][0].points)), kept)

    def for_all_rows(self, search: Search, kept: float) -> Search:
        """The best bandwidth falls like n^(−1/(d+4)), which carries a search on some rows over to all."""
        return search._replace(bandwidth=search.bandwidth * kept ** (1 / (self.dim + 4)))

    def folds(self, count: int) -> list[Split]:
        folds = self.distinct.folds(count, self.random)
        return [(self.distinct[folds != fold], self.distinct[folds == fold]) for fold in range(folds.max() + 1)]


def leave_one_out(problem: BandwidthProblem) -> Search:
    """Test each row on all the others."""
    return problem.search([(problem.distinct, problem.distinct)])


def k_fold(problem: BandwidthProblem) -> Search:
    """Test each of `cv` folds on the others. `cv` may also be a scikit-learn splitter, or a list of splits."""
    cv, rows = problem.cv, problem.rows
    if isinstance(cv, Integral | str | float) or cv is None:
        return problem.search(problem.folds(whole_number("cv", cv, least=2)))
    with data_errors():
        splits = cv.split(rows.points, rows.targets if rows.has_targets else None) if hasattr(cv, "split") else cv
        try:
            parts = [(rows[np.asarray(train)].positive(), rows[np.asarray(test)].positive()) for train, test in splits]
        except (TypeError, IndexError) as error:
            raise ParameterError(f"cv must be a number, a splitter or (train, test) row numbers: {error}.") from None
    return problem.search(parts)


def holdout(problem: BandwidthProblem) -> Search:
    """Test on the validation set given to `fit`, or else on a quarter of the rows."""
    if problem.validation is None:
        return problem.search(problem.folds(4)[:1])
    return problem.search([(problem.distinct, problem.validation)], keep_ties=True)


def bound(problem: BandwidthProblem) -> Search:
    """Minimise an upper bound on the error."""
    return _bernstein_bound(problem) if problem.rows.has_targets else _integrated_error_bound(problem)


def _bernstein_bound(problem: BandwidthProblem) -> Search:
    """error ≤ mean + √(2·variance·L/m) + 7·range·L/(3(m − 1)), with L = log(2·candidates/risk).

    This is the empirical Bernstein inequality for the m rows of one half, under the estimate made from the other.
    """
    loss, [(train, test)], kept = problem.prepare(problem.folds(2)[:1])
    low, high = loss.candidates(train.points)[[0, -1]]
    candidates = np.geomspace(low, high, 64)
    losses = loss.of_rows((train, test), candidates, count_errors=True)
    # Standardised targets lie within 1 of each other in each output.
    worst = 1 if train.has_classes else train.targets.shape[1]
    shares = test.weights / test.weights.sum()
    mean, freedom = shares @ losses, max(1 / np.square(shares).sum() - 1, 1e-9)
    term = math.log(2 * len(candidates) / _RISK) / freedom
    bounds = mean + np.sqrt(2 * (shares @ np.square(losses - mean)) * term) + 7 * worst * term / 3
    best = int(np.flatnonzero(bounds <= bounds.min() * (1 + 1e-12))[-1])
    return problem.for_all_rows(Search(candidates[best], candidates, bounds, min(float(bounds[best]), worst)), kept)


def _integrated_error_bound(problem: BandwidthProblem) -> Search:
    """E∫(p̂ − p)² ≤ ∫G²/(nhᵈ) + h⁴σ⁴∫(Δp)²/4 at every n, for a window G of mass 1 and variance σ² on each axis.

    The unknown ∫(Δp)² is estimated as the mean of Δ²φ over all pairs, for a Gaussian φ of normal-reference width.
    """
    window, d, n = problem.window, problem.dim, problem.distinct.size
    if window.deviation is None:
        raise InvalidKernelError('The rule "bound" needs a window of finite variance. Use bandwidth="loo".')
    sample = problem.distinct.thinned(affordable_queries(problem.distinct.points[:10_000]), problem.random)
    pilot = math.sqrt(2) * (2 / (d + 4) / sample.size) ** (1 / (d + 6))
    sample = problem.standardised(sample)
    shares = sample.weights / sample.weights.sum()
    laplacians = (RADIUS**4 - 2 * (d + 2) * RADIUS**2 + d * (d + 2)) * sp.exp(-(RADIUS**2) / 2)
    pairs = shares @ Radial(laplacians, d, pilot).evaluator(problem.n_jobs).matvec(sample.points, sample.points, shares)
    log_bias = math.log(pairs * window.deviation**4) - (d + 4) * math.log(pilot) - d / 2 * math.log(2 * math.pi)
    return Search(math.exp((math.log(d / n) + window.log_roughness(d) - log_bias) / (d + 4)))


def scott(problem: BandwidthProblem) -> Search:
    """h = σ·n^(−1/(d+4)) for the Gaussian window. Another window is scaled to the same spread."""
    n = problem.distinct.size
    unbiased_deviation = (1 - 1 / max(n, 2)) ** -0.5
    return Search(unbiased_deviation * n ** (-1 / (problem.dim + 4)) / problem.window.spread)


def silverman(problem: BandwidthProblem) -> Search:
    """h = σ·(n(d+2)/4)^(−1/(d+4)), the best bandwidth for normal data."""
    return Search(scott(problem).bandwidth * ((problem.dim + 2) / 4) ** (-1 / (problem.dim + 4)))


RULES: dict[str, Callable[[BandwidthProblem], Search]] = {
    "loo": leave_one_out,
    "kfold": k_fold,
    "holdout": holdout,
    "bound": bound,
    "scott": scott,
    "silverman": silverman,
}
