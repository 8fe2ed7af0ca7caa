import numpy as np
import pytest

import kalgebra as ka

GRID = np.linspace(0, 1, 41)


@pytest.mark.parametrize(("formula", "shift"), [("min(x,y)", 0.5), ("min(x,y) - x*y", 0)])
def test_brownian_motion_and_the_bridge(formula, shift):
    phi = ka.mercer_features(ka.kernel(formula, "[0,1]"), rank=15)
    frequencies = (np.arange(1, 16) - shift) * np.pi
    np.testing.assert_allclose(phi.eigenvalues, frequencies**-2, rtol=1e-9)
    np.testing.assert_allclose(phi.eigenfunctions(GRID), np.sqrt(2) * np.sin(np.outer(GRID, frequencies)), atol=1e-7)
    assert phi.eigenvalue_errors.max() < 1e-10


def test_the_brownian_sheet():
    phi = ka.mercer_features(ka.kernel("prod(min(x,y))", "[0,1]^2"), rank=4, nodes=20)
    line = (np.array([0.5, 1.5, 2.5]) * np.pi) ** -2
    exact = np.sort(np.outer(line, line).ravel())[::-1][:4]
    np.testing.assert_allclose(phi.eigenvalues, exact, rtol=0.05)
    assert (abs(phi.eigenvalues - exact) < phi.eigenvalue_errors).all()


@pytest.mark.parametrize("box", [[(-1, 2)], [(-1, 1), (0, 0.5)]])
def test_features_reproduce_a_smooth_kernel(box):
    k = ka.gaussian(gamma=0.5)
    phi = ka.mercer_features(k, rank=50, box=box, nodes=60 if len(box) == 1 else 14)
    X = np.random.default_rng(0).uniform(*np.transpose(box), (30, len(box)))
    np.testing.assert_allclose(phi.gram(X), k(X), atol=1e-7)
    assert phi.eigenvalues.sum() == pytest.approx(phi.trace)
    with pytest.raises(ka.DomainError, match="inside the box"):
        phi(X + 5)


def test_finite_rank_gives_fewer_features():
    assert ka.mercer_features(ka.kernel("(1 + x*y)^2", "[-1,1]"), rank=10).dim == 3


def test_refusals():
    with pytest.raises(ka.DomainError, match="box"):
        ka.mercer_features(ka.gaussian(domain="R"))
    with pytest.raises(ka.InvalidKernelError):
        ka.mercer_features(ka.kernel("-abs(x-y)", "[0,1]"))
    with pytest.raises(ka.LimitError, match="low_rank_features"):
        ka.mercer_features(ka.gaussian(domain="[0,1]^12"))
