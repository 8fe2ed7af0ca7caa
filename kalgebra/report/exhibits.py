"""The numbers that stand for a claim: a Gram matrix, a table of derivatives, or the coefficients of a series.

Values come from ball arithmetic at exact points, so a float here is the true value rounded once.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import sympy as sp
from flint import arb

from kalgebra.errors import KalgebraError
from kalgebra.numeric.balls import Value
from kalgebra.numeric.balls_gram import BallKernel
from kalgebra.numeric.balls_objects import comparer
from kalgebra.numeric.reference import lambdify
from kalgebra.report.samples import Points, element_width, fraction, sample_points
from kalgebra.symbolic.building import substitute
from kalgebra.symbolic.domains import Constraint, Domain, Interval
from kalgebra.symbolic.nodes import d, x
from kalgebra.symbolic.objects import PivotMatch, Pivots
from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.claims import Claim, s, t
from kalgebra.validity.gram import on_zero_sums

ROUNDING = 1e-11
"""Relative to the numbers that went in, anything smaller is put down to rounding."""
ARGUMENTS = (Fraction(1, 4), Fraction(1, 2), Fraction(1), Fraction(2), Fraction(4))
DERIVATIVES = 4
SERIES_ORDER = 16

_BITS = 320
_SAMPLE_PIVOTS = 4
_SCALES = tuple(Fraction(10) ** power for power in (0, -1, 1, -2, 2, -3, 3, -5, 5))


class Unevaluable(Exception):
    """A value is not a finite float: it overflows, or the formula is not defined there."""


@dataclass(frozen=True, eq=False)
class Gram:
    """The Gram matrix of a claim that a kernel is PD or CPD."""

    claim: Claim
    points: Points
    matrix: np.ndarray

    @cached_property
    def eigenvalues(self) -> np.ndarray:
        """Largest first, with rounding noise set to 0. For CPD, those on the coefficients that sum to 0."""
        return eigenvalues(self.matrix, self.claim.kind == "cpd")


@dataclass(frozen=True, eq=False)
class Derivatives:
    """(−1)ᵏ f⁽ᵏ⁾(t) for a claim that f is completely monotone, with a row for each k and a column for each t."""

    claim: Claim
    matrix: np.ndarray
    arguments: tuple[Fraction, ...] = ARGUMENTS


@dataclass(frozen=True, eq=False)
class Coefficients:
    """The first Taylor coefficients for a claim that none is negative, as a matrix of one row."""

    claim: Claim
    matrix: np.ndarray


Exhibit = Gram | Derivatives | Coefficients


def eigenvalues(matrix: np.ndarray, centred: bool = False, size: float = 0.0) -> np.ndarray:
    """The spectrum, largest first. `size` is that of the numbers that the matrix was computed from, if greater."""
    unit = max(size, np.abs(matrix).max()) or 1.0
    symmetric = (matrix / unit + matrix.T / unit) / 2
    values = np.linalg.eigvalsh(on_zero_sums(symmetric) if centred else symmetric)[::-1]
    return np.where((values > -ROUNDING * len(matrix)) & (values < 1e-14 * len(matrix)), 0.0, values) * unit


class Bench:
    """Evaluates the formulas of one proof, with fixed values for its free parameters."""

    def __init__(self, values: Mapping[sp.Symbol, sp.Expr], n: int, seed: int) -> None:
        self.values, self.n, self.seed = dict(values), n, seed
        self._kernels: dict[tuple[sp.Expr, Domain], BallKernel] = {}
        self._matrices: dict[tuple[sp.Expr, Domain, Points], np.ndarray] = {}
        self._coefficients: dict[tuple[sp.Expr, int], np.ndarray] = {}

    def bound(self, expr: sp.Expr) -> sp.Expr:
        """The formula with numbers for its parameters, and with sample pivots where it has only their count."""
        waiting = [node for node in expr.atoms(PivotMatch) if not isinstance(node.pivots, Pivots)]
        if waiting:
            rows = sample_points(Domain(element_width(expr)), sp.S.One, _SAMPLE_PIVOTS, self.seed)
            expr = expr.xreplace({n: n.func(*n.args[:3], Pivots.of(rows[: int(n.pivots)])) for n in waiting})
        try:
            return substitute(expr, self.values)
        except KalgebraError:
            raise Unevaluable from None

    def _kernel(self, expr: sp.Expr, domain: Domain) -> BallKernel:
        if (expr, domain) not in self._kernels:
            self._kernels[expr, domain] = BallKernel(self.bound(expr), domain, [], comparer)
        return self._kernels[expr, domain]

    def gram(self, expr: sp.Expr, domain: Domain, points: Points) -> np.ndarray:
        key = expr, domain, points
        if key not in self._matrices:
            kernel = self._kernel(expr, domain)
            with working_precision(_BITS):
                matrix = np.array([[_rounded(kernel.value(p, q)) for q in points] for p in points])
            if np.isnan(matrix).any() and domain.is_numeric:
                # A ball that straddles the edge of a function's domain gives no value, where floats may.
                matrix = np.where(np.isnan(matrix), float_gram(self.bound(expr), domain, points), matrix)
            self._matrices[key] = matrix
        return finite(self._matrices[key])

    def at(self, expr: sp.Expr, domain: Domain, points: Points) -> np.ndarray:
        """A function of x alone, at each point."""
        return np.array([self.gram(expr, domain, (point,))[0, 0] for point in points])

    def number(self, expr: sp.Expr, dim: int) -> Fraction:
        value = self.bound(expr).xreplace({d: sp.Integer(dim)})
        if not (value.is_number and value.is_real):
            raise Unevaluable
        return fraction(value)

    def points(self, expr: sp.Expr, domain: Domain) -> Points:
        """Sample points, at a scale where the Gram matrix is neither flat, nor diagonal, nor dominated by one entry."""
        usable = []
        for scale in _SCALES:
            points = sample_points(domain, expr, self.n, self.seed, scale)
            try:
                matrix = np.abs(self.gram(expr, domain, points))
            except Unevaluable:
                continue
            usable.append(points)
            typical = np.median(matrix[~np.eye(len(matrix), dtype=bool)])
            balanced = typical > max(np.median(np.diag(matrix)) / 200, matrix.max() / 10_000)
            if not domain.is_numeric or (balanced and np.ptp(matrix) > matrix.max() / 10):
                return points
        return usable[0] if usable else points

    def _profile(self, expr: sp.Expr, dim: int) -> BallKernel:
        on_line = expr.xreplace({t: x, s: x, d: sp.Integer(dim)})
        return self._kernel(on_line, Domain(1, (Constraint(Interval(sp.S.Zero, left_open=not expr.has(s))),)))

    def profile(self, expr: sp.Expr, dim: int, arguments: np.ndarray) -> np.ndarray:
        """f(t) entry by entry, and NaN where it has no value."""
        kernel = self._profile(expr, dim)
        with working_precision(_BITS):
            values = [_rounded(kernel.value((Fraction(a),), (Fraction(a),))) for a in arguments.flat]
        return np.reshape(values, arguments.shape)

    def _derivatives(self, expr: sp.Expr, dim: int, start: Fraction, count: int, step_bits: int) -> list[float]:
        """Differences over a tiny step. They have the sign that a claim gives the derivatives, whatever the step."""
        kernel, step = self._profile(expr, dim), Fraction(1, 2**step_bits)
        with working_precision(_BITS + 2 * step_bits + count * step_bits):
            nodes = [(start + (k + 1) * step,) for k in range(count)]
            row, found = [arb(kernel.value(node, node)) for node in nodes], []
            while row:
                found.append(_rounded(row[0]))
                row = [(b - a) * step.denominator for a, b in itertools.pairwise(row)]
        return found

    def coefficients(self, expr: sp.Expr, dim: int) -> np.ndarray:
        """The Taylor coefficients of a profile at 0."""
        if (expr, dim) not in self._coefficients:
            slopes = finite(np.array(self._derivatives(expr, dim, Fraction(0), SERIES_ORDER + 2, 160)))
            # The step leaves a trace of each derivative in the one before it, and in all those before that.
            later = np.maximum.accumulate(np.abs(slopes[::-1]))[::-1]
            slopes = np.where(np.abs(slopes[:-1]) > 2.0**-150 * later[1:], slopes[:-1], 0.0)
            self._coefficients[expr, dim] = slopes / [float(math.factorial(k)) for k in range(len(slopes))]
        return self._coefficients[expr, dim]

    def exhibit(self, claim: Claim, points: Points) -> Exhibit | None:
        """The claim's numbers, or None if floats cannot hold them. A profile takes only the points' dimension."""
        dim = len(points[0])
        try:
            if claim.is_kernel:
                return Gram(claim, points, self.gram(claim.expr, claim.domain, points))
            if claim.kind == "series":
                return Coefficients(claim, self.coefficients(claim.expr, dim)[None, :])
            table = np.array([self._derivatives(claim.expr, dim, a, DERIVATIVES, 60) for a in ARGUMENTS]).T
            return Derivatives(claim, finite(table * (-1.0) ** np.arange(DERIVATIVES)[:, None] + 0.0))
        except Unevaluable:
            return None


def _rounded(value: Value) -> float:
    """The nearest float; 0 for a narrow ball around 0, and NaN for one too wide to say."""
    ball = arb(value)
    if not ball.is_finite() or (ball.rel_accuracy_bits() < 55 and ball.rad() > 1e-30):
        return math.nan
    return 0.0 if ball.contains(0) else float(ball)


def finite(values: np.ndarray) -> np.ndarray:
    # The margin leaves room for the sums that a spectrum takes.
    if not (np.abs(values) < 1e300).all():
        raise Unevaluable
    return values


def float_gram(expr: sp.Expr, domain: Domain, points: Sequence[Sequence[Fraction]]) -> np.ndarray:
    """The Gram matrix in plain floating point, which is quicker."""
    try:
        return finite(lambdify(expr, {}, domain)(np.array(points, dtype=float)))
    except (KalgebraError, OverflowError):
        raise Unevaluable from None
