import numpy as np
import pytest
from scipy.spatial.distance import cdist

import kalgebra as ka
from kalgebra.solvers import neighbourhoods
from kalgebra.solvers.neighbourhoods import Neighbourhoods, leaves, tree_pays


def test_neighbourhoods_hold_every_point_in_reach_and_few_others():
    random = np.random.default_rng(0)
    points, queries = random.integers(0, 100, (3000, 2)).astype(float), np.repeat(random.uniform(0, 99, (9, 2)), 300, 0)
    groups, index = leaves(queries), Neighbourhoods(points)
    assert sorted(np.concatenate(groups)) == list(range(len(queries)))
    for rows in groups:
        near = index.near(queries[rows], 5.0)
        assert set(np.flatnonzero(cdist(queries[rows], points).min(axis=0) <= 5)) <= set(near)
        assert len(near) < 500


def test_the_tree_changes_no_answer(monkeypatch):
    random = np.random.default_rng(1)
    points, labels = random.uniform(size=(2100, 2)), random.integers(0, 3, 2100)
    queries = random.uniform(-0.5, 1, size=(2000, 2))
    assert tree_pays(queries, points, 0.05)
    windows = np.maximum(1 - cdist(queries, points, "sqeuclidean") / 0.05**2, 0)
    classifier = ka.ParzenClassifier("epanechnikov", 0.05, false_reject_rate=0.1).fit(points, labels)
    density = windows.mean(axis=1) * 2 / np.pi / 0.05**2
    np.testing.assert_allclose(np.exp(classifier.score_samples(queries)), density, atol=1e-11)
    reached = density > 0
    posteriors = windows[reached] @ np.eye(3)[labels] / windows[reached].sum(axis=1, keepdims=True)
    np.testing.assert_allclose(classifier.predict_proba(queries)[reached], posteriors, atol=1e-9)
    means = ka.NadarayaWatson("epanechnikov", 0.05).fit(points, labels).predict(queries)
    np.testing.assert_allclose(means[reached], posteriors @ [0, 1, 2], atol=1e-9)

    threshold = classifier.min_log_density_
    monkeypatch.setattr(neighbourhoods, "_MOST_DIMENSIONS", 0)
    assert classifier.fit(points, labels).min_log_density_ == pytest.approx(threshold)
