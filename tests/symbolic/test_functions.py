import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import arb

import kalgebra as ka
from kalgebra.symbolic.functions import FUNCTIONS, matern, spherical_mean
from kalgebra.symbolic.precision import working_precision


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_row_agrees_with_itself(function):
    lead = [] if function.arity == 1 else [sp.Rational(3, 4)]
    values = []
    for t in (sp.Rational(n, 8) for n in (-20, -7, -1, 1, 3, 7, 20)):
        if all(sp.Rel(subject, 0, relation) for subject, relation in function.requires(*lead, t)):
            expected = float(function.node(*lead, t).evalf(30))
            floats = [float(a) for a in (*lead, t)]
            assert function.numpy(*map(np.array, floats)) == pytest.approx(expected, rel=1e-12)
            with working_precision(100):
                assert float(function.ball(*map(arb, floats))) == pytest.approx(expected, rel=1e-14)
            assert sp.Rational(expected) in function.range
            values.append(expected)
    assert len(values) >= 4
    assert all(function.monotone * np.diff(values) >= 0)


@pytest.mark.parametrize("function", [f for f in FUNCTIONS.values() if f.series_radius], ids=lambda f: f.name)
def test_declared_series_have_nonnegative_coefficients(function):
    t = sp.Symbol("t")
    assert min(sp.Poly(function.node(t).series(t, 0, 10).removeO(), t).all_coeffs()) >= 0


@pytest.mark.parametrize("nu", [0.1, 1, 2.5, 200, 3000.3])
def test_matern_does_not_overflow(nu):
    t = np.array([1e-200, 1e-9, 0.1, 1, 20, 90])
    with mpmath.workdps(40):
        m = mpmath.mpf(nu)
        expected = [float(2 ** (1 - m) / mpmath.gamma(m) * mpmath.mpf(s) ** m * mpmath.besselk(m, s)) for s in t]
    np.testing.assert_allclose(FUNCTIONS["matern"].numpy(nu, t), expected, rtol=1e-10)
    assert FUNCTIONS["matern"].numpy(nu, 0.0) == 1


@pytest.mark.parametrize("node", [matern, spherical_mean])
@pytest.mark.parametrize("nu", [sp.Rational(1, 3), sp.Integer(1), sp.Rational(7, 3)])
def test_derivatives(node, nu):
    t, h = sp.Symbol("t", positive=True), sp.Rational(1, 10**8)
    slope = (node(nu, 1 + h).evalf(40) - node(nu, 1 - h).evalf(40)) / (2 * h)
    assert float(node(nu, t).diff(t).subs(t, 1).evalf(30)) == pytest.approx(float(slope), rel=1e-12)


@pytest.mark.parametrize("function", [f for f in FUNCTIONS.values() if f.arity == 1], ids=lambda f: f.name)
def test_parity_is_that_of_the_values(function):
    with np.errstate(invalid="ignore"):
        right, left = function.numpy(np.array([0.3, -0.3]))
    assert function.parity == (1 if left == right else -1 if left == -right else 0)


def test_kinks_jumps_and_foreign_derivatives_have_no_taylor_series():
    without = {name for name, f in FUNCTIONS.items() if f.arity == 1 and not f.has_taylor_series}
    assert without == {"abs", "sign", "step", "Gamma"}


def test_a_row_is_enough_for_a_removable_singularity():
    gram = ka.kernel("atanh(x*y)/(x*y)", "(-1,1)")([0, 0.5])
    np.testing.assert_allclose(gram, [[1, 1], [1, 4 * np.arctanh(0.25)]], rtol=1e-14)
