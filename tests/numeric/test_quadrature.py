import pytest

from kalgebra.numeric.quadrature import box_rule, nodes_per_axis


def test_polynomials_are_integrated_exactly():
    nodes, weights = box_rule([(0, 2), (-1, 3)], [3, 2])
    assert nodes.shape == (6, 2)
    assert weights @ (nodes[:, 0] ** 5 * nodes[:, 1] ** 3) == pytest.approx(64 / 6 * 20)


@pytest.mark.parametrize(("total", "dim", "n"), [(1000, 3, 10), (999, 3, 9), (7, 1, 7), (100, 20, 1)])
def test_nodes_per_axis(total, dim, n):
    assert nodes_per_axis(total, dim) == n
