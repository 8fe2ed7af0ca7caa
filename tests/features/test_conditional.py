import numpy as np
import pytest

import kalgebra as ka
from kalgebra.features.derive import any_feature_map

X = np.random.default_rng(0).normal(size=(60, 2))


@pytest.mark.parametrize(
    ("formula", "dim", "negative"),
    [
        ("-norm(x-y)^2", 4, 1),
        ("x[0] + y[0]", 2, 1),
        ("(x[0] + y[0])^2", 3, 1),
        ("cos(x[0]-y[0])^2 - 1", 3, 1),
        ("dot(x,y) + x[0] + y[0]", 3, 1),
        ("1 + dot(x,y)", 3, 0),
    ],
)
def test_finite_rank_is_exact_and_minimal(formula, dim, negative):
    k = ka.kernel(formula, "R^2")
    phi = ka.cpd_features(k)
    assert phi.dim == dim == np.linalg.matrix_rank(k(X)) == any_feature_map(k).dim
    assert phi.signs.tolist() == [1] * (dim - negative) + [-1] * negative
    assert phi.verify() and ("Q = " in str(phi)) == bool(negative)
    np.testing.assert_allclose(phi(X) @ phi.Q @ phi(X).T, k(X), atol=1e-12)


@pytest.mark.parametrize("formula", ["-norm(x-y)", "-log(1 + norm(x-y)^2)", "exp(-norm(x-y)) - 7", "x[0] + y[0]"])
def test_on_data(formula):
    k = ka.kernel(formula, "R^2")
    phi = ka.cpd_features(k, X)
    assert (phi.signs < 0).sum() == 1
    np.testing.assert_allclose(phi(X) @ phi.Q @ phi(X).T, k(X), atol=1e-7)


def test_a_rank_limits_the_definite_part_and_new_points_work():
    assert ka.cpd_features("-norm(x-y)", X, rank=5).dim == 7
    k = ka.kernel("-norm(x-y)^2")
    np.testing.assert_allclose(ka.cpd_features(k, X).gram(X + 3), k(X + 3), atol=1e-9)


def test_free_parameters():
    phi = any_feature_map("-a*(x-y)^2")
    assert phi.signs.tolist() == [1, 1, -1] and phi.conditions == (phi.kernel.params["a"] >= 0,) and phi.verify()
    with pytest.raises(ka.ParameterError, match="signs"):
        ka.cpd_features("x*y + b")


def test_refusals():
    with pytest.raises(ka.FeatureMapError, match="not conditionally positive definite"):
        ka.cpd_features("norm(x-y)^2", dim=2)
    with pytest.raises(ka.FeatureMapError, match="Give the data"):
        ka.cpd_features("-norm(x-y)", dim=2)
    with pytest.raises(ka.InvalidKernelError):
        ka.cpd_features("norm(x-y)", X)
