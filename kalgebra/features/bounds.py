"""Proved upper bounds on the part of a domain where ‖x‖ ≤ radius."""

from __future__ import annotations

import math
from collections import defaultdict

import sympy as sp
from flint import arb, ctx
from sympy import S

from kalgebra.errors import DomainError
from kalgebra.features.closure import Factorisation
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.balls import enclose
from kalgebra.symbolic.congruence import tidy
from kalgebra.symbolic.domains import Ball, Constraint, Domain, Interval, Sphere
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.monomials import Monomial
from kalgebra.symbolic.nodes import Component, x
from kalgebra.symbolic.precision import working_precision
from kalgebra.symbolic.ranges import range_of

_LARGEST_EXPONENT = 2_000


def ball(number: sp.Expr) -> arb:
    """An enclosure of an exact number, at the working precision."""
    return arb(enclose(number, [0], [0], ctx.prec))


def require_points(domain: Domain, radius: sp.Expr) -> None:
    """Raise if the domain plainly has no point within the radius, where any bound would hold."""
    gaps = [max(side.low, -side.high, S.Zero) for side in map(domain.interval, range(domain.min_dim))]
    has_sphere = any(isinstance(constraint.region, Sphere) for constraint in domain.constraints)
    if (has_sphere and radius < 1) or radius**2 <= sum(gap**2 for gap in gaps) > 0:
        raise DomainError(f"No point of {domain} lies within radius {float(radius):g}. Give a larger radius.")


def least(*bounds: sp.Expr) -> sp.Expr:
    """The least of some upper bounds, each first raised to a rational, which SymPy can always compare."""
    return min(
        bound if bound.is_Rational or bound is S.NegativeInfinity else _rational_above(bound) for bound in bounds
    )


def _rational_above(number: sp.Expr) -> sp.Expr:
    with working_precision(128):
        if number.has(S.Infinity, S.ComplexInfinity, S.NaN) or not (enclosure := ball(number)).is_finite():
            return S.Infinity
        mantissa, exponent = map(int, enclosure.upper().man_exp())
    if exponent > _LARGEST_EXPONENT:
        return S.Infinity
    return mantissa * sp.Integer(2) ** exponent if exponent > -_LARGEST_EXPONENT else sp.Rational(1, 2**1000)


def domain_radius(domain: Domain) -> sp.Expr:
    """A bound on ‖x‖ over the domain; ∞ if there is none."""
    covered: set[int] = set()
    square = S.Zero
    for constraint in domain.constraints:
        if isinstance(constraint.region, Ball | Sphere):
            covered.update(constraint.columns or range(domain.min_dim))
            square += 1
    sides = (domain.interval(column) for column in range(domain.min_dim) if column not in covered)
    return sp.sqrt(square + sp.Add(*(max(abs(side.low), abs(side.high)) ** 2 for side in sides)))


def supremum(expr: sp.Expr, kernel: Kernel, radius: sp.Expr) -> sp.Expr:
    """An upper bound on a function of x."""
    if expr.has(sp.sin) and sp.count_ops(expr) < 200:
        expr = tidy(expr)
    if expr.is_number:
        return expr
    box = kernel.domain & Domain(None, (Constraint(Interval(-radius, radius)),))
    bounds = [range_of(expr, box).high]
    # The open ball bounds the closed one for a continuous function, if that is defined on all of it.
    functions = [function_of(node) for node in expr.atoms(sp.Function)]
    is_entire = all(f and f.continuous and not f.requires(*[x] * (f.arity or 2)) for f in functions)
    if is_entire and all(node.exp.is_Integer and node.exp > 0 for node in expr.atoms(sp.Pow)):
        bounds.append(range_of(expr.xreplace({x: radius * x}), Domain(kernel.domain.dim, (Constraint(Ball()),))).high)
    return least(*bounds)


def largest_diagonal(found: Factorisation, diagonal: sp.Expr | None, kernel: Kernel, radius: sp.Expr) -> sp.Expr:
    """A bound on P(x, x), for a PD kernel P such that P − K and P + K are PD. Give `diagonal` if P = ±K will do.

    The monomials of degree n, weighted by the roots of their multinomial coefficients, have length ‖x‖ⁿ. In that basis,
    the sums of the rows of |M| make a diagonal matrix that dominates M, by Gershgorin's theorem.
    """
    separation = found.separation
    groups, weights = {}, {}
    for index in separation.matrix:
        function = separation.functions[index]
        exponents = [n for atom, n in function if isinstance(separation.atoms[atom], Component)]
        other = tuple(pair for pair in function if not isinstance(separation.atoms[pair[0]], Component))
        groups[index] = other, sum(exponents)
        weights[index] = sp.Integer(math.factorial(sum(exponents)) // math.prod(map(math.factorial, exponents)))
    largest: dict[tuple[Monomial, int], sp.Expr] = defaultdict(lambda: S.Zero)
    for i, row in separation.matrix.items():
        total = sp.Add(*(abs(value) / sp.sqrt(weights[i] * weights[j]) for j, value in row.items()))
        largest[groups[i]] = max(largest[groups[i]], least(total))
    bound = S.Zero
    for (other, degree), total in largest.items():
        factor = sp.Mul(*(separation.atoms[atom] ** (2 * n) for atom, n in other))
        bound += total * radius ** (2 * degree) * supremum(factor, kernel, radius)
    return bound if diagonal is None else least(bound, supremum(diagonal, kernel, radius))
