import itertools
import math

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import poisson

import kalgebra as ka

finite = st.sampled_from(["dot(x,y)/2", "(1 + x[0]*y[0])/3", "cos(x[1]-y[1])/2", "x[0]^2*y[0]^2"]).map(
    lambda formula: ka.kernel(formula, "R^2")
)
trees = st.recursive(
    st.one_of(finite.map(ka.exp), finite.map(ka.cosh), st.just(ka.gaussian(gamma=0.4, domain="R^2"))),
    lambda parts: st.one_of(
        st.builds(lambda a, b: a + b, parts, parts | finite),
        st.builds(lambda a, b: a * b, parts, parts | finite),
        parts.map(lambda k: ka.exp(k / 4)),
    ),
    max_leaves=2,
)


def worst_error(phi, radius):
    """Over points of the ball, with those of its edge on the axes, where the bound is met."""
    dim = phi.kernel.domain.dim
    rng = np.random.default_rng(0)
    X = np.vstack([np.eye(dim), -np.eye(dim), rng.normal(size=(80, dim))])
    X *= radius / np.linalg.norm(X, axis=1, keepdims=True)
    X[40:] *= rng.random((len(X) - 40, 1))
    return abs(phi.gram(X) - phi.kernel(X)).max()


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(trees, st.integers(0, 3), st.sampled_from([0.3, 1.0]))
def test_random_trees_stay_within_the_bound(k, order, radius):
    phi = ka.feature_map(k)
    assert phi.dim == sp.oo
    cut = phi.truncate(order=order, radius=radius)
    assert worst_error(cut, radius) <= cut.error_bound + 1e-13 < math.inf


@pytest.mark.parametrize(
    ("formula", "domain", "radius"),
    [
        ("exp(dot(x,y))", "R^2", 2),
        ("cosh(dot(x,y))", "R^2", 1.5),
        ("exp(-(x-y)^2)", "R", 10),
        ("exp(-2*(x[0]-y[0])^2 - (x[1]-y[1])^2/8)", "R^2", 1),
        ("exp(-dot(x,x))*exp(2*dot(x,y))*exp(-dot(y,y))", "R^20", 0.1),
        ("exp(-2*sin((x-y)/2)^2)", "R", 9),
        ("exp(-(x-y)^2)*cos(3*(x-y))", "R", 1),
        ("exp(exp(x*y))", "R", 1),
        ("1/(1-x*y)", "(-1,1)", 0.7),
        ("-log(1-dot(x,y))", "ball(R^2)", 0.5),
        ("asin(dot(x,y)/2)", "R^2 & [-1,1]^2 & ball(R^2)", 0.9),
        ("1 - sqrt(1-x*y)", "(-1,1)", 0.8),
        ("exp(x*y) - 1 - x*y", "R", 1),
    ],
)
def test_a_tolerance_is_met_and_the_bound_is_tight(formula, domain, radius):
    phi = ka.feature_map(ka.kernel(formula, domain))
    cut = phi.truncate(tol=1e-5, radius=radius)
    assert cut.error_bound / 3 <= worst_error(cut, radius) <= cut.error_bound <= 1e-5
    assert phi.truncate(order=cut.order - 1, radius=radius).error_bound > 1e-5
    assert phi.verify(order=2)


def test_the_gaussian_has_poisson_tails():
    cut = ka.feature_map(ka.gaussian(gamma=0.5, domain="R^3")).truncate(order=4, radius=1.5)
    assert cut.dim == math.comb(7, 3) and cut.verify()
    assert cut.error_bound == pytest.approx(poisson.sf(4, 1.5**2), rel=1e-3)


@pytest.mark.parametrize("formula", ["exp(-(x-y)^2/2)", "(2-x*y)^(-3/2)", "2 + exp(x*y)*(1 + x*y)"])
def test_the_general_term_sums_to_the_kernel(formula):
    k = ka.kernel(formula, "(-1,1)")
    phi = ka.feature_map(k)
    total = 0.0
    for term in phi.expr:
        indices = [index for index in phi.indices if term.has(index)]
        for values in itertools.product(range(12), repeat=len(indices)):
            feature = term.subs(dict(zip(indices, values, strict=True)))
            total += float(feature.subs(ka.x, 0.3) * feature.subs(ka.x, -0.5))
    assert total == pytest.approx(k([0.3], [-0.5])[0, 0])
    assert "General term" in str(phi) and "n_{0}" in phi.to_latex()


def test_the_default_radius_is_that_of_a_bounded_domain():
    assert ka.feature_map(ka.kernel("exp(dot(x,y))", "[0,2]^4")).truncate(order=1).radius == 4
    assert ka.feature_map(ka.kernel("exp(dot(x,y))", "sphere(R^3)")).truncate(order=3).dim == 16


def test_no_bound_is_claimed_where_the_series_diverges():
    phi = ka.feature_map(ka.kernel("1/(1-x*y)", "(-1,1)"))
    assert phi.truncate(order=3).error_bound == math.inf
    with pytest.raises(ka.FeatureMapError, match="smaller radius"):
        phi.truncate(tol=1e-3)


@pytest.mark.parametrize(("formula", "domain"), [("1/(1-x*y)", "(2,3)"), ("tan(x*y)", "(2,2.1)")])
def test_a_series_must_converge_on_the_whole_domain(formula, domain):
    with pytest.raises(ka.FeatureMapError, match="converge"):
        ka.feature_map(ka.kernel(formula, domain))


@pytest.mark.parametrize("domain", ["sphere(R^2)", "[2,3]"])
def test_a_radius_that_holds_no_point_is_refused(domain):
    with pytest.raises(ka.DomainError, match="larger radius"):
        ka.feature_map(ka.kernel("exp(dot(x,y))", domain)).truncate(order=2, radius=0.5)


def test_free_parameters_and_large_truncations():
    cut = ka.feature_map(ka.gaussian(gamma=None, domain="R")).truncate(order=2)
    assert cut.dim == 3 and cut.verify()
    assert cut.subs(gamma=0.5).error_bound == pytest.approx(poisson.sf(2, 1), rel=1e-3)
    assert ka.feature_map(ka.gaussian(), dim=30).truncate(order=10).dim == math.comb(40, 10)


@pytest.mark.parametrize(
    "options", [{}, {"order": 2, "tol": 0.1}, {"order": -1}, {"order": 1.5}, {"tol": 0}, {"tol": 1, "radius": -1}]
)
def test_bad_options(options):
    with pytest.raises(ka.ParameterError):
        ka.feature_map("exp(x*y)").truncate(**options)


def test_it_must_be_truncated_before_use():
    phi = ka.feature_map("exp(x*y)")
    with pytest.raises(ka.FeatureMapError, match="truncate"):
        phi([1.0])
    with pytest.raises(ka.LimitError, match="order 500"):
        phi.truncate(tol=1e-6, radius=25)
