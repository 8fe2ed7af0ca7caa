import numpy as np
import pytest
from scipy import optimize, stats
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.model_selection import KFold

import kalgebra as ka
from kalgebra.learn import bandwidth
from kalgebra.learn.bandwidth import RULES

ESTIMATORS = [ka.ParzenDensity, ka.ParzenClassifier, ka.NadarayaWatson]


def data(n=150, dim=2, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(n, dim))
    return points, (np.sin(2 * points[:, 0]) + 0.4 * random.normal(size=n) > 0).astype(int)


def least(loss, low=0.02, high=5.0):
    grid = np.geomspace(low, high, 60)
    best = np.argmin([loss(h) for h in grid])
    return optimize.minimize_scalar(loss, bounds=grid[[best - 1, best + 1]]).x


def distances_to_others(points):
    return cdist(points, points) + np.diag(np.full(len(points), np.inf))


def likelihood_loss(distances, dim, log_window=lambda r: -r * r / 2):
    return lambda h: dim * np.log(h) - logsumexp(log_window(distances / h), axis=1).mean()


@pytest.mark.parametrize("dim", [1, 3, 30, 1500])
def test_leave_one_out_maximises_the_likelihood(dim):
    points = data(dim=dim)[0]
    expected = least(likelihood_loss(distances_to_others(points), dim))
    assert ka.ParzenDensity().fit(points).bandwidth_ == pytest.approx(expected, rel=6e-3 if dim > 100 else 2e-3)


@pytest.mark.parametrize(
    ("window", "log_window"),
    [("exponential", lambda r: -r), ("epanechnikov", lambda r: np.log(np.maximum(1 - r * r, 1e-300)))],
)
def test_leave_one_out_with_other_windows(window, log_window):
    points = data()[0]
    expected = least(likelihood_loss(distances_to_others(points), 2, log_window))
    assert ka.ParzenDensity(window).fit(points).bandwidth_ == pytest.approx(expected, rel=5e-3)


def test_an_outlier_whose_density_underflows_still_counts():
    points = np.r_[data(2000, dim=1)[0], [[500.0]]]
    loss = likelihood_loss(distances_to_others(points), 1)
    found = ka.ParzenDensity().fit(points).bandwidth_
    assert loss(found) < min(loss(found * 1.01), loss(found / 1.01))


def test_the_reported_losses_are_the_leave_one_out_log_likelihood():
    points = 7 * data()[0]
    search = ka.ParzenDensity().fit(points).bandwidth_search_
    loss = likelihood_loss(distances_to_others(points), 2)
    wanted = search.candidates > 1
    expected = [loss(h) + np.log(2 * np.pi * 149) for h in search.candidates[wanted]]
    np.testing.assert_allclose(search.losses[wanted], expected, atol=2e-3)


@pytest.mark.parametrize("estimator", ESTIMATORS[1:])
def test_leave_one_out_minimises_the_squared_error(estimator):
    points, labels = data()
    distances = distances_to_others(points)
    expected = least(lambda h: np.square(softmax(-((distances / h) ** 2) / 2, axis=1) @ labels - labels).mean())
    assert estimator().fit(points, labels).bandwidth_ == pytest.approx(expected, rel=3e-3)


def test_a_test_set_is_used_as_given():
    (points, labels), (tests, answers) = data(), data(seed=1)
    distances = cdist(tests, points)
    density = ka.ParzenDensity(bandwidth="holdout").fit(points, validation=tests)
    assert density.bandwidth_ == pytest.approx(least(likelihood_loss(distances, 2)), rel=2e-3)
    expected = least(lambda h: np.square(softmax(-((distances / h) ** 2) / 2, axis=1) @ labels - answers).mean())
    for estimator in ESTIMATORS[1:]:
        model = estimator(bandwidth="holdout").fit(points, labels, validation=(tests, answers))
        assert model.bandwidth_ == pytest.approx(expected, rel=3e-3)
    with pytest.raises(ka.ParameterError, match="holdout"):
        ka.ParzenDensity().fit(points, validation=tests)


def test_k_fold_follows_a_splitter():
    points = data()[0]
    losses = [likelihood_loss(cdist(points[test], points[train]), 2) for train, test in KFold(3).split(points)]
    expected = least(lambda h: sum(loss(h) for loss in losses))
    assert ka.ParzenDensity(bandwidth="kfold", cv=KFold(3)).fit(points).bandwidth_ == pytest.approx(expected, rel=2e-3)
    as_many_folds_as_rows = ka.ParzenDensity(bandwidth="kfold", cv=20).fit(points[:20])
    assert as_many_folds_as_rows.bandwidth_ == pytest.approx(ka.ParzenDensity().fit(points[:20]).bandwidth_, rel=1e-3)


@pytest.mark.parametrize("rule", ["scott", "silverman"])
@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 1, 150)], ids=["plain", "weighted"])
def test_normal_reference_rules_match_scipy(rule, weights):
    points = data(dim=3)[0] * [1, 10, 100]
    expected = np.sqrt(np.diag(stats.gaussian_kde(points.T, rule, weights).covariance))
    for window, deviation in ((None, 1), ("epanechnikov", 7**-0.5)):
        model = ka.ParzenDensity(window, rule, per_column=True).fit(points, sample_weight=weights)
        np.testing.assert_allclose(model.bandwidth_ * deviation, expected, rtol=1e-8)


def test_a_window_of_infinite_variance_is_scaled_by_its_median():
    points = data(dim=1)[0]
    cauchy = ka.ParzenDensity("1/(1 + norm(x-y)^2)", "scott").fit(points).bandwidth_
    assert cauchy == pytest.approx(stats.norm.ppf(0.75) * points.std(ddof=1) * 150**-0.2, rel=1e-3)


@pytest.mark.parametrize("dim", [1, 2])
def test_the_bound_for_normal_data_is_least_at_the_known_optimum(dim):
    found = ka.ParzenDensity(bandwidth="bound").fit(data(2000, dim)[0]).bandwidth_
    assert found == pytest.approx((4 / (dim + 2) / 2000) ** (1 / (dim + 4)), rel=0.08)


def test_the_error_bound_holds_and_says_something():
    model = ka.ParzenClassifier(bandwidth="bound").fit(*data(3000))
    error = 1 - model.score(*data(5000, seed=1))
    assert error < model.bandwidth_search_.error_bound < error + 0.09 < 0.27


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_rule_follows_units_and_survives_ties_and_constant_columns(estimator, rule):
    def chosen(points, labels, **settings):
        return estimator(bandwidth=rule, **settings).fit(points, labels).bandwidth_

    points, labels = data(80)
    base = chosen(points, labels)
    for unit in (1000, 1e-170):
        assert chosen(points * unit, labels) / unit == pytest.approx(base, rel=1e-7)
    assert chosen(points + 1e6, labels) == pytest.approx(base, rel=1e-6)
    assert chosen(points[::-1], labels[::-1]) == base
    assert chosen(np.c_[points, np.full(80, 0.1)], labels) == pytest.approx(base, rel=1e-7)
    assert chosen(np.repeat(points, 3, axis=0), np.repeat(labels, 3)) > base / 2
    by_column = chosen(points, labels, per_column=True)
    np.testing.assert_allclose(chosen(points * [1, 1000], labels, per_column=True), by_column * [1, 1000], rtol=1e-7)
    assert 0.15 < chosen(np.repeat([[1], [2], [3]], 4, axis=0), np.repeat([0, 1, 1], 4)) < 20
    assert chosen(np.ones((6, 2)), [0, 1] * 3) == 1
    assert 0 < chosen([[0], [1]], [0, 1]) < np.inf


def test_values_that_differ_by_rounding_are_ties():
    exact, rounded = np.repeat([0.3, 0.6, 0.9], 2), [0.3, 0.1 + 0.2, 0.6, 0.2 * 3, 0.9, 0.3 * 3]
    found = [ka.ParzenDensity().fit(np.reshape(values, (-1, 1))).bandwidth_ for values in (exact, rounded)]
    assert found[0] == pytest.approx(found[1])


def test_a_search_on_some_of_the_rows_is_carried_over_to_all(monkeypatch):
    points = data(4000, dim=3)[0]
    expected = ka.ParzenDensity().fit(points).bandwidth_
    monkeypatch.setattr(bandwidth, "_MOST_POINTS", 1000)
    assert ka.ParzenDensity().fit(points).bandwidth_ == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_only_the_ratios_of_weights_matter_to_leave_one_out(estimator):
    points, labels = data()
    weights = np.arange(150) % 4
    found = [estimator().fit(points, labels, scale * weights).bandwidth_ for scale in (1, 1000, 1e-9)]
    repeated = estimator().fit(np.repeat(points, weights, axis=0), np.repeat(labels, weights)).bandwidth_
    np.testing.assert_allclose(found, repeated, rtol=1e-7)


def test_the_full_search_takes_over_when_the_scouting_rows_mislead():
    points = data(900)[0]
    points[np.argsort(points[:, 0])[1], 1] = 300  # Scouts are every third of the sorted rows.
    expected = least(likelihood_loss(distances_to_others(points), 2), 1, 30)
    assert ka.ParzenDensity().fit(points).bandwidth_ == pytest.approx(expected, rel=5e-3)
