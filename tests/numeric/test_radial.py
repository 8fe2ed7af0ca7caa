import math

import numpy as np
import pytest
from scipy import special, stats

from kalgebra.numeric.radial import IntegralError, RadialIntegral


def log(value):
    return math.log(value) if value > 0 else -math.inf


@pytest.mark.parametrize("dim", [1, 2, 784, 100_000])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e9])
def test_gaussian_in_any_dimension_and_unit(dim, unit):
    expected = math.lgamma(dim / 2) - math.log(2) + dim * math.log(unit)
    integral = RadialIntegral(lambda r: -((r / unit) ** 2), dim - 1)
    assert integral.log_value == pytest.approx(expected, rel=1e-13, abs=1e-9)


@pytest.mark.parametrize("excess", [1e-3, 0.1, 3])
def test_heavy_tails(excess):
    integral = RadialIntegral(lambda r: -(3 + excess) * math.log1p(r), 2)
    assert integral.log_value == pytest.approx(special.betaln(3, excess), abs=1e-8)


def test_integrable_pole_at_the_centre():
    assert RadialIntegral(lambda r: -0.99 * math.log(r) - r, 0).log_value == pytest.approx(math.lgamma(0.01))


@pytest.mark.parametrize(("exponent", "expected"), [(2, math.pi / 2), (4, math.pi / 3)])
def test_oscillating_tails(exponent, expected):
    integral = RadialIntegral(lambda r: exponent * log(abs(math.sin(r) / r)), 0, frequencies=[1])
    assert integral.log_value == pytest.approx(math.log(expected), abs=1e-8)


@pytest.mark.parametrize(
    ("log_profile", "frequencies", "diverges"),
    [
        (lambda r: -math.log1p(r), [], True),
        (lambda r: 0.0, [], True),
        (lambda r: -math.log(r) - r, [], True),
        (lambda r: log(math.sin(r) ** 2 / r), [1], True),
        (lambda r: -math.log((2 + r) * math.log(2 + r)), [], False),
        (lambda r: -math.inf, [], False),
    ],
)
def test_no_number_is_given_without_an_integral(log_profile, frequencies, diverges):
    with pytest.raises(IntegralError) as caught:
        RadialIntegral(log_profile, 0, frequencies=frequencies)
    assert caught.value.diverges == diverges


@pytest.mark.parametrize(
    ("log_profile", "power", "law"),
    [
        (lambda r: -r * r / 2, 783, stats.chi(784)),
        (lambda r: -math.log1p(r * r), 0, stats.halfcauchy()),
        (lambda r: -1.01 * math.log1p(r), 0, stats.lomax(0.01)),
    ],
)
def test_quantiles(log_profile, power, law):
    levels = np.array([1e-4, 0.1, 0.5, 0.9, 0.99])
    np.testing.assert_allclose(law.cdf(RadialIntegral(log_profile, power).quantiles(levels)), levels, atol=3e-5)
