"""RBF networks: f(x) = Σⱼ cⱼ exp(−‖x − mⱼ‖² / bⱼ) + c₀, with the centres, widths and weights all optimised."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kalgebra.learn.bandwidth import standard_deviations
from kalgebra.learn.inputs import class_targets, real_targets, vectors
from kalgebra.learn.progress import progress_bar
from kalgebra.learn.seeds import random_source
from kalgebra.learn.windows import GaussianUnits
from kalgebra.numeric.threads import single_threaded_blas
from kalgebra.options import real_number, whole_number
from kalgebra.solvers.expansion import Expansion
from kalgebra.solvers.network import Objective, select_units, train
from kalgebra.solvers.samples import Sample
from kalgebra.solvers.stopping import Patience, rehearsal_rows

_START_ROWS = 3_000
_PATIENCE = 10


class _RBFNetwork(BaseEstimator):
    def __init__(
        self,
        n_centers: int = 20,
        *,
        alpha: float = 0.01,
        max_iter: int = 1000,
        tol: float = 1e-2,
        early_stopping: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_centers = n_centers
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol
        self.early_stopping = early_stopping
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _train(self, points: np.ndarray, targets: np.ndarray, classes: bool = False) -> np.ndarray:
        """Fit on data of total variance 1, so that the path of the optimiser does not depend on the units."""
        max_iter, tol = whole_number("max_iter", self.max_iter), real_number("tol", self.tol, closed="left")
        self._centre = points.mean(axis=0)
        self._unit = float(np.hypot.reduce(standard_deviations(Sample.unlabelled(points, np.ones(len(points)))))) or 1.0
        points = (points - self._centre) / self._unit
        rows, random = Sample(points, np.ones(len(points)), targets), random_source(self.random_state)
        with progress_bar(type(self).__name__, self.verbose) as report:
            enough = self._rehearse(rows, classes, max_iter, tol, random, report) if self.early_stopping else None
            patience = Patience(_PATIENCE, tol)

            def finished(vector: np.ndarray, loss: float) -> bool:
                report(len(patience.losses) / (enough or max_iter))
                return patience.record(loss) or (enough is not None and len(patience.losses) > enough)

            (centres, widths, weights), losses, converged = train(
                *self._start(rows, classes, random), max_iter, finished
            )
        if not converged:
            message = f"The loss was still falling after {max_iter} iterations. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.n_iter_, self.converged_, self.loss_curve_ = max(len(losses) - 1, 1), converged, np.array(losses)
        self.centers_, self.widths_ = self._centre + self._unit * centres, self._unit * self._unit * widths
        units = np.column_stack([centres, widths])
        self.expansion_ = Expansion(GaussianUnits(points.shape[1]), units, weights[:-1], weights[-1], self.n_jobs)
        return weights

    def _rehearse(
        self,
        rows: Sample,
        classes: bool,
        max_iter: int,
        tol: float,
        random: np.random.RandomState,
        report: Callable[[float], None],
    ) -> int | None:
        """The number of iterations after which the loss on held-out rows rises, if it does."""
        if (parts := rehearsal_rows(len(rows), random)) is None:
            return None
        objective, start = self._start(rows[parts[0]], classes, random)
        test, patience = rows[parts[1]], Patience(3 * _PATIENCE, tol)

        def finished(vector: np.ndarray, loss: float) -> bool:
            report(len(patience.losses) / max_iter)
            return patience.record(objective.tested(vector, test.points, test.targets))

        train(objective, start, max_iter, finished)
        # A rise within the noise of so few rows shows no overfitting, and is no reason to stop the real fit early.
        losses = np.array(patience.losses)
        last_good = int(np.flatnonzero(losses <= losses.min() * (1 + 0.5 / np.sqrt(len(test))))[-1])
        return max(last_good, 1) if last_good < len(losses) - 1 else None

    def _start(self, rows: Sample, classes: bool, random: np.random.RandomState) -> tuple[Objective, np.ndarray]:
        """The objective, and units to start from, chosen among more k-means centres than are wanted."""
        count, alpha = whole_number("n_centers", self.n_centers), real_number("alpha", self.alpha, closed="left")
        some = rows.thinned(max(_START_ROWS, 5 * count), random)
        centres, candidates = np.unique(some.points, axis=0), 2 * count + 30
        with single_threaded_blas():
            if len(centres) > candidates:
                means = KMeans(candidates, init="random", n_init=1, max_iter=10, random_state=random)
                centres = means.fit(centres).cluster_centers_
            centres, widths = select_units(some.points, some.targets, centres, count, alpha)
        objective = Objective(rows.points, rows.targets, len(centres), alpha, classes, self.n_jobs)
        return objective, objective.pack(centres, widths)

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "expansion_")
        points = (vectors(self, X, reset=False) - self._centre) / self._unit
        return self.expansion_(np.column_stack([points, np.ones(len(points))]))


class RBFNetworkClassifier(ClassifierMixin, _RBFNetwork):
    """P(class | x) = softmax of Σⱼ cⱼ exp(−‖x − mⱼ‖² / bⱼ) + c₀, with m, b and c optimised for cross-entropy.

    The units start as the most useful of many k-means centres, and L-BFGS finds a local minimum.

    Parameters
    ----------
    n_centers : the number of units, at most that of the distinct rows.
    alpha : the penalty alpha·‖c‖²/2, added to the loss summed over the rows.
    max_iter, tol : training stops when ten iterations gain less than the share `tol` of the loss.
    early_stopping : whether to stop sooner where a rehearsal, with a fifth of the rows held out, began to overfit.

    Attributes
    ----------
    centers_ : m, one row for each unit.
    widths_ : b, which are squared lengths.
    coef_, intercept_ : c, one row for each class, and c₀.
    loss_curve_, n_iter_, converged_, classes_
    """

    def fit(self, X: Any, y: Any) -> Self:
        points = vectors(self, X, reset=True)
        self.classes_, codes = class_targets(y, len(points), self)
        weights = self._train(points, (codes[:, None] == np.arange(len(self.classes_))).astype(float), classes=True)
        self.coef_, self.intercept_ = weights[:-1].T, weights[-1]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._outputs(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        posteriors = self.predict_proba(X)
        return self.classes_[posteriors.argmax(axis=1)]


class RBFNetworkRegressor(MultiOutputMixin, RegressorMixin, _RBFNetwork):
    """f(x) = Σⱼ cⱼ exp(−‖x − mⱼ‖² / bⱼ) + c₀, with m, b and c optimised for squared error.

    The arguments and attributes are those of `RBFNetworkClassifier`; `coef_` has one row for each output, or is a
    vector if y is.
    """

    def fit(self, X: Any, y: Any) -> Self:
        points = vectors(self, X, reset=True)
        targets = real_targets(y, len(points), self, multi_output=True)
        mean, scale = targets.mean(axis=0), float(np.sqrt(targets.var(axis=0).mean())) or 1.0
        weights = scale * self._train(points, ((targets - mean) / scale).reshape(len(points), -1))
        weights = weights.reshape(len(weights), *targets.shape[1:])
        self.coef_, self.intercept_ = weights[:-1].T, weights[-1] + mean
        self.expansion_.coefficients, self.expansion_.intercept = weights[:-1], self.intercept_
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._outputs(X)
