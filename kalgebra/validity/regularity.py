"""Whether a window is regular, which makes the Parzen rule universally consistent as h → 0 and nhᵈ → ∞."""

from __future__ import annotations

import math

import sympy as sp

from kalgebra.errors import InvalidKernelError
from kalgebra.kernels.build import kernel
from kalgebra.kernels.kernel import Kernel
from kalgebra.symbolic.printing import to_text
from kalgebra.symbolic.ranges import proves, range_of
from kalgebra.symbolic.requirements import requirements
from kalgebra.validity.findings import Finding, Findings
from kalgebra.validity.windows import RADIUS, NotIntegrableError, Profile, radial_profile


def check_window(k: Kernel | str, dim: int | None = None) -> Findings:
    """Is G regular: G ≥ 0, G ≥ c > 0 on a ball B around 0, and ∫ sup{G(u) : u ∈ x + B} dx finite?

    `dim` defaults to the domain's dimension, or else to 1. Signs and bounds are proved. That an integral converges
    is found numerically. Being regular and being PD are independent.
    """
    k = kernel(k) if isinstance(k, str) else k
    dim = k.domain.min_dim if dim is None else dim
    profile = radial_profile(k, dim)
    nonnegative = _nonnegative(profile)
    conditions = {
        "nonnegative": nonnegative,
        "positive near 0": _positive_near_zero(profile),
        "integrable envelope": _envelope(profile, dim),
    }
    return Findings(f"{profile} on R^{dim}", "a regular window", conditions)


def _nonnegative(profile: Profile) -> Finding:
    if profile.negative_at is not None:
        return Finding(False, f"G({profile.negative_at:g}) < 0")
    return Finding(profile.nonnegative, "G(r) ≥ 0 for all r" if profile.nonnegative else "no negative value was found")


def _positive_near_zero(profile: Profile) -> Finding:
    first = sp.Rational(f"{float(min([*profile.landmarks[:1], sp.Integer(2)])) / 2:.1g}")
    for radius in (first, first / 10, first / 10**3, first / 10**9):
        least = range_of(profile.expr, known={RADIUS: sp.Interval(0, radius)}).low
        if least.is_positive:
            return Finding(True, f"G(r) ≥ {float(least):.3g} for r ≤ {float(radius):g}")
    if profile.expr.xreplace({RADIUS: sp.S.Zero}).is_nonpositive:
        return Finding(False, "G(0) ≤ 0")
    return Finding(None, "no positive lower bound was proved near 0")


def _envelope(profile: Profile, dim: int) -> Finding:
    """A bounded G has an integrable envelope if it lies under an integrable function that ends up falling.

    A formula without waves is monotone from some radius on, so it can serve as that function itself.
    """
    if profile.nonnegative is False:
        profile = Profile(sp.Abs(profile.expr))
    try:
        profile.log_mass(dim)
    except NotIntegrableError:
        return Finding(False, f"the integral of |G| over R^{dim} diverges")
    except InvalidKernelError as error:
        return Finding(None, str(error))
    if not _locally_bounded(profile):
        # A formula that still climbs from r = 10⁻⁵⁰ to r = 10⁻¹⁰⁰ has a pole.
        if profile.log_at(1e-100) > profile.log_at(1e-50) + 0.01:
            return Finding(False, "G grows without bound as r → 0 (by evaluation)")
        return Finding(None, "G was not proved bounded")
    if math.isfinite(profile.support):
        return Finding(True, f"G is bounded, and 0 for r > {profile.support:g}")
    if not profile.waves:
        return Finding(True, "G is bounded, ends up falling, and has a finite integral (by quadrature)")
    if (above := _majorant(profile.expr)) is not None:
        try:
            # Only the tail matters, so the factor takes away any pole that the majorant has at 0.
            Profile(above * sp.Max(0, sp.Min(1, RADIUS - 1))).log_mass(dim)
        except InvalidKernelError:
            pass
        else:
            return Finding(
                True, f"G is bounded, and at most {to_text(above)}, whose tail is integrable (by quadrature)"
            )
    return Finding(None, "G oscillates, and no falling, integrable bound was found")


def _locally_bounded(profile: Profile) -> bool:
    """Whether G is bounded on each bounded interval. With a falling tail, it is then bounded."""
    radii = {RADIUS: sp.Interval(0, sp.oo)}
    if range_of(profile.expr, known=radii).high.is_finite:
        return True
    return all(proves(need.subject, need.relation, known=radii) for need in requirements(profile.expr))


def _majorant(expr: sp.Expr) -> sp.Expr | None:
    """A formula without waves that is at least |expr| for large r."""
    if not Profile(expr).waves:
        return sp.Abs(expr)
    if isinstance(expr, sp.sinc) and not Profile(expr.args[0]).waves:
        return 1 / sp.Abs(expr.args[0])
    if expr.is_Add or expr.is_Mul or isinstance(expr, sp.Abs):
        parts = [_majorant(arg) for arg in expr.args]
        return None if None in parts else expr.func(*parts)
    if expr.is_Pow and expr.exp.is_number and expr.exp.is_positive:
        base = _majorant(expr.base)
        return None if base is None else base**expr.exp
    span = range_of(expr, known={RADIUS: sp.Interval(1, sp.oo)})
    bound = sp.Max(abs(span.low), abs(span.high))
    return bound if bound.is_finite else None
