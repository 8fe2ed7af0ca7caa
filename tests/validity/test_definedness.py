import pytest

from kalgebra.kernels.build import kernel
from kalgebra.symbolic.intervals import NONNEGATIVE, POSITIVE
from kalgebra.symbolic.nodes import parameter
from kalgebra.validity.definedness import undefined


def failure(formula, domain, known=None):
    k = kernel(formula, domain)
    return undefined(k.requirements, k.domain, known, expr=k.bound)


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("sqrt(x)*sqrt(y)", "[0,inf)"),
        ("1/(1-dot(x,y))", "ball(R^d)"),
        ("acos(dot(x,y))", "sphere(R^d)"),
        ("asin(2*dot(x,y)/sqrt((1+2*dot(x,x))*(1+2*dot(y,y))))", "R^d"),
        ("acos(dot(x,y)/(norm(x)*norm(y)))", "(0,inf)^d"),
        ("sqrt(1-min(norm(x-y),1)^2)", "R^2"),
        ("sum(min(x,y))/sum(max(x,y))", "(0,inf)^d"),
        ("tan(x*y)", "[-1.25,1.25]"),
        ("sin(norm(x-y))/norm(x-y)", "R^3"),
        ("(1-exp(-norm(x-y)))/norm(x-y)", "R^d"),
        ("norm(x-y)^2*log(norm(x-y))", "R^2"),
        ("norm(x-y)^0.7*besselk(0.7,norm(x-y))", "R^d"),
        ("sum(2*x*y/(x+y))", "[0,inf)^d"),
        ("(exp(x*y)-1)/(x*y)", "R"),
        ("1/(1+sum((x-y)^2/(x+y)))", "[0,inf)^d"),
        ("x*log(x)*y*log(y)", "[0,1]"),
    ],
)
def test_defined_formulas_pass(formula, domain):
    assert failure(formula, domain) is None


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("sqrt(x)*sqrt(y)", "R"),
        ("sqrt(x)^2*sqrt(y)^2", "R"),
        ("1/(1-dot(x,y))", "sphere(R^3)"),
        ("1/(1-x*y)", "[-1,1]"),
        ("acos(dot(x,y))", "R^d"),
        ("1/norm(x-y)", "R^d"),
        ("log(x*y)", "[0,1]"),
        ("dot(x,y)/(norm(x)*norm(y))", "R^2"),
        ("sum(2*x*y/(x+y))", "R^d"),
        ("x*log(x)*y*log(y)", "[-1,1]"),
        ("x*log(x) + y*log(y) + log(x)", "[0,1]"),
        ("sin(norm(x-y))/norm(x-y)^2", "R^3"),
        ("sin(x-y)/(x-y) + sqrt(x*y)", "R"),
    ],
)
def test_a_failure_comes_with_a_point_of_the_domain(formula, domain):
    found = failure(formula, domain)
    assert all(map(found.domain.contains, found.point))
    assert "is not real and finite at x = " in str(found)


def test_the_message_names_the_place_and_the_need():
    assert str(failure("sqrt(x)*sqrt(y)", "R")).startswith("sqrt(x) is not real and finite at x = -1, y = -1: it needs")


def test_a_limit_must_meet_the_requirements_around_it():
    assert failure("1/(x*log(x)*y*log(y) + x*log(x) + y*log(y))", "[0,0.1]") is not None
    assert failure("log(sum((x-y)^2/(x+y)))", "[0,inf)^d") is not None


def test_a_failure_between_the_points_tried_is_still_no_pass():
    assert "is not proved real and finite" in str(failure("1/(x*y - pi)", "R"))


def test_free_parameters_count_over_their_whole_range():
    c = parameter("c")
    assert failure("1/(c + norm(x-y))", "R^d", {c: POSITIVE}) is None
    assert failure("1/(c + norm(x-y))", "R^d", {c: NONNEGATIVE}) is not None
