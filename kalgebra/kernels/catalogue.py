"""Named kernels. Each is a formula and nothing more: `check` derives its verdict as it does any other's.

A number passed here stays a tunable parameter; None leaves it free. Degrees and orders are part of the formula.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import sympy as sp

from kalgebra import limits
from kalgebra.errors import ParameterError
from kalgebra.kernels.build import named
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.parameters import Value, number
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.intervals import NONNEGATIVE, POSITIVE, REALS, Interval
from kalgebra.symbolic.printing import to_text

Where = str | Domain
Lengths = Value | Sequence[Value]
Ranged = dict[str, tuple[Any, Interval]]
Maker = TypeVar("Maker", bound=Callable[..., Kernel])

CATALOGUE: dict[str, Callable[..., Kernel]] = {}
_LARGEST_CLOSED_MATERN = 6


def listed(make: Maker) -> Maker:
    CATALOGUE[make.__name__] = make
    return make


def positive(**values: Any) -> Ranged:
    return {name: (value, POSITIVE) for name, value in values.items()}


def whole(name: str, value: Any, least: int = 0, most: int = limits.EXPONENT) -> int:
    if not (isinstance(value, numbers.Real) and not isinstance(value, bool) and least <= float(value) <= most) or value % 1:
        raise ParameterError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(float(value))


def _each(name: str, values: Any) -> dict[str, Any] | None:
    """name_0, name_1, … if `values` lists several."""
    if isinstance(values, str) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
        return None
    if not len(values):
        raise ParameterError(f"{name} is empty. Give a number, or a list of them.")
    return {f"{name}_{i}": value for i, value in enumerate(values)}


def radial(profile: str, length_scale: Lengths, domain: Where, **params: tuple[Any, Interval]) -> Kernel:
    """A profile in {r}, the distance in units of `length_scale`: one number, or one for each column."""
    scales = _each("length_scale", length_scale)
    if scales is None:
        formula = profile.format(r="(norm(x-y)/length_scale)", r2="(norm(x-y)^2/length_scale^2)")
        return named(formula, domain, **positive(length_scale=length_scale), **params)
    squared = "+".join(f"(x[{i}]-y[{i}])^2/{name}^2" for i, name in enumerate(scales))
    formula = profile.format(r=f"sqrt({squared})", r2=f"({squared})")
    return named(formula, domain, **positive(**scales), **params).restricted(f"R^{len(scales)}")


# Inner products


@listed
def linear(domain: Where = "R^d") -> Kernel:
    """⟨x, y⟩."""
    return named("dot(x,y)", domain)


@listed
def constant(value: Value = 1, domain: Where = "R^d") -> Kernel:
    """A nonnegative constant, which makes a tunable scale or offset."""
    return named("value", domain, value=(value, NONNEGATIVE))


@listed
def polynomial(degree: int = 3, gamma: Value = 1, coef0: Value = 1, domain: Where = "R^d") -> Kernel:
    """(γ⟨x, y⟩ + coef0)^degree."""
    formula = f"(gamma*dot(x,y) + coef0)^{whole('degree', degree, 1)}"
    return named(formula, domain, **positive(gamma=gamma), coef0=(coef0, REALS))


@listed
def dot_product(sigma_0: Value = 1, domain: Where = "R^d") -> Kernel:
    """σ₀² + ⟨x, y⟩, the covariance of Bayesian linear regression."""
    return named("sigma_0^2 + dot(x,y)", domain, sigma_0=(sigma_0, NONNEGATIVE))


@listed
def cosine_similarity(domain: Where = "R^d") -> Kernel:
    """⟨x, y⟩ / (‖x‖‖y‖), the cosine of the angle. It is not defined at the origin."""
    return named("dot(x,y)/(norm(x)*norm(y))", domain)


@listed
def sigmoid(gamma: Value = 1, coef0: Value = 1, domain: Where = "R^d") -> Kernel:
    """tanh(γ⟨x, y⟩ + coef0)."""
    return named("tanh(gamma*dot(x,y) + coef0)", domain, **positive(gamma=gamma), coef0=(coef0, REALS))


@listed
def exponential_dot(gamma: Value = 1, domain: Where = "R^d") -> Kernel:
    """exp(γ⟨x, y⟩), the kernel of softmax attention."""
    return named("exp(gamma*dot(x,y))", domain, **positive(gamma=gamma))


@listed
def vovk(domain: Where = "ball(R^d)") -> Kernel:
    """1 / (1 − ⟨x, y⟩), Vovk's infinite polynomial."""
    return named("1/(1 - dot(x,y))", domain)


@listed
def arc_cosine(order: int = 1, domain: Where = "sphere(R^d)") -> Kernel:
    """Cho and Saul's kernel of an infinitely wide layer of step (0), ReLU (1) or squared ReLU (2) units."""
    profile = [
        "(pi - acos({t}))/pi",
        "{s}*(sqrt(1 - {t}^2) + (pi - acos({t}))*{t})/pi",
        "{s}^2*(3*sqrt(1 - {t}^2)*{t} + (pi - acos({t}))*(1 + 2*{t}^2))/pi",
    ][whole("order", order, 0, 2)]
    on_sphere = str(linear(domain).domain).startswith("sphere")
    lengths = "1" if on_sphere else "(norm(x)*norm(y))"
    return named(profile.format(s=lengths, t=f"(dot(x,y)/{lengths})"), domain)


@listed
def arcsine(sigma: Value = 1, domain: Where = "R^d") -> Kernel:
    """Williams's kernel of an infinitely wide layer of erf units whose weights have deviation σ."""
    formula = "2/pi*asin(2*sigma^2*dot(x,y)/(sqrt(1 + 2*sigma^2*dot(x,x))*sqrt(1 + 2*sigma^2*dot(y,y))))"
    return named(formula, domain, **positive(sigma=sigma))


@listed
def anova(degree: int = 2, domain: Where = "R^d") -> Kernel:
    """Σ over the sets S of `degree` distinct coordinates of ∏ xᵢyᵢ over S, written by Newton's identities."""
    degree = whole("degree", degree, 1, 12)
    terms = []
    for partition in sp.utilities.iterables.partitions(degree):
        weight = sp.prod(sp.Rational((-1) ** (size - 1), size) ** n / sp.factorial(n) for size, n in partition.items())
        terms.append("*".join([f"({weight})", *(f"sum(x^{size}*y^{size})^{n}" for size, n in partition.items())]))
    return named("+".join(terms), domain)


@listed
def all_subsets(domain: Where = "R^d") -> Kernel:
    """∏ (1 + xᵢyᵢ), the sum of the ANOVA kernels of every degree."""
    return named("prod(1 + x*y)", domain)


# Functions of a distance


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


# Waves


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
    weights: Sequence[Value] = (1,), means: Sequence[Value] = (1,), scales: Sequence[Value] = (1,), domain: Where = "R^d"
) -> Kernel:
    """Σ w·exp(−2π²s²‖x − y‖²)·∏ cos(2πm(xᵢ − yᵢ)), whose spectrum is a mixture of Gaussians."""
    w, m, s = (_each(n, v) or {f"{n}_0": v} for n, v in (("weight", weights), ("mean", means), ("scale", scales)))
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


# Brownian motion


@listed
def brownian(domain: Where = "[0,inf)") -> Kernel:
    """min(x, y), the covariance of Brownian motion; in more dimensions their product, the Brownian sheet."""
    return named("min(x,y)" if linear(domain).domain.dim == 1 else "prod(min(x,y))", domain)


@listed
def brownian_bridge(domain: Where = "[0,1]") -> Kernel:
    """min(x, y) − xy."""
    return named("min(x,y) - x*y", domain)


@listed
def fractional_brownian(hurst: Value = 0.75, domain: Where = "R^d") -> Kernel:
    """(‖x‖^2H + ‖y‖^2H − ‖x − y‖^2H) / 2."""
    return named("(norm(x)^(2*hurst) + norm(y)^(2*hurst) - norm(x-y)^(2*hurst))/2", domain, **positive(hurst=hurst))


# Histograms


@listed
def additive_chi2(domain: Where = "[0,inf)^d") -> Kernel:
    """−Σ (xᵢ − yᵢ)²/(xᵢ + yᵢ), where a bin that is empty in both counts 0."""
    return named("-sum((x-y)^2/(x+y))", domain)


@listed
def chi2(gamma: Value = 1, domain: Where = "[0,inf)^d") -> Kernel:
    """exp(−γ Σ (xᵢ − yᵢ)²/(xᵢ + yᵢ))."""
    return named("exp(-gamma*sum((x-y)^2/(x+y)))", domain, **positive(gamma=gamma))


@listed
def intersection(domain: Where = "[0,inf)^d") -> Kernel:
    """Σ min(xᵢ, yᵢ)."""
    return named("sum(min(x,y))", domain)


@listed
def hellinger(domain: Where = "[0,inf)^d") -> Kernel:
    """Σ √(xᵢyᵢ)."""
    return named("sum(sqrt(x)*sqrt(y))", domain)


# Compact support


@listed
def askey(nu: Value = 2, length_scale: Lengths = 1, domain: Where = "R^3") -> Kernel:
    """(1 − r)₊^ν."""
    return radial("max(0, 1 - {r})^nu", length_scale, domain, **positive(nu=nu))


@listed
def wendland(smoothness: int = 1, length_scale: Lengths = 1, domain: Where = "R^3") -> Kernel:
    """Wendland's piecewise polynomial with 2·smoothness derivatives, of least degree for the domain's dimension."""
    k, dim = whole("smoothness", smoothness, 0, 3), linear(domain).domain.dim
    if dim is None:
        raise ParameterError("Wendland's kernels depend on the dimension. Give a domain such as R^3.")
    n = dim // 2 + k + 1
    factor = [
        "1",
        f"1 + {n + 1}*{{r}}",
        f"1 + {n + 2}*{{r}} + {(n + 1) * (n + 3)}/3*{{r}}^2",
        f"1 + {n + 3}*{{r}} + {2 * n * n + 12 * n + 15}/5*{{r}}^2 + {(n + 1) * (n + 3) * (n + 5)}/15*{{r}}^3",
    ][k]
    return radial(f"max(0, 1 - {{r}})^{n + k}*({factor})", length_scale, domain)


@listed
def spherical(length_scale: Lengths = 1, domain: Where = "R^3") -> Kernel:
    """1 − 3r/2 + r³/2 up to r = 1: the volume that two balls share."""
    return radial("max(0, 1 - {r})^2*(1 + {r}/2)", length_scale, domain)


@listed
def circular(length_scale: Lengths = 1, domain: Where = "R^2") -> Kernel:
    """(2/π)(acos r − r√(1 − r²)) up to r = 1: the area that two discs share."""
    return radial("2/pi*(acos(min({r}, 1)) - min({r}, 1)*sqrt(1 - min({r}, 1)^2))", length_scale, domain)


# Smoothing windows, which Parzen estimators normalise


@listed
def box(length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """1 up to r = 1, and 0 beyond: all or nothing."""
    return radial("step(1 - {r})", length_scale, domain)


@listed
def triangle(length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """(1 − r)₊."""
    return radial("max(0, 1 - {r})", length_scale, domain)


@listed
def epanechnikov(length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """(1 − r²)₊."""
    return radial("max(0, 1 - {r2})", length_scale, domain)


@listed
def biweight(length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """(1 − r²)₊²."""
    return radial("max(0, 1 - {r2})^2", length_scale, domain)


@listed
def triweight(length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """(1 − r²)₊³."""
    return radial("max(0, 1 - {r2})^3", length_scale, domain)


@listed
def tricube(length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """(1 − r³)₊³."""
    return radial("max(0, 1 - {r}^3)^3", length_scale, domain)


@listed
def cosine_window(length_scale: Lengths = 1, domain: Where = "R^d") -> Kernel:
    """cos(πr/2) up to r = 1, and 0 beyond."""
    return radial("sin(pi/2*max(0, 1 - {r}))", length_scale, domain)


@listed
def mexican_hat(length_scale: Lengths = 1, domain: Where = "R") -> Kernel:
    """(1 − r²)·exp(−r²/2), a signed window."""
    return radial("(1 - {r2})*exp(-{r2}/2)", length_scale, domain)
