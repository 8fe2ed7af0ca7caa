import math
import tracemalloc

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import kalgebra as ka


def gaussian_log_density(points, queries, bandwidth, weights=None):
    bandwidth = np.broadcast_to(bandwidth, points.shape[1])
    weights = np.ones(len(points)) if weights is None else weights
    exponents = -cdist(queries / bandwidth, points / bandwidth, "sqeuclidean") / 2
    return logsumexp(exponents, b=weights / weights.sum(), axis=1) - np.log(bandwidth * math.sqrt(2 * math.pi)).sum()


def three_classes(n, seed=0, dim=2):
    random = np.random.default_rng(seed)
    labels = random.choice(3, n, p=[0.5, 0.3, 0.2])
    return random.normal(size=(n, dim)) + 2.5 * np.eye(3, dim)[labels], labels


@pytest.mark.parametrize("dim", [1, 3, 16, 200])
def test_density_is_the_mean_of_normal_densities(dim):
    random = np.random.default_rng(dim)
    points, queries = random.normal(size=(300, dim)), 3 * random.normal(size=(40, dim))
    weights = random.integers(0, 4, 300) / 3
    for bandwidth in (0.3, random.uniform(0.2, 2, dim)):
        model = ka.ParzenDensity(bandwidth=bandwidth).fit(points, sample_weight=weights)
        expected = gaussian_log_density(points, queries, bandwidth, weights)
        np.testing.assert_allclose(model.score_samples(queries), expected, rtol=1e-11)
        assert model.score(queries) == pytest.approx(expected.sum())


def test_log_density_far_from_the_data():
    model = ka.ParzenDensity(bandwidth=1).fit([[i, i] for i in range(100)])
    assert model.score_samples([[-18, 117]])[0] == pytest.approx(-4562.12078576, abs=1e-8)


@pytest.mark.parametrize("bandwidth", [0.7, [0.7, 0.3]])
def test_density_keeps_its_digits_under_an_offset_and_in_extreme_units(bandwidth):
    points, queries = np.array([[0.0, 1], [1, 0], [2, 2]]), np.array([[0.5, 1], [3, -1]])
    expected = gaussian_log_density(points, queries, bandwidth)
    shifted = ka.ParzenDensity(bandwidth=bandwidth).fit(points + 1e12).score_samples(queries + 1e12)
    np.testing.assert_allclose(shifted, expected, rtol=1e-12)
    for unit in (1e-200, 1e200):
        scaled = ka.ParzenDensity(bandwidth=np.multiply(bandwidth, unit)).fit(points * unit)
        np.testing.assert_allclose(scaled.score_samples(queries * unit) + 2 * math.log(unit), expected, rtol=1e-11)


@pytest.mark.parametrize("window", ["gaussian", "epanechnikov", "exponential"])
def test_samples_follow_the_density(window):
    model = ka.ParzenDensity(window, 0.5).fit([[0.0], [3.0]], sample_weight=[3, 1])
    grid = np.linspace(-8, 11, 20001)
    cumulative = np.cumsum(np.exp(model.score_samples(grid[:, None]))) * (grid[1] - grid[0])
    drawn = model.sample(20000, random_state=0)
    assert stats.kstest(drawn[:, 0], lambda t: np.interp(t, grid, cumulative)).pvalue > 0.01
    np.testing.assert_array_equal(drawn, model.sample(20000, random_state=0))


def test_samples_of_a_box_are_uniform_in_its_ellipsoid():
    bandwidth, centre = np.array([1.0, 10, 100]), np.array([[5.0, 6, 7]])
    steps = (ka.ParzenDensity("box", bandwidth).fit(centre).sample(5000, random_state=1) - centre) / bandwidth
    assert stats.kstest(np.linalg.norm(steps, axis=1) ** 3, "uniform").pvalue > 0.01
    np.testing.assert_allclose(np.cov(steps.T), np.eye(3) / 5, atol=0.01)


def test_density_forms_no_matrix():
    random = np.random.default_rng(0)
    model, queries = ka.ParzenDensity(bandwidth=0.2).fit(random.normal(size=(3000, 2))), random.normal(size=(20000, 2))
    model.score_samples(queries[:3000])
    tracemalloc.start()
    model.score_samples(queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3000 * 20000 / 20


@pytest.mark.parametrize(
    ("priors", "expected"), [(None, None), ("uniform", [1 / 3] * 3), ({0: 0.1, 1: 0.2, 2: 0.7}, [0.1, 0.2, 0.7])]
)
def test_posteriors_follow_bayes_rule(priors, expected):
    points, labels = three_classes(200)
    queries, weights = 3 * three_classes(50, seed=1)[0], np.random.default_rng(2).uniform(size=200)
    expected = np.bincount(labels, weights) / weights.sum() if expected is None else expected
    densities = [gaussian_log_density(points[labels == c], queries, 0.4, weights[labels == c]) for c in range(3)]
    joint = np.column_stack(densities) + np.log(expected)
    model = ka.ParzenClassifier(bandwidth=0.4, priors=priors).fit(points, labels, weights)
    decisions = model.decide(queries)
    np.testing.assert_allclose(model.predict_proba(queries), softmax(joint, axis=1), rtol=1e-9, atol=1e-300)
    np.testing.assert_allclose(decisions.log_density, logsumexp(joint, axis=1))
    np.testing.assert_allclose(decisions.posterior, softmax(joint, axis=1).max(axis=1))
    np.testing.assert_array_equal(decisions.label, joint.argmax(axis=1))


def test_priors_count_once_and_the_density_is_normalised():
    decisions = ka.ParzenClassifier(bandwidth=2).fit(np.zeros((10, 1)), [0] * 9 + [1]).decide([[0]])
    assert decisions.posterior[0] == pytest.approx(0.9)
    assert decisions.log_density[0] == pytest.approx(stats.norm(scale=2).logpdf(0))


def test_the_distance_test_comes_first():
    model = ka.ParzenClassifier(bandwidth=1, ambiguity=0.15, min_log_density=math.log(0.025))
    queries = [[0, 0], [0.95, 0], [1000, 0], [1, 1000]]
    decisions = model.fit([[0, 0], [2, 0]], ["left", "right"]).decide(queries)
    assert decisions.outcome.tolist() == ["accepted", "ambiguous", "distant", "distant"]
    assert decisions.posterior[2] == 1
    assert decisions.label.tolist() == model.predict(queries).tolist() == ["left", "left", "right", "left"]


def test_out_of_every_window_the_posteriors_are_the_priors():
    model = ka.ParzenClassifier("box", 1).fit([[0], [5], [6]], ["a", "b", "b"])
    np.testing.assert_allclose(model.predict_proba([[-9], [0]]), [[1 / 3, 2 / 3], [1, 0]])
    assert model.decide([[-9], [0]]).outcome.tolist() == ["distant", "accepted"]


@pytest.mark.parametrize(("dim", "copies"), [(2, 1), (20, 1), (20, 3)])
def test_the_false_reject_rate_holds_on_new_rows(dim, copies):
    points, labels = three_classes(2000, dim=dim)
    model = ka.ParzenClassifier(bandwidth=0.3, false_reject_rate=0.05)
    model.fit(np.repeat(points, copies, axis=0), np.repeat(labels, copies))
    new = three_classes(4000, seed=1, dim=dim)[0]
    assert (model.decide(new).outcome == "distant").mean() == pytest.approx(0.05, abs=0.015)
    assert (model.decide(new + 15).outcome == "distant").all()


def test_the_threshold_is_a_quantile_of_leave_one_out_densities():
    points, labels = three_classes(60)
    alone = [gaussian_log_density(np.delete(points, i, axis=0), points[[i]], 0.5)[0] for i in range(60)]
    model = ka.ParzenClassifier(bandwidth=0.5, false_reject_rate=0.11).fit(points, labels)
    assert model.min_log_density_ == pytest.approx(sorted(alone)[6])


def test_points_seen_many_times_are_not_distant():
    points, labels = (
        np.repeat([[0.0], [1], [2], [9]], [30, 30, 30, 1], axis=0),
        np.repeat([0, 1, 0, 1], [30, 30, 30, 1]),
    )
    model = ka.ParzenClassifier(false_reject_rate=0.05).fit(points, labels)
    decisions = model.decide([[0], [1], [2], [5]])
    assert decisions.label[:3].tolist() == [0, 1, 0]
    assert decisions.outcome.tolist() == ["accepted"] * 3 + ["distant"]


def test_digits_by_default():
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    assert ka.ParzenClassifier().fit(X, y).score(X_test, y_test) > 0.98


def test_nadaraya_watson_is_the_weighted_mean_near_and_far():
    random = np.random.default_rng(0)
    points, targets, weights = random.normal(size=(80, 2)), random.normal(size=(80, 3)), random.uniform(size=80)
    queries = random.normal(size=(30, 2)) * np.geomspace(1, 1e4, 30)[:, None]
    expected = softmax(-cdist(queries, points, "sqeuclidean") / 0.18 + np.log(weights), axis=1) @ targets
    model = ka.NadarayaWatson(bandwidth=0.3)
    np.testing.assert_allclose(model.fit(points, targets, weights).predict(queries), expected, atol=1e-9)
    np.testing.assert_allclose(model.fit(points, targets[:, 0], weights).predict(queries), expected[:, 0], atol=1e-9)


def test_nadaraya_watson_with_a_box_is_a_moving_average():
    model = ka.NadarayaWatson("box", 3).fit([[0], [3], [6], [9]], [1, 2, 6, 7])
    np.testing.assert_allclose(model.predict([[0], [3], [8], [100]]), [1.5, 3, 6.5, 4])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bandwidth": 0}, "bandwidth"),
        ({"bandwidth": math.nan}, "bandwidth"),
        ({"bandwidth": None}, "bandwidth"),
        ({"bandwidth": [1, -1]}, "bandwidth"),
        ({"bandwidth": [1, 2, 3]}, "3 bandwidths for 2 columns"),
        ({"bandwidth": "best"}, "loo, kfold"),
        ({"bandwidth": "kfold", "cv": 1}, "cv"),
        ({"priors": [0.5, 0.5]}, "one number for each"),
        ({"priors": [0.5, 0.5, 0.5]}, "sum to 1"),
        ({"ambiguity": 2}, "ambiguity"),
        ({"false_reject_rate": 5}, "false_reject_rate"),
        ({"false_reject_rate": 0.1, "min_log_density": -3}, "only one"),
        ({"random_state": "seed"}, "random_state"),
        ({"window": 3}, "window must be"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ka.ParameterError, match=message):
        ka.ParzenClassifier(**settings).fit(*three_classes(20))


def test_bad_data_is_named():
    model = ka.ParzenDensity(bandwidth=1).fit([[0, 1], [1, 0]])
    for queries, message in (
        ([[0, math.nan]], "NaN"),
        ([[1, 2, 3]], "3 features"),
        ([[1e200, 0]], "times the bandwidth"),
    ):
        with pytest.raises(ka.DataError, match=message):
            model.score_samples(queries)
