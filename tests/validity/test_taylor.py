import mpmath
import pytest
import sympy

from kalgebra.symbolic.nodes import x
from kalgebra.symbolic.parser import parse_expression
from kalgebra.validity.claims import s
from kalgebra.validity.taylor import taylor


def profile(text):
    return parse_expression(text).xreplace({x: s})


@pytest.mark.parametrize("text", ["exp(exp(x))", "tan(x/2)*(1 - x)^(-0.3)", "acos(x)^2", "-log(2 - cosh(x))", "3^x"])
def test_coefficients_match_mpmath(text):
    with mpmath.workdps(40):
        expected = mpmath.taylor(sympy.lambdify(x, parse_expression(text), "mpmath"), 0, 7)
    assert [float(value) for value in taylor(profile(text), 8)] == pytest.approx(list(map(float, expected)), abs=1e-12)


@pytest.mark.parametrize("text", ["abs(x)", "sqrt(cosh(x) - 1)", "1/x", "log(x)", "asin(1 - x^2)", "step(x)"])
@pytest.mark.parametrize("length", [2, 6])
def test_a_function_with_no_series_gets_none(text, length):
    assert taylor(profile(text), length) is None
