import numpy as np
import sklearn.svm

import kalgebra as ka
from kalgebra.solvers import dual
from kalgebra.solvers.matrices import KernelMatrix
from kalgebra.solvers.row_cache import RowCache


def test_kept_rows_stay_right_as_points_come_and_go():
    rng, k = np.random.default_rng(0), ka.cauchy()
    X = rng.normal(size=(60, 3))
    gram, cache, kept = k(X), RowCache(KernelMatrix.of(k.evaluator(), X), 55), 0
    for _ in range(40):
        working = np.sort(rng.choice(60, rng.integers(20, 56), replace=False))
        matrix = cache.seat(working, rng.random(len(working)) < 0.8)
        right, held = gram[np.ix_(cache.seated, cache.seated)], np.flatnonzero(cache.slots >= 0)
        np.testing.assert_array_equal(np.sort(cache.seated), working)
        np.testing.assert_array_equal(np.sort(cache.slots[held]), np.arange(len(held)))
        np.testing.assert_allclose(matrix.whole(), right, rtol=1e-14)
        np.testing.assert_allclose(cache.rows[cache.slots[held], : len(working)], right[held], rtol=1e-14)
        kept += len(held)
        for slot, seat in enumerate(rng.permutation(np.flatnonzero(cache.slots < 0))[:25], len(held)):
            cache.rows[slot, : len(working)], cache.slots[seat] = right[seat], slot
    assert kept > 200


def test_a_fit_that_keeps_rows_agrees_with_libsvm(monkeypatch):
    monkeypatch.setattr(dual, "_WHOLE", 100)
    monkeypatch.setattr(dual, "_FIRST_BATCH", 50)
    monkeypatch.setattr(dual, "_VIOLATORS", 40)
    for columns, cache_size in (4, 200), (4, 0.2), (30, 200):
        X = np.random.default_rng(0).normal(size=(600, columns))
        y, gamma = np.sin(3 * X[:, 0]) > X[:, 1], 3 / columns
        ours = ka.SVC(ka.gaussian(gamma), C=30, tol=1e-7, cache_size=cache_size).fit(X, y)
        peer = sklearn.svm.SVC(gamma=gamma, C=30, tol=1e-7).fit(X, y)
        np.testing.assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-4)
