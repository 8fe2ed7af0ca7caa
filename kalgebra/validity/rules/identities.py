"""Identities that give a formula another shape, which the search tries when the rules for its own shape fail."""

from __future__ import annotations

import sympy
from sympy import Add, Expr, Mul

from kalgebra.symbolic.domains import Sphere
from kalgebra.symbolic.nodes import Total, swap, x, y
from kalgebra.validity.algebra import collected, expanded, factored
from kalgebra.validity.claims import Claim, Step, Steps
from kalgebra.validity.normalise import normalise
from kalgebra.validity.registry import rule
from kalgebra.validity.rules.base import rank_one_feature
from kalgebra.validity.shapes import coefficients, difference, is_coupled, is_finite, size, split_constant

_LARGEST = 600


def _restated(goal: Claim, *forms: Expr) -> Steps:
    for form in dict.fromkeys(normalise(form, goal) for form in forms if form != goal.expr and is_finite(form)):
        if form != goal.expr:
            yield Step([goal.same(form)])


@rule(
    "expansion",
    "pd cpd",
    order=85,
    group="base",
    name="Expanding and factoring",
    french=("Développement et factorisation", "On peut développer une formule, la factoriser ou regrouper ses termes."),
)
def expansion(goal: Claim) -> Steps:
    """A formula may be expanded, factored, or have its terms collected."""
    if size(goal.expr) <= _LARGEST:
        yield from _restated(goal, expanded(goal.expr), factored(goal.expr), collected(goal.expr))


def _half_angles(expr: Expr) -> Expr:
    def is_square(node: Expr) -> bool:
        return node.is_Pow and node.base.func in (sympy.sin, sympy.cos) and node.exp.is_even and node.exp.is_positive

    def doubled(node: Expr) -> Expr:
        sign = 1 if node.base.func == sympy.cos else -1
        return ((1 + sign * sympy.cos(2 * node.base.args[0])) / 2) ** (node.exp / 2)

    return expr.replace(lambda node: is_square(node) and is_coupled(node), doubled)


def _without_extremes(expr: Expr) -> Expr:
    def is_pair(node: Expr) -> bool:
        if not isinstance(node, sympy.Min | sympy.Max) or len(node.args) != 2:
            return False
        return swap(node.args[0]) == node.args[1] or (node.args[0] == 0 and node.args[1].is_Mul)

    def by_distance(node: Expr) -> Expr:
        a, b = node.args
        return (a + b + (1 if isinstance(node, sympy.Max) else -1) * sympy.Abs(a - b)) / 2

    def larger_absolute(node: Expr) -> Expr:
        a, b = (arg.args[0] for arg in node.args)
        return (sympy.Abs(a + b) + sympy.Abs(a - b)) / 2

    def is_chebyshev(node: Expr) -> bool:
        return isinstance(node, sympy.Max) and [type(arg) for arg in node.args] == [sympy.Abs] * 2 and not is_pair(node)

    return expr.replace(is_chebyshev, larger_absolute).replace(is_pair, by_distance)


def _one_absolute(goal: Claim) -> Expr:
    """|x − y|·|x + y| and |x − y|/(x·y) as the absolute value of one difference."""
    constant, product = split_constant(goal.expr)
    if not product.is_Mul or not any(isinstance(factor, sympy.Abs) for factor in product.args):
        return goal.expr
    inside = expanded(Mul(*(factor.args[0] if isinstance(factor, sympy.Abs) else factor for factor in product.args)))
    if difference(inside) is not None and all(goal.holds(factor, ">=") for factor in product.args):
        return constant * sympy.Abs(inside)
    return goal.expr


def _leading_term_out(goal: Claim) -> Expr:
    """(u + v)⁻ᵖ as u⁻ᵖ·(1 + v/u)⁻ᵖ, where u > 0 is an exponential or g(x)·g(y), which a geometric series needs."""
    parts = []
    for factor in Mul.make_args(goal.expr):
        base, exponent = factor.as_base_exp()
        table = coefficients(base) if is_coupled(base) and exponent.is_negative else {}
        units = (u for u in table if len(table) == 2 and (isinstance(u, sympy.exp) or rank_one_feature(u) is not None))
        if (unit := next((u for u in units if not table[u].is_negative and goal.holds(u, ">")), None)) is not None:
            factor = unit**exponent * Add(*(weight * term / unit for term, weight in table.items())) ** exponent
        parts.append(factor)
    return Mul(*parts)


@rule(
    "identities",
    "pd cpd",
    order=80,
    group="base",
    name="Standard identities",
    french=(
        "Identités usuelles",
        "On peut employer les identités usuelles de exp et de la valeur absolue, 2·sin²u = 1 − cos 2u, "
        "2·min(a, b) = a + b − |a − b| et leurs analogues, et sur la sphère unité ‖x − y‖² = 2 − 2⟨x, y⟩.",
    ),
)
def identities(goal: Claim) -> Steps:
    """The usual identities of exp and of the absolute value may be used, as may 2·sin²u = 1 − cos 2u,
    2·min(a, b) = a + b − |a − b| and their like, and on the unit sphere ‖x − y‖² = 2 − 2⟨x, y⟩.
    """
    expr = goal.expr
    if size(expr) > _LARGEST:
        return
    forms = [_half_angles(expr), _without_extremes(expr), _one_absolute(goal), _leading_term_out(goal)]
    if any(isinstance(c.region, Sphere) and c.columns is None for c in goal.domain.constraints):
        squared, inner = Total((x - y) ** 2), Total(x * y)
        forms += [expr.xreplace({squared: 2 - 2 * inner}), expr.xreplace({inner: 1 - squared / 2})]
    yield from _restated(goal, *forms)
