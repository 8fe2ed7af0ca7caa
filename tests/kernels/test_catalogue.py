import itertools

import numpy as np
import pytest
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics import pairwise

import kalgebra as ka

RNG = np.random.default_rng(1)
X, Y = RNG.uniform(0, 1, (7, 3)), RNG.uniform(0, 1, (5, 3))
X[0], Y[0] = Y[1], (0, 0.5, 0.2)
X[1, 0] = 0
R = pairwise.euclidean_distances(X, Y) * (X[:, None] != Y).any(axis=2)

NOT_PD = {
    "cpd": "angular power logarithmic multiquadric additive_chi2",
    "neither": "sigmoid cubic thin_plate box triangle epanechnikov biweight triweight tricube cosine_window "
    "direct_matching",
}


@pytest.mark.parametrize("name", ka.CATALOGUE)
def test_every_kernel_is_exported_stored_and_decided(name):
    kernel = getattr(ka, name)()
    assert ka.from_json(kernel.to_json()) == kernel
    result = ka.check(kernel)
    if name == "cosine_similarity":
        assert result.verdict == "unknown"
        result = ka.check(kernel.restricted("(0,inf)^d"))
    assert result.verdict == next((verdict for verdict, names in NOT_PD.items() if name in names.split()), "pd")
    assert ka.verify(result.to_json())


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (ka.polynomial(3, 0.5, 2), pairwise.polynomial_kernel(X, Y, 3, 0.5, 2)),
        (ka.sigmoid(0.5, -1), pairwise.sigmoid_kernel(X, Y, 0.5, -1)),
        (ka.cosine_similarity(), pairwise.cosine_similarity(X, Y)),
        (ka.gaussian(0.3), pairwise.rbf_kernel(X, Y, 0.3)),
        (ka.laplacian(0.3), pairwise.laplacian_kernel(X, Y, 0.3)),
        (ka.chi2(0.3), pairwise.chi2_kernel(X, Y, gamma=0.3)),
        (ka.additive_chi2(), pairwise.additive_chi2_kernel(X, Y)),
        (ka.dot_product(2), gp.DotProduct(2)(X, Y)),
        (ka.squared_exponential([1, 2, 0.5]), gp.RBF([1, 2, 0.5])(X, Y)),
        (ka.rational_quadratic(2, 0.7), gp.RationalQuadratic(2, 0.7)(X, Y)),
        (ka.exp_sine_squared(2, 0.7, "R^3"), gp.ExpSineSquared(2, 0.7)(X, Y)),
        *((ka.matern(nu, 0.8), gp.Matern(0.8, nu=nu)(X, Y)) for nu in (0.5, 1.2, 1.5, 2.5, 3.5, np.inf)),
        (ka.anova(2), sum(np.outer(X[:, c].prod(1), Y[:, c].prod(1)) for c in itertools.combinations(range(3), 2))),
        (ka.anova(3), np.outer(X.prod(1), Y.prod(1))),
        (ka.spherical(), np.where(R < 1, 1 - 1.5 * R + R**3 / 2, 0)),
        (ka.wendland(2), np.maximum(0, 1 - R) ** 6 * (35 * R**2 + 18 * R + 3) / 3),
        (ka.wendland(3), np.maximum(0, 1 - R) ** 8 * (32 * R**3 + 25 * R**2 + 8 * R + 1)),
        (ka.cosine_window(0.8), np.where(R < 0.8, np.cos(np.pi * R / 1.6), 0)),
        (ka.box(0.6), R <= 0.6),
        (ka.white(2), 2 * (R == 0)),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, ka.Kernel) else "",
)
def test_values_match_independent_ones(kernel, expected):
    np.testing.assert_allclose(kernel(X, Y), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_arc_cosine_is_a_wide_layer(order):
    weights = np.random.default_rng(0).normal(size=(3, 400_000))
    a, b = ((Z @ weights > 0) * (Z @ weights) ** order for Z in (X[2:], Y))
    np.testing.assert_allclose(ka.arc_cosine(order, "R^d")(X[2:], Y), 2 * a @ b.T / 400_000, rtol=0.03)
