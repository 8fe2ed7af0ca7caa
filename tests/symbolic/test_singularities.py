import mpmath as mp
import numpy as np
import pytest
import sympy as sp

import kalgebra as ka
from kalgebra.errors import DomainError
from kalgebra.numeric.evaluator import Evaluator
from kalgebra.symbolic.domains import parse_domain
from kalgebra.symbolic.nodes import as_scalars, parameter, x, y
from kalgebra.symbolic.parser import parse_expression
from kalgebra.symbolic.singularities import Filled, named_forms, remove_singularities


def parsed(text):
    return parse_expression(text.replace("R", "norm(x-y)"))


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("sin(R)/R", "sinc(R)"),
        ("sin(pi*(x-y))/(pi*(x-y))", "sinc(pi*(x-y))"),
        ("sin(2*x-2*y)^2/(y-x)^2", "4*sinc(2*(x-y))^2"),
        ("R*besselk(1, R)", "matern(1, R)"),
        ("abs(x-y)^2*besselk(2, 3*abs(x-y))", "2/9*matern(2, 3*abs(x-y))"),
        ("2*besselj(1, R)/R", "spherical_mean(1, R)"),
        ("R*sin(R)", "R*sin(R)"),
        ("R*besselk(2, R)", "R*besselk(2, R)"),
        ("sin(R)/R^2", "sin(R)/R^2"),
    ],
)
def test_named_forms(typed, named):
    assert named_forms(parsed(typed)) == parsed(named)


@pytest.mark.parametrize(
    ("formula", "domain", "point", "limit"),
    [
        ("R^2*log(R)", "R^d", 1, 0),
        ("R^1.3*besselk(1.3, 2*R)", "R^d", 1, float(mp.gamma(1.3)) / 2),
        ("2^(1-2.7)/Gamma(2.7)*(sqrt(5.4)*R/3)^2.7*besselk(2.7, sqrt(5.4)*R/3)", "R^d", 1, 1),
        ("R*besselk(0, R)", "R^d", 1, 0),
        ("(1-cos(R))/R^2", "R^d", 1, 0.5),
        ("1/R^2 - cos(R)/R^2", "R^d", 1, 0.5),
        ("3*(sin(R)-R*cos(R))/R^3", "R^d", 1, 1),
        ("(1-exp(-2*R))/R", "R^d", 1, 2),
        ("(1-exp(-abs(x-y)))/abs(x-y)", "R", 1, 1),
        ("R/sinh(R)", "R^d", 1, 1),
        ("tanh(x-y)/(x-y)*exp(x*y)", "R", 1, np.e),
        ("sin(5*(x-y))/sin(x-y)", "R", 1, 5),
        ("1-(1+R^(-1.5))^(-0.5)", "R^d", 1, 1),
        ("1-exp(-1/R^2)", "R^d", 1, 1),
        ("(exp(x*y)-1)/(x*y)", "R", 0, 1),
        ("(log(x)-log(y))/(x-y)", "(0,inf)", 2, 0.5),
        ("(x^0.3-y^0.3)/(x-y)", "(0,inf)", 1, 0.3),
        ("sum(2*x*y/(x+y))", "[0,inf)^d", 0, 0),
        ("exp(-sum((x-y)^2/(x+y)))", "[0,inf)^d", 0, 1),
        ("sum(x*log((x+y)/x) + y*log((x+y)/y))", "[0,inf)^d", 0, 0),
        ("sum((x+y)*log(x+y) - x*log(x) - y*log(y))", "[0,inf)^d", 0, 0),
        ("prod(sin(x-y)/(x-y))", "R^d", 1, 1),
    ],
)
def test_a_removable_singularity_takes_its_limit(formula, domain, point, limit):
    expr, domain = parsed(formula), parse_domain(domain)
    assert remove_singularities(expr, domain) != expr
    X = np.array([[float(point)]])
    assert Evaluator(expr, {}, domain).gram(X, X.copy())[0, 0] == pytest.approx(limit, rel=1e-13)


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("1/R", "R^d"),
        ("log(R)", "R^d"),
        ("sin(R)/R^2", "R^d"),
        ("R*besselk(2, R)", "R^d"),
        ("(x-y)/abs(x-y)", "R"),
        ("sin(x-y)/abs(x-y)", "R"),
        ("sin(1/R)", "R^d"),
        ("atan(1/(x-y))", "R"),
        ("(x[0]-y[0])^2/R^2", "R^2"),
        ("norm1(x-y)/R", "R^2"),
        ("dot(x,y)/(norm(x)*norm(y))", "R^2"),
        ("min(x,y)/max(x,y)", "[0,inf)"),
        ("(x-y)*besselk(2, abs(max((x-y)*besselk(1, abs(x-y)), x-y)))", "R"),
        ("sqrt(y)*(1/sqrt(x)-1/sqrt(y))/(x-y)", "[0,inf)"),
        ("x/(x+y)", "[0,inf)"),
        ("R^2*log(R)/norm1(x-y)^3", "R^2"),
    ],
)
def test_a_point_with_no_limit_stays_undefined(formula, domain):
    domain = parse_domain(domain)
    X = np.zeros((1, domain.min_dim))
    with pytest.raises(DomainError, match="undefined"):
        Evaluator(parsed(formula), {}, domain).gram(X, X.copy())


def test_chi_square_has_no_limit_among_signed_points_but_follows_the_convention():
    formula = parsed("2*x*y/(x+y)")
    assert not remove_singularities(formula, parse_domain("R")).has(Filled)
    k = ka.kernel("sum(2*x*y/(x+y))")
    assert k([[0.0, 1.0]], [[0.0, 3.0]])[0, 0] == 1.5
    with pytest.raises(DomainError):
        k([[1.0]], [[-1.0]])


def test_a_limit_that_depends_on_a_parameter_needs_its_value():
    beta, formula = parameter("beta"), parsed("R^beta*log(R)")
    assert remove_singularities(formula, values={beta: 0.5}).has(Filled)
    assert remove_singularities(formula, values={beta: 0}) == formula
    assert remove_singularities(formula) == formula


@pytest.mark.parametrize(
    "formula", ["3*(sin(R)-R*cos(R))/R^3", "(1-cos(50*R))/R^2", "(log(x)-log(y))/(x-y)", "(exp(R)-1-R)/R^2"]
)
def test_no_digits_are_lost_near_the_singularity(formula):
    expr, Y = parsed(formula), 2 + np.logspace(-14, 0, 57)[:, None]
    exact = sp.lambdify((x, y), as_scalars(expr), "mpmath")
    with mp.workdps(80):
        expected = [float(exact(mp.mpf(2), mp.mpf(value))) for value in Y[:, 0]]
    found = Evaluator(expr, {}, parse_domain("(0,inf)")).gram(np.array([[2.0]]), Y)[0]
    np.testing.assert_allclose(found, expected, rtol=1e-11)


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("(1+sqrt(3)*R/a)*exp(-sqrt(3)*R/a)", {"a": 0.7}),
        ("exp(-(R/a)^b)", {"a": 0.7, "b": 1.3}),
        ("exp(-R^b)", {"b": 0.4}),
        ("exp(-sqrt((x[0]-y[0])^2/a^2 + (x[1]-y[1])^2/b^2))", {"a": 0.7, "b": 2.0}),
        ("exp(-norm((x-y)/a))", {"a": 0.7}),
        ("exp(-norm(x/a-y/a))", {"a": 0.7}),
        ("matern(0.3, R/a) + matern(1, R/a) + matern(2.2, R/a)", {"a": 0.7}),
        ("(R/a)^1.3*besselk(1.3, R/a) + R/a*besselk(1, R/a)", {"a": 0.7}),
        ("max(0, 1-R/a)^b", {"a": 1.7, "b": 2.5}),
        ("sin(a*R)/(a*R) + sinc(a*R)", {"a": 0.7}),
        ("abs(x[0])^b + abs(y[0])^b - abs(x[0]-y[0])^b", {"b": 0.7}),
    ],
)
def test_derivatives_by_parameters_are_finite_on_the_diagonal(formula, values):
    expr, domain = parsed(formula), parse_domain("R^2")
    X = np.array([[0.0, 0.0], [0.3, -1.0], [0.3, 2.0]])
    values = {parameter(name): value for name, value in values.items()}
    for symbol, value in values.items():
        above, below = (Evaluator(expr, {**values, symbol: value + h}, domain).gram(X) for h in (1e-6, -1e-6))
        found = Evaluator(expr.diff(symbol), values, domain).gram(X)
        np.testing.assert_allclose(found, (above - below) / 2e-6, atol=1e-7)


@pytest.mark.parametrize("n", [4, 11, 300, 301])
def test_dirichlet_and_fejer_kernels_in_every_period(n):
    t = np.append(np.pi * np.arange(-2, 7), [0.3, 2.0, 2 * np.pi + 1e-9])
    dirichlet = np.cos(np.outer(t / 2, np.arange(1 - n, n, 2))).sum(axis=1)
    for k, expected in (
        (ka.kernel(f"sin({n}*(x-y)/2)/sin((x-y)/2)"), dirichlet),
        (ka.kernel("(sin(n*(x-y)/2)/sin((y-x)/2))^2", n=n), dirichlet**2),
        (ka.kernel(f"(1-cos({n}*(x-y)))/(1-cos(x-y))"), dirichlet**2),
    ):
        np.testing.assert_allclose(k(t, [0])[:, 0], expected, rtol=1e-10, atol=1e-10)
