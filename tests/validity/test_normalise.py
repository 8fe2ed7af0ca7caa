import numpy as np
import pytest

import kalgebra as ka
from kalgebra.validity.algebra import collected, expanded, factored, pulled
from kalgebra.validity.claims import Claim
from kalgebra.validity.normalise import normalise
from kalgebra.validity.refute.sampling import sample

SPELLINGS = [
    ("dot(x,x) - 2*dot(x,y) + dot(y,y)", "norm(x-y)^2", "R^d"),
    ("sum(x^2 - 2*x*y + y^2)", "norm(x-y)^2", "R^d"),
    ("dot(x, x-y) - dot(y, x-y)", "norm(x-y)^2", "R^d"),
    ("-dot(x-y, y-x)", "norm(x-y)^2", "R^d"),
    ("norm(y/2 - x/2)^2", "norm(x-y)^2/4", "R^d"),
    ("1/(1 + 3*x^2 - 6*x*y + 3*y^2)", "1/(1 + 3*(x-y)^2)", "R"),
    ("norm(x-y) + d*x[0]*y[0]", "abs(x-y) + x*y", "R"),
    ("abs(1 + x*y)", "1 + x*y", "[0,1]"),
    ("max(0, 2 - abs(x-y))", "2 - abs(x-y)", "[0,1]"),
    ("min(x,y)*max(x,y)", "x*y", "R"),
    ("sqrt(x*y)", "sqrt(x)*sqrt(y)", "[0,inf)"),
    ("log(x/y)^2", "(log(x) - log(y))^2", "(0,inf)"),
    ("prod(exp(-abs(x-y)))", "exp(-norm1(x-y))", "R^d"),
    ("dot(x,y)/(norm(x)*norm(y))", "dot(x,y)", "sphere(R^3)"),
]
UNCHANGED = [("abs(1 + x*y)", "R"), ("sqrt(x*y)", "(-inf,0)"), ("log(x*y)", "(-inf,0)"), ("x^2 - 3*x*y + y^2", "R")]
OTHERS = [
    ("(x - y)^2/(x + y) - x - y", "(0,inf)"),
    ("sqrt(x)*(x + y)^1.5 - (x + y)^0.5*y + 1/x", "(0,inf)"),
    ("(exp(-x*y) - exp(-2*x*y))*(1 + x + y + x*y)", "R"),
    ("(1 - dot(x,y)^5)/(1 - dot(x,y)) + norm(x+y)^4", "ball(R^3)"),
    ("(x - y)/(sqrt(x) + sqrt(y)) + x*log(x+y) + y*log(x+y)", "(0,inf)"),
]


def normal(k):
    return normalise(k.bound, Claim("pd", k.bound, k.domain))


@pytest.mark.parametrize(("typed", "plain", "domain"), SPELLINGS)
def test_spellings_meet(typed, plain, domain):
    assert normal(ka.kernel(typed, domain)) == ka.kernel(plain, domain).bound


@pytest.mark.parametrize(("formula", "domain"), UNCHANGED)
def test_what_the_domain_does_not_allow_stays(formula, domain):
    k = ka.kernel(formula, domain)
    assert normal(k) == k.bound


@pytest.mark.parametrize(("formula", "domain"), [(row[0], row[-1]) for row in SPELLINGS] + UNCHANGED + OTHERS)
def test_every_rewriting_keeps_the_values(formula, domain):
    k = ka.kernel(formula, domain)
    points = np.array(sample(k.domain, 5, k.domain.dim or 3), dtype=float)
    for form in {normal(k), *(change(k.bound) for change in (expanded, collected, pulled, factored))}:
        np.testing.assert_allclose(ka.kernel(form, k.domain).lambdify()(points), k.lambdify()(points), atol=1e-9)
