import numpy as np
import pytest

from kalgebra.validity.refute.designs import hypercube_layers, lattice_ball, root_shells


@pytest.mark.parametrize(
    ("name", "dim", "kissing"),
    [("Z", 3, 6), ("A", 2, 6), ("D", 3, 12), ("D*", 3, 8), ("D", 4, 24), ("E", 6, 72), ("E", 7, 126), ("E", 8, 240)],
)
def test_the_first_shell_has_the_kissing_number(name, dim, kissing):
    design = lattice_ball(name, dim, False, 400)
    assert np.bincount(design.orbits)[:2].tolist() == [1, kissing]
    assert len(design.points) <= 400


def test_hypercube_layers_have_binomial_sizes():
    assert np.bincount(hypercube_layers(6, 3).orbits).tolist() == [1, 6, 15, 20]


@pytest.mark.parametrize(("dim", "roots"), [(8, 240), (10, 90)])
def test_root_shells_are_whole_root_systems(dim, roots):
    design = root_shells(dim, np.array([1, 2]))
    assert np.bincount(design.orbits).tolist() == [1, roots, roots]
    np.testing.assert_allclose((design.points**2).sum(axis=1), 2 * design.orbits**2)
