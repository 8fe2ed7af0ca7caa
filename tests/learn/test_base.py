"""The `kernel=` argument, its parameters, the validity gate and the kinds of data, seen through SVC."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import k1
from sklearn import svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_circles, make_moons
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kalgebra as ka

X, Y = make_moons(90, noise=0.2, random_state=0)


def assert_same_decisions(ours, peer, data=X, peer_data=X, y=Y):
    ours, peer = ours.fit(data, y), peer.set_params(tol=1e-8).fit(peer_data, y)
    np.testing.assert_allclose(ours.decision_function(data), peer.decision_function(peer_data), atol=1e-4)


@pytest.mark.parametrize(
    ("kernel", "settings", "peer"),
    [
        (None, {}, {}),
        ("rbf", {}, {}),
        ("linear", {}, {"kernel": "linear"}),
        ("poly", {}, {"kernel": "poly"}),
        ("poly", {"kernel__coef0": 1}, {"kernel": "poly", "coef0": 1}),
        ("(dot(x,y) + 1)^2", {}, {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}),
        (ka.dot(ka.x, ka.y), {}, {"kernel": "linear"}),
        (None, {"kernel__gamma": "auto"}, {"gamma": "auto"}),
        (None, {"kernel__gamma": 3}, {"gamma": 3}),
        ("gaussian", {"kernel__gamma": 3}, {"gamma": 3}),
        ("exp(-gamma*norm(x-y)^2)", {"kernel__gamma": 3}, {"gamma": 3}),
        (ka.gaussian(gamma=3), {"kernel__gamma": "scale"}, {}),
    ],
    ids=str,
)
def test_each_spelling_means_what_it_does_in_scikit_learn(kernel, settings, peer):
    assert_same_decisions(clone(ka.SVC(kernel).set_params(**settings)), svm.SVC(**peer))


@pytest.mark.parametrize("kernel", [None, "rbf", "gaussian", "exp(-gamma*norm(x-y)^2)", ka.gaussian()], ids=str)
def test_grid_search_in_a_pipeline(kernel):
    gammas = [0.001, "scale", 30]
    ours = GridSearchCV(make_pipeline(StandardScaler(), ka.SVC(kernel)), {"svc__kernel__gamma": gammas}, cv=3).fit(X, Y)
    peer = GridSearchCV(make_pipeline(StandardScaler(), svm.SVC()), {"svc__gamma": gammas}, cv=3).fit(X, Y)
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], peer.cv_results_["mean_test_score"])


def test_parameters_are_listed_and_rebound_without_mutating_the_kernel():
    kernel = ka.gaussian(gamma=1) + ka.gaussian(gamma=2)
    model = ka.SVC().set_params(kernel__gamma_2=5, kernel=kernel)
    assert (model.get_params()["kernel__gamma"], model.get_params()["kernel__gamma_2"]) == (1, 5)
    assert kernel.params["gamma_2"] == 2
    assert ka.SVC().get_params()["kernel__gamma"] == "scale"


@pytest.mark.parametrize("kernel", [None, "poly", "exp(-a*norm(x-y)^2)", ka.gaussian(gamma=2)], ids=str)
def test_setting_the_listed_parameters_changes_nothing(kernel):
    before = ka.SVC(kernel).get_params()
    after = ka.SVC().set_params(**before).get_params()
    assert {**after, "kernel": None} == {**before, "kernel": None}


def test_scale_is_settled_in_fit():
    model = ka.SVC().fit(X, Y)
    assert model.kernel is None
    assert float(model.kernel_.params["gamma"]) == pytest.approx(1 / (2 * X.var()))
    assert ka.SVC().fit(np.full((6, 3), 0.1), [0, 1] * 3).kernel_.params["gamma"] == 1


def test_calibration_gives_probabilities():
    probabilities = CalibratedClassifierCV(ka.SVC("-norm(x-y)"), cv=3).fit(X, Y).predict_proba(X)
    assert np.mean(probabilities.argmax(axis=1) == Y) > 0.9


def test_a_refuted_kernel_is_refused_with_its_witness_unless_allowed():
    with pytest.raises(ka.InvalidKernelError, match=r"(?s)coefficients.*allow_indefinite"):
        ka.SVC("tanh(dot(x,y) + 1)").fit(X, Y)
    assert ka.SVC("tanh(dot(x,y)/4)", allow_indefinite=True).fit(X, Y).score(X, Y) > 0.75


def test_a_valid_value_does_not_let_an_invalid_one_through():
    model = ka.SVC("-norm(x-y)^beta")
    assert model.set_params(kernel__beta=1.5).fit(X, Y).score(X, Y) > 0.8
    with pytest.raises(ka.InvalidKernelError):
        model.set_params(kernel__beta=2.1).fit(X, Y)


@pytest.mark.parametrize(
    ("kernel", "error", "words"),
    [
        ("exp(-a*norm(x-y))", ka.ParameterError, "a has no value"),
        ("precomputed", ka.ParameterError, "No kernel is named"),
        (np.dot, ka.ParameterError, "kernel must be"),
        ("exp(-norm(x-y)", ka.FormulaError, None),
        (ka.linear(domain="R^3"), ka.DataError, "2 columns"),
        (ka.kernel("sum(min(x,y))", "[0,inf)^d"), ka.DomainError, "outside"),
    ],
    ids=str,
)
def test_a_bad_kernel_fails_in_fit_and_not_before(kernel, error, words):
    model = clone(ka.SVC(kernel))
    assert repr(model).startswith("SVC(")
    with pytest.raises(error, match=words):
        model.fit(X, Y)


@pytest.mark.parametrize("settings", [{"kernel__sigma": 1}, {"kernel__gamma": -1}, {"kernel__gamma": "wide"}], ids=str)
def test_a_bad_kernel_parameter(settings):
    with pytest.raises(ka.KalgebraError):
        ka.SVC().set_params(**settings).fit(X, Y)


@pytest.mark.parametrize(
    "arguments",
    [
        (np.where(X > 1, np.nan, X), Y),
        (np.where(X > 1, np.inf, X), Y),
        (np.ma.masked_greater(X, 1), Y),
        (X[:, 0], Y),
        (X[:0], Y[:0]),
        (["a"] * 90, Y),
        (X, Y[1:]),
        (X, 0 * Y),
        (X, X[:, 0]),
        (X, None),
        (X, [None, "a"] * 45),
        (X, Y, -np.ones(90)),
        (X, Y, np.zeros(90)),
        (X, Y, np.ones(3)),
    ],
)
def test_bad_data(arguments):
    with pytest.raises(ka.DataError):
        ka.SVC().fit(*arguments)


def test_bad_data_at_prediction():
    model = ka.SVC().fit(X, Y)
    for rows in np.ones((1, 3)), np.array([[0, np.nan]]):
        with pytest.raises(ka.DataError):
            model.predict(rows)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.int32,
        np.float32,
        np.asfortranarray,
        read_only,
        sparse.csr_array,
        pd.DataFrame,
        pl.DataFrame,
    ],
)
def test_every_container_gives_the_same_numbers(convert):
    whole = np.round(10 * X)
    expected = ka.SVC().fit(whole, Y).decision_function(whole)
    np.testing.assert_array_equal(ka.SVC().fit(convert(whole), Y).decision_function(convert(whole)), expected)


def test_a_sparse_matrix_too_large_to_densify_is_refused():
    with pytest.raises(ka.LimitError, match="sparse"):
        ka.SVC().fit(sparse.eye_array(100_000, format="csr"), np.arange(100_000) % 2)


def test_a_kernel_on_numbers_takes_a_flat_list():
    model = ka.SVR(ka.kernel("min(x,y)", "[0,inf)"), C=100, epsilon=0).fit([0, 1, 3], [0, 2, 0])
    np.testing.assert_allclose(model.predict([0.5, 2]), [1, 1], atol=1e-9)


def test_a_formula_with_a_rare_function():
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    gram = np.where(distances > 0, distances * k1(distances + (distances == 0)), 1)
    ours = ka.SVC("norm(x-y)*besselk(1, norm(x-y))", tol=1e-8, cache_size=0.01)
    assert_same_decisions(ours, svm.SVC(kernel="precomputed"), peer_data=gram)


def objects(kind):
    rng, y = np.random.default_rng(0), np.arange(36) % 3
    if kind == "strings":
        return ["".join(rng.choice(list(("ab", "bc", "ca")[c]), rng.integers(8, 20))) for c in y], y
    if kind == "graphs":
        return [(nx.path_graph, nx.cycle_graph, nx.star_graph)[c](int(rng.integers(4, 7))) for c in y], y
    return [rng.normal(3 * c, 1, (rng.integers(2, 6), 2)) for c in y], y


@pytest.mark.parametrize(
    ("kind", "kernel"),
    [
        ("strings", lambda: ka.spectrum(2).normalized()),
        ("graphs", lambda: ka.weisfeiler_lehman().normalized()),
        ("sets", lambda: ka.intermediate_matching(ka.gaussian(gamma=0.1), pivots=3)),
    ],
)
def test_objects_train_as_their_gram_matrix_does(kind, kernel):
    data, y = objects(kind)
    model = ka.SVC(kernel(), C=10, decision_function_shape="ovo").fit(data, y)
    peer = svm.SVC(kernel="precomputed", C=10, decision_function_shape="ovo")
    assert_same_decisions(model, peer, data, model.kernel_(data), y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(data[:1]), y[:1])
    assert cross_val_score(model, data, y, cv=2).mean() > 0.8


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_table_with_a_categorical_column_is_read_by_name(frame):
    colours = np.where(np.arange(90) % 3, "red", "blue")
    columns = {"note": ["unused"] * 90, "u": X[:, 0], "colour": colours.tolist(), "v": X[:, 1]}
    model = ka.SVC(ka.gaussian(gamma=1).on(["u", "v"]) * ka.delta().on(["colour"]))
    gram = np.exp(-((X[:, None] - X) ** 2).sum(axis=2)) * (colours[:, None] == colours)
    assert_same_decisions(model, svm.SVC(kernel="precomputed"), frame(columns), gram)
    assert list(model.feature_names_in_) == list(columns)
    reordered = frame({name: columns[name] for name in ("v", "colour", "u")})
    np.testing.assert_array_equal(model.predict(reordered), model.predict(frame(columns)))
    with pytest.raises(ka.DataError, match="colour"):
        model.predict(reordered[["u", "v"]])


def test_columns_read_by_position_must_keep_their_order():
    model = ka.SVC().fit(pd.DataFrame(X, columns=["u", "v"]), Y)
    with pytest.raises(ka.DataError, match="same order"):
        model.predict(pd.DataFrame(X, columns=["v", "u"]))


@pytest.mark.parametrize("y", [Y, np.arange(90) % 3])
def test_coef_is_that_of_scikit_learn_and_exists_only_for_the_linear_kernel(y):
    peer = svm.SVC(kernel="linear", tol=1e-8).fit(X, y)
    np.testing.assert_allclose(ka.SVC("linear").fit(X, y).coef_, peer.coef_, atol=1e-4)
    np.testing.assert_allclose(np.atleast_2d(ka.SVC("linear").fit(X, y).primal().weights), peer.coef_, atol=1e-4)
    assert not hasattr(ka.SVC().fit(X, y), "coef_")
    assert not hasattr(ka.SVC("linear"), "coef_")


def test_the_primal_formula_is_the_decision_function():
    circles, y = make_circles(60, factor=0.5, random_state=0)
    model = ka.SVC("(1 + dot(x,y))^2", C=100).fit(circles, y)
    value = model.primal().formula.subs({ka.x[0]: 0.3, ka.x[1]: -0.4})
    assert float(value) == pytest.approx(model.decision_function([[0.3, -0.4]])[0])
    with pytest.raises(ka.FeatureMapError):
        ka.SVC().fit(circles, y).primal()
