"""The same answers from many threads at once, after a fork, under joblib, and with nowhere to write."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

import kalgebra as ka

X = np.random.default_rng(0).normal(size=(120, 3))
LABELS = (X[:, 0] * X[:, 1] > 0).astype(int)


def parse_and_evaluate(n):
    k = ka.kernel(f"exp(-‖x−y‖²/{n}) + {n}*<x,y>")
    assert ka.from_json(k.to_json()) == k
    np.testing.assert_allclose(k(X), np.exp(-cdist(X, X, "sqeuclidean") / n) + n * X @ X.T, atol=1e-11)


def check_and_verify(n):
    result = ka.check(f"-{n}*norm(x-y)^{n % 2 * 2 + 1}")
    assert result.verdict == ("neither" if n % 2 else "cpd")
    assert ka.verify(result.to_json())


def map_features(n):
    features = ka.feature_map(ka.kernel(f"({n} + dot(x,y))^2", "R^3"))(X)
    np.testing.assert_allclose(features @ features.T, (n + X @ X.T) ** 2, atol=1e-9)


def fit(n):
    ours = ka.SVC(kernel=ka.gaussian(1 / n), tol=1e-6).fit(X, LABELS)
    theirs = SVC(gamma=1 / n, tol=1e-6).fit(X, LABELS)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)


TASKS = (parse_and_evaluate, check_and_verify, map_features, fit)


def at_once(calls):
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait(60)
        return call()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(len(calls)) as pool:
            return list(pool.map(run, calls))
    finally:
        sys.setswitchinterval(interval)


def test_different_work_in_many_threads():
    at_once([partial(task, n) for task in TASKS for n in (11, 11, 12, 13)])


def test_one_fitted_model_serves_many_threads():
    model = ka.SVC(kernel=ka.gaussian(0.5) + ka.linear()).fit(X, LABELS)
    parts = np.split(X, 8)
    found = at_once([partial(model.decision_function, part) for part in parts])
    np.testing.assert_allclose(np.concatenate(found), model.decision_function(X), atol=1e-12)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_fork_from_a_process_that_has_worked():
    for task in TASKS:
        task(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert [pool.apply_async(task, (3,)).get(300) for task in TASKS] == [None] * len(TASKS)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_under_joblib(backend):
    k = ka.gaussian(0.5) + ka.linear()
    model = ka.SVC(kernel=k)
    calls = [joblib.delayed(k)(X), joblib.delayed(ka.check)(k), joblib.delayed(model.fit)(X, LABELS)]
    gram, result, fitted = joblib.Parallel(2, backend=backend)(calls)
    expected = np.exp(-cdist(X, X, "sqeuclidean") / 2) + X @ X.T
    np.testing.assert_allclose(gram, expected, atol=1e-12)
    assert result.verdict == "pd" and ka.verify(result.to_json())
    reference = SVC(kernel="precomputed").fit(expected, LABELS).decision_function(expected)
    np.testing.assert_allclose(fitted.decision_function(X), reference, atol=2e-2)


def test_a_first_use_from_many_threads_with_no_writable_cache(tmp_path):
    """A file stands wherever a cache folder would go, which stops even the superuser."""
    package = shutil.copytree(
        Path(ka.__file__).parent, tmp_path / "kalgebra", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()
    blocked = tmp_path / "file"
    blocked.touch()
    script = f"""
from concurrent.futures import ThreadPoolExecutor
import numpy as np, kalgebra as ka
assert ka.__file__.startswith({str(package)!r})
X = np.linspace(0, 1, 9000)[:, None]
tasks = [
    lambda: ka.check("-norm(x-y)").verdict,
    lambda: ka.feature_map(ka.kernel("(1+dot(x,y))^2", "R^2"))([[1, 2]]).shape,
    lambda: np.allclose(ka.kernel("(1+x*y)^2").matvec(X, X, np.ones(9000))[-1], ((1 + X) ** 2).sum()),
]
assert list(ThreadPoolExecutor(6).map(lambda task: task(), tasks * 2)) == ["cpd", (1, 6), True] * 2
import sys
assert "numba" in sys.modules
"""
    folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked / "cache"))
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | folders, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
