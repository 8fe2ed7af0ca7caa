import math
import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import stats

import kalgebra as ka
from kalgebra.validity.windows import RADIUS as r
from kalgebra.validity.windows import radial_profile


def profile(formula, dim=None):
    return radial_profile(ka.kernel(formula.replace("R", "norm(x-y)")), dim)


def log_ball(dim):
    return dim / 2 * math.log(math.pi) - math.lgamma(dim / 2 + 1)


@pytest.mark.parametrize(
    ("formula", "dim", "expected"),
    [
        ("exp(-norm(y-x)^2)", None, sp.exp(-(r**2))),
        ("exp(-norm(x/2 - y/2)^2)", None, sp.exp(-(r**2) / 4)),
        ("exp(-dot(x,x))*exp(2*dot(x,y))*exp(-dot(y,y))", None, sp.exp(-(r**2))),
        ("prod(exp(-(x-y)^2))", 784, sp.exp(-(r**2))),
        ("1/(1 + dot(x,x) - 2*dot(x,y) + dot(y,y))", None, 1 / (1 + r**2)),
        ("exp(-(x[0]-y[0])^2)*exp(-(x[1]-y[1])^2)", 2, sp.exp(-(r**2))),
        ("exp(-abs(x-y))", None, sp.exp(-r)),
        ("exp(-norm1(x-y))", 1, sp.exp(-r)),
        ("cos(x-y)", None, sp.cos(r)),
        ("(1 + R^2)^(-d)", 3, (1 + r**2) ** -3),
    ],
)
def test_spelling_does_not_matter(formula, dim, expected):
    assert profile(formula, dim).expr == expected


@pytest.mark.parametrize(
    ("formula", "dim"),
    [
        ("dot(x,y)", None),
        ("exp(-norm1(x-y))", 2),
        ("exp(-(x[0]-y[0])^2)", 2),
        ("exp(-(x[0]-y[0])^2 - 2*(x[1]-y[1])^2)", 2),
        ("step(x-y)*exp(y-x)", 1),
        ("exp(-norm(x+y)^2)", 3),
        ("1 + (1 + dot(x,y))^5000", 3),
        ("same(x,y)", None),
    ],
)
def test_what_is_not_radial_is_refused(formula, dim):
    with pytest.raises(ka.InvalidKernelError, match="not radial"):
        profile(formula, dim)


@pytest.mark.parametrize("dim", [1, 2, 784])
@pytest.mark.parametrize(
    ("formula", "log_share_of_ball"),
    [
        ("exp(-R^2/2)", lambda d: d / 2 * math.log(2) + math.lgamma(d / 2 + 1)),
        ("exp(-R)", lambda d: math.lgamma(d + 1)),
        ("step(1 - R)", lambda d: 0),
        ("step(1/1000 - R)", lambda d: -d * math.log(1000)),
        ("max(0, 1 - R^2)", lambda d: math.log(2 / (d + 2))),
        ("(1 + R^2)^(-(d+1)/2)", lambda d: math.lgamma(d / 2 + 1) + math.lgamma(0.5) - math.lgamma(d / 2 + 0.5)),
        ("1 - erf(R)", lambda d: math.lgamma(d / 2 + 0.5) - math.lgamma(0.5)),
        ("matern(1, R)", lambda d: d * math.log(2) + 2 * math.lgamma(d / 2 + 1)),
        ("step(R - 3)*step(3.001 - R)", lambda d: d * math.log(3) + math.log((3.001 / 3) ** d - 1)),
    ],
)
def test_mass_against_closed_forms(formula, log_share_of_ball, dim):
    assert profile(formula, dim).log_mass(dim) == pytest.approx(log_ball(dim) + log_share_of_ball(dim), abs=1e-8)


def test_cosine_window_in_the_plane():
    assert math.exp(-profile("cos(pi*R/2)*step(1 - R)").log_mass(2)) == pytest.approx(0.6879845985, abs=1e-10)


@pytest.mark.parametrize(
    ("formula", "mass"),
    [
        ("sinc(R)^2", math.pi),
        ("sin(3*R)^2/R^2", 3 * math.pi),
        ("cos(R)^2/(1 + R^2)", math.pi * (1 + math.exp(-2)) / 2),
        ("cos(R)^2*exp(-R^2/10000)", 50 * math.sqrt(math.pi)),
        ("exp(-R^2) + exp(-1000000*(R - 70)^2)", 1.002 * math.sqrt(math.pi)),
        ("exp(R)/(1 + exp(R))^2", 1),
        ("exp(-R)/sqrt(R)", 2 * math.sqrt(math.pi)),
        ("exp(-1/(1 - R^2))*step(1 - R)", float(mpmath.quad(lambda t: mpmath.exp(-1 / (1 - t * t)), [-1, 1]))),
    ],
)
def test_mass_of_awkward_windows_on_the_line(formula, mass):
    assert math.exp(profile(formula).log_mass(1)) == pytest.approx(mass, rel=1e-7)


@pytest.mark.parametrize(
    ("formula", "dim", "message"),
    [
        ("1/(1 + R)", 1, "not integrable"),
        ("1/(1 + R^2)", 2, "not integrable"),
        ("exp(-R) + 10^-30", 1, "not integrable"),
        ("sinc(R)^2", 2, "not integrable"),
        ("(1 - R^2)*exp(-R^2)", 1, "negative"),
        ("(10^6 - R^2)*exp(-R^2)", 1, "negative"),
        ("sinc(R)", 1, "negative"),
        ("sqrt(1 - R^2)", 1, "not a real number"),
        ("step(-R)", 1, "no mass"),
    ],
)
def test_windows_without_a_density(formula, dim, message):
    with pytest.raises(ka.InvalidKernelError, match=message):
        profile(formula).log_mass(dim)


@pytest.mark.parametrize(
    ("formula", "support"),
    [
        ("exp(-R^2)", math.inf),
        ("max(0, 1 - R/3)^2*(1 + R)", 3),
        ("step(5 - R^2)", math.sqrt(5)),
        ("max(0, 1 - R^3)^3", 1),
        ("max(0, exp(-R) - 1/2)", math.log(2)),
        ("cos(pi*R/2)*step(1 - R)", 1),
        ("cos(pi/2*min(R, 1))", 1),
        ("1 + cos(pi*min(R/2, 1))", 2),
        ("step(1 - R) + step(R - 2)*exp(-R)", math.inf),
    ],
)
def test_support_and_sign(formula, support):
    assert profile(formula).support == pytest.approx(support, rel=1e-12)
    assert profile(formula).nonnegative is True


def test_values_logarithms_and_quantiles_survive_pickling():
    gaussian = profile("exp(-R^2/2)")
    gaussian.log_mass(5)
    gaussian = pickle.loads(pickle.dumps(gaussian))
    np.testing.assert_allclose(gaussian([0, 2]), [1, math.exp(-2)])
    np.testing.assert_allclose(gaussian.log([2, 100]), [-2, -5000])
    np.testing.assert_allclose(gaussian.radius_quantiles([0.1, 0.9], 5), stats.chi(5).ppf([0.1, 0.9]), rtol=1e-4)


def test_missing_values():
    with pytest.raises(ka.ParameterError, match="has no value"):
        profile("exp(-a*R)")
    with pytest.raises(ka.DomainError, match="dimension"):
        profile("exp(-R/d)")
