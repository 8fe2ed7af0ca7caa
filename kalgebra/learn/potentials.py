"""Sums of potentials f(x) = Σ cᵢ K(xᵢ, x), on any kernel: the signed vote, where cᵢ = yᵢ, and methods that learn c."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
import sympy as sp
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning

from kalgebra.errors import DataError
from kalgebra.kernels.evaluation import float_values
from kalgebra.learn.base import KernelEstimator
from kalgebra.learn.decisions import Votes, lead, outcomes, winners
from kalgebra.learn.inputs import class_targets, real_targets, sample_weights
from kalgebra.learn.parzen import ParzenClassifier
from kalgebra.learn.progress import progress_bar
from kalgebra.learn.seeds import random_source
from kalgebra.options import real_number, whole_number
from kalgebra.solvers.expansion import Expansion
from kalgebra.solvers.potentials import Correction, Potentials, correct_mistakes, correct_residuals, fit_potentials
from kalgebra.solvers.stopping import Patience, rehearsal_rows

_PATIENCE = 5


def _votes(codes: np.ndarray, classes: int) -> np.ndarray:
    """One column of signs for two classes, and one-hot rows otherwise."""
    return 2.0 * codes[:, None] - 1 if classes == 2 else (codes[:, None] == np.arange(classes)).astype(float)


class _VotingClassifier(ClassifierMixin, KernelEstimator):
    classes_: np.ndarray
    expansion_: Expansion

    def decision_function(self, X: Any) -> np.ndarray:
        """f(x), positive for `classes_[1]`; with more than two classes, one column for each."""
        points = self._points(X)
        scores = self.expansion_(points)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[winners(scores)]


class SignedVote(_VotingClassifier):
    """f(x) = Σ yᵢ K(xᵢ, x) with yᵢ = ±1: each point votes for its class, as strongly as it resembles x.

    With more than two classes each has its own sum, and the largest wins.

    Parameters
    ----------
    kernel : any kernel. It need not be PD, nor nonnegative. None is the Gaussian, with its width by leave-one-out.
    reject : `decide` calls a row "ambiguous" unless its margin |f(x)|, or the best sum less the second, exceeds this.
        A small margin may also mean that x is far from all the data; `ParzenClassifier` tells the two apart.
    """

    def __init__(self, kernel: Any = None, reject: float = 0.0, *, n_jobs: int | None = None) -> None:
        self.kernel = kernel
        self.reject = reject
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        real_number("reject", self.reject, closed="left")
        points = self._fit_points(X, sample_weight=sample_weight)
        self.classes_, codes = class_targets(y, len(points), self)
        weights = sample_weights(sample_weight, len(points))
        if self.kernel is None:
            bandwidth = ParzenClassifier(n_jobs=self.n_jobs).fit(points, codes, weights).bandwidth_
            if not 1e-150 < bandwidth < 1e150:
                raise DataError("The scale of X is too extreme for a Gaussian kernel. Rescale X.")
            self.kernel_ = self.kernel_.subs(gamma=0.5 / bandwidth**2)
        votes = weights[:, None] * _votes(codes, len(self.classes_))
        self.expansion_ = Expansion(self.kernel_, points[weights > 0], votes[weights > 0], n_jobs=self.n_jobs)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """f(x), positive for `classes_[1]`; with more than two classes, one column for each."""
        points = self._points(X)
        scores = self.expansion_(points)
        silent = np.flatnonzero(~scores.any(axis=1))
        if len(silent) and isinstance(self.kernel_.expr, sp.exp):
            # Far from the data every vote underflows. Logarithms tell who leads, and the least float records it.
            leaders = self._leaders(points[silent])
            scores[silent] = math.ulp(0) * _votes(leaders, len(self.classes_))
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def _leaders(self, queries: np.ndarray) -> np.ndarray:
        from kalgebra.numeric.evaluator import Evaluator

        kernel, points, votes = self.kernel_, self.expansion_.points, self.expansion_.coefficients
        exponent = Evaluator(kernel.expr.args[0], float_values(kernel), kernel.domain, self.n_jobs)
        with np.errstate(divide="ignore"):
            log_votes = np.log(np.maximum(np.hstack([-votes, votes]) if len(self.classes_) == 2 else votes, 0))
        return np.argmax([exponent.logsumexp(queries, points, column) for column in log_votes.T], axis=0)

    def decide(self, X: Any) -> Votes:
        """For each row its `label`, `margin` and `outcome`."""
        scores = self.decision_function(X)
        margin = np.abs(scores) if scores.ndim == 1 else lead(scores)
        ambiguous = margin <= max(real_number("reject", self.reject, closed="left"), math.ulp(0))
        return Votes(self.classes_[winners(scores)], outcomes(ambiguous), margin)


class _PotentialMethod(KernelEstimator):
    max_iter: int
    shuffle: bool
    random_state: Any
    n_jobs: int | None
    verbose: bool

    def _run(
        self,
        points: np.ndarray,
        targets: np.ndarray,
        correct: Correction,
        finished: Callable[[np.ndarray, float], bool],
        passes: int | None = None,
    ) -> Potentials:
        passes = passes or whole_number("max_iter", self.max_iter)
        random = random_source(self.random_state) if self.shuffle else None
        evaluator = self.kernel_.evaluator(self.n_jobs)
        with progress_bar(type(self).__name__, self.verbose) as report:
            found = fit_potentials(evaluator, points, targets, correct, finished, passes, random, report)
        self.n_iter_, self.converged_, self.errors_ = len(found.errors), found.converged, np.array(found.errors)
        return found

    def _keep(self, points: np.ndarray, coefficients: np.ndarray, intercept: float | np.ndarray = 0.0) -> None:
        self.support_ = np.flatnonzero(coefficients.any(axis=1))
        self.dual_coef_ = coefficients[:, 0] if coefficients.shape[1] == 1 else coefficients
        kept = coefficients[self.support_]
        self.expansion_ = Expansion(self.kernel_, points[self.support_], kept, intercept, self.n_jobs)


class PotentialClassifier(_VotingClassifier, _PotentialMethod):
    """The method of potentials, or kernel perceptron: f(x) = Σ cᵢ K(xᵢ, x), with cᵢ += yᵢ at each mistake.

    It stops after a pass without a mistake, which comes if the PD kernel separates the classes. Otherwise it warns
    after `max_iter` passes, and keeps the mean of c over all visits, which predicts far better than the last c.
    With more than two classes, a mistake adds 1 for the right class and takes 1 from its strongest rival.

    Attributes
    ----------
    dual_coef_ : c for each training row, with one column for each class if there are more than two.
    support_ : the rows whose c is not 0.
    errors_ : the share of mistakes in each pass.
    n_iter_, converged_, classes_, kernel_
    """

    def __init__(
        self,
        kernel: Any = None,
        *,
        max_iter: int = 100,
        shuffle: bool = True,
        random_state: Any = 0,
        allow_indefinite: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.allow_indefinite = allow_indefinite
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        points = self._fit_points(X, claim="pd")
        self.classes_, codes = class_targets(y, len(points), self)
        found = self._run(points, _votes(codes, len(self.classes_)), correct_mistakes, lambda _, error: error == 0)
        if not found.converged:
            warnings.warn(
                f"After {self.n_iter_} passes {found.errors[-1]:.1%} of the rows were still mistaken, so the "
                "coefficients were averaged. If the classes can be separated, raise max_iter or narrow the kernel.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self._keep(points, found.last if found.converged else found.average)
        return self


class PotentialRegressor(MultiOutputMixin, RegressorMixin, _PotentialMethod):
    """The method of potentials for real targets: f(x) = ȳ + Σ cᵢ K(xᵢ, x), with cᵢ += step·(yᵢ − f(xᵢ)) / K(xᵢ, xᵢ).

    It keeps the mean of c over the last pass. Endless passes would approach the interpolant, so stopping is what
    smooths.

    Parameters
    ----------
    step : the share of its residual that a visit removes, between 0 and 2.
    tol : passes stop when five of them gain less than this share of the error. None runs all `max_iter`.
    early_stopping : whether that error is measured on held-out rows. A rehearsal without a fifth of the rows then
        finds the best number of passes to run on all.

    Attributes
    ----------
    dual_coef_ : c for each training row.
    errors_ : the mean squared error met in each pass.
    intercept_, support_, n_iter_, converged_, kernel_
    """

    def __init__(
        self,
        kernel: Any = None,
        *,
        step: float = 0.5,
        tol: float | None = 1e-2,
        early_stopping: bool = True,
        max_iter: int = 100,
        shuffle: bool = True,
        random_state: Any = 0,
        allow_indefinite: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.step = step
        self.tol = tol
        self.early_stopping = early_stopping
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.allow_indefinite = allow_indefinite
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        step = real_number("step", self.step, 0, 2)
        tol = None if self.tol is None else real_number("tol", self.tol, closed="left")
        points = self._fit_points(X, claim="pd")
        targets = real_targets(y, len(points), self, multi_output=True)
        self._output_shape, self.intercept_ = targets.shape[1:], targets.mean(axis=0)
        centred = (targets - self.intercept_).reshape(len(points), -1)
        correct, patience = partial(correct_residuals, step=step), Patience(_PATIENCE, tol or 0.0)
        parts = rehearsal_rows(len(points), random_source(self.random_state)) if self.early_stopping else None
        if tol is None:
            found = self._run(points, centred, correct, lambda *_: False)
        elif parts is None:
            found = self._run(points, centred, correct, lambda _, error: patience.record(error))
        else:
            (train, test), evaluator = parts, self.kernel_.evaluator(self.n_jobs)

            def stalled(coefficients: np.ndarray, _: float) -> bool:
                predicted = evaluator.matvec(points[test], points[train], coefficients)
                return patience.record(float(np.square(predicted - centred[test]).mean()))

            self._run(points[train], centred[train], correct, stalled)
            found = self._run(points, centred, correct, lambda *_: False, patience.best + 1)
        self.converged_ = patience.stalled
        if tol is not None and not self.converged_:
            message = f"The error was still falling after {self.max_iter} passes. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self._keep(points, found.recent, self.intercept_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        points = self._points(X)
        return self.expansion_(points).reshape(len(points), *self._output_shape)
