"""M = Σ dₖ lₖ lₖᵀ: the exact LDLᵀ factorisation of a sparse symmetric matrix.

Entries are rationals, other exact constants, or expressions in parameters. By Sylvester's law of inertia, M is
positive semidefinite exactly when every pivot dₖ is nonnegative, and the number of pivots is its rank.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import sympy
from sympy import S
from sympy.core.evalf import PrecisionExhausted

from kalgebra.symbolic.bounds.constants import to_fmpq, to_rational
from kalgebra.symbolic.monomials import SYMBOLIC_COST, Budget

# Row i maps j to M[i, j]; zeros are left out.
SparseMatrix: TypeAlias = dict[int, dict[int, sympy.Expr]]


class Undecided(Exception):
    """A constant can be neither told from zero nor proved to be zero."""


class Square(NamedTuple):
    """The term pivot · l lᵀ, where l is `column`."""

    pivot: sympy.Expr
    column: dict[int, sympy.Expr]


def tidy(value: sympy.Expr) -> sympy.Expr:
    """The same coefficient in a form that is 0 if it vanishes; a constant left nonzero is provably so."""
    if value.is_Atom or not value.has(sympy.Add):
        return value
    if any(power.exp.is_negative and power.base.is_Add for power in value.atoms(sympy.Pow)):
        value = sympy.cancel(sympy.radsimp(value) if value.is_number else value)
    else:
        value = sympy.expand(value)
    if value.is_Rational:
        return value
    if value.has(sympy.sin, sympy.cos) and any(power.base.has(sympy.sin) for power in value.atoms(sympy.Pow)):
        value = sympy.cancel(sympy.cancel(value).replace(_is_sine_power, _through_cosine))
    if value.is_number and _lost_in_rounding(value):
        if sympy.simplify(value) == 0 or (value.is_algebraic and sympy.minimal_polynomial(value).is_Symbol):
            return S.Zero
        raise Undecided(value)
    return value


def paid_tidy(value: sympy.Expr, budget: Budget) -> sympy.Expr:
    """`tidy`, paid for by the size of the coefficient, which elimination can swell."""
    if not value.is_Atom:
        size = sum(1 for _ in sympy.preorder_traversal(value))
        budget.spend(SYMBOLIC_COST * size * (1 + size / 200) if value.has(sympy.Add) else size)
    return tidy(value)


def denominators(values: Iterable[sympy.Expr]) -> list[sympy.Expr]:
    """The expressions in parameters by which these values divide."""
    found = {
        power.base
        for value in values
        if not value.is_Atom
        for power in value.atoms(sympy.Pow)
        if power.exp.is_negative and power.base.free_symbols
    }
    return sorted(found, key=sympy.default_sort_key)


def squares(matrix: SparseMatrix, budget: Budget, last: int | None = None) -> list[Square]:
    """The terms of M = Σ dₖ lₖ lₖᵀ, with independent lₖ, taking pivots in order and row `last` at the end.

    A zero pivot in a nonzero row waits for the others. If it stays zero, M is indefinite, and its row and a partner
    give one positive and one negative square.
    """
    if all(len(row) == 1 and index in row for index, row in matrix.items()):
        return [Square(matrix[index][index], {index: S.One}) for index in sorted(matrix, key=lambda i: (i == last, i))]
    found = [square for block in _blocks(matrix) for square in _block_squares(matrix, block, budget, last)]
    return sorted(found, key=lambda square: min((i for i in square.column if i != last), default=math.inf))


def _blocks(matrix: SparseMatrix) -> Iterator[list[int]]:
    """The sets of rows that entries connect."""
    seen: set[int] = set()
    for start in sorted(matrix):
        if start not in seen:
            seen.add(start)
            block = [start]
            for index in block:
                block += (fresh := matrix[index].keys() - seen)
                seen |= fresh
            yield block


def _block_squares(matrix: SparseMatrix, block: list[int], budget: Budget, last: int | None) -> list[Square]:
    if len(block) == 1:
        return [Square(value, {index: S.One}) for index, value in matrix[block[0]].items()]
    order = sorted(block, key=lambda index: (index == last, index))
    factors = {value.as_coeff_Mul()[1] for index in block for value in matrix[index].values()}
    if len(factors) > 1:
        rows = {index: dict(matrix[index]) for index in order}
        return [Square(*term) for term in _eliminate(rows, partial(paid_tidy, budget=budget), budget, SYMBOLIC_COST)]
    # A rational matrix times one constant: FLINT's numbers are many times faster.
    (factor,) = factors
    rows = {i: {j: to_fmpq(value.as_coeff_Mul()[0]) for j, value in matrix[i].items()} for i in order}
    return [
        Square(to_rational(pivot) * factor, {index: to_rational(value) for index, value in column.items()})
        for pivot, column in _eliminate(rows, lambda value: value, budget, 0.3)
    ]


def _eliminate(
    rows: dict[int, dict[int, Any]], normal: Callable[[Any], Any], budget: Budget, cost: float
) -> list[tuple[Any, dict[int, Any]]]:
    terms = []

    def remove(pivot: Any, column: dict[int, Any]) -> None:
        column = {index: value for index, value in sorted(column.items()) if value != 0}
        budget.spend(cost * (len(column) ** 2 - 1) / 2)
        terms.append((pivot, column))
        entries = list(column.items())
        for position, (i, left) in enumerate(entries):
            row, scaled = rows[i], pivot * left
            for j, right in entries[position:]:
                value = normal(row.get(j, 0) - scaled * right)
                if value != 0:
                    row[j] = rows[j][i] = value
                else:
                    row.pop(j, None)
                    rows[j].pop(i, None)

    while waiting := [index for index, row in rows.items() if row]:
        found = len(terms)
        for index in waiting:
            if index in rows[index]:
                pivot = rows[index][index]
                inverse = normal(1 / pivot)
                remove(pivot, {j: normal(value * inverse) for j, value in rows[index].items()})
                _clear(rows, index)
        if len(terms) == found:
            i = waiting[0]
            j = min(rows[i])
            first, second, corner = dict(rows[i]), dict(rows[j]), rows[i][j]
            for sign in (1, -1):
                column = {k: normal((second.get(k, 0) + sign * first.get(k, 0)) / corner) for k in first | second}
                remove(sign * corner / 2, column)
            _clear(rows, i)
            _clear(rows, j)
    return terms


def _clear(rows: dict[int, dict[int, Any]], index: int) -> None:
    """Drop an eliminated row and column, which are zero even where `tidy` cannot see it."""
    for other in list(rows[index]):
        rows[other].pop(index, None)
    rows[index].clear()


def _is_sine_power(node: sympy.Basic) -> bool:
    return bool(node.is_Pow and isinstance(node.base, sympy.sin) and node.exp.is_Integer and node.exp > 1)


def _through_cosine(node: sympy.Pow) -> sympy.Expr:
    return node.base ** (node.exp % 2) * (1 - sympy.cos(node.base.args[0]) ** 2) ** (node.exp // 2)


def _lost_in_rounding(number: sympy.Expr) -> bool:
    try:
        return bool(number.evalf(15, maxn=1200, strict=True) == 0)
    except PrecisionExhausted:
        return True
