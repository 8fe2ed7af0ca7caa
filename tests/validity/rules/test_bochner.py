"""Each row is a rule, a claim, a formula and a domain. A refused row also says what is wrong."""

import re

import pytest
import sympy as sp

from kalgebra.kernels.build import kernel
from kalgebra.symbolic.nodes import parameter
from kalgebra.validity.prove import applies, proved_set

SHORT = {"r": "norm(x-y)", "m": "min(norm(x-y),1)", "h": "(x[0]-y[0])", "u": "(x[1]-y[1])"}


def written_out(formula, domain):
    return kernel(re.sub(r"\b[rmhu]\b", lambda name: SHORT[name.group()], formula), domain)


PROVED = [
    ("bochner", "pd", "(1-r^2)*exp(-r^2/2)", "R"),
    ("bochner", "pd", "(1-r^2/8)*exp(-r^2/2)", "R^8"),
    ("bochner", "pd", "(1-r^2/d)*exp(-r^2/2)", "R^d"),
    ("bochner", "pd", "2*exp(-2*r^2)-exp(-r^2)", "R^2"),
    ("bochner", "pd", "exp(-r^2)*cos(1.414*r)", "R^3"),
    ("bochner", "pd", "exp(-r)-0.1*exp(-r^2)", "R^2"),
    ("bochner", "pd", "2*exp(-r)-exp(-2*r)", "R^d"),
    ("bochner", "pd", "4*exp(-2*r)-exp(-r)", "R^2"),
    ("bochner", "pd", "(1-r/2)*exp(-r)", "R^2"),
    ("bochner", "pd", "(1+1.732*r)*exp(-sqrt(3)*r)", "R^d"),
    ("bochner", "pd", "(1+r)*exp(-r)*cos(r/4)", "R^3"),
    ("bochner", "cpd", "1-r-exp(-r)", "R^2"),
    ("bochner", "cpd", "(1-r)*exp(-r)-7", "R"),
    ("damped_wave", "pd", "exp(-r)*cos(r)", "R^2"),
    ("damped_wave", "pd", "exp(-sqrt(3)*r)*cos(r)", "R^3"),
    ("damped_wave", "pd", "exp(-r)*(cos(2*r)+sin(2*r)/2)", "R"),
    ("damped_wave", "pd", "exp(-r/sqrt(2))*sin(r/sqrt(2)+pi/4)", "R^3"),
    ("rational_spectrum", "pd", "(1-r^2)/(1+r^2)^2", "R"),
    ("rational_spectrum", "pd", "(1-r^2/3)/(1+r^2)^3", "R^3"),
    ("bessel", "pd", "sin(r)/r", "R^3"),
    ("bessel", "pd", "besselj(0,2*r)", "R^2"),
    ("bessel", "pd", "(besselj(1,r)/r)^2", "R^4"),
    ("bessel", "pd", "exp(-r)*besselj(1.5,r)/r^1.5", "R^5"),
    ("bessel", "pd", "besselj(0,sqrt(2*h^2+2*h*u+u^2))", "R^2"),
    ("bessel", "pd", "sinc(sqrt(h^2+4*u^2))", "R^9"),
    ("band_limited", "pd", "(1-cos(r))/r^2", "R^5"),
    ("band_limited", "pd", "3*(sin(r)-r*cos(r))/r^3", "R^5"),
    ("band_limited", "pd", "2*sinc(2*r)-sinc(r)", "R"),
    ("compact_spectrum", "pd", "1-7*m^2+35/4*m^3-7/2*m^5+3/4*m^7", "R^2"),
    ("compact_spectrum", "pd", "(1-m)*cos(pi*m)+sin(pi*m)/pi", "R"),
    ("compact_spectrum", "pd", "max(0,2-r)^3-4*max(0,1-r)^3", "R"),
    ("compact_spectrum", "pd", "max(0,1-r)^5*(8+40*r+48*r^2+25*r^3+5*r^4)", "R^5"),
    (
        "compact_spectrum",
        "pd",
        "step(1-r)*(1-5/3*r^2+5/8*r^3+r^4/2-r^5/4)+(1-step(1-r))*step(2-r)*(4-5*r+5/3*r^2+5/8*r^3-r^4/2+r^5/12-2/(3*max(r,1)))",
        "R^3",
    ),
]
REFUSED = [
    ("bochner", "pd", "(1-r^2)*exp(-r^2/2)", "R^2", "valid on the line only"),
    ("bochner", "pd", "(1-r^2/8)*exp(-r^2/2)", "R^9", "one dimension too many"),
    ("bochner", "pd", "(1-r^2/8)*exp(-r^2/2)", "R^d", "not in every dimension"),
    ("bochner", "pd", "exp(-r^2)*cos(1.415*r)", "R^3", "the density dips at 0"),
    ("bochner", "pd", "exp(-r^2)-0.000000001*exp(-1.2*r^2)", "R", "the density is negative far out"),
    ("bochner", "pd", "(1+1.733*r)*exp(-sqrt(3)*r)", "R", "the profile rises from 0"),
    ("bochner", "pd", "(1+r+0.3334*r^2)*exp(-r)", "R^d", "the density is negative far out"),
    ("bochner", "pd", "exp(r)", "[0,1]", "a growing exponential has no transform"),
    ("bochner", "pd", "(1-r)*exp(-r)-0.001", "R", "a negative atom"),
    ("bochner", "pd", "1-r-exp(-r)", "R^2", "the distance is only CPD"),
    ("bochner", "cpd", "r+exp(-r)", "R", "the distance has the wrong sign"),
    ("bochner", "cpd", "(1-r)*exp(-r^2)", "R", "odd powers times a Gaussian are not covered"),
    ("bochner", "pd", "(1+norm1(x-y))*exp(-norm1(x-y))", "R^2", "the norm is not Euclidean"),
    ("bochner", "pd", "(1+x-y)*exp(-(x-y)^2)", "R", "not symmetric"),
    ("bochner", "pd", "sign(x-y)^2*exp(-r)", "R", "0 on the diagonal"),
    ("bochner", "pd", "(1-(h^2-u^2)/2)*exp(-(h^2-u^2)/2)", "R^2", "an indefinite form is no distance"),
    ("damped_wave", "pd", "exp(-r)*cos(1.001*r)", "R^2", "too fast for the plane"),
    ("damped_wave", "pd", "exp(-1.73*r)*cos(r)", "R^3", "too fast for space"),
    ("damped_wave", "pd", "exp(-r)*cos(100*r)", "R^4", "the phase goes once round"),
    ("damped_wave", "pd", "exp(-r)*(cos(2*r)+0.501*sin(2*r))", "R", "the profile rises from 0"),
    ("damped_wave", "pd", "exp(r)*cos(r)", "R", "not damped"),
    ("damped_wave", "pd", "exp(-r)*cos(r/100)", "R^d", "not in every dimension"),
    ("rational_spectrum", "pd", "(1-r^2)/(1+r^2)^2", "R^2", "valid on the line only"),
    ("rational_spectrum", "pd", "(1-1.001*r^2)/(1+r^2)^2", "R", "the density is negative at 0"),
    ("rational_spectrum", "pd", "1/(1+r^4)", "R", "complex poles"),
    ("rational_spectrum", "pd", "1/(4-r^2)", "[0,1]", "real poles"),
    ("rational_spectrum", "pd", "r^2+1/(1+r^2)", "R", "a polynomial part"),
    ("bessel", "pd", "sinc(r)", "R^4", "one dimension too many"),
    ("bessel", "pd", "besselj(0,2*r)", "R^3", "one dimension too many"),
    ("bessel", "pd", "besselj(0,r)", "R^d", "not in every dimension"),
    ("bessel", "pd", "besselj(2,r)/r", "R", "the wrong power of r"),
    ("bessel", "pd", "-sin(r)/r", "R", "the wrong sign"),
    ("bessel", "pd", "sinc(r^2)", "R", "not linear in r"),
    ("bessel", "pd", "sinc(r)*(1+r^2)", "R", "the other factor is not PD"),
    ("band_limited", "pd", "(1-cos(r))/r^2", "R^6", "a triangle is no projection from R^6"),
    ("band_limited", "pd", "3*(sin(r)-r*cos(r))/r^3", "R^6", "one dimension too many"),
    ("band_limited", "pd", "2*sinc(2*r)-sinc(r)", "R^2", "the density jumps up"),
    ("band_limited", "pd", "2*sinc(2*r)-1.001*sinc(r)", "R", "the density is negative"),
    ("band_limited", "pd", "(1-cos(r))/r", "R", "not even"),
    ("compact_spectrum", "pd", "1-7*m^2+35/4*m^3-7/2*m^5+3/4*m^7", "R^4", "one dimension too many"),
    ("compact_spectrum", "pd", "max(0,2-r)^3-4.001*max(0,1-r)^3", "R", "no longer a square"),
    ("compact_spectrum", "pd", "max(0,1-r^2)", "R", "the density oscillates"),
    ("compact_spectrum", "pd", "(1+cos(pi*m))/2", "R", "the density oscillates"),
    ("compact_spectrum", "pd", "max(0,1-r)-0.001", "R", "a negative atom"),
    ("compact_spectrum", "pd", "step(1-r)", "R", "a jump"),
]


@pytest.mark.parametrize(("key", "claim", "formula", "domain"), PROVED)
def test_a_rule_proves_what_its_theorem_covers(key, claim, formula, domain):
    assert applies(key, written_out(formula, domain), claim)


@pytest.mark.parametrize(("key", "claim", "formula", "domain", "fault"), REFUSED)
def test_a_rule_refuses_when_a_hypothesis_fails(key, claim, formula, domain, fault):
    assert not applies(key, written_out(formula, domain), claim), fault


@pytest.mark.parametrize(
    ("formula", "domain", "name", "expected"),
    [("(1-a*r^2)*exp(-r^2)", "R^2", "a", sp.Interval(0, 1)), ("exp(-r)*cos(b*r)", "R^2", "b", sp.Interval(-1, 1))],
)
def test_free_parameters_get_the_exact_range(formula, domain, name, expected):
    assert proved_set(written_out(formula, domain), "pd", parameter(name)) == expected
