"""Conditions on free parameters: what to assume so that a side condition holds, and which values that leaves."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from functools import lru_cache

import sympy
from sympy import Add, Expr, Interval, Mul, S, Symbol
from sympy.core.relational import Relational

from kalgebra.symbolic.nodes import d
from kalgebra.validity.algebra import expanded, polynomial
from kalgebra.validity.claims import Claim, Ranges, Sign
from kalgebra.validity.shapes import CACHE, terms
from kalgebra.validity.wording import relation_of

Conditions = tuple[Relational, ...]


@lru_cache(maxsize=CACHE)
def sufficient(sign: Sign, goal: Claim) -> Conditions | None:
    """Relations between free parameters that imply the side condition: () if it is proved outright, None if none do."""
    if goal.holds(sign.expr, sign.relation, sign.domain):
        return ()
    free = {symbol for symbol, _ in goal.ranges}
    if not sign.expr.free_symbols & free:
        return None
    forms = dict.fromkeys((sign.expr, expanded(sign.expr)))
    found = (_demands(form, sign.relation, goal.same(goal.expr, sign.domain), free) for form in forms)
    if (demands := next(filter(None, found), None)) is None:
        return None
    demands = [_reduced(expr, relation, goal) for expr, relation in demands]
    open_demands = [(expr, relation) for expr, relation in demands if not goal.holds(expr, relation)]
    if not all(expr.free_symbols for expr, _ in open_demands):
        return None
    return merged([tuple(_relation(expr, relation, goal) for expr, relation in open_demands)], goal.ranges)


def _demands(expr: Expr, relation: str, goal: Claim, free: set[Symbol]) -> list[tuple[Expr, str]] | None:
    """Bound each term c·g(x, y) below through the range of g, and ask the sum of those bounds to have the sign."""
    if expr.free_symbols <= free:
        return [(expr, relation)]
    weights: dict[Expr, Expr] = {}
    for term in terms(expr):
        constant, rest = sympy.sift(Mul.make_args(term), lambda factor: factor.free_symbols <= free, binary=True)
        weights[Mul(*rest)] = weights.get(Mul(*rest), S.Zero) + Mul(*constant)
    fixed = Add(*(weights.pop(part) * part for part in list(weights) if part != 1 and weights[part].is_number))
    lowest, demands, slack = [weights.pop(S.One, S.Zero)], [], False
    for part, weight in [(fixed, S.One), *weights.items()]:
        span = goal.bounds(part)
        if weight.is_number or span.high == sympy.oo:
            demands.append((weight, ">="))
            ends = [span.low]
            slack = slack or (span.left_open and goal.holds(weight, ">"))
        elif span.low == -sympy.oo:
            demands.append((-weight, ">="))
            ends = [span.high]
        else:
            ends = [span.low, span.high]
        if not all(end.is_finite for end in ends) or len(lowest) > 8:
            return None
        lowest = [total + weight * end for total in lowest for end in ends]
    return demands + [(total, ">=" if relation == ">=" or slack else ">") for total in lowest]


def _reduced(expr: Expr, relation: str, goal: Claim) -> tuple[Expr, str]:
    """A plainer demand that implies this one: without factors of known sign, odd powers and logarithms."""
    if relation == ">" and isinstance(expr, sympy.Max) and len(expr.args) == 2 and S.Zero in expr.args:
        return _reduced(Add(*expr.args), relation, goal)
    if relation == "!=" or expr.is_number:
        return expr, relation
    kept = []
    for factor in Mul.make_args(expr):
        base, exponent = factor.as_base_exp()
        if factor.is_number:
            kept.append(sympy.sign(factor))
        elif not goal.holds(factor, relation):
            root = base if exponent.is_odd else factor
            kept.append(root.args[0] - 1 if isinstance(root, sympy.log) else root)
    return Mul(*kept), relation


def _relation(expr: Expr, relation: str, goal: Claim) -> Relational:
    """The relation, solved for its parameter if it is linear in one."""
    if len(expr.free_symbols) == 1:
        (symbol,) = expr.free_symbols
        table = polynomial(expr, symbol)
        if table and max(table) == 1 and table[1].is_nonzero:
            root = -table.get(0, S.Zero) / table[1]
            solved = sympy.Rel(root, symbol, relation, evaluate=False).reversed
            return sympy.Rel(symbol, root, relation, evaluate=False) if table[1].is_positive else solved
    return relation_of(Sign(expr.as_content_primitive()[1], relation, goal.domain))


@lru_cache(maxsize=CACHE)
def solutions(condition: Relational) -> sympy.Set | None:
    """The values of its one parameter that meet a condition, or None if there are several or it cannot be solved."""
    if len(condition.free_symbols) != 1:
        return None
    (symbol,) = condition.free_symbols
    if condition.lhs == symbol and condition.rhs.is_number:
        end, relation = condition.rhs, condition.rel_op
        if relation == "!=":
            return sympy.Union(Interval.open(-sympy.oo, end), Interval.open(end, sympy.oo))
        strict = "=" not in relation
        return Interval(end, sympy.oo, strict) if ">" in relation else Interval(-sympy.oo, end, True, strict)
    numerator, denominator = (condition.lhs - condition.rhs).as_numer_denom()
    tables = [polynomial(part, symbol) for part in (numerator, denominator)]
    if not all(table and max(table) <= 4 and all(c.is_Rational for c in table.values()) for table in tables):
        return None
    polys = (sympy.Poly(numerator, symbol), sympy.Poly(denominator, symbol))
    return sympy.solve_rational_inequalities([[(polys, condition.rel_op)]])


def allowed(conditions: Iterable[Relational], symbol: Symbol, declared: sympy.Set) -> sympy.Set:
    """The part of a parameter's range that meets those of the conditions that can be solved for it."""
    solved = (solutions(condition) for condition in conditions if condition.free_symbols == {symbol})
    return sympy.Intersection(declared, *(values for values in solved if values is not None))


def narrowed(ranges: Ranges, conditions: Conditions) -> Ranges:
    """Each range cut down to what the conditions leave of it, where that is an interval."""
    cut = ((symbol, declared, allowed(conditions, symbol, declared)) for symbol, declared in ranges)
    return tuple((symbol, left if isinstance(left, Interval) else declared) for symbol, declared, left in cut)


def _samples(values: sympy.Set) -> Iterator[Expr]:
    for part in values.args if isinstance(values, sympy.Union) else [values]:
        if isinstance(part, Interval):
            low, high = part.start, part.end
            near = (end + sign * sympy.Rational(1, 64) for end, sign in ((low, 1), (high, -1)))
            tried = (S.One, (low + high) / 2, low + 1, high - 1, *near, low, high, S.NegativeOne, low + 64, high - 64)
            yield from dict.fromkeys(value for value in tried if value.is_finite and part.contains(value) == S.true)
        elif isinstance(part, sympy.FiniteSet):
            yield from part


def _met(condition: Relational, values: dict[Symbol, Expr]) -> bool:
    gap = (condition.lhs - condition.rhs).xreplace(values)
    return bool(gap.is_real) and sympy.Rel(gap, 0, condition.rel_op) == S.true


@lru_cache(maxsize=CACHE)
def _satisfiable(conditions: Conditions, ranges: Ranges) -> bool:
    """Whether values are known that meet every condition, and more than one for each parameter.

    A proof that forces a = 0 would otherwise end the search before one for a whole interval is found.
    """
    left = {symbol: allowed(conditions, symbol, declared) for symbol, declared in ranges}
    unsolved = [condition for condition in conditions if solutions(condition) is None]
    if any(values.is_empty is not False or isinstance(values, sympy.FiniteSet) for values in left.values()):
        return False
    symbols = [symbol for symbol in left if any(condition.has(symbol) for condition in unsolved)]
    grid = itertools.islice(itertools.product(*(_samples(left[symbol]) for symbol in symbols)), 500)
    return any(all(_met(c, dict(zip(symbols, values, strict=True))) for c in unsolved) for values in grid)


def merged(groups: Iterable[Conditions], ranges: Ranges) -> Conditions | None:
    """All the conditions together, without those that another implies, or None if they contradict each other."""
    conditions = list(dict.fromkeys(condition for group in groups for condition in group))
    if not conditions:
        return ()
    if any(condition.has(d) for condition in conditions) or not _satisfiable(tuple(conditions), ranges):
        return None
    for condition in conditions[:]:  # a ≥ 0 and a ≠ 0 make a > 0.
        if condition.rel_op in (">=", "<=") and sympy.Ne(*condition.args, evaluate=False) in conditions:
            conditions[conditions.index(condition)] = condition.strict
    conditions = list(dict.fromkeys(conditions))
    for condition in list(conditions):
        if (values := solutions(condition)) is not None:
            (symbol,) = condition.free_symbols
            if allowed((other for other in conditions if other != condition), symbol, S.Reals).is_subset(values):
                conditions.remove(condition)
    return tuple(sorted(conditions, key=lambda c: (sorted(map(str, c.free_symbols)), "<" in c.rel_op, str(c))))
