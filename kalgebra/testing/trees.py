"""A Hypothesis strategy for random kernels, built with the closure operations."""

from __future__ import annotations

import operator
from typing import Literal

from hypothesis import strategies as st

from kalgebra.errors import ParameterError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.closure import cosh, exp
from kalgebra.kernels.kernel import Kernel
from kalgebra.options import whole_number

# Each formula has one parameter, a > 0.
_BOUNDED = (
    "exp(-a*norm(x-y)^2)",
    "exp(-a*norm(x-y))",
    "exp(-a*norm1(x-y))",
    "1/(1 + a*norm(x-y)^2)",
    "(1 + a*norm(x-y))*exp(-a*norm(x-y))",
    "cos(a*(x[0] - y[0]))",
)
_FINITE_RANK = ("a*dot(x,y)", "a + dot(x,y)", "(a + x[0])*(a + y[0])", "a*sin(x[0])*sin(y[0])")
_CONDITIONAL = ("-a*norm(x-y)", "-a*norm(x-y)^2", "-a*norm(x-y)^(3/2)", "-a*norm1(x-y)", "-log(1 + a*norm(x-y)^2)")
_INVALID = ("exp(-a*norm(x-y)^3)", "tanh(a*dot(x,y) + 1)", "max(0, 1 - a*norm(x-y)^2)", "a*norm(x-y)", "-a*dot(x,y)")
_MAPS = ("2*x", "x + 1", "tanh(x)", "sin(x)")
_NUMBERS = st.sampled_from([1, 2, 0.5, 0.25, 3])


def kernel_trees(
    dim: int | None = None, max_leaves: int = 4, valid: Literal["pd", "cpd", "any"] = "pd"
) -> st.SearchStrategy[Kernel]:
    """Kernels on R^dim (R^d by default), made of sums, scalings, products, powers, exp, cosh and maps.

    By construction they are PD, or CPD, as `valid` says. "any" adds invalid leaves and differences, so that its
    kernels may or may not be valid. exp and cosh are taken of bounded leaves alone, to keep the values in range.
    """
    if valid not in ("pd", "cpd", "any"):
        raise ParameterError(f'valid is "pd", "cpd" or "any", not {valid!r}.')
    domain = "R^d" if dim is None else f"R^{whole_number('dim', dim)}"
    whole_number("max_leaves", max_leaves)

    def leaves(*formulas: str) -> st.SearchStrategy[Kernel]:
        return st.builds(lambda formula, a: kernel(formula, domain, a=a), st.sampled_from(formulas), _NUMBERS)

    def linear(parts: st.SearchStrategy[Kernel]) -> st.SearchStrategy[Kernel]:
        """The operations that keep a kernel CPD."""
        return st.one_of(
            st.builds(operator.add, parts, parts),
            st.builds(operator.mul, _NUMBERS, parts),
            st.builds(lambda part, f: part.compose(f, domain), parts, st.sampled_from(_MAPS)),
        )

    def closed(parts: st.SearchStrategy[Kernel]) -> st.SearchStrategy[Kernel]:
        return linear(parts) | st.builds(operator.mul, parts, parts) | parts.map(lambda part: part**2)

    def unchecked(parts: st.SearchStrategy[Kernel]) -> st.SearchStrategy[Kernel]:
        return closed(parts) | st.builds(operator.sub, parts, parts)

    bounded, conditional = leaves(*_BOUNDED), leaves(*_CONDITIONAL)
    positive = st.one_of(
        leaves(*_BOUNDED, *_FINITE_RANK),
        leaves(*_FINITE_RANK),
        (bounded | conditional).map(exp),
        bounded.map(cosh),
        leaves("a + dot(x,y)").map(Kernel.normalized),
    )
    if valid == "pd":
        return st.recursive(positive, closed, max_leaves=max_leaves)
    if valid == "cpd":
        parts = conditional | st.recursive(positive, closed, max_leaves=min(2, max_leaves))
        return st.recursive(parts, linear, max_leaves=max(1, max_leaves // 2))
    return st.recursive(st.one_of(positive, conditional, leaves(*_INVALID)), unchecked, max_leaves=max_leaves)
