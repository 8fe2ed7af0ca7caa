from fractions import Fraction

import mpmath
import pytest
from flint import arb, fmpq

import kalgebra as ka
from kalgebra.numeric.balls import enclose
from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.refute.certify import ball_kernel

F = Fraction


def value(formula, first, second, domain=None):
    with working_precision(200):
        return ball_kernel(ka.kernel(formula, domain)).value(first, second)


@pytest.mark.parametrize(
    ("formula", "reference"),
    [
        ("exp(-norm(x-y)^2.1)", lambda: mpmath.exp(-(mpmath.mpf(10) ** mpmath.mpf("1.05")))),
        ("log(sum(x^2))*erf(norm1(y))", lambda: mpmath.log(5) * mpmath.erf(3)),
        (
            "besselj(0, norm(x-y)) + besselk(1.5, x[1])",
            lambda: mpmath.besselj(0, 10 ** mpmath.mpf(0.5)) + mpmath.besselk(1.5, 2),
        ),
        ("prod(atan(x*y))*pi^d", lambda: mpmath.atan(2) * mpmath.atan(-2) * mpmath.pi**2),
        (
            "acos(dot(x,y)/7 + 1/3) + Gamma(x[1]/3)",
            lambda: mpmath.acos(mpmath.mpf(1) / 3) + mpmath.gamma(mpmath.mpf(2) / 3),
        ),
        ("sum(min(x, y)/norm(x))*e", lambda: mpmath.mpf(0)),
    ],
)
def test_values_agree_with_mpmath(formula, reference):
    ball = value(formula, (1, 2), (2, -1))
    with mpmath.workdps(70), working_precision(256):
        assert abs(ball - arb(str(reference()))) < 1e-50


@pytest.mark.parametrize(
    ("formula", "exact"),
    [
        ("(1 + dot(x,y))^3", fmpq(8)),
        ("norm(x)", fmpq(1)),
        ("max(0, 1 - norm1(x)/2)^2", fmpq(9, 100)),
        ("1/sqrt(4*dot(x,y))", fmpq(1, 2)),
        ("sqrt(2*x[0])*sqrt(y[0]/2)", fmpq(3, 5)),
    ],
)
def test_rational_values_stay_exact(formula, exact):
    point = (F(3, 5), F(4, 5))
    result = enclose(ka.kernel(formula).bound, point, point)
    assert isinstance(result, fmpq)
    assert result == exact


def test_the_edge_of_a_functions_domain_is_reached():
    assert value("acos(dot(x,y))", (F(3, 5), F(4, 5)), (F(3, 5), F(4, 5)), "sphere(R^2)") == 0
    assert value("acos(dot(x,y)/(norm(x)*norm(y)))", (1, 1), (2, 2), "(0,inf)^2") == 0
    assert abs(value("sqrt(1 + cos(pi*(x-y)))", (1,), (0,))) < 1e-25
    assert abs(value("acos(-cos(pi*(x-y)))", (1,), (0,))) < 1e-25


@pytest.mark.parametrize(
    ("formula", "point"),
    [
        ("sqrt(x)*sqrt(y)", -1),
        ("sqrt(x)^2*sqrt(y)^2", -1),
        ("1/(x*y)", 0),
        ("log(x*y)", 0),
        ("asin(x*y)", 2),
        ("(x + y)^1.5", -1),
        ("x*y*exp(-exp(log(x - 1)))", 0),
        ("tan(pi*x*y/2)", 1),
        ("max(0, log(x + y))", -1),
        ("sqrt(cos(pi*x*y) + 1 - 1e-100)", 1),
    ],
)
def test_no_value_where_the_formula_is_not_provably_defined(formula, point):
    assert not value(formula, (point,), (point,), "R").is_finite()


def test_a_removable_singularity_takes_its_limit():
    assert value("sin(norm(x-y))/norm(x-y)", (1, 2), (1, 2)) == 1
    assert value("sum(2*x*y/(x+y))", (0, 3), (0, 3), "[0,inf)^d") == 3


def test_a_whole_power_of_a_ball_around_zero_is_finite():
    assert abs(value("sin(pi*x*y)^3", (1,), (1,))) < 1e-100


def test_a_kernel_on_some_columns_ignores_the_others():
    k = ka.kernel("sum(sqrt(x*y))", "[0,inf)^2").on([0, 2])
    with working_precision(64):
        assert ball_kernel(k).value((1, -1, 4), (4, 1, 9)) == 8


def test_a_parameter_needs_a_value():
    with pytest.raises(ka.ParameterError, match="a has no value"):
        enclose(ka.kernel("a*x*y").bound, (1,), (1,))
