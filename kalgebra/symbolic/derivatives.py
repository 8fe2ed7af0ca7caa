"""A formula's derivative in a parameter, in a form that can be evaluated wherever the derivative exists."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from kalgebra.symbolic.building import with_table_functions
from kalgebra.symbolic.functions import step
from kalgebra.symbolic.nodes import Product, Total, is_vector
from kalgebra.symbolic.singularities import Filled


@lru_cache(maxsize=256)
def derivative(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr | None:
    """∂expr/∂symbol, or None if it has no closed form, as for the order of a Bessel function."""
    found = with_table_functions(_differentiate(expr, symbol).replace(sp.DiracDelta, lambda *_: sp.S.Zero))
    return None if found.has(sp.Derivative, sp.Subs, sp.polygamma) else found


def _differentiate(expr: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The chain rule, with each product over coordinates and each clamp as an inner function."""
    nodes = sorted(expr.atoms(Product, sp.Min, sp.Max), key=sp.default_sort_key)
    inner = {node: sp.Dummy(real=True) for node in nodes if _is_inner(node, symbol)}
    outer, back = expr.xreplace(inner), {t: node for node, t in inner.items()}
    terms = [outer.diff(symbol).xreplace(back)]
    for node, t in inner.items():
        if outer.has(t):
            slope = _of_product(node, symbol) if isinstance(node, Product) else _of_clamp(node, symbol)
            # Where the inner function is flat the term is 0, though the outer one may be infinitely steep: √max(0, t).
            terms.append(Filled(outer.diff(t).xreplace(back) * slope, slope, sp.S.Zero))
    return sp.Add(*terms)


def _is_inner(node: sp.Expr, symbol: sp.Symbol) -> bool:
    return not is_vector(node) and sum(arg.has(symbol) for arg in node.args) == 1


def _of_clamp(clamp: sp.Expr, symbol: sp.Symbol) -> sp.Expr:
    """The derivative of a min or max with one moving argument. At a tie it is that of the still side, 0."""
    (moving,), still = sp.sift(clamp.args, lambda arg: arg.has(symbol), binary=True)
    lead = (moving - clamp.func(*still)) * (1 if isinstance(clamp, sp.Max) else -1)
    return _differentiate(moving, symbol) * (1 - step(-lead))


def _of_product(product: Product, symbol: sp.Symbol) -> sp.Expr:
    """(∏ bᵢ)′ is ∏ bᵢ · Σ bᵢ′/bᵢ if no factor is 0; bⱼ′ times the other factors if bⱼ alone is; and else 0."""
    body, columns, zero, one = product.body, product.columns, sp.S.Zero, sp.S.One
    slope, nonzero = _differentiate(body, symbol), Filled(body, body, one)
    zeros = Total(Filled(zero, body, one), columns)
    at_one_zero = Product(nonzero, columns) * Total(Filled(zero, body, slope), columns)
    return product * Total(slope / nonzero, columns) + Filled(zero, zeros - 1, at_one_zero)
