import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.datasets import load_diabetes, make_circles, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split

import kalgebra as ka
from kalgebra.solvers import network


def test_centres_widths_and_weights_are_all_recovered():
    centres, widths, weights = np.array([[-10.0, 0], [10, 10]]), np.array([50.0, 200]), np.array([3.0, -2])
    points = np.random.default_rng(0).uniform(-30, 30, (400, 2))
    targets = np.exp(-cdist(points, centres, "sqeuclidean") / widths) @ weights + 7
    model = ka.RBFNetworkRegressor(2, alpha=0, tol=0).fit(points, targets)
    order = np.argsort(model.widths_)
    np.testing.assert_allclose(model.centers_[order], centres, atol=1e-4)
    np.testing.assert_allclose(model.widths_[order], widths, rtol=1e-4)
    np.testing.assert_allclose([*model.coef_[order], model.intercept_], [*weights, 7], rtol=1e-4)
    np.testing.assert_allclose(model.predict(points), targets, atol=1e-4)


@pytest.mark.parametrize("classes", [False, True])
def test_the_gradient_matches_finite_differences(classes, monkeypatch):
    monkeypatch.setattr(network, "_BLOCK_ROWS", 16)
    random = np.random.default_rng(0)
    points, targets = random.normal(size=(40, 2)), np.eye(3)[random.integers(0, 3, 40)]
    objective = network.Objective(points, targets, 4, 0.3, classes, 1)
    vector = objective.pack(points[:4], np.ones(4))
    vector += 0.3 * random.normal(size=len(vector))
    np.testing.assert_allclose(objective(vector)[1], approx_fprime(vector, lambda v: objective(v)[0]), atol=1e-6)


def test_two_units_separate_two_circles_in_any_units():
    points, labels = make_circles(300, noise=0.07, factor=0.4, random_state=0)
    for unit in (1, 1e6):
        model = ka.RBFNetworkClassifier(2).fit(unit * points[:200], labels[:200])
        assert model.score(unit * points[200:], labels[200:]) > 0.98
        assert (np.diff(model.loss_curve_) <= 0).all()


def test_stopping_early_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        ka.RBFNetworkClassifier(max_iter=2, early_stopping=False).fit(*make_circles(60, noise=0.1, random_state=0))


@pytest.mark.parametrize("estimator", [ka.RBFNetworkRegressor, ka.PotentialRegressor])
def test_early_stopping_keeps_a_flexible_model_from_fitting_noise(estimator):
    X, X_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), test_size=0.4, random_state=0)
    unchecked = estimator(early_stopping=False, tol=0.05).fit(X, y).score(X_test, y_test)
    assert estimator().fit(X, y).score(X_test, y_test) > max(0.25, unchecked + 0.1)


def test_held_out_rows_do_not_undo_a_shuffle_made_with_the_same_seed():
    points, labels = make_moons(300, noise=0.1, random_state=0)
    assert ka.RBFNetworkClassifier(4, random_state=0).fit(points, labels).score(points, labels) > 0.98
