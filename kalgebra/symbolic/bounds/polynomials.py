"""A formula as a ratio of polynomials in its atoms, and the signs of polynomials."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from kalgebra.symbolic.bounds.constants import (
    BITS,
    ball,
    constant_sign,
    is_infinite,
    rational_ends,
    to_fmpq,
    to_rational,
)
from kalgebra.symbolic.bounds.spans import Span
from kalgebra.symbolic.monomials import TooLarge
from kalgebra.symbolic.precision import working_precision

MAX_ATOMS = 24
MAX_DEGREE = 120
MAX_TERMS = 1500
_MAX_SHARED_POWER = 24

Power = tuple[sp.Expr, sp.Expr, sp.Rational]
"""(base, unit, multiple) stands for base^(multiple·unit)."""


class Ratio:
    """expr = numerator / denominator, in lowest terms, wherever expr is defined. Raises `TooLarge`.

    Powers of one base share an atom: e^t and e^(t/2), or t and √t. `positive` tells the bases whose exponents may
    be split. The denominator does not vanish where expr is defined.
    """

    def __init__(self, expr: sp.Expr, positive: Callable[[sp.Expr], bool] = lambda base: bool(base.is_positive)):
        self._positive = positive
        self._multiples: dict[tuple[sp.Expr, sp.Expr], set[sp.Rational]] = defaultdict(set)
        self._parts: dict[sp.Expr, list[Power]] = {}
        self._collect(expr)
        self._index: dict[Power, tuple[int, int]] = {}
        self.atoms: list[sp.Expr] = []
        for (base, unit), multiples in self._multiples.items():
            self._add_atoms(base, unit, sorted(multiples))
        if len(self.atoms) > MAX_ATOMS:
            raise TooLarge
        self.context = fmpq_mpoly_ctx.get(("atom", max(1, len(self.atoms))), "lex")
        self._one = self.context.constant(1)
        self.numerator, self.denominator = self._convert(expr)

    def _powers(self, node: sp.Expr) -> list[Power]:
        base, exponent = node.as_base_exp() if node.is_Pow or isinstance(node, sp.exp) else (node, sp.S.One)
        if not exponent.is_Rational and base is not sp.E and not self._positive(base):
            return [(node, sp.S.One, sp.S.One)]
        powers = []
        for term in sp.Add.make_args(exponent):
            multiple, unit = term.as_coeff_Mul(rational=True)
            whole = sp.Integer(multiple.p // multiple.q) if unit == 1 and _is_compound(base) else sp.S.Zero
            powers += [(base, unit, part) for part in (whole, multiple - whole) if part]
        return powers

    def _collect(self, node: sp.Expr) -> None:
        if node.is_Add or node.is_Mul:
            for arg in node.args:
                self._collect(arg)
        elif not node.is_Rational and node not in self._parts:
            self._parts[node] = self._powers(node)
            for base, unit, multiple in self._parts[node]:
                if _is_expanded(base, unit, multiple):
                    self._collect(base)
                else:
                    self._multiples[base, unit].add(multiple)

    def _add_atoms(self, base: sp.Expr, unit: sp.Expr, multiples: list[sp.Rational]) -> None:
        step = sp.Rational(math.gcd(*(m.p for m in multiples)), math.lcm(*(m.q for m in multiples)))
        if unit == 1 and step.is_Integer:
            step = sp.S.One
        if max(map(abs, multiples)) <= step * _MAX_SHARED_POWER or step == 1:
            groups = [(step, multiples)]
        else:
            whole = [m for m in multiples if m.is_Integer and unit == 1]
            groups = [(abs(m), [m]) for m in multiples if m not in whole] + ([(sp.S.One, whole)] if whole else [])
        for step, members in groups:
            self._index.update({(base, unit, m): (len(self.atoms), int(m / step)) for m in members})
            self.atoms.append(base ** (step * unit))

    def _convert(self, node: sp.Expr) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        if node.is_Rational:
            return self.context.constant(to_fmpq(node)), self._one
        if node.is_Add:
            top, bottom = self._convert(node.args[0])
            for upper, lower in map(self._convert, node.args[1:]):
                common = bottom.gcd(lower)
                top = _product(top, lower / common) + _product(upper, bottom / common)
                bottom = _product(bottom, lower / common)
        else:
            top = bottom = self._one
            for upper, lower in map(self._convert, node.args) if node.is_Mul else map(self._power, self._parts[node]):
                top, bottom = _product(top, upper), _product(bottom, lower)
        common = top.gcd(bottom)
        return top / common, bottom / common

    def _power(self, power: Power) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        if _is_expanded(*power):
            pair, count = self._convert(power[0]), int(power[2])
        else:
            index, count = self._index[power]
            pair = self.context.gen(index), self._one
        if abs(count) > MAX_DEGREE or (count < 0 and pair[0].is_zero()):
            raise TooLarge
        top = bottom = self._one
        for _ in range(abs(count)):
            top, bottom = _product(top, pair[0]), _product(bottom, pair[1])
        return (top, bottom) if count > 0 else (bottom, top)

    def to_expr(self, polynomial: fmpq_mpoly) -> sp.Expr:
        return sp.Add(
            *(
                sp.Mul(to_rational(value), *(atom ** int(k) for atom, k in zip(self.atoms, powers, strict=False) if k))
                for powers, value in polynomial.terms()
            )
        )

    @cached_property
    def factored(self) -> tuple[sp.Rational, list[tuple[sp.Expr, int]]]:
        """A constant and the irreducible factors with their multiplicities, which are negative in the denominator."""
        (upper, above), (lower, below) = self.numerator.factor(), self.denominator.factor()
        factors = [*above, *((factor, -count) for factor, count in below)]
        return to_rational(upper / lower), [(self.to_expr(factor), int(count)) for factor, count in factors]


def _is_compound(base: sp.Expr) -> bool:
    return bool(base.is_Add or base.is_Mul or base.is_Rational)


def _is_expanded(base: sp.Expr, unit: sp.Expr, multiple: sp.Rational) -> bool:
    return unit == 1 and multiple.is_Integer and _is_compound(base)


def _product(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
    if len(a) * len(b) > 100 * MAX_TERMS or a.total_degree() + b.total_degree() > MAX_DEGREE:
        raise TooLarge
    product = a * b
    if len(product) > MAX_TERMS:
        raise TooLarge
    return product


def factored(expr: sp.Expr) -> sp.Expr:
    """expr as a product of irreducible polynomials in its atoms, or unchanged if that is too much work."""
    try:
        constant, factors = Ratio(expr).factored
    except TooLarge:
        return expr
    return sp.Mul(constant, *(factor**count for factor, count in factors))


def is_zero(expr: sp.Expr) -> bool:
    """Whether expr vanishes by the laws of fractions and powers."""
    # Writing the atoms back lets SymPy turn √t·√t into t, after which more can cancel.
    for _ in range(3):
        if expr.is_number:
            return constant_sign(expr) == 0
        try:
            ratio = Ratio(expr)
        except TooLarge:
            return False
        previous, expr = expr, ratio.to_expr(ratio.numerator)
        if expr == previous:
            break
    return expr == 0


def univariate(polynomial: fmpq_mpoly) -> fmpq_poly:
    """A polynomial in one atom."""
    terms = {int(powers[0]): value for powers, value in polynomial.terms()}
    return fmpq_poly([terms.get(k, 0) for k in range(max(terms, default=0) + 1)])


def has_no_root(irreducible: fmpq_poly, span: Span) -> tuple[bool, bool]:
    """Whether a polynomial provably has no root inside a span, and whether it has none at a closed end either."""
    nowhere = True
    with working_precision(BITS):
        isolated: Any = irreducible.numer().complex_roots()  # python-flint's stubs leave the multiplicities out.
        roots = [root.real for root, _ in isolated if root.imag == 0]
        for (end, is_open), outward in zip(span.ends, (-1, 1), strict=True):
            if is_infinite(end):
                continue
            position = ball(end, {})
            roots = [root for root in roots if not (root - position) * outward > 0]
            touching = [root for root in roots if root.overlaps(position)]
            if len(touching) == 1:
                value = sp.Add(*(to_rational(c) * end**k for k, c in enumerate(irreducible.coeffs())))
                if constant_sign(value) == 0:
                    roots, nowhere = [root for root in roots if root is not touching[0]], nowhere and is_open
    return not roots, nowhere and not roots


def has_nonnegative_coefficients(polynomial: fmpq_mpoly, spans: Sequence[Span], strict: bool) -> bool:
    """Whether the coefficients are nonnegative in the Bernstein basis of bounded spans, and in powers of the distance
    to the end of a half-line. That makes the polynomial nonnegative, whatever ties its atoms have to one another."""
    terms = {tuple(map(int, powers)): value for powers, value in polynomial.terms()}
    corners: list[list[int]] = []
    for index, span in enumerate(spans):
        degree = max(powers[index] for powers in terms)
        low, high = rational_ends(span.low)[0], rational_ends(span.high)[1]
        if is_infinite(low) and is_infinite(high):
            if any(powers[index] % 2 for powers in terms):
                return False
            corners.append([0])
            continue
        ends = [(low, span.left_open), (high, span.right_open)][:: -1 if is_infinite(low) else 1]
        corners.append([k for k, (_, is_open) in zip((0, degree), ends, strict=True) if not is_open] or [-1])
        basis = list(_basis(ends[0][0], ends[1][0], degree))
        if len(terms) * (degree + 1) > 8 * MAX_TERMS:
            return False
        changed: dict[tuple[int, ...], fmpq] = defaultdict(fmpq)
        for powers, value in terms.items():
            for k, weight in enumerate(basis[powers[index]]):
                changed[(*powers[:index], k, *powers[index + 1 :])] += value * weight
        terms = {powers: value for powers, value in changed.items() if value != 0}
        if not terms:
            return not strict
    if any(value < 0 for value in terms.values()):
        return False
    # At a closed end only one function of the basis is not 0.
    return not strict or (
        math.prod(map(len, corners)) <= 256
        and all(
            any(all(k in (-1, power) for k, power in zip(corner, powers, strict=False)) for powers in terms)
            for corner in itertools.product(*corners)
        )
    )


def _basis(start: sp.Expr, stop: sp.Expr, degree: int) -> Iterator[list[fmpq]]:
    """The coefficients in u ≥ 0 of each power of t, where t runs from `start` to `stop` as u grows."""
    unbounded = is_infinite(stop)
    line = fmpq_poly([to_fmpq(start), (1 if stop is sp.S.Infinity else -1) if unbounded else to_fmpq(stop)])
    for k in range(degree + 1):
        yield (line**k if unbounded else line**k * fmpq_poly([1, 1]) ** (degree - k)).coeffs()
