"""RBF networks: f(x) = Σⱼ cⱼ exp(−‖x − mⱼ‖² / bⱼ) + c₀, with the centres, widths and weights all optimised."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kalgebra.learn.bandwidth import standard_deviations
from kalgebra.learn.inputs import class_targets, number, real_targets, vectors
from kalgebra.learn.progress import progress_bar
from kalgebra.learn.seeds import random_source
from kalgebra.learn.windows import GaussianUnits
from kalgebra.solvers.expansion import Expansion
from kalgebra.solvers.network import Objective, train
from kalgebra.solvers.samples import Sample

_MOST_CLUSTERED = 10_000


class _RBFNetwork(BaseEstimator):
    def __init__(
        self,
        n_centers: int = 20,
        *,
        alpha: float = 0.01,
        max_iter: int = 1000,
        tol: float = 1e-2,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_centers = n_centers
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _train(self, points: np.ndarray, targets: np.ndarray, codes: np.ndarray | None = None) -> np.ndarray:
        """Fit on data of total variance 1, so that the path of the optimiser does not depend on the units."""
        count, max_iter = (number(name, getattr(self, name), integer=True) for name in ("n_centers", "max_iter"))
        alpha, tol = (number(name, getattr(self, name), closed="left") for name in ("alpha", "tol"))
        self._centre = points.mean(axis=0)
        self._unit = float(np.hypot.reduce(standard_deviations(Sample.unlabelled(points, np.ones(len(points)))))) or 1.0
        points = (points - self._centre) / self._unit
        centres = _initial_centres(points, codes, count, random_source(self.random_state))
        objective = Objective(points, targets, len(centres), alpha, codes is not None, self.n_jobs)
        with progress_bar(type(self).__name__, self.verbose) as report:
            (centres, widths, weights), losses, converged = train(objective, centres, max_iter, tol, report)
        if not converged:
            message = f"The loss was still falling after {max_iter} iterations. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.n_iter_, self.converged_, self.loss_curve_ = max(len(losses) - 1, 1), converged, np.array(losses)
        self.centers_, self.widths_ = self._centre + self._unit * centres, self._unit * self._unit * widths
        units = np.column_stack([centres, widths])
        self.expansion_ = Expansion(GaussianUnits(points.shape[1]), units, weights[:-1], weights[-1], self.n_jobs)
        return weights

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "expansion_")
        points = (vectors(self, X, reset=False) - self._centre) / self._unit
        return self.expansion_(np.column_stack([points, np.ones(len(points))]))


def _initial_centres(
    points: np.ndarray, codes: np.ndarray | None, count: int, random: np.random.RandomState
) -> np.ndarray:
    """By k-means: within each class, if there are enough centres for each to have one."""
    if codes is not None and count > codes.max():
        sizes = np.bincount(codes)
        counts = 1 + np.diff(np.round(np.r_[0, np.cumsum(sizes)] / len(codes) * (count - len(sizes)))).astype(int)
        return np.vstack([_initial_centres(points[codes == c], None, share, random) for c, share in enumerate(counts)])
    distinct = Sample.unlabelled(points, np.ones(len(points))).thinned(max(_MOST_CLUSTERED, count), random).merged()[0]
    if len(distinct) <= count:
        return distinct.points
    return KMeans(count, n_init=1, random_state=random).fit(distinct.points, None, distinct.weights).cluster_centers_


class RBFNetworkClassifier(ClassifierMixin, _RBFNetwork):
    """P(class | x) = softmax of Σⱼ cⱼ exp(−‖x − mⱼ‖² / bⱼ) + c₀, with m, b and c optimised for cross-entropy.

    The centres start from k-means, and L-BFGS finds a local minimum.

    Parameters
    ----------
    n_centers : the number of units, at most that of the distinct rows.
    alpha : the penalty alpha·‖c‖²/2, added to the loss summed over the rows.
    max_iter, tol : training stops when ten iterations gain less than the share `tol` of the loss.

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
        weights = self._train(points, (codes[:, None] == np.arange(len(self.classes_))).astype(float), codes)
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
