"""A formula in x and y on a domain, restated as a scalar formula on a box that takes at least the same values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache

import sympy as sp

from kalgebra.symbolic.bounds.asymptotics import substitute
from kalgebra.symbolic.bounds.enclosure import assumed, enclose
from kalgebra.symbolic.bounds.polynomials import Ratio
from kalgebra.symbolic.bounds.spans import HALF_LINE, LINE, ONE, Box, Span, total
from kalgebra.symbolic.domains import Ball, Domain, Sphere
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.nodes import Component, Point, Product, Reduction, Scalar, Total, d, diagonal, swap, x, y
from kalgebra.symbolic.objects import Counts, Same
from kalgebra.symbolic.singularities import Filled

Columns = tuple[int, ...] | None


class Scalars:
    """Replaces each coordinate, reduction and comparison by a variable, and collects their spans in `box`.

    With `polar`, quadratic sums are written in ‖x‖, ‖y‖ and the cosine between them, which keeps Cauchy–Schwarz.
    `bound` gives the span of a smaller formula on the same domain.
    """

    def __init__(self, domain: Domain, known: Box, bound: Callable[[sp.Expr, Columns], Span], polar: bool = False):
        self.domain, self.bound, self.polar = domain, bound, polar
        self.box: dict[sp.Symbol, Span] = dict(known)
        self._seen: dict[sp.Basic, sp.Expr] = {}

    def _variable(self, key: sp.Basic, span: Span) -> sp.Expr:
        if span.low == span.high:
            return span.low
        if key not in self._seen:
            fact = "positive" if span.satisfies(">") else "nonnegative" if span.satisfies(">=") else "real"
            self._seen[key] = sp.Symbol(f"#{len(self.box)}", **{fact: True})
            self.box[self._seen[key]] = span
        return self._seen[key]

    def __call__(self, expr: sp.Expr, columns: Columns = None) -> sp.Expr:
        """Bare x and y stand for any one of `columns`."""
        if isinstance(expr, Point):
            return self._variable(expr, self._coordinates(columns))
        if expr == d:
            return self._variable(d, self._count(None))
        if expr in self.box:
            return self._variable(expr, self.box[expr])
        if isinstance(expr, Component):
            return self._variable(expr, self._coordinates((expr.index,)))
        if isinstance(expr, Total):
            polar = self._in_polar_form(expr) if self.polar else None
            return self._variable(expr, self._total(expr)) if polar is None else polar
        if isinstance(expr, Product):
            return self._variable(expr, self._product(expr))
        if isinstance(expr, Filled):
            return self._variable(expr, self.bound(expr.args[0], columns) | self.bound(expr.args[2], columns))
        if isinstance(expr, Scalar):
            return self._variable(expr, Span(0, 1) if isinstance(expr, Same) else assumed(expr))
        if not expr.args or expr.is_number:
            return expr
        if expr.is_Mul and not self.polar and (normalised := self._normalised(expr, columns)) is not None:
            return normalised
        return substitute(expr, {arg: self(arg, columns) for arg in expr.args})

    def _coordinates(self, columns: Columns) -> Span:
        first, *others = (Span.of(self.domain.interval(column)) for column in self._distinct(columns))
        for span in others:
            first |= span
        return first

    def _distinct(self, columns: Columns) -> Counter[int | None]:
        """A column for each different interval among these, with how many share it."""
        if not any(constraint.columns for constraint in self.domain.constraints) or not (columns or self.domain.dim):
            return Counter({None: len(columns or ()) or self.domain.dim or 0})
        return _alike(self.domain, columns)

    def _count(self, columns: Columns) -> Span:
        count = len(columns) if columns else self.domain.dim
        return Span.of(count) if count else Span(self.domain.min_dim)

    def _summed(self, body: sp.Expr, columns: Columns) -> Span:
        return total(
            self.bound(body, columns if column is None else (column,))
            * (Span.of(count) if count else self._count(None))
            for column, count in self._distinct(columns).items()
        )

    def _product(self, node: Product) -> Span:
        body, count = self.bound(node.body, node.columns), self._count(node.columns)
        base, exponent = sp.Symbol("base"), sp.Symbol("count") if count.low != count.high else count.low
        magnitude = enclose(
            base**exponent, {base: abs(body), exponent: count} if exponent.is_Symbol else {base: abs(body)}
        )
        return magnitude if body.satisfies(">=") else magnitude | -magnitude

    def _squared_norm(self, columns: Columns) -> Span:
        span = self._summed(x**2, columns)
        if columns and len(set(columns)) < len(columns):
            return span
        summed = None if columns is None or len(columns) == self.domain.dim else set(columns)
        for constraint in self.domain.constraints:
            if isinstance(constraint.region, Ball | Sphere):
                own = constraint.columns
                inside = own is None or (summed is not None and summed <= set(own))
                covers = summed is None or (own is not None and set(own) <= summed)
                if inside:
                    span &= Span(0, 1, right_open=isinstance(constraint.region, Ball))
                if covers and isinstance(constraint.region, Sphere):
                    span &= Span(ONE)
        return span

    def _cosine(self, columns: Columns) -> Span:
        products = self.bound(x * y, columns)
        return Span(0, 1, products.satisfies(">")) if products.satisfies(">=") else Span(-1, 1)

    def _total(self, node: Total) -> Span:
        if node.body in (x**2, y**2):
            return self._squared_norm(node.columns)
        span = self._summed(node.body, node.columns)
        if not any(isinstance(constraint.region, Ball | Sphere) for constraint in self.domain.constraints):
            return span
        polar = Scalars(self.domain, self.box, self.bound, polar=True)
        quadratic = polar._in_polar_form(node)
        if quadratic is not None:
            return span & enclose(quadratic, polar.box)
        # Where |x|, |y| ≤ 1, a monomial of degree two or more is at most a weighted mean of x² and y².
        norm = self._squared_norm(node.columns)
        powers = [factor.as_base_exp() for factor in sp.Mul.make_args(node.body)]
        whole = all(base in (x, y, sp.Abs(x), sp.Abs(y)) and k.is_Integer and k > 0 for base, k in powers)
        if whole and sum(k for _, k in powers) >= 2 and norm <= Span(0, 1):
            span &= Span(-1, 1, norm.right_open, norm.right_open)
        return span

    def _in_polar_form(self, node: Total) -> sp.Expr | None:
        terms = _quadratic_terms(node.body)
        if terms is None:
            return None
        columns = node.columns
        key, length = sp.Tuple(*columns or ()), self._squared_norm(columns) ** sp.S.Half
        norms = {point: self._variable(sp.Tuple(point, key), length) for point in (x, y)}
        parts = []
        for monomial, weight in terms:
            if monomial == x * y:
                value = norms[x] * norms[y] * self._variable(sp.Tuple(monomial, key), self._cosine(columns))
            elif monomial in (x, y):
                reach = (self._count(columns) ** sp.S.Half) * length * Span(-1, 1)
                value = self._variable(sp.Tuple(monomial, key, 1), reach & self._summed(x, columns))
            else:
                value = self(Total(ONE, columns)) if monomial == 1 else norms[monomial.base] ** 2
            parts.append(self(weight) * value)
        return sp.Add(*parts)

    def _normalised(self, expr: sp.Expr, columns: Columns) -> sp.Expr | None:
        """A Gram form such as ⟨x, y⟩/(‖x‖‖y‖) is at most the supremum of its diagonal."""
        if not any(factor.is_Pow and factor.exp.is_negative for factor in expr.args):
            return None
        weight, form = expr.as_independent(x, y, as_Add=False)
        if all(len(factor.atoms(Point)) < 2 for factor in sp.Mul.make_args(form)) or not self._is_gram(form):
            return None
        top = self.bound(diagonal(form), columns)
        if not Span(0, top.high).is_bounded:
            return None
        plain = enclose(sp.Mul(*(self(factor, columns) for factor in form.args)), self.box) if form.is_Mul else LINE
        return self(weight) * self._variable(form, Span(-top.high, top.high, top.right_open, top.right_open) & plain)

    def _is_gram(self, expr: sp.Expr) -> bool:
        """Whether expr is visibly ⟨φ(x), φ(y)⟩."""
        if not expr.has(Point):
            return self.bound(expr, None) <= HALF_LINE
        if expr.is_Add:
            return all(map(self._is_gram, expr.args))
        if isinstance(expr, Reduction):
            return self._is_gram(expr.body)
        if isinstance(expr, Same | Counts):
            return swap(expr.operands[0]) == expr.operands[1] and len(expr.operands[0].atoms(Point)) == 1
        factors = list(self._factors(expr))
        sides = [sp.Mul(*(f for f in factors if f.atoms(Point) == {point})) for point in (x, y)]
        if swap(sides[0]) != sides[1]:
            return False
        shared = [factor for factor in factors if len(factor.atoms(Point)) != 1]
        if shared == [expr]:
            whole_power = expr.is_Pow and expr.exp.is_Integer and expr.exp > 0
            return bool(whole_power or isinstance(expr, sp.exp)) and self._is_gram(expr.args[0])
        return all(map(self._is_gram, shared))

    def _factors(self, expr: sp.Expr) -> Iterable[sp.Expr]:
        for factor in sp.Mul.make_args(expr):
            if factor.is_Pow and factor.base.is_Mul and all(self.bound(f, None) <= HALF_LINE for f in factor.base.args):
                yield from (part**factor.exp for part in factor.base.args)
            else:
                yield factor


@lru_cache(maxsize=1 << 8)
def _alike(domain: Domain, columns: Columns) -> Counter[int | None]:
    owned = [frozenset(constraint.columns) for constraint in domain.constraints if constraint.columns]
    first: dict[tuple[bool, ...], int] = {}
    return Counter(first.setdefault(tuple(i in own for own in owned), i) for i in columns or range(domain.min_dim))


@lru_cache(maxsize=1 << 10)
def _quadratic_terms(body: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """The monomials in bare x and y, with their scalar weights, if the degree is at most two."""
    hidden = {node: sp.Dummy(real=True) for node in body.atoms(Scalar)}
    try:
        ratio = Ratio(body.xreplace(hidden))
    except TooLarge:
        return None
    denominator = ratio.to_expr(ratio.denominator)
    if denominator.has(Point):
        return None
    shown = {dummy: node for node, dummy in hidden.items()}
    terms = []
    for term in sp.Add.make_args(ratio.to_expr(ratio.numerator)):
        weight, monomial = term.as_independent(x, y, as_Add=False)
        if monomial not in (1, x, y, x**2, y**2, x * y):
            return None
        terms.append((monomial, (weight / denominator).xreplace(shown)))
    return terms
