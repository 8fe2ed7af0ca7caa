import copy
import json
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import sympy as sp

import kalgebra as ka
from kalgebra.errors import DataError, DomainError, FormulaError, LimitError, ParameterError

RNG = np.random.default_rng(0)
X, Y = RNG.uniform(0.1, 2, (6, 3)), RNG.uniform(0.1, 2, (4, 3))
gauss, linear = ka.gaussian(0.5), ka.linear()


def G(a, b):
    return np.exp(-0.5 * np.sum((a - b) ** 2))


A = np.array([[1, 2, 0], [0, -1, 0.5]])
CONSTRUCTIONS = [
    (gauss + 3 * linear - 1, lambda a, b: G(a, b) + 3 * a @ b - 1),
    (np.float64(0.5) * gauss * linear / 4, lambda a, b: G(a, b) * (a @ b) / 8),
    ((1 + linear) ** 3, lambda a, b: (1 + a @ b) ** 3),
    (1 / (2 - gauss), lambda a, b: 1 / (2 - G(a, b))),
    (ka.exp(gauss) + ka.cosh(linear), lambda a, b: np.exp(G(a, b)) + np.cosh(a @ b)),
    (ka.direct_sum(gauss, linear, sizes=(2, 1)), lambda a, b: G(a[:2], b[:2]) + a[2] * b[2]),
    (ka.tensor_product(ka.brownian(), ka.linear("R^2")), lambda a, b: min(a[0], b[0]) * (a[1:] @ b[1:])),
    (ka.kernel("x[0]*y[0] + dot(x,y)/d").on([2, 0]), lambda a, b: a[2] * b[2] + (a[::2] @ b[::2]) / 2),
    (ka.kernel("sum(1 + (x-y)^2)").on([0, 1]).normalized(), lambda a, b: 1 + np.sum((a - b)[:2] ** 2) / 2),
    ((1 + linear).normalized(), lambda a, b: (1 + a @ b) / np.sqrt((1 + a @ a) * (1 + b @ b))),
    (gauss.compose("log(x)", "(0,inf)^d"), lambda a, b: G(np.log(a), np.log(b))),
    (gauss.compose(lambda x: x / ka.norm(x)), lambda a, b: G(a / np.linalg.norm(a), b / np.linalg.norm(b))),
    (gauss.compose(["norm(x)^2", "x[1]"]), lambda a, b: G(np.array([a @ a, a[1]]), np.array([b @ b, b[1]]))),
    (gauss.compose(A), lambda a, b: G(A @ a, A @ b)),
    (ka.conformal("exp(sum(x))"), lambda a, b: np.exp(a.sum() + b.sum())),
    (ka.angular().centered(), lambda a, b: np.linalg.norm(a) + np.linalg.norm(b) - np.linalg.norm(a - b)),
    (gauss.centered([1, 0, 2]), lambda a, b: G(a, b) - G(a, [1, 0, 2]) - G(b, [1, 0, 2]) + 1),
    (ka.kernel("dot(x[0,1], y[1,2])"), lambda a, b: a[:2] @ b[1:]),
    (ka.kernel("3"), lambda a, b: 3),
]


@pytest.mark.parametrize(("kernel", "formula"), CONSTRUCTIONS, ids=range(len(CONSTRUCTIONS)))
def test_a_construction_evaluates_prints_and_stores(kernel, formula):
    expected = np.array([[formula(a, b) for b in Y] for a in X], dtype=float)
    np.testing.assert_allclose(kernel(X, Y), expected, rtol=1e-12, atol=1e-14)
    np.testing.assert_allclose(kernel.lambdify()(X, Y), expected, rtol=1e-12, atol=1e-14)
    np.testing.assert_allclose(kernel.matvec(X, Y, np.arange(4)), expected @ np.arange(4), rtol=1e-12, atol=1e-14)
    np.testing.assert_allclose(kernel.diag(X), [formula(a, a) for a in X], rtol=1e-12, atol=1e-14)
    retyped = ka.kernel(str(kernel), kernel.domain)
    assert (retyped.expr, retyped.params) == (kernel.expr, kernel.params)
    for same in (ka.from_json(kernel.to_json()), pickle.loads(pickle.dumps(kernel)), copy.deepcopy(kernel)):
        assert same == kernel
        assert hash(same) == hash(kernel)


def test_text_sympy_and_algebra_give_one_formula():
    typed = ka.kernel("(1 + dot(x,y))^2", domain="R^2")
    assert ka.kernel((1 + ka.dot(ka.x, ka.y)) ** 2, "R^2") == typed
    assert ((1 + ka.linear(domain="R^2")) ** 2).expr == typed.expr
    assert ka.kernel(sp.exp(-0.1 * (sp.Symbol("x") - sp.Symbol("y")) ** 2)) == ka.kernel("exp(-(x-y)^2/10)")
    assert ka.kernel("polynomial", "R^2", degree=2) == ka.polynomial(2, domain="R^2")


def test_parameters_are_shared_by_reuse_and_numbered_otherwise():
    assert dict((gauss * gauss).params) == {"gamma": 0.5}
    assert dict((gauss + ka.gaussian(0.5) * (gauss + ka.gaussian(3))).params) == {
        "gamma": 0.5,
        "gamma_2": 0.5,
        "gamma_3": 3,
    }
    assert dict((gauss + gauss.subs(gamma="1/3")).params) == {"gamma": 0.5, "gamma_2": Fraction(1, 3)}
    sigma = sp.Symbol("sigma", positive=True)
    tied = ka.gaussian(1 / sigma**2) + sigma * ka.exponential(sigma)
    assert list(tied.params) == ["sigma"]
    assert tied.subs(sigma=2)([[0]], [[1]])[0, 0] == pytest.approx(np.exp(-1 / 4) + 2 * np.exp(-2))
    with pytest.raises(ParameterError, match="must lie in"):
        tied.subs(sigma=-1)


def test_a_kernel_is_immutable():
    with pytest.raises(AttributeError):
        gauss.domain = None
    with pytest.raises(TypeError):
        gauss.params["gamma"] = 2
    assert gauss.subs(gamma=2).expr is gauss.expr
    assert gauss.params["gamma"] == 0.5


def test_what_sympy_simplifies_away_is_still_required():
    for kernel in (ka.kernel("sqrt(x*y)^2"), ka.kernel("sqrt(x*y)") ** 2):
        assert kernel.expr == ka.x * ka.y
        assert [(need.subject, need.relation) for need in kernel.requirements] == [(ka.x * ka.y, ">=")]
        assert ka.from_json(kernel.to_json()).requirements == kernel.requirements


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a.tolist(),
        lambda a: a.astype(np.uint8),
        lambda a: a.astype(np.float32),
        np.asfortranarray,
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: np.broadcast_to(a, a.shape),
        pd.DataFrame,
        pl.DataFrame,
    ],
    ids=range(8),
)
def test_every_container_gives_the_same_numbers(convert):
    data = np.arange(12.0).reshape(4, 3) * 20
    kernel = (1 + linear) ** 5 + gauss
    np.testing.assert_array_equal(kernel(convert(data)), kernel(data))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_columns_by_name(frame):
    kernel = gauss.on(["length", "mass"]) * linear.on("age") + linear.on(["mass"])
    table = frame({"note": list("abcdef"), "mass": X[:, 0], "age": X[:, 1], "length": X[:, 2]})
    np.testing.assert_allclose(kernel(table), (gauss.on([2, 0]) * linear.on([1]) + linear.on([0]))(X))
    with pytest.raises(DataError, match="no column 'age'"):
        kernel(frame({"mass": X[:, 0], "length": X[:, 2]}))


@pytest.mark.parametrize(
    ("action", "error", "cause"),
    [
        (lambda: gauss([[0, np.nan]]), DataError, "NaN"),
        (lambda: gauss(np.ma.masked_equal([[1, 2]], 2)), DataError, "NaN"),
        (lambda: gauss([[1j]]), DataError, "Complex"),
        (lambda: gauss([[1, 2], [3]]), DataError, "rectangular"),
        (lambda: gauss(scipy.sparse.eye(2)), DataError, "toarray"),
        (lambda: gauss(X, Y[:, :2]), DataError, "3 columns and Y has 2"),
        (lambda: gauss.matvec(X, Y, [1, 2]), DataError, "4 points"),
        (lambda: ka.linear("R^2")(X), DataError, "3 columns"),
        (lambda: ka.brownian()([1, -1]), DomainError, "Row 1"),
        (lambda: ka.arc_cosine()(X), DomainError, "sphere"),
        (lambda: ka.gaussian(None)(X), ParameterError, "no value"),
        (lambda: ka.gaussian(-1), ParameterError, "must lie in"),
        (lambda: ka.gaussian(float("nan")), ParameterError, "finite"),
        (lambda: gauss.subs(sigma=1), ParameterError, "gamma"),
        (lambda: ka.kernel("dot(x,y)/a", a=0), ParameterError, "not"),
        (lambda: ka.kernel("sqrt(a)^2*dot(x,y)", a=-1), ParameterError, "not real"),
        (lambda: ka.polynomial(2.5), ParameterError, "whole"),
        (lambda: ka.kernel("x*y", "R^2"), FormulaError, "scalars"),
        (lambda: ka.kernel("x[2]*y[2]", "R^2"), DomainError, "counted from 0"),
        (lambda: ka.linear("R^2") + ka.linear("R^3"), DomainError, "direct_sum"),
        (lambda: ka.direct_sum(gauss, linear), DomainError, "sizes"),
        (lambda: gauss + linear.on("mass"), DomainError, "Name the other"),
        (lambda: gauss.compose(np.log), FormulaError, "symbol x"),
        (lambda: ka.kernel(sp.Symbol("a; import os") * ka.dot(ka.x, ka.y)), ParameterError, "cannot name"),
        (lambda: ka.kernel(sp.zeta(ka.x * ka.y)), FormulaError, "zeta"),
        (lambda: linear**10**9, LimitError, "exponent"),
        (lambda: ka.from_json('{"format": 2}'), FormulaError, "Upgrade"),
        (lambda: ka.from_json("[1,"), FormulaError, "not a stored kernel"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(action, error, cause):
    with pytest.raises(error, match=cause):
        action()


def test_a_sum_of_500_kernels():
    kernel = sum(ka.gaussian(n / 100) for n in range(1, 501))
    squared = np.sum((X[:, None] - Y) ** 2, axis=2)
    np.testing.assert_allclose(kernel(X, Y), sum(np.exp(-n / 100 * squared) for n in range(1, 501)), rtol=1e-12)
    assert ka.from_json(kernel.to_json()) == pickle.loads(pickle.dumps(kernel)) == kernel


def test_a_stored_kernel_of_format_1_opens_whole():
    text = (Path(__file__).parents[1] / "fixtures" / "kernel-format-1.json").read_text()
    kernel = ka.from_json(text)
    assert json.loads(text)["format"] == 1
    left = ka.exp(ka.gaussian(0.5, "R^2")) + ka.cosh(ka.polynomial(2).normalized()) * ka.conformal("x[0]")
    right = ka.kernel("a*sqrt(x*y)^2", "[0,inf)") ** 2 + ka.angular().centered().compose("2*x")
    assert kernel == ka.direct_sum(left, ka.tensor_product(right, ka.delta()))


@pytest.mark.parametrize("text", ["sqrt(x*y)^2", "exp(log(x) + log(y))", "sum(sqrt(x)^2*y)"])
def test_a_part_that_cancelled_is_still_undefined_on_data(text):
    k = ka.kernel(text)
    np.testing.assert_allclose(k([0, 1, 2]), np.outer([0, 1, 2], [0, 1, 2]))
    for evaluate in (k, k.lambdify(), lambda X: k.matvec(X, X, [1, 1])):
        with pytest.raises(ka.DomainError, match="undefined"):
            evaluate([-1, 2])


@pytest.mark.parametrize(
    "build",
    [
        lambda: ka.kernel("norm(x-y)^a").normalized(),
        lambda: ka.kernel("-norm(x-y)^a").normalized(),
        lambda: ka.kernel("-norm(x-y)").compose("log(x)").centered(),
        lambda: ka.kernel("dot(x,y)/(d-1)").on([3]).expr,
        lambda: ka.kernel("0^-a*x*y"),
    ],
)
def test_a_construction_that_is_nowhere_finite_is_refused(build):
    with pytest.raises(ka.FormulaError, match="finite"):
        build()


def test_centring_a_comparison_of_whole_points():
    k = ka.kernel("same(x,y)", "R^2").centered()
    np.testing.assert_array_equal(k([[0, 0], [0, 1], [1, 1]]), [[0, 0, 0], [0, 2, 1], [0, 1, 2]])
    assert ka.kernel(str(k), "R^2").expr == k.expr


def test_a_parameter_may_be_any_numpy_number():
    assert ka.gaussian(np.array(0.5)) == ka.gaussian(np.float32(0.5)) == gauss


def test_the_absolute_value_of_a_constant_is_stored_as_it_is():
    kernel = ka.kernel("abs(asinh(-1))*x*y")
    assert ka.from_json(kernel.to_json()) == kernel
