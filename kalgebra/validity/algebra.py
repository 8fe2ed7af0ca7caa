"""Exact rewriting with a bound on its work: expanding, collecting, factoring and differentiating.

SymPy's own `expand` and `factor` have no such bound, and take t^2.000000001 for a polynomial of huge degree.
"""

from __future__ import annotations

import math
from functools import lru_cache

import sympy
from flint import fmpq, fmpq_mpoly_ctx
from sympy import Add, Expr, Mul, S

from kalgebra.symbolic.bounds import asymptotics
from kalgebra.symbolic.nodes import Total
from kalgebra.symbolic.requirements import Requirement, requirements
from kalgebra.symbolic.slopes import differentiated
from kalgebra.validity.claims import t
from kalgebra.validity.shapes import (
    CACHE,
    at,
    factors,
    is_constant,
    is_continuous,
    is_coupled,
    is_finite,
    split_constant,
    terms,
)

MOST_TERMS = 120
MOST_DEGREE = 40


class _TooLarge(Exception):
    pass


def _times(left: Expr, right: Expr) -> Expr:
    if len(terms(left)) * len(terms(right)) > MOST_TERMS:
        raise _TooLarge
    return Add(*(a * b for a in terms(left) for b in terms(right)))


@lru_cache(maxsize=CACHE)
def _expand(expr: Expr) -> Expr:
    if expr.is_Add:
        return Add(*map(_expand, expr.args))
    if isinstance(expr, Total):
        return Add(*(Total(term, expr.columns) for term in terms(_expand(expr.body))))
    if isinstance(expr, sympy.exp):
        return Mul(*map(sympy.exp, terms(_expand(expr.exp))))
    if expr.is_Mul:
        parts = [_expand(factor) for factor in expr.args]
    elif expr.is_Pow and expr.exp.is_Integer and 1 < expr.exp <= MOST_DEGREE:
        parts = [_expand(expr.base)] * int(expr.exp)
    else:
        return expr
    sums, others = sympy.sift(parts, lambda part: part.is_Add, binary=True)
    result = Mul(*others)
    for part in sums:
        result = _times(result, part)
    return result


def expanded(expr: Expr) -> Expr:
    """Products of sums multiplied out, and sums over coordinates split. What would grow too large is left alone."""
    try:
        return _expand(expr)
    except _TooLarge:
        return expr


def collected(expr: Expr) -> Expr:
    """The expansion, with terms gathered that share their coupled factors: x·log(x + y) + y·log(x + y)."""
    groups: dict[Expr, list[Expr]] = {}
    for term in terms(expanded(expr)):
        coupled, others = sympy.sift(Mul.make_args(term), is_coupled, binary=True)
        groups.setdefault(Mul(*coupled), []).append(Mul(*others))
    return Add(*(shared * Add(*others) for shared, others in groups.items()))


def _powers(term: Expr) -> dict[Expr, Expr]:
    """Each base of a product with its exponent, where exp(c·u) is exp(u) to the power c."""
    table: dict[Expr, Expr] = {}
    for factor in factors(term):
        if isinstance(factor, sympy.exp):
            exponent, unit = factor.exp.as_coeff_Mul()
            base = sympy.exp(unit)
        else:
            base, exponent = factor.as_base_exp()
        if factor.is_number or (base.is_number and not isinstance(base, sympy.exp)):
            base, exponent = factor, S.One
        table[base] = table.get(base, S.Zero) + exponent
    return table


def _shared_exponent(base: Expr, exponents: list[Expr]) -> Expr:
    if base.is_Rational or not all((exponent - exponents[0]).is_Rational for exponent in exponents):
        return S.Zero
    ordered = sorted(exponents, key=lambda exponent: exponent - exponents[0])
    if isinstance(base, sympy.exp):  # No exponential is a denominator to be cleared.
        return ordered[0] if ordered[0].is_positive else ordered[-1] if ordered[-1].is_negative else S.Zero
    return ordered[0]


@lru_cache(maxsize=CACHE)
def pulled(expr: Expr) -> Expr:
    """Common factors and denominators taken out of each sum, and what remains of it expanded."""
    if expr.is_Mul:
        return Mul(*map(pulled, expr.args))
    if expr.is_Pow and expr.exp.is_Integer and expr.base.is_Add:
        return pulled(expr.base) ** expr.exp
    if not expr.is_Add or len(expr.args) > MOST_TERMS:
        return expr
    tables = [_powers(pulled(term)) for term in expr.args]
    bases = dict.fromkeys(base for table in tables for base in table)
    shared = {base: _shared_exponent(base, [table.get(base, S.Zero) for table in tables]) for base in bases}
    rest = Add(*(Mul(*(base ** (table.get(base, 0) - shared[base]) for base in bases)) for table in tables))
    common = Mul(*(base**exponent for base, exponent in shared.items()))
    rest = expanded(rest)
    if common == 1:
        return rest
    content, rest = _primitive(rest)
    return Mul(content, common, rest)


def _primitive(expr: Expr) -> tuple[Expr, Expr]:
    """(c, rest) with c rational and rest's constant term, or else its leading term, positive."""
    if not expr.is_Add:
        return S.One, expr
    content, rest = expr.primitive()
    constant = Add(*filter(is_constant, terms(rest)))
    negative = constant.is_negative if constant.is_number and constant != 0 else rest.could_extract_minus_sign()
    return (-content, -rest) if negative else (content, rest)


def _polynomial_factors(expr: Expr) -> Expr:
    """A sum factored over the rationals, as a polynomial in whatever its terms are products of."""
    rows = [(term.as_coeff_Mul()[0], _powers(term.as_coeff_Mul()[1])) for term in terms(expr)]
    for _, table in rows:
        table.pop(S.One, None)
    exponents = [exponent for _, table in rows for exponent in table.values()]
    if not all(e.is_Rational and e > 0 and e.q <= 4 and e <= MOST_DEGREE for e in exponents):
        return expr
    bases = list(dict.fromkeys(base for _, table in rows for base in table))
    if not 0 < len(bases) <= 12:
        return expr
    roots = [math.lcm(*(table[base].q for _, table in rows if base in table)) for base in bases]
    monomials: dict[tuple[int, ...], fmpq] = {}
    for number, table in rows:
        degrees = tuple(int(table.get(base, 0) * root) for base, root in zip(bases, roots, strict=True))
        monomials[degrees] = monomials.get(degrees, fmpq(0)) + fmpq(number.p, number.q)
    content, found = fmpq_mpoly_ctx.get(("z", len(bases)), "lex").from_dict(monomials).factor()
    parts = [sympy.Rational(int(content.p), int(content.q))]
    for polynomial, multiplicity in found:
        summands = (
            sympy.Rational(int(number.p), int(number.q))
            * Mul(*(b ** sympy.Rational(int(n), root) for b, n, root in zip(bases, degrees, roots, strict=True)))
            for degrees, number in polynomial.terms()
        )
        parts += [part ** int(multiplicity) for part in _primitive(Add(*summands))]
    return Mul(*parts)


@lru_cache(maxsize=CACHE)
def factored(expr: Expr) -> Expr:
    """One fraction, with its numerator and denominator factored."""
    parts = []
    for factor in Mul.make_args(pulled(expr)):
        base, exponent = factor.as_base_exp() if factor.is_Pow else (factor, S.One)
        parts.append(_polynomial_factors(expanded(base)) ** exponent if base.is_Add else factor)
    return Mul(*parts)


@lru_cache(maxsize=CACHE)
def derivative(profile: Expr, variable: sympy.Symbol) -> Expr:
    """f′, with common factors taken out so that its terms can cancel."""
    return pulled(differentiated(profile, variable))


def polynomial(expr: Expr, variable: sympy.Symbol) -> dict[int, Expr] | None:
    """The coefficient of each power, if expr expands to a polynomial in the variable."""
    table: dict[int, Expr] = {}
    for term in terms(expanded(expr)):
        constant, rest = term.as_independent(variable, as_Add=False)
        base, exponent = (variable, S.Zero) if rest == 1 else rest.as_base_exp()
        if base != variable or not exponent.is_Integer or exponent < 0:
            return None
        table[int(exponent)] = table.get(int(exponent), S.Zero) + constant
    return dict(sorted(table.items()))


def _met_at_zero(needed: Requirement) -> bool:
    value = at(needed.subject, {t: S.Zero})
    return value is not None and value.is_number and sympy.Rel(value, 0, needed.relation) == S.true


def limit(profile: Expr, end: Expr) -> Expr | None:
    """The limit of a profile as t → ∞ or t → 0⁺, term by term, if each is found and is finite."""
    side, total = -1 if end == S.Infinity else 1, S.Zero
    for term in terms(profile):
        constant, rest = split_constant(term)
        value = S.One if rest == 1 else asymptotics.limit(rest, t, end, side)
        if value is None and end == 0 and is_continuous(rest) and all(_met_at_zero(r) for r in requirements(rest)):
            value = at(rest, {t: end})
        if value is None and (logs := [f for f in Mul.make_args(rest) if f.as_base_exp()[0] == sympy.log(t)]):
            # A logarithm grows more slowly than any power.
            majorant = rest / logs[0] * t ** sympy.Rational(-side, 1024)
            value = (
                S.Zero
                if is_constant(logs[0].as_base_exp()[1]) and asymptotics.limit(majorant, t, end, side) == 0
                else None
            )
        if value is None or not is_finite(value):
            return None
        total += constant * value
    return total
