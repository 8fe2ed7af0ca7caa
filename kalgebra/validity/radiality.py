"""Rewrite a formula in x and y as a function of r = ‖x − y‖, however the distance is spelled."""

from __future__ import annotations

import sympy as sp

from kalgebra.symbolic.nodes import Comparison, Product, Reduction, Total, d, in_coordinates, x, y

RADIUS = sp.Symbol("r", nonnegative=True)

_WRITTEN_OUT = 64  # the most columns in which a formula is written out coordinate by coordinate
_EXPANDED_DEGREE = 8


def in_radius(expr: sp.Expr, dim: int | None) -> sp.Expr | None:
    """G with expr = G(‖x − y‖) in dimension `dim` (in every dimension, if None), or None if none is found."""
    if expr.has(Comparison):
        return None
    found = _from_inner_products(expr if dim is None else expr.xreplace({d: sp.Integer(dim)}), dim)
    if found is None and dim is not None and dim <= _WRITTEN_OUT:
        return _from_coordinates(expr, dim)
    return found


def _from_inner_products(expr: sp.Expr, dim: int | None) -> sp.Expr | None:
    """Put ⟨x, x⟩ = r² + 2⟨x, y⟩ − ⟨y, y⟩, and see whether the other two inner products cancel."""
    xy, yy = sp.Dummy(real=True), sp.Dummy(real=True)
    totals = {(2, 0): RADIUS**2 + 2 * xy - yy, (1, 1): xy, (0, 2): yy, (0, 0): d if dim is None else dim}

    def reduced(node: Reduction) -> sp.Expr:
        if node.columns is not None and sorted(node.columns) != list(range(dim or 0)):
            return node
        if isinstance(node, Product):
            return sp.exp(Total(node.body.exp)).replace(Total, total) if isinstance(node.body, sp.exp) else node
        return total(*node.args)

    def total(body: sp.Expr, *columns: sp.Tuple) -> sp.Expr:
        if degree_bound(body) <= 2 and not body.has(Reduction) and body.is_polynomial(x, y):
            terms = sp.Poly(body, x, y).terms()
            if all(powers in totals for powers, _ in terms):
                return sp.Add(*(coefficient * totals[powers] for powers, coefficient in terms))
        return Total(body, *columns)

    rewritten = expr.replace(lambda node: isinstance(node, Reduction), reduced)
    return None if rewritten.has(x, y) else _without(rewritten, [xy, yy])


def _from_coordinates(expr: sp.Expr, dim: int) -> sp.Expr | None:
    """Put x = y + u with u₀ = ±√(r² − u₁² − …), and see whether y, the other uᵢ and the sign cancel."""
    starts, steps = (sp.symbols(f"{name}:{dim}", cls=sp.Dummy, real=True) for name in "yu")
    table = {y[i]: starts[i] for i in range(dim)} | {x[i]: starts[i] + steps[i] for i in range(dim)}
    stationary = _without(in_coordinates(expr, dim).xreplace(table), starts)
    if stationary is None:
        return None
    first = sp.sqrt(RADIUS**2 - sum(step**2 for step in steps[1:]))
    forward, backward = (_without(stationary.xreplace({steps[0]: sign * first}), steps) for sign in (1, -1))
    return forward if forward == backward else None


def _without(expr: sp.Expr, unwanted: list[sp.Dummy] | tuple[sp.Dummy, ...]) -> sp.Expr | None:
    """expr with the unwanted symbols cancelled, if multiplying out small sums and joining exponentials does that."""

    def tidy(node: sp.Expr) -> sp.Expr:
        if node.is_Add:
            return sp.expand(node, power_exp=False, log=False) if degree_bound(node) <= _EXPANDED_DEGREE else node
        exponentials, others = sp.sift(node.args, lambda factor: isinstance(factor, sp.exp), binary=True)
        return sp.Mul(*others, sp.exp(tidy_all(sp.Add(*(factor.exp for factor in exponentials)))))

    def tidy_all(whole: sp.Expr) -> sp.Expr:
        return whole.replace(lambda node: (node.is_Add or node.is_Mul) and node.has(*unwanted), tidy)

    result = tidy_all(expr)
    return None if result.has(*unwanted) else result


def degree_bound(expr: sp.Basic) -> int:
    """A bound on the degree that multiplying expr out would reach."""
    if expr.is_number:
        return 0
    if expr.is_Pow and expr.exp.is_Rational:
        return int(sp.ceiling(abs(expr.exp) * degree_bound(expr.base)))
    return (sum if expr.is_Mul else max)([degree_bound(arg) for arg in expr.args] or [1])
