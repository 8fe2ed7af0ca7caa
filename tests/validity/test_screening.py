import pytest
import sympy

import kalgebra as ka
from kalgebra.validity.claims import Claim, s, t
from kalgebra.validity.screening import is_false


@pytest.mark.parametrize(
    ("formula", "kind", "false"),
    [
        ("cos(x+y)", "cpd", True),
        ("x - y", "cpd", True),
        ("-norm(x-y)", "pd", True),
        ("-norm(x-y)", "cpd", False),
        ("exp(dot(x,y)/1e6) - 1 - dot(x,y)/1e6", "pd", False),
        ("x + y", "cpd", False),
        ("a*x*y", "pd", False),
    ],
)
def test_kernels(formula, kind, false):
    k = ka.kernel(formula)
    assert is_false(Claim(kind, k.bound, k.domain)) is false


def test_profiles():
    blank = Claim("pd", sympy.S.Zero, ka.kernel("1").domain)
    assert is_false(blank.monotone(1 / (1 + t**2)))
    assert not is_false(blank.monotone(1 / (1 + t)))
    assert is_false(blank.series(sympy.tanh(s), sympy.Interval(-1, 1)))
    assert not is_false(blank.series(sympy.tan(s), sympy.Interval(-1, 1)))
