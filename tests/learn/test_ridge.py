import numpy as np
import pytest
from scipy.interpolate import CubicSpline, RBFInterpolator, make_smoothing_spline
from sklearn import kernel_ridge, linear_model

import kalgebra as ka
from kalgebra import limits

RANDOM = np.random.default_rng(0)
POINTS, QUERIES = RANDOM.uniform(-2, 2, (50, 2)), RANDOM.uniform(-3, 3, (20, 2))
TARGETS = np.sin(POINTS) + 0.2 * RANDOM.normal(size=(50, 2)) + 3
WEIGHTS = RANDOM.uniform(0.5, 2, 50)


@pytest.mark.parametrize("targets", [TARGETS, TARGETS[:, 0]], ids=["two outputs", "one"])
def test_a_pd_kernel_matches_scikit_learn(targets):
    points, targets = np.r_[POINTS, POINTS[:3]], np.r_[targets, targets[:3]]
    weights = np.r_[WEIGHTS, 0, 1, 2]
    ours = ka.KernelRidge(ka.gaussian(gamma=0.5), alpha=0.1).fit(points, targets, weights)
    theirs = kernel_ridge.KernelRidge(kernel="rbf", gamma=0.5, alpha=0.1).fit(points, targets, weights)
    assert ours.polynomial_degree_ is None
    np.testing.assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-9)
    np.testing.assert_allclose(ours.predict(QUERIES), theirs.predict(QUERIES), atol=1e-9)


def test_a_linear_kernel_with_an_intercept_is_ridge_regression():
    ours = ka.KernelRidge("linear", 2, polynomial_degree=0).fit(POINTS + 5, TARGETS)
    theirs = linear_model.Ridge(2).fit(POINTS + 5, TARGETS)
    np.testing.assert_allclose(ours.predict(QUERIES), theirs.predict(QUERIES))
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_)


@pytest.mark.parametrize("alpha", [0, 0.3])
@pytest.mark.parametrize(
    ("kernel", "name", "degree"),
    [
        ("-norm(x-y)", "linear", 0),
        ("-sqrt(1 + 9*norm(x-y)^2)", "multiquadric", 0),
        ("cubic", "cubic", 1),
        ("thin_plate", "thin_plate_spline", 1),
        ("-norm(x-y)^5", "quintic", 2),
    ],
)
def test_splines_find_their_degree_and_match_rbf_interpolator(kernel, name, degree, alpha):
    model = ka.KernelRidge(kernel, alpha).fit(POINTS, TARGETS)
    epsilon = 3 if name == "multiquadric" else 1
    expected = RBFInterpolator(POINTS, TARGETS, smoothing=alpha, kernel=name, epsilon=epsilon, degree=degree)
    assert model.polynomial_degree_ == degree
    np.testing.assert_allclose(model.predict(QUERIES), expected(QUERIES), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("offset", [0, 1e8])
def test_the_cubic_kernel_gives_the_natural_and_the_smoothing_spline(offset):
    knots, grid = np.cumsum(np.tile([0.25, 0.5], 10)), np.arange(0.25, 7.5, 0.125)
    targets, weights = TARGETS[:20, 0], WEIGHTS[:20]

    def ours(alpha):
        model = ka.KernelRidge("abs(x-y)^3/12", alpha).fit(offset + knots[:, None], targets, weights)
        return model.predict(offset + grid[:, None])

    np.testing.assert_allclose(ours(0), CubicSpline(knots, targets, bc_type="natural")(grid), atol=1e-8)
    np.testing.assert_allclose(ours(0.2), make_smoothing_spline(knots, targets, weights, lam=0.2)(grid), atol=1e-8)


@pytest.mark.parametrize("kernel", [ka.gaussian(gamma=0.5), "-norm(x-y)", "thin_plate"], ids=str)
def test_closed_form_leave_one_out_equals_refitting(kernel):
    points, targets, weights = POINTS[:20], TARGETS[:20], WEIGHTS[:20]

    def refitted(alpha):
        others = ~np.eye(20, dtype=bool)
        fits = (ka.KernelRidge(kernel, alpha).fit(points[rows], targets[rows], weights[rows]) for rows in others)
        residuals = [fit.predict(points[[i]])[0] - targets[i] for i, fit in enumerate(fits)]
        return np.average(np.square(residuals).mean(axis=1), weights=weights)

    model = ka.KernelRidge(kernel, [0.01, 1]).fit(points, targets, weights)
    np.testing.assert_allclose(model.loo_errors_, [refitted(0.01), refitted(1)], rtol=1e-8)
    searched = ka.KernelRidge(kernel, "loo").fit(points, targets, weights)
    dense = ka.KernelRidge(kernel, np.geomspace(1e-6, 1e3, 500)).fit(points, targets, weights)
    assert searched.loo_errors_.min() <= dense.loo_errors_.min() * (1 + 1e-5)
    fixed = ka.KernelRidge(kernel, searched.alpha_).fit(points, targets, weights)
    np.testing.assert_allclose(searched.predict(QUERIES), fixed.predict(QUERIES), atol=1e-7)


def test_the_penalty_follows_units_and_is_not_fooled_by_copies():
    alpha = ka.KernelRidge("cubic", "loo").fit(POINTS, TARGETS).alpha_
    assert ka.KernelRidge("cubic", "loo").fit(10 * POINTS, TARGETS).alpha_ == pytest.approx(1000 * alpha, rel=1e-2)
    doubled = ka.KernelRidge("cubic", "loo").fit(np.tile(POINTS, (2, 1)), np.tile(TARGETS, (2, 1)))
    assert doubled.alpha_ == pytest.approx(2 * alpha, rel=1e-2)


@pytest.mark.parametrize("kernel", ["rbf", "cubic"])
def test_interpolating_repeated_points_on_a_line_gives_their_mean(kernel):
    points = np.array([[0.0, 5], [1, 5], [1, 5], [2, 5], [4, 5]])
    model = ka.KernelRidge(kernel, 0).fit(points, [0, 1, 3, 1, 0])
    np.testing.assert_allclose(model.predict(points), [0, 2, 2, 1, 0], atol=1e-8)


@pytest.mark.parametrize(
    ("kernel", "degree"),
    [("-norm(x-y)^2.1", "auto"), ("norm(x-y)^2", "auto"), ("-norm(x-y)", None), ("cubic", 0), ("-norm(x-y)^3", 1)],
)
def test_a_kernel_that_does_not_suit_its_polynomial_part_is_refused(kernel, degree):
    with pytest.raises(ka.InvalidKernelError):
        ka.KernelRidge(kernel, polynomial_degree=degree).fit(POINTS, TARGETS)


def test_an_indefinite_kernel_is_solved_exactly_when_allowed():
    model = ka.KernelRidge("tanh(dot(x,y))", 0.1, allow_indefinite=True).fit(POINTS, TARGETS)
    np.testing.assert_allclose(
        model.dual_coef_, np.linalg.solve(np.tanh(POINTS @ POINTS.T) + 0.1 * np.eye(50), TARGETS)
    )


def test_limits_and_bad_settings():
    with pytest.raises(ka.LimitError, match="SVR"):
        ka.KernelRidge().fit(np.zeros((limits.RIDGE_ROWS + 1, 1)), np.zeros(limits.RIDGE_ROWS + 1))
    with pytest.raises(ka.LimitError, match="terms"):
        ka.KernelRidge(polynomial_degree=500).fit(POINTS, TARGETS)
    for settings in ({"alpha": -1}, {"alpha": "gcv"}, {"alpha": []}, {"polynomial_degree": 1.5}):
        with pytest.raises(ka.ParameterError):
            ka.KernelRidge(**settings).fit(POINTS, TARGETS)
