"""K(x, y) = u(x)ᵀ M u(y), with the functions u linearly independent on the domain.

The kernel is then PD exactly when M is symmetric and positive semidefinite, and its rank is the rank of M.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import S

from kalgebra.symbolic.congruence import SparseMatrix, Square, Undecided, denominators, paid_tidy, squares, tidy
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.independence import Relations
from kalgebra.symbolic.monomials import Budget, Monomial, Polynomial, TooLarge
from kalgebra.symbolic.separator import NotSeparable, Separator, halves

# What `separate` raises when it has no answer.
FAILURES = (NotSeparable, TooLarge, Undecided)


@dataclass(frozen=True)
class Separation:
    """u(x)ᵀ M u(y). Each of the `functions` u is a product of powers of `atoms`, and `matrix` holds M by rows."""

    atoms: tuple[sp.Expr, ...]
    functions: tuple[Monomial, ...]
    matrix: SparseMatrix
    dropped: int = 0
    """How many functions turned out to be combinations of the others."""
    complete: bool = True
    """Whether u is known to be independent. If not, the identity still holds, but a shorter u may exist."""
    nonzero: tuple[sp.Expr, ...] = ()
    """Expressions in the parameters that the identity needs to be nonzero."""

    def function(self, index: int) -> sp.Expr:
        return sp.Mul(*(self.atoms[atom] ** exponent for atom, exponent in self.functions[index]))

    def combination(self, coefficients: dict[int, sp.Expr]) -> sp.Expr:
        return sp.Add(*(value * self.function(index) for index, value in coefficients.items()))

    @cached_property
    def constant(self) -> int | None:
        """The index in u of the function 1."""
        return self.functions.index(()) if () in self.functions else None

    @property
    def is_symmetric(self) -> bool:
        return all(
            i == j or tidy(value - self.matrix.get(j, {}).get(i, S.Zero)) is S.Zero
            for i, row in self.matrix.items()
            for j, value in row.items()
        )

    def without_constant(self) -> SparseMatrix:
        """M less the row and column of the function 1: all that coefficients which sum to 0 can see."""
        rows = {i: {j: value for j, value in row.items() if j != self.constant} for i, row in self.matrix.items()}
        return {i: row for i, row in rows.items() if row and i != self.constant}

    def squares(self, budget: Budget, constant_last: bool = False) -> list[Square]:
        """K(x, y) = Σ dₖ fₖ(x) fₖ(y), where fₖ is the `combination` of a square's column. M must be symmetric."""
        return squares(self.matrix, budget, self.constant if constant_last else None)


def separate(expr: sp.Expr, domain: Domain, budget: Budget, with_constant: bool = False) -> Separation:
    """Separate a formula that is real and finite on the domain, or raise one of `FAILURES`.

    With `with_constant`, the function 1 is the first of u, so that no combination of the others is constant.
    """
    separator = Separator(domain, budget)
    return collect(separator, separator.in_graded_order(separator.expand(expr)), with_constant)


def collect(separator: Separator, terms: Polynomial, with_constant: bool = False, rank: int = 0) -> Separation:
    """Gather expanded terms into u and M. Of functions that depend on each other, the first are kept.

    If the kernel's `rank` is known and u is no longer than that, u is independent without a search.
    """
    entries = [(*halves(monomial), value) for monomial, raw in terms.items() if (value := tidy(raw)) is not S.Zero]
    functions = [()] * with_constant + [entry[0] for entry in entries] + [entry[1] for entry in entries]
    index = {function: position for position, function in enumerate(dict.fromkeys(functions))}
    finder = Relations(separator)
    relations = finder.find(list(index)) if len(index) != rank else {}
    matrix: SparseMatrix = defaultdict(dict)
    for left, right, value in entries:
        matrix[index[left]][index[right]] = value
    if relations:
        matrix = _transposed_product(
            _transposed_product(matrix, relations, separator.budget), relations, separator.budget
        )
    divisors = denominators(value for relation in relations.values() for value in relation.values())
    return Separation(
        tuple(separator.atoms), tuple(index), dict(matrix), len(relations), finder.complete, tuple(divisors)
    )


def _transposed_product(matrix: SparseMatrix, relations: SparseMatrix, budget: Budget) -> SparseMatrix:
    """(M C)ᵀ, where row j of C writes function j in the independent ones."""
    result: SparseMatrix = defaultdict(dict)
    for i, row in matrix.items():
        totals: dict[int, sp.Expr] = defaultdict(lambda: S.Zero)
        for j, value in row.items():
            relation = relations.get(j, {j: S.One})
            budget.spend(len(relation))
            for k, coefficient in relation.items():
                totals[k] += value * coefficient
        for k, total in totals.items():
            if (total := paid_tidy(total, budget)) is not S.Zero:
                result[k][i] = total
    return result
