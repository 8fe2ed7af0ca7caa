import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import ExpSineSquared, Matern
from sklearn.metrics import pairwise

import kalgebra as ka
from kalgebra.testing import KernelAssertionError, assert_cpd, assert_mercer


def single(function, result=np.float32):
    return lambda X, Y: function(X.astype(np.float32), Y.astype(np.float32)).astype(result)


def expanded_squares(X, Y):
    return np.maximum((X * X).sum(1)[:, None] - 2 * X @ Y.T + (Y * Y).sum(1), 0)


VALID = {
    "rbf": (assert_mercer, pairwise.rbf_kernel, "R^3"),
    "rbf, far from 0": (assert_mercer, pairwise.rbf_kernel, "[100000,100001]^3"),
    "rbf, single": (assert_mercer, single(lambda X, Y: np.exp(-expanded_squares(X / 0.3, Y / 0.3))), "R^3"),
    "single inside": (assert_mercer, lambda X, Y: 0.3 * single(pairwise.polynomial_kernel, float)(X, Y), "R^2"),
    "exponential": (assert_mercer, lambda X, Y: np.exp(-np.sqrt(expanded_squares(X / 0.7, Y / 0.7))), "R^3"),
    "overflowing": (assert_mercer, lambda X, Y: np.exp(X @ Y.T), "R^2"),
    "huge": (assert_mercer, lambda X, Y: 1e250 * (1 + X @ Y.T) ** 5, "R^2"),
    "tiny": (assert_mercer, lambda X, Y: 1e-310 * (X @ Y.T), "R^2"),
    "cancelling": (assert_mercer, lambda X, Y: np.exp(X @ Y.T / 1e6) - 1 - X @ Y.T / 1e6, "R^2"),
    "fast cosine": (assert_mercer, single(lambda X, Y: np.cos(7.3 * X - 7.3 * Y.T)), "R"),
    "Matérn": (assert_mercer, Matern(nu=1.5), "R^d"),
    "logarithm": (assert_cpd, single(lambda X, Y: -np.log(1 + expanded_squares(X, Y) / 1e4)), "R^2"),
    "distance": (assert_cpd, lambda X, Y: -pairwise.euclidean_distances(X, Y), "R^3"),
    "geodesic": (assert_cpd, lambda X, Y: -np.arccos(np.clip(X @ Y.T, -1, 1)), "sphere(R^3)"),
    "Brownian": (assert_mercer, lambda X, Y: np.minimum(X, Y.T), "[0,inf)"),
}
INVALID = {
    "sigmoid": (assert_mercer, pairwise.sigmoid_kernel, "R^3"),
    "periodic": (assert_mercer, ExpSineSquared(), "R^2"),
    "distance": (assert_mercer, lambda X, Y: -cdist(X, Y), "R^3"),
    "box": (assert_mercer, lambda X, Y: cdist(X, Y) <= 1, "R"),
    "single": (assert_mercer, single(lambda X, Y: np.exp(-(cdist(X, Y) ** 2.2))), "R^2"),
    "tiny": (assert_mercer, lambda X, Y: 1e-200 * np.exp(-(cdist(X, Y) ** 3)), "R^2"),
    "huge": (assert_mercer, lambda X, Y: 1e200 * np.abs(1 + X @ Y.T), "R^2"),
    "long scale": (assert_mercer, lambda X, Y: np.maximum(0, 1 - cdist(X, Y) ** 2 / 1e6), "R^2"),
    "short scale": (assert_mercer, lambda X, Y: 1 / (1 + (1000 * cdist(X, Y)) ** 4), "R^2"),
    "wrong norm": (assert_mercer, lambda X, Y: np.exp(-(cdist(X, Y, "cityblock") ** 2)), "R^2"),
    "wide": (assert_mercer, lambda X, Y: np.exp(-(cdist(X, Y) ** 3)), "R^784"),
    "power": (assert_cpd, lambda X, Y: -(cdist(X, Y) ** 2.1), "R^3"),
    "sphere": (assert_cpd, lambda X, Y: -(np.arccos(np.clip(X @ Y.T, -1, 1)) ** 2), "sphere(R^3)"),
}


@pytest.mark.parametrize("name", VALID)
def test_rounding_is_not_blamed(name):
    assertion, function, domain = VALID[name]
    assert assertion(function, domain=domain, max_examples=100) is None


@pytest.mark.parametrize("name", INVALID)
def test_invalid_kernels_fail_on_few_points(name):
    assertion, function, domain = INVALID[name]
    with pytest.raises(KernelAssertionError, match="positive definite") as caught:
        assertion(function, domain=domain)
    X, c = caught.value.points, caught.value.coefficients
    assert len(X) <= 6
    assert c @ function(X, X) @ c == pytest.approx(caught.value.value)
    assert caught.value.value < 0
    assert assertion is assert_mercer or abs(c.sum()) < 1e-12


def test_the_triangle_needs_a_lattice_in_the_plane():
    def triangle(X, Y):
        return np.maximum(0, 1 - cdist(X, Y))

    assert_mercer(triangle, dim=1, max_examples=30)
    with pytest.raises(KernelAssertionError) as caught:
        assert_mercer(triangle, dim=2, max_examples=30)
    assert np.linalg.eigvalsh(triangle(caught.value.points, caught.value.points))[0] < -1e-8


def test_asymmetry_and_nan():
    with pytest.raises(AssertionError, match="not symmetric") as caught:
        assert_mercer(lambda X, Y: X @ Y.T + X, dim=1)
    assert len(caught.value.points) == 2
    with pytest.raises(AssertionError, match="not finite") as caught:
        assert_mercer(lambda X, Y: np.sin(X - Y.T) / (X - Y.T), dim=1)
    assert caught.value.points.tolist() == [[0]]


def test_kernels_bring_their_domain():
    assert_mercer(ka.kernel("min(x,y)", "[0,inf)"), max_examples=50)
    assert_mercer("exp(dot(x,y))", max_examples=50)
    assert_mercer("1/(1 - dot(x,y))", domain="ball(R^d)", max_examples=50)
    assert_mercer("spectrum(x, y, 2)", max_examples=20)
    for formula in ("min(x,y)", "1 - same(x,y)", "best_match(x, y, dot(x,y))"):
        with pytest.raises(KernelAssertionError):
            assert_mercer(formula)


def test_own_strategy():
    def shared_letters(X, Y):
        return np.array([[len(set(a) & set(b)) for b in Y] for a in X])

    words = st.lists(st.sampled_from(["a", "b", "ab", "abc"]), max_size=5)
    assert_mercer(shared_letters, points=words, max_examples=50)
    with pytest.raises(KernelAssertionError):
        assert_mercer(lambda X, Y: shared_letters(X, Y) > 0, points=words)


@settings(max_examples=2, database=None, deadline=None, derandomize=True)
@given(st.sampled_from([0.5, 2]))
def test_inside_another_hypothesis_test(gamma):
    assert assert_mercer(ka.gaussian(gamma=gamma), max_examples=10) is None


def test_repeatable_and_writes_no_files(tmp_path):
    script = "import kalgebra as ka\ntry: ka.testing.assert_cpd('-norm(x-y)^3')\nexcept AssertionError as e: print(e)"
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    with pytest.raises(KernelAssertionError) as caught:
        assert_cpd("-norm(x-y)^3")
    assert run.stdout.strip() == str(caught.value)
    assert not list(tmp_path.iterdir())


def test_bad_input():
    with pytest.raises(ka.DataError, match="shape"):
        assert_mercer(lambda X, Y: (X * Y).sum(axis=1), dim=2)
    with pytest.raises(ka.DomainError):
        assert_mercer(ka.gaussian(domain="R^2"), dim=3)
    for options in ({"dim": 0}, {"max_examples": 0}, {"points": np.eye(2)}):
        with pytest.raises(ka.ParameterError):
            assert_mercer(pairwise.rbf_kernel, **options)
    with pytest.raises(ka.ParameterError):
        assert_mercer(np.eye(2))
