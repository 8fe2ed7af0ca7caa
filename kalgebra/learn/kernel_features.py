"""`KernelFeatures`: any feature map as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from kalgebra.errors import DomainError, FeatureMapError, LimitError, ParameterError
from kalgebra.features.conditional import ConditionalMap
from kalgebra.features.derive import InfiniteRank, feature_map, finite_map, fixed
from kalgebra.features.explicit import ExplicitMap
from kalgebra.features.fourier import fourier_features
from kalgebra.features.inputs import as_kernel, require_memory
from kalgebra.features.low_rank import DEFAULT_RANK, fit_low_rank
from kalgebra.features.maps import FeatureMap
from kalgebra.features.mercer import mercer_features
from kalgebra.learn.base import KernelEstimator
from kalgebra.learn.inputs import data_errors
from kalgebra.options import whole_number

METHODS = ("auto", "exact", "series", "fourier", "mercer", "low_rank", "cpd")
# With no n_components, "auto" takes an exact map of up to this many features.
_AUTO_EXACT = 2_000
_SERIES_TOLERANCE = 1e-6


class KernelFeatures(TransformerMixin, KernelEstimator):
    """X ↦ φ(X), with φ(X)φ(Y)ᵀ equal or close to K(X, Y), so that a linear model on φ is a kernel model.

    Parameters
    ----------
    kernel : a kernel, a formula, a catalogue name, or None for the Gaussian with gamma="scale".
    method : "exact" (finite rank), "series" (truncated), "fourier", "mercer", "low_rank", "cpd" (the features of the
        pair (φ, Q), whose signs are in `map_.signs`), or "auto": exact if that is small enough, and else low-rank.
    n_components : the number of Fourier features, or the most Mercer or low-rank ones; 100 by default.
    order : the last order kept by "series".
    tol : the error bound of "series" (1e-6 by default), or the share of the trace that "low_rank" may leave out.
    radius : the length of the points for which the bound of "series" holds; by default, the longest training point's.
    quasi : whether "fourier" draws from a Sobol' sequence.
    box : the box of "mercer", as pairs (low, high); by default the kernel's domain.
    max_samples : "low_rank" and "cpd" choose landmarks among this many random rows, which bounds the memory of `fit`.
        None takes every row.
    random_state : the seed.

    Attributes
    ----------
    map_ : the fitted feature map.
    n_components_ : its dimension.
    """

    def __init__(
        self,
        kernel: Any = None,
        method: str = "auto",
        n_components: int | None = None,
        *,
        order: int | None = None,
        tol: float | None = None,
        radius: float | None = None,
        quasi: bool = False,
        box: Any = None,
        max_samples: int | None = 50_000,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.method = method
        self.n_components = n_components
        self.order = order
        self.tol = tol
        self.radius = radius
        self.quasi = quasi
        self.box = box
        self.max_samples = max_samples
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        if not isinstance(self.method, str) or self.method not in METHODS:
            raise ParameterError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        for name in ("n_components", "max_samples"):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name))
        points = self._fit_points(X, claim="cpd" if self.method == "cpd" else "pd")
        with data_errors():
            seed = check_random_state(self.random_state).randint(2**31 - 1)
        phi = self._map(points, np.random.default_rng(seed))
        if isinstance(phi, ExplicitMap):
            phi.factorisation  # A map too large to build fails here, not in `transform`.  # noqa: B018
        self.map_, self.n_components_ = phi, phi.dim
        return self

    def _map(self, points: np.ndarray, rng: np.random.Generator) -> FeatureMap:
        width, size = points.shape[1], self.n_components or DEFAULT_RANK
        if self.method == "fourier":
            return fourier_features(as_kernel(self.kernel_, width), size, rng, self.quasi)
        if self.method == "mercer":
            return mercer_features(as_kernel(self.kernel_, width), size, self.box)
        if self.method == "exact":
            return self._exact(width)
        if self.method == "series" or (self.method == "auto" and self.order is not None):
            return self._series(points)
        try:
            phi = self._exact(width) if self.method != "low_rank" else None
            if phi and phi.dim <= (self.n_components or _AUTO_EXACT):
                return phi
        except (FeatureMapError, LimitError, DomainError):
            pass
        if self.max_samples is not None and len(points) > self.max_samples:
            points = points[np.sort(rng.choice(len(points), self.max_samples, replace=False))]
        rank = size if self.tol is None else self.n_components
        return (ConditionalMap if self.method == "cpd" else fit_low_rank)(self.kernel_, points, rank, self.tol, rng)

    def _exact(self, width: int) -> ExplicitMap:
        try:
            return finite_map(fixed(self.kernel_, width), conditional=self.method == "cpd")
        except InfiniteRank as error:
            raise FeatureMapError(f'{error} Use method="low_rank", "series" or "fourier".') from None

    def _series(self, points: np.ndarray) -> ExplicitMap:
        phi = feature_map(self.kernel_, points.shape[1])
        # A little more than the longest point, whose length is rounded.
        radius = (
            float(np.linalg.norm(points, axis=1).max()) * (1 + 1e-12) or 1.0 if self.radius is None else self.radius
        )
        tol = _SERIES_TOLERANCE if self.order is None and self.tol is None else self.tol
        return phi.truncate(self.order, tol, radius)

    def transform(self, X: Any) -> np.ndarray:
        """The features of X. Each row depends on no other, so large data can be taken in batches."""
        check_is_fitted(self, "map_")
        points = self._points(X)
        require_memory(len(points), self.n_components_)
        return self.map_.transform(points)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each feature's formula in the names of the columns, or names such as "lowrank0" where it has none."""
        check_is_fitted(self, "map_")
        columns = input_features
        if hasattr(self, "n_features_in_"):
            with data_errors():  # The public way to scikit-learn's checked or generated names of the input.
                columns = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        if isinstance(self.map_, ExplicitMap):
            return np.array(self.map_.named(self.kernel_.domain.names or columns), dtype=object)
        return np.array(self.map_.names, dtype=object)
