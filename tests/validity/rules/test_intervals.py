"""Each row is a rule, a claim, a formula and a domain. A refused row also says what is wrong."""

import re

import numpy as np
import pytest

from kalgebra.kernels.build import kernel
from kalgebra.validity.prove import applies

SHORT = {"r": "norm(x-y)"}


def written_out(formula, domain):
    return kernel(re.sub(r"\b[r]\b", lambda name: SHORT[name.group()], formula), domain)


PROVED = [
    ("markov", "pd", "min(x,y)-x*y", "[0,1]"),
    ("markov", "pd", "exp(-r)-exp(-x-y)", "[0,inf)"),
    ("markov", "pd", "cosh(min(x,y))*cosh(1-max(x,y))", "[0,1]"),
    ("markov", "pd", "cosh(1-r)-cosh(1-x-y)", "[0,1]"),
    ("markov", "pd", "cos(1-x-y)-cos(1-r)", "[0,1]"),
    ("markov", "pd", "-log(max(x,y))", "(0,1]"),
    ("spline", "pd", "min(x,y)^2*(3*max(x,y)-min(x,y))/6", "[0,inf)"),
    ("spline", "pd", "max(x,y)^2*(max(x,y)-3*min(x,y))/6", "(-inf,0]"),
    ("spline", "pd", "1+x*y+x*y*min(x,y)-(x+y)/2*min(x,y)^2+min(x,y)^3/3", "[0,inf)"),
    ("spline", "pd", "min(x,y)*(1-max(x,y))*(2*max(x,y)-x^2-y^2)/6", "[0,1]"),
    ("spline", "pd", "1+(x-1/2)*(y-1/2)+(x^2-x+1/6)*(y^2-y+1/6)/4-(r^4-2*r^3+r^2-1/30)/24", "[0,1]"),
    ("spline", "pd", "min(x,y)-x*y-3*x*y*(1-x)*(1-y)", "[0,1]"),
    ("spline", "pd", "1-2*r", "[0,1]"),
    ("spline", "pd", "3-2*r", "[2,5]"),
    ("spline", "cpd", "r^3-1.5*r^2", "[0,1]"),
    ("fourier_series", "pd", "1-2*r", "[0,1]"),
    ("fourier_series", "pd", "pi^2/6-pi*r/2+r^2/4", "[0,2*pi]"),
    ("fourier_series", "pd", "r^2-r+1/6", "[0,0.8]"),
    ("fourier_series", "pd", "cosh(r-1/2)", "[0,1]"),
    ("fourier_series", "pd", "2-r", "ball(R^3)"),
    ("fourier_series", "cpd", "-r*(1-r)", "[0,1]"),
    ("power_law", "pd", "1-r^1.5", "[0,0.7]"),
    ("power_law", "pd", "0.6-sqrt(r)", "[0,1]"),
    ("power_law", "pd", "pi/2-r", "ball(R^2)"),
]
REFUSED = [
    ("markov", "pd", "min(x,y)-x*y", "[0,1.01]", "v changes sign"),
    ("markov", "pd", "min(x,y)*(1-max(x,y))", "[-0.01,1]", "u changes sign"),
    ("markov", "pd", "max(x,y)/min(x,y)", "(0,inf)", "the ratio falls"),
    ("markov", "pd", "min(x,y)*max(x,y)^2", "[1,2]", "the ratio falls"),
    ("markov", "pd", "sin(min(x,y))*sin(4-max(x,y))", "[0,4]", "past the first eigenvalue"),
    ("markov", "pd", "min(x,y)*y", "[0,1]", "not symmetric"),
    ("markov", "pd", "min(x^2,y^2)*exp(-max(x,y))", "[-1,1]", "the feature is not monotone"),
    ("spline", "pd", "1-2.000001*r", "[0,1]", "the constant is too small"),
    ("spline", "pd", "min(x,y)-x*y-3.01*x*y*(1-x)*(1-y)", "[0,1]", "too much is taken away"),
    ("spline", "pd", "min(x,y)-0.000001*x*y", "[0,inf)", "no projection on a half-line"),
    ("spline", "pd", "min(x,y)", "[-0.01,1]", "negative at the end"),
    ("spline", "pd", "min(x,y)+x+y", "[0,1]", "0 at the end, but its row is not"),
    ("spline", "cpd", "max(x,y)", "[0,1]", "negative noise"),
    ("spline", "cpd", "r^3-1.49*r^2", "[0,1]", "the quadratic term is too small"),
    ("spline", "cpd", "r^3", "[0,inf)", "CPD of order two only"),
    ("fourier_series", "pd", "r^2-r+0.1666", "[0,1]", "the mean is negative"),
    ("fourier_series", "cpd", "-r*(1-r)", "[0,1.01]", "the interval is too long"),
    (
        "fourier_series",
        "cpd",
        "-r-cos(2*pi*r)",
        "[0,1]",
        "one coefficient is negative, at a pole of the general formula",
    ),
    ("fourier_series", "cpd", "sin(x-y)^2", "[1,2]", "an odd coefficient is negative, at a pole"),
    ("fourier_series", "pd", "1.99-r", "ball(R^3)", "the constant is too small"),
    ("fourier_series", "pd", "1-2*r", "R", "unbounded"),
    ("power_law", "pd", "0.599-sqrt(r)", "[0,1]", "the constant is too small"),
    ("power_law", "pd", "1.57-r", "ball(R^2)", "the constant is too small"),
    ("power_law", "pd", "100-r^2", "[0,1]", "the power is too high"),
    ("power_law", "pd", "100+sqrt(r)", "[0,1]", "the wrong sign"),
    ("power_law", "pd", "100-r", "ball(R^d)", "not in every dimension"),
    ("power_law", "pd", "100-r", "R", "unbounded"),
]


@pytest.mark.parametrize(("key", "claim", "formula", "domain"), PROVED)
def test_a_rule_proves_what_its_theorem_covers(key, claim, formula, domain):
    assert applies(key, written_out(formula, domain), claim)


@pytest.mark.parametrize(("key", "claim", "formula", "domain", "fault"), REFUSED)
def test_a_rule_refuses_when_a_hypothesis_fails(key, claim, formula, domain, fault):
    assert not applies(key, written_out(formula, domain), claim), fault


@pytest.mark.parametrize("power", [0.5, 1, 1.5])
def test_the_constant_of_the_power_law_is_the_least_that_works(power):
    points = np.cos(np.linspace(0, np.pi, 400))
    distances = np.abs(points[:, None] - points) ** power
    least = 1 / np.linalg.solve(distances, np.ones(400)).sum()
    assert applies("power_law", written_out(f"{least * 1.002:.6f}-r^{power}", "[-1,1]"), "pd")
    assert not applies("power_law", written_out(f"{least * 0.9999:.6f}-r^{power}", "[-1,1]"), "pd")
