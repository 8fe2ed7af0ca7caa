import numpy as np
import pytest
import sympy as sp

from kalgebra.symbolic.congruence import squares, tidy
from kalgebra.symbolic.monomials import Budget, TooLarge

a, b = sp.symbols("a b", real=True)


def factorised(matrix, budget=1e7, **options):
    matrix = sp.Matrix(matrix)
    rows = {i: {j: value for j, value in enumerate(matrix.row(i)) if value != 0} for i in range(matrix.rows)}
    found = squares({i: row for i, row in rows.items() if row}, Budget(budget), **options)
    columns = [sp.Matrix([column.get(i, 0) for i in range(matrix.rows)]) for _, column in found]
    total = sum((pivot * c * c.T for (pivot, _), c in zip(found, columns, strict=True)), sp.zeros(matrix.rows))
    assert (total - matrix).applyfunc(sp.simplify).is_zero_matrix
    return [pivot for pivot, _ in found]


@pytest.mark.parametrize("seed", range(40))
def test_inertia_matches_the_eigenvalues(seed):
    rng = np.random.default_rng(seed)
    factor = rng.integers(-1, 2, (6, rng.integers(1, 7)))
    matrix = factor * rng.choice([1, 1, -1], factor.shape[1]) @ factor.T
    if seed % 3 == 0:
        np.fill_diagonal(matrix, 0)
    pivots, values = factorised(matrix), np.linalg.eigvalsh(matrix)
    assert sum(bool(p > 0) for p in pivots) == (values > 1e-9).sum()
    assert sum(bool(p < 0) for p in pivots) == (values < -1e-9).sum()


def test_a_zero_pivot_in_a_nonzero_row_is_indefinite():
    assert sorted(factorised([[0, 1], [1, 5]])) == [sp.Rational(-1, 5), 5]
    assert sorted(factorised([[0, 2], [2, 0]])) == [-1, 1]


def test_algebraic_and_trigonometric_pivots_vanish_exactly():
    for vector in ([1 + sp.sqrt(2), sp.sqrt(3), 1], [sp.cos(1), sp.sin(1), sp.pi], [1, sp.cbrt(2), sp.cbrt(4)]):
        assert len(factorised((sp.Matrix(vector) * sp.Matrix(vector).T).expand())) == 1
    assert tidy(sp.sqrt(3 + 2 * sp.sqrt(2)) - 1 - sp.sqrt(2)) == 0
    assert tidy(sp.sqrt(2 + sp.Rational(1, 10**80)) - sp.sqrt(2)) != 0


def test_parameters_give_pivots_that_are_conditions():
    assert factorised([[1, b], [b, a]]) == [1, a - b**2]


def test_the_chosen_row_goes_last():
    assert factorised([[1, 2], [2, 2]], last=0) == [2, -1]


def test_work_is_bounded():
    with pytest.raises(TooLarge):
        factorised(np.eye(20, dtype=int) + 1, budget=10)
