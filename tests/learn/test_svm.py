import _thread
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import svm
from sklearn.datasets import load_breast_cancer, load_digits, make_blobs, make_classification, make_friedman1
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import kalgebra as ka

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

KERNELS = {
    "exp(-norm(x-y)^2/20)": lambda X, Y: np.exp(-cdist(X, Y, "sqeuclidean") / 20),
    "-norm(x-y)": lambda X, Y: -cdist(X, Y),
}


def column(*values):
    return np.array(values, dtype=float)[:, None]


def blobs(classes=4, n=400):
    return make_blobs(n, centers=classes, cluster_std=3, random_state=0)


@parametrize_with_checks([ka.SVC(), ka.SVR(), ka.OneClassSVM()])
def test_the_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("formula", KERNELS)
@pytest.mark.parametrize("data", ["cancer", "synthetic"])
def test_svc_reaches_the_objective_and_the_predictions_of_libsvm(formula, data):
    X, y = load_breast_cancer(return_X_y=True) if data == "cancer" else make_classification(2400, 8, random_state=0)
    X, gram = scale(X), KERNELS[formula]
    train = slice(0, len(X) * 4 // 5)
    ours, peer = ka.SVC(formula, C=10).fit(X[train], y[train]), svm.SVC(kernel=gram, C=10).fit(X[train], y[train])

    def objective(model):
        c, vectors = model.dual_coef_[0], X[model.support_]
        return np.abs(c).sum() - c @ gram(vectors, vectors) @ c / 2

    assert objective(ours) == pytest.approx(objective(peer), rel=1e-5)
    assert ours.dual_objective_ == pytest.approx([objective(ours)], rel=1e-9)
    assert np.mean(ours.predict(X) == peer.predict(X)) >= 0.995


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize("shape", ["ovr", "ovo"])
@pytest.mark.parametrize("class_weight", [None, {0: 3, 1: 0.5}])
def test_attributes_have_the_shapes_and_signs_of_scikit_learn(classes, shape, class_weight):
    X, y = blobs(classes, 150)
    settings = {"tol": 1e-8, "decision_function_shape": shape, "class_weight": class_weight}
    ours, peer = ka.SVC(**settings).fit(X, y), svm.SVC(**settings).fit(X, y)
    for name in "support_", "support_vectors_", "n_support_", "classes_", "class_weight_", "shape_fit_", "fit_status_":
        np.testing.assert_array_equal(getattr(ours, name), getattr(peer, name), err_msg=name)
    np.testing.assert_allclose(ours.dual_coef_, peer.dual_coef_, atol=5e-3)
    np.testing.assert_allclose(ours.intercept_, peer.intercept_, atol=1e-4)
    np.testing.assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-4)
    assert ours.n_iter_.shape == peer.n_iter_.shape


@pytest.mark.parametrize("copies", [1, 3], ids=["rows on demand", "shared blocks"])
def test_digits_agree_with_libsvm(copies):
    X, y = load_digits(return_X_y=True)
    X = np.tile(X, copies)
    ours, peer = (machine(C=10).fit(X[:900], y[:900]) for machine in (ka.SVC, svm.SVC))
    assert np.mean(ours.predict(X[900:]) == peer.predict(X[900:])) >= 0.995


@pytest.mark.parametrize("break_ties", [False, True])
def test_tied_votes_fall_as_in_scikit_learn(break_ties):
    X, y = make_blobs(random_state=27)
    grid = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (3000, 2))
    ours, peer = (m(kernel="linear", break_ties=break_ties, tol=1e-8).fit(X, y) for m in (ka.SVC, svm.SVC))
    assert (ours.decide(grid).margin < 0).any()
    np.testing.assert_array_equal(ours.predict(grid), peer.predict(grid))


def test_balanced_class_weights():
    X, y = make_classification(300, weights=[0.85], random_state=0)
    ours, peer = (m(class_weight="balanced", tol=1e-7).fit(X, y) for m in (ka.SVC, svm.SVC))
    np.testing.assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("formula", KERNELS)
def test_svr_agrees_with_libsvm(formula):
    X, y = make_friedman1(300, noise=1, random_state=0)
    weights = np.random.default_rng(0).uniform(0.2, 2, 300)
    ours = ka.SVR(formula, C=3, epsilon=0.5, tol=1e-6).fit(X, y, weights)
    peer = svm.SVR(kernel=KERNELS[formula], C=3, epsilon=0.5, tol=1e-6).fit(X, y, weights)
    np.testing.assert_array_equal(ours.support_, peer.support_)
    np.testing.assert_allclose(ours.predict(X), peer.predict(X), atol=1e-3)
    assert ours.dual_coef_.shape == peer.dual_coef_.shape


def test_svr_follows_the_units_of_the_targets():
    X, y = make_friedman1(300, random_state=0)
    usual, small = (ka.SVR(C=10 * unit, epsilon=0.1 * unit).fit(X, y * unit).predict(X) / unit for unit in (1, 1e-8))
    np.testing.assert_allclose(small, usual, atol=0.05)


def test_svr_inside_its_tube_is_a_constant():
    model = ka.SVR(epsilon=5).fit(column(0, 1, 2), [1, 2, 5])
    assert len(model.support_) == 0
    np.testing.assert_array_equal(model.predict(column(7, 8)), [3, 3])


@pytest.mark.parametrize("nu", [0.05, 0.5])
def test_one_class_agrees_with_libsvm(nu):
    X, _ = blobs()
    ours, peer = (machine(nu=nu, tol=1e-7).fit(X) for machine in (ka.OneClassSVM, svm.OneClassSVM))
    np.testing.assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-4)
    np.testing.assert_allclose(ours.score_samples(X), peer.score_samples(X), atol=1e-4)
    np.testing.assert_allclose(ours.offset_, peer.offset_, atol=1e-4)
    assert np.mean(ours.decision_function(X) < -1e-6) <= nu <= len(ours.support_) / len(X)


def test_the_reject_band():
    model = ka.SVC("linear", C=10, reject=0.5).fit(column(-1, 1), ["no", "yes"])
    decisions = model.decide(column(-2, -0.4, 0.1, 0.6))
    assert decisions.label.tolist() == ["no", "no", "yes", "yes"]
    assert decisions.outcome.tolist() == ["accepted", "ambiguous", "ambiguous", "accepted"]
    np.testing.assert_allclose(decisions.margin, [2, 0.4, 0.1, 0.6])


def test_the_margin_among_several_classes_is_against_the_nearest_rival():
    model = ka.SVC("linear", C=10, reject=0.5).fit(column(0, 2, 4), [0, 1, 2])
    decisions = model.decide(column(2, 2.8, -1))
    assert decisions.label.tolist() == [1, 1, 0]
    np.testing.assert_allclose(decisions.margin, [1, 0.2, 1.5])
    assert decisions.accepted.tolist() == [True, False, True]


def test_a_badly_scaled_problem_ends():
    X = np.array([[i, 1e4] for i in range(4)])
    model = ka.SVC("dot(x,y)^2").fit(X, [0, 0, 1, 1])
    np.testing.assert_allclose(model.decision_function(X), [-3, -1, 1, 3], atol=1e-3)


def test_offset_data_keeps_its_digits():
    X = 1e5 + column(0, 1)
    np.testing.assert_allclose(ka.SVC("linear", C=10).fit(X, [0, 1]).decision_function(X), [-1, 1], atol=1e-4)
    X, y = blobs(2)
    near, far = (ka.SVC(ka.gaussian(gamma=0.1)).fit(X + shift, y).decision_function(X + shift) for shift in (0, 1e8))
    np.testing.assert_allclose(far, near, atol=5e-3)


def test_it_offers_no_probabilities_that_could_contradict_predict():
    assert not hasattr(ka.SVC("linear").fit(column(0, 2), [0, 1]), "predict_proba")


def test_rows_of_zero_weight_are_absent_but_keep_their_index():
    X = column(9, 0, 1, 3, 4)
    model = ka.SVC("linear", C=10).fit(X, [0, 0, 0, 1, 1], sample_weight=[0, 1, 1, 1, 1])
    assert model.support_.tolist() == [2, 3]
    np.testing.assert_allclose(model.decision_function(X), X[:, 0] - 2, atol=1e-9)


def test_a_class_of_zero_weight_is_absent():
    X, y = blobs(3)
    model = ka.SVC().fit(X, y, sample_weight=y != 1)
    assert model.classes_.tolist() == [0, 2]
    np.testing.assert_allclose(
        model.decision_function(X), ka.SVC().fit(X[y != 1], y[y != 1]).decision_function(X), atol=5e-3
    )


def test_with_no_free_vector_the_bias_is_the_middle_of_its_interval():
    # Both α are C, so f = 0.02x + b, and the conditions allow −1.02 ≤ b ≤ 0.94.
    model = ka.SVC("linear", C=0.01).fit(column(1, 3), [0, 1])
    np.testing.assert_allclose(model.dual_coef_, [[-0.01, 0.01]])
    np.testing.assert_allclose(model.intercept_, [-0.04])


def test_the_angular_kernel_ignores_scale_only_if_c_follows_it():
    X, y = blobs(2, 90)

    def decisions(s, C):
        return ka.SVC("-norm(x-y)", C=C).fit(s * X, y).decision_function(s * X)

    np.testing.assert_allclose(decisions(100, 0.1 / 100), decisions(1, 0.1), atol=1e-6)
    assert np.abs(decisions(100, 0.1) - decisions(1, 0.1)).max() > 0.5


def test_a_hard_margin():
    model = ka.SVC("linear", C=np.inf).fit(column(-1, 0, 0.001, 1), [0, 0, 1, 1])
    np.testing.assert_allclose(model.decision_function(column(0, 0.001)), [-1, 1])
    with pytest.warns(ConvergenceWarning, match="lower C"):
        ka.SVC("linear", C=np.inf).fit(*blobs(2, 60))


def test_too_few_iterations_warn():
    with pytest.warns(ConvergenceWarning, match="6 of 6 pairs.*max_iter"):
        model = ka.SVC(max_iter=3).fit(*blobs())
    assert model.fit_status_ == 1
    assert model.n_iter_.tolist() == [3] * 6


def test_digits_lost_to_rounding_warn():
    with pytest.warns(ConvergenceWarning, match="Centre and scale"):
        ka.SVC("linear", C=10).fit(1e9 + column(0, 1, 2, 3), [0, 0, 1, 1])


def test_a_value_that_overflows_only_on_the_way_is_rescued():
    X, y = 50.0 * np.arange(150)[:, None], np.arange(150) // 50
    ours = ka.SVC("-log(cosh(norm(x-y)))", tol=1e-6).fit(X, y)
    gram = np.log(2) - np.logaddexp(X - X.T, X.T - X)
    peer = svm.SVC(kernel="precomputed", tol=1e-6).fit(gram, y)
    np.testing.assert_allclose(ours.decision_function(X), peer.decision_function(gram), atol=1e-3)


@pytest.mark.parametrize("settings", [{"C": 1e5}, {"cache_size": 0.05}], ids=["hard pairs", "pairs too large to hold"])
def test_each_pair_is_the_machine_of_its_two_classes(settings):
    X, y = blobs(3, 240)
    model = ka.SVC(decision_function_shape="ovo", tol=1e-7, **settings).set_params(kernel__gamma=0.01).fit(X, y)
    for pair, absent in enumerate([2, 1, 0]):
        alone = ka.SVC(ka.gaussian(gamma=0.01), C=model.C, tol=1e-7).fit(X[y != absent], y[y != absent])
        assert model.dual_objective_[pair] == pytest.approx(alone.dual_objective_[0])
        np.testing.assert_allclose(model.decision_function(X)[:, pair], -alone.decision_function(X), atol=1e-2)


def test_a_kernel_that_overflows_is_an_error():
    with pytest.raises(ka.KalgebraError):
        ka.SVC("exp(dot(x,y))").fit(column(0, 100), [0, 1])


@pytest.mark.parametrize(
    ("model", "culprit"),
    [
        (ka.SVC(C=0), "C"),
        (ka.SVC(C=np.nan), "C"),
        (ka.SVC(reject=-1), "reject"),
        (ka.SVC(tol=0), "tol"),
        (ka.SVC(max_iter=2.5), "max_iter"),
        (ka.SVC(n_jobs=0), "n_jobs"),
        (ka.SVC(class_weight="equal"), "class_weight"),
        (ka.SVC(class_weight={"0": 2}), "class_weight"),
        (ka.SVC(class_weight={0: -2}), "class_weight"),
        (ka.SVC(decision_function_shape="all"), "decision_function_shape"),
        (ka.SVR(epsilon=-1), "epsilon"),
        (ka.SVR(cache_size=0), "cache_size"),
        (ka.OneClassSVM(nu=1.5), "nu"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_setting_is_named(model, culprit):
    with pytest.raises(ka.ParameterError, match=culprit):
        model.fit(*blobs(2, 20))


def test_memory_is_bounded_by_the_cache():
    X, y = make_classification(6000, 5, random_state=0)
    model = ka.SVC(cache_size=2).fit(X[:200], y[:200])
    tracemalloc.start()
    model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6  # The Gram matrix would take 288e6.


def test_threads_and_pickling_change_nothing():
    X, y = blobs()
    expected = ka.SVC(n_jobs=1).fit(X, y).decision_function(X)
    with ThreadPoolExecutor(3) as pool:
        for model in pool.map(lambda _: ka.SVC(n_jobs=2).fit(X, y), range(3)):
            np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).decision_function(X), expected, atol=1e-9)


def test_the_progress_bar_goes_to_standard_error(capsys):
    ka.SVC().fit(*blobs())
    assert capsys.readouterr() == ("", "")
    ka.SVC(verbose=True).fit(*blobs())
    shown = capsys.readouterr()
    assert shown.out == ""
    assert "100%" in shown.err


def test_ctrl_c_stops_a_fit_and_leaves_it_unfitted(monkeypatch, ctrl_c):
    X, y = blobs(12, 600)
    model, reports = ka.SVC().fit(X, y), []

    @contextmanager
    def interrupting_bar(description, shown):
        def report(fraction):
            reports.append(fraction)
            if len(reports) == 3:
                _thread.interrupt_main()

        yield report

    monkeypatch.setattr("kalgebra.learn.svm.progress_bar", interrupting_bar)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(n_jobs=1).fit(X, y)
    assert max(reports) < 0.5
    with pytest.raises(NotFittedError):
        model.predict(X)
