import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning

import kalgebra as ka


def gaussian(a, b, gamma):
    return np.exp(-gamma * cdist(a, b, "sqeuclidean"))


def test_the_signed_vote_takes_a_signed_window_and_rejects_inside_its_band():
    points, labels = make_moons(100, noise=0.2, random_state=0)
    squares = cdist(points + 0.1, points, "sqeuclidean")
    expected = (1 - squares) * np.exp(-squares) @ (2 * labels - 1)
    model = ka.SignedVote("(1 - norm(x-y)^2)*exp(-norm(x-y)^2)", reject=5).fit(points, labels)
    np.testing.assert_allclose(model.decision_function(points + 0.1), expected, atol=1e-12)
    decisions = model.decide(points + 0.1)
    np.testing.assert_array_equal(decisions.label, expected > 0)
    np.testing.assert_array_equal(decisions.outcome == "ambiguous", np.abs(expected) <= 5)
    assert 0 < decisions.accepted.sum() < 100


@pytest.mark.parametrize("classes", [2, 3])
def test_the_signed_vote_is_the_map_rule_when_gamma_is_one_over_twice_the_squared_bandwidth(classes):
    random = np.random.default_rng(0)
    points, queries, labels = random.normal(size=(90, 2)), random.normal(size=(200, 2)), random.integers(0, classes, 90)
    queries[:50] *= 1000
    vote, rule = ka.SignedVote(ka.gaussian(gamma=2)), ka.ParzenClassifier(bandwidth=0.5)
    np.testing.assert_array_equal(vote.fit(points, labels).predict(queries), rule.fit(points, labels).predict(queries))


@pytest.mark.parametrize("passes", [3, 200])
def test_potentials_are_the_kernel_perceptron(passes, recwarn):
    points, labels = make_moons(600, noise=0.3 if passes == 3 else 0.1, random_state=0)
    gram, signs = gaussian(points, points, 5), 2 * labels - 1
    model = ka.PotentialClassifier(ka.gaussian(gamma=5), shuffle=False, max_iter=passes).fit(points, labels)
    coefficients, history = np.zeros(600), []
    for i in np.tile(np.arange(600), model.n_iter_):
        if signs[i] * (gram[i] @ coefficients) <= 0:
            coefficients[i] += signs[i]
        history.append(coefficients.copy())
    assert model.converged_ == (passes == 200)
    assert [warning.category for warning in recwarn] == ([] if model.converged_ else [ConvergenceWarning])
    expected = coefficients if model.converged_ else np.mean(history, axis=0)
    np.testing.assert_allclose(model.dual_coef_, expected, atol=1e-10)
    np.testing.assert_allclose(model.decision_function(points), gram @ expected, atol=1e-9)


def test_potentials_separate_several_classes():
    points = np.random.default_rng(0).uniform(size=(300, 2))
    labels = np.array(["a", "b", "c", "d"])[(points > 0.5) @ [1, 2]]
    model = ka.PotentialClassifier(ka.gaussian(gamma=30)).fit(points, labels)
    assert model.converged_
    assert model.score(points, labels) == 1
    assert not model.dual_coef_.sum(axis=1).any()


def test_regression_corrects_one_point_at_a_time():
    random = np.random.default_rng(0)
    points, targets = random.normal(size=(300, 2)), random.normal(size=300)
    points[7] = 0
    gram, coefficients, history = (points @ points.T) ** 2, np.zeros(300), []
    for i in np.tile(np.arange(300), 2):
        if gram[i, i]:
            coefficients[i] += 0.5 * (targets[i] - targets.mean() - gram[i] @ coefficients) / gram[i, i]
        history.append(coefficients.copy())
    model = ka.PotentialRegressor("dot(x,y)^2", tol=None, max_iter=2, shuffle=False).fit(points, targets)
    np.testing.assert_allclose(model.dual_coef_, np.mean(history[300:], axis=0), rtol=1e-7, atol=1e-10)


def test_regression_smooths_by_default_and_interpolates_in_the_end():
    random = np.random.default_rng(0)
    points = random.uniform(-3, 3, (400, 1))
    model = ka.PotentialRegressor().fit(points, np.sin(points[:, 0]) + 0.3 * random.normal(size=400))
    assert np.abs(model.predict(points) - np.sin(points[:, 0])).mean() < 0.06
    points, targets = np.arange(10.0)[:, None], random.normal(size=(10, 2))
    model = ka.PotentialRegressor(ka.gaussian(gamma=1), step=1, tol=None).fit(points, targets)
    np.testing.assert_allclose(model.predict(points), targets, atol=1e-9)


def test_a_refuted_kernel_is_refused():
    for estimator in (ka.PotentialClassifier, ka.PotentialRegressor):
        with pytest.raises(ka.InvalidKernelError, match="needs a PD kernel"):
            estimator("-norm(x-y)").fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("estimator", [ka.SignedVote, ka.PotentialClassifier, ka.PotentialRegressor, ka.KernelRidge])
def test_strings(estimator):
    model = estimator(ka.spectrum()).fit(["hello", "help", "held", "world", "word", "sword"], [0, 0, 0, 1, 1, 1])
    assert (model.predict(["helm", "swords"]) > 0.5).tolist() == [False, True]
