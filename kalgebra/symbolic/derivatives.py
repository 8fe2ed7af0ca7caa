"""A formula's derivative in a parameter, in a form that can be evaluated wherever the derivative exists."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from kalgebra.symbolic.building import with_table_functions
from kalgebra.symbolic.nodes import Product, Total
from kalgebra.symbolic.singularities import Filled


@lru_cache(maxsize=256)
def derivative(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr | None:
    """∂expr/∂symbol, or None if it has no closed form, as for the order of a Bessel function."""
    found = with_table_functions(_differentiate(expr, symbol).replace(sp.DiracDelta, lambda *_: sp.S.Zero))
    return None if found.has(sp.Derivative, sp.Subs, sp.polygamma) else found


def _differentiate(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The chain rule, with each product over coordinates as an inner function."""
    inner = {node: sp.Dummy(real=True) for node in expr.atoms(Product) if node.has(symbol)}
    outer = expr.xreplace(inner)
    through = (outer.diff(t) * _of_product(node, symbol) for node, t in inner.items() if outer.has(t))
    return sp.Add(outer.diff(symbol), *through).xreplace({t: node for node, t in inner.items()})


def _of_product(product: Product, symbol: sp.Symbol) -> sp.Expr:
    """(∏ bᵢ)′ is ∏ bᵢ · Σ bᵢ′/bᵢ if no factor is 0; bⱼ′ times the other factors if bⱼ alone is; and else 0."""
    body, columns, zero, one = product.body, product.columns, sp.S.Zero, sp.S.One
    slope, nonzero = _differentiate(body, symbol), Filled(body, body, one)
    zeros = Total(Filled(zero, body, one), columns)
    at_one_zero = Product(nonzero, columns) * Total(Filled(zero, body, slope), columns)
    return product * Total(slope / nonzero, columns) + Filled(zero, zeros - 1, at_one_zero)
