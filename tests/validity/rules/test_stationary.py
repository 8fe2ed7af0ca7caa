"""Each row is a rule, a claim, a formula and a domain. A refused row also says what is wrong."""

import re

import pytest

from kalgebra.kernels.build import kernel
from kalgebra.validity.prove import applies

SHORT = {"r": "norm(x-y)", "m": "min(norm(x-y),1)", "h": "(x[0]-y[0])", "u": "(x[1]-y[1])"}


def written_out(formula, domain):
    return kernel(re.sub(r"\b[rmhu]\b", lambda name: SHORT[name.group()], formula), domain)


PROVED = [
    ("linear_filter", "pd", "(abs(x-y+1)^1.5+abs(x-y-1)^1.5-2*abs(x-y)^1.5)/2", "R"),
    ("linear_filter", "pd", "2*exp(-(x-y)^2)+exp(-(x-y-1)^2)+exp(-(x-y+1)^2)", "R"),
    ("circle", "pd", "2/pi-abs(sin(x-y))", "R"),
    ("circle", "pd", "1-4*min(r,1-r)", "[0,1]"),
    ("gaussian_derivative", "pd", "(1-h^2)*exp(-r^2/2)", "R^2"),
    ("gaussian_derivative", "pd", "(1-(h+u)^2/2)*exp(-r^2/2)", "R^2"),
    ("gaussian_derivative", "pd", "(1-h^2)*(1-2*u^2)*exp(-h^2/2-u^2)", "R^2"),
    ("radial_mixture", "pd", "exp(x-y)/(1+exp(x-y))^2", "R"),
    ("homogeneous", "pd", "1/(x^2+x*y+y^2)", "(0,inf)"),
    ("radial_part", "pd", "1-1.5*m+0.5*m^3+dot(x,y)", "R^3"),
]
REFUSED = [
    ("linear_filter", "pd", "2*exp(-(x-y)^2)+1.001*exp(-(x-y-1)^2)+1.001*exp(-(x-y+1)^2)", "R", "the gain is negative"),
    ("linear_filter", "pd", "4*exp(-(x-y)^2)+exp(-(x-y-1)^2)+2*exp(-(x-y+1)^2)", "R", "not symmetric"),
    ("linear_filter", "pd", "abs(x-y+1)^2.5+abs(x-y-1)^2.5-2*abs(x-y)^2.5", "R", "the kernel filtered is not CPD"),
    ("linear_filter", "pd", "abs(x-y+1)^1.5+abs(x-y-1)^1.5-2.001*abs(x-y)^1.5", "R", "constants pass the filter"),
    ("linear_filter", "pd", "2*exp(-(x-y)^2)+exp(-9*(x-y-1)^2)+exp(-9*(x-y+1)^2)", "R", "the shapes differ"),
    ("circle", "pd", "0.63-abs(sin(x-y))", "R", "the mean is negative"),
    ("circle", "cpd", "-min(r,1-r)", "[0,2]", "the interval is longer than the circle"),
    ("circle", "cpd", "-abs(sin(x-y))*r", "R", "not periodic"),
    ("gaussian_derivative", "pd", "(1-1.001*h^2)*exp(-r^2/2)", "R^2", "the density is negative at 0"),
    ("gaussian_derivative", "pd", "(1+h*u/100)*exp(-r^2/2)", "R^2", "the density is negative far out"),
    ("gaussian_derivative", "pd", "(1+h)*exp(-r^2/2)", "R^2", "not even"),
    ("gaussian_derivative", "pd", "(1-h^2)*exp(-u^2)", "R^2", "no decay along h"),
    ("gaussian_derivative", "pd", "(1+h^2)*exp(r^2/2)", "R^2", "no decay"),
    ("radial_mixture", "pd", "1/(1+(2*h^2+2*h*u+u^2)^2)", "R^2", "not completely monotone"),
    ("radial_mixture", "pd", "exp(-sqrt(1+h^2+3*h*u+u^2))", "[0,0.1]^2", "an indefinite form"),
    ("homogeneous", "pd", "1/(x^2+3*x*y+y^2)", "(0,inf)", "the signature has zeros off the imaginary axis"),
    ("homogeneous", "pd", "1/(x+y)", "(-inf,0)", "not on positive numbers"),
    ("homogeneous", "pd", "1/(x+y)-1", "(0,inf)", "not homogeneous"),
    ("homogeneous", "pd", "x/(x+y)", "(0,inf)", "not symmetric"),
    ("radial_part", "pd", "1-1.5*m+0.5*m^3-dot(x,y)", "R^3", "the other terms are not PD"),
    ("radial_part", "pd", "1-2*r+r^2/9+x*y", "[0,3]", "the radial terms are not PD"),
]


@pytest.mark.parametrize(("key", "claim", "formula", "domain"), PROVED)
def test_a_rule_proves_what_its_theorem_covers(key, claim, formula, domain):
    assert applies(key, written_out(formula, domain), claim)


@pytest.mark.parametrize(("key", "claim", "formula", "domain", "fault"), REFUSED)
def test_a_rule_refuses_when_a_hypothesis_fails(key, claim, formula, domain, fault):
    assert not applies(key, written_out(formula, domain), claim), fault
