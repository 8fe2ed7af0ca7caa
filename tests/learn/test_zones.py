import numpy as np
import pytest
from scipy.spatial.distance import cdist

import kalgebra as ka


def test_the_four_cases():
    model = ka.InfluenceZones(1).fit([[0], [1], [2.5]], ["a", "a", "b"])
    decisions = model.decide([[-0.5], [0.5], [1.8], [9], [-1]])
    assert decisions.case.tolist() == ["single", "unanimous", "ambiguous", "distant", "distant"]
    assert decisions.outcome.tolist() == ["accepted", "accepted", "ambiguous", "distant", "distant"]
    assert decisions.label.tolist() == ["a", "a", "b", "b", "a"]


@pytest.mark.parametrize(("dim", "radius"), [(2, 2), (2, 5), (12, 42)])
def test_a_zone_holds_the_points_inside_it_not_those_outside(dim, radius):
    random = np.random.default_rng(0)
    points, queries = random.integers(0, 40, (2, 150, dim)) + 10**8
    labels = random.integers(0, 3, 150)
    distances = cdist(queries, points)
    decisions = ka.InfluenceZones(radius).fit(points, labels).decide(queries)
    np.testing.assert_array_equal(decisions.count, (distances < radius).sum(axis=1))
    np.testing.assert_array_equal(decisions.accepted, [len(set(labels[row])) == 1 for row in distances < radius])
    np.testing.assert_allclose(decisions.distance, distances.min(axis=1))


def test_the_default_radius_is_the_best_by_leave_one_out_and_follows_units():
    random = np.random.default_rng(1)
    labels = random.integers(0, 2, 100)
    points = random.normal(size=(100, 2)) + 2 * labels[:, None]
    distances = cdist(points, points) + np.diag(np.full(100, np.inf))

    def gain(radius):
        zones = [set(labels[row]) for row in distances < radius]
        return sum(1 if label in zone else -1 for zone, label in zip(zones, labels, strict=True) if len(zone) == 1)

    radius = ka.InfluenceZones().fit(points, labels).radius_
    assert gain(radius) >= max(map(gain, np.linspace(0.01, 3, 200)))
    assert ka.InfluenceZones().fit(1000 * points, labels).radius_ == pytest.approx(1000 * radius)
