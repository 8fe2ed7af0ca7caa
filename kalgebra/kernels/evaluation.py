"""A kernel on users' data, through the numeric layer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import sympy as sp
from numpy.typing import NDArray

from kalgebra.errors import DataError, ParameterError
from kalgebra.kernels.points import as_floats, as_pair

if TYPE_CHECKING:
    from kalgebra.kernels.kernel import Kernel
    from kalgebra.numeric.evaluator import Evaluator


def float_values(kernel: Kernel) -> dict[sp.Symbol, float]:
    """The value of every parameter, all of which must be bound."""
    if free := [p.name for p in kernel.parameters if p.value is None]:
        raise ParameterError(f"{', '.join(free)} has no value in {kernel}. Give one, as in k.subs({free[0]}=1).")
    return {symbol: float(value) for symbol, value in kernel.values.items()}


def evaluator(kernel: Kernel, n_jobs: int | None) -> Evaluator:
    from kalgebra.numeric.evaluator import Evaluator

    return Evaluator(kernel.expr, float_values(kernel), kernel.domain, n_jobs)


def matvec(kernel: Kernel, X: Any, Y: Any, w: Any) -> NDArray[Any]:
    left, right = as_pair(X, Y, kernel.domain)
    right = left if right is None else right
    weights = as_floats(w, "w")
    if weights.ndim not in (1, 2) or len(weights) != len(right):
        raise DataError(
            f"w has shape {weights.shape}, but needs one entry, or one row, for each of {len(right)} points."
        )
    return kernel.evaluator().matvec(left, right, weights)


class Lambdified:
    """(X, Y) -> Gram matrix in plain NumPy. Unlike a closure, it can be pickled."""

    def __init__(self, kernel: Kernel) -> None:
        from kalgebra.numeric.reference import lambdify

        self.domain = kernel.domain
        self.function = lambdify(kernel.expr, float_values(kernel), kernel.domain)

    def __call__(self, X: Any, Y: Any = None) -> NDArray[Any]:
        return self.function(*as_pair(X, Y, self.domain))
