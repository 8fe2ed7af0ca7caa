import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.spatial.distance import cdist

from kalgebra.errors import DataError, ParameterError
from kalgebra.validity.gram import check_gram

X = np.random.default_rng(0).normal(size=(120, 3))
DISTANCES = cdist(X, X)
MATRICES = {"pd": X @ X.T, "cpd": -(DISTANCES**2), "indefinite": -(DISTANCES**2.1)}


@pytest.mark.parametrize("verdict", MATRICES)
@pytest.mark.parametrize(
    ("dtype", "scale"), [(np.float64, 1), (np.float64, 1e-300), (np.float64, 1e300), (np.float32, 1e-30)]
)
def test_verdict_does_not_depend_on_precision_or_units(verdict, dtype, scale):
    assert check_gram((scale * MATRICES[verdict]).astype(dtype)).verdict == verdict


def test_noise_follows_the_precision():
    faulty = X @ X.T - 1e-6 * np.eye(len(X))
    assert check_gram(faulty).verdict == "indefinite"
    assert check_gram(faulty, tol=1e-6).is_pd
    assert check_gram(faulty.astype(np.float32)).is_pd
    assert check_gram(faulty.astype(np.float32).astype(np.float64)).is_pd
    assert check_gram([[10**6, 10**6 + 1], [10**6 + 1, 10**6]]).verdict == "indefinite"


def test_single_precision_does_not_hide_a_fault_in_a_large_matrix():
    points = np.random.default_rng(1).normal(size=(600, 2))
    assert check_gram(np.exp(-((cdist(points, points) / 2) ** 2.05)).astype(np.float32)).verdict == "indefinite"


def test_periodic_kernel_in_the_plane():
    corner = [[0, 0], [1, 0], [0, 1]]
    report = check_gram(np.exp(-2 * np.sin(np.pi * cdist(corner, corner)) ** 2))
    assert report.min_eigenvalue == pytest.approx(-0.3383863023)
    assert report.negative_share == pytest.approx(0.3383863023 / (3 + 2 * 0.3383863023))
    assert "-0.338" in str(report)


def test_coefficients_attain_the_least_value_on_zero_sums():
    K = MATRICES["indefinite"]
    report, basis = check_gram(K), null_space(np.ones((1, len(K))))
    c = report.coefficients
    assert c.sum() == pytest.approx(0, abs=1e-12)
    assert c @ K @ c == pytest.approx(np.linalg.eigvalsh(basis.T @ K @ basis)[0])
    assert c @ K @ c == pytest.approx(report.min_centred_eigenvalue)
    assert check_gram(MATRICES["pd"]).coefficients is None


@pytest.mark.parametrize(
    ("K", "verdict"), [([[0]], "pd"), ([[-1]], "cpd"), (np.zeros((3, 3)), "pd"), ([[1, 0.5], [0, 1]], "asymmetric")]
)
def test_small_matrices(K, verdict):
    assert check_gram(K).verdict == verdict


@pytest.mark.parametrize(
    ("method", "expected"),
    [("clip", [[1.5, 1.5], [1.5, 1.5]]), ("flip", [[2, 1], [1, 2]]), ("shift", [[2, 2], [2, 2]])],
)
def test_repairs(method, expected):
    np.testing.assert_allclose(check_gram([[1, 2], [2, 1]]).repair(method), expected)
    for K in (*MATRICES.values(), -MATRICES["pd"]):
        assert check_gram(check_gram(K).repair(method)).is_pd
    np.testing.assert_allclose(check_gram(MATRICES["pd"]).repair(method), MATRICES["pd"], atol=1e-10)


@pytest.mark.parametrize("K", [X, [], [1, 2], [[1, np.nan], [0, 1]], [[1j]], [["1"]], [[1, 2], [3]], None, len])
def test_bad_matrices(K):
    with pytest.raises(DataError):
        check_gram(K)


def test_bad_options():
    with pytest.raises(ParameterError, match="tol"):
        check_gram([[1]], tol=-1)
    with pytest.raises(ParameterError, match="clip"):
        check_gram([[1]]).repair("nearest")
    with pytest.raises(TypeError, match="is_pd"):
        bool(check_gram([[1]]))
