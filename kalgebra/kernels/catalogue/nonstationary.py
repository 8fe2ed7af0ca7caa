"""Kernels of inner products, of histograms, and of Brownian motion."""

from __future__ import annotations

import sympy as sp

from kalgebra.kernels.build import named
from kalgebra.kernels.catalogue.writing import Where, listed, positive, whole
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.parameters import Value
from kalgebra.symbolic.domains import parse_domain
from kalgebra.symbolic.intervals import NONNEGATIVE, REALS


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
    on_sphere = str(parse_domain(domain)).startswith("sphere")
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


@listed
def brownian(domain: Where = "[0,inf)") -> Kernel:
    """min(x, y), the covariance of Brownian motion; in more dimensions their product, the Brownian sheet."""
    return named("min(x,y)" if parse_domain(domain).dim == 1 else "prod(min(x,y))", domain)


@listed
def brownian_bridge(domain: Where = "[0,1]") -> Kernel:
    """min(x, y) − xy."""
    return named("min(x,y) - x*y", domain)


@listed
def fractional_brownian(hurst: Value = 0.75, domain: Where = "R^d") -> Kernel:
    """(‖x‖^2H + ‖y‖^2H − ‖x − y‖^2H) / 2."""
    return named("(norm(x)^(2*hurst) + norm(y)^(2*hurst) - norm(x-y)^(2*hurst))/2", domain, **positive(hurst=hurst))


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
