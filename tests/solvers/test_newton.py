import numpy as np
import pytest

from kalgebra.solvers.newton import newton_step


def test_an_interior_minimum_solves_the_bordered_system():
    rng = np.random.default_rng(0)
    factor, slopes, far = rng.normal(size=(8, 20)), rng.normal(size=8), np.full(8, np.inf)
    K = factor @ factor.T
    bordered = np.block([[K, np.ones((8, 1))], [np.ones(8), 0]])
    expected = np.linalg.solve(bordered, np.append(slopes, 0))[:8]
    np.testing.assert_allclose(newton_step(K, slopes, np.zeros(8), -far, far), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_singular_matrix_leaves_rank_plus_one_coefficients_free(seed):
    rng = np.random.default_rng(seed)
    factor, slopes, start = rng.normal(size=(30, 3)), rng.normal(size=30), rng.uniform(0.1, 0.9, 30)
    K = factor @ factor.T
    point = newton_step(K, slopes, start, np.zeros(30), np.ones(30))
    change, free = point - start, (point > 0) & (point < 1)
    assert np.all((point >= 0) & (point <= 1))
    assert change.sum() == pytest.approx(0, abs=1e-12)
    assert change @ K @ change / 2 < slopes @ change
    assert free.sum() <= 4
    assert np.ptp((slopes - K @ change)[free]) < 1e-3


def test_an_indefinite_matrix_gives_no_step():
    start = np.full(3, 0.5)
    point = newton_step(np.diag([5.0, 5.0, -4.0]), np.arange(3.0), start, np.zeros(3), np.ones(3))
    np.testing.assert_array_equal(point, start)
