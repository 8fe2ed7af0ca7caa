"""From a SymPy formula to steps: shared subexpressions, per-point work kept apart, and forms that do not cancel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from operator import or_
from typing import Any

import sympy as sp

from kalgebra.errors import FormulaError
from kalgebra.numeric import patterns
from kalgebra.numeric.steps import BOTH, CONTRACTIONS, EVERY_COLUMN, LEFT, RIGHT, SNAP_TOLERANCE, Lowered, Step
from kalgebra.symbolic.domains import Domain, Sphere
from kalgebra.symbolic.evident import Columns, EvidentSigns, points_in, split_constant
from kalgebra.symbolic.functions import function_of, matern
from kalgebra.symbolic.local_series import power_series
from kalgebra.symbolic.nodes import Comparison, Component, Point, Reduction, Total, is_vector, x
from kalgebra.symbolic.objects import Same
from kalgebra.symbolic.singularities import Cancelling, Filled

_SERIES_TERMS = 12
_SPHERE_SLACK = 10**7  # Points count as unit vectors when they are so in single precision only.
_LARGEST_CLOSED_MATERN = 12
_SCALARS: Columns = (0,)  # Outside every reduction, a bare x is the one coordinate of dimension 1.


@lru_cache(maxsize=256)
def lower(expr: sp.Expr, domain: Domain) -> Lowered:
    """The steps that compute expr. Parameters stay symbols."""
    lowering = _Lowering(domain)
    result = lowering.lower(expr, _SCALARS)
    return Lowered(tuple(lowering.steps), result)


class _Lowering:
    def __init__(self, domain: Domain) -> None:
        self.indices: dict[Step, int] = {}
        self.steps: list[Step] = []
        self.lowered: dict[tuple[sp.Expr, Columns], int] = {}
        self.signs = EvidentSigns(domain)
        self.spheres = [c.columns for c in domain.constraints if isinstance(c.region, Sphere)]
        self.slack = sp.Integer(_SPHERE_SLACK if self.spheres else 1)

    def record(self, step: Step) -> int:
        if step not in self.indices:
            self.indices[step] = len(self.steps)
            self.steps.append(step)
        return self.indices[step]

    def step(self, operation: str, *arguments: int, detail: Any = None) -> int:
        if operation in ("add", "multiply", "min", "max"):
            arguments = tuple(sorted(arguments))
        width = next((self.steps[i].width for i in arguments if self.steps[i].width != 1), 1)
        if operation in (*CONTRACTIONS, "total", "product", "compare", "code", "stack"):
            width = len(arguments) if operation == "stack" else 1
        return self.record(Step(operation, arguments, detail, reduce(or_, map(self.sides, arguments)), width))

    def sides(self, index: int) -> int:
        return self.steps[index].sides

    def constant(self, value: Any) -> int:
        return self.record(Step("constant", (), sp.sympify(value, strict=True), 0, 1))

    def point(self, point: Point, columns: Columns, operation: str = "point") -> int:
        width = EVERY_COLUMN if columns is None else len(columns)
        return self.record(Step(operation, (), columns, LEFT if point == x else RIGHT, width))

    def scaled(self, scale: sp.Expr, index: int) -> int:
        return index if scale == 1 else self.step("multiply", self.constant(scale), index)

    def fold(self, operation: str, indices: Iterable[int]) -> int:
        """Combine what depends on one point first, so that it costs nothing per pair."""
        groups: dict[int, int] = {}
        for index in indices:
            sides = self.sides(index)
            groups[sides] = self.step(operation, groups[sides], index) if sides in groups else index
        return reduce(lambda a, b: self.step(operation, a, b), (groups[sides] for sides in sorted(groups)))

    def lower(self, expr: sp.Expr, columns: Columns) -> int:
        key = expr, columns if is_vector(expr) else None
        if key not in self.lowered:
            self.lowered[key] = self._lower(expr, columns)
        return self.lowered[key]

    def _lower(self, expr: sp.Expr, columns: Columns) -> int:
        if not points_in(expr):
            return self.constant(expr)
        if isinstance(expr, Point):
            return self.point(expr, columns)
        if isinstance(expr, Component):
            return self.point(expr.point, (expr.index,))
        if isinstance(expr, Reduction):
            return self._reduction(expr)
        if isinstance(expr, Same):
            return self._same(*expr.operands)
        if isinstance(expr, Comparison):
            return self.step("compare", *map(self._operand, expr.operands), detail=expr)
        if isinstance(expr, Filled):
            return self._filled(expr, columns)
        if expr.is_Add:
            return self._sum([split_constant(term) for term in expr.args], columns)
        if expr.is_Mul or expr.is_Pow:
            return self._product(expr, columns)
        return self._application(expr, columns)

    def _same(self, left: sp.Expr, right: sp.Expr) -> int:
        """1 − sign(distance), where labels stand for numbers that tell them apart."""
        objects = self.signs.domain.objects
        if objects and any(
            isinstance(a, Point) or (isinstance(a, Component) and a.index in objects) for a in (left, right)
        ):
            gap = self.step("abs", self.step("subtract", *(self.step("code", self._operand(a)) for a in (left, right))))
        else:
            gap = self.lower(Total(sp.Abs(left - right)) if is_vector(left) else sp.Abs(left - right), None)
        return self.step("subtract", self.constant(1), self.step("sign", gap))

    def _operand(self, expr: sp.Expr) -> int:
        if isinstance(expr, Component):
            return self.point(expr.point, (expr.index,), "objects")
        return self.point(expr, None, "objects") if isinstance(expr, Point) else self.lower(expr, None)

    def _reduction(self, expr: Reduction) -> int:
        body, columns = expr.body, expr.columns
        if not isinstance(expr, Total):
            return self.step("product", self.lower(body, columns))
        if body.is_Add or body.is_Mul:
            terms = patterns.completed_squares([(sp.S.One, expr)])
            if len(terms) == 1 and terms[0][1] != expr:
                return self.scaled(terms[0][0], self.lower(terms[0][1], columns))
        scale, operation, pair = sp.S.One, "dot", patterns.separated(body)
        if found := patterns.distance(body):
            scale, operation, pair = found[1], "squared_distance" if found[0] == 2 else "l1_distance", found[2:]
        elif isinstance(body, sp.Min) and len(body.args) == 2 and all(len(points_in(a)) == 1 for a in body.args):
            operation, pair = "intersection", patterns.separated(sp.Mul(*body.args, evaluate=False))
        if pair is None or not all(map(is_vector, pair)):
            return self.step("total", self.lower(body, columns))
        return self.scaled(scale, self.step(operation, *(self.lower(side, columns) for side in pair)))

    def _sum(self, terms: list[patterns.Term], columns: Columns) -> int:
        pairs, terms = patterns.mirrored_pairs(patterns.completed_squares(terms))
        gathered, terms = self._gather(terms)
        offset = sp.Add(*(scale for scale, term in terms if term == 1))
        terms = [(scale, term) for scale, term in terms if term != 1]
        if len(terms) == 1 and isinstance(terms[0][1], sp.exp) and terms[0][0] + offset == 0:
            gathered.append(self.scaled(terms[0][0], self.step("expm1", self.lower(terms[0][1].exp, columns))))
            terms, offset = [], sp.S.Zero

        def addends() -> Iterable[int]:  # One at a time, so that a long sum holds few values at once.
            yield from gathered
            for scale, u, v in pairs:
                yield self.scaled(scale, self.step("subtract", self.lower(u, columns), self.lower(v, columns)))
            for scale, term in terms:
                yield self.lower(term, columns) if scale == 1 else self._product(term, columns, scale)
            if offset != 0 or not (gathered or pairs or terms):
                yield self.constant(offset)

        return self.fold("add", addends())

    def _gather(self, terms: list[patterns.Term]) -> tuple[list[int], list[patterns.Term]]:
        """Make one contraction of the terms c·(u − v)², one of the c·|u − v| and one of the c·u·v."""
        groups: dict[str, list[tuple[patterns.Term, sp.Expr, sp.Expr, sp.Expr]]] = {}
        for scale, term in terms:
            if is_vector(term):
                continue
            if found := patterns.distance(term):
                operation = "weighted_squared_distance" if found[0] == 2 else "weighted_l1_distance"
                groups.setdefault(operation, []).append(((scale, term), *found[2:], scale * found[1]))
            elif pair := patterns.separated(term):
                groups.setdefault("dot", []).append(((scale, term), scale * pair[0], pair[1], sp.S.One))
        gathered, used = [], set()
        for operation, members in groups.items():
            if len(members) > 1:
                originals, *vectors = zip(*members, strict=True)
                gathered.append(self.step(operation, *map(self._stack, vectors[: 2 if operation == "dot" else 3])))
                used.update(originals)
        return gathered, [term for term in terms if term not in used]

    def _stack(self, scalars: Sequence[sp.Expr]) -> int:
        if all(isinstance(scalar, Component) for scalar in scalars):
            return self.point(scalars[0].point, tuple(scalar.index for scalar in scalars))
        return self.step("stack", *(self.lower(scalar, _SCALARS) for scalar in scalars))

    def _product(self, expr: sp.Expr, columns: Columns, scale: sp.Expr = sp.S.One) -> int:
        constant, varying = split_constant(expr)
        exponentials, factors = sp.sift(sp.Mul.make_args(varying), lambda f: isinstance(f, sp.exp), binary=True)
        # One exponential is cheaper than several, and cannot be 0·∞.
        if len(exponentials) > 1 and any(len(points_in(factor)) == 2 for factor in exponentials):
            exponent = self._sum([split_constant(t) for f in exponentials for t in sp.Add.make_args(f.exp)], columns)
            above = [self.step("exp", exponent)]
        else:
            above = [self.lower(factor, columns) for factor in exponentials]
        below = []
        for factor in factors:
            if not factor.is_Pow:
                above.append(self.lower(factor, columns))
            elif factor.exp.is_Rational and factor.exp < 0:
                below.append(self._divisor(factor.base, -factor.exp, columns))
            else:
                above.append(self._power(factor.base, factor.exp, columns))
        above += [self.step("divide", self.constant(1), index) for index in below if self.sides(index) != BOTH]
        below = [index for index in below if self.sides(index) == BOTH]
        if scale * constant != 1 or not above:
            above.append(self.constant(scale * constant))
        return reduce(lambda a, b: self.step("divide", a, b), below, self.fold("multiply", above))

    def _divisor(self, base: sp.Expr, exponent: sp.Expr, columns: Columns) -> int:
        """base^exponent. Where it may change sign, 0 becomes NaN, or atan(1/0) would pass for π/2."""
        index = self._power(base, exponent, columns)
        if not exponent.is_odd or self.signs.nonnegative(base, columns):
            return index
        return self.step("fill", index, index, self.constant(sp.nan), self.constant(0))

    def _power(self, base: sp.Expr, exponent: sp.Expr, columns: Columns) -> int:
        index = self.lower(base, columns)
        if not exponent.is_integer and base.is_Add and not self.signs.nonnegative(base, columns):
            sizes = (self.step("abs", self.lower(term, columns)) for term in base.args)
            index = self.step("snap", index, self.scaled(self.slack, self.fold("add", sizes)))
        if not (exponent.is_Rational and exponent.q in (1, 2, 4)):
            return self.step("power", index, self.lower(exponent, columns))
        whole, quarters = divmod(int(4 * exponent), 4)
        factors, square, root = [], index, index
        while whole:
            factors += [square] * (whole % 2)
            whole, square = whole // 2, self.step("multiply", square, square)
        for quarter in (2, 1):
            root = self.step("sqrt", root)
            factors += [root] * bool(quarters & quarter)
        return self.fold("multiply", factors)

    def _application(self, expr: sp.Expr, columns: Columns) -> int:
        function = function_of(expr)
        if function is None:
            raise FormulaError(f"{expr} cannot be computed: {type(expr).__name__} is no function that kalgebra knows.")
        last = expr.args[-1]
        if isinstance(expr, sp.asin | sp.acos):
            return self._arc(expr, columns)
        if isinstance(expr, sp.log) and last.is_Add and sp.S.One in last.args:
            return self.step("log1p", self.lower(last - 1, columns))
        if isinstance(expr, matern) and (order := expr.args[0] - sp.S.Half) in range(_LARGEST_CLOSED_MATERN):
            return self._half_integer_matern(int(order), last, columns)
        arguments = (self.lower(arg, columns) for arg in expr.args)
        return self.fold(function.name, arguments) if function.arity is None else self.step(function.name, *arguments)

    def _arc(self, expr: sp.Expr, columns: Columns) -> int:
        """asin or acos, of an argument that rounding may have pushed past ±1."""
        if found := patterns.cosine(expr.args[0], self.spheres):
            # Kahan's angle 2·atan(‖û − v̂‖ / ‖û + v̂‖) is accurate near 0 and π, where acos loses half the digits.
            *pair, own = found
            u, v = (self.lower(side / sp.sqrt(Total(side**2, own)), own) for side in pair)
            near, far = (self.step("squared_distance", u, self.scaled(sp.Integer(sign), v)) for sign in (1, -1))
            half = self.step("atan", self.step("sqrt", self.step("divide", near, far)))
            if isinstance(expr, sp.acos):
                return self.scaled(sp.Integer(2), half)
            return self.step("add", self.constant(sp.pi / 2), self.scaled(sp.Integer(-2), half))
        value = self.lower(expr.args[0], columns)
        clipped = self.step("max", self.step("min", value, self.constant(1)), self.constant(-1))
        excess = self.step("subtract", value, clipped)
        value = self.step("fill", value, excess, clipped, self.constant(self.slack * SNAP_TOLERANCE))
        return self.step("asin" if isinstance(expr, sp.asin) else "acos", value)

    def _polynomial(self, coefficients: Sequence[sp.Expr], variable: int, columns: Columns) -> int:
        value = self.lower(coefficients[-1], columns)
        for coefficient in coefficients[-2::-1]:
            value = self.step("multiply", value, variable)
            value = value if coefficient == 0 else self.step("add", value, self.lower(coefficient, columns))
        return value

    def _half_integer_matern(self, p: int, t: sp.Expr, columns: Columns) -> int:
        """matern(p + ½, t) = e⁻ᵗ · Σₖ C(p, k) / C(2p, k) · (2t)ᵏ / k!."""
        coefficients = [sp.binomial(p, k) / sp.binomial(2 * p, k) * 2**k / sp.factorial(k) for k in range(p + 1)]
        index = self.lower(t, columns)
        if not self.signs.nonnegative(split_constant(t)[1], columns):
            index = self._power(sp.sqrt(t, evaluate=False), sp.Integer(2), columns)  # NaN where t is negative.
        decay = self.step("exp", self.scaled(sp.S.NegativeOne, index))
        return self.step("multiply", self._polynomial(coefficients, index, columns), decay) if p else decay

    def _filled(self, expr: Filled, columns: Columns) -> int:
        value = self.step("fill", *(self.lower(arg, columns) for arg in expr.args), self.constant(0))
        series = power_series(*expr.args[:2], _SERIES_TERMS) if isinstance(expr, Cancelling) else None
        powers = [power for power, coefficient in enumerate(series[1]) if coefficient != 0] if series else []
        if series is None or len(powers) < 3:
            return value
        # Near the singularity the value cancels. The series takes over where its last two terms are below rounding.
        variable, coefficients = self.lower(series[0], columns), series[1][: powers[-1] + 1]
        first = powers[0]
        rates = (
            (10**15 * sp.Abs(coefficients[k] / coefficients[first])) ** sp.Rational(1, k - first) for k in powers[-2:]
        )
        radius = self.step("divide", self.constant(1), self.lower(sp.Add(*rates), columns))
        return self.step("fill", value, variable, self._polynomial(coefficients, variable, columns), radius)
