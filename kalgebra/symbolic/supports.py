"""A polynomial of degree n in sums over the coordinates, for every dimension at once.

Its terms fall into parts by the set of coordinates that they hold. No set has more than n, and by symmetry a part's
form depends only on the size of its set, so the parts on {}, {0}, {0, 1}, ... stand for all of them.
"""

from __future__ import annotations

import math
from collections import defaultdict

import sympy as sp
from sympy import S

from kalgebra.symbolic.domains import Domain, Interval
from kalgebra.symbolic.monomials import Budget, Polynomial, accumulate, add, constant, is_polynomial, polynomial_in
from kalgebra.symbolic.nodes import Component, Point, Scalar, Total, at_column, d
from kalgebra.symbolic.separator import NotSeparable, Separator

_MOST_SUMS = 12


def degree_in_sums(expr: sp.Expr) -> float:
    """The degree of expr as a polynomial in sums over all the coordinates; infinite if it is not one."""
    if not expr.has(Point):
        return 0
    if isinstance(expr, Total):
        return math.inf if expr.columns or expr.body.has(Scalar) else 1
    if not is_polynomial(expr):
        return math.inf
    if expr.is_Pow:
        return int(expr.exp) * degree_in_sums(expr.base)
    degrees = [degree_in_sums(argument) for argument in expr.args]
    return max(degrees) if expr.is_Add else sum(degrees)


def parts_by_size(expr: sp.Expr, domain: Domain, budget: Budget) -> tuple[Separator, dict[int, Polynomial]]:
    """For each s, the terms that hold exactly the first s coordinates, and the separator that numbers their atoms."""
    degree = degree_in_sums(expr)
    if not 1 <= degree <= _MOST_SUMS:
        raise NotSeparable(expr)
    count = min(int(degree), domain.dim or _MOST_SUMS)
    # A part stands for all choices of coordinates, so it may use only what is true of every coordinate.
    box = Domain(None, tuple(c for c in domain.constraints if c.columns is None and isinstance(c.region, Interval)))
    separator = Separator(box, budget, keep_sums=False)

    def leaf(node: sp.Expr) -> Polynomial:
        if not isinstance(node, Total):
            return constant(node)
        total = add(separator.terms(at_column(node.body, column)) for column in range(count))
        accumulate(total, constant(total.pop((), S.Zero) * (domain.dim or d) / count))
        return total

    terms = polynomial_in(expr, leaf, budget)
    columns = [{component.index for component in atom.atoms(Component)} for atom in separator.atoms]
    parts: dict[int, Polynomial] = defaultdict(dict)
    for monomial, value in terms.items():
        support = set().union(*(columns[atom >> 1] for atom, _ in monomial))
        if support == set(range(len(support))):
            parts[len(support)][monomial] = value
    return separator, dict(sorted(parts.items()))
