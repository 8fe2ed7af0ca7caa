import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

import kalgebra as ka
from kalgebra.testing import kernel_trees, point_sets

QUICK = settings(max_examples=25, database=None, deadline=None, derandomize=True)
UNSHRUNK = settings(QUICK, phases=[Phase.generate])
X = np.random.default_rng(0).normal(size=(20, 2))


@pytest.mark.parametrize(
    ("domain", "inside"),
    [
        ("(0,inf)^2", lambda P: P > 0),
        ("(-3,-2)", lambda P: (P > -3) & (P < -2)),
        ("R x [0,1]", lambda P: (P[:, 1] >= 0) & (P[:, 1] <= 1)),
        ("ball(R^d)", lambda P: np.linalg.norm(P, axis=1) < 1),
        ("sphere(R^3)", lambda P: np.isclose(np.linalg.norm(P, axis=1), 1)),
    ],
)
@QUICK
@given(st.data())
def test_points_lie_in_the_domain(domain, inside, data):
    points = data.draw(point_sets(domain=domain, max_points=10))
    assert inside(points).all()
    assert 1 <= len(np.unique(points, axis=0)) == len(points) <= 10


@QUICK
@given(kernel_trees(2))
def test_pd_trees(k):
    assert ka.check_gram(k.lambdify()(X)).is_pd


@QUICK
@given(kernel_trees(valid="cpd"))
def test_cpd_trees(k):
    assert ka.check_gram(k.lambdify()(X)).is_cpd


def test_other_trees_can_be_invalid():
    k = find(kernel_trees(valid="any"), lambda k: not ka.check_gram(k.lambdify()(X)).is_cpd, settings=UNSHRUNK)
    assert np.linalg.eigvalsh(k(X))[0] < 0
