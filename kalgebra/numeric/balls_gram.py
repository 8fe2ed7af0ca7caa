"""Gram matrices and quadratic forms in ball arithmetic.

Pairs of points that a symmetry of the formula exchanges have one value, which is computed once. A lattice of a
thousand points then costs a few thousand evaluations, not a million.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from flint import arb, fmpq, fmpz_mat

from kalgebra.numeric.balls import BallProgram, Comparer, Value, exact_point
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import Comparison, Component, Point, Reduction, Total, diagonal, is_vector, x, y
from kalgebra.symbolic.requirements import Requirement
from kalgebra.symbolic.singularities import remove_singularities

Points = Sequence[Sequence[Any]]
Term = tuple[Fraction, int, int]
"""A weight, and the indices of a pair of points."""

_LONGEST_COMMON_DENOMINATOR_BITS = 4096


@lru_cache(maxsize=1 << 14)
def is_stationary(expr: sp.Basic) -> bool:
    """Whether expr is visibly a function of x − y."""
    if isinstance(expr, Point | Component | Comparison):
        return False
    if not expr.is_Add:
        return all(map(is_stationary, expr.args))
    moving = [term for term in expr.args if not is_stationary(term)]
    linear = all(isinstance(term.as_independent(x, y, as_Add=False)[1], Point | Component) for term in moving)
    return linear and diagonal(sp.Add(*moving)) == 0


@lru_cache(maxsize=1 << 14)
def is_isotropic(expr: sp.Basic) -> bool:
    """Whether expr is visibly a function of ⟨x, x⟩, ⟨x, y⟩ and ⟨y, y⟩."""
    if isinstance(expr, Total):
        return expr.columns is None and _degree(expr.body) == 2
    return not isinstance(expr, Point | Component | Comparison | Reduction) and all(map(is_isotropic, expr.args))


def _degree(body: sp.Expr) -> int | None:
    """The degree of a homogeneous polynomial in the vectors x and y, with isotropic coefficients."""
    if not is_vector(body):
        return 0 if is_isotropic(body) else None
    if isinstance(body, Point):
        return 1
    if body.is_Pow and body.exp == 2:
        degrees = [_degree(body.base)] * 2
    elif body.is_Add or body.is_Mul:
        degrees = [_degree(arg) for arg in body.args]
    else:
        return None
    if None in degrees or (body.is_Add and len(set(degrees)) > 1):
        return None
    return degrees[0] if body.is_Add else sum(filter(None, degrees))


class BallKernel:
    """A formula on a domain, with removable singularities filled. Evaluate it under `working_precision`."""

    def __init__(
        self, expr: sp.Expr, domain: Domain, hidden: Iterable[Requirement] = (), comparer: Comparer | None = None
    ) -> None:
        self.expr, self.domain = remove_singularities(expr, domain), domain
        self._hidden, self._comparer = tuple(hidden), comparer
        self._programs: dict[bool, BallProgram] = {}

    @cached_property
    def stationary(self) -> bool:
        return self.domain.is_numeric and all(map(is_stationary, self._parts))

    @cached_property
    def isotropic(self) -> bool:
        return self.domain.is_numeric and all(map(is_isotropic, self._parts))

    @property
    def _parts(self) -> list[sp.Expr]:
        return [self.expr, *(requirement.subject for requirement in self._hidden)]

    def program(self, dim: int) -> BallProgram:
        one_column = dim == 1
        if one_column not in self._programs:
            self._programs[one_column] = BallProgram(self.expr, self.domain, one_column, self._hidden, self._comparer)
        return self._programs[one_column]

    def cost(self, dim: int, bits: int) -> float:
        """Roughly the microseconds of one evaluation."""
        program = self.program(dim)
        functions = program.function_steps * (3 + (bits / 200) ** 1.7)
        return 3 + (len(program) + program.vector_steps * (2 + dim / 3)) * (1 + bits / 2000) + functions

    def value(self, first: Sequence[Any], second: Sequence[Any]) -> arb:
        return arb(self.program(len(first))(exact_point(first), exact_point(second)))

    def gram(self, points: Points) -> list[list[arb]]:
        """The lower triangle of the Gram matrix."""
        program, exact = self.program(len(points[0])), [exact_point(point) for point in points]
        values: dict[Hashable, arb] = {}
        rows = []
        for i, keys in enumerate(self._keys(points)):
            for j, key in enumerate(keys[: i + 1]):
                if key not in values:
                    values[key] = arb(program(exact[i], exact[j]))
            rows.append([values[key] for key in keys[: i + 1]])
        return rows

    def terms(self, points: Points, coefficients: Sequence[Fraction | int]) -> list[Term]:
        """cᵀKc as a weighted sum over pairs. A weight of 0 stays, since K must be defined there too."""
        denominator = math.lcm(*(c.denominator for c in coefficients))
        whole = [int(c * denominator) for c in coefficients]
        found: dict[Hashable, list[int]] = {}
        for i, keys in enumerate(self._keys(points)):
            for j, key in enumerate(keys):
                if (term := found.get(key)) is None:
                    found[key] = [whole[i] * whole[j], i, j]
                else:
                    term[0] += whole[i] * whole[j]
        return [(Fraction(weight, denominator**2), i, j) for weight, i, j in found.values()]

    def total(self, points: Points, terms: Iterable[Term]) -> arb:
        program, exact = self.program(len(points[0])), [exact_point(point) for point in points]
        rational, rest = fmpq(0), arb(0)
        for weight, i, j in terms:
            value: Value = program(exact[i], exact[j]) * fmpq(weight.numerator, weight.denominator)
            # Exact terms are summed exactly, until unrelated denominators make that slow.
            if type(value) is fmpq and rational.height_bits() < _LONGEST_COMMON_DENOMINATOR_BITS:
                rational += value
            else:
                rest += value
        return rest + rational

    def _keys(self, points: Points) -> Iterator[Sequence[Hashable]]:
        """For each point, a key for its pair with every point. Pairs with equal keys have equal values."""
        count = len(points)
        whole = _whole_coordinates(points) if count > 3 and (self.stationary or self.isotropic) else None
        if whole is None:
            yield from (range(i * count, (i + 1) * count) for i in range(count))
        elif self.isotropic:
            columns = fmpz_mat(whole).transpose()
            norms = [sum(t * t for t in point) for point in whole]
            for point, own in zip(whole, norms, strict=True):
                pairs = zip(norms, map(int, (fmpz_mat([point]) * columns).entries()), strict=True)
                if self.stationary:
                    yield [own + other - 2 * product for other, product in pairs]
                else:
                    yield [(own, other, product) for other, product in pairs]
        else:
            # With digits this wide, the difference of two codes determines the difference of the points.
            width = max(abs(t) for point in whole for t in point).bit_length() + 3
            codes = [sum(t << (width * column) for column, t in enumerate(point)) for point in whole]
            yield from ([code - other for other in codes] for code in codes)


def _whole_coordinates(points: Points) -> list[list[int]] | None:
    """The points times their common denominator, unless that is very long."""
    common = 1
    for denominator in {t.denominator for point in points for t in point}:
        common = math.lcm(common, denominator)
        if common.bit_length() > _LONGEST_COMMON_DENOMINATOR_BITS // 8:
            return None
    return [[t.numerator * (common // t.denominator) for t in point] for point in points]
