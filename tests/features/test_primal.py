import numpy as np
import pytest
import sympy as sp
from sklearn.datasets import make_circles
from sklearn.svm import SVC

import kalgebra as ka
from kalgebra import x
from kalgebra.features.primal import primal

X, LABELS = make_circles(80, noise=0.03, factor=0.5, random_state=0)


def test_two_circles_give_a_conic():
    model = SVC(kernel="poly", degree=2, gamma=1, coef0=1, C=100).fit(X, LABELS)
    found = primal(ka.kernel("(1 + dot(x,y))^2"), model.support_vectors_, model.dual_coef_[0], model.intercept_[0])
    np.testing.assert_allclose(found(X), model.decision_function(X), atol=1e-10)
    conic = sp.Poly(found.formula, x[0], x[1])
    a, b, c = (conic.coeff_monomial(m) for m in (x[0] ** 2, x[0] * x[1], x[1] ** 2))
    assert conic.total_degree() == 2 and b**2 < 4 * a * c
    assert float(conic(*X[0])) == pytest.approx(model.decision_function(X)[0])


@pytest.mark.parametrize("formula", ["dot(x,y)", "-norm(x-y)^2", "cos(x[0]-y[0]) + (1+x[1])*(1+y[1]) + 1"])
def test_several_outputs(formula):
    k, coefficients = ka.kernel(formula), np.random.default_rng(0).normal(size=(80, 3))
    found, expected = primal(k, X, coefficients, np.arange(3)), k(X) @ coefficients + np.arange(3)
    np.testing.assert_allclose(found(X), expected, atol=1e-10)
    np.testing.assert_allclose([float(f.subs({x[0]: X[5, 0], x[1]: X[5, 1]})) for f in found.formula], expected[5])


def test_infinite_rank_is_refused():
    with pytest.raises(ka.FeatureMapError, match="KernelFeatures"):
        primal(ka.gaussian(), X, np.ones(80))
