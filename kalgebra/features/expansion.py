"""The series of a formula: sums, products and power series of kernels of finite rank."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy import S

from kalgebra.features.closure import WORK, Asymmetric, factorise
from kalgebra.features.series import Composition, Diverges, Exponential, Finite, Product, Series, Sum, t
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.monomials import Budget, is_polynomial
from kalgebra.symbolic.nodes import Component, Reduction, Total, at_column, d, diagonal, swap, x, y
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.separable import collect
from kalgebra.symbolic.separator import BOTH, NotSeparable, Separator, degrees, sides

_MOST_FACTORS = 1_000


def expand(kernel: Kernel) -> Series:
    """The series of a kernel of fixed dimension. Raises `Asymmetric` or one of `separable.FAILURES`.

    Where the formula has negative terms, orders count the degree in x, so that what must cancel does so in each order.
    """
    expr = kernel.bound.xreplace({d: sp.Integer(kernel.domain.min_dim)})
    series = _Expansion(kernel, by_degree=False).series(expr)
    return series if series.sign == 1 else _Expansion(kernel, by_degree=True).series(expr)


class _Expansion:
    def __init__(self, kernel: Kernel, by_degree: bool) -> None:
        self.kernel, self.by_degree = kernel, by_degree
        self.budget = Budget(2 * WORK)
        self.separator = Separator(kernel.domain, self.budget, known=kernel.free_ranges)

    def series(self, expr: sp.Expr) -> Series:
        if self._separates(expr):
            return self._finite(expr)
        if isinstance(expr, Reduction):
            columns = expr.columns or range(self.kernel.domain.min_dim)
            self.budget.spend(500 * len(columns))
            return self.series(type(expr).fold(*(at_column(expr.body, column) for column in columns)))
        if expr.is_Add:
            return Sum(expr, self._parts(expr.args, sp.Add))
        if expr.is_Mul:
            exponentials, others = sp.sift(expr.args, lambda factor: isinstance(factor, sp.exp), binary=True)
            if len(exponentials) > 1:
                others.append(sp.exp(sp.Add(*(factor.args[0] for factor in exponentials)), evaluate=False))
            parts = self._parts(others if len(exponentials) > 1 else expr.args, sp.Mul)
            return Product(expr, parts) if len(parts) > 1 else parts[0]
        if is_polynomial(expr) and expr.exp <= _MOST_FACTORS:
            return Product(expr, [self.series(expr.base)] * int(expr.exp))
        base, exponent = expr.as_base_exp()
        if not sides(base) and proves(base, ">", None, self.kernel.free_ranges):
            return self._exponential(expr, exponent * sp.log(base))
        if expr.is_Pow and not sides(exponent):
            scale, argument = self._near_one(base, expr)
            return Product(
                expr, [self._finite(scale**exponent), self._composition(expr, (1 - t) ** exponent, argument)]
            )
        if isinstance(expr, sp.log):
            scale, argument = self._near_one(expr.args[0], expr)
            series = Product(expr, [self._finite(S.NegativeOne), self._composition(-expr, -sp.log(1 - t), argument)])
            return series if scale == 1 else Sum(expr, [self._finite(sp.log(scale)), series])
        if isinstance(expr, sp.acos):
            return self.series(sp.pi / 2 - sp.asin(expr.args[0]))
        if (function := function_of(expr)) and function.series_radius is not None:
            return self._composition(expr, expr.func(t), self.series(expr.args[0]))
        raise NotSeparable(expr)

    def _composition(self, expr: sp.Expr, profile: sp.Expr, inner: Series) -> Series:
        """profile(inner), if its series converges on the whole domain. A PD argument is bounded by its diagonal."""
        series = Composition(expr, profile, inner)
        if series.reach is not S.Infinity:
            margin = series.reach - inner.sign * diagonal(inner.expr)
            if not (inner.sign and proves(margin, ">=", self.kernel.domain, self.kernel.free_ranges)):
                raise Diverges(expr)
        return series

    def _separates(self, expr: sp.Expr) -> bool:
        try:
            self.separator.expand(expr)
        except NotSeparable:
            return False
        return True

    def _parts(self, parts: Sequence[sp.Expr], join: type[sp.Expr]) -> list[Series]:
        """All that is of finite rank as one part, since its pieces may have either sign; then the others."""
        finite, others = sp.sift(parts, self._separates, binary=True)
        return [*([self._finite(join(*finite))] if finite else []), *map(self.series, others)]

    def _finite(self, expr: sp.Expr) -> Series:
        low, high = degrees(expr, x)
        if self.by_degree and low < high < sp.oo:
            graded = sp.sift(sp.Add.make_args(sp.expand(expr)), lambda term: degrees(term, x))
            if len(graded) > 1 and all(swap(sp.Add(*terms)) == sp.Add(*terms) for terms in graded.values()):
                return Sum(expr, [self._finite(sp.Add(*terms)) for _, terms in sorted(graded.items())])
        degree = int(low) if self.by_degree and low == high else 0
        return Finite(expr, factorise(expr, self.kernel, self.budget), self.kernel, degree)

    def _near_one(self, expr: sp.Expr, whole: sp.Expr) -> tuple[sp.Expr, Series]:
        """c > 0 and the series of a PD kernel k, with expr = c·(1 − k)."""
        scale, rest = expr.as_independent(x, y, as_Add=True)
        if proves(scale, ">", None, self.kernel.free_ranges) and (series := self.series(-rest / scale)).sign == 1:
            return scale, series
        raise NotSeparable(whole)

    def _exponential(self, expr: sp.Expr, exponent: sp.Expr) -> Series:
        # As a wave of the double angle, sin²(x − y) has features of constant length, whose series ends soonest.
        exponent = exponent.replace(_is_squared_wave, _double_angle)
        terms = sp.Add.make_args(sp.expand_mul(exponent, deep=False))
        finite, others = (sp.Add(*group) for group in sp.sift(terms, self._separates, binary=True))
        parts: list[Series] = [self._finite_exponential(finite)] if finite != 0 else []
        if others != 0:
            parts.append(Composition(sp.exp(others), sp.exp(t), self.series(others)))
        return Product(expr, parts) if len(parts) > 1 else parts[0]

    def _finite_exponential(self, exponent: sp.Expr) -> Series:
        """Split the exponent into h(x) + h(y), which is the row and column of the constant function, and the rest."""
        separation = collect(self.separator, self.separator.expand(exponent), with_constant=True)
        if not separation.is_symmetric:
            raise Asymmetric
        row = dict(separation.matrix.get(0, {}))
        shift = row.pop(0, S.Zero) / 2 + _as_totals(separation.combination(row), self.kernel)
        rest = sp.Add(
            *(
                value * separation.function(i) * swap(separation.function(j))
                for i, entries in separation.without_constant().items()
                for j, value in entries.items()
            )
        )
        if sides(rest) != BOTH:
            return self._finite(sp.exp(shift) * sp.exp(swap(shift)))
        rest = _as_totals(rest, self.kernel)
        return Exponential(
            sp.exp(exponent), shift, Finite(rest, factorise(rest, self.kernel, self.budget), self.kernel)
        )


def _is_squared_wave(node: sp.Basic) -> bool:
    return bool(node.is_Pow and node.exp == 2 and isinstance(node.base, sp.sin | sp.cos) and sides(node) == BOTH)


def _double_angle(square: sp.Pow) -> sp.Expr:
    return (1 + (1 if isinstance(square.base, sp.cos) else -1) * sp.cos(2 * square.base.args[0])) / 2


def _as_totals(expr: sp.Expr, kernel: Kernel) -> sp.Expr:
    """The same sum, with a term that repeats over all the coordinates written once, as in ‖x‖² or ⟨x, y⟩."""
    dim, terms = kernel.domain.min_dim, set(sp.Add.make_args(expr))
    totals = []
    for term in sp.Add.make_args(expr) if dim > 1 else ():
        body = term.xreplace({x[0]: x, y[0]: y})
        if {component.index for component in term.atoms(Component)} == {0} and term in terms:
            copies = {at_column(body, column) for column in range(dim)}
            if copies <= terms:
                terms -= copies
                totals.append(Total(body))
    return sp.Add(*totals, *terms)
