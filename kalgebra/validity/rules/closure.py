"""Sums, products and other operations that keep kernels PD or CPD."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence

import sympy
from sympy import Add, Expr, Mul

from kalgebra.symbolic.nodes import swap
from kalgebra.validity.claims import Claim, Note, Step, Steps
from kalgebra.validity.registry import rule
from kalgebra.validity.shapes import (
    by_side,
    factors,
    is_constant,
    is_coupled,
    profiles,
    split_constant,
    terms,
)

_MOST_PEELED = 6


def scalings(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The ways to write expr as c·K with c not plainly negative. A minus sign goes to K, or into a sum within K."""
    constant, rest = split_constant(expr)
    if rest == 1 or constant == 1:
        return
    negated = [-rest]
    for factor in Mul.make_args(rest) if rest.is_Mul or rest.is_Pow else ():
        base, exponent = factor.as_base_exp()
        if base.is_Add and exponent.is_odd:
            negated.append(Mul((-base) ** exponent, *(other for other in Mul.make_args(rest) if other != factor)))
    choices = [(constant, rest), *((-constant, opposite) for opposite in negated)]
    for factor, scaled in choices[::-1] if constant.could_extract_minus_sign() else choices:
        if not factor.is_negative and scaled != expr:
            yield factor, scaled


@rule(
    "scaling",
    "pd cpd",
    order=20,
    decisive=True,
    name="Scaling",
    french=("Multiple positif", "Si K est DP (ou CDP) et c ≥ 0, alors c·K l'est aussi."),
)
def scaling(goal: Claim) -> Steps:
    """If K is PD (or CPD) and c ≥ 0, so is c·K."""
    if split_constant(goal.expr)[0] != -1:
        for factor, scaled in scalings(goal.expr):
            yield Step([goal.same(scaled)], [goal.sign(factor, ">=", name="c")])


@rule(
    "two_signs",
    "pd cpd",
    order=21,
    name="Change of two signs",
    french=("Changement de deux signes", "−K·L = (−K)·L, et de même pour un quotient."),
)
def two_signs(goal: Claim) -> Steps:
    """−K·L = (−K)·L, and likewise for a quotient."""
    if split_constant(goal.expr)[0] == -1:
        for _, scaled in scalings(goal.expr):
            yield Step([goal.same(scaled)])
    elif goal.expr.is_Mul:
        odd = [f for f in goal.expr.args if f.as_base_exp()[0].is_Add and f.as_base_exp()[1].is_odd and is_coupled(f)]
        negative = [factor for factor in odd if len(odd) > 1 and goal.holds(-factor.as_base_exp()[0], ">=")][:2]
        if len(negative) == 2:
            flipped = ((-base) ** exponent for base, exponent in (factor.as_base_exp() for factor in negative))
            yield Step([goal.same(Mul(*flipped, *(factor for factor in goal.expr.args if factor not in negative)))])


def _paired(parts: Sequence[Expr], combine: Callable[..., Expr]) -> list[Expr]:
    """The parts, each joined with its mirror image, since a part that is not symmetric proves nothing alone."""
    listed = set(parts)
    groups: dict[frozenset[Expr], Expr] = {}
    for part in parts:
        mirror = swap(part)
        pair = (part, mirror) if mirror != part and mirror in listed else (part,)
        groups.setdefault(frozenset(pair), combine(*pair))
    return list(groups.values())


@rule(
    "sum",
    "pd cpd",
    order=22,
    name="Sum",
    french=("Somme", "Une somme de noyaux DP (ou CDP) est DP (ou CDP)."),
)
def sum_of_kernels(goal: Claim) -> Steps:
    """A sum of PD (or CPD) kernels is PD (or CPD)."""
    if goal.expr.is_Add and all(is_coupled(term) or is_constant(term) for term in goal.expr.args):
        parts = _paired(goal.expr.args, Add)
        if len(parts) > 1:
            yield Step([goal.same(part) for part in parts])


@rule(
    "conformal",
    "pd",
    order=23,
    name="Conformal change",
    french=("Transformation conforme", "Si K est DP et g est une fonction réelle, g(x)·K(x, y)·g(y) est DP."),
)
def conformal(goal: Claim) -> Steps:
    """If K is PD and g is a real function, g(x)·K(x, y)·g(y) is PD."""
    fixed, left, right, coupled = by_side(factors(goal.expr))
    if left and swap(Mul(*left)) == Mul(*right):
        yield Step([goal.pd(Mul(*fixed, *coupled))], notes=[Note("g(x) = {g}", g=Mul(*left))])


@rule(
    "schur",
    "pd",
    order=24,
    name="Schur product",
    french=("Produit de Schur", "Un produit de noyaux DP est DP."),
)
def schur(goal: Claim) -> Steps:
    """A product of PD kernels is PD."""
    if goal.expr.is_Mul and all(map(is_coupled, goal.expr.args)):
        parts = _paired(goal.expr.args, Mul)
        if len(parts) > 1:
            yield Step([goal.pd(part) for part in parts])


@rule(
    "power",
    "pd",
    order=25,
    name="Whole power",
    french=("Puissance entière", "Si K est DP et n est un entier positif, Kⁿ est DP."),
)
def whole_power(goal: Claim) -> Steps:
    """If K is PD and n is a positive whole number, Kⁿ is PD."""
    if goal.expr.is_Pow and is_constant(goal.expr.exp) and goal.expr.exp.is_integer and goal.expr.exp.is_positive:
        base, exponent = goal.expr.args
        for root in (base, -base) if exponent.is_even and base.is_Add else (base,):
            yield Step([goal.pd(root)], notes=[Note("n = {n}", n=exponent)])


def _groupings(parts: Sequence[Expr], combine: Callable[..., Expr]) -> Iterator[list[Expr]]:
    """Coarser splits of a sum or product: by what the parts are functions of, then one part from the rest."""

    def innermost(part: Expr) -> Expr:
        found = profiles(part) if is_coupled(part) else ()
        return found[0][1] if found else part

    parts = _paired(parts, combine)
    families = [combine(*family) for family in sympy.sift(parts, innermost).values()]
    if 1 < len(families) < len(parts):
        yield families
    for pieces in (families, parts) if len(families) < len(parts) else (parts,):
        if 2 < len(pieces) <= _MOST_PEELED:
            for index, piece in enumerate(pieces):
                if is_coupled(piece) or is_constant(piece):
                    yield [piece, combine(*pieces[:index], *pieces[index + 1 :])]


@rule(
    "grouped_sum",
    "pd cpd",
    order=84,
    name="Sum, regrouped",
    french=("Somme, par groupes", "Une somme est DP (ou CDP) si ses termes se répartissent en groupes qui le sont."),
)
def grouped_sum(goal: Claim) -> Steps:
    """A sum is PD (or CPD) if its terms fall into groups that are."""
    if not goal.expr.is_Add:
        return
    parts = terms(goal.expr)
    negative, positive = sympy.sift(parts, lambda term: term.could_extract_minus_sign(), binary=True)
    splits = list(_groupings(parts, Add))
    if 0 < len(negative) <= 2 and 3 <= len(positive) <= 4 * _MOST_PEELED:
        # A negative term needs a partner that outweighs it, and the other terms may stand alone.
        for partner in itertools.islice(filter(is_coupled, positive), 2 * _MOST_PEELED):
            splits.append([Add(partner, *negative), Add(*(term for term in positive if term != partner))])
    for split in splits:
        yield Step([goal.same(part) for part in split])


@rule(
    "grouped_product",
    "pd",
    order=84,
    name="Schur product, regrouped",
    french=("Produit de Schur, par groupes", "Un produit est DP si ses facteurs se répartissent en groupes DP."),
)
def grouped_product(goal: Claim) -> Steps:
    """A product is PD if its factors fall into groups that are."""
    parts = factors(goal.expr)
    if len(parts) > 1 and all(map(is_coupled, parts)):
        splits = list(_groupings(parts, Mul))
        if len(parts) > len(Mul.make_args(goal.expr)) and len(paired := _paired(parts, Mul)) > 1:
            splits.insert(0, paired)
        for split in splits:
            yield Step([goal.pd(part) for part in split])
