import pickle

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.kernel_approximation import RBFSampler

import kalgebra as ka


def points(dim, n=12):
    return np.random.default_rng(0).normal(size=(n, dim)) * 0.6


@pytest.mark.parametrize("quasi", [False, True])
@pytest.mark.parametrize(
    ("formula", "dim"),
    [
        ("exp(-norm(x-y)^2/2)", 3),
        ("exp(-dot(x,x) + 2*dot(x,y) - dot(y,y))", 2),
        ("exp(-norm(x-y)^2/20)", 20),
        ("exp(-norm(x-y))", 3),
        ("exp(-norm1(x-y))", 3),
        ("exp(-abs(x-y)^1.5)", 1),
        ("(1 + sqrt(5)*norm(x-y) + 5/3*norm(x-y)^2)*exp(-sqrt(5)*norm(x-y))", 2),
        ("exp(-abs(x-y)) + abs(x-y)*exp(-abs(x-y))/2", 1),
        ("matern(0.7, 2*norm(x-y))", 3),
        ("norm(x-y)*besselk(1, norm(x-y))", 2),
        ("(1 + norm(x-y)^2/5)^(-2.5)", 3),
        ("1/(0.5 + 2*norm(x-y))", 2),
        ("1/(1 + log(1 + norm(x-y)^2))", 2),
        ("prod(1/(1 + (x-y)^2))", 3),
        ("2 + 3*exp(-(x-y)^2)*cos(3*(x-y)) + exp(-abs(x-y)/4)", 1),
        ("exp(-2*(x[0]-y[0])^2 - (x[0]-y[0] + x[1]-y[1])^2)*cos(x[0]-y[0] - 2*(x[1]-y[1]))", 2),
        ("exp(-2*sin(pi*norm(x-y)/3)^2)", 1),
        ("exp(exp(-norm(x-y)^2))", 2),
        ("cosh(sum(exp(-abs(x-y))))", 2),
        ("sin(2*norm(x-y))/norm(x-y)", 3),
        ("besselj(0, 2*norm(x-y))", 2),
        ("max(0, 2 - 3*abs(x-y))", 1),
    ],
)
def test_the_estimate_converges(formula, dim, quasi):
    k, X = ka.kernel(formula, f"R^{dim}"), points(dim)
    features = ka.fourier_features(k, n=20_001, seed=1, quasi=quasi)(X)
    assert features.shape == (12, 20_001)
    assert abs(features @ features.T - k(X)).max() < 0.03 * k(X).max()


@pytest.mark.parametrize("n", [1, 3, 4])
def test_few_features_are_unbiased(n):
    k, X = ka.kernel("1 + exp(-norm(x-y)^2) + exp(-norm(x-y))", "R^2"), points(2, 4)
    mean = np.mean([ka.fourier_features(k, n, seed).gram(X) for seed in range(200)], axis=0)
    assert abs(mean - k(X)).max() < 0.5


@pytest.mark.parametrize("formula", ["3", "cos(x-y)^3 + 1", "cos(x)*cos(y) + sin(x)*sin(y)"])
def test_atoms_are_exact(formula):
    k, X = ka.kernel(formula, "R"), points(1)
    np.testing.assert_allclose(ka.fourier_features(k, n=9).gram(X), k(X), atol=1e-13)


def test_sobol_points_beat_random_ones_in_the_plane():
    k, X = ka.gaussian(gamma=0.5), points(2, 50)
    plain, quasi = (
        [np.linalg.norm(ka.fourier_features(k, 1024, s, q).gram(X) - k(X)) for s in range(4)] for q in (0, 1)
    )
    assert np.mean(quasi) < 0.6 * np.mean(plain)


def test_no_worse_than_scikit_learn_on_digits():
    X, k = load_digits().data[:200] / 16, ka.gaussian(gamma=0.05)
    ours = [np.linalg.norm(ka.fourier_features(k, 256, seed).gram(X) - k(X)) for seed in range(3)]
    peers = [RBFSampler(gamma=0.05, n_components=256, random_state=seed).fit_transform(X) for seed in range(3)]
    assert np.mean(ours) < np.mean([np.linalg.norm(F @ F.T - k(X)) for F in peers])


def test_seeded_in_every_dimension_and_after_pickling():
    phi, X = ka.fourier_features(ka.gaussian(), n=8, seed=3), points(4)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(phi))(X), phi(X))
    np.testing.assert_array_equal(ka.fourier_features(ka.gaussian(domain="R^4"), n=8, seed=3)(X), phi(X))
    assert not np.allclose(ka.fourier_features(ka.gaussian(), n=8, seed=4)(X), phi(X))


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        *((f, "R") for f in ("x*y", "exp(-(x-2*y)^2)", "exp(x-y)", "-abs(x-y)", "exp(-(x-y)^2) - 0.5", "exp((x-y)^2)")),
        *((f, "R") for f in ("(1 + 2*abs(x-y))*exp(-abs(x-y))", "exp(-abs(x-y)^2.1)", "exp(-abs(x-y) + (x-y)/2)")),
        *(
            (f, "R")
            for f in ("sqrt(1 + (x-y)^2)", "cos(x+y)", "1/(1 + (x-y)^4)", "max(0, 1 - (x-y)^2)", "exp(-cos(x-y))")
        ),
        *(
            (f, "R^2")
            for f in ("cos(norm(x-y))", "exp(-norm1(x-y)^2)", "max(0, 1-norm(x-y))", "exp(-sin(norm(x-y))^2)")
        ),
        ("besselj(0, norm(x-y))", "R^3"),
    ],
)
def test_invalid_or_moving_kernels_are_refused(formula, domain):
    with pytest.raises(ka.FeatureMapError, match="low_rank_features"):
        ka.fourier_features(ka.kernel(formula, domain))


@pytest.mark.parametrize("options", [{"n": 0}, {"n": 2.5}, {"seed": -1}, {"seed": "a"}])
def test_bad_options(options):
    with pytest.raises(ka.ParameterError):
        ka.fourier_features(ka.gaussian(), **options)
