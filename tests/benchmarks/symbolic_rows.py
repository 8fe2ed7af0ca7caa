"""Feature maps, and the command line."""

import subprocess
import sys
from functools import partial

import numpy as np
import sympy
from data import normal
from measure import close, compare, duration, first_call, print_row, timed, verdict
from sklearn.preprocessing import PolynomialFeatures

FORMULA, DIMENSION, DEGREE = "(1 + dot(x,y))^6", 10, 6
TEXTBOOK = ("exp(-norm(x-y)^2)", "(1 + dot(x,y))^3", "1/(1 + norm(x-y)^2)")


def derived_by_kalgebra():
    import kalgebra as ka

    return ka.feature_map(ka.kernel(FORMULA, domain=f"R^{DIMENSION}")).expr


def derived_by_sympy():
    x, y = sympy.symbols(f"x:{DIMENSION}"), sympy.symbols(f"y:{DIMENSION}")
    kernel = sympy.expand((1 + sum(a * b for a, b in zip(x, y, strict=True))) ** DEGREE)
    terms = sympy.Poly(kernel, *x, *y).terms()
    return [sympy.sqrt(c) * sympy.Mul(*map(sympy.Pow, x, powers[:DIMENSION])) for powers, c in terms]


def same_weights(ours, theirs):
    def weights(features):
        return sorted(float(sympy.Mul(*(f for f in sympy.Mul.make_args(e) if f.is_number))) for e in features)

    close(weights(ours), weights(theirs))


def same_monomials(ours, theirs):
    # The columns differ by their order and by a weight each, which a ratio of two rows cancels.
    np.testing.assert_allclose(np.sort(ours[1:20] / ours[0]), np.sort(theirs[1:20] / theirs[0]), rtol=1e-9)


def features():
    import kalgebra as ka

    work, peers = "feature map of (1 + x·y)⁶ in R¹⁰, with `.expr`", {"SymPy": partial(first_call, derived_by_sympy)}
    compare(work, partial(first_call, derived_by_kalgebra), peers, same_weights, must=10, aim=50, cold=peers)
    X, phi = normal(10_000, DIMENSION), ka.feature_map(ka.kernel(FORMULA, domain=f"R^{DIMENSION}"))
    peers = {"`PolynomialFeatures`": partial(PolynomialFeatures(DEGREE).fit_transform, X)}
    compare("that map on 10⁴ rows", partial(phi, X), peers, same_monomials, must=2, aim=4)


def check():
    def python(*arguments):
        # `kalgebra check` exits 0 only if it has proved the kernel.
        return timed(partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True))

    for formula in TEXTBOOK:
        # Taking turns exposes both to the same noise.
        turns = [(python("-m", "kalgebra", "check", formula), python("-c", "import sympy")) for _ in range(5)]
        ours, theirs = np.min(turns, axis=0)
        goals = (f"at most {goal}× {verdict(ours <= goal * theirs)}" for goal in (2.5, 1.5))
        work, peer = f"`kalgebra check` of `{formula}`, whole process", f"`import sympy` {duration(theirs)}"
        print_row(work, duration(ours), peer, f"{ours / theirs:.1f}× as long", *goals, "", "")
