import math
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy as sp
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

import kalgebra as ka
from kalgebra.errors import DataError, DomainError, LimitError, ParameterError
from kalgebra.symbolic.nodes import parameter

GAUSSIAN = "exp(-norm(x-y)^2/2)"


def gaussian(X, Y):
    return np.exp(-cdist(X, Y, "sqeuclidean") / 2)


@pytest.mark.parametrize(
    ("n", "m", "dim"), [(1, 1, 1), (5, 7, 2), (6, 8, 3), (13, 129, 30), (2, 1603, 5), (0, 3, 2), (3, 0, 2)]
)
def test_every_shape(path, rng, n, m, dim):
    X, Y, W = rng.normal(size=(n, dim)) / 3, rng.normal(size=(m, dim)) / 3, rng.normal(size=(m, 3))
    W[: m // 2, 1] = 0
    evaluator, K = ka.kernel(GAUSSIAN).evaluator(), gaussian(X, Y)
    np.testing.assert_allclose(evaluator.gram(X, Y), K, rtol=1e-13, strict=True)
    np.testing.assert_allclose(evaluator.matvec(X, Y, W), K @ W, atol=1e-12, strict=True)
    np.testing.assert_allclose(evaluator.matvec(X, Y, W[:, 0]), K @ W[:, 0], atol=1e-12, strict=True)


@pytest.mark.parametrize("dim", [1, 3, 12, 200])
@pytest.mark.parametrize(
    "formula",
    [
        GAUSSIAN,
        "exp(-(dot(x,x) - 2*dot(x,y) + dot(y,y))/2)",
        "exp(dot(x,y) - norm(x)^2/2 - norm(y)^2/2)",
        "exp(-dot(x,x)/2) * exp(dot(x,y)) * exp(-dot(y,y)/2)",
        "exp(dot(x,y)) / sqrt(exp(dot(x,x)) * exp(dot(y,y)))",
        "exp(-sum(x^2 - 2*x*y + y^2)/2)",
        "exp(-(dot(x,x-y) - dot(y,x-y))/2)",
        "exp(-4.5*norm(x/3 - y/3)^2)",
        "prod(exp(-4.5*((x-y)/3)^2))",
        "exp(-x[0]^2/2 + x[0]*y[0] - y[0]^2/2)",
        "exp(-norm(x-y)^2/2) + 1e-40*dot(x,y)",
    ],
)
def test_distances_do_not_cancel_far_from_the_origin(path, formula, dim):
    X = np.full((12, dim), 1e8)
    X[:, 0] += np.arange(12)
    k = ka.kernel(formula)
    np.testing.assert_allclose(k(X, X.copy()), gaussian(X, X), rtol=1e-13, atol=1e-20)
    assert (np.diag(k(X)) == 1).all()


@pytest.mark.parametrize("formula", ["norm(x-y)", "norm(x-y) + 1e-300*dot(x,y)"])
def test_near_and_equal_points_in_high_dimension(path, rng, formula):
    X = rng.normal(size=(40, 100))
    Y = np.vstack([rng.normal(size=(50, 100)), X + 1e-7 * rng.normal(size=X.shape), X])
    np.testing.assert_allclose(ka.kernel(formula)(X, Y), cdist(X, Y), rtol=1e-13, atol=1e-290)


@pytest.mark.parametrize(
    "formula",
    [
        "(1+dot(x,y))^3 / ((1+dot(x,x))^1.5 * (1+dot(y,y))^1.5)",
        "exp(-norm(x-y)) * cos(x[0]-y[0]) + sum(min(x,y)) * exp(x[1]+y[1])",
        "sin(x[0]+1)*cos(y[0]) + sin(y[0])*cos(x[0]+1) - sin(x[0]+y[0]+1) + 1 + dot(x,y)",
    ],
)
def test_a_gram_matrix_is_exactly_symmetric(path, rng, formula):
    k, X = ka.kernel(formula), rng.normal(size=(301, 30))
    K = k(X)
    assert (K == K.T).all() and (np.diag(K) == k.diag(X)).all()
    np.testing.assert_allclose(K, k(X, X.copy()), atol=1e-11)


def test_an_asymmetric_formula_is_not_mirrored(path):
    np.testing.assert_array_equal(ka.kernel("sin(x-y)")([0, 0.5]), np.sin([[0, -0.5], [0.5, 0]]))
    np.testing.assert_array_equal(ka.kernel("x - 2*y")([0, 1]), [[0, -2], [1, -1]])


def test_the_diagonal_does_not_hide_an_undefined_value():
    with pytest.raises(DomainError, match="undefined"):
        ka.kernel("dot(x,y)/(norm(x)*norm(y))").diag([[1, 2], [0, 0]])


def test_a_normalised_kernel_is_exactly_one_on_its_diagonal(rng):
    assert (ka.kernel("(1+dot(x,y))^3").normalized().diag(rng.normal(size=(50, 4))) == 1).all()


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("acos(dot(x,y))", "sphere(R^3)"),
        ("acos(dot(x,y)/(norm(x)*norm(y)))", "R^3"),
        ("acos(dot(x,y)/sqrt(dot(x,x)*dot(y,y)))", "R^3"),
        ("pi/2 - asin(dot(x,y))", "sphere(R^3)"),
    ],
)
def test_angles_are_exact_at_zero_and_pi(path, rng, formula, domain):
    X = rng.normal(size=(60, 3))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    k = ka.kernel(formula, domain)
    assert (np.diag(k(X, X.copy())) == 0).all() and (np.diag(k(X, -X)) == np.pi).all()
    np.testing.assert_allclose(k(X[:30], X[30:]), np.arccos(X[:30] @ X[30:].T), atol=1e-13)


@pytest.mark.parametrize(
    ("formula", "domain", "dtype"),
    [
        ("acos(dot(x,y))", "R^3", float),
        ("sqrt(dot(x,x)*dot(y,y) - dot(x,y)^2)", "R^3", float),
        ("sqrt(1 - dot(x,y)^2)", "sphere(R^3)", np.float32),
        ("acos(2*dot(x,y)^2 - 1)", "sphere(R^3)", np.float32),
    ],
)
def test_rounding_does_not_leave_a_functions_domain(path, rng, formula, domain, dtype):
    X = rng.normal(size=(60, 3))
    X = (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(dtype)
    assert np.diag(ka.kernel(formula, domain)(X, X.copy())).max() < 10 * np.sqrt(np.finfo(dtype).eps)


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("matern(200, 20*norm(x-y))", {}),
        ("2^(1-200)/Gamma(200) * (20*norm(x-y))^200 * besselk(200, 20*norm(x-y))", {}),
        ("2^(1-nu)/Gamma(nu) * (sqrt(2*nu)*norm(x-y)/l)^nu * besselk(nu, sqrt(2*nu)*norm(x-y)/l)", {"nu": 200, "l": 1}),
    ],
)
def test_matern_of_large_order(formula, values):
    np.testing.assert_allclose(ka.kernel(formula, **values)([[0], [1]])[0], [1, 0.6053932408], rtol=1e-9)


def test_constants_and_components_broadcast(path):
    X, Y = np.array([[1, 5], [2, 6]]), np.array([[3, 0], [4, 0], [5, 0]])
    np.testing.assert_array_equal(ka.kernel("3")(X, Y), np.full((2, 3), 3.0), strict=True)
    np.testing.assert_array_equal(ka.kernel("x[0]*y[0]")(X, Y), [[3, 4, 5], [6, 8, 10]])
    np.testing.assert_array_equal(ka.kernel("y[0] + d")(X, Y), [[5, 6, 7]] * 2)


def test_integers_do_not_overflow(path):
    assert ka.kernel("(1+dot(x,y))^5")(np.array([[100]]))[0, 0] == pytest.approx(10001**5)


@pytest.mark.parametrize(
    ("formula", "point", "cause"),
    [
        ("exp(dot(x,y))", 30, "overflows"),
        ("exp(exp(x*y))", 30, "overflows"),
        ("Gamma(x*y)", 30, "overflows"),
        ("1e400*x*y", 1, "overflows"),
        ("sqrt(x*y - 5)", 1, "undefined"),
        ("acos(x*y)", 1.001, "undefined"),
        ("1/(x*y)", 0, "undefined"),
        ("max(0, log(x*y - 5))", 1, "undefined"),
        ("min(1, sqrt(x - 5)*y)", 1, "undefined"),
        ("sum(min(sqrt(x - 5), sqrt(y)))", 1, "undefined"),
        ("step(sqrt(x*y - 5))", 1, "undefined"),
        ("1^x + (x*y - 5)^0.3", 1, "undefined"),
    ],
)
def test_no_silent_nan_or_infinity(path, formula, point, cause):
    evaluator, X = ka.kernel(formula, "R").evaluator(), np.full((7, 1), float(point))
    for call in (evaluator.gram, evaluator.diag, lambda X: evaluator.matvec(X, X, np.zeros((7, 2)))):
        with pytest.raises(DomainError, match=f"{cause} at x = {point}, y = {point}"):
            call(X)


@pytest.mark.skipif(np.finfo(np.longdouble).maxexp <= 1024, reason="long double is no wider here")
@pytest.mark.parametrize(
    ("formula", "left", "right", "value"),
    [
        ("cosh(x*y)/sqrt(cosh(x^2)*cosh(y^2))", 30, 31, math.exp(-0.5)),
        ("cosh(x*y)/sqrt(cosh(x^2)*cosh(y^2))", 26, 27, math.exp(-0.5)),
        ("log(cosh(x*y))", 30, 30, 900 - math.log(2)),
        ("1/cosh(x-y)", 0, 1000, 0),
        ("1e-400*(x*y)^100", 100, 100, 1),
    ],
)
def test_an_overflow_on_the_way_does_not_spoil_a_finite_value(path, formula, left, right, value):
    assert ka.kernel(formula)([left], [right])[0, 0] == pytest.approx(value, rel=1e-12)


def test_a_sum_of_500_kernels(path, rng):
    X, rates = rng.normal(size=(9, 2)), range(1, 501)
    k = ka.kernel(" + ".join(f"exp(-{rate}*norm(x-y)^2/200)" for rate in rates))
    np.testing.assert_allclose(k(X), sum(gaussian(X, X) ** (rate / 100) for rate in rates), rtol=1e-12)


def test_log_sums_with_weights_groups_and_a_point_left_out(path, rng):
    X, bounds = rng.normal(size=(403, 2)) * 30, np.array([0, 3, 3, 250, 403])
    log_weights = np.where(rng.random(403) < 0.1, -np.inf, rng.normal(size=403))
    terms = -cdist(X, X, "sqeuclidean") / 2 + log_weights
    evaluator = ka.kernel("-norm(x-y)^2/2").evaluator()
    np.testing.assert_allclose(evaluator.logsumexp(X, X, log_weights), logsumexp(terms, axis=1), atol=1e-12)
    np.fill_diagonal(terms, -np.inf)
    found = evaluator.logsumexp(X, evaluator.prepare(X), log_weights, bounds, np.arange(403))
    assert (found[:, 1] == -np.inf).all()
    for group in (0, 2, 3):
        np.testing.assert_allclose(found[:, group], logsumexp(terms[:, bounds[group] : bounds[group + 1]], axis=1))


def test_log_sums_far_out_and_outside_a_compact_window(path):
    Y, X = np.arange(100.0)[:, None] * [1, 1], np.array([[-18.0, 117.0]])
    found = ka.kernel("-norm(x-y)^2/2 - log(200*pi)").evaluator().logsumexp(X, Y)
    assert found[0] == pytest.approx(-4562.12078576, abs=1e-8)
    compact = ka.kernel("log(max(0, 1 - norm(x-y)^2))").evaluator().logsumexp(np.array([[0.5, 0], [5, -5]]), Y)
    np.testing.assert_allclose(compact, [math.log(0.75), -np.inf])
    with pytest.raises(DomainError, match="undefined"):
        ka.kernel("log(1 - norm(x-y)^2)").evaluator().logsumexp(X, Y)


def test_arguments_that_do_not_fit_are_refused(path):
    evaluator, X = ka.kernel("x[1]*y[1]").evaluator(), np.ones((3, 2))
    for call in (
        lambda: evaluator.gram(X[:, :1]),
        lambda: evaluator.gram(X, np.ones((3, 3))),
        lambda: evaluator.matvec(X, X, np.ones(4)),
        lambda: evaluator.logsumexp(X, X, np.ones(2)),
        lambda: evaluator.logsumexp(X, X, np.full(3, np.nan)),
        lambda: evaluator.logsumexp(X, X, bounds=np.array([0, 4])),
        lambda: evaluator.logsumexp(X, X, leave_out=np.arange(2)),
    ):
        with pytest.raises(DataError):
            call()
    with pytest.raises(ParameterError, match="n_jobs"):
        ka.kernel(GAUSSIAN).evaluator(n_jobs=0)


def test_a_gram_matrix_past_the_limit_is_refused():
    k, X = ka.kernel(GAUSSIAN), np.zeros((200_000, 1))
    for function in (k, k.lambdify()):
        with pytest.raises(LimitError, match="matvec"):
            function(X)


def test_a_new_value_reuses_the_lowering_and_prepared_points_follow_it(path, rng):
    X, evaluator = rng.normal(size=(8, 2)), ka.gaussian(gamma=3).evaluator()
    points, changed = evaluator.prepare(X), evaluator.with_values({parameter("gamma"): 0.5})
    evaluator.gram(points)
    assert changed.reference.lowered is evaluator.reference.lowered
    np.testing.assert_allclose(changed.gram(X, points), gaussian(X, X))


def test_evaluators_points_and_lambdified_functions_pickle(path, rng):
    X, k = rng.normal(size=(8, 2)), ka.kernel(GAUSSIAN)
    points = k.evaluator().prepare(X)
    k.evaluator().gram(points)
    evaluator, points, function = pickle.loads(pickle.dumps((k.evaluator(), points, k.lambdify())))
    np.testing.assert_allclose(evaluator.gram(points.take(np.array([5, 1])), points), gaussian(X[[5, 1]], X))
    np.testing.assert_allclose(function(X), gaussian(X, X))


def test_a_function_that_the_table_lacks_is_refused():
    with pytest.raises(ka.errors.KalgebraError):
        ka.kernel(sp.zeta(ka.dot(ka.x, ka.y)))([[2.0]])


def sums(X, n_jobs=2):
    return ka.kernel(GAUSSIAN).evaluator(n_jobs).matvec(X, X, X[:, 0])


def test_results_do_not_depend_on_threads(path, rng):
    X = rng.normal(size=(700, 30)) / 5
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(sums, [X] * 4, [1, 2, 3, None]))
    np.testing.assert_allclose(results[0], gaussian(X, X) @ X[:, 0], atol=1e-11)
    assert all(np.allclose(result, results[0], rtol=0, atol=1e-13 if path == "numpy" else 0) for result in results)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_fork(path, rng):
    X = rng.normal(size=(700, 3))
    before = sums(X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(sums, (X,)).get(60), before)


def test_small_inputs_do_not_load_numba():
    code = "import sys, kalgebra as ka; ka.gaussian()([[0], [1]]); print('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_equality_of_labels_and_of_vectors(path):
    k = ka.kernel("same(x[0], y[0]) * exp(-(x[1]-y[1])^2)", "labels x R")
    np.testing.assert_allclose(k([["a", 0], ["b", 1]], [["b", 0], ["c", 0], ["a", 0]]), [[0, 0, 1], [1 / np.e, 0, 0]])
    np.testing.assert_array_equal(ka.kernel("same(x, y)", "R^2")([[0, 1], [0, 1], [1e-320, 1]])[0], [1, 1, 0])


@pytest.mark.parametrize("dim", [24, 29, 200])
@pytest.mark.parametrize("density", [0.0, 0.05, 0.5])
def test_skipping_zeros_changes_no_distance(path, rng, dim, density):
    X, Y = (rng.normal(size=(n, dim)) * (rng.random((n, dim)) < density) for n in (20, 50))
    np.testing.assert_allclose(ka.kernel(GAUSSIAN)(X, Y), gaussian(X, Y), rtol=1e-12)
    k = ka.kernel("exp(-norm(x-y)^2/2) + exp(-norm(sin(x)-sin(y))^2/2)")
    np.testing.assert_allclose(k(X, Y), gaussian(X, Y) + gaussian(np.sin(X), np.sin(Y)), rtol=1e-12)


def test_a_zero_hides_no_undefined_coordinate(path):
    Y = np.ones((9, 32))
    Y[4, 9] = -1
    with pytest.raises(DomainError, match="undefined"):
        ka.kernel("exp(-norm(sqrt(x)-sqrt(y))^2)").evaluator().gram(np.zeros((6, 32)), Y)
