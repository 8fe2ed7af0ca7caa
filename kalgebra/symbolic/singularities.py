"""Removable singularities: a formula such as sin(r)/r or r²·log(r) takes its limit where it reads 0/0 or 0·∞.

Only proved limits are filled in. Every other singularity stays as it is, and so stays undefined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import permutations
from typing import Any

import sympy as sp

from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.evident import Columns, EvidentSigns, points_in, primitive
from kalgebra.symbolic.functions import function_of, matern, spherical_mean
from kalgebra.symbolic.local_series import power_series, substituted, varies_with
from kalgebra.symbolic.nodes import Comparison, Component, Point, Reduction, Scalar, exact
from kalgebra.symbolic.orders import Approach

_MOST_COSINES = 201
_LEAST_ORDER = 1e-12  # Orders are floats, and a sum of them that should be 0 must not pass for positive.

Visited = tuple[sp.Expr, tuple[sp.Expr, ...]]
"""An expression, and the subjects at whose zeros it is still undefined."""


class Filled(sp.Expr):
    """Filled(value, subject, limit) is `limit` where `subject` is 0, and `value` elsewhere."""

    is_commutative = True
    is_number = False
    locally_bounded = True  # The orders that prove a limit of 0 bound the value everywhere else too.

    def __new__(cls, value: sp.Expr, subject: sp.Expr, limit: sp.Expr) -> sp.Expr:
        if subject.is_number:
            return limit if subject.is_zero else value
        return super().__new__(cls, value, subject, limit)

    def _eval_is_real(self) -> bool:
        return True


class Cancelling(Filled):
    """A `Filled` whose limit comes from a power series, so that its `value` may lose digits near the singularity."""

    locally_bounded = False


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
    signs = EvidentSigns(domain or Domain(), values or {})
    return _Filler(signs, from_above).visit(_name_forms(expr, signs, None), None)[0]


def named_forms(expr: sp.Expr, domain: Domain | None = None, values: Mapping[sp.Symbol, Any] | None = None) -> sp.Expr:
    """Write sin(t)/t with `sinc`, t^ν·K_ν(t) with `matern`, and J_ν(t)/t^ν with `spherical_mean`.

    sin(n·t)/sin(t) becomes a sum of cosines.
    """
    return _name_forms(expr, EvidentSigns(domain or Domain(), values or {}), None)


def _rebuilt(expr: sp.Expr, args: list[sp.Expr]) -> sp.Expr:
    return expr if tuple(args) == expr.args else expr.func(*args)


def _name_forms(expr: sp.Expr, signs: EvidentSigns, columns: Columns) -> sp.Expr:
    if not points_in(expr) or isinstance(expr, Point | Component | Comparison | Filled):
        return expr
    columns = expr.columns if isinstance(expr, Reduction) else columns
    expr = _rebuilt(expr, [_name_forms(arg, signs, columns) for arg in expr.args])
    for factor in expr.args if expr.is_Mul else ():
        if factor.is_Add and len(factor.args) == 2 and all(term.has(sp.besselj, sp.besselk) for term in factor.args):
            # The derivative of a Bessel function is a sum of two, and each needs its share of the power outside.
            rest = sp.Mul(*(arg for arg in expr.args if arg != factor))
            terms = [rest * term for term in factor.args]
            if (named := [_name_forms(term, signs, columns) for term in terms]) != terms:
                return sp.Add(*named)
    for factor in expr.args if expr.is_Mul else ():
        if isinstance(factor.as_base_exp()[0], sp.sin | sp.besselj | sp.besselk) and points_in(factor):
            expr = _absorb_power(expr, factor, signs, columns)
    return _divide_sines(expr, signs) if expr.is_Mul else expr


def _as_sine(factor: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """(c, t, p) with factor = c·sin(t)^p for a whole p. This covers 1 − cos(2t) = 2·sin²(t)."""
    base, count = factor.as_base_exp()
    if not (count.is_Integer and points_in(base)):
        return None
    offset, rest = base.as_coeff_Add()
    if offset != 0 and isinstance(cosine := -rest / offset, sp.cos):
        return (2 * offset) ** count, cosine.args[0] / 2, 2 * count
    return (sp.S.One, base.args[0], count) if isinstance(base, sp.sin) else None


def _divide_sines(product: sp.Expr, signs: EvidentSigns) -> sp.Expr:
    """Carry out sin(n·t)/sin(t) for a whole n, as in Dirichlet's and Fejér's kernels. It reads 0/0 at every t = kπ."""
    sines = {factor: found for factor in product.args if (found := _as_sine(factor))}
    for above, below in permutations(sines, 2):
        (scale, multiple, count), (other_scale, t, other_count) = sines[above], sines[below]
        if not 0 < -other_count <= count or primitive(multiple)[1] != primitive(t)[1]:
            continue
        n = primitive(multiple)[0] / primitive(t)[0]
        n = n.xreplace({symbol: exact(signs.values[symbol]) for symbol in n.free_symbols & signs.values.keys()})
        if not n.is_Integer:
            continue
        if abs(n) <= _MOST_COSINES:
            quotient = sp.sign(n) * sp.Add(*(sp.cos(k * t) for k in range(1 - abs(n), abs(n), 2)))
        else:
            reduced = sp.atan(sp.tan(t))
            quotient = n * sp.sinc(n * reduced) / sp.sinc(reduced) * sp.sign(sp.cos(t)) ** ((n + 1) % 2)
        rest = sp.Mul(*(arg for arg in product.args if arg not in (above, below)))
        rest *= scale * other_scale * sp.sin(multiple) ** (count + other_count)
        return (_divide_sines(rest, signs) if rest.is_Mul else rest) * quotient**-other_count
    return product


def _absorb_power(product: sp.Expr, factor: sp.Expr, signs: EvidentSigns, columns: Columns) -> sp.Expr:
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
    for base in own:  # SymPy writes |t|² as t².
        if isinstance(base, sp.Abs) and others.get(base.args[0], sp.S.One).is_even:
            others[base] = others.get(base, 0) + others.pop(base.args[0])
    merged = {base: sp.expand(others.get(base, 0) + own.get(base, 0)) for base in {**others, **own}}
    was_singular = any(not signs.nonnegative(powers.get(base, sp.S.Zero)) for base in own for powers in (own, others))
    if not (was_singular and all(base in others and signs.nonnegative(merged[base]) for base in own)):
        return product
    constant = sp.powsimp(scale**count * own_scale * other_scale, combine="exp")
    return sp.Mul(constant, regular**count, *(base**exponent for base, exponent in merged.items()))


def _powers(
    expr: sp.Expr, signs: EvidentSigns, columns: Columns, exponent: sp.Expr = sp.S.One
) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """expr^exponent as a constant times powers of bases, split only where the signs allow it."""
    scale, rest = primitive(expr)
    factors = sp.Mul.make_args(rest)
    if not (exponent.is_integer or all(signs.nonnegative(factor, columns) for factor in factors)):
        return sp.S.One, {expr: exponent}
    scale = scale**exponent
    powers: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for factor in factors:
        if factor.is_Pow and not points_in(factor.exp) and (exponent.is_integer or signs.nonnegative(factor.base)):
            inner_scale, inner = _powers(factor.base, signs, columns, factor.exp * exponent)
        elif factor.is_Add and primitive(factor)[0] != 1:
            inner_scale, inner = _powers(factor, signs, columns, exponent)
        elif isinstance(factor, sp.Abs):
            slope, core = primitive(factor.args[0])
            inner_scale, inner = sp.Abs(slope) ** exponent, {sp.Abs(core): exponent}
        else:
            inner_scale, inner = sp.S.One, {factor: exponent}
        scale *= inner_scale
        for base, power in inner.items():
            powers[base] += power
    return scale, dict(powers)


class _Filler:
    """Works outwards, and fills each singularity at the first subexpression that has a limit there."""

    def __init__(self, signs: EvidentSigns, from_above: bool) -> None:
        self.signs, self.from_above = signs, from_above
        self.visit = lru_cache(maxsize=None)(self._visit)

    def _visit(self, expr: sp.Expr, columns: Columns) -> Visited:
        if not points_in(expr) or isinstance(expr, Point | Component | Comparison | Filled):
            return expr, ()
        if isinstance(expr, Reduction):
            return _rebuilt(expr, [self.visit(expr.body, expr.columns)[0], *expr.args[1:]]), ()
        visited = [self.visit(arg, columns) for arg in expr.args]
        subjects = dict.fromkeys(subject for _, open_subjects in visited for subject in open_subjects)
        if expr.is_Add or expr.is_Mul:
            for subject in (*self._products(expr, subjects), *subjects):
                visited = self._fill_operands(expr.func, visited, subject, columns)
            left_open = dict.fromkeys(subject for _, open_subjects in visited for subject in open_subjects)
            return _rebuilt(expr, [arg for arg, _ in visited]), tuple(left_open)
        expr = _rebuilt(expr, [arg for arg, _ in visited])
        if isinstance(expr, sp.log | sp.besselk):
            subjects |= dict.fromkeys(self._zeros(expr.args[-1], columns))
        elif expr.is_Pow and not self.signs.nonnegative(expr.exp, columns):
            subjects |= dict.fromkeys(self._zeros(expr.base, columns))
        for subject in list(subjects):
            if (filled := self._vanishing(expr, subject, columns)) is not None:
                return filled, tuple(other for other in subjects if other != subject)
        return expr, tuple(subjects)

    @staticmethod
    def _products(expr: sp.Expr, subjects: Mapping[sp.Expr, None]) -> list[sp.Expr]:
        """Arguments such as x·y in (exp(x·y) − 1) / (x·y), whose factors SymPy has parted below the line."""
        arguments = (primitive(f.args[-1])[1] for f in expr.atoms(sp.Function)) if len(subjects) > 1 else ()
        return sorted({a for a in arguments if a.is_Mul and set(a.args) <= subjects.keys()}, key=sp.default_sort_key)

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
                if substituted(expr, zero, sp.S.Zero) == 0
            )
            yield from sorted(set(inner), key=sp.default_sort_key) or [primitive(expr)[1]]

    def _approach(self, subject: sp.Expr, columns: Columns) -> tuple[Approach, sp.Expr]:
        """The orders near the zeros of the subject, and what is 0 at just those zeros for which they hold."""
        terms = sp.Add.make_args(subject)
        joint = all(self.signs.nonnegative(term, columns) for term in terms)
        if not joint and self.from_above and len(terms) > 1 and all(isinstance(t, Point | Component) for t in terms):
            return Approach(subject, True, self.signs, columns), sp.Add(*map(sp.Abs, terms))
        return Approach(subject, joint, self.signs, columns), subject

    def _vanishing(self, value: sp.Expr, subject: sp.Expr, columns: Columns) -> sp.Expr | None:
        approach, marker = self._approach(subject, columns)
        return Filled(value, marker, sp.S.Zero) if approach.order(value).low > _LEAST_ORDER else None

    def _fill_operands(
        self, combine: Any, operands: list[Visited], subject: sp.Expr, columns: Columns
    ) -> list[Visited]:
        """Merge the operands that `subject` concerns into one filled operand, if together they have a limit."""
        covered = set(sp.Mul.make_args(subject))
        singular = {i for i, (_, open_subjects) in enumerate(operands) if covered.intersection(open_subjects)}
        if len(singular) < (2 if combine is sp.Add else 1):
            return operands

        def joined(helps: Callable[[sp.Expr], bool]) -> tuple[sp.Expr, list[int]]:
            # Factors that cannot help stay outside, undefined wherever they were.
            chosen = [i for i, (arg, _) in enumerate(operands) if i in singular or (combine is sp.Mul and helps(arg))]
            return combine(*(operands[i][0] for i in chosen)), chosen

        approach = self._approach(subject, columns)[0]
        value, chosen = joined(lambda factor: approach.order(factor).low > 0)
        if (filled := self._vanishing(value, subject, columns)) is None:
            # Without its positive factors a product has a series if it had one with them, and a shorter one.
            value, chosen = joined(
                lambda factor: not self.signs.positive(factor, columns) and varies_with(factor, subject)
            )
            if len(chosen) == 1 or (series := power_series(value, subject, 1)) is None:
                return operands
            filled = Cancelling(value, subject, series[1][0])
        still_open = dict.fromkeys(other for i in chosen for other in operands[i][1] if other not in covered)
        return [(filled, tuple(still_open)), *(operand for i, operand in enumerate(operands) if i not in chosen)]
