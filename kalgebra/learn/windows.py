"""Windows as the Parzen estimators use them: read from a `window=` argument, scaled by a bandwidth, and evaluated."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import sympy as sp

from kalgebra.errors import DataError, DomainError, InvalidKernelError, ParameterError
from kalgebra.kernels.catalogue import CATALOGUE
from kalgebra.kernels.kernel import Kernel
from kalgebra.learn.base import as_kernel
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.functions import step
from kalgebra.symbolic.nodes import Total, norm, parameter, x, y
from kalgebra.symbolic.ranges import proves
from kalgebra.validity.windows import RADIUS, Profile, radial_profile

if TYPE_CHECKING:
    from kalgebra.numeric.evaluator import Evaluator

# Names that mean another kernel in the catalogue, or are scikit-learn's.
_ALIASES = {
    "gaussian": "exp(-norm(x-y)^2/2)",
    "rbf": "exp(-norm(x-y)^2/2)",
    "cosine": "cosine_window",
    "tophat": "box",
    "linear": "triangle",
}
_BANDWIDTH = parameter("h")
LOG_UNDERFLOW = -600.0


@dataclass(frozen=True)
class Radial:
    """The kernel G(‖x − y‖ / bandwidth) on R^dim, for an expression G in `RADIUS`."""

    expr: sp.Expr
    dim: int
    bandwidth: float = 1.0

    def evaluator(self, n_jobs: int | None = None) -> "Evaluator":
        return _radial_evaluator(self.expr, self.dim, n_jobs).with_values({_BANDWIDTH: self.bandwidth})


@lru_cache(maxsize=128)
def _radial_evaluator(expr: sp.Expr, dim: int, n_jobs: int | None) -> "Evaluator":
    from kalgebra.numeric.evaluator import Evaluator

    return Evaluator(expr.xreplace({RADIUS: norm(x - y) / _BANDWIDTH}), {_BANDWIDTH: 1.0}, Domain(dim), n_jobs)


def squared_distance(dim: int) -> Radial:
    return Radial(RADIUS**2, dim)


@dataclass(frozen=True)
class GaussianUnits:
    """exp(−‖x − m‖² / b) on R^dim, where a last column holds each unit's own width b."""

    dim: int

    def evaluator(self, n_jobs: int | None = None) -> "Evaluator":
        from kalgebra.numeric.evaluator import Evaluator

        expr = sp.exp(-Total((x - y) ** 2, range(self.dim)) / y[self.dim])
        return Evaluator(expr, {}, Domain(self.dim + 1), n_jobs)


@dataclass(frozen=True, eq=False)
class Frame:
    """Coordinates (x − centre) / unit, in which the bandwidth is one number near 1 and no square overflows."""

    centre: np.ndarray | float
    unit: np.ndarray | float
    bandwidth: float

    @classmethod
    def of(cls, bandwidth: np.ndarray | float, points: np.ndarray) -> Self:
        if np.ptp(bandwidth) > 0:
            return cls(np.median(points[:: len(points) // 1000 + 1], axis=0), bandwidth, 1.0)
        # Dividing by a power of 2 is exact, so a point on the edge of a window stays on it.
        mantissa, exponent = math.frexp(float(np.max(bandwidth)))
        return cls(0.0, math.ldexp(1.0, exponent - 1), 2 * mantissa)

    def place(self, points: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            placed = points - self.centre
            placed /= self.unit
        if max(placed.max(), -placed.min()) > 1e150:
            raise DataError("X holds values more than 1e150 times the bandwidth. Remove them, or widen the bandwidth.")
        return placed

    def restore(self, placed: np.ndarray) -> np.ndarray:
        return placed * self.unit + self.centre


@dataclass(frozen=True, eq=False)
class Window:
    """A nonnegative, integrable G(‖x − y‖) on R^dim."""

    kernel: Kernel
    profile: Profile
    dim: int

    def at(self, bandwidth: float) -> Radial:
        return Radial(self.profile.expr, self.dim, bandwidth)

    def log_at(self, bandwidth: float) -> Radial:
        return Radial(self._log_expr, self.dim, bandwidth)

    def log(self, radii: np.ndarray) -> np.ndarray:
        """log G on an array of finite radii."""
        line = _radial_evaluator(self._log_expr, 1, 1).reference
        logs = np.array(line.block(radii.reshape(-1, 1), np.zeros((1, 1)), True)).reshape(radii.shape)
        if self.may_underflow and (lost := (logs < LOG_UNDERFLOW) & (radii > 0)).any():
            logs[lost] = self._log_tail(radii[lost])
        return logs

    @cached_property
    def may_underflow(self) -> bool:
        """Whether `log_at` takes the logarithm of a special function, which may have underflowed by then."""
        inside = (node for logarithm in self._log_expr.atoms(sp.log) for node in logarithm.atoms(sp.Function))
        return math.isinf(self.profile.support) and any(not isinstance(node, sp.exp) for node in inside)

    def _log_tail(self, radii: np.ndarray) -> np.ndarray:
        """The profile's own logarithm never underflows but is slow, so it is interpolated between many radii."""
        from scipy.interpolate import CubicSpline

        distinct, positions = np.unique(radii, return_inverse=True)
        count = 8 + int(64 * np.log(distinct[-1] / distinct[0]))
        if len(distinct) > count and not self.profile.waves:
            knots = np.geomspace(distinct[0], distinct[-1] * 1.01, count)
            if np.isfinite(values := self.profile.log(knots)).all():
                return CubicSpline(knots, values)(radii)
        return self.profile.log(distinct)[positions]

    @cached_property
    def _log_expr(self) -> sp.Expr:
        exponent, rest = _split_exponent(self.profile.expr)
        # Rounding may leave a value that should be 0 a little above or below it.
        if rest.has(RADIUS) and not isinstance(rest, sp.Max | step):
            rest = sp.Max(0, rest)
        if math.isfinite(support := self.profile.support) and not isinstance(rest, sp.Max | step):
            rest *= step(sp.Rational(support) - RADIUS)
        return exponent + sp.log(rest)

    def median_radius(self, dim: int) -> float:
        return float(self.profile.radius_quantiles(np.array([0.5]), dim)[0])

    @property
    def deviation(self) -> float | None:
        """The standard deviation along an axis, or None if it is infinite."""
        try:
            log_square = self.profile.log_moment(self.dim + 1) - self.profile.log_moment(self.dim - 1)
        except InvalidKernelError:
            return None
        return math.sqrt(math.exp(log_square) / self.dim)

    @property
    def spread(self) -> float:
        """The width of a Gaussian with the same variance or, failing that, the same median radius."""
        return self.deviation or self.median_radius(self.dim) / read_window(None, self.dim).median_radius(self.dim)

    def log_roughness(self, dim: int) -> float:
        """log ∫ G² over R^dim, for G scaled to mass 1."""
        return Profile(self.profile.expr**2).log_mass(dim) - 2 * self.profile.log_mass(dim)


def read_window(spec: Any, dim: int) -> Window:
    """The window that a kernel, a formula, a name or None stands for."""
    if not (spec is None or isinstance(spec, str | Kernel | sp.Expr)):
        raise ParameterError(f'window must be a kernel, a formula in norm(x-y) or a name such as "box", not {spec!r}.')
    return _read_window("gaussian" if spec is None else spec, dim)


@lru_cache(maxsize=128)
def _read_window(spec: str | Kernel | sp.Expr, dim: int) -> Window:
    if isinstance(spec, str):
        spec = _ALIASES.get(spec, spec)
    kernel = as_kernel(spec)
    if (
        isinstance(spec, str)
        and spec in CATALOGUE
        and kernel.domain.is_numeric
        and kernel.domain.dim not in (None, dim)
    ):
        # The catalogue's domain is where the kernel is PD, which a window need not be.
        kernel = CATALOGUE[spec](domain=f"R^{dim}")
    if not kernel.domain.is_numeric or kernel.domain.dim not in (None, dim):
        raise DomainError(
            f"The window is on {kernel.domain}, and X has {dim} numeric columns. Write it in norm(x-y), on R^d."
        )
    profile = radial_profile(kernel, dim)
    profile.log_mass(dim)  # This refuses a window that is negative, or not integrable.
    return Window(kernel, profile, dim)


def _split_exponent(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """(a, b) with expr = exp(a)·b, where a takes whatever would underflow or overflow far from the centre."""
    if isinstance(expr, sp.exp):
        return expr.args[0], sp.S.One
    if isinstance(expr, sp.cosh | sp.sinh):
        return _split_exponent(expr.rewrite(sp.exp))
    if expr.is_Pow and expr.has(RADIUS):
        exponent, rest = _split_exponent(expr.base)
        falls_or_grows = expr.exp.has(RADIUS) or expr.exp.is_negative
        if falls_or_grows and proves(rest, ">", known={RADIUS: sp.Interval(0, sp.oo)}):
            return expr.exp * (exponent + sp.log(rest)), sp.S.One
        return (exponent * expr.exp, rest**expr.exp) if exponent != 0 else (sp.S.Zero, expr)
    if expr.is_Mul or expr.is_Add:
        exponents, rests = zip(*map(_split_exponent, expr.args), strict=True)
        if expr.is_Mul:
            return sp.Add(*exponents), sp.Mul(*rests)
        largest = sp.Max(*exponents)
        return largest, sp.Add(*(rest * sp.exp(a - largest) for a, rest in zip(exponents, rests, strict=True)))
    return sp.S.Zero, expr
