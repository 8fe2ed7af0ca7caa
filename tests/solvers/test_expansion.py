import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import kalgebra as ka
from kalgebra.solvers.expansion import Expansion, PairwiseExpansion

RNG = np.random.default_rng(0)
POINTS, QUERIES = RNG.normal(size=(200, 3)), RNG.normal(size=(1200, 3))
GRAM = np.exp(-cdist(QUERIES, POINTS, "sqeuclidean"))


@pytest.mark.parametrize("shape", [(200,), (200, 4)])
def test_it_is_the_weighted_sum_before_and_after_pickling(shape):
    coefficients = np.random.default_rng(1).normal(size=shape)
    f = Expansion(ka.gaussian(gamma=1), POINTS, coefficients, 0.5)
    np.testing.assert_allclose(f(QUERIES), GRAM @ coefficients + 0.5, atol=1e-12)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(f))(QUERIES), f(QUERIES), atol=1e-12)


def test_with_no_points_it_is_the_intercept():
    f = Expansion(ka.gaussian(gamma=1), np.empty((0, 3)), np.empty(0), 2.0)
    np.testing.assert_array_equal(f(QUERIES[:3]), [2, 2, 2])


@pytest.mark.parametrize("rows", [1, 400, 1200])
def test_each_pair_sums_over_its_two_classes(rows):
    c, intercept = np.random.default_rng(1).normal(size=(200, 2)), np.array([1.0, 2.0, 3.0])
    f = PairwiseExpansion(ka.gaussian(gamma=1), POINTS, c, intercept, bounds=np.array([0, 50, 120, 200]))
    weights = np.zeros((200, 3))
    weights[:120, 0] = c[:120, 0]
    weights[:50, 1], weights[120:, 1] = c[:50, 1], c[120:, 0]
    weights[50:, 2] = c[50:, 1]
    np.testing.assert_array_equal(f.weights, weights)
    np.testing.assert_allclose(f(QUERIES[:rows]), GRAM[:rows] @ weights + intercept, atol=1e-12)
