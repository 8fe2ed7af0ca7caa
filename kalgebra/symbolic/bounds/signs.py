"""Proofs that a scalar formula is nonnegative, or positive, wherever it is defined on a box."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce

import sympy as sp
from flint import arb, fmpq_mpoly
from sympy.utilities.iterables import connected_components

from kalgebra.symbolic.bounds.asymptotics import limit, substitute
from kalgebra.symbolic.bounds.constants import BITS, ball, constant_sign, is_infinite, rational_ends, size
from kalgebra.symbolic.bounds.enclosure import assumed, combine, enclose
from kalgebra.symbolic.bounds.pieces import Kink, cut, exact_roots, first_kink
from kalgebra.symbolic.bounds.polynomials import Ratio, factored, has_no_root, has_nonnegative_coefficients, univariate
from kalgebra.symbolic.bounds.sampling import Sides, sampled_signs
from kalgebra.symbolic.bounds.spans import HALF_LINE, LINE, POSITIVE_LINE, ZERO, Box, Span, Undecided, total
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.precision import working_precision
from kalgebra.symbolic.requirements import requirements
from kalgebra.symbolic.slopes import differentiated

WORK = 6000
"""The default allowance, counted in nodes of the formulas examined."""
_MAX_DEPTH = 24
_MAX_CELLS = 400


def _sides(expr: sp.Expr, box: Box) -> Sides:
    return tuple((s, box[s] if s in box else assumed(s)) for s in sorted(expr.free_symbols, key=lambda s: s.name))


class Signs:
    """One bounded search. Its methods raise `Undecided` when the work allowed is spent."""

    def __init__(self, work: int = WORK) -> None:
        self._work = work
        self._depth = 0
        self._proved: dict[tuple[sp.Expr, Sides, bool, bool], bool] = {}
        self._spans: dict[tuple[sp.Expr, Sides], Span] = {}

    def _spend(self, work: int) -> None:
        self._work -= work
        if self._work < 0:
            raise Undecided

    def holds(self, expr: sp.Expr, relation: str, box: Box) -> bool:
        if relation == "!=":
            if expr.is_Mul or expr.is_Pow or isinstance(expr, sp.Abs):
                return all(self.holds(arg, "!=", box) for arg in (expr.args if expr.is_Mul else expr.args[:1]))
            return self.sign(expr, box, True) is not None
        return self.nonnegative(expr if relation[0] == ">" else -expr, box, relation[-1] != "=")

    def sign(self, expr: sp.Expr, box: Box, strict: bool = False, split: bool = True) -> int | None:
        """1 if expr ≥ 0 is proved, −1 if expr ≤ 0 is."""
        return next((sign for sign in (1, -1) if self.nonnegative(sign * expr, box, strict, split)), None)

    def is_defined(self, expr: sp.Expr, box: Box) -> bool:
        """Whether expr is real and finite on the whole box."""
        if expr.has(sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo, sp.Derivative):
            return False
        return all(self.holds(needed.subject, needed.relation, box) for needed in requirements(expr))

    def nonnegative(self, expr: sp.Expr, box: Box, strict: bool = False, split: bool = True) -> bool:
        """Whether expr ≥ 0 (> 0 if strict) is proved. Without `split`, the box is not bisected."""
        sides = _sides(expr, box)
        key = (expr, sides, strict, split)
        if key not in self._proved:
            # Meeting the same goal further down proves nothing.
            self._proved[key] = enclose(expr, dict(sides)).satisfies(">" if strict else ">=")
            if not self._proved[key] and sides and self._depth < _MAX_DEPTH:
                seen = sampled_signs(expr, sides)
                if -1 not in seen and not (strict and 0 in seen):
                    self._spend(size(expr) + 10)
                    self._depth += 1
                    try:
                        self._proved[key] = self._search(expr, dict(sides), strict, split)
                    finally:
                        self._depth -= 1
        return self._proved[key]

    def _search(self, expr: sp.Expr, box: Box, strict: bool, split: bool) -> bool:
        if points := {symbol: span.low for symbol, span in box.items() if span.low == span.high}:
            return self.nonnegative(substitute(expr, points), box, strict, split)
        if expr.is_Mul or expr.is_Pow:
            powers = (f.args if f.is_Pow and f.exp.is_Integer else (f, 1) for f in sp.Mul.make_args(expr))
            if self._product_sign([(base, int(count)) for base, count in powers], box, strict, split) == 1:
                return True
            if expr.is_Pow and not expr.exp.is_Integer:
                return self.nonnegative(expr.base, box, strict, split)
        if kink := first_kink(expr):
            return all(self.nonnegative(*case, strict, split) for case in self._cases(expr, kink, box))
        if (verdict := self._by_algebra(expr, box, strict, split)) is not None:
            return verdict
        if expr.is_Function and self._by_argument(expr, box, strict):
            return True
        if any(self._by_calculus(expr, variable, box, strict) for variable in _rarest_first(expr, box)):
            return True
        return split and self._by_bisection(expr, box, strict)

    def _product_sign(self, factors: Iterable[tuple[sp.Expr, int]], box: Box, strict: bool, split: bool) -> int | None:
        product = 1
        for factor, count in factors:
            if count % 2 or (strict and count > 0):
                sign = self.sign(factor, box, strict and count > 0, split)
                if sign is None:
                    return None
                product *= sign if count % 2 else 1
        return product

    def _cases(self, expr: sp.Expr, kink: Kink, box: Box) -> Iterator[tuple[sp.Expr, Box]]:
        """Formulas without this kink, which between them take every value of expr."""
        jumps = kink.on is not None
        sign = self.sign(kink.switch, box)
        if sign is None:
            variables = [symbol for symbol, _ in _sides(kink.switch, box)]
            if len(variables) == 1 and (roots := exact_roots(kink.switch, variables[0], box[variables[0]])):
                yield from ((expr, {**box, variables[0]: part}) for part in cut(box[variables[0]], roots))
                return
            if len(variables) == 2 and kink.switch.xreplace({variables[0]: variables[1]}) == 0:
                first, second = variables
                if box[first] == box[second]:
                    yield from (_ordered(expr, *pair, box) for pair in ((first, second), (second, first)))
                    return
        branches = [kink.above, kink.below] if sign is None else [kink.above if sign > 0 else kink.below]
        if jumps and (sign is None or not self.nonnegative(sign * kink.switch, box, True)):
            branches.append(kink.on)
        yield from ((substitute(expr, {kink.node: branch}), box) for branch in branches)

    def _by_algebra(self, expr: sp.Expr, box: Box, strict: bool, split: bool) -> bool | None:
        """Factor; isolate roots; read coefficients; square a root away. None leaves the goal to other methods."""
        try:
            ratio = Ratio(expr, lambda base: enclose(base, box).satisfies(">"))
        except TooLarge:
            return None
        self._spend(len(ratio.numerator))
        constant, factors = ratio.factored
        if constant == 0:
            return not strict
        if len(factors) != 1 or factors[0][1] != 1:
            if self._product_sign(factors, box, strict, split) == constant_sign(constant):
                return True
            return split and self._between_roots(expr, box, strict)
        polynomial = ratio.numerator / ratio.denominator
        spans = [self.span(atom, box) if atom != expr else LINE for atom in ratio.atoms]
        if ratio.atoms == list(box) and len(box) == 1:
            inside, at_ends = has_no_root(univariate(polynomial), spans[0])
            return (at_ends if strict else inside) and 1 in sampled_signs(expr, _sides(expr, box))
        if has_nonnegative_coefficients(polynomial, spans, strict):
            return True
        expanded = ratio.to_expr(polynomial)
        if size(expanded) < size(expr) and self.nonnegative(expanded, box, strict, split):
            return True
        for weak, margin in _eliminations(ratio, polynomial):
            if self.nonnegative(weak, box, False, split) and self.nonnegative(margin, box, strict, split):
                return True
        return None

    def _between_roots(self, expr: sp.Expr, box: Box, strict: bool) -> bool:
        """Factors may change sign together, as in (t − 1)·log t."""
        (variable, span), *others = box.items()
        roots = [] if others else exact_roots(expr, variable, span)
        return bool(roots) and all(self.nonnegative(expr, {variable: part}, strict) for part in cut(span, roots))

    def _by_argument(self, expr: sp.Expr, box: Box, strict: bool) -> bool:
        if isinstance(expr, sp.log):
            return self.nonnegative(expr.args[0] - 1, box, strict)
        return combine(expr, lambda arg: self.span(arg, box)).satisfies(">" if strict else ">=")

    def _slope(self, expr: sp.Expr, variable: sp.Symbol, box: Box) -> tuple[sp.Expr, Box] | None:
        """The derivative and the box less the variable's ends, if expr is differentiable there."""
        inside = {**box, variable: box[variable].interior}
        self._spend(size(expr))
        slope = differentiated(expr, variable)
        return (slope, inside) if self.is_defined(expr, inside) and self.is_defined(slope, inside) else None

    def _at_end(self, expr: sp.Expr, variable: sp.Symbol, box: Box, side: int) -> sp.Expr | None:
        """The limit of a formula without kinks at the variable's lower end (side 1) or upper end (side −1)."""
        end = box[variable].ends[side < 0][0]
        if not is_infinite(end):
            # The variable's own assumptions may rule the end out, and so hide what the formula needs there.
            plain = sp.Symbol(f"{variable.name}!", real=True)
            if self.is_defined(substitute(expr, {variable: plain}), {**box, plain: Span(end, end)}):
                return substitute(expr, {variable: end})
        moving = [term for term in sp.Add.make_args(expr) if term.has(variable)]
        weight, part = sp.Add(*moving).as_independent(variable, as_Add=False)
        value = limit(part, variable, end, side) if part.free_symbols == {variable} else None
        if value is None or (is_infinite(value) and not weight.is_number):
            return None
        return weight * value if is_infinite(value) else expr - sp.Add(*moving) + weight * value

    def _by_calculus(self, expr: sp.Expr, variable: sp.Symbol, box: Box, strict: bool) -> bool:
        """A monotone function is least at one end, and a concave one at either."""
        found = self._slope(expr, variable, box)
        if found is None:
            return False
        slope, inside = found

        def holds_at(side: int, strictly: bool) -> bool:
            value = self._at_end(expr, variable, box, side)
            return value is not None and not is_infinite(value) and self.nonnegative(value, box, strictly)

        seen = sampled_signs(slope, _sides(slope, inside)) if slope.free_symbols else {constant_sign(slope)}
        for side in (1, -1):
            if -side not in seen and holds_at(side, False) and self.nonnegative(side * slope, inside, False, False):
                is_open = box[variable].ends[side < 0][1]
                return not strict or holds_at(side, True) or (is_open and self.nonnegative(side * slope, inside, True))
        if not box[variable].is_bounded:
            return False
        bend = differentiated(slope, variable)
        return (
            self.nonnegative(-bend, inside, False, False)
            and self.is_defined(bend, inside)
            and all(holds_at(side, strict) for side in (1, -1))
        )

    def _by_bisection(self, expr: sp.Expr, box: Box, strict: bool) -> bool:
        """Cover the box with cells on which balls are positive. In one variable, end cells get the other methods."""
        if len(box) > 3 or (len(box) > 1 and not all(span.is_bounded for span in box.values())):
            return False
        variables = list(box)
        slopes = [differentiated(expr, variable) for variable in variables]
        cells = [(dict(box), 0)]
        for _ in range(_MAX_CELLS):
            if not cells:
                return True
            cell, depth = cells.pop()
            self._spend(1 + size(expr) // 20)
            sign = _ball_sign(expr, slopes, cell)
            if sign == 1:
                continue
            variable = variables[depth % len(variables)]
            span, whole = cell[variable], box[variable]
            at_end = len(box) == 1 and (span.low == whole.low or span.high == whole.high)
            if at_end and depth in (1, 2, 4, 6, 9) and self.nonnegative(expr, cell, strict, False):
                continue
            middle = _middle(span)
            if sign == -1 or depth > (12 if at_end else 30) or not span.surrounds(middle):
                return False
            cells += [({**cell, variable: part}, depth + 1) for part in cut(span, [middle])]
        return False

    def span(self, expr: sp.Expr, box: Box) -> Span:
        """An enclosure that is narrower than the natural one where a variable occurs more than once."""
        key = (expr, _sides(expr, box))
        if key not in self._spans:
            self._spans[key] = enclose(expr, dict(key[1]))
            if any(count > 1 for count in _occurrences(expr).values()):
                self._spend(size(expr))
                self._spans[key] &= self._narrow(expr, dict(key[1]))
        return self._spans[key]

    def _narrow(self, expr: sp.Expr, box: Box) -> Span:
        if not (expr.is_Add or expr.is_Mul):
            return combine(expr, lambda arg: self.span(arg, box))
        groups = _independent_groups(expr)
        if len(groups) > 1:
            spans = [self.span(group, box) for group in groups]
            return total(spans) if expr.is_Add else reduce(operator.mul, spans)
        span = combine(expr, lambda arg: self.span(arg, box))
        if kink := first_kink(expr):
            return span & reduce(operator.or_, (self.span(*case) for case in self._cases(expr, kink, box)))
        if len(box) <= 3:
            for variable in _rarest_first(expr, box):
                if (monotone := self._monotone_span(expr, variable, box)) is not None:
                    span &= monotone
                    break
        for sign in (1, -1):
            if not span.satisfies(">=" if sign > 0 else "<=") and self.nonnegative(sign * expr, box, False, False):
                half = POSITIVE_LINE if self.nonnegative(sign * expr, box, True, False) else HALF_LINE
                return span & (half if sign > 0 else -half)
        return span

    def _monotone_span(self, expr: sp.Expr, variable: sp.Symbol, box: Box) -> Span | None:
        found = self._slope(expr, variable, box)
        if found is None or box[variable].low == box[variable].high:
            return None
        slope, inside = factored(found[0]), found[1]
        side = self.sign(slope, inside, False, False)
        if side is None:
            roots = exact_roots(slope, variable, box[variable]) if len(box) == 1 else []
            parts = [self.span(expr, {variable: part}) for part in cut(box[variable], roots)] if roots else []
            return reduce(operator.or_, parts) if parts else None
        strictly = self.nonnegative(side * slope, inside, True, False)
        ends = []
        for which, end in enumerate((side, -side)):
            value = self._at_end(expr, variable, box, end)
            reached = LINE if value is None or is_infinite(value) else self.span(value, box)
            ends.append(
                (reached.ends[which][0], reached.ends[which][1] or (strictly and box[variable].ends[end < 0][1]))
            )
        return Span(ends[0][0], ends[1][0], ends[0][1], ends[1][1])


def _eliminations(ratio: Ratio, polynomial: fmpq_mpoly) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Pairs with one atom fewer: if the first is ≥ 0 and the second ≥ 0 (> 0), so is the polynomial."""
    degrees = polynomial.degrees()
    moving = [(index, atom) for index, atom in enumerate(ratio.atoms) if not atom.is_number]
    for index, atom in [(i, a) for i, a in moving if a.is_Pow and a.exp == sp.S.Half and degrees[i] == 1][:1]:
        rest, weight = ratio.to_expr(polynomial.subs({index: 0})), ratio.to_expr(polynomial.derivative(index))
        yield rest, rest**2 - weight**2 * atom.base
        yield weight, weight**2 * atom.base - rest**2
    for index, _ in [(i, a) for i, a in moving if a.is_Symbol and degrees[i] == 2][:2]:
        slope = polynomial.derivative(index)
        a, b, c = slope.derivative(index) / 2, slope.subs({index: 0}), polynomial.subs({index: 0})
        # The matrix of the quadratic has a nonnegative trace and determinant.
        yield ratio.to_expr(a + c), ratio.to_expr(4 * a * c - b * b)


def _occurrences(expr: sp.Expr) -> Counter[sp.Symbol]:
    return Counter(node for node in sp.preorder_traversal(expr) if node.is_Symbol)


def _rarest_first(expr: sp.Expr, box: Box) -> list[sp.Symbol]:
    return sorted(box, key=_occurrences(expr).__getitem__)[:4]


def _independent_groups(expr: sp.Expr) -> list[sp.Expr]:
    """The terms or factors, gathered so that no two groups share a variable."""
    owners: dict[sp.Basic, int] = {}
    links = [(i, owners.setdefault(symbol, i)) for i, arg in enumerate(expr.args) for symbol in arg.free_symbols]
    groups = sorted(map(sorted, connected_components((list(range(len(expr.args))), links))))
    return [expr.func(*(expr.args[i] for i in group)) for group in groups]


def _ordered(expr: sp.Expr, lower: sp.Symbol, upper: sp.Symbol, box: Box) -> tuple[sp.Expr, Box]:
    """The part of a square box where lower ≤ upper, as a box again."""
    span, new = box[lower], sp.Symbol(f"{lower.name}'{upper.name}", nonnegative=True)
    if not span.is_bounded:
        change = {upper: lower + new} if is_infinite(span.high) else {lower: upper - new}
        return substitute(expr, change), {**box, new: HALF_LINE}
    return substitute(expr, {lower: span.low + (upper - span.low) * new}), {**box, new: Span(0, 1, span.left_open)}


def _middle(span: Span) -> sp.Expr:
    low, high = rational_ends(span.low)[1], rational_ends(span.high)[0]
    if span.is_bounded:
        return (low + high) / 2
    if is_infinite(low):
        return ZERO if is_infinite(high) else high - 1 - 2 * abs(high)
    return low + 1 + 2 * abs(low)


def _ball_sign(expr: sp.Expr, slopes: list[sp.Expr], cell: Box) -> int:
    """1 if expr is positive on the whole cell, by its mean-value form; −1 if negative at the centre; else 0."""
    with working_precision(BITS):
        balls: dict[sp.Basic, arb] = {variable: span.to_ball() for variable, span in cell.items()}
        if not all(side.is_finite() for side in balls.values()):
            return 0
        natural = ball(expr, balls)
        value = ball(expr, {variable: balls[variable].mid() for variable in cell})
        if natural > 0 or value < 0:
            return 1 if natural > 0 else -1
        for variable, slope in zip(cell, slopes, strict=True):
            value += ball(slope, balls) * (balls[variable] - balls[variable].mid())
        return int(natural.is_finite() and value > 0)
