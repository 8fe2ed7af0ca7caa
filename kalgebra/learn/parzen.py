"""Parzen windows: the density p(x) = Σ wᵢ G((x − xᵢ)/h) / hᵈ, the MAP classifier, and Nadaraya–Watson regression."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, DensityMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kalgebra.errors import DataError, ParameterError
from kalgebra.learn.bandwidth import BandwidthProblem, affordable_queries, is_replicated
from kalgebra.learn.decisions import Decisions, lead, outcomes
from kalgebra.learn.inputs import class_targets, real_targets, sample_weights, vectors
from kalgebra.learn.seeds import random_source
from kalgebra.learn.windows import LOG_UNDERFLOW, Frame, read_window, squared_distance
from kalgebra.numeric.threads import split
from kalgebra.options import real_number, whole_number
from kalgebra.solvers.held_out import Search
from kalgebra.solvers.parzen import LogExpansion, WindowExpansion
from kalgebra.solvers.samples import Sample, some_rows


class WindowEstimator(BaseEstimator):
    """What the estimators with a window and a bandwidth share. `ParzenDensity` describes the arguments."""

    expansion_: WindowExpansion

    def __init__(
        self,
        window: Any = None,
        bandwidth: Any = "loo",
        *,
        per_column: bool = False,
        cv: Any = 5,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.window = window
        self.bandwidth = bandwidth
        self.per_column = per_column
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit_window(self, rows: Sample, validation: Sample | None, class_factors: np.ndarray | None = None) -> None:
        self._window = read_window(self.window, rows.points.shape[1])
        self.window_ = self._window.kernel
        if validation is not None and not (isinstance(self.bandwidth, str) and self.bandwidth == "holdout"):
            raise ParameterError('A validation set is used only by bandwidth="holdout". Set that, or leave it out.')
        if isinstance(self.bandwidth, str):
            random = random_source(self.random_state)
            problem = BandwidthProblem(
                rows, self._window, bool(self.per_column), self.cv, validation, random, self.n_jobs, class_factors
            )
            self.bandwidth_search_, self.bandwidth_ = problem.solve(self.bandwidth)
        else:
            self.bandwidth_ = _given_bandwidth(self.bandwidth, rows.points.shape[1])
            self.bandwidth_search_ = Search(float(np.exp(np.log(self.bandwidth_).mean())))
        self._frame = Frame.of(self.bandwidth_, rows.points)

    def _log_expansion(self, points: np.ndarray, shares: np.ndarray, bounds: Any) -> LogExpansion:
        """The density of each group of points, times the sum of the group's shares."""
        window, bandwidth = self._window, self._frame.bandwidth
        log_volume = window.profile.log_mass(window.dim) + np.log(np.broadcast_to(self.bandwidth_, window.dim)).sum()
        return LogExpansion(
            window.log_at(bandwidth),
            self._frame.place(points),
            np.log(shares) - log_volume,
            n_jobs=self.n_jobs,
            reach=window.profile.support * bandwidth,
            bounds=np.asarray(bounds, np.int64),
        )

    def _queries(self, X: Any) -> np.ndarray:
        if not hasattr(self, "expansion_"):
            check_is_fitted(self, "expansion_")
        return self._frame.place(vectors(self, X, reset=False))

    def _log_sums(self, X: Any) -> np.ndarray:
        """The log density of each group of points, for an estimator with a `_log_expansion`."""
        queries = self._queries(X)
        expansion: Any = self.expansion_
        sums = expansion(queries)
        if self._window.may_underflow:
            lost = sums.max(axis=1) - expansion.coefficients.max() < LOG_UNDERFLOW
            for rows, logs in self._log_windows(queries, lost):
                sums[rows] = np.logaddexp.reduceat(
                    np.c_[logs + expansion.coefficients, np.full(len(rows), -np.inf)], expansion.bounds[:-1], axis=1
                )
            sums[:, np.diff(expansion.bounds) == 0] = -np.inf
        return sums

    def _log_windows(self, queries: np.ndarray, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Blocks of the wanted rows, each with log G between those queries and all the points."""
        rows, points = np.flatnonzero(wanted), self.expansion_.points
        for part in split(len(rows), max(1, 1_000_000 // len(points))):
            squares = squared_distance(self._window.dim).evaluator(self.n_jobs).gram(queries[rows[part]], points)
            yield rows[part], self._window.log(np.sqrt(squares) / self._frame.bandwidth)

    def _labelled(self, validation: Any) -> tuple[np.ndarray, Any]:
        if not (isinstance(validation, tuple | list) and len(validation) == 2):
            raise DataError("validation must be a pair (X, y).")
        return vectors(self, validation[0], reset=False), validation[1]


def _given_bandwidth(bandwidth: Any, dim: int) -> float | np.ndarray:
    if not np.iterable(bandwidth):
        return real_number("bandwidth", bandwidth.item() if isinstance(bandwidth, np.ndarray) else bandwidth)
    values = np.array([real_number("Each bandwidth", value) for value in bandwidth])
    if len(values) != dim:
        raise ParameterError(f"There are {len(values)} bandwidths for {dim} columns. Give one each, or one number.")
    return values


class ParzenDensity(DensityMixin, WindowEstimator):
    """p(x) = Σ wᵢ G((x − xᵢ)/h) / hᵈ, with the weights scaled to sum to 1 and the window G to integrate to 1.

    Parameters
    ----------
    window : a nonnegative, integrable function of ‖x − y‖, as a kernel, a formula or a name such as "epanechnikov".
        None and "gaussian" are the standard normal density.
    bandwidth : the length h; one for each column; or a rule: "loo", "kfold", "holdout", "bound", "scott", "silverman".
    per_column : whether a rule gives each column a bandwidth in proportion to its standard deviation.
    cv : for "kfold", a number of folds, a scikit-learn splitter or a list of splits.
    random_state : seeds the folds, and the choice of rows when a rule is given very many.
    n_jobs : threads; all cores by default.

    Attributes
    ----------
    bandwidth_ : a number, or one for each column.
    bandwidth_search_ : the `candidates` that the rule tried and their `losses`.
    window_ : the window as a kernel, at bandwidth 1 and before normalisation.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, validation: Any = None) -> Self:
        """`validation` holds the test rows for bandwidth="holdout"."""
        points = vectors(self, X, reset=True)
        rows = Sample.unlabelled(points, sample_weights(sample_weight, len(points)))
        if validation is not None:
            held_out = vectors(self, validation, reset=False)
            validation = Sample.unlabelled(held_out, np.ones(len(held_out)))
        self._fit_window(rows, validation)
        rows = rows.positive()
        self.expansion_ = self._log_expansion(rows.points, rows.weights / rows.weights.sum(), [0, len(rows)])
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """log p(x) for each row; −inf where no window reaches."""
        return self._log_sums(X)[:, 0]

    def score(self, X: Any, y: Any = None) -> float:
        """The log-likelihood Σ log p(x)."""
        return float(self.score_samples(X).sum())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> np.ndarray:
        """Rows drawn from p: a training point, plus a step of uniform direction whose length follows the window."""
        check_is_fitted(self, "expansion_")
        count, random = whole_number("n_samples", n_samples, least=0), random_source(random_state)
        points, dim = self.expansion_.points, self._window.dim
        centres = points[random.choice(len(points), count, p=softmax(self.expansion_.coefficients))]
        directions = random.standard_normal((count, dim))
        lengths = self._frame.bandwidth * self._window.profile.radius_quantiles(random.random_sample(count), dim)
        return self._frame.restore(centres + directions * (lengths / np.linalg.norm(directions, axis=1))[:, None])


class ParzenClassifier(ClassifierMixin, WindowEstimator):
    """The MAP rule: the class c with the largest P(c)·p(x | c), where p(x | c) is the Parzen density of its points.

    `predict` always gives a class, and `decide` says also whether to trust it. Where no window reaches, the
    posteriors are the priors. A bandwidth rule minimises the Brier score; see `ParzenDensity` for the other arguments.

    Parameters
    ----------
    priors : None for the classes' shares of the sample, "uniform", a mapping from labels, or one for each class.
    ambiguity : a row is "ambiguous" unless its best posterior leads the second by more than this.
    false_reject_rate : the share of ordinary rows that may be "distant". It sets the threshold on the density from
        the training rows, each one's density computed without it.
    min_log_density : that threshold itself, in place of a rate. With neither, only rows of density 0 are distant.

    Attributes
    ----------
    classes_, class_prior_, min_log_density_, bandwidth_, bandwidth_search_, window_
    """

    expansion_: LogExpansion

    def __init__(
        self,
        window: Any = None,
        bandwidth: Any = "loo",
        *,
        priors: Any = None,
        ambiguity: float = 0.0,
        false_reject_rate: float | None = None,
        min_log_density: float | None = None,
        per_column: bool = False,
        cv: Any = 5,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(window, bandwidth, per_column=per_column, cv=cv, random_state=random_state, n_jobs=n_jobs)
        self.priors = priors
        self.ambiguity = ambiguity
        self.false_reject_rate = false_reject_rate
        self.min_log_density = min_log_density

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """`validation` is the test set (X, y) for bandwidth="holdout"."""
        self._ambiguity()
        rate, self.min_log_density_ = self._distance_settings()
        points = vectors(self, X, reset=True)
        self.classes_, codes = class_targets(y, len(points), self)
        rows = Sample(points, sample_weights(sample_weight, len(points)), codes)
        totals = np.bincount(codes, rows.weights)
        self.class_prior_ = self._priors(totals)
        # The prior replaces the class's share of the sample. Multiplying the two would count it twice.
        unit_shares = np.divide(self.class_prior_, totals, out=np.zeros_like(totals), where=totals > 0)
        self._fit_window(rows, self._validation(validation), unit_shares * totals.sum())

        rows = rows[rows.weights * unit_shares[codes] > 0]
        left_out = np.ones(len(rows))
        if rate:
            rows, group = rows.merged()
            left_out = 1 / np.bincount(group) if is_replicated(rows, len(group)) else np.ones(len(rows))
        order = np.argsort(rows.targets, kind="stable")
        rows = rows[order]
        bounds = np.searchsorted(rows.targets, np.arange(len(self.classes_) + 1))
        shares = rows.weights * unit_shares[rows.targets]
        self.expansion_ = self._log_expansion(rows.points, shares, bounds)
        if rate:
            self.min_log_density_ = self._calibrate(rate, shares, left_out[order])
        return self

    def predict(self, X: Any) -> np.ndarray:
        posteriors = self.predict_proba(X)
        return self.classes_[posteriors.argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """P(class | x). It is 0 only for a class that is impossible, and not merely very unlikely."""
        logs = self.predict_log_proba(X)
        return np.maximum(np.exp(logs), np.where(np.isneginf(logs), 0, math.ulp(0)))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self._log_posteriors(self._log_sums(X))

    def score_samples(self, X: Any) -> np.ndarray:
        """log p(x) = log Σ P(c)·p(x | c)."""
        return logsumexp(self._log_sums(X), axis=1)

    def decide(self, X: Any) -> Decisions:
        """For each row its `label`, `posterior`, `margin`, `log_density` and `outcome`."""
        joint = self._log_sums(X)
        posteriors, log_density = np.exp(self._log_posteriors(joint)), logsumexp(joint, axis=1)
        margin = lead(posteriors)
        distant = (log_density < self.min_log_density_) | np.isneginf(log_density)
        # Rounding must not settle an exact tie.
        ambiguous = margin <= max(self._ambiguity(), 1e-12)
        label = self.classes_[posteriors.argmax(axis=1)]
        return Decisions(label, outcomes(ambiguous, distant), margin, posteriors.max(axis=1), log_density)

    def _log_posteriors(self, joint: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            unreached = np.isneginf(joint).all(axis=1, keepdims=True)
            return log_softmax(np.where(unreached, np.log(self.class_prior_), joint), axis=1)

    def _ambiguity(self) -> float:
        return real_number("ambiguity", self.ambiguity, 0, 1, closed="both")

    def _distance_settings(self) -> tuple[float, float]:
        if self.min_log_density is None:
            rate = 0 if self.false_reject_rate is None else self.false_reject_rate
            return real_number("false_reject_rate", rate, 0, 1, closed="left"), -math.inf
        if self.false_reject_rate is not None:
            raise ParameterError("false_reject_rate and min_log_density set the same threshold. Give only one.")
        return 0.0, real_number("min_log_density", self.min_log_density, -math.inf, closed="left")

    def _priors(self, totals: np.ndarray) -> np.ndarray:
        priors = self.priors
        if priors is None:
            return totals / totals.sum()
        if isinstance(priors, str) and priors == "uniform":
            return (totals > 0) / np.count_nonzero(totals)
        if isinstance(priors, Mapping):
            priors = [priors[label] for label in self.classes_ if label in priors]
        if isinstance(priors, str) or not np.iterable(priors) or len(list(priors)) != len(totals):
            raise ParameterError(f'priors must be None, "uniform", or one number for each of {self.classes_.tolist()}.')
        values = np.array([real_number("Each prior", prior, 0, 1, closed="both") for prior in priors])
        if not math.isclose(values.sum(), 1, rel_tol=1e-6):
            raise ParameterError(f"The priors sum to {values.sum():g}. Give priors that sum to 1.")
        if values[totals == 0].any():
            raise DataError("A class has a positive prior and no row of positive weight. Give it a prior of 0.")
        return values / values.sum()

    def _validation(self, validation: Any) -> Sample | None:
        if validation is None:
            return None
        points, y = self._labelled(validation)
        labels, positions = class_targets(y, len(points), self)
        codes = {label: code for code, label in enumerate(self.classes_.tolist())}
        if unknown := [label for label in labels.tolist() if label not in codes]:
            raise DataError(f"The validation set has labels that y lacks: {unknown}. Remove those rows.")
        return Sample(points, np.ones(len(points)), np.array([codes[label] for label in labels.tolist()])[positions])

    def _calibrate(self, rate: float, shares: np.ndarray, left_out: np.ndarray) -> float:
        """The quantile `rate` of the density at each point, once the part `left_out` of its own share is removed.

        A point's own window would raise its density far above that of a new row, and so would its copies.
        """
        expansion = self.expansion_
        if len(shares) == 1:
            return -math.inf
        count = max(affordable_queries(expansion.points), min(int(100 / rate), 20_000))
        rows = some_rows(len(shares), count, random_source(self.random_state))
        others = logsumexp(expansion(expansion.points[rows], leave_out=rows), axis=1)
        with np.errstate(divide="ignore"):
            own = expansion.coefficients + np.log1p(-left_out) + self._window.log(np.zeros(1))
            log_density = np.logaddexp(others, own[rows]) - np.log1p(-np.minimum(shares * left_out, 1 - 1e-16))[rows]
        return float(np.quantile(log_density, rate, weights=shares[rows], method="inverted_cdf"))


class NadarayaWatson(MultiOutputMixin, RegressorMixin, WindowEstimator):
    """f(x) = Σ wᵢyᵢ G((x − xᵢ)/h) / Σ wᵢ G((x − xᵢ)/h): the mean of the targets, weighted by nearness.

    Where no window reaches, f is the mean of all the targets. A bandwidth rule minimises the squared error; see
    `ParzenDensity` for the arguments and attributes.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """`validation` is the test set (X, y) for bandwidth="holdout"."""
        points = vectors(self, X, reset=True)
        targets = real_targets(y, len(points), self, multi_output=True)
        self._output_shape = targets.shape[1:]
        rows = Sample(points, sample_weights(sample_weight, len(points)), targets.reshape(len(points), -1))
        self._fit_window(rows, self._validation(validation))
        rows = rows.positive()
        shares = rows.weights / rows.weights.sum()
        self._mean = shares @ rows.targets
        self.expansion_ = WindowExpansion(
            self._window.at(self._frame.bandwidth),
            self._frame.place(rows.points),
            np.column_stack([shares[:, None] * (rows.targets - self._mean), shares]),
            n_jobs=self.n_jobs,
            reach=self._window.profile.support * self._frame.bandwidth,
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        queries = self._queries(X)
        sums = self.expansion_(queries)
        if math.isinf(self.expansion_.reach):
            for rows, logs in self._log_windows(queries, sums[:, -1] < 1e-200):
                # Scaling a row's largest window value to 1 leaves the ratio of its sums the same.
                logs -= np.nan_to_num(logs.max(axis=1, keepdims=True))
                sums[rows] = np.exp(logs) @ self.expansion_.coefficients
        deviations = np.divide(sums[:, :-1], sums[:, -1:], out=np.zeros_like(sums[:, :-1]), where=sums[:, -1:] > 0)
        return (self._mean + deviations).reshape(len(queries), *self._output_shape)

    def _validation(self, validation: Any) -> Sample | None:
        if validation is None:
            return None
        points, y = self._labelled(validation)
        targets = real_targets(y, len(points), self, multi_output=True)
        if targets.shape[1:] != self._output_shape:
            raise DataError(f"The validation targets have shape {targets.shape}. Give them the same columns as y.")
        return Sample(points, np.ones(len(points)), targets.reshape(len(points), -1))
