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
    ("askey", "pd", "max(0,1-r)", "R"),
    ("askey", "pd", "max(0,1-r)^1.5", "R^2"),
    ("askey", "pd", "max(0,1-r/pi)^2", "R^3"),
    ("askey", "pd", "(1-r)^2*step(1-r)", "R^3"),
    ("askey", "pd", "(1-r)^2", "[0,0.5]^3"),
    ("askey", "pd", "max(0,1-r)^((d+1)/2)", "R^d"),
    ("askey", "pd", "max(0,1-norm1(x-y))^3", "R^2"),
    ("askey", "pd", "max(0,1-sqrt(h^2+4*u^2))^1.5", "R^2"),
    ("askey", "pd", "max(0,1-r)^2", "sphere(R^3)"),
    ("montee", "pd", "max(0,1-r)^4*(4*r+1)", "R^3"),
    ("montee", "pd", "max(0,1-r)^8*(32*r^3+25*r^2+8*r+1)", "R^3"),
    ("montee", "pd", "max(0,1-r/2)^3.5*(1+1.75*r)", "R^2"),
    ("polya", "pd", "1-tanh(r)", "R"),
    ("polya", "pd", "max(1-r,0.5-r/4,0)", "R"),
    ("polya", "pd", "max(0,exp(-r)-0.5)", "R"),
    ("polya", "cpd", "-min(r,1)", "R"),
    ("polya", "cpd", "r^2-2*r", "[0,1]"),
    ("euclid_hat", "pd", "1-1.5*m+0.5*m^3", "R^3"),
    ("euclid_hat", "pd", "2/pi*(acos(m)-m*sqrt(1-m^2))", "R^2"),
    ("euclid_hat", "pd", "1-15/8*m+5/4*m^3-3/8*m^5", "R^5"),
    ("euclid_hat", "pd", "max(0,1-r^0.5)^2", "R^3"),
    ("euclid_hat", "pd", "max(0,1-r)^5*(1+4*r)", "R^3"),
    ("euclid_hat", "pd", "2*m^4*log(m)-7/2*m^4+16/3*m^3-2*m^2+1/6", "R^3"),
    ("euclid_hat", "cpd", "-1.5*m+0.5*m^3", "R^2"),
]
REFUSED = [
    ("askey", "pd", "max(0,1-r)^0.99", "R", "the power is too low"),
    ("askey", "pd", "max(0,1-r)", "R^2", "valid on the line only"),
    ("askey", "pd", "max(0,1-r)^1.49", "R^2", "the power is too low"),
    ("askey", "pd", "max(0,1-r)^9", "R^d", "not in every dimension"),
    ("askey", "pd", "max(0,1-norm1(x-y))^2.9", "R^2", "valid for the Euclidean norm only"),
    ("askey", "pd", "max(0,1-r^2)^4", "R", "not a power of 1 - r"),
    ("askey", "pd", "max(0,1-r)^2-max(0,1-r)^3", "R", "a negative weight"),
    ("askey", "pd", "(1-r)^2", "[0,2]", "the profile is not cut off"),
    ("askey", "pd", "(2-r)^2*step(1-r)", "R", "a jump"),
    ("askey", "pd", "max(0,1-r)^2+step(1-r)*step(r-1)", "R", "another value at one distance"),
    ("askey", "pd", "max(0,1-r)-0.001", "R", "a negative constant"),
    ("montee", "pd", "max(0,1-r)^4*(4*r+1)", "R^4", "one dimension too many"),
    ("montee", "pd", "max(0,1-r)^3*(3*r+1)", "R^2", "one dimension too many"),
    ("montee", "pd", "max(0,1-r)^4*(4.001*r+1)", "R", "the profile rises from 0"),
    ("montee", "pd", "max(0,1-norm1(x-y))^6*(6*norm1(x-y)+1)", "R^2", "the norm is not Euclidean"),
    ("polya", "pd", "-min(r,1)", "R", "negative far out"),
    ("polya", "pd", "max(0,min(1-r/2,1.5-r))", "R", "a concave corner"),
    ("polya", "pd", "1/(1+r^4)", "R", "not convex"),
    ("polya", "cpd", "r^2-2*r", "[0,3]", "it rises again"),
    ("polya", "pd", "exp(-r)*step(1-r)", "R", "a jump"),
    ("polya", "pd", "max(0,1-r)", "R^2", "valid on the line only"),
    ("euclid_hat", "pd", "1-1.5*m+0.5*m^3", "R^4", "one dimension too many"),
    ("euclid_hat", "pd", "2/pi*(acos(m)-m*sqrt(1-m^2))", "R^3", "one dimension too many"),
    ("euclid_hat", "pd", "1-2/pi*(acos(m)-m*sqrt(1-m^2))", "R^2", "the hat is upside down"),
    ("euclid_hat", "pd", "-1.5*m+0.5*m^3", "R^2", "negative far out"),
    ("euclid_hat", "cpd", "-min(r,1)", "R^2", "the slope jumps"),
    ("euclid_hat", "pd", "max(0,1-r^2)^4", "R", "smooth at 0 and of compact support"),
    ("euclid_hat", "pd", "exp(-r^2.001)", "R", "too flat at 0"),
    ("euclid_hat", "cpd", "r^3", "R", "it rises"),
    ("euclid_hat", "cpd", "-r^2.5", "R", "it falls too fast"),
]


@pytest.mark.parametrize(("key", "claim", "formula", "domain"), PROVED)
def test_a_rule_proves_what_its_theorem_covers(key, claim, formula, domain):
    assert applies(key, written_out(formula, domain), claim)


@pytest.mark.parametrize(("key", "claim", "formula", "domain", "fault"), REFUSED)
def test_a_rule_refuses_when_a_hypothesis_fails(key, claim, formula, domain, fault):
    assert not applies(key, written_out(formula, domain), claim), fault


@pytest.mark.parametrize(
    ("formula", "domain", "name", "expected"),
    [
        ("max(0,1-r)^nu", "R^3", "nu", sp.Interval(2, sp.oo)),
        ("max(0,1-r)^nu*(1+nu*r)", "R^3", "nu", sp.Interval(4, sp.oo)),
    ],
)
def test_free_parameters_get_the_exact_range(formula, domain, name, expected):
    assert proved_set(written_out(formula, domain), "pd", parameter(name)) == expected
