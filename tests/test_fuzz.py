"""Generated and mutated input for the four readers: formulas, domains, stored kernels and certificates.

pytest runs a few hundred seeded inputs. For a long run: `python tests/test_fuzz.py formula MINUTES [FIRST_SEED]`.
"""

import copy
import json
import pickle
import random
import re
import sys
import time
import traceback
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import kalgebra as ka
from kalgebra.errors import KalgebraError
from kalgebra.symbolic.domains import parse_domain
from kalgebra.symbolic.spellings import FUNCTION_NAMES, SIGNS
from kalgebra.validity.budget import within

X, Y = np.array([0.3, 0.8, 0.45]), np.array([0.7, 0.2, 0.55])
# Each spelling comes with its value at (X, Y), computed without the library.
ATOMS = {
    "x[0]": X[0], "y[1]": Y[1], "dot(x,y)": X @ Y, "<x,y>": X @ Y, "(x^T y)": X @ Y, "d": 3, "e": np.e,
    "norm(x-y)": np.linalg.norm(X - Y), "‖x‖": np.linalg.norm(X), "norm1(x[0,2]-y[0,2])": 0.5, "pi": np.pi, "a": 0.75,
    "prod(1+x*y)": np.prod(1 + X * Y), "sum(min(x,y))": 0.95, "sum(x/y)": sum(X / Y), "same(x,y)": 0, "γ": 2, "0": 0,
    "1": 1, "2": 2, "3": 3, "0.5": 0.5, "1e-3": 1e-3, "(-1)": -1, "(1/3)": 1 / 3, "dot(x[0:2],y[1:3])": X[:2] @ Y[1:],
}  # fmt: skip
ELEMENTARY = ["exp", "log", "sqrt", "sin", "cos", "tan", "tanh", "cosh", "sinh", "log1p", "log2"]
FORMS = {
    "({}+{})": np.add, "({} − {})": np.subtract, "({}*{})": np.multiply, "({}/{})": np.divide, "({}^{})": np.power,
    r"(\frac{{{}}}{{{}}})": np.divide, "min({},{})": np.minimum, r"\max({},{})": np.maximum, "(-{})": np.negative,
    "(-{}^2)": lambda t: -(t**2), "({}²)": np.square, "({}**-1)": np.reciprocal, "(√{})": np.sqrt, "abs({})": abs,
    "(({})₊)": lambda t: max(t, 0), "(2*{}*{})": lambda a, b: 2 * a * b, "({}/2/{})": lambda a, b: a / 2 / b,
    "sinc({})": lambda t: np.sinc(t / np.pi), "np.sinc({})": np.sinc, "sum({}*x)": lambda t: t * sum(X),
    **{f"{name}({{}})": getattr(np, name) for name in ELEMENTARY},
    **{f"a{name}({{}})": getattr(np, f"arc{name}") for name in ["sin", "cos", "tan", "sinh", "tanh"]},
}  # fmt: skip
NUMBERS = ["0", "1", "2", "3", "-1", "0.5", "2.1", "4", "1/3", "9999", "1e999", "1e-999", "400", "10^30", "a", "pi"]
PIECES = [
    *SIGNS, *FUNCTION_NAMES, *ATOMS, *NUMBERS, *"xyxy()()_'²₀ᵀ½₊.:$ \n\0٣\ud800", " where a = ", "^T", "[0:2]",
    "np.", r"\left", r"\mathbf{x}", "_i", "[[1,2]]", "__import__('os')", "lambda x, y:", ".T", "ord=", "inf",
    "K(s,t) = ", "k(x_i, x_j)=", "k()=", "s", r"\sum_i", "[i]", ".sum()", "^2_1", "t(", "# ", r"{\displaystyle", "⁽",
]  # fmt: skip
FACTORS = ["R", "ℝ²", "R^3", "R^d", "ball(R^2)", "ball(R^d)", "sphere(R^3)", "sphere(R)", "labels", "strings", "graphs"]
DOMAIN_PIECES = [*FACTORS, *NUMBERS, *"[](),&x^d;²{}", " on [0, 2]", ", d >= 3", ' named ["a", "b"]', "sets(R^2)"]
JUNK = [None, True, 0, -1, 1.5, 10**30, float("nan"), "", "x", "R^2", [], {}, [[]], [0, 0], ["1"], {"op": "sum"}]
CERTIFIED = {
    "R^d": ["exp(-norm(x-y)^2)", "-norm(x-y)^1.5", "(1+dot(x,y))^3", "-norm(x-y)^3", "1/(1+norm(x-y)^2)^2",
            "-log(1+norm(x-y)^2)", "exp(-a*norm(x-y)^2)", "-norm(x-y)^a", "tanh(dot(x,y)+1)", "exp(-2*norm1(x-y))"],
    "R": ["cos(x-y)", "min(x,y)", "x-2*y", "max(0,1-abs(x-y))", "sinc(x-y)", "exp(-2*sin(x-y)^2)", "2*x*y+3*x^2*y^2"],
    "R^3": ["max(0,1-norm(x-y))^2", "(1+2*norm(x-y))*exp(-2*norm(x-y))", "x[0]*y[0]+2*x[1]*y[1]"],
    "(0,inf)": ["min(x,y)", "1/(x+y)", "2*x*y/(x+y)", "max(x,y)", "sqrt(x*y)"],
    "[0,1]": ["min(x,y)-x*y", "1-max(x,y)"], "ball(R^2)": ["1/(1-dot(x,y))"], "sphere(R^3)": ["-acos(dot(x,y))"],
    "labels": ["same(x,y)", "1-2*same(x,y)"], "strings": ["spectrum(x,y,2)"],
}  # fmt: skip


def formula(rng, depth):
    """Text and its value, which is NaN if any part is undefined."""
    if depth == 0 or rng.random() < 0.2:
        text = rng.choice(list(ATOMS))
        return text, np.float64(ATOMS[text])
    form = rng.choice(list(FORMS)[: rng.choice([8, 100])])
    texts, values = zip(*(formula(rng, depth - 1) for _ in range(form.count("{}"))), strict=True)
    with np.errstate(all="ignore"):
        value = np.float64(FORMS[form](*values))
    # Near 0 or ±1, rounding alone can put an argument on the wrong side of a branch point.
    tame = all(abs(v) < 1e3 and not 0 < min(abs(v), abs(abs(v) - 1)) < 1e-6 for v in values)
    return form.format(*texts), value if tame else np.nan


def mutated(rng, text, pieces):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randint(0, len(text))
        end = start + rng.choice([0, 0, 1, 1, 3, 9])
        if rng.random() < 0.3 and (words := list(re.finditer(r"[\w.]+", text))):
            start, end = rng.choice(words).span()
        middle = rng.choices([rng.choice(pieces), "", text[start:end] * rng.choice([2, 30])], [6, 2, 1])[0]
        text = text[:start] + middle + text[end:]
    return text


def any_formula(rng):
    if rng.random() < 0.3:
        name, count = rng.choice(list(FUNCTION_NAMES)), rng.choice([1, 1, 2, 2, 3])
        args = (rng.choice([*NUMBERS, "x", "y", "x-y", formula(rng, 2)[0]]) for _ in range(count))
        return rng.choice(["{}", "x*y*{}", "{}^9999", "abs({})", "max({},1)"]).format(f"{name}({','.join(args)})")
    return mutated(rng, formula(rng, 3)[0], PIECES)


def any_domain(rng):
    def end():
        return rng.choice([*NUMBERS, "inf", "-inf", "2*pi", "sqrt(2)", "log(6)-log(2)", "log(3)", formula(rng, 1)[0]])

    def factor():
        box = f"{rng.choice('[(')}{end()},{end()}{rng.choice('])')}" + rng.choice(["", "", "^2", "^d", "^5000"])
        return rng.choice([box, rng.choice(FACTORS)])

    def part():
        return " x ".join(factor() for _ in range(rng.choice([1, 1, 2, 3]))) + rng.choice(["", "", "", " on [0, 2]"])

    text = " & ".join(part() for _ in range(rng.choice([1, 1, 2])))
    return mutated(rng, text, DOMAIN_PIECES) if rng.random() < 0.4 else text


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def mutated_document(rng, text, donor):
    document = json.loads(text)
    for _ in range(rng.choice([1, 1, 2])):
        parent, key = rng.choice(list(places(document)))
        old, action = parent[key], rng.random()
        alike = [p[k] for p, k in places(json.loads(donor)) if k == key]
        if action < 0.4 and alike:
            parent[key] = rng.choice(alike)
        elif action < 0.75 and isinstance(old, str):
            fresh = any_domain(rng) if key in ("domain", "range") else any_formula(rng)
            parent[key] = rng.choice([fresh, rng.choice(NUMBERS), mutated(rng, old, PIECES)])
        elif action < 0.75 and isinstance(old, list):
            parent[key] = rng.choice([old * 2, old[::-1], old[1:]])
        elif action < 0.85:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(rng.choice(JUNK))
    return json.dumps(document)


def any_kernel(rng, depth):
    if depth == 0:
        return ka.kernel(rng.choice([*CERTIFIED["R^d"], "sqrt(dot(x,y))^2", "a*dot(x,y) where a = 2"]))
    k = any_kernel(rng, depth - 1)
    return rng.choice([
        lambda: k + any_kernel(rng, depth - 1), lambda: k * k, lambda: k**2, lambda: ka.exp(k), lambda: k.on([0, 2]),
        k.normalized, k.centered, lambda: k.centered([1, 2]), lambda: k.compose("log(x)"), lambda: k + ka.gaussian(2),
        lambda: k.compose(["x[0]", "x[1]^2"]), lambda: ka.direct_sum(k, k, sizes=(3, 3)), lambda: k.on(["u", "v"]),
        lambda: k * ka.conformal("exp(x[0])"), lambda: ka.tensor_product(k, ka.kernel("same(x,y)"), sizes=(3, 1)),
    ])()  # fmt: skip


@cache
def certificate(text, domain):
    return ka.check(ka.kernel(text, domain), budget=0.05).to_json()


def any_certificate(rng):
    domain = rng.choice(list(CERTIFIED))
    return certificate(rng.choice(CERTIFIED[domain]), domain)


def forged(rng):
    """Often the same change throughout, so that each step's claim still agrees with the formula and the domain."""
    text, action = any_certificate(rng), rng.random()
    stated = json.loads(text)
    if action < 0.15:
        return text.replace(stated["domain"], rng.choice([*CERTIFIED, "[-1,1]", "R^2", "R^9", "[0,2]", "ball(R^d)"]))
    if action < 0.5:
        old = rng.choice(re.findall(r"[\^*+(,/-]\d[\d.]*|[a-z]{3,}\d?\(|[-+] ?[a-z]+", stated["formula"]) or ["*y"])
        functions = [f"{name}(" for name in (*ELEMENTARY, "min", "max", "norm", "norm1", "abs")]
        signs = [old.replace("-", "+"), old.replace("+", "-"), old[1:]]
        new = old[0] + rng.choice(NUMBERS) if old[-1].isdigit() else rng.choice(functions if old[-1] == "(" else signs)
        return text.replace(old, new)
    if action < 0.55:
        return mutated(rng, text, [*'{}[]",:\\', *NUMBERS])
    return mutated_document(rng, text, any_certificate(rng))


def assert_survives(k):
    """Printing and storing lose nothing."""
    assert k.to_unicode() and k._repr_latex_()
    try:
        copies = [ka.from_json(k.to_json()), pickle.loads(pickle.dumps(k))]
        retyped = ka.kernel(str(k), k.domain)
    except KalgebraError as error:
        raise AssertionError(f"{k!r} cannot be read back: {error}") from error
    assert copies == [k, k], f"{k!r} is stored as {copies}"
    assert retyped.expr == k.expr, f"{k!r} reads back as {retyped!r}"


def try_formula(rng, note):
    if rng.random() < 0.6:
        assert_survives(ka.kernel(note(any_formula(rng))))
        return
    text, value = formula(rng, 3)
    k = ka.kernel(note(f"{text} + 0*dot(x,y)"), "(0,1)^3")
    assert_survives(k)
    k = k.subs({name: ATOMS["a" if name == "a" else "γ"] for name in k.params})
    if abs(value) < 1e6:
        found = k.lambdify()([X], [Y])[0, 0]
        assert found == pytest.approx(value, rel=1e-6, abs=1e-6), f"{k} gives {found}, not {value}"


def try_domain(rng, note):
    domain = parse_domain(note(any_domain(rng)))
    try:
        assert parse_domain(str(domain)) == domain == pickle.loads(pickle.dumps(domain)), f"printed as {domain}"
    except KalgebraError as error:
        raise AssertionError(f"{domain} cannot be read back: {error}") from error
    assert domain <= domain and domain.interval()
    domain.contains([1] * domain.min_dim)
    assert_survives(ka.kernel("1", domain))


def try_stored(rng, note):
    text, donor = (any_kernel(rng, rng.randint(0, 2)).to_json() for _ in range(2))
    assert_survives(ka.from_json(note(text)))
    for _ in range(8):
        changed = mutated_document(rng, text, donor) if rng.random() < 0.9 else mutated(rng, text, [*'{}[]",:\\'])
        try:
            k = ka.from_json(note(changed))
        except KalgebraError:
            continue
        assert_survives(k)


def try_certificate(rng, note):
    text = note(forged(rng))
    assert ka.verify(text) is True
    stated = json.loads(text)
    k = ka.kernel(stated["formula"], stated["domain"])
    if len(k.values) < len(k.params):
        return
    searched = json.loads(certificate(stated["formula"], stated["domain"]))
    for claim in ("pd", "cpd"):
        assert {stated[claim]["status"], searched[claim]["status"]} != {"proved", "refuted"}, f"forged {claim}"
    if stated["cpd"]["status"] == "proved" and k.domain.is_numeric and "sphere" not in stated["domain"]:
        # A second opinion that shares nothing with the prover: the eigenvalues of a Gram matrix.
        dim = k.domain.dim or 4
        points = np.random.default_rng(0).integers(-40, 41, size=(400, dim)) / rng.choice([16, 64])
        points = [p for p in points if k.domain.contains([*map(Fraction, p)])][:25]
        gram, centring = k.lambdify()(points), np.eye(len(points)) - (stated["verdict"] != "pd") / len(points)
        assert np.linalg.eigvalsh(centring @ gram @ centring)[0] >= -1e-9 * abs(gram).max(), "a forged proof"


TARGETS = {"formula": try_formula, "domain": try_domain, "from_json": try_stored, "verify": try_certificate}


def attempt(target, seed, inputs):
    """Whether the input was accepted. Anything but a clear refusal is raised."""
    try:
        TARGETS[target](random.Random(seed), lambda text: inputs.append(text) or text)
    except KalgebraError as error:
        assert str(error)
        return False
    return True


@pytest.mark.parametrize(("target", "count"), [("formula", 200), ("domain", 200), ("from_json", 15), ("verify", 40)])
def test_any_input_is_read_rightly_or_refused_clearly(target, count):
    assert {attempt(target, seed, []) for seed in range(count)} >= {True}


def run(target, minutes, seed):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    counts, seen, end = Counter(), Counter(), time.monotonic() + 60 * minutes
    while time.monotonic() < end:
        inputs, seed = [], seed + 1
        try:
            accepted = within(4, lambda: attempt(target, seed, inputs))  # noqa: B023
            assert accepted is not None, "takes more than 4 s"
            counts["accepted"] += accepted
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [f"{f.name}:{f.lineno}" for f in frames if re.search("kalgebra|test_fuzz", f.filename)][-1]
            seen[place] += 1
            if seen[place] <= 12:
                print(f"{seed} {place} {inputs[-1:]!a:.500}\n    {error!a:.400}", flush=True)
        counts["inputs"] += len(inputs)
    print(f"{target}: {minutes} minutes, {time.process_time():.0f} s of CPU, {dict(counts)}, findings {dict(seen)}")


if __name__ == "__main__":
    run(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0)
