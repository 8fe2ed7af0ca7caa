import numpy as np
import pytest

import kalgebra as ka


def test_brownian_motion_against_its_closed_forms():
    evidence = ka.check_mercer(ka.kernel("min(x,y)", "[0,1]"))
    assert evidence.consistent
    assert evidence.integral(lambda X: 1) == pytest.approx(1 / 3, rel=1e-4)
    assert evidence.operator.eigenvalues[-1] == pytest.approx(4 / np.pi**2, rel=1e-4)
    assert "not a proof" in str(evidence)


def test_the_worst_function_of_a_kernel_with_one_negative_direction():
    evidence = ka.check_mercer("1 - x*y", box=(-1, 1), nodes=20)
    assert not evidence.consistent
    assert evidence.minimum == pytest.approx(-2 / 3)
    np.testing.assert_allclose(evidence.worst_function, -np.sqrt(1.5) * evidence.nodes[:, 0])


def test_the_triangle_passes_on_the_line_and_fails_in_the_plane():
    assert ka.check_mercer("max(0, 1 - norm(x-y))", [(0, 6)]).consistent
    assert not ka.check_mercer("max(0, 1 - norm(x-y))", [(0, 6), (0, 6)]).consistent


def test_rounding_and_asymmetry():
    assert ka.check_mercer(ka.gaussian(domain="[0,1]^2")).consistent
    assert "not symmetric" in str(ka.check_mercer("x - y", (0, 1), nodes=10))


@pytest.mark.parametrize(
    ("domain", "options", "error"),
    [
        ("R^2", {}, ka.DomainError),
        ("ball(R^2)", {}, ka.DomainError),
        ("ball(R^2)", {"box": (0, 1)}, ka.DomainError),
        ("[0,1]", {"box": (0, 2)}, ka.DomainError),
        ("R", {"box": (1, 0)}, ka.DomainError),
        ("R^2", {"box": [(0, 1)]}, ka.DomainError),
        ("[0,1]^30", {}, ka.LimitError),
        ("[0,1]", {"nodes": 10**6}, ka.LimitError),
        ("[0,1]", {"nodes": 2.5}, ka.ParameterError),
    ],
)
def test_bad_input(domain, options, error):
    with pytest.raises(error):
        ka.check_mercer(ka.gaussian(domain=domain), **options)


def test_a_jump_on_the_diagonal_is_blamed_on_the_grid_only():
    # The true integral is (∫f)², since the diagonal has no area.
    assert "fails on this grid" in str(ka.check_mercer("1 - 2*same(x,y)", box=(0, 1), nodes=20))
    assert "holds on this grid" in str(ka.check_mercer("1 + x*y", box=(0, 1), nodes=20))
