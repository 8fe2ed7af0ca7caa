import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad
from scipy.special import eval_gegenbauer, jv

from kalgebra.validity.claims import s, t
from kalgebra.validity.spectral import transforms
from kalgebra.validity.spectral.distances import r
from kalgebra.validity.spectral.piecewise import Piece
from kalgebra.validity.spectral.series import cosine_series, k
from kalgebra.validity.spectral.waves import read_waves
from kalgebra.validity.spectral.zonal import gegenbauer_coefficients, mean_from_below

FREQUENCIES = [0.4, 1.3, 2.9]
NODES, WEIGHTS = np.polynomial.legendre.leggauss(600)


def function(variable, expr):
    plain = sp.Symbol("plain")
    return sp.lambdify(plain, expr.xreplace({variable: plain}))


def integral(f, end):
    return end / 2 * WEIGHTS @ f((NODES + 1) * end / 2)


def hankel(profile, n, end):
    f = function(r, profile)
    return np.array(
        [
            integral(lambda u, w=w: f(u) * u ** (n / 2) * jv(n / 2 - 1, w * u), end) / w ** (n / 2 - 1)
            for w in FREQUENCIES
        ]
    )


def ratios(density, profile, n, end):
    return np.array([float(density.subs(t, w)) for w in FREQUENCIES]) / hankel(profile, n, end)


@pytest.mark.parametrize(
    ("profile", "n"),
    [
        ((1 + r - r**3) * sp.exp(-2 * r) - sp.exp(-r), 3),
        ((1 - r) * sp.exp(-r) * sp.sin(2 * r + 1), 5),
        ((1 - r**4) * sp.exp(-(r**2)) - r * sp.exp(-r), 2),
        ((sp.cos(2 * r) + r * sp.sin(r)) * sp.exp(-(r**2) / 3), 1),
        (r**2 * sp.cos(2 * r) * sp.exp(-(r**2)) + sp.exp(-r) * sp.cos(r), 3),
    ],
)
def test_decaying_densities_match_quadrature(profile, n):
    found = ratios(transforms.decaying_density(read_waves(profile), sp.Integer(n)), profile, n, 45)
    assert found[0] > 0 and found == pytest.approx(found[0], rel=1e-6)


@pytest.mark.parametrize("n", [1, 3, 5])
def test_compact_densities_match_quadrature(n):
    profile = (2 - r) * sp.cos(3 * r) + r**2 * sp.exp(-r)
    density = transforms.compact_density([Piece(sp.S.Zero, sp.S.One, profile), Piece(sp.S.One, sp.S(2), profile)], n)
    found = ratios(transforms.as_formula(density), profile, n, 2)
    assert found[0] > 0 and found == pytest.approx(found[0], rel=1e-6)


def test_the_half_angle_form_has_the_same_values():
    tangent = sp.Symbol("tangent", real=True)
    density = transforms.compact_density([Piece(sp.S.Zero, sp.S(2), 1 - r**2), Piece(sp.S(2), sp.S(3), r)], 3)
    step, rational = transforms.in_half_angle(density, tangent)
    value = rational.subs(tangent, sp.tan(step * t / 2)).subs(t, 1.3)
    assert float(value) == pytest.approx(float(transforms.as_formula(density).subs(t, 1.3)))


def test_a_rational_density_matches_quadrature():
    profile = (1 - r**2) / (2 + 3 * r**2) ** 4 / (1 + r**2) ** 2
    found = ratios(transforms.rational_density(profile, 3)[1], profile, 3, 30)
    assert found[0] > 0 and found == pytest.approx(found[0], rel=1e-6)


def test_a_band_limited_density_inverts_to_its_profile():
    profile = (sp.sin(2 * r) - 2 * r * sp.cos(r)) / r**3
    pieces = transforms.band_limited_density(read_waves(profile))[:-1]
    inverse = sum(quad(function(r, p.expr * sp.cos(1.7 * r)), p.low, p.high)[0] for p in pieces)
    assert float(inverse) == pytest.approx(float(profile.subs(r, 1.7)))


@pytest.mark.parametrize("index", [0, 1, 2, 3, 8])
def test_cosine_coefficients_match_quadrature(index):
    profile = r**3 + sp.exp(-r) + r * sp.cos(sp.pi * r)
    series = cosine_series([Piece(sp.S.Zero, sp.S(2), profile), Piece(sp.S(2), sp.oo, sp.S.Zero)], sp.S(2))
    expected = integral(function(r, profile * sp.cos(index * sp.pi * r / 2)), 2)
    assert float(series.coefficient(index)) == pytest.approx(expected)
    if index not in (0, 2):
        assert float(series.general[index % 2].subs(k, index)) == pytest.approx(expected)


@pytest.mark.parametrize("index", [1, 2, 3])
def test_a_resonant_coefficient_has_the_right_sign(index):
    series = cosine_series([Piece(sp.S.Zero, sp.pi, sp.cos(index * r)), Piece(sp.pi, sp.oo, sp.S.Zero)], sp.pi)
    assert series.coefficient(index) == sp.pi / 2


@pytest.mark.parametrize("n", [3, 4, 7])
def test_gegenbauer_coefficients_rebuild_the_polynomial(n):
    weights = gegenbauer_coefficients({0: sp.S(2), 3: sp.S(-1), 6: sp.S(5)}, n)
    basis = [eval_gegenbauer(j, n / 2 - 1, 0.3) / eval_gegenbauer(j, n / 2 - 1, 1.0) for j in range(7)]
    assert np.array(weights, float) @ basis == pytest.approx(2 - 0.3**3 + 5 * 0.3**6)


@pytest.mark.parametrize("n", [2, 3, 5])
@pytest.mark.parametrize("profile", [sp.sqrt(2 - 2 * s) + s**4, sp.exp(-sp.acos(s)) + sp.acos(s) ** 2, sp.exp(s)])
def test_means_on_the_sphere_are_exact_or_from_below(profile, n):
    f = function(s, profile)
    mean = integral(lambda a: f(np.cos(a)) * np.sin(a) ** (n - 2), np.pi) / integral(
        lambda a: np.sin(a) ** (n - 2), np.pi
    )
    slack = 0.3 if profile == sp.exp(s) else 1e-7
    assert mean - slack <= float(mean_from_below(profile, n)) <= mean + 1e-7
