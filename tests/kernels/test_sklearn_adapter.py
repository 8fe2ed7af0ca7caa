import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import kalgebra as ka

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 2))
TARGET = np.sin(2 * X[:, 0]) + 0.1 * rng.normal(size=40)
LABELS = (X**2).sum(axis=1) > 1.3
RADIAL = "exp(-norm(x-y)^2/(2*l^2))"


@pytest.mark.parametrize(
    ("formula", "peer"),
    [
        (RADIAL, RBF(0.7)),
        ("exp(-norm(x-y)/l)", Matern(0.7, nu=0.5)),
        ("(1 + sqrt(3)*norm(x-y)/l)*exp(-sqrt(3)*norm(x-y)/l)", Matern(0.7, nu=1.5)),
        ("matern(5/2, sqrt(5)*norm(x-y)/l)", Matern(0.7, nu=2.5)),
    ],
)
def test_values_theta_and_gradients_are_scikit_learns(formula, peer):
    adapter = ka.kernel(formula, l=0.7).to_sklearn()
    for ours, theirs in zip(adapter(X, eval_gradient=True), peer(X, eval_gradient=True), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)
    np.testing.assert_allclose(adapter.theta, peer.theta)
    np.testing.assert_allclose(adapter.bounds, peer.bounds)
    np.testing.assert_allclose(adapter.diag(X), peer.diag(X))


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("exp(-(norm(x-y)/l)^beta)", {"l": 2, "beta": 1.5}),
        ("exp(-sqrt(a*(x[0]-y[0])^2 + b*(x[1]-y[1])^2))", {"a": 2, "b": 0.5}),
        ("matern(1, norm(x-y)/l)", {"l": 2}),
        ("matern(3/10, norm(x-y)/l)", {"l": 2}),
        ("(c + dot(x,y))^2", {"c": 0}),
        ("exp(a*norm(x-y)^2)", {"a": -0.5}),
        ("dot(x - c, y - c)", {"c": -1}),
        ("max(0, 1 - norm(x-y)/l)^2", {"l": 1.5}),
        ("prod(max(0, 1 - abs(x-y)/l))", {"l": 1.5}),
        ("acos(min(1, norm(x-y)/l))", {"l": 1.5}),
        ("sqrt(max(0, 1 - norm(x-y)^2/l))", {"l": 1.5}),
        ("sinc(w*(x[0]-y[0]))", {"w": 2}),
    ],
)
def test_gradients_match_differences_on_the_diagonal_and_at_repeats(formula, values):
    adapter, points = ka.kernel(formula, **values).to_sklearn(), X[[0, 1, 2, 3, 4, 0]]
    gradient = adapter(points, eval_gradient=True)[1]
    assert gradient.shape == (6, 6, len(values))
    for index, step in enumerate(1e-6 * np.eye(len(values))):
        above, below = (adapter.clone_with_theta(adapter.theta + sign * step)(points) for sign in (1, -1))
        np.testing.assert_allclose(gradient[..., index], (above - below) / 2e-6, atol=1e-7)


def test_gradient_of_a_product_with_a_factor_of_zero():
    gradient = ka.kernel("prod(c + x*y)", c=0).to_sklearn()([[0, 2], [3, 5], [0, 0]], eval_gradient=True)[1]
    np.testing.assert_allclose(gradient[..., 0], [[4, 10, 0], [10, 34, 0], [0, 0, 0]])


def test_gaussian_process_finds_the_same_optimum():
    ours, theirs = (
        GaussianProcessRegressor(ConstantKernel() * kernel + WhiteKernel(0.1)).fit(X, TARGET)
        for kernel in (ka.kernel(RADIAL, l=1).to_sklearn(), RBF())
    )
    assert ours.kernel_.k1.k2.l == pytest.approx(theirs.kernel_.k1.k2.length_scale, rel=1e-5)
    np.testing.assert_allclose(ours.predict(X + 0.1, return_std=True), theirs.predict(X + 0.1, return_std=True), 1e-4)
    assert ours.kernel.k1.k2.l == 1


def test_a_centre_crosses_zero():
    line = X[:, :1]
    adapter = ka.kernel("(x - c)*(y - c)", c=0.5).to_sklearn()
    model = GaussianProcessRegressor(adapter, alpha=1e-2).fit(line, line[:, 0] + 2)
    assert model.kernel_.c == pytest.approx(-2, abs=0.02)


def test_the_scale_stays_while_theta_moves():
    adapter = ka.kernel("c + dot(x,y)", c=0).to_sklearn()
    np.testing.assert_array_equal(adapter.bounds, [[0, 1e5]])
    moved = clone(adapter.clone_with_theta(np.array([3.0])))
    assert (moved.c, moved.theta[0]) == (3, 3)


def test_bounds_keep_to_the_range():
    adapter = ka.kernel("(1 + (norm(x-y)/l)^b)^(-a)", a=1, b=1, l=1).to_sklearn() * ka.gaussian().to_sklearn()
    for theta in adapter.bounds.T:
        assert np.isfinite(adapter.clone_with_theta(theta)(X)).all()
    for bounds in ((-1, 1), (2, 1), "free", 3):
        with pytest.raises(ka.ParameterError, match="bounds"):
            ka.gaussian().to_sklearn().set_params(gamma_bounds=bounds)(X, eval_gradient=True)


def test_an_exponent_stays_where_the_kernel_is_pd():
    adapter = ka.kernel("exp(-(norm(x-y)/l)^b)", b=1, l=1).to_sklearn()
    assert adapter.b_bounds == (1e-5, 2)
    smooth = np.sin(2 * X[:, 0])
    with pytest.warns(ConvergenceWarning, match="upper bound"):
        ours = GaussianProcessRegressor(adapter, alpha=1e-4).fit(X, smooth)
    theirs = GaussianProcessRegressor(RBF(), alpha=1e-4).fit(X, smooth)
    assert ours.log_marginal_likelihood_value_ == pytest.approx(theirs.log_marginal_likelihood_value_, rel=1e-5)
    assert adapter.set_params(b=3).b_bounds == (1e-5, 1000)


def test_overflow_names_the_remedy():
    adapter = ka.kernel("exp(a*dot(x,y))", a=1).to_sklearn()
    with pytest.raises(ka.DomainError, match="bounds"):
        adapter.clone_with_theta(adapter.bounds[:, 1])(X, eval_gradient=True)


def test_fixed_parameters():
    adapter = ka.kernel("a*matern(nu, norm(x-y)/l)", a=2, nu=1.5, l=1).to_sklearn().set_params(a_bounds="fixed")
    assert [h.name for h in adapter.hyperparameters if not h.fixed] == ["l"]
    assert adapter(X, eval_gradient=True)[1].shape == (40, 40, 1)
    assert ka.linear().to_sklearn()(X, eval_gradient=True)[1].shape == (40, 40, 0)


def test_other_estimators():
    adapter = ka.gaussian(gamma=0.5).to_sklearn()
    ours, theirs = (KernelPCA(2, kernel=kernel, gamma=0.5).fit_transform(X) for kernel in (adapter, "rbf"))
    np.testing.assert_allclose(ours, theirs, atol=1e-9)
    assert GaussianProcessClassifier(adapter).fit(X, LABELS).score(X, LABELS) > 0.9
    values = [1e-3, 1, 100]
    ours = GridSearchCV(SVC(kernel=adapter), {"kernel__gamma": values}, cv=3).fit(X, LABELS)
    theirs = GridSearchCV(SVC(), {"gamma": values}, cv=3).fit(X, LABELS)
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_a_process_on_strings():
    adapter = (ka.kernel("a*spectrum(x, y, 1)", a=1)).to_sklearn()
    model = GaussianProcessRegressor(adapter, alpha=1e-4).fit(["a", "b", "aab"], [1, 2, 4])
    assert model.predict(["abb"]) == pytest.approx([5], abs=0.01)


def test_the_adapter_mutates_and_the_kernel_does_not():
    k = ka.gaussian(gamma=1)
    adapter = k.to_sklearn()
    adapter.gamma = 3
    assert (adapter.kernel, k.params["gamma"]) == (k.subs(gamma=3), 1)
    assert pickle.loads(pickle.dumps(adapter)) == clone(adapter) == adapter != k.to_sklearn()
    with pytest.raises(ka.ParameterError, match="gamma"):
        adapter.set_params(gama=1)


@pytest.mark.parametrize(
    ("formula", "stationary"), [("exp(-norm(x/2-y/2))", True), ("dot(x,y)", False), ("(x[0]-x[1])*(y[0]-y[1])", False)]
)
def test_is_stationary(formula, stationary):
    assert ka.kernel(formula).to_sklearn().is_stationary() is stationary
