import numpy as np
import pytest
import sympy as sp

import kalgebra as ka
from kalgebra.symbolic.monomials import Budget, constant, multiply, power
from kalgebra.symbolic.nodes import swap, x, y
from kalgebra.symbolic.separable import separate
from kalgebra.symbolic.separator import NotSeparable


def separated(formula, domain):
    k = ka.kernel(formula, domain)
    return k, separate(k.bound, k.domain, Budget(1e6))


@pytest.mark.parametrize(
    ("formula", "domain", "size"),
    [
        ("(x-y)^3", "R", 4),
        ("sin(x-2*y+1)", "R", 4),
        ("cosh(x+y) - exp(x+y)/2", "R", 2),
        ("cos(x-y)^2 + 1", "R", 3),
        ("cos(2*x)*cos(2*y) + cos(x)^2*sin(y)^2 + 1", "R", 2),
        ("tan(x)^2*tan(y)^2 + 1/(cos(x)*cos(y))^2 + 1", "(0,1)", 2),
        ("1/(1+x+y+x*y) + x*y/((1+x)*(1+y)) + 1", "(0,1)", 2),
        ("sqrt(x*y)^3 + sqrt(4*x^3*y^3)", "(0,1)", 1),
        ("sqrt((x-x^2)*(y-y^2)) + sqrt(x)*sqrt(1-x)*sqrt(y)*sqrt(1-y)", "(0,1)", 1),
        ("log(x*y) + log(2*x)*log(y^2)", "(0,1)", 2),
        ("asin(x)*asin(y) + acos(x)*acos(y) + 1", "(0,1)", 2),
        ("2^(x+y) + 4^((x+y)/2)", "R", 1),
        ("(1-(x*y)^3)/(1-x*y)", "(0,1)", 3),
        ("abs(x*y) + x*y", "(0,1)", 1),
        ("abs(x*y) + x*y", "R", 2),
    ],
)
def test_identity_and_independence(formula, domain, size):
    k, found = separated(formula, domain)
    assert len({*found.matrix, *(j for row in found.matrix.values() for j in row)}) == size
    total = sum(
        value * found.function(i) * swap(found.function(j))
        for i, row in found.matrix.items()
        for j, value in row.items()
    )
    assert float(total.subs({x[0]: 0.3, y[0]: 0.8})) == pytest.approx(float(k.bound.subs({x: 0.3, y: 0.8})), rel=1e-12)


@pytest.mark.parametrize(
    "formula", ["exp(x*y)", "abs(x-y)", "abs(1+x*y)", "1/(2+x*y)", "sin(abs(x-y))", "min(x,y)", "(x+1)^y"]
)
def test_what_does_not_separate_is_refused(formula):
    with pytest.raises(NotSeparable):
        separated(formula, "(0,1)")


def test_symmetry_is_judged_on_the_domain():
    assert not separated("x[0]^2 - y[0]^2 + x[1]^2 - y[1]^2", "R^2")[1].is_symmetric
    assert separated("x[0]^2 - y[0]^2 + x[1]^2 - y[1]^2", "sphere(R^2)")[1].is_symmetric


@pytest.mark.parametrize("seed", range(10))
def test_a_power_is_a_repeated_product(seed):
    rng = np.random.default_rng(seed)
    exponents = rng.integers(0, 3, (4, 3)).tolist()
    base = {tuple((i, e) for i, e in enumerate(row) if e): sp.Integer(rng.choice([-2, -1, 1, 3])) for row in exponents}
    assert power(base, 5, Budget(1e6)) == multiply([base] * 5, Budget(1e6))
    assert power(base, 0, Budget(1e6)) == constant(sp.S.One)
