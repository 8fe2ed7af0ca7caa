"""The four axioms of a similarity: proved through ranges, or refuted at exact points."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction

import sympy as sp
from flint import arb

from kalgebra.errors import DomainError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.evaluation import float_values
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.balls import enclose
from kalgebra.symbolic.domains import Constraint, Domain, Sphere
from kalgebra.symbolic.nodes import Total, diagonal, in_coordinates, swap, x, y
from kalgebra.symbolic.objects import Same
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.singularities import named_forms, remove_singularities
from kalgebra.validity.definedness import undefined
from kalgebra.validity.findings import Finding, Findings
from kalgebra.validity.radiality import RADIUS, degree_bound, in_radius
from kalgebra.validity.refute.sampling import Space, sample, small_offsets

Point = tuple[Fraction, ...]

_WRITTEN_OUT = 8
_SCALES = [Fraction(2) ** e for e in (0, -1, 1, -2, 2, -4, 4, -7, 7, -12, 12, -24)]


def check_similarity(k: Kernel | str) -> Findings:
    """Is s = k a similarity: s(x, y) ≥ 0, s(x, y) = s(y, x), s(x, y) < s(x, x) for y ≠ x, and equal only for y = x?

    Each axiom is proved, refuted at exact points, or left unknown. Being a similarity and being PD are independent.
    """
    k = kernel(k) if isinstance(k, str) else k
    float_values(k)
    if (problem := undefined(k.requirements, k.domain, expr=k.bound)) and problem.point is not None:
        raise DomainError(str(problem))
    domain, expr, filled = k.domain, named_forms(k.bound), remove_singularities(k.bound, k.domain)
    gap, skew = diagonal(expr) - expr, expr - swap(expr)
    pairs = list(_pairs(domain)) if domain.is_numeric else []

    def decide(proved: bool, axiom: str, breach: str, breaks: Callable[[Point, Point], bool]) -> Finding:
        if proved and problem is None:
            return Finding(True, axiom)
        for a, b in pairs:
            if breaks(a, b):
                return Finding(False, f"{breach} at x = {_shown(a)}, y = {_shown(b)}", (a, b))
        return Finding(None, str(problem) if proved else f"{axiom} was neither proved nor refuted")

    filled_gap, filled_skew = diagonal(filled) - filled, filled - swap(filled)
    falls = _when_apart(gap, ">", domain)
    conditions = {
        "positivity": decide(
            proves(expr, ">=", domain), "s(x,y) ≥ 0", "s(x,y) < 0", lambda a, b: enclose(filled, a, b) < 0
        ),
        "symmetry": decide(
            _vanishes(skew, domain),
            "s(x,y) = s(y,x)",
            "s(x,y) ≠ s(y,x)",
            lambda a, b: abs(arb(enclose(filled_skew, a, b))) > 0,
        ),
        "maximality": decide(
            falls,
            "s(x,y) < s(x,x) for y ≠ x",
            "s(x,y) ≥ s(x,x)",
            lambda a, b: a != b and (enclose(filled_gap, a, b) <= 0 or _equal_at(filled_gap, a, b)),
        ),
        "identity": decide(
            falls or _when_apart(gap, "!=", domain),
            "s(x,y) = s(x,x) only for y = x",
            "s(x,y) = s(x,x)",
            lambda a, b: a != b and _equal_at(filled_gap, a, b),
        ),
    }
    return Findings(f"{k} on {domain}", "a similarity", conditions)


def _vanishes(expr: sp.Expr, domain: Domain) -> bool:
    def expanded(node: sp.Expr) -> sp.Expr:
        return sp.expand(node) if degree_bound(node) <= 8 else node

    return bool(expr == 0 or expr.replace(lambda node: node.is_Add, expanded) == 0 or in_radius(expr, domain.dim) == 0)


def _when_apart(expr: sp.Expr, relation: str, domain: Domain) -> bool:
    """Whether expr stands in this relation to 0 for all x ≠ y."""
    apart, known = expr.xreplace({Same(x, y): sp.S.Zero}), {RADIUS: sp.Interval.open(0, sp.oo)}
    if Constraint(Sphere()) in domain.constraints:
        apart = apart.xreplace({Total(x**2): sp.S.One, Total(y**2): sp.S.One, Total(x * y): 1 - RADIUS**2 / 2})
        known = {RADIUS: sp.Interval.Lopen(0, 2)}
    if not domain.is_numeric:
        return proves(apart, relation, domain)
    radial = in_radius(apart, domain.dim)
    if radial is not None and proves(radial, relation, domain, known):
        return True
    distances = {
        total: sp.Dummy(positive=True)
        for total in apart.atoms(Total)
        if total.columns is None and _is_positive_off_zero(total.body)
    }
    if proves(apart.xreplace(distances), relation, domain, known):
        return True
    if domain.dim is None or domain.dim > _WRITTEN_OUT:
        return False
    # Two points differ in some column, one way or the other. The other columns stay free.
    written, step = in_coordinates(apart, domain.dim), sp.Dummy(positive=True)
    return all(
        proves(written.xreplace({moved[i]: still[i] + step}), relation, Domain(domain.dim), known)
        for i in range(domain.dim)
        for moved, still in ((x, y), (y, x))
    )


def _is_positive_off_zero(body: sp.Expr) -> bool:
    """Whether an elementwise body is 0 where x = y and positive elsewhere."""
    step = sp.Dummy(positive=True)
    sides = [body.xreplace({x: y + sign * step}) for sign in (1, -1)]
    return not body.atoms(Total) and diagonal(body) == 0 and all(side.is_positive for side in sides)


def _equal_at(gap: sp.Expr, a: Point, b: Point) -> bool:
    """Whether gap is exactly 0. A ball around 0 cannot tell, so SymPy takes over then."""
    value = enclose(gap, a, b)
    if not (isinstance(value, arb) and value.is_finite() and value.contains(0)) or value == 0:
        return bool(value == 0)
    table = {point[i]: sp.Rational(t) for point, values in ((x, a), (y, b)) for i, t in enumerate(values)}
    return bool(in_coordinates(gap, len(a)).xreplace(table) == 0)


def _pairs(domain: Domain) -> Iterator[tuple[Point, Point]]:
    """Pairs of points, the plainest first."""
    for dim in [domain.dim] if domain.dim else [domain.min_dim, domain.min_dim + 1]:
        space = Space(domain, dim)
        for scale in _SCALES:
            offsets = itertools.islice(small_offsets(min(dim, 4)), 9 if scale == 1 else 5)
            yield from itertools.product(space.place(space.origin, scale, offsets), repeat=2)
        yield from itertools.product(sample(domain, 8, dim), repeat=2)


def _shown(point: Point) -> str:
    return str(point[0]) if len(point) == 1 else f"({', '.join(map(str, point))})"
