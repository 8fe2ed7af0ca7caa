"""The power series of a formula in a subexpression that vanishes, where the formula itself reads 0/0."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from kalgebra.symbolic.evident import EvidentSigns, points_in, primitive
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.nodes import Component, Point, Scalar

_LARGEST_EXPANDED = 40  # Operations in a formula given to SymPy's `series`, whose time grows steeply with them.
_MOST_TERMS = (12, 12, 5)  # By the nesting of functions, for the same reason.
_LARGEST_EXPONENT = 12
_NOT_FINITE = (sp.zoo, sp.nan, sp.oo, -sp.oo, sp.AccumBounds)
_T, _SIGNED = sp.Dummy("t", positive=True), sp.Dummy("s", real=True)


def substituted(expr: sp.Expr, subject: sp.Expr, value: sp.Expr) -> sp.Expr:
    """expr where subject = value. A subject such as x − y or x·y is solved for its first variable."""
    solved = {subject: value}
    if subject.is_Add or subject.is_Mul:
        for variable in sorted((arg for arg in subject.args if isinstance(arg, Point | Component)), key=str)[:1]:
            rest = subject.func(*(arg for arg in subject.args if arg != variable))
            if not rest.has(variable):
                solved[variable] = value - rest if subject.is_Add else value / rest

    def visit(node: sp.Expr) -> sp.Expr:
        if node in solved:
            return solved[node]
        if not points_in(node) or not (node.is_Add or node.is_Mul or node.is_Pow or node.is_Function):
            return node
        if node.is_Add and subject.is_Add and primitive(node)[1] == subject:
            return primitive(node)[0] * value
        return node.func(*map(visit, node.args))

    try:
        return visit(expr)
    except ValueError:  # SymPy's Min and Max refuse an undefined argument.
        return sp.nan


def _at_zero(profile: sp.Expr) -> sp.Expr:
    try:
        return profile.xreplace({_T: sp.S.Zero, _SIGNED: sp.S.Zero})
    except ValueError:
        return sp.nan


@lru_cache(maxsize=1 << 12)
def _profile(expr: sp.Expr, subject: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """(t, f) with expr = f(t), where t is the subject, its absolute value or its root, and f holds `_T`."""
    if EvidentSigns().nonnegative(subject):
        return sp.sqrt(subject), substituted(expr, subject, _T**2)
    signed = substituted(expr, subject, _SIGNED)
    kinks = [*signed.atoms(sp.Abs, sp.sign), *(power for power in signed.atoms(sp.Pow) if not power.exp.is_integer)]
    profile = signed.xreplace({_SIGNED: _T})
    if not any(_at_zero(kink.args[0]) in (0, sp.nan) for kink in kinks):
        return subject, profile
    return (sp.Abs(subject), profile) if profile == signed.xreplace({_SIGNED: -_T}) else None


def varies_with(expr: sp.Expr, subject: sp.Expr) -> bool:
    """Whether expr changes with the subject, when the other variables are held."""
    return expr.has(subject) or substituted(expr, subject, _SIGNED).has(_SIGNED)


def _is_quotient_of_analytic(profile: sp.Expr, several_variables: bool) -> bool:
    """Whether the profile is analytic functions over powers of t, jointly in t and any other variables."""
    applied = [application for application in profile.atoms(sp.Function) if application.has(_T)]
    if not all(
        (row := function_of(f)) and row.has_taylor_series and not _at_zero(f).has(*_NOT_FINITE) for f in applied
    ):
        return False
    for power in (power for power in profile.atoms(sp.Pow) if power.has(_T)):
        vanishes = _at_zero(power.base) == 0
        if power.exp.has(_T) or (power.exp.is_Number and abs(power.exp) > _LARGEST_EXPONENT):
            return False
        if vanishes and not (power.exp.is_Rational and (power.base == _T or power.exp > 0 or not several_variables)):
            return False
    return bool(applied) or any(part.has(_T) for part in profile.atoms(sp.Add))


def _nesting(profile: sp.Basic) -> int:
    """How deep functions of t lie within one another."""
    return profile.is_Function + max(map(_nesting, profile.args), default=0) if profile.has(_T) else 0


@lru_cache(maxsize=1 << 10)
def power_series(expr: sp.Expr, subject: sp.Expr, terms: int) -> tuple[sp.Expr, tuple[sp.Expr, ...]] | None:
    """(t, (a₀, a₁, …)) with expr = a₀ + a₁t + … near the zeros of `subject`, if expr is such a series.

    There are at most `terms` coefficients. They may hold the points: (f(x) − f(y)) / (x − y) has a₀ = f′(y).
    """
    if sp.count_ops(expr) > _LARGEST_EXPANDED or (found := _profile(expr, subject)) is None:
        return None
    variable, profile = found
    held = {atom: sp.Dummy(real=True) for atom in sorted(profile.atoms(Scalar, Point), key=sp.default_sort_key)}
    profile = profile.xreplace(held).replace(sp.sinc, lambda t: sp.sin(t) / t)
    if (nesting := _nesting(profile)) >= len(_MOST_TERMS) or not _is_quotient_of_analytic(profile, bool(held)):
        return None
    terms = min(terms, _MOST_TERMS[nesting])
    try:
        series = sp.Poly(sp.series(profile, _T, 0, terms).removeO(), _T)
    except (sp.PolynomialError, sp.PoleError, NotImplementedError, ValueError, TypeError):
        return None
    restored = {dummy: atom for atom, dummy in held.items()}
    coefficients = tuple(series.nth(power).xreplace(restored) for power in range(terms))
    return None if any(c.has(*_NOT_FINITE, sp.I) for c in coefficients) else (variable, coefficients)
