"""The rank of a finite-rank PD kernel from its formula, without listing its features."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress

import sympy as sp
from sympy import S

from kalgebra.features.closure import Asymmetric, factorise, sign_of
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.congruence import tidy
from kalgebra.symbolic.domains import Interval, Sphere
from kalgebra.symbolic.monomials import Budget, Polynomial, constant, is_polynomial, polynomial_in
from kalgebra.symbolic.nodes import Component, Product, Reduction, Scalar, Total, at_column, d, is_vector, swap, x, y
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.separable import FAILURES, collect
from kalgebra.symbolic.separator import BOTH, LEFT, RIGHT, NotSeparable, degrees, halves, sides
from kalgebra.symbolic.supports import parts_by_size

CEILING = 10**15
_WORK = 60_000
# Kernels of at most this many terms are counted by building them.
_SMALL = 3_000


def most_terms(expr: sp.Expr, dim: int) -> int:
    """A bound on the number of products f(x)g(y) in a formula that separates, cut off at `CEILING`."""
    if sides(expr) != BOTH:
        return 1
    if isinstance(expr, Reduction):
        each, width = most_terms(expr.body, dim), len(expr.columns or range(dim))
        return min(CEILING, each * width if isinstance(expr, Total) else each ** min(width, 64))
    if not is_polynomial(expr):
        return 2
    parts = [most_terms(part, dim) for part in expr.args]
    if expr.is_Pow:
        return min(CEILING, math.comb(parts[0] + int(expr.exp) - 1, min(int(expr.exp), parts[0] - 1, 64)))
    return min(CEILING, sum(parts) if expr.is_Add else math.prod(parts))


def has_interior(kernel: Kernel) -> bool:
    """Whether no polynomial vanishes on the whole domain."""
    regions = [constraint.region for constraint in kernel.domain.constraints]
    return not any(isinstance(r, Sphere) or (isinstance(r, Interval) and r.low == r.high) for r in regions)


def count(expr: sp.Expr, kernel: Kernel) -> int | None:
    """The rank of expr on the domain of `kernel`, if a counting rule shows that and that it is PD."""
    expr = expr.xreplace({d: sp.Integer(kernel.domain.min_dim)})
    for rule in (_built, _power, _product, _inner_products, _symmetric):
        with suppress(Asymmetric, *FAILURES):
            if (rank := rule(expr, kernel)) is not None:
                return rank
    return None


def _built(expr: sp.Expr, kernel: Kernel) -> int | None:
    if most_terms(expr, kernel.domain.min_dim) > _SMALL:
        return None
    found = factorise(expr, kernel, Budget(_WORK))
    return len(found.squares) if found.separation.complete and _positive(found.squares, kernel) else None


def _positive(terms: Iterable[tuple[sp.Expr, object]], kernel: Kernel) -> bool:
    """Whether no weight is negative, for the values of free parameters that make the kernel PD."""
    return all(sign_of(weight, kernel.free_ranges) >= 0 for weight in {weight for weight, _ in terms})


def _power(expr: sp.Expr, kernel: Kernel) -> int | None:
    """The products of n out of r independent affine functions are independent."""
    if not (is_polynomial(expr) and expr.is_Pow and degrees(expr.base, x)[1] == 1 and has_interior(kernel)):
        return None
    rank = count(expr.base, kernel)
    return None if rank is None else math.comb(rank + int(expr.exp) - 1, int(expr.exp))


def _product(expr: sp.Expr, kernel: Kernel) -> int | None:
    """On a box, ranks multiply across separate columns. A factor f(x)f(y) with no zero changes nothing."""
    domain = kernel.domain
    is_box = all(isinstance(constraint.region, Interval) for constraint in domain.constraints)
    if isinstance(expr, Product) and is_box and not expr.body.has(Scalar):
        columns = expr.columns or range(domain.min_dim)
        if len(set(columns)) < len(columns) or any(constraint.columns for constraint in domain.constraints):
            return None
        rank = count(at_column(expr.body, 0), kernel)
        return None if rank is None else rank ** len(columns)
    if not expr.is_Mul:
        return None
    groups = sp.sift([part for factor in expr.args for part in _split_exponential(factor)], sides)
    scale, left, right = (sp.Mul(*groups[side]) for side in (0, LEFT, RIGHT))
    if (
        swap(left) != right
        or not _positive([(scale, None)], kernel)
        or not proves(left, "!=", domain, kernel.free_ranges)
    ):
        return None
    if len(groups[BOTH]) == 1:
        return count(groups[BOTH][0], kernel)
    read = [_columns(factor, domain.min_dim) for factor in groups[BOTH]]
    if not is_box or sum(map(len, read)) != len(set().union(*read)):
        return count(sp.Mul(*groups[BOTH]), kernel) if groups[0] or groups[LEFT] else None
    ranks = [count(factor, kernel) for factor in groups[BOTH]]
    return None if None in ranks else math.prod(filter(None, ranks))


def _split_exponential(factor: sp.Expr) -> list[sp.Expr]:
    return [sp.exp(term) for term in sp.Add.make_args(factor.args[0])] if isinstance(factor, sp.exp) else [factor]


def _columns(expr: sp.Expr, dim: int) -> set[int]:
    whole = is_vector(expr) or any(node.columns is None for node in expr.atoms(Reduction))
    listed = (column for node in expr.atoms(Reduction) for column in node.columns or ())
    return set(range(dim)) if whole else {*listed, *(node.index for node in expr.atoms(Component))}


def _inner_products(expr: sp.Expr, kernel: Kernel) -> int | None:
    """Positive multiples of products of inner products on separate columns: each has its own monomials."""
    dim = kernel.domain.min_dim
    leaves: list[sp.Expr] = []

    def leaf(node: sp.Expr) -> Polynomial:
        if not sides(node):
            return constant(node)
        if not (isinstance(node, Component) or (isinstance(node, Total) and node.body == x * y)):
            raise NotSeparable(node)
        own = node if isinstance(node, Total) else x[node.index]
        if own not in leaves:
            leaves.append(own)
        number = 2 * leaves.index(own)
        return {tuple((number + side, 1) for side, mask in enumerate((LEFT, RIGHT)) if sides(node) & mask): S.One}

    terms = [(tidy(value), halves(monomial)) for monomial, value in polynomial_in(expr, leaf, Budget(_WORK)).items()]
    terms = [term for term in terms if term[0] != 0]
    read = [_columns(node, dim) for node in leaves]
    if sum(map(len, read)) != len(set().union(*read)) or any(left != right for _, (left, right) in terms):
        return None
    if not _positive(terms, kernel):
        return None
    if has_interior(kernel):
        return sum(math.prod(math.comb(len(read[i]) + n - 1, n) for i, n in left) for _, (left, _) in terms)
    if leaves != [Total(x * y)] or [(type(c.region), c.columns) for c in kernel.domain.constraints] != [(Sphere, None)]:
        return None
    # On the sphere, the monomials of degree n span the harmonics of degrees n, n − 2, ...
    powers = [left[0][1] if left else 0 for _, (left, _) in terms]
    highest = {n % 2: n for n in sorted(powers)}
    return sum(math.comb(dim + n - 1, n) for n in highest.values())


def _symmetric(expr: sp.Expr, kernel: Kernel) -> int | None:
    """A polynomial in sums over the coordinates, such as an ANOVA kernel: count the features of each set of columns."""
    if degrees(expr)[1] == math.inf or not has_interior(kernel):
        return None
    budget = Budget(_WORK)
    separator, parts = parts_by_size(expr, kernel.domain, budget)
    total = 0
    for size, terms in parts.items():
        separation = collect(separator, terms)
        if not separation.is_symmetric or any(len(function) != size for function in separation.functions):
            return None
        found = separation.squares(budget)
        if not _positive(found, kernel):
            return None
        total += math.comb(kernel.domain.min_dim, size) * len(found)
    return total
