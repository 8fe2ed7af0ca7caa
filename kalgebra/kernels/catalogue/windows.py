"""Kernels of compact support, and the smoothing windows, which Parzen estimators normalise."""

from __future__ import annotations

from kalgebra.errors import ParameterError
from kalgebra.kernels.catalogue.writing import Lengths, Where, listed, positive, radial, whole
from kalgebra.kernels.kernel import Kernel
from kalgebra.kernels.parameters import Value
from kalgebra.symbolic.domains import parse_domain


@listed
def askey(nu: Value = 2, length_scale: Lengths = 1, domain: Where = "R^3") -> Kernel:
    """(1 − r)₊^ν."""
    return radial("max(0, 1 - {r})^nu", length_scale, domain, **positive(nu=nu))


@listed
def wendland(smoothness: int = 1, length_scale: Lengths = 1, domain: Where = "R^3") -> Kernel:
    """Wendland's piecewise polynomial with 2·smoothness derivatives, of least degree for the domain's dimension."""
    k, dim = whole("smoothness", smoothness, 0, 3), parse_domain(domain).dim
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
