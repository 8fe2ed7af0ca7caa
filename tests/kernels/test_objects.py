import itertools
import json
import pickle
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import kalgebra as ka
from kalgebra.errors import CertificateError, DataError, DomainError, InvalidKernelError, ParameterError

RNG = np.random.default_rng(0)
STRINGS = ["", "a", "abab", "bababa", "héé😀héé😀", *("".join(RNG.choice(list("acgt"), 90)) for _ in range(40))]
SETS = [np.empty((0, 2)), *(RNG.normal(size=(n, 2)) for n in (1, 2, 5, 9))]
GRAPHS = [nx.Graph(), nx.path_graph(4), nx.star_graph(3), nx.cycle_graph(5), nx.gnm_random_graph(8, 12, seed=1)]
GRAPHS.append(nx.path_graph(4))
nx.set_node_attributes(GRAPHS[-1], dict(enumerate(["1", "11", 1, "1"])), "label")
PIVOTS = [[0, 0], [1, 1], [-1, 0.5]]


def inner_product(a, b):
    return sum(a[key] * b[key] for key in a)


def words(text, length):
    return Counter(text[i : i + length] for i in range(len(text) - length + 1))


def colours(graph, rounds):
    current = dict(graph.nodes(data="label"))
    found = Counter(current.values())
    for number in range(rounds):
        current = {n: (number, current[n], frozenset(Counter(current[m] for m in graph[n]).items())) for n in graph}
        found.update(current.values())
    return found


def G(u, v):
    return np.exp(-np.sum((u - v) ** 2))


def nearest(elements, pivot):
    return min(elements, key=lambda u: np.sum((u - pivot) ** 2))


def on_sets(formula):
    return lambda a, b: formula(a, b) if len(a) and len(b) else 0


@pytest.mark.parametrize(
    ("kernel", "data", "formula"),
    [
        (ka.delta(), ["a", 1, "1", 1.0, ("a", 2), "a"], lambda a, b: a == b),
        *((ka.spectrum(n), STRINGS, lambda a, b, n=n: inner_product(words(a, n), words(b, n))) for n in (1, 3, 40)),
        *(
            (ka.weisfeiler_lehman(n), GRAPHS, lambda a, b, n=n: inner_product(colours(a, n), colours(b, n)))
            for n in (0, 1, 3)
        ),
        (ka.mean_set(), SETS, on_sets(lambda a, b: np.mean([G(u, v) for u in a for v in b]))),
        (
            ka.direct_matching(),
            SETS,
            on_sets(
                lambda a, b: (sum(max(G(u, v) for v in b) for u in a) + sum(max(G(u, v) for u in a) for v in b)) / 2
            ),
        ),
        (
            ka.intermediate_matching(pivots=PIVOTS),
            SETS,
            on_sets(lambda a, b: sum(G(nearest(a, p), nearest(b, p)) for p in PIVOTS)),
        ),
    ],
    ids=lambda value: str(value)[:25] if isinstance(value, ka.Kernel) else "",
)
def test_against_brute_force(kernel, data, formula):
    expected = np.array([[formula(a, b) for b in data] for a in data], dtype=float)
    np.testing.assert_allclose(kernel(data), expected, rtol=1e-12)
    np.testing.assert_allclose(kernel(data[1:], kernel.points(data[:3])), expected[1:, :3], rtol=1e-12)
    np.testing.assert_allclose(kernel(data[2:3], data[1:2]), expected[2:3, 1:2], rtol=1e-12)
    np.testing.assert_allclose(kernel.diag(data), expected.diagonal(), rtol=1e-12)
    scale = np.sqrt(1 + expected.diagonal())
    np.testing.assert_allclose(ka.exp((1 + kernel).normalized())(data), np.exp((1 + expected) / np.outer(scale, scale)))
    assert ka.from_json(kernel.to_json()) == kernel
    assert ka.kernel(str(kernel), kernel.domain).expr == kernel.expr


def test_ties_do_not_depend_on_the_order_inside_a_set():
    kernel = ka.intermediate_matching(ka.linear(), pivots=[[0, 0]])
    orders = [list(order) for order in itertools.permutations([[1, 0], [0, 1], [0, -1], [-1, 0]])]
    assert np.ptp(kernel(orders, [[[3, 7]]])) == 0


def test_direct_matching_has_the_lecture_s_negative_determinant():
    assert np.linalg.det(ka.direct_matching(ka.linear())([[2], [1, 2]])) == pytest.approx(-1)


@pytest.mark.parametrize(
    ("kernel", "verdict"),
    [
        (ka.intermediate_matching(), "pd"),
        (ka.exp(ka.mean_set("laplacian")) * 2 + ka.intermediate_matching(pivots=PIVOTS), "pd"),
        (
            ka.tensor_product((1 + ka.spectrum()).normalized(), ka.weisfeiler_lehman(), ka.delta(), ka.linear("R^2")),
            "pd",
        ),
        (ka.delta() - 1, "cpd"),
        (ka.direct_matching(ka.linear()), "neither"),
        (ka.direct_matching(domain="sets(R^128)"), "neither"),
        (ka.mean_set("-dot(x,y)"), "neither"),
        (ka.intermediate_matching("norm(x-y)", PIVOTS), "neither"),
        (ka.spectrum(2) - ka.spectrum(1), "neither"),
        (-ka.weisfeiler_lehman(), "neither"),
        (ka.direct_sum(ka.linear("R"), -ka.delta()), "neither"),
        (ka.kernel("spectrum(x[0], y[1], 2)", "strings^2"), "neither"),
    ],
    ids=range(12),
)
def test_verdicts_have_certificates(kernel, verdict):
    result = ka.check(kernel)
    assert result.verdict == verdict
    assert str(result)
    assert ka.verify(result.to_json())


def test_a_witness_does_not_refute_a_valid_set_kernel():
    certificate = json.loads(ka.check(ka.direct_matching(ka.linear())).to_json())
    certificate["formula"] = certificate["formula"].replace("best_match", "mean_match")
    with pytest.raises(CertificateError):
        ka.verify(json.dumps(certificate))


def test_an_undefined_inner_kernel_is_never_proved():
    factor = "mean_match({0}, {0}, log(dot(x,y)))"
    assert ka.check(ka.kernel(f"{factor.format('x')}*{factor.format('y')}")).verdict == "unknown"


LABELS = np.arange(60) % 2
TRAINING = {
    "strings": (
        ka.spectrum(2),
        ["".join(RNG.choice(list("acgt"), 40, p=[0.4, 0.4, 0.1, 0.1][:: 1 - 2 * c])) for c in LABELS],
    ),
    "graphs": (
        ka.weisfeiler_lehman(2),
        [nx.gnm_random_graph(12, 12 + 12 * c, seed=i) for i, c in enumerate(LABELS.tolist())],
    ),
    "sets": (
        ka.intermediate_matching(ka.gaussian(0.2), 4),
        [RNG.normal(2 * c, 1, (i % 7 + 3, 3)) for i, c in enumerate(LABELS)],
    ),
}


@pytest.mark.parametrize("kind", TRAINING)
def test_an_svm_trains_as_libsvm_does(kind):
    kernel, data = TRAINING[kind]
    model = pickle.loads(pickle.dumps(ka.SVC(kernel=kernel, tol=1e-7).fit(data[:40], LABELS[:40])))
    assert model.kernel_ == kernel.resolve(data[:40])
    peer = SVC(kernel="precomputed", tol=1e-7).fit(model.kernel_(data[:40]), LABELS[:40])
    expected = peer.decision_function(model.kernel_(data[40:], data[:40]))
    np.testing.assert_allclose(model.decision_function(data[40:]), expected, atol=1e-3)
    assert model.score(data[40:], LABELS[40:]) >= 0.8


def test_grid_search_over_a_set_kernel():
    kernel, data = TRAINING["sets"]
    search = GridSearchCV(ka.SVC(kernel=kernel), {"kernel__gamma": [0.3, 1e4]}, cv=2).fit(data, LABELS)
    assert search.best_params_ == {"kernel__gamma": 0.3}
    with pytest.raises(InvalidKernelError):
        ka.SVC(kernel=ka.direct_matching()).fit(data, LABELS)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_table_by_column_name(frame):
    mass, colour = RNG.normal(size=60), RNG.choice(["red", "blue"], 60)
    table = frame({"id": [f"row {i}" for i in range(60)], "colour": colour.tolist(), "mass": mass})
    kernel = ka.linear().on(["mass"]) * ka.delta().on(["colour"])
    np.testing.assert_allclose(kernel(table), np.outer(mass, mass) * (colour[:, None] == colour))
    target = (mass > 0) == (colour == "red")
    assert ka.SVC(kernel=kernel, C=1e3).fit(table, target).score(table, target) > 0.95


@pytest.mark.parametrize(
    ("action", "error", "cause"),
    [
        (lambda: ka.spectrum()("one string"), DataError, "Give a list"),
        (lambda: ka.spectrum()([b"bytes"]), DataError, "not a string"),
        (lambda: ka.delta()(["a", None]), DataError, "Row 1"),
        (lambda: ka.delta()(pd.Series(["a", pd.NA], dtype="string")), DataError, "Row 1"),
        (lambda: ka.weisfeiler_lehman()([nx.MultiGraph()]), DataError, "MultiGraph"),
        (lambda: ka.mean_set()([[[1, 2]], [[1, 2, 3]]]), DataError, "Set 1"),
        (lambda: ka.mean_set()([[[1, 2]]], [[[1, 2, 3]]]), DataError, "different widths"),
        (lambda: ka.intermediate_matching()(SETS), ParameterError, "resolve"),
        (lambda: ka.gaussian() + ka.delta(), DomainError, "own columns"),
        (lambda: ka.kernel("spectrum(x,y,2)", "graphs"), DomainError, "compares strings"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(action, error, cause):
    with pytest.raises(error, match=cause):
        action()
