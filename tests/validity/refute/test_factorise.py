from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq

from kalgebra.symbolic.precision import working_precision
from kalgebra.validity.refute.factorise import negative_direction, negative_toeplitz_direction


def direction(matrix, centred):
    with working_precision(320):
        return negative_direction(
            [[arb(fmpq(*Fraction(t).as_integer_ratio())) for t in row] for row in matrix], centred, 256
        )


def form(matrix, c):
    return sum(a * b * Fraction(matrix[i][j]) for i, a in enumerate(c) for j, b in enumerate(c))


@pytest.mark.parametrize("centred", [False, True])
def test_it_agrees_with_eigenvalues_on_singular_and_indefinite_matrices(centred):
    generator = np.random.default_rng(0)
    for trial in range(60):
        factors = generator.integers(-2, 3, (6, 3))
        matrix = factors @ np.diag([1, 1, trial % 3 - 1]) @ factors.T
        projection = np.eye(6) - centred / 6
        c = direction(matrix.tolist(), centred)
        assert (c is not None) == (np.linalg.eigvalsh(projection @ matrix @ projection)[0] < -1e-9)
        assert c is None or (form(matrix.tolist(), c) < 0 and not (centred and sum(c)))


def test_it_sees_far_below_rounding_and_across_scales():
    matrix = [[1, 10**40], [10**40, 10**80 - 10**20]]
    assert form(matrix, direction(matrix, False)) < 0
    assert direction([[1, 10**40], [10**40, 10**80]], False) is None


@pytest.mark.parametrize("centred", [False, True])
def test_levinson_finds_where_a_toeplitz_matrix_breaks(centred):
    with working_precision(256):
        assert negative_toeplitz_direction([arb(t) for t in [100, 50] + [0] * 60], centred, 128) is None
        c = negative_toeplitz_direction([arb(t) for t in [100, 51] + [0] * 60], centred, 128)
    matrix = [[{0: 100, 1: 51}.get(abs(i - j), 0) for j in range(62)] for i in range(62)]
    assert form(matrix, c) < 0
    # The least eigenvalue is 100 − 102·cos(π/(n + 1)), which is first negative at n = 15.
    assert sum(c) == 0 if centred else len(c) == 15
