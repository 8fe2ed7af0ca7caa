"""A kernel of infinite rank as a series K₀ + K₁ + ... of kernels of finite rank.

Each node also has a majorant: numbers mₙ such that, for ‖x‖, ‖y‖ ≤ radius, the terms of order above any N sum to at
most Σ_{n>N} mₙ in size. With every sign made positive the remainder is PD, so it is enough that this holds on the
diagonal, where it is kept by sums, products and power series with nonnegative coefficients.
"""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from typing import Any

import sympy as sp
from flint import arb, arb_poly
from sympy import S

from kalgebra.features.bounds import ball, largest_diagonal, least, supremum
from kalgebra.features.closure import Factorisation, Walk
from kalgebra.features.counting import has_interior
from kalgebra.features.maps import Step
from kalgebra.features.taylor import taylor_coefficient
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.monomials import Budget, Polynomial, accumulate, add, constant, multiply, power
from kalgebra.symbolic.nodes import diagonal, swap, x
from kalgebra.symbolic.separator import degrees, sides

t = sp.Symbol("t", real=True)
_MOST_GENERAL_TERMS = 64


class Diverges(Exception):
    """A series is not proved to converge, or its argument to be bounded, within the radius."""


@dataclass
class Legend:
    """The indices of a general term, and sentences that explain its symbols."""

    indices: list[sp.Symbol] = field(default_factory=list)
    notes: list[Step] = field(default_factory=list)

    def index(self) -> sp.Symbol:
        self.indices.append(sp.Symbol(f"n_{len(self.indices)}", integer=True, nonnegative=True))
        return self.indices[-1]

    def function(self, stem: str, sentence: str, *values: Any) -> Any:
        name = f"{stem}_{len(self.notes)}"
        self.notes.append(Step("{}" + sentence, (name, *values)))
        return sp.Function(name)


class Series(ABC):
    """Σₙ Kₙ(x, y)."""

    expr: sp.Expr
    sign: int
    """1 if every term is PD by construction, −1 if every term's opposite is, else 0."""

    @abstractmethod
    def terms(self, order: int, walk: Walk) -> list[Polynomial]:
        """K₀, ..., K_order."""

    @abstractmethod
    def majorant(self, order: int, radius: sp.Expr) -> tuple[arb_poly, sp.Expr]:
        """m₀ + m₁s + ... up to the order, and the exact sum of all the mₙ."""

    @abstractmethod
    def general(self, legend: Legend) -> list[sp.Expr]:
        """Formulas that give every feature as their indices run over 0, 1, 2, ..."""

    @abstractmethod
    def steps(self) -> Iterator[Step]: ...

    def rank(self, order: int) -> int | None:
        """The rank of K₀ + ... + K_order, if it can be told without building it."""
        return None


@dataclass
class Finite(Series):
    """A kernel of finite rank, which is the single term of order `degree`."""

    expr: sp.Expr
    found: Factorisation
    kernel: Kernel
    degree: int = 0

    @cached_property
    def sign(self) -> int:  # type: ignore[override]
        signs = set(self.found.pivot_signs(self.kernel.free_ranges))
        return 0 if len(signs) > 1 else min(signs, default=1)

    @cached_property
    def features(self) -> list[sp.Expr]:
        return [sp.sqrt(self.sign * square.pivot) * self.found.function(square) for square in self.found.squares]

    def terms(self, order: int, walk: Walk) -> list[Polynomial]:
        return [walk.diagonal(walk.formula(self.expr)) if n == self.degree else {} for n in range(order + 1)]

    def size(self, radius: sp.Expr) -> sp.Expr:
        size = largest_diagonal(self.found, self.sign * diagonal(self.expr) if self.sign else None, self.kernel, radius)
        if not size.is_finite:
            raise Diverges(self.expr)
        return size

    def majorant(self, order: int, radius: sp.Expr) -> tuple[arb_poly, sp.Expr]:
        size = self.size(radius)
        return _cut(arb_poly([0] * self.degree + [ball(size)]), order), size

    def general(self, legend: Legend) -> list[sp.Expr]:
        return self.features

    def steps(self) -> Iterator[Step]:
        if sides(self.expr):
            yield Step(f"{{}} has finite rank: {len(self.found.squares)}.", (self.expr,))

    def powers_rank(self, powers: Sequence[int]) -> int | None:
        """The rank of a positive combination of these powers, when the features are linear forms."""
        if self.sign != 1 or degrees(self.expr, x) != (1, 1) or not has_interior(self.kernel):
            return None
        return sum(math.comb(len(self.found.squares) + n - 1, n) for n in powers)


@dataclass
class Sum(Series):
    expr: sp.Expr
    parts: Sequence[Series]

    def __post_init__(self) -> None:
        signs = {part.sign for part in self.parts}
        self.sign = signs.pop() if len(signs) == 1 else 0

    def terms(self, order: int, walk: Walk) -> list[Polynomial]:
        return [add(column) for column in zip(*(part.terms(order, walk) for part in self.parts), strict=True)]

    def majorant(self, order: int, radius: sp.Expr) -> tuple[arb_poly, sp.Expr]:
        heads, totals = zip(*(part.majorant(order, radius) for part in self.parts), strict=True)
        return sum(heads, arb_poly()), sp.Add(*totals)

    def general(self, legend: Legend) -> list[sp.Expr]:
        return [term for part in self.parts for term in part.general(legend)]

    def steps(self) -> Iterator[Step]:
        for part in self.parts:
            yield from part.steps()
        yield Step("The sum {} adds the series term by term.", (self.expr,))


@dataclass
class Product(Series):
    expr: sp.Expr
    parts: Sequence[Series]

    def __post_init__(self) -> None:
        self.sign = math.prod(part.sign for part in self.parts)

    def terms(self, order: int, walk: Walk) -> list[Polynomial]:
        return reduce(partial(_cauchy, budget=walk.budget), (part.terms(order, walk) for part in self.parts))

    def majorant(self, order: int, radius: sp.Expr) -> tuple[arb_poly, sp.Expr]:
        heads, totals = zip(*(part.majorant(order, radius) for part in self.parts), strict=True)
        return reduce(lambda a, b: _cut(a * b, order), heads), sp.Mul(*totals)

    def general(self, legend: Legend) -> list[sp.Expr]:
        factors = [part.general(legend) for part in self.parts]
        if math.prod(map(len, factors)) <= max(_MOST_GENERAL_TERMS, *map(len, factors)):
            return [sp.Mul(*choice) for choice in itertools.product(*factors)]
        sentence = "(n, x) is feature n of {}."
        return [sp.Mul(*(legend.function("f", sentence, part.expr)(legend.index(), x) for part in self.parts))]

    def steps(self) -> Iterator[Step]:
        for part in self.parts:
            yield from part.steps()
        yield Step("The product {} multiplies the series, so its features are products of theirs.", (self.expr,))

    def rank(self, order: int) -> int | None:
        varying = [part for part in self.parts if sides(part.expr)]
        return varying[0].rank(order) if len(varying) == 1 and self.sign == 1 else None


@dataclass
class Exponential(Series):
    """exp(h(x) + h(y) + k(x, y)) = e^h(x) e^h(y) Σ kⁿ/n!, for k of finite rank. The Gaussian is one."""

    expr: sp.Expr
    shift: sp.Expr
    inner: Finite

    def __post_init__(self) -> None:
        self.sign = max(self.inner.sign, 0)

    def terms(self, order: int, walk: Walk) -> list[Polynomial]:
        scale, (inner,) = walk.formula(sp.exp(self.shift) * sp.exp(swap(self.shift))), self.inner.terms(0, walk)
        return [
            multiply([scale, constant(1 / sp.factorial(n)), power(inner, n, walk.budget)], walk.budget)
            for n in range(order + 1)
        ]

    def majorant(self, order: int, radius: sp.Expr) -> tuple[arb_poly, sp.Expr]:
        """On the diagonal the order has Poisson's law with mean k(x, x), whose tails grow with the mean."""
        mean = self.inner.size(radius)
        logarithm = mean + 2 * supremum(self.shift, self.inner.kernel, radius)
        if self.sign == 1:
            whole = sp.expand(diagonal(2 * self.shift + self.inner.expr))
            logarithm = least(logarithm, supremum(whole, self.inner.kernel, radius))
        if not logarithm.is_finite:
            raise Diverges(self.expr)
        rate, weights = ball(mean), [ball(logarithm - mean).exp()]
        for n in range(1, order + 1):
            weights.append(weights[-1] * rate / n)
        return arb_poly(weights), sp.exp(logarithm)

    def general(self, legend: Legend) -> list[sp.Expr]:
        indices = [legend.index() for _ in self.inner.features]
        return [sp.exp(self.shift) * _symmetric_power(self.inner.features, indices)]

    def steps(self) -> Iterator[Step]:
        if sides(self.shift):
            values = (self.expr, self.inner.expr, sp.exp(self.shift))
            yield Step("{} = g(x)·g(y)·exp({}), where g(x) = {}.", values)
        yield from self.inner.steps()
        yield Step("exp(k) = Σ kⁿ/n! concatenates the symmetric powers of the features of k, weighted by 1/√(n!).")

    def rank(self, order: int) -> int | None:
        return self.inner.powers_rank(range(order + 1))


@dataclass
class Composition(Series):
    """f(k) = Σ aₙ kⁿ, where the `profile` f(t) is (1 − t)^a, −log(1 − t), or a function with a nonnegative series."""

    expr: sp.Expr
    profile: sp.Expr
    inner: Series

    def __post_init__(self) -> None:
        self.sign = int(self.inner.sign == 1 and not (self.profile.is_Pow and self.profile.exp.is_positive))

    @property
    def reach(self) -> sp.Expr:
        """The radius of convergence."""
        function = function_of(self.profile)
        return function.series_radius if function else S.One

    def coefficient(self, n: int) -> sp.Expr:
        if self.profile.is_Pow:
            return sp.rf(-self.profile.exp, n) / sp.factorial(n)
        if self.profile.is_Mul:
            return sp.Rational(1, n) if n else S.Zero
        return taylor_coefficient(self.profile.func, n)

    def terms(self, order: int, walk: Walk) -> list[Polynomial]:
        # The argument's term of order 0 counts as order 1, so that each order has finitely many powers.
        first, *rest = self.inner.terms(order, walk)
        argument = [{}, add([first, *rest[:1]]), *rest[1:]][: order + 1]
        total: list[Polynomial] = [{} for _ in range(order + 1)]
        raised = [constant(S.One), *({} for _ in range(order))]
        for n in range(order + 1):
            raised = _cauchy(raised, argument, walk.budget) if n else raised
            for have, term in zip(total, raised, strict=True) if self.coefficient(n) != 0 else ():
                accumulate(have, term, self.coefficient(n))
        return total

    def majorant(self, order: int, radius: sp.Expr) -> tuple[arb_poly, sp.Expr]:
        head, size = self.inner.majorant(order, radius)
        argument = _cut(head + arb_poly([-head[0], head[0]]), order)
        argument = arb_poly([0, *argument.coeffs()[1:]])
        total = arb_poly()
        for n in reversed(range(order + 1)):
            total = _cut(total * argument, order) + arb_poly([ball(abs(self.coefficient(n)))])
        return total, self._absolute_sum(size)

    def _absolute_sum(self, size: sp.Expr) -> sp.Expr:
        """Σ |aₙ| sizeⁿ."""
        value = self.profile.xreplace({t: size})
        if least(size - self.reach) > 0 or not least(value).is_finite:
            raise Diverges(self.expr)
        if not (self.profile.is_Pow and self.profile.exp.is_positive):
            return value
        # The coefficients of (1 − t)^a have one sign from n = ⌈a⌉ on.
        last = int(sp.ceiling(self.profile.exp))
        sign, head = sp.sign(self.coefficient(last)), [self.coefficient(n) for n in range(last)]
        return sign * value + sp.Add(*((abs(a) - sign * a) * size**n for n, a in enumerate(head)))

    def general(self, legend: Legend) -> list[sp.Expr]:
        if isinstance(self.inner, Finite):
            indices = [legend.index() for _ in self.inner.features]
            degree = sp.Add(*indices)
            return [sp.sqrt(self._weight(legend)(degree)) * _symmetric_power(self.inner.features, indices)]
        degree = legend.index()
        sentence = "(n, m, x) is the m-th product of n features of {}, in any order and with repeats."
        products = legend.function("p", sentence, self.inner.expr)(degree, legend.index(), x)
        return [sp.sqrt(self._weight(legend)(degree) / sp.factorial(degree)) * products]

    def _weight(self, legend: Legend) -> Callable[[sp.Expr], sp.Expr]:
        """n ↦ n!·aₙ."""
        if isinstance(self.profile, sp.exp):
            return lambda n: S.One
        if self.profile.is_Pow:
            return lambda n: sp.gamma(n - self.profile.exp) / sp.gamma(-self.profile.exp)
        first = [self.coefficient(n) * sp.factorial(n) for n in range(6)]
        return legend.function("a", "(n) is the n-th derivative of {} at 0: " + "{}, " * 6 + "…", self.profile, *first)

    def steps(self) -> Iterator[Step]:
        yield from self.inner.steps()
        head = sp.Add(*(self.coefficient(n) * t**n for n in range(5)))
        sentence = "{} = {} + … at t = {}: the features are the symmetric powers of those of t, weighted by the series."
        yield Step(sentence, (self.profile, head, self.inner.expr))

    def rank(self, order: int) -> int | None:
        if not (isinstance(self.inner, Finite) and self.sign == 1):
            return None
        return self.inner.powers_rank([n for n in range(order + 1) if self.coefficient(n) != 0])


def tail_bounds(series: Series, order: int, radius: sp.Expr) -> list[arb]:
    """For N = 0, ..., order, a ball whose upper end bounds the terms above N. Call it under `working_precision`."""
    head, total = series.majorant(order, radius)
    return list(itertools.accumulate((-head[n] for n in range(order + 1)), initial=ball(total)))[1:]


def _cut(polynomial: arb_poly, order: int) -> arb_poly:
    return arb_poly(polynomial.coeffs()[: order + 1])


def _cauchy(first: Sequence[Polynomial], second: Sequence[Polynomial], budget: Budget) -> list[Polynomial]:
    present = [(i, term) for i, term in enumerate(first) if term]
    return [
        add(multiply([term, second[n - i]], budget) for i, term in present if i <= n and second[n - i])
        for n in range(len(first))
    ]


def _symmetric_power(features: Sequence[sp.Expr], indices: Sequence[sp.Symbol]) -> sp.Expr:
    powers = (feature**n for feature, n in zip(features, indices, strict=True))
    return sp.Mul(*powers) / sp.sqrt(sp.Mul(*map(sp.factorial, indices)))
