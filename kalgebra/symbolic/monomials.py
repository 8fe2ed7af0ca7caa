"""Sparse polynomials in numbered atoms, with exact coefficients and a budget of work.

A monomial lists only the atoms that it holds, so its cost does not grow with the dimension as a dense exponent
vector's does. Terms keep the order in which they first appear, which is how features keep theirs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import sympy
from sympy import S

# Pairs (atom, exponent) in increasing order of atom. An exponent is an int or a Fraction, and never 0.
Monomial: TypeAlias = tuple[tuple[int, Any], ...]
Polynomial: TypeAlias = dict[Monomial, sympy.Expr]

# One operation on symbolic coefficients costs about as much as this many on rationals.
SYMBOLIC_COST = 20


class TooLarge(Exception):
    """An expansion needs more work than its budget allows."""


class Budget:
    """A count of the products still allowed. Work is paid for before it is done, so refusals are quick."""

    def __init__(self, products: float) -> None:
        self.left = products

    def spend(self, products: float) -> None:
        self.left -= products
        if self.left < 0:
            raise TooLarge


def constant(value: sympy.Expr) -> Polynomial:
    return {} if value is S.Zero else {(): value}


def times(first: Monomial, second: Monomial) -> Monomial:
    """The product of two monomials."""
    if not first or not second or first[-1][0] < second[0][0]:
        return first + second
    exponents = dict(first)
    for atom, exponent in second:
        exponents[atom] = exponents.get(atom, 0) + exponent
    return tuple(sorted(pair for pair in exponents.items() if pair[1]))


def graded(monomial: Iterable[tuple[int, Any]]) -> list[Any]:
    """The sort key of the order 1, a, b, a², ab, b², ..."""
    key = [0]
    for atom, exponent in monomial:
        key[0] += exponent
        key += atom, -exponent
    return key


def accumulate(total: Polynomial, terms: Polynomial, factor: sympy.Expr = S.One, monomial: Monomial = ()) -> None:
    """total += factor · monomial · terms, in place."""
    for key, coefficient in terms.items():
        key = times(key, monomial)
        value = coefficient if factor is S.One else coefficient * factor
        if key in total:
            value += total[key]
            if value is S.Zero:
                del total[key]
                continue
        total[key] = value


def add(summands: Iterable[Polynomial]) -> Polynomial:
    total: Polynomial = {}
    for summand in summands:
        accumulate(total, summand)
    return total


def multiply(factors: Iterable[Polynomial], budget: Budget) -> Polynomial:
    """The product, with its terms in Kronecker order."""
    total = constant(S.One)
    for factor in factors:
        budget.spend(len(total) * len(factor) * max(_cost(total), _cost(factor)) + 2)
        previous, total = total, {}
        for monomial, coefficient in previous.items():
            accumulate(total, factor, coefficient, monomial)
    return total


def power(base: Polynomial, exponent: int, budget: Budget) -> Polynomial:
    """(t + rest)ⁿ = Σ C(n, j) tʲ restⁿ⁻ʲ, taking in one term t of the base at a time: the multinomial theorem."""
    if exponent == 1 or not base:
        return dict(base) if exponent else constant(S.One)
    cost = _cost(base) + exponent / 100
    # The last term needs only the full power, so the constant, which multiplies no monomial, goes last.
    terms = sorted(base.items(), key=lambda term: (not term[0], term[0]))
    powers = {0: constant(S.One)}
    for position, (monomial, coefficient) in enumerate(terms):
        wanted = range(exponent, exponent - 1 if position == len(terms) - 1 else 0, -1)
        budget.spend(cost * sum(len(part) * min(len(wanted), exponent - low) for low, part in powers.items()))
        known = sorted(powers)
        for degree in wanted:
            total = powers.setdefault(degree, {})
            binomial, reached = 1, 0
            for low in known:
                if low >= degree:
                    break
                for step in range(reached, low):
                    binomial = binomial * (degree - step) // (step + 1)
                reached, count = low, degree - low
                raised = tuple((atom, degree_of_atom * count) for atom, degree_of_atom in monomial)
                accumulate(total, powers[low], binomial * coefficient**count, raised)
    return powers[exponent]


def is_polynomial(expr: sympy.Expr) -> bool:
    """Whether expr is a sum, a product or a whole power of its arguments."""
    return bool(expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0))


def polynomial_in(expr: sympy.Expr, leaf: Callable[[sympy.Expr], Polynomial], budget: Budget) -> Polynomial:
    """Multiply out the sums, products and whole powers of expr. `leaf` gives the terms of everything else."""
    if expr.is_Add:
        return add([polynomial_in(term, leaf, budget) for term in expr.args])
    if expr.is_Mul:
        return multiply([polynomial_in(factor, leaf, budget) for factor in expr.args], budget)
    if is_polynomial(expr):
        return power(polynomial_in(expr.base, leaf, budget), int(expr.exp), budget)
    return leaf(expr)


def _cost(polynomial: Polynomial) -> float:
    if not all(value.is_Rational for value in polynomial.values()):
        return 3
    last = next(reversed(polynomial.values()), S.One)
    return 1 + (last.p.bit_length() + last.q.bit_length()) / 300
