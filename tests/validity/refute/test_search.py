"""Each witness is checked again with mpmath, through SymPy's own evaluation of the formula."""

import mpmath
import pytest
import sympy as sp

import kalgebra as ka
from kalgebra.symbolic.nodes import in_coordinates, x, y
from kalgebra.validity.refute.search import refute


def independent_form(k, witness):
    dim = len(witness.points[0])
    names = {point[i]: sp.Dummy() for point in (x, y) for i in range(dim)}
    entry = sp.lambdify(list(names.values()), in_coordinates(k.bound, dim).xreplace(names), "mpmath")
    digits = max(len(str(t)) for t in (*witness.coefficients, *sum(witness.points, ())))
    with mpmath.workdps(40 + 4 * digits):
        rows = [
            (mpmath.mpf(c.numerator), [mpmath.mpf(t.numerator) / t.denominator for t in point])
            for c, point in zip(witness.coefficients, witness.points, strict=True)
        ]
        return mpmath.fsum(a * b * entry(*p, *q) for a, p in rows for b, q in rows).real


NEITHER = [
    ("cos(x+y)", "R", 2),
    ("abs(1 + x*y)", "R", 4),
    ("exp(-2*sin(pi*norm(x-y))^2)", "R^2", 3),
    ("(1 + sqrt(3)*norm1(x-y))*exp(-sqrt(3)*norm1(x-y))", "R^2", 4),
    ("1/(1 + exp(norm(x-y)^2))", "R^d", 9),
    ("exp(-norm1(x-y)^1.000001)", "R^2", 9),
    ("exp(-abs(x-y)^2.0000000000000004)", "R", 12),
    ("exp(-(x-y)^2) - 1e-9*exp(-2*(x-y)^2)", "R", 40),
    ("exp(-norm(x-y)) - 1e-6*exp(-norm(x-y)^0.5)", "R^d", 2),
    ("exp(-1e12*abs(x-y)^2.001)", "[5,6]", 8),
    ("exp(-(x-y)^2) - 1.1*exp(-100*(x-37)^2 - 100*(y-37)^2)", "R", 2),
    ("min(x,y)*(1 - max(x,y))", "[0,1.000001]", 2),
    ("1/(x+y) - 1e-6/(x+y)^2", "(0,inf)", 2),
    ("(1 + x*y)^12.5", "[0,1]", 16),
    ("dot(x,y)^2 - 0.125001*dot(x,x)*dot(y,y)", "R^d", 12),
    ("(1 + dot(x,y))^3 - 6.001*prod(x*y)", "R^3", 20),
    ("exp(-abs(x[0]-y[0]))*exp(-abs(x[6]-y[6])^2.000001)", "R^7", 8),
    ("sum(min(x,y))^1.5", "[0,inf)^d", 8),
    ("max(0, dot(x,y))", "sphere(R^3)", 4),
    ("exp(-5*acos(dot(x,y))^1.5)", "sphere(R^3)", 6),
    ("1 - norm(x-y)^2.01", "ball(R^3)", 3),
    ("max(0, 1 - norm(x-y))", "R^2", 30),
    ("max(0, 1 - norm(x-y))^1.25", "R^3", 90),
    ("max(0, 1 - abs(x-y))^0.997", "R", 90),
    ("besselj(0, norm(x-y))", "R^3", 13),
]


@pytest.mark.parametrize(("formula", "domain", "most"), NEITHER)
def test_it_finds_a_small_true_witness_against_cpd(formula, domain, most):
    k = ka.kernel(formula, domain)
    witness = refute(k, "cpd")
    assert len(witness.points) <= most
    assert sum(witness.coefficients) == 0
    assert all(c.denominator == 1 for c in witness.coefficients)
    assert all(map(k.domain.contains, witness.points))
    form = independent_form(k, witness)
    assert form < 0
    assert abs(witness.value / form - 1) < 1e-5


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("1e12*(exp(-norm(x-y)^2/1e12) - 1) + 1e12", "R^d"),
        ("exp(2*(x+1e6)*(y+1e6) - (x+1e6)^2 - (y+1e6)^2)", "R"),
        ("(1 + dot(x,y))^2", "sphere(R^2)"),
        ("1 - 2*abs(x-y)", "[0,1]"),
        ("sqrt(x)*sqrt(y)", "R"),
    ],
)
def test_rounding_and_undefined_points_refute_nothing(formula, domain):
    assert refute(ka.kernel(formula, domain), "pd", budget=0.06) is None


def test_every_strategy_runs_to_its_end_on_a_valid_kernel():
    assert refute(ka.kernel("min(x,y) - x*y", "[0,1]"), "pd") is None
    assert refute(ka.kernel("exp(-acos(dot(x,y)))", "sphere(R^2)"), "cpd", budget=0.3) is None


def test_a_larger_budget_goes_further():
    k = ka.kernel("max(0, 1 - abs(x-y))^0.9997")
    assert refute(k, "pd", budget=0.005) is None
    assert refute(k, "pd").value < 0


def test_a_kernel_that_fails_only_in_high_dimension():
    witness = refute(ka.kernel("dot(x,y)^2 - 0.02*dot(x,x)*dot(y,y)"), "pd")
    assert len(witness.points[0]) > 50


def test_small_whole_numbers_are_preferred():
    witness = refute(ka.kernel("-norm(x-y)^2.1"), "cpd")
    assert (witness.points, witness.coefficients) == (((0,), (1,), (2,)), (1, -2, 1))


def test_a_slight_asymmetry_is_found():
    witness = refute(ka.kernel("exp(-(x-y)^2) + 1e-60*x*y^2"), "cpd")
    (a,), (b,) = witness.points
    assert a * b * b != b * a * a


def test_free_parameters_take_values_in_their_ranges():
    a = sp.Symbol("a", negative=True)
    assert refute(ka.kernel(a * ka.dot(x, y)), "pd").values["a"] < 0
    assert refute(ka.kernel(-a * ka.dot(x, y)), "pd", budget=0.02) is None
