"""`Kernel`: a construction, a domain and parameter values."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from kalgebra.errors import FormulaError, ParameterError
from kalgebra.kernels.leaves import unknown_parameter
from kalgebra.kernels.parameters import Parameter, Params, Value
from kalgebra.kernels.tree import Construction, Sum, Times
from kalgebra.symbolic.building import substitute
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.printing import to_latex, to_text, to_unicode
from kalgebra.symbolic.requirements import Requirement, hidden_requirements, requirements

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from kalgebra.kernels.sklearn_adapter import SklearnKernel
    from kalgebra.numeric.evaluator import Evaluator

_OPERANDS = (numbers.Real, Decimal, sp.Expr)


@dataclass(frozen=True, repr=False, eq=False)
class Kernel:
    """A function K(x, y) on a domain. Immutable: every operation returns a new kernel.

    Make one with `kalgebra.kernel`, from the catalogue, or from others by arithmetic.
    """

    tree: Construction
    domain: Domain
    parameters: tuple[Parameter, ...] = ()

    # NumPy scalars and SymPy expressions must leave `3 * k` to the kernel.
    __array_ufunc__ = None
    _op_priority = 100.0

    @property
    def expr(self) -> sp.Expr:
        """The whole construction as one formula, with the parameters as symbols."""
        return self.tree.flat

    @cached_property
    def params(self) -> Mapping[str, Any]:
        """The parameters' values by name. A free parameter maps to its symbol."""
        return Params(self.parameters)

    @cached_property
    def values(self) -> Mapping[sp.Symbol, sp.Expr]:
        """The exact value of each bound parameter."""
        return {p.symbol: p.value for p in self.parameters if p.value is not None}

    @property
    def free_ranges(self) -> dict[sp.Symbol, sp.Interval]:
        """The range of each parameter that has no value."""
        return {p.symbol: p.range.as_set() for p in self.parameters if p.value is None}

    @cached_property
    def bound(self) -> sp.Expr:
        """`expr` with the bound parameters replaced by their exact values."""
        return self.bind(self.expr)

    def bind(self, expr: sp.Basic) -> sp.Expr:
        """Replace this kernel's bound parameters in a part of its formula."""
        try:
            return substitute(expr, self.values)
        except FormulaError as error:
            raise ParameterError(f"{self} is not defined. {error} Choose other values.") from None

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        """What must hold on the domain for every part of the construction to be real and finite."""
        hidden = hidden_requirements(self.bound, map(self.bind, self.tree.guards))
        return (*requirements(self.bound), *hidden)

    def subs(self, values: Mapping[Any, Value] | None = None, /, **named: Value) -> Kernel:
        """Give parameters new values. None frees one; a SymPy expression ties it to other parameters."""
        from kalgebra.kernels.closure import rebind

        given = {str(name): value for name, value in (values or {}).items()} | named
        known = [p.name for p in self.parameters]
        for name in given.keys() - set(known):
            raise unknown_parameter(name, known)
        return rebind(self, given) if given else self

    def restricted(self, domain: str | Domain) -> Kernel:
        """The same formula on the part of its domain that lies in `domain`."""
        from kalgebra.kernels.closure import assemble
        from kalgebra.symbolic.domains import parse_domain

        return assemble(self.tree, self.domain & parse_domain(domain), self.parameters)

    def _combine(self, node: type[Construction], left: Any, right: Any) -> Kernel:
        from kalgebra.kernels.closure import pointwise

        valid = all(isinstance(operand, (Kernel, *_OPERANDS)) for operand in (left, right))
        return pointwise(node, left, right) if valid else NotImplemented

    def __add__(self, other: Any) -> Kernel:
        return self._combine(Sum, self, other)

    def __radd__(self, other: Any) -> Kernel:
        # The built-in sum() starts from 0.
        return self if type(other) is int and other == 0 else self._combine(Sum, other, self)

    def __mul__(self, other: Any) -> Kernel:
        return self._combine(Times, self, other)

    def __rmul__(self, other: Any) -> Kernel:
        return self._combine(Times, other, self)

    def __neg__(self) -> Kernel:
        return -1 * self

    def __sub__(self, other: Any) -> Kernel:
        return self + -other

    def __rsub__(self, other: Any) -> Kernel:
        return other + -self

    def __truediv__(self, other: Any) -> Kernel:
        from kalgebra.kernels.closure import lift

        return self * lift(other) ** -1 if isinstance(other, (Kernel, *_OPERANDS)) else NotImplemented

    def __rtruediv__(self, other: Any) -> Kernel:
        return other * self**-1

    def __pow__(self, exponent: Any) -> Kernel:
        from kalgebra.kernels.closure import power

        return power(self, exponent) if isinstance(exponent, _OPERANDS) else NotImplemented

    def on(self, columns: Sequence[int] | Sequence[str] | int | str | slice) -> Kernel:
        """K(x[columns], y[columns]), by position from 0, or by name in a data frame."""
        from kalgebra.kernels.columns import select

        return select(self, columns)

    def normalized(self) -> Kernel:
        """K(x, y) / √(K(x, x)·K(y, y)), whose diagonal is 1."""
        from kalgebra.kernels.closure import normalize

        return normalize(self)

    def compose(self, f: Any, domain: str | Domain | None = None) -> Kernel:
        """K(f(x), f(y)) on `domain`.

        `f` is a formula in x ("log(x)" acts on each coordinate), a list of scalar formulas, a matrix, or a Python
        function that builds one of these from the symbol x.
        """
        from kalgebra.kernels.closure import compose

        return compose(self, f, domain)

    def centered(self, z: Any = None) -> Kernel:
        """K(x, y) − K(x, z) − K(z, y) + K(z, z), which is PD exactly when K is CPD. By default z is the origin."""
        from kalgebra.kernels.closure import center

        return center(self, z)

    def points(self, X: Any) -> NDArray[Any]:
        """X, checked, as an (n, columns) array: float64, or objects for labels, strings, graphs and sets."""
        from kalgebra.kernels.points import as_points

        return as_points(X, self.domain)

    def resolve(self, X: Any) -> Kernel:
        """Settle what depends on training data: the pivots of an intermediate matching kernel."""
        if self.domain.is_numeric:
            return self
        from kalgebra.kernels.pivots import fit_pivots

        return fit_pivots(self, self.points(X))

    def evaluator(self, n_jobs: int | None = None) -> Evaluator:
        """The compiled form, which works on arrays from `points`."""
        from kalgebra.kernels.evaluation import evaluator

        return evaluator(self, n_jobs)

    def __call__(self, X: Any, Y: Any = None) -> NDArray[Any]:
        """The Gram matrix K(X[i], Y[j]). Each row of X is a point; a flat array lists points of dimension 1."""
        from kalgebra.kernels.points import as_pair

        return self.evaluator().gram(*as_pair(X, Y, self.domain))

    def diag(self, X: Any) -> NDArray[Any]:
        """K(X[i], X[i])."""
        return self.evaluator().diag(self.points(X))

    def matvec(self, X: Any, Y: Any, w: Any) -> NDArray[Any]:
        """`k(X, Y) @ w`, without forming the matrix."""
        from kalgebra.kernels.evaluation import matvec

        return matvec(self, X, Y, w)

    def lambdify(self) -> Callable[..., NDArray[Any]]:
        """A plain NumPy function (X, Y) -> Gram matrix."""
        from kalgebra.kernels.evaluation import Lambdified

        return Lambdified(self)

    def to_sklearn(self) -> SklearnKernel:
        """A mutable adapter for scikit-learn's own estimators."""
        from kalgebra.kernels.sklearn_adapter import SklearnKernel

        return SklearnKernel(self)

    def to_json(self) -> str:
        """The stored form, which `kalgebra.from_json` reads."""
        from kalgebra.kernels.storage import to_json

        return to_json(self)

    def _written(self, show: Callable[[sp.Basic], str], where: str, comma: str) -> str:
        values = comma.join(f"{show(symbol)} = {show(value)}" for symbol, value in self._shown_values)
        return show(self.expr) + (where + values if values else "")

    @property
    def _shown_values(self) -> list[tuple[sp.Symbol, sp.Expr]]:
        present = self.expr.free_symbols
        return [(symbol, value) for symbol, value in self.values.items() if symbol in present]

    def __str__(self) -> str:
        return self._written(to_text, " where ", ", ")

    def to_unicode(self) -> str:
        return self._written(to_unicode, " where ", ", ")

    def to_latex(self) -> str:
        return self._written(to_latex, r" \quad \text{where } ", r",\ ")

    def __repr__(self) -> str:
        return f"kernel({str(self)!r}, domain={str(self.domain)!r})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_latex_(self) -> str:
        from kalgebra.symbolic.domain_printing import domain_latex

        return rf"$\displaystyle K(x, y) = {self.to_latex()} \quad \text{{on }} {domain_latex(self.domain)}$"

    @cached_property
    def _key(self) -> tuple[Any, ...]:
        return self.tree, self.domain, frozenset(self.parameters)

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, Kernel) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.tree, self.domain, self.parameters)

    def __deepcopy__(self, memo: Any) -> Kernel:
        return self
