"""The radial profile G of a window k(x, y) = G(‖x − y‖): its sign, its support and its mass."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np
import sympy as sp
from flint import arb
from numpy.typing import ArrayLike, NDArray

from kalgebra.errors import DomainError, InvalidKernelError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.evaluation import float_values
from kalgebra.kernels.kernel import Kernel
from kalgebra.numeric.balls import BallProgram, exact_point
from kalgebra.numeric.radial import IntegralError, RadialIntegral
from kalgebra.options import whole_number
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.functions import function_of
from kalgebra.symbolic.nodes import d, x, y
from kalgebra.symbolic.precision import working_precision
from kalgebra.symbolic.printing import to_text
from kalgebra.symbolic.ranges import proves
from kalgebra.symbolic.singularities import named_forms
from kalgebra.validity.radiality import RADIUS, degree_bound, in_radius

__all__ = ["RADIUS", "NotIntegrableError", "Profile", "radial_profile"]

Array = NDArray[np.float64]

_BITS = (96, 512, 4096)
_VANISHING = -1e10  # a logarithm that no power of r brings back
_SAMPLED_RADII = 2.0 ** np.concatenate([np.arange(-60, -8, 2), np.arange(-8, 8, 1 / 8), np.arange(8, 61, 1)])
_SOLVED_DEGREE = 12


class NotIntegrableError(InvalidKernelError):
    """A window's integral is infinite."""


@dataclass(frozen=True)
class Profile:
    """G(r) for r ≥ 0, as an expression in `RADIUS`."""

    expr: sp.Expr

    def __call__(self, r: ArrayLike) -> Array:
        radii = np.asarray(r, dtype=np.float64)
        on_line = kernel(self.expr.xreplace({RADIUS: sp.Abs(x - y)}), "R").lambdify()
        return on_line(radii.reshape(-1, 1), np.zeros((1, 1))).reshape(radii.shape)

    def __str__(self) -> str:
        return f"G(r) = {to_text(self.expr)}"

    def log(self, r: ArrayLike) -> Array:
        """log G(r), also where G underflows. It is −∞ where G is 0."""
        radii = np.asarray(r, dtype=np.float64)
        with np.errstate(all="ignore"):
            values = np.array(np.log(self(radii)))
        lost = ~(np.abs(values) < 650) & (radii <= self.support)
        values[lost] = [self.log_at(radius) for radius in radii[lost]]
        return values

    @cached_property
    def landmarks(self) -> tuple[sp.Expr, ...]:
        """The positive radii at which G may jump, bend, vanish or peak, in ascending order."""
        found = {float(root): root for subject in set(_subjects(self.expr)) for root in _zeros(subject)}
        return tuple(found[radius] for radius in sorted(found))

    @cached_property
    def waves(self) -> tuple[sp.Expr, ...]:
        """The parts of G that may oscillate for ever: functions that the table calls neither monotone nor a series."""
        return tuple(node for node in self.expr.atoms(sp.Function) if node.has(RADIUS) and _oscillates(node))

    @cached_property
    def support(self) -> float:
        """A radius past which G is proved to be 0, or infinity."""
        for radius in self.landmarks:
            beyond = sp.Interval.open(radius, sp.oo)
            if (
                _value(self.expr, 1.5 * float(radius)).contains(0)
                and self.proves(">=", beyond)
                and self.proves("<=", beyond)
            ):
                return float(radius)
        return math.inf

    @cached_property
    def negative_at(self) -> float | None:
        """A radius at which G is proved negative, if the search finds one."""
        if self._proved_nonnegative:
            return None
        ends = [0.0, *map(float, self.landmarks)]
        between = [np.linspace(low, high, 9) for low, high in itertools.pairwise([*ends, 2 * ends[-1]])]
        radii = sorted({*_SAMPLED_RADII, *np.concatenate(between)}, key=lambda radius: (len(f"{radius:g}"), radius))
        return next((float(radius) for radius in radii if _value(self.expr, radius) < 0), None)

    @property
    def nonnegative(self) -> bool | None:
        """True if G ≥ 0 is proved, False if it is refuted, None if no negative value was found."""
        return True if self._proved_nonnegative else None if self.negative_at is None else False

    def proves(self, relation: str, radii: sp.Interval) -> bool:
        """Whether G is proved to stand in this relation to 0 on an interval."""
        return proves(self.expr, relation, known={RADIUS: radii})

    @cached_property
    def _proved_nonnegative(self) -> bool:
        pieces = itertools.pairwise([0, *self.landmarks, sp.oo])
        return self.proves(">=", sp.Interval(0, sp.oo)) or (
            bool(self.landmarks)
            and all(self.proves(">=", sp.Interval.open(low, high)) for low, high in pieces)
            and all(self.expr.xreplace({RADIUS: end}).is_nonnegative for end in (sp.S.Zero, *self.landmarks))
        )

    def log_mass(self, dim: int) -> float:
        """log ∫ G(‖u‖) du over R^dim, which is the area of the unit sphere times ∫ r^(dim−1) G(r) dr."""
        dim = whole_number("dim", dim)
        return math.log(2) + dim / 2 * math.log(math.pi) - math.lgamma(dim / 2) + self.log_moment(dim - 1)

    def log_moment(self, power: float) -> float:
        """log ∫₀^∞ r^power G(r) dr."""
        return _integral(self, power).log_value

    def radius_quantiles(self, levels: ArrayLike, dim: int) -> Array:
        """The quantiles of ‖U‖, where U in R^dim has a density proportional to G(‖u‖)."""
        return _integral(self, dim - 1).quantiles(np.asarray(levels, dtype=np.float64))

    def log_at(self, radius: float) -> float:
        """log G at one radius, in ball arithmetic."""
        value = _value(self.expr, radius)
        if not value.is_finite():
            # One point has no mass, and the formula may be 0/0 there.
            value = _value(self.expr, radius * (1 - 2**-45))
        if not value.is_finite():
            raise InvalidKernelError(
                f"The window {self} is not a real number at r = {radius:g}. "
                "A window needs a value at every distance; cut it off with max, as in sqrt(max(0, 1 - norm(x-y)^2))."
            )
        if value < 0:
            raise self._negative(radius)
        with working_precision(_BITS[0]):
            return float(value.log()) if value > 0 else -math.inf

    def _negative(self, radius: float) -> InvalidKernelError:
        return InvalidKernelError(
            f"The window {self} is negative at r = {radius:g}, so it gives no density. "
            "Use max(0, ...) of it, or a nonnegative window such as the Gaussian."
        )


def radial_profile(k: Kernel, dim: int | None = None) -> Profile:
    """The profile G with k(x, y) = G(‖x − y‖), for points with `dim` columns."""
    float_values(k)
    if dim is not None and k.domain.dim not in (None, whole_number("dim", dim)):
        raise DomainError(f"The window is on {k.domain}, not in dimension {dim}. Write it in norm(x-y), on R^d.")
    domain = k.domain if dim is None else k.domain.with_dim(whole_number("dim", dim))
    return _profile(k.bound, domain.dim)


@lru_cache(maxsize=128)
def _profile(bound: sp.Expr, dim: int | None) -> Profile:
    expr = in_radius(bound, dim)
    if expr is None:
        raise InvalidKernelError(
            f"{to_text(bound)} is not radial on R^{dim or 'd'}, as far as its form shows. "
            "Write the window as a function of norm(x-y) alone."
        )
    if expr.has(d):
        raise DomainError(f"The window {to_text(bound)} depends on the dimension. Give one, as in dim=2.")
    return Profile(named_forms(expr))


@lru_cache(maxsize=128)
def _integral(profile: Profile, power: float) -> RadialIntegral:
    if profile.negative_at is not None:
        raise profile._negative(profile.negative_at)
    slopes = [wave.args[-1].diff(RADIUS) for wave in profile.waves]
    frequencies = [abs(float(slope)) for slope in slopes if slope.is_number and slope != 0]
    try:
        return RadialIntegral(profile.log_at, power, [*map(float, profile.landmarks)], profile.support, frequencies)
    except IntegralError as error:
        kind, verdict = (
            (NotIntegrableError, "is not integrable")
            if error.diverges
            else (InvalidKernelError, "cannot be normalised")
        )
        raise kind(
            f"The window {profile} {verdict} in dimension {power + 1:g}: {error}. "
            "Use a bounded window that falls faster than r^-d, such as the Gaussian."
        ) from None


def _value(expr: sp.Expr, radius: float) -> arb:
    """A ball around expr at this radius, with enough bits to survive cancellation, as in 1 − erf(r)."""
    program, point = _program(expr), exact_point([Fraction(radius)])
    for bits in _BITS:
        with working_precision(bits):
            value = arb(program(point, point))
            if value.is_finite() and (value.rel_accuracy_bits() > 48 or value.abs_upper().log() < _VANISHING):
                break
    return value


@lru_cache(maxsize=256)
def _program(expr: sp.Expr) -> BallProgram:
    return BallProgram(expr.xreplace({RADIUS: x[0]}), Domain(1), one_column=True)


def _oscillates(node: sp.Expr) -> bool:
    row = function_of(node)
    return row is not None and not row.monotone and row.series_radius != sp.oo and not isinstance(node, sp.Abs)


def _subjects(expr: sp.Expr) -> Iterator[sp.Expr]:
    """Expressions whose zeros are landmarks: what switches a branch, and each polynomial with its derivative."""
    for node in sp.preorder_traversal(expr):
        if isinstance(node, sp.Min | sp.Max):
            yield from (a - b for a, b in itertools.combinations(node.args, 2))
        elif isinstance(node, sp.Abs) or ((row := function_of(node)) and not row.continuous):
            yield node.args[-1]
        elif node.is_Add and _is_small_polynomial(node):
            yield from (node, node.diff(RADIUS))


def _is_small_polynomial(expr: sp.Expr) -> bool:
    return degree_bound(expr) <= _SOLVED_DEGREE and bool(expr.is_polynomial(RADIUS))


def _zeros(subject: sp.Expr) -> list[sp.Expr]:
    """The positive zeros: exact for a quadratic, and otherwise rounded up, so that a support is never understated."""
    if not subject.has(RADIUS):
        return []
    radii = list(_SAMPLED_RADII)
    if _is_small_polynomial(subject):
        polynomial = sp.Poly(subject, RADIUS)
        if polynomial.degree() <= 2:
            return [root for root in sp.roots(polynomial) if root.is_positive]
        near = np.roots([float(c) for c in polynomial.all_coeffs()]).real
        radii = sorted(np.outer(near[near > 0], [1 - 1e-6, 1 + 1e-6]).ravel())
    signs = [bool(_value(subject, radius) > 0) for radius in radii]
    crossings = [i for i in range(len(radii) - 1) if signs[i] != signs[i + 1]]
    return [_bisect(subject, radii[i], radii[i + 1], signs[i]) for i in crossings[:_SOLVED_DEGREE]]


def _bisect(subject: sp.Expr, low: float, high: float, positive_below: bool) -> sp.Expr:
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if bool(_value(subject, middle) > 0) == positive_below else (low, middle)
    simple = sp.Rational(high).limit_denominator(10**4)
    return simple if simple > 0 and subject.xreplace({RADIUS: simple}) == 0 else sp.Rational(high * (1 + 1e-14))
