"""Each row is a rule, a claim, a formula and a domain. A refused row also says what is wrong."""

import re

import numpy as np
import pytest
from scipy.special import eval_gegenbauer

from kalgebra.kernels.build import kernel
from kalgebra.validity.prove import applies

SHORT = {"r": "norm(x-y)", "t": "dot(x,y)", "A": "acos(dot(x,y))"}


def written_out(formula, domain):
    return kernel(re.sub(r"\b[rtA]\b", lambda name: SHORT[name.group()], formula), domain)


PROVED = [
    ("geodesic_distance", "cpd", "-A", "sphere(R^d)"),
    ("chord", "pd", "sqrt(2)-r", "sphere(R^d)"),
    ("chord", "pd", "exp(-2*asin(r/2))", "sphere(R^3)"),
    ("chord", "pd", "cos(3*A)", "sphere(R^2)"),
    ("gegenbauer", "pd", "3*t^2-1", "sphere(R^3)"),
    ("gegenbauer", "pd", "5*t^3-3*t", "sphere(R^3)"),
    ("gegenbauer", "cpd", "t^2-9", "sphere(R^3)"),
    ("gegenbauer_series", "pd", "exp(t)-1.1*t", "sphere(R^3)"),
    ("spherical_mean", "pd", "4/3-r", "sphere(R^3)"),
    ("spherical_mean", "pd", "(pi-A)^2-pi^2/2+2", "sphere(R^3)"),
    ("spherical_mean", "pd", "exp(t)-1.17", "sphere(R^3)"),
    ("geodesic_support", "pd", "max(0,1-A)^2", "sphere(R^4)"),
    ("geodesic_support", "pd", "max(0,1-A)", "sphere(R^2)"),
    ("geodesic_support", "pd", "(1-A/pi)^4*(1+4*A/pi)", "sphere(R^3)"),
    ("geodesic_series", "pd", "(A-pi)^2-pi^2/3", "sphere(R^2)"),
    ("geodesic_series", "pd", "cosh(pi-A)", "sphere(R^2)"),
    ("geodesic_series", "pd", "1-1.5*A/4+0.5*(A/4)^3", "sphere(R^4)"),
]
REFUSED = [
    ("geodesic_distance", "cpd", "A", "sphere(R^3)", "the wrong sign"),
    ("geodesic_distance", "cpd", "-A", "ball(R^3)", "not on the sphere"),
    ("chord", "pd", "1-r^2/2", "ball(R^2)", "not on the sphere"),
    ("chord", "pd", "cos(2*A)", "sphere(R^3)", "valid on the circle only"),
    ("gegenbauer", "pd", "3*t^2-1.001", "sphere(R^3)", "the mean is negative"),
    ("gegenbauer", "cpd", "5*t^3-3.001*t", "sphere(R^3)", "degree 1 has a negative weight"),
    ("gegenbauer", "pd", "3*t^2-1", "sphere(R^2) x R", "not on the sphere"),
    ("gegenbauer", "pd", "3*t^2-1", "ball(R^3)", "not on the sphere"),
    ("gegenbauer", "pd", "3*t^2-1", "sphere(R^d)", "not in every dimension"),
    ("gegenbauer_series", "pd", "exp(t)-1.11*t", "sphere(R^3)", "degree 1 has a negative weight"),
    ("gegenbauer_series", "pd", "cos(t)+t^2", "sphere(R^3)", "the series has negative coefficients"),
    ("spherical_mean", "pd", "1.333-r", "sphere(R^3)", "the mean is negative"),
    ("spherical_mean", "pd", "4/3-r", "sphere(R^4)", "the mean is negative"),
    ("spherical_mean", "pd", "exp(t)-1.176", "sphere(R^3)", "the mean is negative"),
    ("spherical_mean", "pd", "9+r", "sphere(R^3)", "not CPD"),
    ("geodesic_support", "pd", "max(0,1-A)", "sphere(R^3)", "valid on the circle only"),
    ("geodesic_support", "pd", "max(0,1-A)^2", "sphere(R^5)", "one dimension too many"),
    ("geodesic_support", "pd", "max(0,1-A/9)^4*(1+4*A/9)", "sphere(R^2)", "the support is too wide"),
    ("geodesic_support", "pd", "(1+A)*exp(-A)", "sphere(R^3)", "no compact support"),
    ("geodesic_series", "pd", "(A-pi)^2-pi^2/3", "sphere(R^3)", "the mean is negative"),
    ("geodesic_series", "pd", "(1+A)*exp(-A)", "sphere(R^2)", "even coefficients are negative"),
    ("geodesic_series", "pd", "exp(-A)*cos(3*A)", "sphere(R^3)", "valid on the circle only"),
    ("geodesic_series", "pd", "cosh(pi-A)", "sphere(R^5)", "no formula for this dimension"),
]


@pytest.mark.parametrize(("key", "claim", "formula", "domain"), PROVED)
def test_a_rule_proves_what_its_theorem_covers(key, claim, formula, domain):
    assert applies(key, written_out(formula, domain), claim)


@pytest.mark.parametrize(("key", "claim", "formula", "domain", "fault"), REFUSED)
def test_a_rule_refuses_when_a_hypothesis_fails(key, claim, formula, domain, fault):
    assert not applies(key, written_out(formula, domain), claim), fault


@pytest.mark.parametrize(("n", "power"), [(2, 1), (4, 2), (6, 3), (8, 4)])
def test_truncated_powers_of_the_angle_have_nonnegative_coefficients(n, power):
    nodes, weights = np.polynomial.legendre.leggauss(200)
    for support in (0.7, 2.0, np.pi):
        angle = (nodes + 1) * support / 2
        density = weights * (1 - angle / support) ** power * np.sin(angle) ** (n - 2)
        basis = [np.cos(k * angle) if n == 2 else eval_gegenbauer(k, n / 2 - 1, np.cos(angle)) for k in range(40)]
        assert min(np.array(basis) @ density) > -1e-12
    assert applies("geodesic_support", written_out(f"max(0,1-A/2)^{power}", f"sphere(R^{n})"), "pd")
