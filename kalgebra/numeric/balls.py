"""Rigorous values of a formula at exact points.

A value stays an exact rational for as long as possible, and is an arb ball after that. Where the formula is not
provably real and finite, the value is a NaN ball, and a NaN ball proves nothing.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import repeat
from typing import Any

import sympy as sp
from flint import arb, fmpq

from kalgebra.errors import ParameterError
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.functions import Function, function_of
from kalgebra.symbolic.nodes import Comparison, Component, Point, Reduction, Total, d, is_vector, x
from kalgebra.symbolic.objects import Same
from kalgebra.symbolic.precision import working_precision
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.requirements import Requirement
from kalgebra.symbolic.singularities import Filled

Value = fmpq | arb
Comparer = Callable[[Comparison], Callable[[Any, Any], Value]]
"""Given a comparison of objects, the function that encloses its value for two of them."""

NAN = arb.nan()
_ZERO, _ONE = fmpq(0), fmpq(1)
_LONGEST_EXACT_POWER_BITS = 8192
_RELATIONS = {">=": operator.ge, ">": operator.gt, "!=": operator.ne}
_CONSTANTS = {sp.pi: arb.pi, sp.E: arb.const_e, sp.EulerGamma: arb.const_euler}
_EXACT_FUNCTIONS: dict[Any, Callable[..., Any]] = {sp.Abs: abs, sp.Min: min, sp.Max: max}
# Where a vector expression is evaluated: in every column, in the only column, or in a tuple of columns.
_EVERY_COLUMN, _ONLY_COLUMN = "every", "only"


def exact_point(point: Iterable[Any]) -> list[Any]:
    """A point with its rational coordinates as flint's rationals. Objects stay as they are."""
    return [fmpq(t.numerator, t.denominator) if isinstance(t, int | Fraction) else t for t in point]


def is_finite(value: Value) -> bool:
    return not isinstance(value, arb) or value.is_finite()


def enclose(expr: sp.Expr, first: Sequence[Any], second: Sequence[Any], bits: int = 128) -> Value:
    """K(first, second) for two points of ints or Fractions."""
    with working_precision(bits):
        return BallProgram(expr, Domain(len(first)), len(first) == 1)(exact_point(first), exact_point(second))


class BallProgram:
    """A formula as a list of steps, each subexpression once. Call it under `working_precision`.

    `hidden` are requirements that the formula no longer shows; where one is not provably met, the value is NaN.
    """

    def __init__(
        self,
        expr: sp.Expr,
        domain: Domain,
        one_column: bool,
        hidden: Iterable[Requirement] = (),
        comparer: Comparer | None = None,
    ) -> None:
        self._domain, self._one_column, self._comparer = domain, one_column, comparer
        self._registers: list[Any] = [None, None]
        self._steps: list[tuple[int, Callable[..., Any], tuple[int, ...]]] = []
        self._slots: dict[tuple[sp.Basic, Any], int] = {}
        self.vector_steps = 0
        self.function_steps = 0
        """Steps that cost more at higher precision. One with two arguments, such as Bessel's, counts as many."""
        self._result = self._compile(expr, _ONLY_COLUMN)
        for requirement in hidden:
            self._result = self._require(requirement)

    def __len__(self) -> int:
        return len(self._steps)

    def __call__(self, first: Sequence[Any], second: Sequence[Any]) -> Value:
        registers = self._registers.copy()
        registers[0], registers[1] = first, second
        for slot, step, inputs in self._steps:
            registers[slot] = step(*[registers[i] for i in inputs])
        return registers[self._result]

    def _emit(self, step: Callable[..., Any], *inputs: int) -> int:
        self._steps.append((len(self._registers), step, inputs))
        self._registers.append(None)
        return len(self._registers) - 1

    def _columns(self, columns: tuple[int, ...] | None) -> Any:
        return _ONLY_COLUMN if self._one_column else columns or _EVERY_COLUMN

    def _listed(self, expr: sp.Expr, columns: Any) -> int:
        """The slot of expr's values in the columns as a list, of one value if it is a scalar."""
        slot = self._compile(expr, columns)
        return slot if columns != _ONLY_COLUMN and is_vector(expr) else self._emit(lambda value: [value], slot)

    def _compile(self, expr: sp.Expr, columns: Any) -> int:
        key = (expr, columns if is_vector(expr) else _ONLY_COLUMN)
        if key not in self._slots:
            self._slots[key] = self._node(*key)
        return self._slots[key]

    def _node(self, expr: sp.Expr, columns: Any) -> int:
        if expr.is_Rational:
            self._registers.append(fmpq(expr.p, expr.q))
            return len(self._registers) - 1
        if isinstance(expr, Point):
            slot = 0 if expr == x else 1
            if columns == _ONLY_COLUMN:
                return self._emit(operator.itemgetter(0), slot)
            return slot if columns == _EVERY_COLUMN else self._emit(lambda p: [p[i] for i in columns], slot)
        if isinstance(expr, Component):
            return self._emit(operator.itemgetter(expr.index), 0 if expr.point == x else 1)
        if expr == d:
            return self._emit(lambda point: fmpq(len(point)), 0)
        if expr.is_Symbol:
            raise ParameterError(f"The parameter {expr} has no value. Give it one with k.subs({expr}=...).")
        if isinstance(expr, Reduction):
            body = self._compile(expr.body, self._columns(expr.columns))
            fold = operator.add if isinstance(expr, Total) else operator.mul
            return body if self._one_column else self._emit(partial(reduce, fold), body)
        if isinstance(expr, Same):
            return self._emit(_same, *(self._listed(side, self._columns(None)) for side in expr.operands))
        if isinstance(expr, Comparison) and self._comparer:
            self.function_steps += 20
            return self._emit(self._comparer(expr), *(self._compile(side, _ONLY_COLUMN) for side in expr.operands))
        step, args = self._elementwise(expr)
        inputs = [self._compile(arg, columns) for arg in args]
        if columns == _ONLY_COLUMN:
            return self._emit(step, *inputs)
        self.vector_steps += 1
        return self._emit(partial(_broadcast, step), *inputs)

    def _elementwise(self, expr: sp.Expr) -> tuple[Callable[..., Value], Sequence[sp.Expr]]:
        """A function of scalars that computes expr, and the expressions that it takes."""
        if expr.is_Add:
            return _folding(operator.add, expr.args), expr.args
        if expr.is_Mul:
            roots, others = sp.sift(expr.args, lambda f: f.is_Pow and f.exp.is_Rational and f.exp.q == 2, binary=True)
            if len(roots) < 2:
                return _folding(operator.mul, expr.args), expr.args
            return partial(_with_roots, [root.exp.p for root in roots]), [*(r.base for r in roots), *roots, *others]
        if expr.is_Pow and expr.exp == 2:
            return _square, [expr.base]
        if expr.is_Pow:
            self.function_steps += not expr.exp.is_Integer
            return partial(_power, self._proved(expr.base, ">=")), expr.args
        if isinstance(expr, Filled):
            return _filled, expr.args
        if function := function_of(expr):
            return self._application(function, expr)
        return _CONSTANTS.get(expr, lambda: NAN), []

    def _application(self, function: Function, expr: sp.Expr) -> tuple[Any, list[sp.Expr]]:
        count = len(expr.args)
        conditions = function.requires(*expr.args)
        tests = [_RELATIONS[relation] for _, relation in conditions]
        proofs = [self._proved(subject, relation) for subject, relation in conditions]
        keep_exact = _EXACT_FUNCTIONS.get(function.node)
        self.function_steps += 0 if keep_exact else 25 if count > 1 else 1

        def apply(*values: Value) -> Value:
            args = values[:count]
            if keep_exact and all(type(arg) is fmpq for arg in args):
                return keep_exact(*args)
            if not all(map(is_finite, values)):
                return NAN
            if not tests or all(test(subject, 0) for test, subject in zip(tests, values[count:], strict=True)):
                result = function.ball(*map(arb, args))
            elif function.monotone and all(
                test(subject, 0) or (arb(subject).contains(0) and proved())
                for test, subject, proved in zip(tests, values[count:], proofs, strict=True)
            ):
                partly = partial(function.ball, *map(arb, args[:-1]))
                result = _cut(partly, arb(args[-1]), *_edges(function, expr.args[:-1]))
            else:
                return NAN
            return result if result.is_finite() else NAN

        return apply, [*expr.args, *(subject for subject, _ in conditions)]

    def _proved(self, subject: sp.Expr, relation: str) -> Callable[[], bool]:
        """Asks, once and only if a ball straddles the edge, whether the relation holds on the whole domain."""
        return cache(lambda: relation == ">=" and proves(subject, relation, self._domain))

    def _require(self, requirement: Requirement) -> int:
        test, columns = _RELATIONS[requirement.relation], self._columns(requirement.columns)
        proved = self._proved(requirement.subject, requirement.relation)

        def guarded(result: Value, subjects: list[Value]) -> Value:
            met = (is_finite(s) and (test(s, 0) or (arb(s).contains(0) and proved())) for s in subjects)
            return result if all(met) else NAN

        return self._emit(guarded, self._result, self._listed(requirement.subject, columns))


def _folding(binary: Callable[[Value, Value], Value], args: Sequence[Any]) -> Callable[..., Value]:
    return binary if len(args) == 2 else lambda *values: reduce(binary, values)


def _broadcast(step: Callable[..., Value], *args: Any) -> list[Value]:
    return list(map(step, *[arg if type(arg) is list else repeat(arg) for arg in args]))


def _square(value: Value) -> Value:
    return value * value


def _exact_root(value: fmpq) -> fmpq | None:
    return (
        fmpq(value.p.isqrt(), value.q.isqrt()) if value >= 0 and value.p.is_square() and value.q.is_square() else None
    )


def _with_roots(halves: list[int], *values: Value) -> Value:
    """A product with several square roots, which is exact where their product is: ‖x‖·‖x‖, for instance."""
    count = len(halves)
    if all(type(base) is fmpq and base > 0 for base in values[:count]):
        squared = reduce(operator.mul, map(_whole_power, values[:count], halves))
        if type(squared) is fmpq and (root := _exact_root(squared)) is not None:
            return reduce(operator.mul, values[2 * count :], root)
    return reduce(operator.mul, values[count:])


def _whole_power(base: Value, n: int) -> Value:
    if n < 0:
        return _whole_power(1 / base, -n) if base != 0 else NAN
    if type(base) is fmpq and n * base.height_bits() <= _LONGEST_EXACT_POWER_BITS:
        return base**n
    # Square and multiply, since arb's own power is NaN on a ball that contains 0.
    result, base = arb(1), arb(base)
    for bit in f"{n:b}":
        result = result * result * base if bit == "1" else result * result
    return result


def _power(nonnegative: Callable[[], bool], base: Value, exponent: Value) -> Value:
    if not (is_finite(base) and is_finite(exponent)):
        return NAN
    if type(exponent) is fmpq:
        if exponent.q == 1 and exponent.height_bits() <= 64:
            return _whole_power(base, int(exponent.p))
        if exponent.q == 2 and exponent.height_bits() <= 64 and base > 0:
            root = _exact_root(base) if type(base) is fmpq else None
            return _whole_power(arb(base).sqrt() if root is None else root, int(exponent.p))
    if base > 0:
        result = arb(base) ** arb(exponent)
    elif exponent > 0 and base == 0:
        return _ZERO
    elif exponent > 0 and arb(base).contains(0) and nonnegative():
        top = arb(base).upper()
        result = arb(0).union(top ** arb(exponent)) if top > 0 else arb(0)
    else:
        return NAN
    return result if result.is_finite() else NAN


@cache
def _edges(function: Function, leading: tuple[sp.Expr, ...]) -> tuple[int | None, int | None]:
    """The whole numbers at which a function's last argument is cut off below and above, where it is."""
    t = sp.Dummy("t", real=True)
    subjects = [subject for subject, relation in function.requires(*leading, t) if relation == ">="]
    low = [int(t - subject) for subject in subjects if (t - subject).is_Integer]
    high = [int(t + subject) for subject in subjects if (t + subject).is_Integer]
    return max(low, default=None), min(high, default=None)


def _cut(monotone: Callable[[arb], arb], ball: arb, low: int | None, high: int | None) -> arb:
    """Enclose a monotone function on the part of a ball that lies between low and high."""
    left = ball.lower() if low is None or ball.lower() > low else arb(low)
    right = ball.upper() if high is None or ball.upper() < high else arb(high)
    ends = monotone(left), monotone(right)
    return ends[0].union(ends[1]) if all(end.is_finite() for end in ends) else NAN


def _filled(value: Value, subject: Value, limit: Value) -> Value:
    if not is_finite(subject):
        return NAN
    return limit if subject == 0 else value if subject != 0 else NAN


def _same(left: list[Any], right: list[Any]) -> Value:
    if not all(is_finite(value) for value in (*left, *right) if isinstance(value, arb)):
        return NAN
    if all(map(operator.eq, left, right)):
        return _ONE
    return _ZERO if any(map(operator.ne, left, right)) else arb(0.5, 0.5)
