"""The solver against the optimality conditions, recomputed from a plain Gram matrix, and against LIBSVM."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import svm

import kalgebra as ka
from kalgebra.solvers.dual import Settings, solve
from kalgebra.solvers.matrices import KernelMatrix
from kalgebra.solvers.problem import classification, one_class, regression


def sample(n, d=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + 0.4 * rng.normal(size=n)


def solved(kernel, X, problem, report=lambda fraction: None, **settings):
    return solve(KernelMatrix.of(kernel.evaluator(), X), problem, Settings(**settings), report)


def assert_optimal(solution, K, problem, tolerance=1e-3):
    c, epsilon = solution.coefficients, problem.epsilon
    assert solution.failure is None
    assert np.all((problem.lower <= c) & (c <= problem.upper))
    assert c.sum() == pytest.approx(problem.start.sum(), abs=1e-9 * (1 + np.abs(c).sum()))
    errors = problem.targets - K @ c - solution.intercept
    assert np.all((errors - np.where(c >= 0, epsilon, -epsilon))[c < problem.upper] <= tolerance * 1.001)
    assert np.all((errors - np.where(c > 0, epsilon, -epsilon))[c > problem.lower] >= -tolerance * 1.001)
    assert solution.objective == pytest.approx(
        problem.targets @ c - c @ K @ c / 2 - epsilon * np.abs(c).sum(), rel=1e-7
    )


def formulation(name, targets):
    weights = np.random.default_rng(1).uniform(0.5, 3, len(targets))
    if name == "classification":
        return classification(np.sign(targets), weights)
    return regression(targets, weights, 0.2) if name == "regression" else one_class(weights, 0.3)


@pytest.mark.parametrize("name", ["classification", "regression", "one class"])
@pytest.mark.parametrize(
    ("n", "d", "cache_bytes"),
    [(7, 2, 2e8), (300, 4, 2e8), (2500, 4, 2e8), (400, 4, 8 * 40**2), (300, 150, 2e8), (500, 150, 8 * 128**2)],
    ids=["tiny", "one working set", "shrinking", "small cache", "wide", "wide with a small cache"],
)
def test_the_optimality_conditions_hold(name, n, d, cache_bytes):
    X, targets = sample(n, d)
    problem = formulation(name, targets)
    solution = solved(ka.gaussian(gamma=1 / d), X, problem, cache_bytes=cache_bytes)
    assert_optimal(solution, np.exp(-cdist(X, X, "sqeuclidean") / d), problem)


@pytest.mark.parametrize("name", ["classification", "regression", "one class"])
def test_a_kernel_that_is_only_conditionally_definite(name):
    X, targets = sample(400)
    problem = formulation(name, targets)
    assert_optimal(solved(ka.kernel("-norm(x-y)"), X, problem), -cdist(X, X), problem)


def test_the_conditions_can_fail():
    X, targets = sample(100)
    problem = formulation("classification", targets)
    with pytest.raises(AssertionError):
        assert_optimal(solved(ka.gaussian(gamma=1), X, problem), np.exp(-1.1 * cdist(X, X, "sqeuclidean")), problem)


@pytest.mark.parametrize("name", ["classification", "regression"])
def test_columns_of_very_different_scales_need_few_steps(name):
    X, targets = sample(400, d=6)
    X *= np.geomspace(1, 1000, 6)
    problem = formulation(name, targets)
    solution = solved(ka.linear(), X, problem)
    assert_optimal(solution, X @ X.T, problem)
    assert solution.iterations < 500_000  # SMO alone takes hundreds of millions.


def test_repeated_points_with_opposite_labels():
    X = np.repeat(sample(60)[0], 4, axis=0)
    problem = classification(np.random.default_rng(0).choice([-1.0, 1.0], len(X)), np.full(len(X), 5.0))
    assert_optimal(solved(ka.gaussian(gamma=1), X, problem), np.exp(-cdist(X, X, "sqeuclidean")), problem)


def test_a_tight_tolerance_reaches_the_coefficients_of_libsvm():
    X, targets = sample(200)
    peer = svm.SVR(gamma=1, C=2, epsilon=0.2, tol=1e-9).fit(X, targets)
    solution = solved(ka.gaussian(gamma=1), X, regression(targets, np.full(200, 2.0), 0.2), tolerance=1e-9)
    np.testing.assert_array_equal(np.flatnonzero(solution.coefficients), peer.support_)
    np.testing.assert_allclose(solution.coefficients[peer.support_], peer.dual_coef_[0], atol=1e-4)


def test_progress_only_advances():
    X, targets = sample(2500)
    fractions = []
    solved(ka.gaussian(gamma=1), X, formulation("classification", targets), fractions.append)
    assert len(fractions) > 3
    assert fractions == sorted(fractions)
    assert 0.5 < fractions[-1] <= 1
