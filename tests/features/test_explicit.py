import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import PolynomialFeatures

import kalgebra as ka
from kalgebra import x
from kalgebra.features import evaluation
from kalgebra.features.counting import count

ROOT = sp.sqrt(2)
LEAVES = [
    *("dot(x,y)", "2", "1 + x[0]*y[0]", "cos(x[0]-y[0])", "cos(2*(x[1]-y[1]))", "exp(x[0]+y[0])", "(1+x[1])*(1+y[1])"),
    *("2*x[0]*y[0] - x[0]*y[1] - x[1]*y[0] + x[1]*y[1]", "(dot(x,y)^2 - sum(x^2*y^2))/2", "sin(x[0])*sin(y[0])"),
]
trees = st.recursive(
    st.sampled_from(LEAVES).map(lambda formula: ka.kernel(formula, "R^2")),
    lambda parts: st.one_of(
        st.builds(lambda a, b: a + b, parts, parts),
        st.builds(lambda a, b: a * b, parts, parts),
        parts.map(lambda k: 0.3 * k),
        parts.map(lambda k: k.on([1, 0]).restricted("R^2")),
        parts.map(lambda k: k.compose(["x[0] + x[1]", "x[0]"], "R^2")),
        st.sampled_from(LEAVES).map(lambda formula: (1 + ka.kernel(formula, "R^2")) ** 2),
    ),
    max_leaves=3,
)


def points(k, n=40, seed=0):
    X = np.random.default_rng(seed).uniform(-2, 2, (n, k.domain.min_dim))
    return X / np.linalg.norm(X, axis=1, keepdims=True) if "sphere" in str(k.domain) else X


def numerical_rank(matrix):
    return np.linalg.matrix_rank(matrix / np.linalg.norm(matrix, axis=0), tol=1e-11) if matrix.size else 0


@pytest.mark.parametrize("k", [(1 + ka.linear(domain="R^2")) ** 2, ka.kernel("(dot(x,y) + 1)^2", "R^2")])
def test_the_quadratic_map(k):
    phi = ka.feature_map(k)
    assert phi.expr == sp.ImmutableMatrix([1, ROOT * x[0], ROOT * x[1], x[0] ** 2, ROOT * x[0] * x[1], x[1] ** 2])
    assert phi.dim == 6 and phi.verify() is True and phi.is_minimal
    np.testing.assert_allclose(phi([[2, 3]]), [[1, 2 * 2**0.5, 3 * 2**0.5, 4, 6 * 2**0.5, 9]])
    assert any("symmetric power" in step for step in phi.steps)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(trees)
def test_random_trees_are_exact_and_minimal(k):
    phi, X = ka.feature_map(k), points(k, 250)
    K = k(X)
    np.testing.assert_allclose(phi(X) @ phi(X).T, K, atol=1e-11 * abs(K).max())
    assert numerical_rank(phi(X)) == phi.dim
    assert phi.verify()
    assert ka.feature_map(ka.kernel(k.bound, k.domain)).dim == phi.dim


@pytest.mark.parametrize(
    ("formula", "domain", "rank"),
    [
        ("(1 + dot(x,y))^2", "sphere(R^2)", 5),
        ("(1 + dot(x,y))^4", "sphere(R^3)", 25),
        ("(1 + dot(x,y))^3", "sphere(R^1)", 2),
        ("cos(3*acos(dot(x,y)))", "sphere(R^2)", 2),
        ("(1 + dot(x,y))^3 - 2*dot(x,y) - 1", "R^2", 9),
        ("(dot(x,y)^2 - sum(x^2*y^2))/2", "R^4", 6),
        ("prod(1 + x*y)", "R^3", 8),
        ("cos(x-y) - cos(x+y)", "R", 1),
        ("(1 + cos(x-y))^6", "R", 13),
        ("cos(norm(x-y))^2", "R", 3),
        ("cos(x+1)*cos(y+1) + cos(x-y)", "R", 2),
        ("max(x,0)*max(y,0) + min(x,0)*min(y,0) + x*y", "R", 2),
        ("(sqrt(2) + pi*x*y)^2 + sqrt(3)*(1+x)*(1+y)", "R", 3),
        ("(1 + dot(x,y))/sqrt((1 + dot(x,x))*(1 + dot(y,y)))", "R^20", 21),
        ("erf(x)*erf(y) + step(x)*step(y) + matern(1.2, abs(x))*matern(1.2, abs(y))", "R", 3),
        ("3", "R^2", 1),
        ("0", "R^2", 0),
        ("x[0]*y[0]", "R^d", 1),
    ],
)
def test_dimension_is_the_rank_on_the_domain(formula, domain, rank):
    k = ka.kernel(formula, domain)
    phi, X = pickle.loads(pickle.dumps(ka.feature_map(k))), points(k)
    assert phi.dim == rank == len(phi.expr) == len(phi.names)
    assert phi.verify() and phi.is_minimal
    np.testing.assert_allclose(phi.gram(X), k(X), atol=1e-7)
    namespace = {}
    exec(phi.to_numpy(), namespace)
    np.testing.assert_allclose(namespace["features"](X), phi(X), atol=1e-11)


def test_independent_features_keep_their_order_and_form():
    line, one = ka.kernel("1 + x*y"), sp.S.One
    assert ka.feature_map(ka.conformal("x^2 + x") + ka.conformal("1 + x")).features == [x**2 + x, 1 + x]
    assert ka.feature_map(ka.tensor_product(line, line)).features == [one, x[1], x[0], x[0] * x[1]]
    assert ka.feature_map(ka.direct_sum(ka.kernel("cos(x-y)"), line)).names == ["cos(x[0])", "sin(x[0])", "1", "x[1]"]
    assert ka.feature_map(ka.linear().compose(["x^3", "exp(x)", "x"], "R")).features == [x**3, sp.exp(x), x]
    assert ka.feature_map(line + line).features == [ROOT, ROOT * x]


def test_a_costly_map_on_the_sphere_is_counted_and_deferred(monkeypatch):
    monkeypatch.setattr("kalgebra.features.explicit.WORK", 2_000)
    k = ka.kernel("(1 + dot(x,y))^4", "sphere(R^5)")
    phi = ka.feature_map(k)
    assert phi.dim == math.comb(8, 4) + math.comb(7, 3) and "factorisation" not in vars(phi)
    np.testing.assert_allclose(phi.gram(points(k)), k(points(k)), atol=1e-11)


def test_poles_are_allowed_in_a_finite_map():
    phi = ka.feature_map(ka.linear(domain="R^2").normalized())
    np.testing.assert_allclose(phi([[3, 4]]), [[0.6, 0.8]])
    with pytest.raises(ka.DomainError):
        phi([[0, 0]])
    dirichlet = ka.feature_map("sin(5*(x-y)/2)/sin((x-y)/2)")
    assert dirichlet.dim == 5
    np.testing.assert_allclose(dirichlet.gram([0, 1]), [[5, np.sin(2.5) / np.sin(0.5)], [np.sin(2.5) / np.sin(0.5), 5]])


def test_a_missed_relation_is_admitted():
    phi = ka.feature_map("max(x-1,0)*max(-x,0)*max(y-1,0)*max(-y,0) + 1")
    assert phi.dim == 1 or (not phi.is_minimal and "not proved" in phi.steps[-1])


def test_verify_can_fail():
    phi = ka.feature_map("(1 + x*y)^2")
    phi.expr = sp.ImmutableMatrix([1, x, x**2])
    assert phi.verify() is False


def test_symbolic_parameters():
    k = ka.kernel("(c + lambda*dot(x,y))^2", "R^2")
    phi, X = ka.feature_map(k), points(k)
    assert phi.dim == 6 and phi.verify()
    assert phi.conditions == (k.params["c"] * k.params["lambda"] >= 0,)
    with pytest.raises(ka.ParameterError, match="no value"):
        phi(X)
    namespace, bound = {}, phi.subs({"c": 2, "lambda": 0.5})
    exec(phi.to_numpy(), namespace)
    np.testing.assert_allclose(namespace["features"](X, c=2, lambda_=0.5), bound(X))
    np.testing.assert_allclose(bound.gram(X), (2 + 0.5 * X @ X.T) ** 2, atol=1e-12)
    assert phi.subs({"c": 0, "lambda": 1}).dim == 3


@pytest.mark.parametrize(
    ("formula", "domain", "error", "words"),
    [
        ("dot(x,y)", "R^d", ka.FeatureMapError, "no fixed dimension"),
        ("x*y - 1", "R", ka.FeatureMapError, "cpd_features"),
        ("x - y", "R", ka.FeatureMapError, "not symmetric"),
        ("sqrt(x)*sqrt(y)", "R", ka.DomainError, "real and finite"),
        ("exp(-norm(x-y))", "R^2", ka.FeatureMapError, "fourier_features"),
        ("exp(-x*y)", "R", ka.FeatureMapError, "negative terms"),
        ("same(x,y)", "labels", ka.FeatureMapError, "low_rank_features"),
        ("(1 + sum(cos(x-y)))^9", "R^50", ka.LimitError, "at most 4263421511271"),
    ],
)
def test_errors_say_why(formula, domain, error, words):
    with pytest.raises(error, match=words):
        ka.feature_map(ka.kernel(formula, domain))


@pytest.mark.parametrize(
    ("formula", "domain", "dim"),
    [
        ("(1 + dot(x,y))^10", "R^1000", math.comb(1010, 10)),
        ("prod(1 + x*y)", "R^60", 2**60),
        ("dot(x,y)^3 - 3*dot(x,y)*sum(x^2*y^2) + 2*sum(x^3*y^3)", "R^1000", math.comb(1000, 3)),
    ],
)
def test_a_map_too_large_reports_its_dimension(formula, domain, dim):
    phi = ka.feature_map(ka.kernel(formula, domain))
    assert phi.dim == dim and str(dim) in str(phi) and str(dim) in phi.to_latex()
    for build in (lambda: phi.expr, phi.to_numpy, lambda: phi(points(phi.kernel, 2))):
        with pytest.raises(ka.LimitError, match=str(dim)):
            build()


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("(1 + dot(x,y))^3 + dot(x,y)^5", "R^3"),
        ("dot(x,y)^4 + dot(x,y)", "sphere(R^3)"),
        ("(1 + dot(x,y) + x[0]*y[1]/2 + x[1]*y[0]/2)^3", "R^3"),
        ("prod(1 + cos(x-y))", "R^2"),
        ("exp(sum(x) + sum(y))*(1 + x[0]*y[0])^2*(2 + dot(x[1:3], y[1:3]))^2", "[0,1]^3"),
        ("(1 + dot(x,y))^3 - sum(x^2*y^2)", "R^4"),
    ],
)
def test_counting_agrees_with_building(formula, domain, monkeypatch):
    k = ka.kernel(formula, domain)
    monkeypatch.setattr("kalgebra.features.counting._SMALL", 6)
    assert count(k.bound, k) == ka.feature_map(k).dim


@pytest.mark.parametrize("threshold", [0, math.inf])
def test_both_loops_give_the_weighted_monomials(threshold, monkeypatch):
    monkeypatch.setattr(evaluation, "_COMPILED_VALUES", threshold)
    monkeypatch.setattr(evaluation, "_BLOCK_VALUES", 500)
    phi, peer = ka.feature_map("(1 + dot(x,y))^4", dim=4), PolynomialFeatures(4)
    X = points(phi.kernel)
    monomials = peer.fit_transform(X)
    weights = [24 / math.prod(map(math.factorial, [4 - sum(row), *row])) for row in peer.powers_]
    np.testing.assert_allclose(phi(X), monomials * np.sqrt(weights), rtol=1e-14)
    assert phi.features == [
        sp.sqrt(int(w)) * sp.Mul(*(x[i] ** int(n) for i, n in enumerate(row)))
        for w, row in zip(weights, peer.powers_, strict=True)
    ]


def test_data_is_checked_and_converted():
    phi = ka.feature_map("(1 + x*y)^5")
    assert phi.gram(np.array([[100]]))[0, 0] == pytest.approx(1.0005001e20)
    assert phi(np.empty((0, 1))).shape == (0, 6)
    for bad in ([[np.nan]], [[1, 2]], [[1e100]]):
        with pytest.raises(ka.DataError):
            phi(bad)


def test_text_and_latex():
    phi = ka.feature_map("(1 + dot(x,y))^2", dim=2)
    assert "φ[4] = √2·x₀·x₁" in str(phi) and "and 4 more" in phi.to_text(limit=2)
    assert r"\sqrt{2} x_{0} x_{1} \\" in phi.to_latex() and phi._repr_latex_().startswith("$")


def test_column_names_stay_text_in_generated_code():
    phi = ka.feature_map(ka.linear().on(['a"""\nraise SystemExit\n"""', "b\\"]))
    namespace = {}
    exec(phi.to_numpy("lift"), namespace)
    assert namespace["lift"]([[1, 2]]).tolist() == [[1, 2]]
    with pytest.raises(ka.ParameterError):
        phi.to_numpy("f(): pass #")


def test_printing_imports_no_heavy_library():
    code = (
        "import sys, kalgebra as ka; phi = ka.feature_map('exp(-(x-y)^2)'); str(phi); phi.truncate(2).to_numpy();"
        "assert not {'numba', 'sklearn', 'matplotlib', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
