import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.kernel_approximation import Nystroem

import kalgebra as ka
from kalgebra.features.low_rank import pivoted_cholesky

X = np.random.default_rng(0).normal(size=(300, 3))


@pytest.mark.parametrize("tol", [0.1, 1e-3, 1e-8])
def test_the_tolerance_is_met_and_the_error_is_reported(tol):
    k = ka.gaussian(gamma=0.1) + ka.linear()
    phi = ka.low_rank_features(k, X, tol=tol)
    rest = k(X) - phi.gram(X)
    assert np.trace(rest) / np.trace(k(X)) == pytest.approx(phi.error, rel=1e-3)
    assert phi.error <= tol and phi.dim < len(X)
    assert np.linalg.eigvalsh(rest)[0] > -1e-8


def test_a_finite_rank_is_found_and_holds_for_new_points():
    k = ka.kernel("(1 + dot(x,y))^2")
    phi = ka.low_rank_features(k, X, rank=50)
    assert phi.dim == 10
    np.testing.assert_allclose(phi.gram(X + 1, X), k(X + 1, X), atol=1e-8)


def test_repeated_points_and_a_zero_kernel():
    assert ka.low_rank_features(ka.gaussian(), np.tile(X[:4], (20, 1)), rank=10).dim == 4
    assert ka.low_rank_features(ka.linear(), np.zeros((5, 2)))(np.ones((3, 2))).shape == (3, 0)


def test_pivots_follow_the_residual_diagonal():
    K = np.array([[2.0, 1.9, 0], [1.9, 2, 0], [0, 0, 1]])
    rng = np.random.default_rng(0)

    def entries(rows, columns):
        return K[rows] if columns is None else K[np.ix_(rows, columns)]

    pairs = [set(pivoted_cholesky(entries, np.diag(K), 2, None, rng, 1)[0]) for _ in range(1000)]
    residual = 2 - 1.9**2 / 2
    assert pairs.count({0, 1}) / 1000 == pytest.approx(0.8 * residual / (residual + 1), abs=0.035)


def test_no_worse_than_nystroem_on_digits():
    digits, k = load_digits().data[:400] / 16, ka.gaussian(gamma=0.05)
    peer = Nystroem(gamma=0.05, n_components=40, random_state=0).fit_transform(digits)
    ours = ka.low_rank_features(k, digits, rank=40)
    assert np.linalg.norm(ours.gram(digits) - k(digits)) < np.linalg.norm(peer @ peer.T - k(digits))


def test_memory_is_linear_in_the_rows():
    many = np.random.default_rng(0).normal(size=(20_000, 3))
    ka.low_rank_features(ka.gaussian(), many, rank=10)
    tracemalloc.start()
    ka.low_rank_features(ka.gaussian(), many, rank=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 8 * 20_000 * 10


def test_strings():
    k, words = ka.spectrum(2), ["banana", "bandana", "cabana", "nab"]
    np.testing.assert_allclose(ka.low_rank_features(k, words).gram(words), k(words), atol=1e-10)


def test_refusals():
    with pytest.raises(ka.InvalidKernelError, match="cpd_features"):
        ka.low_rank_features("-norm(x-y)", X)
    with pytest.raises(ka.InvalidKernelError, match="pivot"):
        pivoted_cholesky(
            lambda r, c: (2 - np.eye(2))[r][:, slice(None) if c is None else c],
            np.ones(2),
            2,
            None,
            np.random.default_rng(0),
        )
    for options in ({"rank": 0}, {"tol": -1}, {"oversampling": 0.5}):
        with pytest.raises(ka.ParameterError):
            ka.low_rank_features(ka.gaussian(), X, **options)
    with pytest.raises(ka.DataError):
        ka.low_rank_features(ka.gaussian(), X)(X[:, :2])
