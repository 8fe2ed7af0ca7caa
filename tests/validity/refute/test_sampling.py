import itertools
from fractions import Fraction

import pytest

import kalgebra as ka
from kalgebra.symbolic.domains import parse_domain
from kalgebra.validity.refute.sampling import sample, small_offsets


@pytest.mark.parametrize(
    "text",
    [
        "R^3",
        "(0,1)",
        "(-inf,-5]",
        "[0,pi]^2",
        "[1e9,inf)",
        "(0,1e-9)",
        "ball(R^20)",
        "sphere(R^5)",
        "sphere(R^2) x [3,4]",
    ],
)
def test_samples_are_exact_varied_and_in_the_domain(text):
    domain = parse_domain(text)
    points = sample(domain, 20, seed=1)
    assert all(isinstance(t, Fraction) for point in points for t in point)
    assert all(map(domain.contains, points))
    assert len(set(points)) > 15
    assert points == sample(domain, 20, seed=1) != sample(domain, 20, seed=2)


def test_points_of_a_sphere_have_a_norm_of_exactly_one():
    assert {sum(t * t for t in point) for point in sample(parse_domain("sphere(R^d)"), 30, dim=7)} == {1}


def test_objects_cannot_be_sampled():
    with pytest.raises(ka.DomainError, match="rational points"):
        sample(parse_domain("graphs"), 3)


def test_small_offsets_come_shortest_first():
    assert list(itertools.islice(small_offsets(1), 5)) == [(0,), (1,), (-1,), (2,), (-2,)]
    assert set(itertools.islice(small_offsets(2), 9)) == set(itertools.product((-1, 0, 1), repeat=2))
