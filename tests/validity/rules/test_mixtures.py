"""Each row is a rule, a claim, a formula and a domain. A refused row also says what is wrong."""

import re

import pytest
import sympy as sp

from kalgebra.kernels.build import kernel
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import parameter
from kalgebra.symbolic.parser import parse_expression
from kalgebra.validity.claims import Claim, t
from kalgebra.validity.prove import applies
from kalgebra.validity.rules.mixtures import hyperbolic_product

SHORT = {"r": "norm(x-y)", "h": "(x[0]-y[0])", "u": "(x[1]-y[1])"}


def written_out(formula, domain):
    return kernel(re.sub(r"\b[rhu]\b", lambda name: SHORT[name.group()], formula), domain)


PROVED = [
    ("varying_scale", "pd", "exp(-h^2/(1+abs(u)))/sqrt(1+abs(u))", "R^2"),
    ("varying_scale", "pd", "exp(-sqrt(h^2+(x[2]-y[2])^2)/(1+abs(u)^1.5)^0.3)/(1+abs(u)^1.5)", "R^3"),
    ("varying_scale", "pd", "sqrt(2*x*y/(x^2+y^2))*exp(-(x-y)^2/(x^2+y^2))", "(0,inf)"),
    ("varying_scale", "pd", "exp(-r^2/(2+dot(x,x)+dot(y,y)))/(2+dot(x,x)+dot(y,y))^(d/2)", "R^d"),
    ("poisson_kernel", "pd", "(1+u^2)/((1+u^2)^2+h^2)", "R^2"),
    ("poisson_kernel", "pd", "(1+abs(u))/((1+abs(u))^2+h^2+(x[2]-y[2])^2)^1.5", "R^3"),
]
REFUSED = [
    ("varying_scale", "pd", "exp(-h^2/(1+abs(u)))/(1+abs(u))^0.49", "R^2", "the power is too low"),
    (
        "varying_scale",
        "pd",
        "exp(-(h^2+(x[2]-y[2])^2)/(1+u^2))/sqrt(1+u^2)",
        "R^3",
        "the power is too low for the plane",
    ),
    ("varying_scale", "pd", "exp(-h^2/(1+u^4))/sqrt(1+u^4)", "R^2", "the width is not CND"),
    ("varying_scale", "pd", "exp(-h^4/(1+u^2)^2)/sqrt(1+u^2)", "R^2", "the profile is not completely monotone"),
    ("varying_scale", "pd", "exp(-h^2*(1+u^2))/(1+u^2)", "R^2", "the width is inverted"),
    ("varying_scale", "pd", "(x+y-1)*exp(-(x-y)^2/(x^2+y^2))/sqrt(x^2+y^2)", "(0,inf)", "the other factor is not PD"),
    ("poisson_kernel", "pd", "(1+u^2)^2/((1+u^2)^2+h^2)", "R^2", "the numerator's power is too high"),
    ("poisson_kernel", "pd", "(1+u^2)/((1+u^2)^2+h^2+(x[2]-y[2])^2)", "R^3", "one dimension too many"),
    ("poisson_kernel", "pd", "(1+u^4)/((1+u^4)^2+h^2)", "R^2", "the width is not CND"),
]


@pytest.mark.parametrize(("key", "claim", "formula", "domain"), PROVED)
def test_a_rule_proves_what_its_theorem_covers(key, claim, formula, domain):
    assert applies(key, written_out(formula, domain), claim)


@pytest.mark.parametrize(("key", "claim", "formula", "domain", "fault"), REFUSED)
def test_a_rule_refuses_when_a_hypothesis_fails(key, claim, formula, domain, fault):
    assert not applies(key, written_out(formula, domain), claim), fault


@pytest.mark.parametrize(
    ("formula", "monotone"),
    [
        ("1/cosh(z)", True),
        ("z/sinh(z)", True),
        ("tanh(z)/z", True),
        ("1-tanh(z)^2", True),
        ("cosh(z/2)/cosh(z)", True),
        ("z*cosh(z/2)/sinh(z)", True),
        ("1/(cosh(z)-0.5)", True),
        ("exp(z)/(1+exp(z))^2", True),
        ("1/sqrt(cosh(z))", True),
        ("cosh(z)", False),
        ("-1/cosh(z)", False),
        ("tanh(z)", False),
        ("z^2/sinh(z)", False),
        ("z*cosh(0.6*z)/sinh(z)", False),
        ("cosh(z)/cosh(z/2)^2", False),
        ("1/(cosh(z)+1.1)", False),
        ("exp(z/2)/cosh(z)", False),
        ("(cosh(z/2)+0.5)/cosh(z)", False),
        ("1/(exp(z)+2*exp(-z))", False),
    ],
)
def test_products_over_imaginary_zeros(formula, monotone):
    profile = parse_expression(formula).xreplace({parameter("z"): sp.sqrt(t)})
    goal = Claim("pd", sp.S.One, Domain()).monotone(profile)
    steps = hyperbolic_product(goal)
    assert any(all(goal.holds(c.expr, c.relation) for c in step.conditions) for step in steps) == monotone
