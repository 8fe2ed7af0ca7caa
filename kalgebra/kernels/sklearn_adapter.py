"""A kernel as one of scikit-learn's Gaussian-process kernels, which its estimators hand whole matrices."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.gaussian_process import kernels

from kalgebra.errors import DomainError, ParameterError
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.leaves import unknown_parameter
from kalgebra.kernels.parameters import Parameter
from kalgebra.kernels.search_space import Axis, default_axis, given_axis
from kalgebra.numeric.evaluator import Evaluator
from kalgebra.symbolic.derivatives import derivative
from kalgebra.symbolic.nodes import Point, pull_back, x

Array = NDArray[np.float64]


class SklearnKernel(kernels.Kernel):
    """K(x, y) with mutable parameters, and ∂K/∂θ derived by SymPy.

    Each parameter `p` is a hyperparameter, read and set as `p`, with bounds `p_bounds`: a pair, or "fixed".
    Its entry in `theta` is log|p| if the bounds exclude 0, as in scikit-learn, and p itself if they do not.
    `kernel` is always the immutable kernel at the current values.
    """

    def __init__(self, kernel: Kernel, parameter_bounds: Mapping[str, Any] | None = None) -> None:
        self.kernel = kernel
        self.parameter_bounds = parameter_bounds

    def __call__(self, X: Any, Y: Any = None, eval_gradient: bool = False) -> Any:
        if not eval_gradient:
            return self.kernel(X, Y)
        if Y is not None:
            raise ParameterError("The gradient can only be evaluated when Y is None.")
        points = self.kernel.points(X)
        try:
            return self.kernel(points), self._gradient(points)
        except DomainError as error:
            advice = "If an optimiser chose these values, narrow its bounds: set_params(NAME_bounds=(low, high))."
            raise DomainError(f"With {self.kernel.params}, {error} {advice}") from None

    def _gradient(self, points: NDArray[Any]) -> Array:
        axes = self._axes()
        values = {p.symbol: _value(p) for p in self.kernel.parameters}
        gradient = np.empty((len(points), len(points), len(axes)))
        for index, (p, axis) in enumerate(axes.items()):
            slope = Evaluator(derivative(self.kernel.expr, p.symbol), values, self.kernel.domain)
            gradient[..., index] = slope.gram(points) * axis.slope(values[p.symbol])
        return gradient

    def diag(self, X: Any) -> Array:
        return self.kernel.diag(X)

    def is_stationary(self) -> bool:
        if not self.kernel.domain.is_numeric:
            return False
        moved = pull_back(self.kernel.expr, x + Point("shift", real=True))
        return bool(sp.expand_mul(moved) == sp.expand_mul(self.kernel.expr))

    @property
    def requires_vector_input(self) -> bool:
        return self.kernel.domain.is_numeric and not self.kernel.domain.names

    @property
    def hyperparameters(self) -> list[kernels.Hyperparameter]:
        return [kernels.Hyperparameter(p.name, "numeric", self._bounds(p)) for p in self.kernel.parameters]

    @property
    def theta(self) -> Array:
        return np.array([axis.theta(_value(p)) for p, axis in self._axes().items()])

    @theta.setter
    def theta(self, theta: ArrayLike) -> None:
        axes, coordinates = self._axes(), np.ravel(theta).tolist()
        if len(coordinates) != len(axes):
            raise ParameterError(f"theta needs {len(axes)} entries, one for each free hyperparameter, not {theta!r}.")
        # Not `subs`: it works powers of the values out exactly, and those at the bounds have thousands of digits.
        new = {p: p.bound_to(axes[p].value(t)) for p, t in zip(axes, coordinates, strict=True)}
        self.kernel = replace(self.kernel, parameters=tuple(new.get(p, p) for p in self.kernel.parameters))
        # Default bounds depend on the value. An optimiser must keep the ones, and the scale, that it started with.
        before = {p.name: axis for p, axis in axes.items()}
        moved = (p.name for p in self.kernel.parameters if p.name in before and self._default(p) != before[p.name])
        if pinned := {name: (before[name].low, before[name].high) for name in moved}:
            self.parameter_bounds = {**pinned, **(self.parameter_bounds or {})}

    @property
    def bounds(self) -> Array:
        return np.array([axis.theta_bounds for axis in self._axes().values()])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = {"kernel": self.kernel, "parameter_bounds": self.parameter_bounds}
        if not deep:
            return own
        bounds = {f"{p.name}_bounds": self._bounds(p) for p in self.kernel.parameters if p.value is not None}
        return {**self.kernel.params, **bounds, **own}

    def set_params(self, **params: Any) -> SklearnKernel:
        kernel = params.pop("kernel", self.kernel)
        bounds = params.pop("parameter_bounds", self.parameter_bounds)
        for name in kernel.params:
            if f"{name}_bounds" in params and f"{name}_bounds" not in kernel.params:
                bounds = {**(bounds or {}), name: params.pop(f"{name}_bounds")}
        self.kernel, self.parameter_bounds = kernel.subs(params), bounds
        return self

    def __getattr__(self, name: str) -> Any:
        # Unpickling asks for attributes before `kernel` is set.
        if "kernel" in vars(self) and name.removesuffix("_bounds") in self.kernel.params:
            return self.get_params().get(name)
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}.")

    def __setattr__(self, name: str, value: Any) -> None:
        is_own = name in ("kernel", "parameter_bounds") or hasattr(type(self), name) or "kernel" not in vars(self)
        if is_own or name.removesuffix("_bounds") not in self.kernel.params:
            super().__setattr__(name, value)
        else:
            self.set_params(**{name: value})

    def __repr__(self) -> str:
        return f"SklearnKernel({self.kernel})"

    def _axes(self) -> dict[Parameter, Axis]:
        """The parameters that an optimiser may move."""
        for name in (self.parameter_bounds or {}).keys() - self.kernel.params.keys():
            raise unknown_parameter(name, list(self.kernel.params))
        return {p: axis for p in self.kernel.parameters if (axis := self._axis(p))}

    def _axis(self, parameter: Parameter) -> Axis | None:
        given = (self.parameter_bounds or {}).get(parameter.name)
        if given is None:
            return self._default(parameter)
        if isinstance(given, str) and given == "fixed":
            return None
        if self._default(parameter) is None:
            raise ParameterError(f'SymPy has no derivative of {self.kernel} in {parameter.name}. Leave it "fixed".')
        return given_axis(parameter, _value(parameter), given)

    def _default(self, parameter: Parameter) -> Axis | None:
        if derivative(self.kernel.expr, parameter.symbol) is None:
            return None
        return default_axis(parameter, _value(parameter), self.kernel)

    def _bounds(self, parameter: Parameter) -> str | tuple[float, float]:
        axis = self._axis(parameter)
        return "fixed" if axis is None else (axis.low, axis.high)


def _value(parameter: Parameter) -> float:
    if parameter.value is None:
        raise ParameterError(f"{parameter.name} has no value. Give it one with set_params({parameter.name}=...).")
    return float(parameter.value)
