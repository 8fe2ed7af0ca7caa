"""What every estimator with a `kernel=` argument shares: its meanings, its parameters, and the validity gate."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data
from sympy import Expr, true

from kalgebra.errors import DataError, InvalidKernelError, KalgebraError, ParameterError
from kalgebra.kernels.build import kernel as build_kernel
from kalgebra.kernels.catalogue import CATALOGUE
from kalgebra.kernels.evaluation import float_values
from kalgebra.kernels.kernel import Kernel
from kalgebra.learn.inputs import data_errors, dense, sample_weights, vectors
from kalgebra.numeric.threads import split
from kalgebra.validity.check import quick_check
from kalgebra.validity.outcomes import Proved, Refuted

Claim = Literal["pd", "cpd"]

PREFIX = "kernel__"
GAMMA_RULES = ("scale", "auto")


@dataclass(frozen=True)
class GammaFromData:
    """A kernel whose gamma is set in `fit`: 1 / (d · variance) by the rule "scale", and 1 / d by "auto"."""

    kernel: Kernel
    rule: str = "scale"

    def resolve(self, points: np.ndarray, weights: np.ndarray) -> Kernel:
        if points.dtype == object:
            raise ParameterError(f'gamma="{self.rule}" needs numeric data. Give gamma a number.')
        mean, variance = 0.0, 1.0
        if self.rule == "scale":
            # Weighted, so that a weight of 2 is the same as a repeated row.
            with np.errstate(over="ignore", invalid="ignore"):
                mean = np.average(points.mean(axis=1), weights=weights)
                blocks = (points[rows] - mean for rows in split(len(points), 2**16 // points.shape[1] + 1))
                squares = np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])
                variance = np.average(squares, weights=weights) / points.shape[1]
            if not np.isfinite(variance):
                raise DataError("The variance of X overflows. Rescale X, for example with MaxAbsScaler.")
        is_constant = np.sqrt(variance) <= max(1e-15 * abs(mean), 1e-150)
        return self.kernel.subs(gamma=1.0 if is_constant else float(1 / (points.shape[1] * variance)))


def as_kernel(spec: Any) -> Kernel:
    """The kernel that a `kernel=` argument stands for, before anything is settled from the data."""
    meaning = _meaning(spec)
    return meaning.kernel if isinstance(meaning, GammaFromData) else meaning


def _meaning(spec: Any) -> Kernel | GammaFromData:
    if isinstance(spec, Kernel | GammaFromData):
        return spec
    if spec is None or isinstance(spec, str):
        return _read("rbf" if spec is None else spec)
    if isinstance(spec, Expr):
        return build_kernel(spec)
    raise ParameterError(
        f'kernel must be a kalgebra kernel, a formula such as "exp(-norm(x-y))" or a name such as "rbf", not {spec!r}.'
    )


@lru_cache(maxsize=128)
def _read(text: str) -> Kernel | GammaFromData:
    if text == "rbf":
        return GammaFromData(CATALOGUE["gaussian"]())
    if text == "poly":
        return GammaFromData(build_kernel("(gamma*dot(x,y) + coef0)^3", gamma=1, coef0=0))
    if text.isidentifier() and text not in CATALOGUE:
        raise ParameterError(
            f'No kernel is named "{text}". Give a formula in x and y, "rbf", "poly" or a name from `kalgebra list`.'
        )
    return build_kernel(text)


def _parameters(spec: Any) -> dict[str, Any]:
    meaning = _meaning(spec)
    if isinstance(meaning, GammaFromData):
        return {**meaning.kernel.params, "gamma": meaning.rule}
    return dict(meaning.params)


def _rebind(spec: Any, values: dict[str, Any]) -> Kernel | GammaFromData:
    gamma = {**_parameters(spec), **values}.get("gamma")
    if isinstance(gamma, str) and gamma in GAMMA_RULES:
        return GammaFromData(as_kernel(spec).subs(**{**values, "gamma": 1}), gamma)
    return as_kernel(spec).subs(**values)


def _holds_by_family(kernel: Kernel, claim: Claim) -> bool:
    """Whether a proof with the parameters left free covers these values. One check then serves a whole grid search."""
    if not kernel.parameters:
        return False
    outcome = getattr(quick_check(kernel.subs(dict.fromkeys(kernel.params))), claim)
    return isinstance(outcome, Proved) and all(c.subs(kernel.values) is true for c in outcome.proof.conditions)


class KernelEstimator(BaseEstimator):
    """An estimator whose `kernel` is a kernel, a formula, a catalogue name, "rbf", "poly" or None (the same as "rbf").

    Each parameter of the kernel is a parameter of the estimator, named like ``kernel__gamma``.
    """

    kernel: Any
    kernel_: Kernel

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        if not deep:
            return params
        try:
            return params | {PREFIX + name: value for name, value in _parameters(self.kernel).items()}
        except KalgebraError:
            # scikit-learn lists the parameters to print or set them; only `fit` may reject one.
            return params

    def set_params(self, **params: Any) -> Self:
        values = {name.removeprefix(PREFIX): params.pop(name) for name in list(params) if name.startswith(PREFIX)}
        super().set_params(**params)
        if values:
            self.kernel = _rebind(self.kernel, values)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit_points(self, X: Any, claim: Claim | None = None, sample_weight: Any = None) -> np.ndarray:
        """Settle `kernel_` on the training data, refuse it if `claim` is refuted, and give X as its points."""
        meaning = _meaning(self.kernel)
        kernel = as_kernel(meaning)
        X = self._validated(kernel, X, reset=True)
        kernel = kernel.resolve(X)
        points = kernel.points(X)
        if not len(points):
            raise DataError("X has 0 samples. Give at least one.")
        if isinstance(meaning, GammaFromData):
            kernel = GammaFromData(kernel, meaning.rule).resolve(points, sample_weights(sample_weight, len(points)))
        float_values(kernel)  # An unbound parameter is named before the check, which would try values for it.
        self.kernel_ = kernel
        if claim:
            self._require(claim)
        return points

    def _points(self, X: Any) -> np.ndarray:
        """X as points of the fitted kernel."""
        if not hasattr(self, "kernel_"):
            check_is_fitted(self, "kernel_")
        return self.kernel_.points(self._validated(self.kernel_, X, reset=False))

    def _validated(self, kernel: Kernel, X: Any, reset: bool) -> Any:
        domain = kernel.domain
        if domain.is_numeric and not domain.names:
            return vectors(self, X, reset, scalars=domain.dim == 1)
        if reset:
            for name in "n_features_in_", "feature_names_in_":
                self.__dict__.pop(name, None)
        # A kernel that reads columns by name finds them in any order, and among any others.
        if hasattr(X, "columns") and (reset or not domain.names):
            with data_errors():
                validate_data(self, X, reset=reset, skip_check_array=True)
        return dense(X)

    def _require(self, claim: Claim) -> None:
        """Raise if `kernel_` is refuted for the claim, unless `allow_indefinite` is set. "Unknown" passes."""
        if getattr(self, "allow_indefinite", False) or _holds_by_family(self.kernel_, claim):
            return
        result = quick_check(self.kernel_)
        if isinstance(getattr(result, claim), Refuted):
            raise InvalidKernelError(
                f"{type(self).__name__} needs a {claim.upper()} kernel.\n{result}\n"
                "Choose another kernel, or pass allow_indefinite=True to fit anyway."
            )
