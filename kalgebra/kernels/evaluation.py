"""A kernel on users' data, through the numeric layer."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import sympy as sp
from numpy.typing import NDArray

from kalgebra.errors import DataError, ParameterError
from kalgebra.kernels.points import as_floats, as_pair
from kalgebra.symbolic.nodes import Point, Total, is_vector
from kalgebra.symbolic.requirements import Requirement, hidden_requirements, requirements

if TYPE_CHECKING:
    from kalgebra.kernels.kernel import Kernel
    from kalgebra.kernels.tree import Construction
    from kalgebra.numeric.evaluator import Evaluator


def float_values(kernel: Kernel) -> dict[sp.Symbol, float]:
    """The value of every parameter, all of which must be bound."""
    if free := [p.name for p in kernel.parameters if p.value is None]:
        raise ParameterError(f"{', '.join(free)} has no value in {kernel}. Give one, as in k.subs({free[0]}=1).")
    return {symbol: float(value) for symbol, value in kernel.values.items()}


@lru_cache(maxsize=256)
def _computed(tree: Construction) -> sp.Expr:
    """The flat formula, undefined wherever a part that cancelled is, as √(xy) is in √(xy)².

    Each such part adds a factor that is 1 or NaN. Where its argument is just 0, the formula takes its limit.
    """
    hidden = _signs(hidden_requirements(tree.flat, tree.guards))
    if not hidden:
        return tree.flat
    roots = ((sp.sqrt(s, evaluate=False), columns) for s, columns in hidden - _signs(requirements(tree.flat)))
    scalars = (Total(root, columns) if is_vector(root) else root for root, columns in roots)
    return sp.Mul(tree.flat, *(sp.sign(1 + root, evaluate=False) for root in scalars))


def _signs(needs: Iterable[Requirement]) -> set[tuple[sp.Expr, tuple[int, ...] | None]]:
    """What must not be negative, without its positive factors. A power's `base + max(0, exponent)` adds nothing."""
    return {
        (sp.Mul(*(factor for factor in sp.Mul.make_args(need.subject) if not factor.is_positive)), need.columns)
        for need in needs
        if need.relation != "!=" and need.subject.has(Point) and not need.subject.is_nonnegative
        if not (need.relation == ">" and need.subject.has(sp.Max))
    }


def evaluator(kernel: Kernel, n_jobs: int | None) -> Evaluator:
    from kalgebra.numeric.evaluator import Evaluator

    return Evaluator(_computed(kernel.tree), float_values(kernel), kernel.domain, n_jobs)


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
        self.function = lambdify(_computed(kernel.tree), float_values(kernel), kernel.domain)

    def __call__(self, X: Any, Y: Any = None) -> NDArray[Any]:
        return self.function(*as_pair(X, Y, self.domain))
