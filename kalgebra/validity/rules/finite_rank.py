"""Finite rank: K = u(x)ᵀ M u(y) with M ⪰ 0 is PD, whatever the signs in the formula.

The first rule writes K out in coordinates. The others reach every dimension at once: each writes K as a sum of known
PD kernels whose coefficients are of finite rank.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy import S

from kalgebra.symbolic.congruence import denominators, squares
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.monomials import (
    Budget,
    Monomial,
    Polynomial,
    accumulate,
    is_polynomial,
    multiply,
    polynomial_in,
    power,
)
from kalgebra.symbolic.nodes import Reduction, Total, at_column, d, swap, x, y
from kalgebra.symbolic.separable import FAILURES, Separation, collect
from kalgebra.symbolic.separator import BOTH, NotSeparable, Separator, halves, sides
from kalgebra.symbolic.supports import degree_in_sums, parts_by_size
from kalgebra.validity.claims import Claim, Note, Sign, Step, Steps
from kalgebra.validity.registry import rule

# Products of terms allowed to one attempt: about a fifth of a second.
_WORK = 60_000
_SHOWN = 10


@rule(
    "finite_rank",
    "pd cpd",
    order=61,
    name="Finite rank",
    french=(
        "Rang fini",
        "Si K(x, y) = u(x)ᵀMu(y) avec M symétrique et semi-définie positive, K est défini positif. Pour qu'il soit "
        "conditionnellement défini positif, on peut ôter la ligne et la colonne de la fonction constante.",
    ),
)
def finite_rank(goal: Claim) -> Steps:
    """If K(x, y) = u(x)ᵀMu(y) with M symmetric and positive semidefinite, K is positive definite. For it to be
    conditionally positive definite, the row and column of the constant function may be left out.

    The exact factorisation M = LDLᵀ with pivots dₖ ≥ 0 writes K as Σ dₖ fₖ(x)fₖ(y).
    """
    if goal.domain.dim is None and goal.expr.has(Reduction):
        return
    with suppress(*FAILURES):
        separator = _separator(goal)
        terms = separator.in_graded_order(separator.expand(goal.expr))
        if proved := _semidefinite(goal, separator, [(terms, goal.kind, goal.domain)]):
            conditions, pivots, (separation,) = proved
            used = sorted(separation.matrix)
            functions = [_spelled(separation.function(index), goal.domain) for index in used[:_SHOWN]]
            yield Step(conditions=conditions, notes=[_listing("u = ({})", "u = ({})", functions, len(used)), pivots])


@rule(
    "finite_rank_coefficients",
    "pd cpd",
    order=62,
    name="Polynomial in kernels",
    french=(
        "Polynôme en des noyaux",
        "Un polynôme en des noyaux définis positifs est défini positif si chacun de ses coefficients s'écrit "
        "u(x)ᵀMu(y) avec M semi-définie positive. Dans le cas conditionnel, le terme constant peut n'être que "
        "conditionnellement défini positif.",
    ),
)
def finite_rank_coefficients(goal: Claim) -> Steps:
    """A polynomial in positive definite kernels is positive definite if each of its coefficients is u(x)ᵀMu(y) with M
    positive semidefinite. In the conditional case, the constant term need only be conditionally positive definite.

    The mean of f over the coordinates can be split off a sum: Σ f(xᵢ)f(yᵢ) − Σ f(xᵢ) Σ f(yᵢ)/d is an inner product of
    centred vectors.
    """
    if not is_polynomial(goal.expr):
        return
    for centre in (False, True) if _has_one_sided_sum(goal.expr) else (False,):
        with suppress(*FAILURES):
            expansion = _InKernels(goal, centre)
            blocks = expansion.blocks()
            if not expansion.kernels or any(swap(kernel) != kernel for kernel in expansion.kernels):
                continue
            parts = [(terms, "pd" if powers else goal.kind, goal.domain) for powers, terms in blocks.items()]
            if proved := _semidefinite(goal, expansion.separator, parts):
                used = [expansion.kernels[~atom] for atom in sorted({atom for key in blocks for atom, _ in key})]
                centred = [kernel for kernel in used if kernel in expansion.centred]
                notes = [
                    Note("{k} is an inner product of centred vectors", "{k} est un produit scalaire centré", k=kernel)
                    for kernel in centred
                ]
                yield Step([goal.pd(k) for k in used if k not in centred], proved[0], [*notes, proved[1]])


@rule(
    "finite_rank_harmonics",
    "pd cpd",
    order=63,
    name="Solid harmonics",
    french=(
        "Harmoniques solides",
        "Un polynôme en ⟨x, y⟩ s'écrit Σ Aₘ(x, y)Zₘ(x, y), où Zₘ, noyau reproduisant des polynômes harmoniques de "
        "degré m, est défini positif. Il l'est aussi si chaque Aₘ s'écrit u(x)ᵀMu(y) avec M semi-définie positive.",
    ),
)
def finite_rank_harmonics(goal: Claim) -> Steps:
    """A polynomial in ⟨x, y⟩ is Σ Aₘ(x, y)Zₘ(x, y), where Zₘ, the reproducing kernel of the harmonic polynomials of
    degree m, is positive definite. So is the sum, if each Aₘ is u(x)ᵀMu(y) with M positive semidefinite.

    With n = m + 2j, ⟨x, y⟩ⁿ = Σⱼ (‖x‖²‖y‖²)ʲ Zₘ · n! / (m! j! 2ʲ ∏_{i<j} (d + 2m + 2i)).
    """
    if not (is_polynomial(goal.expr) and goal.expr.has(Total)):
        return
    with suppress(*FAILURES):
        expansion = _InKernels(goal)
        blocks, budget = expansion.blocks(), expansion.separator.budget
        if expansion.kernels != [Total(x * y)]:
            return
        lengths, dim = expansion.separator.terms(Total(x**2) * Total(y**2)), goal.domain.dim or d
        harmonics: dict[int, Polynomial] = defaultdict(dict)
        for powers, terms in blocks.items():
            n = powers[0][1] if powers else 0
            budget.spend(n * n * (10 if goal.domain.dim else 200))
            for j in range(n // 2 + 1):
                m = n - 2 * j
                count = sp.Integer(math.perm(n, 2 * j) // (math.factorial(j) * 2**j))
                weight = count / sp.Mul(*(dim + 2 * m + 2 * i for i in range(j)))
                accumulate(harmonics[m], multiply([terms, power(lengths, j, budget)], budget), weight)
        parts = [(harmonics[m], "pd" if m else goal.kind, goal.domain) for m in sorted(harmonics)]
        if proved := _semidefinite(goal, expansion.separator, parts):
            yield Step(conditions=proved[0], notes=[proved[1]])


@rule(
    "finite_rank_every_dimension",
    "pd cpd",
    order=64,
    name="Finite rank in every dimension",
    french=(
        "Rang fini en toute dimension",
        "Un polynôme de degré n en des sommes sur les coordonnées est une somme de termes qui portent chacun sur au "
        "plus n coordonnées, et ne dépendent que de leur nombre. Si chacun s'écrit u(x)ᵀMu(y) avec M semi-définie "
        "positive, le noyau est défini positif en toute dimension ; de même dans le cas conditionnel.",
    ),
)
def finite_rank_every_dimension(goal: Claim) -> Steps:
    """A polynomial of degree n in sums over the coordinates is a sum of parts, each in at most n coordinates, whose
    form depends only on their number. If each part is u(x)ᵀMu(y) with M positive semidefinite, the kernel is positive
    definite in every dimension; and likewise in the conditional case.
    """
    if not goal.expr.has(Total) or degree_in_sums(goal.expr) < 2:
        return
    with suppress(*FAILURES):
        separator, by_size = parts_by_size(goal.expr, goal.domain, Budget(_WORK))
        parts = [
            (terms, goal.kind, replace(goal.domain, min_dim=max(size, goal.domain.min_dim)))
            for size, terms in by_size.items()
        ]
        if proved := _semidefinite(goal, separator, parts):
            most = max(by_size, default=0)
            note = Note("each part has at most {n} coordinates", "chaque terme a au plus {n} coordonnées", n=most)
            yield Step(conditions=proved[0], notes=[note, proved[1]])


class _InKernels:
    """A formula as a polynomial in `kernels`, the parts that do not separate. Number ~i stands for kernels[i]."""

    def __init__(self, goal: Claim, centre: bool = False) -> None:
        self.goal, self.centre = goal, centre
        self.separator = _separator(goal)
        self.kernels: list[sp.Expr] = []
        self.centred: set[sp.Expr] = set()

    def blocks(self) -> dict[Monomial, Polynomial]:
        """The coefficient of each product of kernels."""
        expr = self.goal.expr if self.goal.domain.dim != 1 else at_column(self.goal.expr, 0)
        blocks: dict[Monomial, Polynomial] = defaultdict(dict)
        for monomial, value in sorted(self._terms(expr).items(), key=lambda term: term[0]):
            powers = tuple(pair for pair in monomial if pair[0] < 0)
            blocks[powers][monomial[len(powers) :]] = value
        return blocks

    def _terms(self, expr: sp.Expr) -> Polynomial:
        return polynomial_in(expr, self._leaf, self.separator.budget)

    def _leaf(self, expr: sp.Expr) -> Polynomial:
        try:
            if not isinstance(expr, Total):
                return self.separator.terms(expr)
            pieces = [(*map(self.separator.product, halves(m)), c) for m, c in self.separator.terms(expr.body).items()]
        except NotSeparable:
            return self._kernel(expr)
        width = len(expr.columns) if expr.columns else self.goal.domain.dim or d
        split = sp.Add(*(value * Total(left * swap(right), expr.columns) for left, right, value in pieces))
        if split != expr and len(pieces) > 1:
            return self._terms(split.xreplace({d: self.goal.domain.dim or d}))
        if sides(expr) != BOTH:
            return self.separator.terms(expr)
        if not (self.centre and len(pieces) == 1 and pieces[0][0] == pieces[0][1] and pieces[0][2] is S.One):
            return self._kernel(expr)
        total = Total(pieces[0][0], expr.columns)
        mean = total * swap(total) / width
        self.centred.add(expr - mean)
        return self._kernel(expr - mean) | self.separator.terms(mean)

    def _kernel(self, expr: sp.Expr) -> Polynomial:
        if expr not in self.kernels:
            self.kernels.append(expr)
        return {((~self.kernels.index(expr), 1),): S.One}


def _separator(goal: Claim) -> Separator:
    return Separator(goal.domain, Budget(_WORK), keep_sums=False, known=goal.known)


def _semidefinite(
    goal: Claim, separator: Separator, parts: Iterable[tuple[Polynomial, str, Domain]]
) -> tuple[list[Sign], Note, list[Separation]] | None:
    """What makes each part PD or CPD, as its kind says, and a note of the pivots. None if one of them is not."""
    conditions: list[Sign] = []
    pivots, separations = [], []
    for terms, kind, domain in parts:
        separation = collect(separator, terms, with_constant=kind == "cpd")
        if not separation.is_symmetric:
            return None
        found = squares(separation.without_constant() if kind == "cpd" else separation.matrix, separator.budget)
        if any(pivot.is_number and pivot.is_negative for pivot, _ in found):
            return None
        open_pivots = dict.fromkeys(pivot for pivot, _ in found if not pivot.is_Rational)
        given = denominators([goal.expr])
        divisors = denominators(value for pivot, column in found for value in (pivot, *column.values()))
        divisors = [divisor for divisor in (*divisors, *separation.nonzero) if divisor not in given]
        conditions += [goal.sign(pivot, ">" if pivot in divisors else ">=", domain) for pivot in open_pivots]
        conditions += [goal.sign(divisor, "!=", domain) for divisor in divisors if divisor not in open_pivots]
        pivots += [pivot for pivot, _ in found]
        separations.append(separation)
    note = _listing("the pivots of M = LDLᵀ are {}", "les pivots de M = LDLᵀ sont {}", pivots or [S.Zero], len(pivots))
    return list(dict.fromkeys(conditions)), note, separations


def _listing(english: str, french: str, values: list[sp.Expr], count: int) -> Note:
    shown = {f"v{position}": value for position, value in enumerate(values[:_SHOWN])}
    fields = ", ".join([*(f"{{{name}}}" for name in shown), *["..."] * (count > _SHOWN)])
    return Note(english.format(fields), french.format(fields), **shown)


def _spelled(function: sp.Expr, domain: Domain) -> sp.Expr:
    return function.xreplace({x[0]: x}) if domain.dim == 1 else function


def _has_one_sided_sum(expr: sp.Expr) -> bool:
    return any(sides(total) != BOTH for total in expr.atoms(Total))
