"""Past a limit of formulas, domains and constructions, input is refused. Just below, it works."""

import json
import math
import pickle

import numpy as np
import pytest

import kalgebra as ka
from kalgebra import limits


def nested(form, levels):
    text = "dot(x,y)"
    for _ in range(levels):
        text = form.replace("@", text)
    return text


def repeated(operation, times):
    k = ka.kernel("dot(x,y)")
    for _ in range(times):
        k = operation(k)
    return k.expr


def stored(leaves):
    tree = {"op": "sum", "of": [{"op": "formula", "formula": f"{i}*x*y"} for i in range(leaves)]}
    return json.dumps({"format": 1, "domain": "R", "parameters": [], "tree": tree})


PAST = {
    "a tower of powers": lambda: ka.kernel("x^" * 42 + "y"),
    "a shorthand that doubles": lambda: ka.kernel(nested("cot(@)", 30)),
    "a wide minimum": lambda: ka.kernel(f"min({','.join(f'x[{i}]' for i in range(33))})"),
    "denominators that multiply": lambda: ka.kernel("+".join(f"1/{10**300 + i}" for i in range(5))),
    "a root too near to 1": lambda: ka.kernel("abs(10^1e-999 - 1)"),
    "a Bessel constant": lambda: ka.kernel("abs(besselk(400,400))"),
    "a nearly whole order": lambda: ka.kernel("max(matern(1e-999,0.5),1)"),
    "many long slices": lambda: ka.kernel("norm(x[0:999999])*norm(y[0:999999])"),
    "slices that must be written out": lambda: ka.kernel("dot(x[0:99999],y[1:100000])"),
    "many wide parts": lambda: ka.kernel("1", "&".join(["[0,1]^999999 x R"] * 100)),
    "maps that double": lambda: repeated(lambda k: k.compose("x+sin(x)"), 30),
    "maps that deepen": lambda: repeated(lambda k: k.compose("sin(" * 30 + "x" + ")" * 30), 10),
    "maps that raise": lambda: repeated(lambda k: k.compose("(2*x)^1000"), 5),
    "repeated squaring": lambda: repeated(lambda k: k * k + 1, 30),
    "a far centre": lambda: ka.kernel("(x^9999+y^9999)^9999").centered(10**900),
    "a stored sum": lambda: ka.from_json(stored(limits.CONSTRUCTION_NODES)),
    "text that could not be read back": lambda: ka.kernel(nested("1/2/sin(@)", 30)).to_json(),
}


@pytest.mark.parametrize("case", PAST)
def test_past_a_limit(case):
    with pytest.raises(ka.LimitError):
        PAST[case]()


@pytest.mark.parametrize(
    ("form", "function"), [("exp(-@)", lambda t: math.exp(-t)), ("sqrt(1+@)", lambda t: (1 + t) ** 0.5)]
)
def test_the_deepest_nesting_works(form, function):
    levels = limits.FORMULA_NESTING - 1
    k, expected = ka.kernel(nested(form, levels)), 0.25
    for _ in range(levels):
        expected = function(expected)
    assert ka.kernel(str(k)) == ka.from_json(k.to_json()) == pickle.loads(pickle.dumps(k)) == k
    assert k([0.5])[0, 0] == pytest.approx(expected)


def test_a_wide_domain_with_several_intervals():
    k = ka.kernel("dot(x,y)", "[0,1]^50000 x [-2,0]^50000")
    assert str(k.domain.interval()) == "[-2,1]"
    assert ka.from_json(k.to_json()) == k


@pytest.mark.parametrize("text", ["a^b*x*y", "exp(b*log(a))*x*y", "(a*x*y)^b", "(1/a)^-b*x*y"])
def test_a_power_with_a_long_exponent_is_exact_and_quick(text):
    k = ka.kernel(text, "(0,inf)", a=12, b=0.723456789)
    np.testing.assert_allclose(ka.kernel(k.bound, "(0,inf)")([1.0]), 12**0.723456789)
