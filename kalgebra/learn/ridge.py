"""Kernel ridge regression, and with a CPD kernel and its polynomial part, splines."""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np
import sympy as sp
from sklearn.base import MultiOutputMixin, RegressorMixin

from kalgebra import limits
from kalgebra.errors import InvalidKernelError, KalgebraError, LimitError, ParameterError
from kalgebra.kernels.build import kernel as build_kernel
from kalgebra.kernels.kernel import Kernel
from kalgebra.learn.base import KernelEstimator
from kalgebra.learn.inputs import real_targets, sample_weights
from kalgebra.numeric.threads import single_threaded_blas, thread_count
from kalgebra.options import real_number, whole_number
from kalgebra.solvers.expansion import Expansion
from kalgebra.solvers.ridge import RidgeSystem
from kalgebra.solvers.samples import Sample
from kalgebra.symbolic.nodes import Total, x, y
from kalgebra.validity.check import quick_check
from kalgebra.validity.windows import RADIUS, radial_profile

_HIGHEST_SPLINE_DEGREE = 3
_THREADED_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Monomials:
    """The monomials up to a degree, in coordinates scaled to the data so that they are well conditioned."""

    degree: int | None
    centre: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0

    @classmethod
    def on(cls, points: np.ndarray, degree: int | None) -> Self:
        if not degree:
            return cls(degree)
        if points.dtype == object:
            raise ParameterError("A polynomial part of degree 1 or more needs numeric data. Use polynomial_degree=0.")
        count = math.comb(points.shape[1] + degree, degree)
        if count > limits.RIDGE_MONOMIALS:
            raise LimitError(
                f"The polynomial part has {count:,} terms; the limit is {limits.RIDGE_MONOMIALS:,}. Lower its degree."
            )
        low, high = points.min(axis=0), points.max(axis=0)
        return cls(degree, (low + high) / 2, np.where(high > low, (high - low) / 2, 1))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        if not self.degree:
            return np.ones((len(points), 0 if self.degree is None else 1))
        # Products of `degree` of the columns 1, x₀, x₁, … are all the monomials.
        columns = np.column_stack([np.ones(len(points)), (points - self.centre) / self.scale])
        choices = np.array(list(combinations_with_replacement(range(columns.shape[1]), self.degree)))
        return reduce(np.multiply, (columns[:, choice] for choice in choices.T))


@lru_cache(maxsize=128)
def spline_degree(kernel: Kernel, dim: int) -> int | None:
    """The degree of the polynomial part that a radial kernel f(‖x − y‖²) needs, if it is 1 or more and can be found.

    By Micchelli's theorem degree m − 1 is enough if (−1)ᵐf⁽ᵐ⁾ is completely monotone. That derivative may be infinite
    at 0, so it is tested a little away from 0, and `fit` confirms the answer on the data.
    """
    square = sp.Symbol("s", positive=True)
    try:
        profile = radial_profile(kernel, dim).expr.subs(RADIUS, sp.sqrt(square))
        if profile.is_polynomial(square):
            return None
        for degree in range(1, _HIGHEST_SPLINE_DEGREE + 1):
            derivative = sp.factor_terms((-1) ** (degree + 1) * profile.diff(square, degree + 1))
            shifted = derivative.subs(square, Total((x - y) ** 2) + sp.Rational(1, 1000))
            if quick_check(build_kernel(shifted)).verdict == "pd":
                return degree
    except KalgebraError:
        pass  # The kernel is not radial, or its derivative is no formula.
    return None


class KernelRidge(MultiOutputMixin, RegressorMixin, KernelEstimator):
    """f(x) = Σ cᵢ K(xᵢ, x) + p(x), minimising Σ wᵢ (yᵢ − f(xᵢ))² + alpha·cᵀKc. The polynomial p is not penalised.

    With the kernel ‖x − y‖³ this is the cubic spline, and with ‖x − y‖²·log‖x − y‖ the thin-plate spline.

    Parameters
    ----------
    kernel : a PD kernel, or one that is CPD for the polynomial part. None is the Gaussian with gamma="scale".
    alpha : the penalty, where 0 interpolates; "loo" for the one with the least leave-one-out error; or candidates.
    polynomial_degree : the degree of p, or None for no p. "auto" is the least that the kernel needs: None if it is
        PD, 0 (an intercept) if it is CPD, and 1 for cubic and thin-plate splines.

    Attributes
    ----------
    dual_coef_, X_fit_ : c, and the training points.
    intercept_ : p(0).
    alpha_ : the penalty used.
    alphas_, loo_errors_ : the penalties tried and their mean squared leave-one-out errors; empty if alpha is a number.
    polynomial_degree_, kernel_
    """

    def __init__(
        self,
        kernel: Any = None,
        alpha: Any = 1.0,
        *,
        polynomial_degree: int | str | None = "auto",
        allow_indefinite: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.polynomial_degree = polynomial_degree
        self.allow_indefinite = allow_indefinite
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        alpha = self._alpha()
        points = self._fit_points(X, sample_weight=sample_weight)
        if len(points) > limits.RIDGE_ROWS:
            raise LimitError(
                f"KernelRidge solves an n × n system, and takes at most {limits.RIDGE_ROWS:,} rows, not "
                f"{len(points):,}. Use SVR, or KernelFeatures followed by scikit-learn's Ridge."
            )
        targets = real_targets(y, len(points), self, multi_output=True)
        weights = sample_weights(sample_weight, len(points))
        self.polynomial_degree_ = degree = self._degree(points.shape[1])

        rows = Sample(points, weights, targets.reshape(len(points), -1)).positive()
        # Copies of a row would predict each other, and drive the leave-one-out penalty to 0.
        rows, group = (rows, np.arange(len(rows))) if points.dtype == object else rows.merged()
        self._monomials = Monomials.on(rows.points, degree)
        gram = self.kernel_.evaluator(self.n_jobs).gram(rows.points)
        # NumPy and SciPy each bring a pool of BLAS threads, and on a small system the two only get in each other's way.
        is_serial = len(rows) < _THREADED_ROWS or thread_count(self.n_jobs) == 1
        with single_threaded_blas() if is_serial else nullcontext():
            system = RidgeSystem(gram, self._monomials(rows.points), rows.targets, rows.weights)
            if degree and not (self.allow_indefinite or self._is_proved("cpd") or system.is_positive()):
                raise InvalidKernelError(
                    f"{self.kernel_} is not CPD for a polynomial part of degree {degree}: on these points cᵀKc is "
                    "negative for coefficients that cancel it. Change the kernel's sign, or raise polynomial_degree."
                )
            self._choose_alpha(system, alpha)
            dual, polynomial = (part.reshape(len(part), *targets.shape[1:]) for part in system.solve(self.alpha_))

        self.X_fit_, self._polynomial = points, polynomial
        self.dual_coef_ = np.zeros(targets.shape)
        self.dual_coef_[weights > 0] = (dual[group].T * (weights[weights > 0] / rows.weights[group])).T
        self.intercept_ = (self._monomials(np.zeros((1, points.shape[1]))) @ polynomial)[0]
        self.expansion_ = Expansion(self.kernel_, rows.points, dual, n_jobs=self.n_jobs)
        return self

    def predict(self, X: Any) -> np.ndarray:
        points = self._points(X)
        return self.expansion_(points) + self._monomials(points) @ self._polynomial

    def _alpha(self) -> float | np.ndarray | None:
        """One penalty, the candidates, or None to search."""
        if isinstance(self.alpha, str):
            if self.alpha != "loo":
                raise ParameterError(f'alpha must be a number, a list of candidates or "loo", not {self.alpha!r}.')
            return None
        if np.iterable(self.alpha) and (candidates := list(self.alpha)):
            return np.array([real_number("Each alpha", alpha, closed="left") for alpha in candidates])
        return real_number("alpha", self.alpha, closed="left")

    def _choose_alpha(self, system: RidgeSystem, alpha: float | np.ndarray | None) -> None:
        if isinstance(alpha, float):
            self.alpha_, self.alphas_, self.loo_errors_ = alpha, np.empty(0), np.empty(0)
            return
        self.alphas_, self.loo_errors_ = system.search() if alpha is None else (alpha, system.leave_one_out(alpha))
        self.alpha_ = float(self.alphas_[self.loo_errors_.argmin()])

    def _degree(self, dim: int) -> int | None:
        """The degree of the polynomial part, once the kernel has passed the gate for it."""
        degree: Any = self.polynomial_degree
        if isinstance(degree, str) and degree == "auto":
            result = quick_check(self.kernel_)
            if result.cpd.status == "refuted":
                degree = spline_degree(self.kernel_, dim)
                if degree is None:
                    try:
                        self._require("cpd")
                    except InvalidKernelError as error:
                        raise InvalidKernelError(f"{error} If it is a spline kernel, give polynomial_degree.") from None
                return degree
            needs_intercept = result.pd.status == "refuted" or (self._is_proved("cpd") and not self._is_proved("pd"))
            return 0 if needs_intercept else None
        if degree is not None:
            degree = whole_number('polynomial_degree, unless "auto" or None,', degree, least=0)
        if not degree:
            self._require("pd" if degree is None else "cpd")
        return degree

    def _is_proved(self, claim: str) -> bool:
        return getattr(quick_check(self.kernel_), claim).status == "proved"
