import math

import mpmath
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import gammaln, logsumexp

import kalgebra as ka


def log_window(window, radii, dim=1):
    return ka.ParzenDensity(window, 1).fit(np.zeros((1, dim))).score_samples(np.outer(radii, np.eye(dim)[0]))


def test_the_cosine_window_is_normalised_in_two_dimensions():
    assert np.exp(log_window("cosine", [0, 1.5], dim=2)) == pytest.approx([0.6879845985, 0], abs=1e-10)


@pytest.mark.parametrize("dim", [1, 2, 7, 784])
def test_peaks_match_closed_forms(dim):
    log_ball = dim / 2 * math.log(math.pi) - gammaln(dim / 2 + 1)
    expected = {
        None: -dim / 2 * math.log(2 * math.pi),
        "tophat": -log_ball,
        "epanechnikov": math.log((dim + 2) / 2) - log_ball,
        "exponential": -gammaln(dim + 1) - log_ball,
    }
    for window, peak in expected.items():
        assert log_window(window, [0], dim)[0] == pytest.approx(peak, rel=1e-9)


@pytest.mark.parametrize(
    "window",
    [
        "tricube",
        "wendland",
        "1/cosh(norm(x-y))",
        "(1 + norm(x-y)^2)^-4",
        "norm(x-y)^2*exp(-norm(x-y)^2)",
        ka.gaussian(3),
    ],
    ids=str,
)
def test_any_window_integrates_to_one(window):
    axis = np.linspace(-8, 8, 321)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    density = np.exp(ka.ParzenDensity(window, [0.5, 0.7]).fit([[0, 0], [1, -0.5]]).score_samples(grid))
    assert density.sum() * 0.05**2 == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("window", "profile"),
    [
        ("(1 + norm(x-y))*exp(-norm(x-y))", lambda r: (1 + r) * mpmath.exp(-r)),
        ("exp(-norm(x-y)^2) + exp(-norm(x-y)^2/4)", lambda r: mpmath.exp(-r * r) + mpmath.exp(-r * r / 4)),
        ("1/cosh(norm(x-y))^2", lambda r: mpmath.sech(r) ** 2),
        ("1/(1 + exp(norm(x-y)))", lambda r: 1 / (1 + mpmath.exp(r))),
        ("2^(-norm(x-y))", lambda r: mpmath.mpf(2) ** -r),
        ("(1 + norm(x-y)^2)^-200", lambda r: mpmath.mpf(1 + r * r) ** -200),
        ("norm(x-y)*besselk(1, norm(x-y))", lambda r: r * mpmath.besselk(1, r)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_logarithm_of_any_window_is_right_far_out(window, profile):
    radii = [1, 3, 40, 900, 5000]
    logs = log_window(window, radii)
    np.testing.assert_allclose(logs - logs[0], [float(mpmath.log(profile(r) / profile(1))) for r in radii], rtol=1e-9)


def test_many_far_values_of_a_special_function():
    points, queries = np.linspace(0, 300, 40)[:, None], np.linspace(1200, 2000, 5)[:, None]
    logs = [[float(mpmath.log(r * mpmath.besselk(1, r))) for r in row] for row in cdist(queries, points)]
    model = ka.ParzenDensity("norm(x-y)*besselk(1, norm(x-y))", 1).fit(points)
    np.testing.assert_allclose(
        model.score_samples(queries), logsumexp(logs, axis=1) - math.log(40 * math.pi), rtol=1e-9
    )


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ("sinc(norm(x-y))", "negative"),
        ("1/(1 + norm(x-y)^2)", "not integrable"),
        ("exp(dot(x,y))", "not radial"),
        ("gauss", "No kernel is named"),
        ("exp(-a*norm(x-y))", "no value"),
    ],
)
def test_what_is_no_window_is_refused(window, message):
    with pytest.raises(ka.KalgebraError, match=message):
        ka.ParzenDensity(window, 1).fit([[0, 0]])
