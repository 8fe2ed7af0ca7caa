"""The table of scalar functions. A row here is all that a new function needs."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import sympy as sp
from flint import arb

from kalgebra.symbolic.intervals import NONNEGATIVE, POSITIVE, REALS, Interval

Condition = tuple[sp.Expr, str]
"""A subject and its relation to 0: ">=", ">" or "!="."""


class step(sp.Function):
    """1 for t ≥ 0, else 0."""

    is_real = True
    is_nonnegative = True

    @classmethod
    def eval(cls, t: sp.Expr) -> sp.Expr | None:
        return sp.S.One if t.is_nonnegative else sp.S.Zero if t.is_negative else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.S.Zero


class matern(sp.Function):
    """2^(1−ν)/Γ(ν) · t^ν K_ν(t), which is 1 at t = 0."""

    @classmethod
    def eval(cls, nu: sp.Expr, t: sp.Expr) -> sp.Expr | None:
        return sp.S.One if t.is_zero else None

    def _eval_is_positive(self) -> bool | None:
        return (self.args[0].is_positive and self.args[1].is_nonnegative) or None

    def _eval_rewrite_as_besselk(self, nu: sp.Expr, t: sp.Expr, **_: Any) -> sp.Expr:
        return 2 ** (1 - nu) / sp.gamma(nu) * t**nu * sp.besselk(nu, t)

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return self._eval_rewrite_as_besselk(*self.args)._eval_evalf(prec)

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        nu, t = self.args
        if argindex == 1:
            return super().fdiff(argindex)
        if (nu - 1).is_positive:
            return -t / (2 * (nu - 1)) * matern(nu - 1, t)
        if (1 - nu).is_positive:
            return -(2 ** (1 - 2 * nu)) * sp.gamma(1 - nu) / sp.gamma(nu) * t ** (2 * nu - 1) * matern(1 - nu, t)
        return -(2 ** (1 - nu)) / sp.gamma(nu) * t**nu * sp.besselk(nu - 1, t)


class spherical_mean(sp.Function):
    """Γ(ν+1) (2/t)^ν J_ν(t), the mean of a plane wave over the unit sphere of R^(2ν+2). It is 1 at t = 0."""

    is_real = True

    @classmethod
    def eval(cls, nu: sp.Expr, t: sp.Expr) -> sp.Expr | None:
        return sp.S.One if t.is_zero else cls(nu, -t) if t.could_extract_minus_sign() else None

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return sp.hyper([], [self.args[0] + 1], -(self.args[1] ** 2) / 4)._eval_evalf(prec)

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        nu, t = self.args
        return super().fdiff(argindex) if argindex == 1 else -t / (2 * (nu + 1)) * spherical_mean(nu + 1, t)


@dataclass(frozen=True)
class _Lazy:
    """A function of NumPy or SciPy, imported on its first call."""

    module: str
    name: str

    def __call__(self, *args: Any) -> Any:
        return getattr(importlib.import_module(self.module), self.name)(*args)


def _np(name: str) -> _Lazy:
    return _Lazy("numpy", name)


def _special(name: str) -> _Lazy:
    return _Lazy("scipy.special", name)


def _numpy_sinc(t: Any) -> Any:
    import numpy as np

    safe = np.where(t == 0, 1e-300, t)
    return np.sin(safe) / safe


def _numpy_matern(nu: Any, t: Any) -> Any:
    import numpy as np
    from scipy.special import gammaln, kve

    def logarithm(order: Any, t: Any) -> Any:
        return (1 - order) * math.log(2) - gammaln(order) + order * np.log(t) + np.log(kve(order, t)) - t

    nu, t = np.broadcast_arrays(np.asarray(nu, float), np.asarray(t, float))
    with np.errstate(all="ignore"):
        result = np.asarray(logarithm(nu, t))
        # Where K_ν overflows, climb from a small order by M(ν+1) = M(ν) + t²/(4ν(ν−1))·M(ν−1), in ratios.
        steep = np.isposinf(result) & (t > 1e-100)
        if steep.any():
            top, s = nu[steep], t[steep]
            order = top - np.ceil(top) + 2
            total = logarithm(order, s)
            ratio = np.exp(total - logarithm(order - 1, s))
            while (climbing := order < top - 0.5).any():
                gain = s * s / (4 * order * (order - 1) * ratio)
                total += np.where(climbing, np.log1p(gain), 0)
                ratio, order = 1 + gain, order + 1
            result[steep] = total
        result[(t >= 0) & (t <= 1e-100) & ~np.isfinite(result)] = 0
        result[t > 1e9] = -np.inf
        return np.exp(np.minimum(result, 0))


def _numpy_spherical_mean(nu: Any, t: Any) -> Any:
    return _special("hyp0f1")(nu + 1, -t * t / 4)


def _ball_min(*balls: arb) -> arb:
    return reduce(arb.min, balls) if all(b.is_finite() for b in balls) else arb.nan()


def _ball_step(t: arb) -> arb:
    return arb(1) if t >= 0 else arb(0) if t < 0 else arb(0.5, 0.5) if t.is_finite() else arb.nan()


def _ball_matern(nu: arb, t: arb) -> arb:
    return arb(1) if t == 0 else 2 ** (1 - nu) / nu.gamma() * t**nu * t.bessel_k(nu)


def _bessel_j_conditions(nu: sp.Expr, t: sp.Expr) -> list[Condition]:
    return [] if nu.is_integer else [(t, ">=" if nu.is_nonnegative else ">")]


def _gamma_conditions(t: sp.Expr) -> list[Condition]:
    return [] if t.is_Rational and not t.is_Integer else [(t, ">")]


@dataclass(frozen=True)
class Function:
    """A scalar function. `monotone` and `series_radius` speak of its last argument."""

    name: str
    node: Any
    """The SymPy class."""
    numpy: Callable[..., Any]
    ball: Callable[..., arb]
    """Encloses the value, given balls that lie where the function is defined."""
    range: Interval = REALS
    monotone: int = 0
    """1 if increasing wherever defined, −1 if decreasing, else 0. Strictly, but for steps, min and max."""
    series_radius: sp.Expr | None = None
    """Set if the function equals a power series with nonnegative coefficients within this distance of 0."""
    requires: Callable[..., Sequence[Condition]] = lambda *_: ()
    """What the arguments must meet for the value to be real and finite."""
    arity: int | None = 1
    """None for two arguments or more."""
    continuous: bool = True
    """A continuous function other than abs, min and max must also be smooth inside its domain."""
    latex: str = ""
    aliases: tuple[str, ...] = ()

    @cached_property
    def parity(self) -> int:
        """1 if f(−t) = f(t), −1 if f(−t) = −f(t), and 0 if SymPy shows neither."""
        if self.arity != 1:
            return 0
        value, mirrored = self.node(_T), self.node(-_T)
        return 1 if mirrored == value else -1 if mirrored == -value else 0

    @cached_property
    def has_taylor_series(self) -> bool:
        """Whether it is smooth inside its domain, with a derivative that the table can write."""
        if self.arity != 1 or not self.continuous:
            return False
        rows = map(function_of, self.node(_T).diff(_T).atoms(sp.Function))
        return all(row is not None and row.continuous for row in rows)


_T = sp.Dummy("t", real=True)
_UNIT = Interval(-1, 1)
_OPEN_UNIT = Interval(-1, 1, True, True)


def _in_unit(relation: str) -> Callable[[sp.Expr], list[Condition]]:
    return lambda t: [(1 + t, relation), (1 - t, relation)]


# fmt: off
_TABLE = [
    Function("exp", sp.exp, _np("exp"), arb.exp, POSITIVE, 1, sp.oo, latex=r"\exp"),
    Function("log", sp.log, _np("log"), arb.log, REALS, 1, requires=lambda t: [(t, ">")], latex=r"\log",
             aliases=("ln",)),
    Function("abs", sp.Abs, _np("abs"), abs, NONNEGATIVE, aliases=("Abs", "fabs", "absolute")),
    Function("sin", sp.sin, _np("sin"), arb.sin, _UNIT, latex=r"\sin"),
    Function("cos", sp.cos, _np("cos"), arb.cos, _UNIT, latex=r"\cos"),
    Function("tan", sp.tan, _np("tan"), arb.tan, REALS, 0, sp.pi / 2, lambda t: [(sp.cos(t), "!=")], latex=r"\tan"),
    Function("sinh", sp.sinh, _np("sinh"), arb.sinh, REALS, 1, sp.oo, latex=r"\sinh"),
    Function("cosh", sp.cosh, _np("cosh"), arb.cosh, Interval(1), 0, sp.oo, latex=r"\cosh"),
    Function("tanh", sp.tanh, _np("tanh"), arb.tanh, _OPEN_UNIT, 1, latex=r"\tanh"),
    Function("asin", sp.asin, _np("arcsin"), arb.asin, Interval(-sp.pi / 2, sp.pi / 2), 1, sp.S.One, _in_unit(">="),
             latex=r"\arcsin", aliases=("arcsin",)),
    Function("acos", sp.acos, _np("arccos"), arb.acos, Interval(0, sp.pi), -1, None, _in_unit(">="),
             latex=r"\arccos", aliases=("arccos",)),
    Function("atan", sp.atan, _np("arctan"), arb.atan, Interval(-sp.pi / 2, sp.pi / 2, True, True), 1,
             latex=r"\arctan", aliases=("arctan",)),
    Function("asinh", sp.asinh, _np("arcsinh"), arb.asinh, REALS, 1, aliases=("arcsinh", "arsinh")),
    Function("atanh", sp.atanh, _np("arctanh"), arb.atanh, REALS, 1, sp.S.One, _in_unit(">"),
             aliases=("arctanh", "artanh")),
    Function("erf", sp.erf, _special("erf"), arb.erf, _OPEN_UNIT, 1),
    Function("min", sp.Min, lambda *a: reduce(_np("minimum"), a), _ball_min, REALS, 1, arity=None, latex=r"\min",
             aliases=("Min", "minimum")),
    Function("max", sp.Max, lambda *a: reduce(_np("maximum"), a), lambda *a: -_ball_min(*(-b for b in a)), REALS, 1,
             arity=None, latex=r"\max", aliases=("Max", "maximum")),
    Function("sign", sp.sign, _np("sign"), lambda t: _ball_step(t) - _ball_step(-t), _UNIT, 1, continuous=False,
             aliases=("sgn",)),
    Function("step", step, lambda t: _np("heaviside")(t, 1.0), _ball_step, Interval(0, 1), 1, continuous=False),
    Function("sinc", sp.sinc, _numpy_sinc, arb.sinc, _UNIT),
    Function("Gamma", sp.gamma, _special("gamma"), arb.gamma, requires=_gamma_conditions, latex=r"\Gamma"),
    Function("besselj", sp.besselj, _special("jv"), lambda nu, t: t.bessel_j(nu), requires=_bessel_j_conditions,
             arity=2, aliases=("jv",)),
    Function("besselk", sp.besselk, _special("kv"), lambda nu, t: t.bessel_k(nu), POSITIVE, -1,
             requires=lambda nu, t: [(t, ">")], arity=2, aliases=("kv",)),
    Function("matern", matern, _numpy_matern, _ball_matern, Interval(0, 1, True), -1,
             requires=lambda nu, t: [(nu, ">"), (t, ">=")], arity=2),
    Function("spherical_mean", spherical_mean, _numpy_spherical_mean, lambda nu, t: (-t * t / 4).hypgeom_0f1(nu + 1),
             requires=lambda nu, t: [(nu + 1, ">")], arity=2),
]
# fmt: on

FUNCTIONS: dict[str, Function] = {function.name: function for function in _TABLE}
_BY_NODE = {function.node: function for function in _TABLE}


def function_of(expr: sp.Basic) -> Function | None:
    """The row of the function that expr applies, if it applies one."""
    return _BY_NODE.get(type(expr))
