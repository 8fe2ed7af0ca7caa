import numpy as np
import pytest

import kalgebra as ka


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("exp(-norm(x-y)^2)", "R^d"),
        ("exp(-norm(x-y)^3)", "R^d"),
        ("exp(-norm1(x-y))", "R^d"),
        ("1/(1/2 + 3*norm(x-y))", "R^d"),
        ("(1 + norm(x-y))*exp(-norm(x-y))", "R^d"),
        ("max(0, 1 - abs(x-y))", "R"),
        ("exp(-(x[0]-y[0])^2 - 3*(x[1]-y[1])^2)", "R^2"),
        ("exp(dot(x,y))", "sphere(R^3)"),
        ("same(x,y)", "labels"),
    ],
)
def test_similarities_are_proved(formula, domain):
    assert ka.check_similarity(ka.kernel(formula, domain)).holds is True


@pytest.mark.parametrize(
    ("formula", "domain", "failing"),
    [
        ("dot(x,y)", "R^d", {"positivity", "maximality", "identity"}),
        ("exp(x + y)", "R", {"maximality"}),
        ("-norm(x-y)", "R^d", {"positivity"}),
        ("step(1 - norm(x-y))", "R^d", {"maximality", "identity"}),
        ("exp(-(x[0]-y[0])^2)", "R^d", {"maximality", "identity"}),
        ("exp(-sin(pi*(x-y))^2)", "R", {"maximality", "identity"}),
        ("exp(x - (x-y)^2)", "R", {"symmetry"}),
        ("sum(2*x*y/(x + y))", "[0,inf)^d", {"maximality", "identity"}),
        ("min(x,y)", "[0,1]", {"maximality", "identity"}),
    ],
)
def test_each_failure_has_points_that_show_it(formula, domain, failing):
    k = ka.kernel(formula, domain)
    report = ka.check_similarity(k)
    assert report.holds is False
    assert {name for name, finding in report.conditions.items() if finding.holds is False} == failing
    for name in failing:
        K = k(np.array(report[name].points, dtype=float))
        shown = {
            "positivity": K[0, 1] < 0,
            "symmetry": K[0, 1] != K[1, 0],
            "maximality": K[0, 1] >= K[0, 0] - 1e-15,
            "identity": K[0, 1] == pytest.approx(K[0, 0]),
        }
        assert shown[name]


def test_sampling_proves_nothing():
    # The value returns to its maximum only at multiples of 2π, where no rational point lies.
    assert ka.check_similarity("2 + cos(x-y)")["maximality"].holds is None


def test_bad_kernels():
    with pytest.raises(ka.ParameterError):
        ka.check_similarity("exp(-a*norm(x-y))")
    with pytest.raises(ka.DomainError):
        ka.check_similarity("sqrt(x)*sqrt(y)")
