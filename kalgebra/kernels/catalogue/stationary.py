"""Kernels of x − y that reach every distance."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from kalgebra.errors import ParameterError
from kalgebra.kernels.build import named
from kalgebra.kernels.catalogue.writing import Lengths, Where, each, listed, positive, radial
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.parameters import Value, number
from kalgebra.symbolic.intervals import REALS
from kalgebra.symbolic.printing import to_text

_LARGEST_CLOSED_MATERN = 6


@listed
def gaussian(gamma: Value = 1, domain: Where = "R^d") -> Kernel:
    """exp(−γ‖x − y‖²)."""
    return named("exp(-gamma*norm(x-y)^2)", domain, **positive(gamma=gamma))


@listed
def squared_exponential(length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """exp(−r²/2), the Gaussian by its length scale: one, or one for each column."""
    return radial("exp(-{r2}/2)", length_scale, domain)


@listed
def exponential(gamma: Value = 1, domain: Where = "R^d") -> Kernel:
    """exp(−γ‖x − y‖)."""
    return named("exp(-gamma*norm(x-y))", domain, **positive(gamma=gamma))


@listed
def laplacian(gamma: Value = 1, domain: Where = "R^d") -> Kernel:
    """exp(−γ‖x − y‖₁), with the L1 norm as in scikit-learn."""
    return named("exp(-gamma*norm1(x-y))", domain, **positive(gamma=gamma))


@listed
def powered_exponential(gamma: Value = 1, beta: Value = 1.5, domain: Where = "R^d") -> Kernel:
    """exp(−γ‖x − y‖^β), the stable kernel."""
    return named("exp(-gamma*norm(x-y)^beta)", domain, **positive(gamma=gamma, beta=beta))


@listed
def hyperbolic(epsilon: Value = 1, gamma: Value = 1, domain: Where = "R^d") -> Kernel:
    """1 / (ε + γ‖x − y‖)."""
    return named("1/(epsilon + gamma*norm(x-y))", domain, **positive(epsilon=epsilon, gamma=gamma))


@listed
def angular(domain: Where = "R^d") -> Kernel:
    """−‖x − y‖, which has no scale to tune."""
    return named("-norm(x-y)", domain)


@listed
def power(beta: Value = 1, domain: Where = "R^d") -> Kernel:
    """−‖x − y‖^β."""
    return named("-norm(x-y)^beta", domain, **positive(beta=beta))


@listed
def logarithmic(beta: Value = 2, domain: Where = "R^d") -> Kernel:
    """−log(1 + ‖x − y‖^β)."""
    return named("-log(1 + norm(x-y)^beta)", domain, **positive(beta=beta))


@listed
def matern(nu: Value = 1.5, length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """2^(1−ν)/Γ(ν) · t^ν K_ν(t) with t = √(2ν)·r. A small half-integer ν gives the closed form; ν = ∞ the Gaussian."""
    if isinstance(nu, float) and nu == float("inf"):
        return squared_exponential(length_scale, domain)
    order = number("nu", nu)
    if order <= 0:
        raise ParameterError(f"nu must be positive, but is {nu}.")
    t, p = f"(sqrt({to_text(2 * order)})*{{r}})", order - sp.S.Half
    if not p.is_Integer or p > _LARGEST_CLOSED_MATERN:
        return radial(f"matern({to_text(order)}, {t})", length_scale, domain)
    weights = (sp.binomial(p, k) * 2**k / sp.ff(2 * p, k) for k in range(p + 1))
    return radial(f"({'+'.join(f'{w}*{t}^{k}' for k, w in enumerate(weights))})*exp(-{t})", length_scale, domain)


@listed
def rational_quadratic(length_scale: Lengths = 1, alpha: Value = 1, domain: Where = "R^d") -> Kernel:
    """(1 + r²/(2α))^−α, a mixture of Gaussians of all widths."""
    return radial("(1 + {r2}/(2*alpha))^(-alpha)", length_scale, domain, **positive(alpha=alpha))


@listed
def cauchy(scale: Value = 1, domain: Where = "R^d") -> Kernel:
    """1 / (1 + ‖x − y‖²/scale²), a Gaussian with heavy tails."""
    return named("1/(1 + norm(x-y)^2/scale^2)", domain, **positive(scale=scale))


@listed
def generalized_cauchy(alpha: Value = 1, beta: Value = 1, length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """(1 + r^α)^(−β/α), whose roughness α and memory β are set apart."""
    return radial("(1 + {r}^alpha)^(-beta/alpha)", length_scale, domain, **positive(alpha=alpha, beta=beta))


@listed
def multiquadric(c: Value = 1, domain: Where = "R^d") -> Kernel:
    """−√(‖x − y‖² + c²), with the sign that an SVM or a spline needs."""
    return named("-sqrt(norm(x-y)^2 + c^2)", domain, **positive(c=c))


@listed
def inverse_multiquadric(c: Value = 1, domain: Where = "R^d") -> Kernel:
    """1 / √(‖x − y‖² + c²)."""
    return named("1/sqrt(norm(x-y)^2 + c^2)", domain, **positive(c=c))


@listed
def cubic(domain: Where = "R^d") -> Kernel:
    """‖x − y‖³. With a polynomial part of degree 1, ridge regression on it gives cubic splines."""
    return named("norm(x-y)^3", domain)


@listed
def thin_plate(domain: Where = "R^d") -> Kernel:
    """‖x − y‖² log ‖x − y‖. With a polynomial part of degree 1, ridge regression on it gives thin-plate splines."""
    return named("norm(x-y)^2*log(norm(x-y))", domain)


@listed
def white(noise_level: Value = 1, domain: Where = "R^d") -> Kernel:
    """`noise_level` where x = y, and 0 elsewhere."""
    return named("noise_level*same(x,y)", domain, **positive(noise_level=noise_level))


@listed
def periodic(length_scale: Value = 1, period: Value = 1, domain: Where = "R^d") -> Kernel:
    """exp(−2 Σ sin²(π(xᵢ − yᵢ)/period) / ℓ²), periodic in each coordinate."""
    formula = "exp(-2*sum(sin(pi*(x-y)/period)^2)/length_scale^2)"
    return named(formula, domain, **positive(length_scale=length_scale, period=period))


@listed
def exp_sine_squared(length_scale: Value = 1, period: Value = 1, domain: Where = "R") -> Kernel:
    """exp(−2 sin²(π‖x − y‖/period) / ℓ²), scikit-learn's periodic kernel. Beyond dimension 1, use `periodic`."""
    formula = "exp(-2*sin(pi*norm(x-y)/period)^2/length_scale^2)"
    return named(formula, domain, **positive(length_scale=length_scale, period=period))


@listed
def spectral_mixture(
    weights: Sequence[Value] = (1,),
    means: Sequence[Value] = (1,),
    scales: Sequence[Value] = (1,),
    domain: Where = "R^d",
) -> Kernel:
    """Σ w·exp(−2π²s²‖x − y‖²)·∏ cos(2πm(xᵢ − yᵢ)), whose spectrum is a mixture of Gaussians."""
    w, m, s = (each(n, v) or {f"{n}_0": v} for n, v in (("weight", weights), ("mean", means), ("scale", scales)))
    if not len(w) == len(m) == len(s):
        raise ParameterError("Give as many weights, means and scales: one of each for a component.")
    terms = (f"{a}*exp(-2*pi^2*{c}^2*norm(x-y)^2)*prod(cos(2*pi*{b}*(x-y)))" for a, b, c in zip(w, m, s, strict=True))
    return named("+".join(terms), domain, **positive(**w, **s), **{name: (value, REALS) for name, value in m.items()})


@listed
def wave(length_scale: Lengths = 1, domain: Where = "R^3") -> Kernel:
    """sin(r)/r, the hole effect of geostatistics."""
    return radial("sinc({r})", length_scale, domain)


@listed
def bessel(length_scale: Lengths = 1, domain: Where = "R^2") -> Kernel:
    """J₀(r), the covariance of random plane waves."""
    return radial("besselj(0, {r})", length_scale, domain)
