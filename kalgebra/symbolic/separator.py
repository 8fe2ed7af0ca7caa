"""K(x, y) as a polynomial in atoms, each a function of x alone or of y alone.

A subexpression in one point stays whole, so that features keep the form in which they were written.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache

import sympy as sp
from sympy import S

from kalgebra.symbolic.congruence import tidy
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.monomials import (
    Budget,
    Monomial,
    Polynomial,
    add,
    constant,
    graded,
    is_polynomial,
    multiply,
    power,
)
from kalgebra.symbolic.nodes import Component, Point, Reduction, Total, at_column, d, in_coordinates, swap, x
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.singularities import named_forms

LEFT, RIGHT, BOTH = 1, 2, 3

_ADDITION = {
    sp.cos: lambda a, b: sp.cos(a) * sp.cos(b) - sp.sin(a) * sp.sin(b),
    sp.sin: lambda a, b: sp.sin(a) * sp.cos(b) + sp.cos(a) * sp.sin(b),
    sp.cosh: lambda a, b: sp.cosh(a) * sp.cosh(b) + sp.sinh(a) * sp.sinh(b),
    sp.sinh: lambda a, b: sp.sinh(a) * sp.cosh(b) + sp.cosh(a) * sp.sinh(b),
}
# Exact division of polynomials is tried up to this degree.
_QUOTIENT_DEGREE = 100
# In more dimensions than this, atoms keep their sums over the coordinates: SymPy's functions of long sums are slow.
_NARROW = 16


class NotSeparable(Exception):
    """No rule writes `part` as a finite sum of products f(x)g(y)."""

    def __init__(self, part: sp.Expr) -> None:
        super().__init__(part)
        self.part = part


@lru_cache(maxsize=1 << 16)
def sides(expr: sp.Basic) -> int:
    """0, LEFT, RIGHT or BOTH: which of x and y occur in expr."""
    if isinstance(expr, Point):
        return LEFT if expr == x else RIGHT
    found = 0
    for argument in expr.args:
        found |= sides(argument)
    return found


@lru_cache(maxsize=1 << 16)
def degrees(expr: sp.Expr, point: Point | None = None) -> tuple[float, float]:
    """Bounds on the lowest and highest degree of a polynomial in one point, or in both; (0, ∞) for anything else."""
    if not (expr.has(point) if point else sides(expr)):
        return 0, 0
    if isinstance(expr, Point | Component):
        return 1, 1
    if isinstance(expr, Total):
        return degrees(expr.body, point)
    if not is_polynomial(expr):
        return 0, math.inf
    lows, highs = zip(*(degrees(argument, point) for argument in expr.args), strict=True)
    if expr.is_Pow:
        return lows[0] * int(expr.exp), highs[0] * int(expr.exp)
    return (min(lows), max(highs)) if expr.is_Add else (sum(lows), sum(highs))


def over_columns(node: Reduction, domain: Domain, terms: Callable[[sp.Expr], Polynomial], budget: Budget) -> Polynomial:
    """The sum or product over the columns of the terms of the body."""
    columns = node.columns or range(domain.min_dim)
    budget.spend(40 * len(columns))
    parts = (terms(at_column(node.body, column)) for column in columns)
    return add(parts) if isinstance(node, Total) else multiply(parts, budget)


def halves(monomial: Monomial) -> tuple[Monomial, Monomial]:
    """The factors in x and in y of a monomial from `Separator`, both as monomials in its `atoms`."""
    parts: tuple[list[tuple[int, int]], ...] = ([], [])
    for side, pair in map(_unsided, monomial):
        parts[side].append(pair)
    left = tuple(parts[0])
    return left, left if parts[0] == parts[1] else tuple(parts[1])


# Sharing these pairs spares the garbage collector most of the objects of a large map.
@lru_cache(maxsize=1 << 16)
def _unsided(pair: tuple[int, int]) -> tuple[int, tuple[int, int]]:
    return pair[0] & 1, (pair[0] >> 1, pair[1])


class Separator:
    """Expands formulas on a domain. In its polynomials, number 2i stands for atoms[i] at x, and 2i + 1 for it at y.

    Attributes:
        keep_sums: whether a sum in one point is an atom, or is multiplied out.
        by_columns: whether sums over the coordinates are written out, as they are once `expand` has a fixed dimension.
    """

    def __init__(
        self,
        domain: Domain,
        budget: Budget,
        keep_sums: bool = True,
        known: Mapping[sp.Symbol, sp.Interval] | None = None,
    ) -> None:
        self.domain, self.budget, self.keep_sums, self.known = domain, budget, keep_sums, known
        self.by_columns = False
        self.atoms: list[sp.Expr] = []
        self._numbers: dict[sp.Expr, int] = {}
        self._expanded: dict[sp.Expr, Polynomial] = {}

    def expand(self, expr: sp.Expr) -> Polynomial:
        """The terms of a formula that is real and finite on the domain, in no particular order."""
        if self.domain.dim is not None:
            self.by_columns = True
            is_narrow = self.domain.dim <= _NARROW
            expr = (
                in_coordinates(expr, self.domain.dim) if is_narrow else expr.xreplace({d: sp.Integer(self.domain.dim)})
            )
        for component in sorted(expr.atoms(Component), key=lambda component: component.index):
            self._number(x[component.index])
        return self.terms(expr)

    def in_graded_order(self, terms: Polynomial) -> Polynomial:
        """The same terms, ordered by their factor in x: 1, a, b, a², ab, b², ..."""
        coordinates = [isinstance(atom, Component) for atom in self.atoms]
        if all(coordinates) and all(a.index < b.index for a, b in zip(self.atoms, self.atoms[1:], strict=False)):
            return dict(sorted(terms.items(), key=lambda term: graded([p for p in term[0] if not p[0] & 1])))
        order = sorted(range(len(self.atoms)), key=lambda index: _atom_order(self.atoms[index]))
        rank = {2 * index: position for position, index in enumerate(order)}
        return dict(sorted(terms.items(), key=lambda t: graded(sorted((rank[a], e) for a, e in t[0] if a in rank))))

    def product(self, monomial: Monomial) -> sp.Expr:
        """The function of x that a monomial in `atoms` stands for."""
        return sp.Mul(*(self.atoms[atom] ** exponent for atom, exponent in monomial))

    def _number(self, atom: sp.Expr) -> int:
        if atom not in self._numbers:
            self._numbers[atom] = len(self.atoms)
            self.atoms.append(atom)
        return self._numbers[atom]

    def terms(self, expr: sp.Expr) -> Polynomial:
        """The terms of expr as it is written."""
        if expr not in self._expanded:
            self._expanded[expr] = self._new_terms(expr)
        return self._expanded[expr]

    def _new_terms(self, expr: sp.Expr) -> Polynomial:
        side = sides(expr)
        if not side:
            return constant(expr)
        if expr.is_Add and (side == BOTH or not self.keep_sums):
            return add(map(self.terms, expr.args))
        if isinstance(expr, Reduction) and self.by_columns and (side == BOTH or not self.keep_sums):
            return over_columns(expr, self.domain, self.terms, self.budget)
        if side != BOTH:
            return self._one_sided(expr, side)
        try:
            return self._mixed(expr)
        except NotSeparable:
            for rewrite in (_without_absolute_values, _divided_out):
                if (other := rewrite(expr)) != expr:
                    return self.terms(other)
            raise

    def _one_sided(self, expr: sp.Expr, side: int) -> Polynomial:
        if expr.is_Mul:
            return multiply(map(self.terms, expr.args), self.budget)
        if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) > 1:
            base = expr.base if expr.exp > 0 else 1 / expr.base
            return power(self.terms(base), abs(int(expr.exp)), self.budget)
        number = 2 * self._number(expr) if side == LEFT else 2 * self._number(swap(expr)) + 1
        return {((number, 1),): S.One}

    def _mixed(self, expr: sp.Expr) -> Polynomial:
        if expr.is_Mul:
            return multiply([self.terms(factor) for factor in expr.args], self.budget)
        if is_polynomial(expr):
            return power(self.terms(expr.base), int(expr.exp), self.budget)
        base, exponent = expr.as_base_exp()
        if not sides(base):
            left, right, offset = self._summands(exponent, expr)
            return self._times(base**offset, base**left, base**right)
        if expr.is_Pow and not sides(exponent):
            factors = self._factors(base, expr)
            if not exponent.is_Integer:
                if not (exponent.is_Rational or proves(base, ">=", self.domain, self.known)):
                    raise NotSeparable(expr)
                factors = [self._absolute(factor) for factor in factors]
            return self._times(*(factor**exponent for factor in factors))
        if type(expr) in _ADDITION:
            return self.terms(self._added(expr))
        if isinstance(expr, sp.Abs | sp.sign):
            function = self._absolute if isinstance(expr, sp.Abs) else sp.sign
            return self._times(*map(function, self._factors(expr.args[0], expr)))
        if isinstance(expr, sp.log):
            return add(self.terms(sp.log(self._absolute(factor))) for factor in self._factors(expr.args[0], expr))
        raise NotSeparable(expr)

    def _times(self, *factors: sp.Expr) -> Polynomial:
        return multiply(map(self.terms, factors), self.budget)

    def _absolute(self, expr: sp.Expr) -> sp.Expr:
        return expr if proves(expr, ">=", self.domain, self.known) else sp.Abs(expr)

    def _added(self, expr: sp.Expr) -> sp.Expr:
        """An addition theorem, or Chebyshev's cos(n·acos t) = Tₙ(t)."""
        multiple, angle = expr.args[0].as_coeff_Mul()
        if isinstance(expr, sp.cos) and isinstance(angle, sp.acos) and multiple.is_Integer:
            self.budget.spend(100 * multiple**2)
            return sp.chebyshevt(abs(multiple), angle.args[0])
        left, right, offset = self._summands(expr.args[0], expr)
        return _ADDITION[type(expr)](left + offset / 2, right + offset / 2)

    def _matrix(self, expr: sp.Expr) -> dict[tuple[Monomial, Monomial], sp.Expr]:
        entries = {halves(monomial): tidy(value) for monomial, value in self.terms(expr).items()}
        return {pair: value for pair, value in entries.items() if value is not S.Zero}

    def _summands(self, expr: sp.Expr, whole: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        """f(x), g(y) and c with expr = f(x) + g(y) + c."""
        entries = self._matrix(expr)
        if any(left and right for left, right in entries):
            raise NotSeparable(whole)
        return (
            sp.Add(*(value * self.product(left) for (left, _), value in entries.items() if left)),
            swap(sp.Add(*(value * self.product(right) for (_, right), value in entries.items() if right))),
            entries.get(((), ()), S.Zero),
        )

    def _factors(self, expr: sp.Expr, whole: sp.Expr) -> list[sp.Expr]:
        """c, f(x) and g(y) with expr = c·f(x)·g(y)."""
        entries = self._matrix(expr)
        if not entries:
            raise NotSeparable(whole)
        (row, column), corner = min(entries.items(), key=lambda entry: (not entry[1].is_number, entry[0]))
        if len(entries) == 1:
            return [corner, self.product(row), swap(self.product(column))]
        lefts = {left: value / corner for (left, right), value in entries.items() if right == column}
        rights = {right: value / corner for (left, right), value in entries.items() if left == row}
        if not corner.is_number or len(entries) != len(lefts) * len(rights):
            raise NotSeparable(whole)
        if any(tidy(corner * lefts.get(i, 0) * rights.get(j, 0) - value) != 0 for (i, j), value in entries.items()):
            raise NotSeparable(whole)
        left, right = (sp.Add(*(value * self.product(key) for key, value in part.items())) for part in (lefts, rights))
        return [corner, left, swap(right)]


def _atom_order(atom: sp.Expr) -> tuple[object, ...]:
    """By column, then simplest first, with cos t just before sin t."""
    columns = sorted(component.index for component in atom.atoms(Component))
    inner = atom.args[0] if atom.is_Function else atom
    return (
        columns[:1],
        not isinstance(atom, Component),
        sp.count_ops(inner),
        sp.default_sort_key(inner),
        type(atom).__name__,
    )


def _without_absolute_values(expr: sp.Expr) -> sp.Expr:
    """f(|t|) = f(t) for an even f, such as cos |x − y|."""
    marker = sp.Dummy(real=True)
    for absolute in sorted(expr.atoms(sp.Abs), key=sp.default_sort_key):
        if sides(absolute) == BOTH and expr.xreplace({absolute: marker}) == expr.xreplace({absolute: -marker}):
            return expr.xreplace({absolute: absolute.args[0]})
    return expr


def _divided_out(expr: sp.Expr) -> sp.Expr:
    """A quotient whose denominator divides its numerator, such as Dirichlet's sin(5t)/sin(t), as a sum."""
    if not expr.is_Mul or not any(f.is_Pow and f.exp.is_negative and sides(f) == BOTH for f in expr.args):
        return expr
    if expr.has(sp.Function):
        return named_forms(expr)
    exponents = [abs(node.exp) for node in expr.atoms(sp.Pow) if node.exp.is_Rational]
    if sp.count_ops(expr) > 40 or len(expr.atoms(Component)) > 4 or math.prod(exponents) > _QUOTIENT_DEGREE**2:
        return expr
    quotient = sp.cancel(expr) if max(exponents, default=0) <= _QUOTIENT_DEGREE else expr
    return expr if sides(sp.denom(quotient)) == BOTH else quotient
