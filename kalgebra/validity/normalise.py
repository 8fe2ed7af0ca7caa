"""One spelling for each formula, so that a proof does not depend on how the kernel was typed.

Every change here keeps the value on the domain. Changes that could hide a structure, such as expanding, are left to
rules that the search may or may not take.
"""

from __future__ import annotations

from functools import lru_cache

import sympy
from sympy import Add, Expr, Mul, S

from kalgebra.symbolic.domains import Sphere
from kalgebra.symbolic.nodes import Comparison, Component, Product, Reduction, Total, as_scalars, d, swap, x, y
from kalgebra.validity.algebra import expanded, pulled
from kalgebra.validity.claims import Claim
from kalgebra.validity.shapes import (
    CACHE,
    by_side,
    coefficients,
    difference,
    is_constant,
    is_coupled,
    rebuilt,
    size,
    split_constant,
    terms,
)

_LARGEST_EXPANDED = 150


def normalise(expr: Expr, goal: Claim) -> Expr:
    """The normal form of expr on the goal's domain."""
    setting = goal.pd(S.Zero)
    if goal.domain.dim == 1 and expr.has(Reduction, Component):
        expr = as_scalars(expr)
    if goal.domain.dim:
        expr = expr.xreplace({d: sympy.Integer(goal.domain.dim)})
    for _ in range(4):
        expr, before = _visit(expr, setting), expr
        if expr == before:
            break
    return expr


@lru_cache(maxsize=CACHE)
def _visit(node: Expr, goal: Claim) -> Expr:
    if not node.args or isinstance(node, Component | Comparison):
        return node
    node = rebuilt(node, [_visit(arg, goal) if isinstance(arg, Expr) else arg for arg in node.args])
    if isinstance(node, Reduction):
        return _reduction(node, goal)
    if isinstance(node, sympy.Abs):
        return _absolute(node.args[0], goal)
    if isinstance(node, sympy.Min | sympy.Max):
        return _extreme(node, goal)
    if is_constant(node):
        return node
    if isinstance(node, sympy.log):
        return _logarithm(node.args[0], goal)
    if node.is_Pow:
        return _power(node.base, node.exp, goal)
    if node.is_Mul:
        return _product(node)
    return _sum(node) if node.is_Add else node


def _reduction(node: Reduction, goal: Claim) -> Expr:
    columns = node.columns
    if columns and sorted(columns) == list(range(goal.domain.dim or 0)):
        return type(node)(node.body)
    if isinstance(node, Product):
        return sympy.exp(Total(node.body.exp, columns)) if isinstance(node.body, sympy.exp) else node
    if node.body.is_Add and is_coupled(node.body) and not any(map(is_coupled, node.body.args)):
        return Add(*(Total(term, columns) for term in node.body.args))
    if node.body in (x**2, y**2):
        listed = columns and tuple(sorted(columns))
        if any(isinstance(c.region, Sphere) and c.columns == listed for c in goal.domain.constraints):
            return S.One
    return node


def _unscaled(expr: Expr) -> tuple[Expr, Expr]:
    """(c, u) with expr = c·u, where a difference such as y/2 − x/2 becomes x − y."""
    if expr.is_Add and (left := difference(expr)) is not None and not left.is_Add:
        constant, rest = split_constant(left)
        return constant, rest - swap(rest)
    if expr.is_Add and all(term.could_extract_minus_sign() for term in expr.args):
        return S.NegativeOne, -expr
    return S.One, expr


def _absolute(inside: Expr, goal: Claim) -> Expr:
    if difference(inside) is None:
        for sign in (1, -1):
            if goal.holds(sign * inside, ">="):
                return sign * inside
    constant, rest = _unscaled(inside)
    return sympy.Abs(constant) * sympy.Abs(rest)


def _extreme(node: Expr, goal: Claim) -> Expr:
    """Drop the arguments of a minimum or maximum that another one always beats."""
    sign = 1 if isinstance(node, sympy.Max) else -1
    kept = list(node.args)
    for arg in node.args:
        rivals = (other for other in kept if other != arg and other != swap(arg))
        if any(goal.holds(sign * (other - arg), ">=") for other in rivals):
            kept.remove(arg)
    return node if len(kept) == len(node.args) else node.func(*kept)


def _logarithm(inside: Expr, goal: Claim) -> Expr:
    """The logarithm of a product of positive factors as a sum. 1 + y/x counts as the product (x + y)/x."""
    divisors = [f for term in terms(inside) for f in Mul.make_args(term) if f.is_Pow and f.exp.is_negative]
    one_sided = any(not is_constant(divisor) for divisor in divisors) and not any(map(is_coupled, divisors))
    product = pulled(inside) if inside.is_Add and one_sided else inside
    powers = [factor.as_base_exp() for factor in Mul.make_args(product)]
    if (product.is_Mul or product.is_Pow) and all(goal.holds(base, ">") for base, _ in powers):
        return Add(*(exponent * sympy.log(base) for base, exponent in powers))
    return sympy.log(inside)


def _power(base: Expr, exponent: Expr, goal: Claim) -> Expr:
    if is_constant(base):
        return sympy.exp(exponent * sympy.log(base)) if base.is_number and base.is_positive else base**exponent
    if exponent.is_Integer:
        constant, rest = _unscaled(base)
        return constant**exponent * rest**exponent
    if is_constant(exponent) and (base.is_Mul or base.is_Pow):
        powers = [factor.as_base_exp() for factor in Mul.make_args(base)]
        if all(goal.holds(root, ">=") for root, _ in powers):
            return Mul(*(root ** (power * exponent) for root, power in powers))
    return base**exponent


def _product(node: Expr) -> Expr:
    parts = [part for factor in node.args for part in _unscaled(factor)]
    for least in (factor for factor in node.args if isinstance(factor, sympy.Min) and len(factor.args) == 2):
        if (greatest := sympy.Max(*least.args)) in parts:
            parts.remove(least)
            parts.remove(greatest)
            parts += least.args
    return Mul(*parts)


def _square(term: Expr) -> tuple[Expr, Expr, Expr, Expr] | None:
    """For g(x)·g(y) or its sum over coordinates: g(x)², g(y)², (g(x) − g(y))² and (g(x) + g(y))², summed alike."""
    summed = isinstance(term, Total)
    fixed, left, right, coupled = by_side(Mul.make_args(term.body if summed else term))
    if fixed or coupled or not left or swap(Mul(*left)) != Mul(*right):
        return None
    a, b = Mul(*left), Mul(*right)
    first, second, minus, plus = (Total(u**2, term.columns) if summed else u**2 for u in (a, b, a - b, a + b))
    return first, second, minus, plus


def _with_squares(expr: Expr) -> Expr:
    """c·g(x)² ± 2c·g(x)g(y) + c·g(y)² written as a square."""
    table = coefficients(expr)
    changed = False
    for term in list(table):
        if term in table and is_coupled(term) and (square := _square(term)):
            first, second, minus, plus = square
            weight = table.get(first)
            if weight is not None and table.get(second) == weight and table[term] in (2 * weight, -2 * weight):
                completed = plus if table.pop(term) == 2 * weight else minus
                del table[first], table[second]
                table[completed] = table.get(completed, S.Zero) + weight
                changed = True
    return Add(*(constant * term for term, constant in table.items())) if changed else expr


def _sum(node: Expr) -> Expr:
    if not is_coupled(node):
        return node
    best = _with_squares(node)
    if size(node) <= _LARGEST_EXPANDED and len(terms(node)) > 1 and (opened := expanded(node)) != node:
        best = min(best, _with_squares(opened), key=size)
    return best
