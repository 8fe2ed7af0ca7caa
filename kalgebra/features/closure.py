"""K = Σ dₖ fₖ(x) fₖ(y) with the fewest terms, by the closure rules and then the exact LDLᵀ.

A sum concatenates features, a product takes their Kronecker product, and a power their symmetric power. Features that
turn out to be independent keep their order and form.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import sympy as sp

from kalgebra import limits
from kalgebra.features.maps import Step
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.tree import Construction, OnColumns, Power, Pullback, Sum, Times
from kalgebra.symbolic.congruence import Square, denominators, squares
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.monomials import Budget, Polynomial, accumulate, add, is_polynomial, multiply, power
from kalgebra.symbolic.nodes import Product, at_column, on_columns, pull_back, swap
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.separable import Separation, collect
from kalgebra.symbolic.separator import BOTH, NotSeparable, Separator, halves, sides

WORK = limits.FEATURE_TERM_PRODUCTS
"""The products of terms allowed when the size of the result is not known beforehand: about a second."""
# Up to this many terms are carried one by one through a change of variables, to keep their order.
_MOST_CARRIED = 2_000


class Asymmetric(Exception):
    """K(x, y) differs from K(y, x)."""


@dataclass(frozen=True)
class Factorisation:
    """K(x, y) = Σ dₖ fₖ(x) fₖ(y), where dₖ is the pivot of a square and fₖ the combination that its column gives."""

    separation: Separation
    squares: list[Square]
    steps: tuple[Step, ...] = ()
    essential: tuple[sp.Expr, ...] | None = None
    """For a CPD kernel, the pivots of M without the constant function, which are those that must be nonnegative."""

    @cached_property
    def distinct_pivots(self) -> tuple[list[sp.Expr], list[int]]:
        """The different pivots, which are usually few, and which of them each square has."""
        positions: dict[sp.Expr, int] = {}
        choices = [positions.setdefault(pivot, len(positions)) for pivot, _ in self.squares]
        return list(positions), choices

    def function(self, square: Square) -> sp.Expr:
        return self.separation.combination(square.column)

    def required(self) -> Sequence[sp.Expr]:
        """The pivots that must be nonnegative."""
        return self.distinct_pivots[0] if self.essential is None else self.essential

    def assumed(self, known: Mapping[sp.Symbol, sp.Interval]) -> list[sp.Expr]:
        """Expressions in the free parameters that must be nonnegative, and are not proved to be."""
        return list(dict.fromkeys(_odd_part(pivot) for pivot in self.required() if not sign_of(pivot, known)))

    def pivot_signs(self, known: Mapping[sp.Symbol, sp.Interval]) -> list[int]:
        """For each distinct pivot 1 or −1, given what is `assumed`; or 0 if the free parameters still decide."""
        assumed = self.assumed(known)
        return [
            sign_of(pivot, known) or (1 if _odd_part(pivot) in assumed else -1 if _odd_part(-pivot) in assumed else 0)
            for pivot in self.distinct_pivots[0]
        ]

    def signs(self, known: Mapping[sp.Symbol, sp.Interval]) -> list[int]:
        """The sign of each square."""
        found = self.pivot_signs(known)
        return [found[choice] for choice in self.distinct_pivots[1]]

    def negative(self, known: Mapping[sp.Symbol, sp.Interval]) -> sp.Expr | None:
        """A pivot that must be nonnegative and is not, or is only if it vanishes."""
        assumed = self.assumed(known)
        return next(
            (p for p in self.required() if sign_of(p, known) < 0 or (assumed and _odd_part(-p) in assumed)), None
        )

    def conditions(self, known: Mapping[sp.Symbol, sp.Interval]) -> tuple[sp.Basic, ...]:
        """What the free parameters must meet for the features to be real and finite."""
        if not known:
            return ()
        divisors = denominators(value for pivot, column in self.squares for value in (pivot, *column.values()))
        unproved = [d for d in dict.fromkeys([*divisors, *self.separation.nonzero]) if not proves(d, "!=", None, known)]
        return (*(sp.Ge(value, 0) for value in self.assumed(known)), *(sp.Ne(divisor, 0) for divisor in unproved))


def sign_of(value: sp.Expr, known: Mapping[sp.Symbol, sp.Interval]) -> int:
    """1 if value ≥ 0 is proved, −1 if value ≤ 0 is, else 0."""
    if value.is_number:
        return 1 if (value if value.is_Rational else value.evalf(15, maxn=1200)) >= 0 else -1
    value = _odd_part(value)
    return 1 if proves(value, ">=", None, known) else -1 if proves(value, "<=", None, known) else 0


def _odd_part(value: sp.Expr) -> sp.Expr:
    """A simpler expression of the same sign, where the value is not zero."""
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(value) if not factor.is_positive)
    return sp.Mul(*(sp.sign(b) if b.is_number else b ** (e % 2) if e.is_Integer else b**e for b, e in factors))


def factorise(
    source: Callable[[Walk], Polynomial] | sp.Expr,
    kernel: Kernel,
    budget: Budget,
    conditional: bool = False,
    rank: int = 0,
) -> Factorisation:
    """Factorise a formula, or the terms that `source` gets from a walk, with the domain and parameters of `kernel`.

    If `conditional`, the constant function comes last, so that a CPD kernel has at most one negative pivot.
    Raises `Asymmetric` or one of `separable.FAILURES`.
    """
    walk = Walk(kernel, kernel.domain, budget)
    terms = walk.formula(source) if isinstance(source, sp.Expr) else source(walk)
    separation = collect(walk.separator, terms, conditional, rank)
    if not separation.is_symmetric:
        raise Asymmetric
    found = separation.squares(budget, constant_last=conditional)
    essential = None
    if conditional:
        essential = tuple(dict.fromkeys(pivot for pivot, _ in squares(separation.without_constant(), budget)))
        found.sort(key=lambda square: square.pivot.could_extract_minus_sign() and square.pivot not in essential)
    steps = walk.steps
    if separation.dropped:
        verb = "function is a combination" if separation.dropped == 1 else "functions are combinations"
        steps.append(Step(f"{separation.dropped} {verb} of the others on {{}}, and can go.", (kernel.domain,)))
    if any(len(column) > 1 for _, column in found):
        size = len(separation.matrix)
        steps.append(
            Step(f"K = u(x)ᵀMu(y), with M of size {size}. The exact M = LDLᵀ has {len(found)} pivots: φ = √D Lᵀu.")
        )
    return Factorisation(separation, found, tuple(steps), essential)


class Walk:
    """Applies the closure rules to constructions and formulas, and notes each step."""

    def __init__(self, kernel: Kernel, domain: Domain, budget: Budget) -> None:
        self.kernel, self.budget = kernel, budget
        self.separator = Separator(domain, budget, known=kernel.free_ranges)
        self.steps: list[Step] = []

    def construction(self, node: Construction) -> Polynomial:
        """The terms in the order of the construction, or else of its flat formula."""
        mark = len(self.steps)
        try:
            if (terms := self._constructed(node)) is not None:
                return terms
        except NotSeparable:
            pass
        del self.steps[mark:]
        return self.formula(self.kernel.bind(node.flat))

    def formula(self, expr: sp.Expr) -> Polynomial:
        return self.separator.in_graded_order(self._written(expr))

    def _constructed(self, node: Construction) -> Polynomial | None:
        if isinstance(node, Sum | Times):
            rule = self._sum if isinstance(node, Sum) else self._product
            return rule([self.construction(child) for child in node.children], self.kernel.bind(node.flat))
        if isinstance(node, Power) and (exponent := self.kernel.bind(node.exponent)).is_Integer and exponent > 0:
            terms = self._power(self.construction(node.child), int(exponent), self.kernel.bind(node.flat))
            return self.separator.in_graded_order(terms)
        if isinstance(node, OnColumns):
            return self._carried(node, len(node.columns), partial(on_columns, columns=node.columns))
        if isinstance(node, Pullback) and not isinstance(node.map, sp.Expr):
            return self._carried(node, len(node.map), partial(pull_back, mapping=[*map(self.kernel.bind, node.map)]))
        return None

    def _carried(self, node: Construction, dim: int, change: Callable[[sp.Expr], sp.Expr]) -> Polynomial | None:
        """The features of the child, in other variables."""
        if isinstance(node, OnColumns) and not node.child.children:
            return None
        inner = Walk(self.kernel, Domain(dim), self.budget)
        terms = inner.construction(node.child)
        if len(terms) > _MOST_CARRIED:
            return None
        self.steps += inner.steps
        pairs = ((*map(inner.separator.product, halves(monomial)), value) for monomial, value in terms.items())
        carried = add(self.separator.expand(change(value * left * swap(right))) for left, right, value in pairs)
        return self._noted("A change of variables gives {}", self.kernel.bind(node.flat), carried)

    def _written(self, expr: sp.Expr) -> Polynomial:
        mixed = [part for part in expr.args if sides(part) == BOTH]
        mark = len(self.steps)
        try:
            if isinstance(expr, Product):
                columns = expr.columns or range(self.separator.domain.dim or 0)
                self.budget.spend(100 * len(columns))
                return self._product([self.separator.expand(at_column(expr.body, i)) for i in columns], expr)
            if is_polynomial(expr) and expr.is_Pow and mixed:
                return self._power(self._written(expr.base), int(expr.exp), expr)
            if is_polynomial(expr) and any(map(_has_structure, mixed)):
                return (self._sum if expr.is_Add else self._product)([self._written(part) for part in expr.args], expr)
        except NotSeparable as failure:
            if not (expr.has(sp.Abs, sp.sin, sp.cos) or expr.is_Mul or self.separator.domain.dim == 1):
                raise failure
            del self.steps[mark:]
        terms = self.separator.expand(expr)
        return self._noted("{} separates into products f(x)·g(y)", expr, terms) if sides(expr) == BOTH else terms

    def _sum(self, parts: list[Polynomial], expr: sp.Expr) -> Polynomial:
        return self._noted("The sum {} concatenates features", expr, add(parts))

    def _product(self, parts: list[Polynomial], expr: sp.Expr) -> Polynomial:
        terms = multiply(map(self.diagonal, parts), self.budget)
        rule = "is a Kronecker product of features" if sum(len(part) > 1 for part in parts) > 1 else "rescales features"
        return self._noted(f"The product {{}} {rule}", expr, terms)

    def _power(self, base: Polynomial, exponent: int, expr: sp.Expr) -> Polynomial:
        terms = power(self.diagonal(base), exponent, self.budget)
        return self._noted("The power {} is a symmetric power of features, with multinomial weights", expr, terms)

    def _noted(self, sentence: str, expr: sp.Expr, terms: Polynomial) -> Polynomial:
        self.steps.append(Step(f"{sentence}: {len(terms)} term{'s' * (len(terms) != 1)}.", (expr,)))
        return terms

    def diagonal(self, terms: Polynomial) -> Polynomial:
        """The terms of a PD kernel with cross terms as Σ dₖ fₖ(x) fₖ(y), whose products and powers have none."""
        if len(terms) < 2 or all(left == right for left, right in map(halves, terms)):
            return terms
        separation = collect(self.separator, self.separator.in_graded_order(terms))
        if not separation.is_symmetric or separation.nonzero:
            return terms
        found = separation.squares(self.budget)
        if not all(pivot.is_number and sign_of(pivot, {}) > 0 for pivot, _ in found):
            return terms
        diagonal: Polynomial = {}
        for pivot, column in found:
            function = separation.combination(column)
            accumulate(diagonal, multiply(map(self.separator.terms, (function, swap(function))), self.budget), pivot)
        return diagonal


def _has_structure(expr: sp.Expr) -> bool:
    """Whether expr applies a closure rule to parts in both points."""
    if isinstance(expr, Product):
        return True
    mixed = [part for part in expr.args if sides(part) == BOTH] if is_polynomial(expr) else []
    return bool(mixed) and (not expr.is_Mul or len(mixed) > 1 or _has_structure(mixed[0]))
