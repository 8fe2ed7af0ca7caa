import mpmath as mp
import numpy as np
import pytest

import kalgebra as ka
from kalgebra.numeric.jit import njit
from kalgebra.numeric.rows import kernel_row, new_scratch, pack
from kalgebra.numeric.vector_math import exp, exp_sum, log

SPECIAL = [0, 1, -1, 0.5, -0.5, 5e-324, 709.78, 709.79, -745.1, -745.2, np.pi, np.pi / 2, np.inf, -np.inf, np.nan]


@pytest.fixture
def arguments(rng):
    magnitudes = rng.normal(size=8000) * 10.0 ** rng.uniform(-320, 300, 8000)
    return np.concatenate([rng.normal(size=8000), rng.uniform(-750, 750, 8000), magnitudes, SPECIAL])


def assert_within_ulps(found, expected, ulps):
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    assert (abs(found[finite] - expected[finite]) <= ulps * np.spacing(abs(expected[finite]))).all()


@pytest.mark.parametrize(
    ("formula", "function", "ulps"),
    [
        ("exp(x*y)", np.exp, 2),
        ("exp(x*y) - 1", np.expm1, 3),
        ("log(x*y)", np.log, 2),
        ("log(1 + x*y)", np.log1p, 3),
        ("sin(x*y)", np.sin, 3),
        ("cos(x*y)", np.cos, 3),
        ("tan(x*y)", np.tan, 6),
        ("tanh(x*y)", np.tanh, 5),
        ("asin(x*y)", np.arcsin, 3),
        ("acos(x*y)", np.arccos, 3),
        ("atan(x*y)", np.arctan, 5),
        ("atanh(x*y)", np.arctanh, 4),
        ("sign(x*y)", np.sign, 0),
    ],
)
def test_the_interpreters_functions_match_numpy(arguments, formula, function, ulps):
    evaluator = ka.kernel(formula, "R").evaluator()
    points, one = evaluator.prepare(arguments[:, None]), evaluator.prepare(np.ones((1, 1)))
    row = np.empty(8 * len(points.right))
    assert not kernel_row(points.program, one.left, 0, points.right, row, new_scratch(points.program))
    with np.errstate(all="ignore"):
        assert_within_ulps(row[: len(arguments)], function(arguments), ulps)


def test_a_row_against_a_packed_subset(rng):
    X, chosen = rng.normal(size=(900, 3)), rng.permutation(900)[:811]
    points, row = ka.kernel("dot(x,y)/norm(y)").evaluator().prepare(X), np.empty(816)
    assert kernel_row(points.program, points.left, 4, pack(points.columns, chosen), row, new_scratch(points.program))
    np.testing.assert_allclose(row[:811], X[chosen] @ X[4] / np.linalg.norm(X[chosen], axis=1), atol=1e-14)


def test_scalar_forms_in_code_that_has_no_cache_folder(arguments):
    # Numba finds no cache folder for code that has no file, just as for an install that it cannot write to.
    namespace = {"exp": exp, "log": log}
    exec("def both(values, out):\n for i, t in enumerate(values): out[0, i], out[1, i] = exp(t), log(t)", namespace)
    njit(namespace["both"])(arguments, out := np.empty((2, len(arguments))))
    with np.errstate(all="ignore"):
        assert_within_ulps(out, np.array([np.exp(arguments), np.log(arguments)]), 2)


def test_exp_sum(rng):
    values = rng.normal(size=101)
    assert exp_sum(values, -2.0, 0.5) == pytest.approx(np.exp(0.5 - 2 * values).sum(), rel=1e-14)


@pytest.mark.parametrize("nu", [0.1, 0.3, 1, 2.7, 40, 200])
def test_the_table_of_matern_matches_mpmath(nu):
    t = np.concatenate([[0, 1e-30, 1e7], np.geomspace(1e-9, 600, 23)])
    evaluator = ka.kernel("matern(nu, x*y)", "[0,inf)", nu=nu).evaluator()
    points, one, row = evaluator.prepare(t[:, None]), evaluator.prepare(np.ones((1, 1))), np.empty(32)
    assert kernel_row(points.program, one.left, 0, points.right, row, new_scratch(points.program))
    order = mp.mpf(nu)
    expected = [float(2 * (s / 2) ** order * mp.besselk(order, s) / mp.gamma(order)) for s in map(mp.mpf, t[1:])]
    np.testing.assert_allclose(row[: len(t)], [1, *expected], rtol=2e-13 * max(1, nu))
