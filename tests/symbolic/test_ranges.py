import random

import numpy as np
import pytest
import sympy as sp

from kalgebra.symbolic.domains import parse_domain
from kalgebra.symbolic.nodes import parameter
from kalgebra.symbolic.parser import parse_expression as read
from kalgebra.symbolic.ranges import Span, proves, range_of

t, u = parameter("t"), parameter("u")


def on(**intervals):
    return {parameter(name): parse_domain(text).interval() for name, text in intervals.items()}


@pytest.mark.parametrize(
    ("formula", "domain", "expected"),
    [
        ("dot(x,y)", "ball(R^d)", "(-1,1)"),
        ("dot(x,y)", "sphere(R^3)", "[-1,1]"),
        ("dot(x,y)", "[0,1]^3", "[0,3]"),
        ("dot(x,y)", "(0,inf)^d", "(0,inf)"),
        ("dot(x,y)", "R^d", "R"),
        ("dot(x,x)", "sphere(R^d)", "[1,1]"),
        ("x[0]^2 + x[1]^2", "ball(R^2)", "[0,1)"),
        ("x[0]*y[0] + x[1]*y[1]", "sphere(R^2)", "[-1,1]"),
        ("norm(x-y)", "sphere(R^d)", "[0,2]"),
        ("norm(x-y)", "ball(R^3)", "[0,2)"),
        ("norm(x-y)", "[0,1]^2", "[0,sqrt(2)]"),
        ("norm(x-y)^2", "[0,1] x [0,2]", "[0,5]"),
        ("acos(dot(x,y))", "sphere(R^d)", "[0,pi]"),
        ("exp(-norm(x-y)^2)", "R^d", "(0,1]"),
        ("dot(x,y)/(norm(x)*norm(y))", "R^d", "[-1,1]"),
        ("dot(x,y)/(norm(x)*norm(y))", "(0,inf)^d", "(0,1]"),
        ("2*dot(x,y)/sqrt((1+2*dot(x,x))*(1+2*dot(y,y)))", "R^d", "(-1,1)"),
        ("(1+dot(x,y))/sqrt((2+dot(x,x))*(2+dot(y,y)))", "R^d", "(-1,1)"),
        ("x/(1+x^2)", "R", "[-1/2,1/2]"),
        ("x*(1-x)", "(0,1)", "(0,1/4]"),
        ("x*exp(-x)", "[0,inf)", "[0,1/e]"),
        ("min(x,y)/max(x,y)", "(0,inf)", "(0,1]"),
        ("cos(x)", "(0,pi)", "(-1,1)"),
        ("sin(x)", "[0,3]", "[0,1]"),
        ("log(x)", "(0,1]", "(-inf,0]"),
        ("1/x", "[-1,1]", "R"),
        ("x^3", "(-2,1]", "(-8,1]"),
        ("prod(x*y)", "[0,1]^d", "[0,1]"),
        ("sum(1+x*y)", "[0,1]^d", "[1,inf)"),
        ("same(x,y)", "labels", "[0,1]"),
    ],
)
def test_ranges_are_tight_with_the_right_ends(formula, domain, expected):
    assert range_of(read(formula), parse_domain(domain)) == Span.of(parse_domain(expected).interval())


@pytest.mark.parametrize(
    ("formula", "relation", "domain", "true"),
    [
        ("1 - dot(x,y)", ">", "ball(R^d)", True),
        ("1 - dot(x,y)", ">", "sphere(R^d)", False),
        ("1 - dot(x,y)^2", ">=", "sphere(R^d)", True),
        ("dot(x,x)*dot(y,y) - dot(x,y)^2", ">=", "R^d", True),
        ("dot(x,x)*dot(y,y) - 1.0001*dot(x,y)^2", ">=", "R^d", False),
        ("dot(x,x) + dot(y,y) - 2*dot(x,y)", ">=", "R^d", True),
        ("dot(x,x) + dot(y,y) - dot(x,y) + 1", ">", "R^d", True),
        ("dot(x,x) + dot(y,y) - dot(x,y)", ">", "R^d", False),
        ("norm(x) + norm(y) - norm(x-y)", ">=", "R^d", True),
        ("1 - dot(x,y)/sqrt((1+dot(x,x))*(2+dot(y,y)))", ">=", "R^d", True),
        ("1 + (dot(x,y)-1)/sqrt((0.5+dot(x,x))*(0.5+dot(y,y)))", ">=", "R^d", False),
        ("sum(max(x,y)) - sum(min(x,y))", ">=", "R^d", True),
        ("min(x,y) - x*y", ">=", "[0,1]", True),
        ("min(x,y) - x*y", ">=", "[0,1.0001]", False),
        ("x + y - abs(x-y)", ">=", "[0,inf)", True),
        ("x + y", "!=", "(0,inf)^d", True),
        ("x + y", "!=", "[0,inf)^d", False),
        ("x^2 - x*y + y^2", ">=", "R", True),
        ("x^4 - 3*x + 2.05", ">", "R", True),
        ("x^4 - 3*x + 2.04", ">", "R", False),
        ("(x^2 - 2)^2", ">", "R", False),
        ("2 - x^2", ">=", "[0,sqrt(2)]", True),
        ("2 - x^2", ">", "[0,sqrt(2)]", False),
        ("x^2 - sqrt(3)*x + 0.76", ">", "R", True),
        ("exp(x) - 1 - x", ">=", "R", True),
        ("exp(x) - 1 - x", ">", "R", False),
        ("exp(x) - 1 - x - x^2/2 - x^3/6", ">", "(0,inf)", True),
        ("exp(x) - 1 - x - 0.5000001*x^2", ">=", "(0,inf)", False),
        ("x - sin(x)", ">=", "[0,inf)", True),
        ("sin(x) - x*cos(x)", ">=", "[0,4.49]", True),
        ("sin(x) - x*cos(x)", ">=", "[0,4.5]", False),
        ("(x - 1)*log(x)", ">=", "(0,inf)", True),
        ("1 + x*log(x)", ">", "(0,inf)", True),
        ("0.36 + x*log(x)", ">", "(0,inf)", False),
        ("log(1+x) - x/(1+x)", ">=", "[0,inf)", True),
        ("sqrt(1+x^2) - x", ">", "R", True),
        ("1 - 2*exp(-10^12*(x-0.123)^2)", ">=", "[0,1]", False),
        ("x + 10^-30", ">=", "[-2*10^-30,1]", False),
        ("sign(x)^2", ">", "R", False),
        ("step(x) + step(-x) - 1", ">=", "R", True),
        ("1 - step(x) - step(-x)", ">=", "R", False),
        ("1/x + 1", ">=", "[-2,2]", False),
        ("tan(x) + 0.001", ">=", "[0,3.141]", False),
        ("2 - x^1.000000001", ">", "[0,1.9]", True),
    ],
)
def test_true_signs_are_proved_and_false_ones_are_not(formula, relation, domain, true):
    assert proves(read(formula), relation, parse_domain(domain)) == true


def test_parameters_keep_to_their_intervals():
    assert proves(read("1 - t*dot(x,y)"), ">", parse_domain("sphere(R^d)"), on(t="[0,1)"))
    assert not proves(read("1 - t*dot(x,y)"), ">", parse_domain("sphere(R^d)"), on(t="[0,1]"))
    assert not proves(t, ">=")
    assert proves(t**u, ">=", known=on(t="[0,inf)", u="(0,2]"))
    assert not proves(t**u, ">", known=on(t="[0,inf)", u="(0,2]"))
    assert range_of(t - u, known={t: sp.Interval.open(0, 1), u: sp.Interval(0, 1)}) == Span(-1, 1, True, True)


def test_the_dimension_follows_the_domain():
    assert proves(read("d - 3"), ">=", parse_domain("R^3"))
    assert not proves(read("d - 3"), ">=", parse_domain("R^d"))


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice([t, t, u, sp.Rational(rng.randint(-4, 4), 2), sp.sqrt(2)])
    a, b = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    unary = rng.choice([sp.exp, sp.sin, sp.cos, sp.Abs, sp.tanh, sp.atan, sp.cosh, sp.sign])
    builders = [
        *(lambda: a + b, lambda: a - b, lambda: a * b, lambda: a**2 - b, lambda: a / (1 + b**2), lambda: unary(a)),
        *(lambda: sp.Min(a, b), lambda: sp.Max(a, b), lambda: sp.sqrt(1 + a**2), lambda: sp.log(1 + abs(a)) - b),
    ]
    return rng.choice(builders)()


def check_against_a_grid(seed):
    rng = random.Random(seed)
    formula = random_formula(rng, 3)
    spans = {s: rng.choice([Span(0, 1), Span(-1, 2), Span(0), Span(), Span(-3, -1)]) for s in (t, u)}
    grids = np.meshgrid(*(np.linspace(float(max(s.low, -4)), float(min(s.high, 4)), 33) for s in spans.values()))
    with np.errstate(all="ignore"):
        values = np.broadcast_to(sp.lambdify((t, u), formula, "numpy")(*grids), grids[0].shape).astype(float)
    values = values[np.abs(values) < 1e6]
    span = range_of(formula, known=spans)
    if values.size:
        assert float(span.low) - 1e-7 <= values.min() and values.max() <= float(span.high) + 1e-7, (formula, spans)
        just_too_high = sp.Rational(values.min()) + sp.Rational(1, 10**6)
        assert not proves(formula - just_too_high, ">=", known=spans), (formula, spans)


@pytest.mark.parametrize("seed", range(60))
def test_random_formulas_stay_within_their_ranges(seed):
    check_against_a_grid(seed)


@pytest.mark.parametrize(
    ("formula", "domain", "inside"),
    [("Gamma(x) - x", "[1,10^9]", 0), ("2^x - x", "[0,10^12]", 1), ("(x + y)^0.999999999 - x", "[0,6]", 0)],
)
def test_ends_too_large_to_write_out_are_rounded(formula, domain, inside):
    assert Span.of(inside) <= range_of(read(formula), parse_domain(domain))
