"""Removable singularities: a formula such as sin(r)/r or r²·log(r) takes its limit where it reads 0/0 or 0·∞.

Only proved limits are filled in. Every other singularity stays as it is, and so stays undefined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import sympy as sp

from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.functions import function_of, matern, spherical_mean
from kalgebra.symbolic.nodes import Comparison, Component, Point, Reduction, Scalar
from kalgebra.symbolic.orders import Approach, Columns, Signs, points_in, primitive

_LARGEST_EXPANDED = 40  # Operations in a formula given to SymPy's `series`, whose time grows steeply with them.
_ANALYTIC = (sp.exp, sp.log, sp.sin, sp.cos, sp.tan, sp.sinh, sp.cosh, sp.tanh, sp.asin, sp.atan, sp.erf, sp.asinh)


class Filled(sp.Expr):
    """Filled(value, subject, limit) is `limit` where `subject` is 0, and `value` elsewhere."""

    is_commutative = True
    is_number = False

    def __new__(cls, value: sp.Expr, subject: sp.Expr, limit: sp.Expr) -> sp.Expr:
        if subject.is_number:
            return limit if subject.is_zero else value
        return super().__new__(cls, value, subject, limit)

    def _eval_is_real(self) -> bool:
        return True


class Cancelling(Filled):
    """A `Filled` whose limit comes from a power series, so that its `value` may lose digits near the singularity."""


def remove_singularities(
    expr: sp.Expr,
    domain: Domain | None = None,
    values: Mapping[sp.Symbol, Any] | None = None,
    *,
    from_above: bool = False,
) -> sp.Expr:
    """expr, continued to the points of the domain where it has a proved limit.

    `values` decide the signs of parameters, and are not substituted. With `from_above`, a quotient by x + y takes at
    x = y = 0 its limit from x, y ≥ 0 on any domain, which is the convention for histograms and no theorem.
    """
    signs = Signs(domain or Domain(), values or {})
    return _Filler(signs, from_above).visit(_name_forms(expr, signs, None), None)[0]


def named_forms(expr: sp.Expr, domain: Domain | None = None, values: Mapping[sp.Symbol, Any] | None = None) -> sp.Expr:
    """Write sin(t)/t with `sinc`, t^ν·K_ν(t) with `matern`, and J_ν(t)/t^ν with `spherical_mean`."""
    return _name_forms(expr, Signs(domain or Domain(), values or {}), None)


def _rebuilt(expr: sp.Expr, args: list[sp.Expr]) -> sp.Expr:
    return expr if tuple(args) == expr.args else expr.func(*args)


def _name_forms(expr: sp.Expr, signs: Signs, columns: Columns) -> sp.Expr:
    if not points_in(expr) or isinstance(expr, Point | Component | Comparison | Filled):
        return expr
    columns = expr.columns if isinstance(expr, Reduction) else columns
    expr = _rebuilt(expr, [_name_forms(arg, signs, columns) for arg in expr.args])
    for factor in expr.args if expr.is_Mul else ():
        if isinstance(factor.as_base_exp()[0], sp.sin | sp.besselj | sp.besselk) and points_in(factor):
            expr = _absorb_power(expr, factor, signs, columns)
    return expr


def _absorb_power(product: sp.Expr, factor: sp.Expr, signs: Signs, columns: Columns) -> sp.Expr:
    """Write a factor as scale·t^order·(a function that is 1 at 0), if that cancels a singularity of the product."""
    application, count = factor.as_base_exp()
    nu, t = application.args[0], application.args[-1]
    if factor not in product.args or not count.is_Integer or (len(application.args) == 2 and points_in(nu)):
        return product
    if isinstance(application, sp.sin):
        scale, order, regular = sp.S.One, sp.S.One, sp.sinc(t)
    elif isinstance(application, sp.besselj):
        scale, order, regular = 1 / (2**nu * sp.gamma(nu + 1)), nu, spherical_mean(nu, t)
        if signs.nonnegative(-nu - 1):
            return product
    else:
        nu = -nu if signs.positive(-nu) else nu
        if signs.nonnegative(-nu):
            return product
        scale, order, regular = 2 ** (nu - 1) * sp.gamma(nu), -nu, matern(nu, t)
    own_scale, own = _powers(t, signs, columns, order * count)
    other_scale, others = _powers(sp.Mul(*(arg for arg in product.args if arg != factor)), signs, columns)
    merged = {base: sp.expand(others.get(base, 0) + own.get(base, 0)) for base in {**others, **own}}
    was_singular = any(not signs.nonnegative(powers.get(base, sp.S.Zero)) for base in own for powers in (own, others))
    if not (was_singular and all(base in others and signs.nonnegative(merged[base]) for base in own)):
        return product
    constant = sp.powsimp(scale**count * own_scale * other_scale, combine="exp")
    return sp.Mul(constant, regular**count, *(base**exponent for base, exponent in merged.items()))


def _powers(
    expr: sp.Expr, signs: Signs, columns: Columns, exponent: sp.Expr = sp.S.One
) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """expr^exponent as a constant times powers of bases, split only where the signs allow it."""
    scale, rest = primitive(expr)
    factors = sp.Mul.make_args(rest)
    if not (exponent.is_integer or all(signs.nonnegative(factor, columns) for factor in factors)):
        return sp.S.One, {expr: exponent}
    scale, powers = scale**exponent, defaultdict(lambda: sp.S.Zero)
    for factor in factors:
        if factor.is_Pow and not points_in(factor.exp) and (exponent.is_integer or signs.nonnegative(factor.base)):
            inner_scale, inner = _powers(factor.base, signs, columns, factor.exp * exponent)
        elif factor.is_Add and primitive(factor)[0] != 1:
            inner_scale, inner = _powers(factor, signs, columns, exponent)
        else:
            inner_scale, inner = sp.S.One, {factor: exponent}
        scale *= inner_scale
        for base, power in inner.items():
            powers[base] += power
    return scale, dict(powers)


class _Filler:
    """Works outwards, and fills each singularity at the first subexpression that has a limit there."""

    def __init__(self, signs: Signs, from_above: bool) -> None:
        self.signs, self.from_above = signs, from_above
        self.visit = lru_cache(maxsize=None)(self._visit)

    def _visit(self, expr: sp.Expr, columns: Columns) -> tuple[sp.Expr, tuple[sp.Expr, ...]]:
        """The filled expression, and the subjects at whose zeros it is still undefined."""
        if not points_in(expr) or isinstance(expr, Point | Component | Comparison | Filled):
            return expr, ()
        if isinstance(expr, Reduction):
            return _rebuilt(expr, [self.visit(expr.body, expr.columns)[0], *expr.args[1:]]), ()
        visited = [self.visit(arg, columns) for arg in expr.args]
        subjects = dict.fromkeys(subject for _, open_subjects in visited for subject in open_subjects)
        if expr.is_Add or expr.is_Mul:
            for subject in subjects:
                visited = self._fill_operands(expr.func, visited, subject, columns)
            left_open = dict.fromkeys(subject for _, open_subjects in visited for subject in open_subjects)
            return _rebuilt(expr, [arg for arg, _ in visited]), tuple(left_open)
        expr = _rebuilt(expr, [arg for arg, _ in visited])
        if isinstance(expr, sp.log | sp.besselk):
            subjects |= dict.fromkeys(self._zeros(expr.args[-1], columns))
        elif expr.is_Pow and not self.signs.nonnegative(expr.exp, columns):
            subjects |= dict.fromkeys(self._zeros(expr.base, columns))
        return expr, tuple(subjects)

    def _zeros(self, expr: sp.Expr, columns: Columns) -> Iterator[sp.Expr]:
        """Simplest subexpressions whose vanishing makes expr vanish."""
        if not points_in(expr) or self.signs.positive(expr, columns):
            return
        if expr.is_Mul:
            for factor in expr.args:
                yield from self._zeros(factor, columns)
        elif expr.is_Pow or (function_of(expr) and len(expr.args) == 1 and expr.func(0) == 0):
            yield from self._zeros(expr.args[0], columns)
        else:
            inner = (
                zero
                for application in expr.atoms(sp.Function)
                if len(application.args) == 1 and not isinstance(expr, Scalar)
                for zero in self._zeros(application.args[0], columns)
                if _substituted(expr, zero, sp.S.Zero) == 0
            )
            yield from sorted(set(inner), key=sp.default_sort_key) or [primitive(expr)[1]]

    def _fill_operands(
        self, combine: Any, operands: list[tuple[sp.Expr, tuple[sp.Expr, ...]]], subject: sp.Expr, columns: Columns
    ) -> list[tuple[sp.Expr, tuple[sp.Expr, ...]]]:
        """Replace the operands of a sum or product that `subject` concerns by one filled operand, if they have a limit."""
        terms = sp.Add.make_args(subject)
        joint = all(self.signs.nonnegative(term, columns) for term in terms)
        histogram = self.from_above and not joint and len(terms) > 1
        histogram = histogram and all(isinstance(term, Point | Component) for term in terms)
        approach = Approach(subject, joint or histogram, self.signs, columns)
        singular = [subject in open_subjects for _, open_subjects in operands]
        if sum(singular) < (2 if combine is sp.Add else 1):
            return operands
        # A factor that vanishes may tame the singular ones. The others stay outside, undefined wherever they were.
        vanishing = [combine is sp.Mul and approach.order(operand).low > 0 for operand, _ in operands]
        univariate = [combine is sp.Mul and _in_one_variable(operand, subject) is not None for operand, _ in operands]
        for helping in (vanishing, univariate):
            chosen = [own or helps for own, helps in zip(singular, helping, strict=True)]
            value = combine(*(operand for (operand, _), taken in zip(operands, chosen, strict=True) if taken))
            filled = None
            if helping is vanishing and approach.order(value).low > 1e-12:
                filled = Filled(value, sp.Add(*map(sp.Abs, terms)) if histogram else subject, sp.S.Zero)
            elif helping is univariate and sum(chosen) > 1 and (series := power_series(value, subject, 1)):
                filled = Cancelling(value, subject, series[1][0])
            if filled is not None:
                rest = [pair for pair, taken in zip(operands, chosen, strict=True) if not taken]
                others = (s for (_, own), taken in zip(operands, chosen, strict=True) if taken for s in own)
                return [(filled, tuple(s for s in dict.fromkeys(others) if s != subject)), *rest]
        return operands


_RADIUS = sp.Dummy("t", positive=True)


def _substituted(expr: sp.Expr, subject: sp.Expr, value: sp.Expr) -> sp.Expr:
    if expr == subject:
        return value
    if not points_in(expr) or isinstance(expr, Point | Scalar | Filled):
        return expr
    if expr.is_Add and subject.is_Add and primitive(expr)[1] == subject:
        return primitive(expr)[0] * value
    return _rebuilt(expr, [_substituted(arg, subject, value) for arg in expr.args])


@lru_cache(maxsize=1 << 12)
def _in_one_variable(expr: sp.Expr, subject: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """(t, f) with expr = f(t), where t is the subject, its absolute value or its root, and f holds `_RADIUS`."""
    if not points_in(expr):
        return None
    if Signs().nonnegative(subject):
        variable, profile = sp.sqrt(subject), _substituted(expr, subject, _RADIUS**2)
    else:
        variable, profile = subject, _substituted(expr, subject, _RADIUS)
        if expr.has(sp.Abs, sp.sign) or any(not p.exp.is_integer and points_in(p.base) for p in expr.atoms(sp.Pow)):
            if profile != _substituted(expr, subject, -_RADIUS):
                return None
            variable = sp.Abs(subject)
    return None if points_in(profile) else (variable, profile)


@lru_cache(maxsize=1 << 10)
def power_series(expr: sp.Expr, subject: sp.Expr, terms: int) -> tuple[sp.Expr, tuple[sp.Expr, ...]] | None:
    """(t, (a₀, a₁, …)) with expr = a₀ + a₁t + … near the zeros of `subject`, if expr is such a series."""
    found = _in_one_variable(expr, subject)
    if found is None:
        return None
    variable, profile = found
    profile = profile.replace(sp.sinc, lambda t: sp.sin(t) / t)
    applied = [application for application in profile.atoms(sp.Function) if application.has(_RADIUS)]
    if not (applied or any(part.has(_RADIUS) for part in profile.atoms(sp.Add))):
        return None
    if sp.count_ops(profile) > _LARGEST_EXPANDED or not all(isinstance(f, _ANALYTIC) for f in applied):
        return None
    powers = [power for power in profile.atoms(sp.Pow) if power.has(_RADIUS)]
    if not all(power.exp.is_Rational and abs(power.exp) <= 12 for power in powers):
        return None
    # An argument that is infinite at 0 makes an essential singularity, and log(0) a branch point.
    if any(f.xreplace({_RADIUS: 0}).has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.AccumBounds) for f in applied):
        return None
    try:
        series = sp.Poly(sp.series(profile, _RADIUS, 0, terms).removeO(), _RADIUS)
    except (sp.PolynomialError, sp.PoleError, NotImplementedError, ValueError, TypeError):
        return None
    coefficients = tuple(series.nth(power) for power in range(terms))
    return None if any(c.has(sp.zoo, sp.nan, sp.oo, -sp.oo, sp.I) for c in coefficients) else (variable, coefficients)
