import itertools
from fractions import Fraction

import pytest

import kalgebra as ka
from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.refute.certify import ball_kernel

SYMMETRIES = [
    ("exp(-norm(x-y))", True, True),
    ("exp(-norm1(x-y))", True, False),
    ("cos(x[0] - y[0] + 2*x[1] - 2*y[1] + 1)", True, False),
    ("sin(x[0] - y[0])", True, False),
    ("dot(x,y)/(1 + norm(x))", False, True),
    ("norm(x - 2*y)", False, True),
    ("norm(x - y + 1)", True, False),
    ("sum((x-y)^2 + (x-y))", True, False),
    ("sum(x^2*y^2)", False, False),
    ("x[0] - y[1]", False, False),
    ("sum(x - y[0])", False, False),
    ("prod((x-y)^2)", True, False),
    ("sum(x[0]*x*y)", False, False),
]


@pytest.mark.parametrize(("formula", "stationary", "isotropic"), SYMMETRIES)
def test_pairs_are_merged_only_under_a_true_symmetry(formula, stationary, isotropic):
    kernel = ball_kernel(ka.kernel(formula, "R^2"))
    assert (kernel.stationary, kernel.isotropic) == (stationary, isotropic)
    points = [(Fraction(a, 2), Fraction(b, 3)) for a, b in itertools.product((-2, 0, 2, 3), (-3, 0, 3))]
    coefficients = [Fraction(i * i % 7 - 3, 1 + i % 2) for i in range(len(points))]
    with working_precision(128):
        weighted = list(zip(coefficients, points, strict=True))
        plain = sum(kernel.value(p, q) * int(4 * a * b) for a, p in weighted for b, q in weighted) / 4
        assert abs(kernel.total(points, kernel.terms(points, coefficients)) - plain) < 1e-30
        gram = kernel.gram(points)
        assert all(gram[i][j].overlaps(kernel.value(points[i], points[j])) for i in range(12) for j in range(i + 1))


def test_a_lattice_needs_few_evaluations():
    points = [(Fraction(i), Fraction(j)) for i in range(10) for j in range(10)]
    distances = {i * i + j * j for i in range(10) for j in range(10)}
    assert len(ball_kernel(ka.exponential()).terms(points, [1] * 100)) == len(distances)


def test_a_point_with_no_weight_must_still_be_defined():
    kernel, points = ball_kernel(ka.kernel("-1/(x*y)", "R")), [(Fraction(1),), (Fraction(0),)]
    with working_precision(64):
        assert not kernel.total(points, kernel.terms(points, [1, 0])).is_finite()
