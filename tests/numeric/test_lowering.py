"""NumPy and the interpreter against mpmath, on formulas written out in coordinates."""

import random

import mpmath as mp
import numpy as np
import pytest
import sympy as sp

from kalgebra.numeric.evaluator import Evaluator
from kalgebra.numeric.lowering import lower
from kalgebra.numeric.patterns import is_symmetric
from kalgebra.numeric.steps import BOTH, needed
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.functions import FUNCTIONS, matern
from kalgebra.symbolic.nodes import Product, Total, d, in_coordinates, parameter, swap, x, y
from kalgebra.symbolic.parser import parse_expression

A = parameter("a")
DIM = 3


def by_mpmath(expr, X, Y):
    names = sp.symbols(f"c:{2 * DIM}", real=True)
    coordinates = [point[i] for point in (x, y) for i in range(DIM)]
    flat = in_coordinates(expr, DIM).xreplace({A: sp.Rational(3, 4), **dict(zip(coordinates, names, strict=True))})
    extra = {"step": lambda t: t >= 0, "spherical_mean": lambda nu, t: mp.hyp0f1(nu + 1, -t * t / 4)}
    function = sp.lambdify(
        names, flat.replace(matern, lambda *a: matern(*a).rewrite(sp.besselk)), [extra, "mpmath"], docstring_limit=0
    )
    with mp.workdps(30):
        return np.array([[float(function(*map(mp.mpf, (*u, *v)))) for v in Y] for u in X])


def check(expr, rng):
    X, Y = rng.uniform(-1, 1, (7, DIM)), rng.uniform(-1, 1, (19, DIM))
    evaluator = Evaluator(expr, {A: 0.75}, Domain())
    points, reference = evaluator.prepare(Y), evaluator.reference(X, Y)
    close = {"rtol": 1e-10, "atol": 1e-11 * max(1, abs(reference).max()), "err_msg": str(expr)}
    np.testing.assert_allclose(reference[:2, :2], by_mpmath(expr, X[:2], Y[:2]), **close)
    if points.program is not None:
        from kalgebra.numeric.sweeps import fill_gram

        # Called directly, since the evaluator would hand a NaN of the interpreter's to NumPy.
        gram = np.empty((7, 19))
        assert fill_gram(points.program, evaluator.prepare(X).left, points.right, gram, 0), expr
        np.testing.assert_allclose(gram, reference, **close)
    if is_symmetric(expr):
        np.testing.assert_allclose(evaluator.reference(Y, X).T, reference, **close)


def random_formula(source, depth, vector=False):
    def part():
        return random_formula(source, depth - 1, vector)

    def mirrored():
        return (u := part()) - swap(u)

    def reduction(node):
        return node(random_formula(source, depth - 1, True), source.choice([None, None, (0, 2), (2, 1)]))

    i, number = source.randrange(DIM), sp.Rational(source.randint(-5, 5) or 1, source.randint(1, 3))
    if depth <= 0:
        scalars = [
            x[i],
            y[i],
            x[i] - y[i],
            (x[i] - y[i]) ** 2,
            Total(x * y),
            Total((x - y) ** 2),
            Total(x**2),
            A,
            number,
            d,
        ]
        vectors = [x, y, x - y, x * y, (x - y) ** 2, sp.Abs(x - y), sp.Min(x, y), x * Total(x * y)]
        return source.choice(vectors if vector and source.random() < 0.8 else scalars)
    exponent = source.choice([sp.Rational(p, q) for p, q in ((1, 2), (-1, 1), (-3, 2), (3, 4), (1, 3))] + [A, -A])
    return source.choice(
        [
            lambda: part() + part(),
            lambda: number * part() + A * part() - part(),
            lambda: part() * part(),
            lambda: part() ** source.choice([2, 3]),
            lambda: (1 + part() ** 2) ** exponent,
            lambda: sp.exp(-(part() ** 2)) * sp.exp(sp.sin(part())) - 1,
            lambda: sp.log(1 + sp.Abs(part())),
            lambda: source.choice([sp.sin, sp.cos, sp.tanh, sp.atan, sp.sinc, sp.erf])(part()),
            lambda: source.choice([sp.Min, sp.Max])(part(), part(), evaluate=False),
            mirrored,
            lambda: reduction(Total),
            lambda: reduction(Product),
        ]
    )()


@pytest.mark.parametrize("seed", range(60))
def test_random_formulas(seed, rng):
    check(random_formula(random.Random(seed), 2 + seed % 2), rng)


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=lambda function: function.name)
def test_every_function_of_the_table(function, rng):
    inside = (3 + Total(x * y)) / 7
    check(function.node(*([inside] if function.arity == 1 else [sp.Rational(2, 5), inside])), rng)


@pytest.mark.parametrize("order", [1, 3, 5, 23])
def test_matern_of_half_integer_order_is_compiled(order, rng):
    expr = matern(sp.Rational(order, 2), A * sp.sqrt(Total((x - y) ** 2)))
    assert Evaluator(expr, {A: 1}, Domain()).prepare(np.ones((1, 1))).program is not None
    check(expr, rng)


@pytest.mark.parametrize(
    ("formula", "per_pair"),
    [
        ("exp(-a*norm(x-y)^2)", ["squared_distance", "multiply", "exp"]),
        ("exp(-norm(x-y)^2)*exp(-a*norm(x-y)^2)", ["squared_distance", "multiply", "exp"]),
        ("dot(sin(x), cos(y)) + exp(norm(x))", ["dot", "add"]),
        ("norm1(x-y)", ["l1_distance"]),
        ("sum(min(x,y))", ["intersection"]),
        ("(x[0]-y[0])^2/a^2 + ((x[2]-y[2])/3)^2", ["weighted_squared_distance"]),
        ("a*abs(x[0]-y[0]) + abs(x[1]-y[1])", ["weighted_l1_distance"]),
        ("a*x[0]*y[0] + x[1]^2*y[2]", ["dot"]),
    ],
)
def test_the_work_for_each_pair(formula, per_pair, rng):
    lowered = lower(expr := parse_expression(formula), Domain())
    steps = (lowered.steps[i] for i in needed(lowered.steps, [lowered.result]))
    assert [step.operation for step in steps if step.sides == BOTH] == per_pair
    check(expr, rng)
