"""Support vector machines for any conditionally positive definite kernel, as formulations of one dual problem."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from kalgebra.errors import DataError, ParameterError
from kalgebra.learn.base import KernelEstimator, as_kernel
from kalgebra.learn.decisions import Votes, outcomes
from kalgebra.learn.inputs import class_targets, real_targets, sample_weights
from kalgebra.learn.progress import progress_bar
from kalgebra.numeric.threads import split
from kalgebra.options import real_number, whole_number
from kalgebra.solvers.dual import Settings, solve
from kalgebra.solvers.expansion import Expansion, PairwiseExpansion
from kalgebra.solvers.matrices import KernelMatrix
from kalgebra.solvers.pairs import solve_pairs, tally
from kalgebra.solvers.problem import Problem, one_class, regression

if TYPE_CHECKING:
    from kalgebra.features.primal import Primal

# Pairwise decisions held at once while predicting.
_DECISIONS_PER_BATCH = 2**22


class SupportVectorMachine(KernelEstimator):
    """What the three machines share: the solver's settings, and the fitted attributes."""

    tol: float
    cache_size: float
    max_iter: int
    n_jobs: int | None
    verbose: bool
    expansion_: Expansion

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "expansion_")

    @property
    def support_vectors_(self) -> np.ndarray:
        return self.expansion_.points

    @property
    def dual_coef_(self) -> np.ndarray:
        return np.atleast_2d(self.expansion_.coefficients.T)

    @property
    def intercept_(self) -> np.ndarray:
        return np.atleast_1d(self.expansion_.intercept)

    def primal(self) -> "Primal":
        """f(x) = w·φ(x) + b for a kernel of finite rank: its `weights`, its `features` φ and its `formula` in x."""
        from kalgebra.features.primal import primal

        check_is_fitted(self)
        return primal(self.kernel_, self.expansion_.points, self.expansion_.weights, self.expansion_.intercept)

    @property
    def coef_(self) -> np.ndarray:
        """w in f(x) = w·x + b, with a row for each pair of classes. Only the linear kernel has it."""
        if self.kernel_.bound != as_kernel("linear").bound:
            raise AttributeError("coef_ exists only for the linear kernel. For another of finite rank, see primal().")
        return np.atleast_2d(self.expansion_.weights.T @ self.expansion_.points)

    def _start(self, X: Any, sample_weight: Any) -> tuple[Settings, np.ndarray, np.ndarray]:
        """The checked settings, the training points and their weights."""
        # A fit that fails or is interrupted must not leave the old expansion beside the new kernel.
        self.__dict__.pop("expansion_", None)
        is_unlimited = self.max_iter is None or self.max_iter == -1
        settings = Settings(
            real_number("tol", self.tol),
            None if is_unlimited else whole_number("max_iter", self.max_iter),
            real_number("cache_size", self.cache_size) * 2**20,
        )
        points = self._fit_points(X, "cpd", sample_weight)
        self.shape_fit_ = points.shape
        return settings, points, sample_weights(sample_weight, len(points))

    def _matrix(self, points: np.ndarray, rows: np.ndarray) -> KernelMatrix:
        return KernelMatrix.of(self.kernel_.evaluator(self.n_jobs), points[rows])

    def _fit_single(self, points: np.ndarray, rows: np.ndarray, problem: Problem, settings: Settings) -> None:
        """Solve one problem on these rows of the points."""
        with progress_bar(type(self).__name__, self.verbose) as report:
            solution = solve(self._matrix(points, rows), problem, settings, report)
        kept = np.flatnonzero(solution.coefficients)
        self.support_ = rows[kept].astype(np.int32)
        self.n_support_ = np.array([len(kept)], dtype=np.int32)
        self.n_iter_: int | np.ndarray = solution.iterations
        self.dual_objective_: float | np.ndarray = solution.objective
        self.expansion_ = Expansion(
            self.kernel_, points[self.support_], solution.coefficients[kept], solution.intercept, self.n_jobs
        )
        self._note_convergence([solution.failure] if solution.failure else [])

    def _note_convergence(self, failures: Sequence[str], problems: int = 1) -> None:
        self.fit_status_ = int(bool(failures))
        if failures:
            where = f" for {len(failures)} of {problems} pairs of classes" if problems > 1 else ""
            message = f"{type(self).__name__} did not converge to tol={self.tol}{where}: {failures[0]}."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _points(self, X: Any) -> np.ndarray:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return super()._points(X)

    def _values(self, X: Any) -> np.ndarray:
        points = self._points(X)
        return self.expansion_(points)


class SVC(ClassifierMixin, SupportVectorMachine):
    """f(x) = Σ yᵢαᵢ K(xᵢ, x) + b, where α maximises Σαᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ) with 0 ≤ αᵢ ≤ C and Σyᵢαᵢ = 0.

    Several classes are fitted one against one, and vote. Settings and fitted attributes are scikit-learn's, and also:

    kernel: a CPD kernel, a formula or a name. The default is the Gaussian kernel with gamma="scale".
    reject: `decide` calls a row ambiguous if its margin is less than this.
    allow_indefinite: fit even if the kernel is refuted.
    n_jobs: threads; None is every core.
    verbose: show a progress bar.
    """

    def __init__(
        self,
        kernel: Any = None,
        *,
        C: float = 1.0,
        class_weight: Mapping[Any, float] | str | None = None,
        reject: float = 0.0,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        allow_indefinite: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.reject = reject
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.allow_indefinite = allow_indefinite
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit with the bound C · class weight · sample weight on each αᵢ. A row of weight 0 is as if absent."""
        C = real_number("C", self.C, closed="right")
        real_number("reject", self.reject, closed="left")
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise ParameterError(f'decision_function_shape is "ovr" or "ovo", not {self.decision_function_shape!r}.')
        settings, points, weights = self._start(X, sample_weight)
        classes, codes = class_targets(y, len(points), self)
        class_weights = _class_weights(self.class_weight, classes, np.bincount(codes, weights))
        weights = weights * class_weights[codes]
        counts = np.bincount(codes[weights > 0], minlength=len(classes))
        self.classes_, self.class_weight_ = classes[counts > 0], class_weights[counts > 0]
        if len(self.classes_) < 2:
            raise DataError(f"SVC needs two classes or more with positive weight; got {len(self.classes_)} class.")

        rows = np.argsort(codes, kind="stable")
        rows = rows[weights[rows] > 0]
        bounds = np.concatenate([[0], np.cumsum(counts[counts > 0])])
        with progress_bar("SVC", self.verbose) as report:
            solved = solve_pairs(self._matrix(points, rows), bounds, C * weights[rows], settings, report)

        coefficients, intercepts = solved.coefficients, solved.intercepts
        kept = np.flatnonzero(coefficients.any(axis=0))
        bounds = np.searchsorted(kept, bounds)
        self.support_, self.n_support_ = rows[kept].astype(np.int32), np.diff(bounds).astype(np.int32)
        self.n_iter_, self.dual_objective_, vectors = solved.iterations, solved.objectives, points[self.support_]
        if len(intercepts) == 1:
            # With two classes, scikit-learn makes the second one positive.
            self.expansion_ = Expansion(self.kernel_, vectors, -coefficients[0, kept], -intercepts[0], self.n_jobs)
        else:
            self.expansion_ = PairwiseExpansion(
                self.kernel_, vectors, coefficients.T[kept], intercepts, self.n_jobs, bounds=bounds
            )
        self._note_convergence(solved.failures, len(intercepts))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """f(x) for two classes. For more: each class's votes plus a tie-breaker ("ovr"), or f for each pair ("ovo")."""
        points = self._points(X)
        if len(self.classes_) == 2 or self.decision_function_shape == "ovo":
            return self.expansion_(points)
        return self._contest(points, break_ties=True)[0]

    def predict(self, X: Any) -> np.ndarray:
        """The class with most votes. It never rejects; `decide` does."""
        scores, _ = self._contest(self._points(X), self.break_ties)
        return self.classes_[scores.argmax(axis=1)]

    def decide(self, X: Any) -> Votes:
        """The class of each row, and whether it beats every other class by `reject` at least."""
        reject = real_number("reject", self.reject, closed="left")
        scores, margins = self._contest(self._points(X), self.break_ties)
        winners = scores.argmax(axis=1)
        margin = margins[np.arange(len(winners)), winners]
        return Votes(label=self.classes_[winners], outcome=outcomes(margin < reject), margin=margin)

    def _contest(self, points: np.ndarray, break_ties: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each class's score, and its least decision against another class."""
        count = len(self.classes_)
        scores, margins = np.empty((len(points), count)), np.empty((len(points), count))
        for rows in split(len(points), math.ceil(_DECISIONS_PER_BATCH / count**2)):
            decisions = self.expansion_(points[rows])
            decisions = -decisions[:, None] if count == 2 else np.ascontiguousarray(decisions)
            scores[rows], totals, margins[rows] = tally(decisions, count)
            if break_ties:
                scores[rows] += totals / (3 * (np.abs(totals) + 1))  # Within ±1/3, so it never outweighs a vote.
        return scores, margins


class SVR(RegressorMixin, SupportVectorMachine):
    """f(x) = Σ cᵢ K(xᵢ, x) + b that minimises ½‖f‖² + C Σ max(0, |yᵢ − f(xᵢ)| − ε). Other settings are as in `SVC`."""

    def __init__(
        self,
        kernel: Any = None,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        allow_indefinite: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.allow_indefinite = allow_indefinite
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        C, epsilon = real_number("C", self.C, closed="right"), real_number("epsilon", self.epsilon, closed="left")
        settings, points, weights = self._start(X, sample_weight)
        targets, rows = real_targets(y, len(points), self), np.flatnonzero(weights)
        self._fit_single(points, rows, regression(targets[rows], C * weights[rows], epsilon), settings)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._values(X)


class OneClassSVM(OutlierMixin, SupportVectorMachine):
    """f(x) = Σ αᵢ K(xᵢ, x) − ρ, where α minimises ½ αᵀKα with 0 ≤ αᵢ ≤ 1 and Σαᵢ = νn. Outliers have f < 0.

    ν is an upper bound on the share of training outliers, and a lower bound on the share of support vectors. Other
    settings are as in `SVC`.
    """

    def __init__(
        self,
        kernel: Any = None,
        *,
        nu: float = 0.5,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        allow_indefinite: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.nu = nu
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.allow_indefinite = allow_indefinite
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        nu = real_number("nu", self.nu, high=1, closed="right")
        settings, points, weights = self._start(X, sample_weight)
        rows = np.flatnonzero(weights)
        self._fit_single(points, rows, one_class(weights[rows], nu), settings)
        # Free vectors lie on the boundary. This keeps rounding from deciding their side.
        self.expansion_.intercept += 1e-10 * np.abs(self.expansion_.intercept)
        return self

    @property
    def offset_(self) -> np.ndarray:
        return -self.intercept_

    def decision_function(self, X: Any) -> np.ndarray:
        return self._values(X)

    def score_samples(self, X: Any) -> np.ndarray:
        """Σ αᵢ K(xᵢ, x), which is lower for more unusual rows."""
        return self._values(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """1 for an inlier, and −1 for an outlier."""
        return np.where(self._values(X) >= 0, 1, -1)


def _class_weights(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The factor of C for each class, whose rows weigh `totals` together."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.divide(totals[totals > 0].mean(), totals, out=np.zeros(len(totals)), where=totals > 0)
    if not isinstance(class_weight, Mapping):
        raise ParameterError(f'class_weight is None, "balanced" or a dict from class to weight, not {class_weight!r}.')
    labels = classes.tolist()
    # A fold may lack a class that has a weight; but with a class left unweighted too, a typing error is likelier.
    strangers = [label for label in class_weight if label not in labels]
    if strangers and any(label not in class_weight for label in labels):
        raise ParameterError(f"class_weight names {strangers}, but the classes are {labels}.")
    return np.array([real_number(f"class_weight[{c!r}]", class_weight.get(c, 1), closed="left") for c in labels])
