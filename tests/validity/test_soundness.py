"""The refuter never beats a proof, on random formulas near the boundaries of the theorems.

`python tests/validity/test_soundness.py 20000 [SEED] [EFFORT]` runs that many distinct formulas, and exits with 1 on a
fault. EFFORT multiplies both budgets, and above 1 it lets long formulas come up more often.
"""

import gc
import itertools
import json
import random
import re
import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from unittest.mock import patch

import pytest

import kalgebra as ka
from kalgebra.errors import KalgebraError
from kalgebra.validity import registry, search
from kalgebra.validity.claims import Step
from kalgebra.validity.proof import Proof
from kalgebra.validity.prove import prove, replay
from kalgebra.validity.refute.search import Refuter

PROVER_BUDGET = 6
REFUTER_BUDGET = 0.005

ABBREVIATIONS = {
    "r": "norm(x-y)",
    "q": "(norm(x-y)^2)",
    "m": "min(norm(x-y),1)",
    "h": "(x[0]-y[0])",
    "u": "(x[1]-y[1])",
    "t": "dot(x,y)",
    "A": "acos(dot(x,y))",
}
LINES = ["R", "[0,1]", "(0,1)", "[-1,1]", "(-1,1)", "[0,inf)", "(0,inf)", "(-inf,0)", "[1,2]", "[0,4]", "[-3,-1]"]
SPACES = ["R^2", "R^3", "R^4", "R^d", "[0,1]^2", "[0,1]^d", "[-1,1]^d", "(0,inf)^d", "R x [0,1]", "[0,1] x R^2"]
SPACES += [f"{shape}(R^{dim})" for shape in ("ball", "sphere") for dim in (1, 2, 3, "d")] + ["sphere(R^2) x R"]
MAPS = ["-{}", "2*{}", "{}/2", "{}+1", "{}-1", "{}^2", "{}^3", "abs({})", "exp({})", "sin({})", "sign({})", "1/{}"]
OUTSIDE = ["exp({})", "exp(-{})", "{}^2", "sqrt({})", "log(1+{})", "1/(2-{})", "1/(1+{})", "abs({})", "max(0,{})"]
OUTSIDE += ["min(1,{})", "-{}", "{}-1", "{}-0.1", "1+{}", "{}/d", "{}-1/d", "{}*(2-d)", "sign({})", "{}^1.5"]
PLAIN = ["t", "r", "q", "x[0]*y[0]", "(x[0]+y[0])", "exp(-r)", "exp(-q)", "same(x[0],y[0])", "sign(r)", "cos(h)"]
LOOK_ALIKES = [
    ("+", "-"),
    ("x-y", "x+y"),
    ("*", "/"),
    ("min", "max"),
    ("sin", "cos"),
    ("sinh", "cosh"),
    ("sum", "prod"),
    ("exp", "cosh"),
    ("asin", "atan"),
    ("norm", "norm1"),
    ("[0]", "[1]"),
    ("step", "sign"),
]
NUMBER = re.compile(r"(?<![\w.\[])\d+(?:\.\d+)?(?![\w.\]])")


@dataclass(frozen=True)
class Case:
    claim: str
    domain: str
    formula: str


def _read_theorems():
    lines = Path(__file__).with_name("theorems.txt").read_text().splitlines()
    return [Case(*line.split(" | ")) for line in lines if not line.startswith("#")]


THEOREMS = _read_theorems()


def _written_out(formula):
    return re.sub(r"\b[rqmhutA]\b", lambda letter: ABBREVIATIONS[letter[0]], formula)


def _replace_one(case, pattern, replacement, rng):
    if not (found := list(re.finditer(pattern, case.formula))):
        return case
    start, end = rng.choice(found).span()
    return replace(case, formula=case.formula[:start] + replacement(case.formula[start:end]) + case.formula[end:])


def nudge_number(case, rng):
    factor = Fraction(rng.choice(["1/2", "2/3", "3/4", "9/10", "11/10", "5/4", "3/2", "2", "3", "-1", "0"]))
    return _replace_one(case, NUMBER, lambda number: f"({Fraction(number) * factor})", rng)


def free_number(case, rng):
    return _replace_one(case, NUMBER, lambda _: rng.choice(["a", "a", "d", "(1/d)"]), rng)


def swap_look_alike(case, rng):
    pairs = [pair for a, b in LOOK_ALIKES for pair in ((a, b), (b, a)) if pair[0] in case.formula]
    if not pairs:
        return case
    old, new = rng.choice(pairs)
    return _replace_one(case, re.escape(old), lambda _: new, rng)


def move_domain(case, rng):
    if re.search(r"\^\d", case.domain) and rng.random() < 0.6:
        step = rng.choice([1, 1, 2, -1])
        return replace(case, domain=re.sub(r"(?<=\^)\d+", lambda dim: str(int(dim[0]) + step), case.domain))
    scalar = case.domain in LINES and not re.search(r"norm|dot", case.formula)
    return replace(case, domain=rng.choice(LINES if scalar else LINES + SPACES))


def map_points(case, rng):
    """Map both points, which keeps a kernel valid while they stay in its domain, or only one of their mentions."""
    mapped = f"({rng.choice(MAPS)})".format
    point = r"\b[xy]\b(?:\[\d\])?"
    if rng.random() < 0.25:
        return _replace_one(case, point, mapped, rng)
    return replace(case, formula=re.sub(point, lambda found: mapped(found[0]), case.formula))


def apply_function(case, rng):
    return replace(case, formula=rng.choice(OUTSIDE).format(f"({case.formula})"))


def combine(case, rng):
    others = PLAIN if rng.random() < 0.7 else [other.formula for other in THEOREMS if other.domain == case.domain]
    operator = rng.choice(["+", "-", "*", "-0.1*"])
    return replace(case, formula=f"({case.formula}){operator}({_written_out(rng.choice(others or PLAIN))})")


def over_coordinates(case, rng):
    if case.domain not in LINES:
        return case
    formula = f"{rng.choice(['sum', 'prod'])}({case.formula})"
    return replace(case, formula=formula, domain=f"{case.domain}^{rng.choice('2d')}")


def other_claim(case, rng):
    return replace(case, claim="cpd" if case.claim == "pd" else "pd")


MUTATIONS = {
    nudge_number: 8,
    move_domain: 6,
    swap_look_alike: 3,
    map_points: 3,
    apply_function: 2,
    other_claim: 2,
    combine: 1.5,
    free_number: 1,
    over_coordinates: 1,
}


def random_kernels(seed, effort=1):
    """Endless (case, kernel) pairs. No two have the same parsed formula and domain."""
    rng, seen = random.Random(seed), set()
    weights = [(8 + len(case.formula)) ** (-2 / effort) for case in THEOREMS]  # Short formulas are the cheap ones.
    while True:
        (case,) = rng.choices(THEOREMS, weights)
        case = replace(case, formula=_written_out(case.formula))
        for mutate in rng.choices(list(MUTATIONS), list(MUTATIONS.values()), k=rng.choice([0, 1, 1, 1, 2, 2])):
            case = mutate(case, rng)
        if (text := (case.formula, case.domain)) in seen:
            continue
        seen.add(text)
        try:
            k = ka.kernel(case.formula, case.domain)
        except KalgebraError:
            continue
        if (k.bound, k.domain) not in seen:
            seen.add((k.bound, k.domain))
            yield case, k


@dataclass
class Tally:
    effort: int = 1
    formulas: int = 0
    proved: int = 0
    rules: Counter = field(default_factory=Counter)
    beaten: list = field(default_factory=list)
    crashes: list = field(default_factory=list)

    def add(self, case, k):
        self.formulas += 1
        try:
            self._examine(case, k)
        except Exception as error:  # A proof that fails its replay lands here too.
            self.crashes.append((case, repr(error)))

    def _examine(self, case, k):
        # The search's numerical screen would hide an unsound rule, and a replay has no such screen.
        with patch.object(search, "is_false", lambda claim: False):
            proof = prove(k, case.claim, budget=PROVER_BUDGET * self.effort)
        if not isinstance(proof, Proof):
            return
        keys = {step.rule.key for step in proof.steps()}
        self.proved += 1
        self.rules.update(keys)
        refuter = Refuter(k, REFUTER_BUDGET * self.effort, conditions=proof.conditions, shrinking=False)
        if refuter.run(case.claim) is not None:
            self.beaten.append((case, sorted(keys)))
        replay(json.loads(json.dumps(proof.to_dict())), k, case.claim)

    def __str__(self):
        return (
            f"{self.formulas} formulas, {self.proved} proved, {len(self.rules)} of {len(registry.rules())} rules used, "
            f"{len(self.beaten)} beaten, {len(self.crashes)} crashes"
        )


def examine(count, seed):
    tally = Tally()
    for case, k in itertools.islice(random_kernels(seed), count):
        tally.add(case, k)
    return tally


def test_the_refuter_beats_no_proof():
    tally = examine(120, seed=1)
    assert tally.beaten == []
    assert tally.crashes == []
    assert 30 < tally.proved < 120
    assert len(tally.rules) > 25


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        # A jump on top of a limit.
        ("min(sign(exp(-1/x))-1/2, sign(exp(-1/y))-1/2)", "[0,1]"),
        ("min(1/2, sign(1/(1+1/(x-y)^2)))", "R"),
        # A denominator that is 0 on a whole interval, or on the whole domain.
        ("min(x*(exp(max(0,x))-1)/max(0,x), y*(exp(max(0,y))-1)/max(0,y))", "[-1,1]"),
        ("sin(max(0,x))*sin(max(0,y))/(max(0,x)*max(0,y)) - min(0,x)*min(0,y)", "R"),
        ("-sin(x)*sin(y)/(x*y)", "[0,0]"),
        ("-sin(x^2-1)*sin(y^2-1)/((x^2-1)*(y^2-1))", "sphere(R^1)"),
    ],
)
def test_a_kernel_that_fails_only_at_its_removable_singularities_is_not_proved(formula, domain):
    k = ka.kernel(formula, domain)
    assert Refuter(k, shrinking=False).run("pd") is not None
    assert not isinstance(prove(k, "pd", budget=PROVER_BUDGET), Proof)


def test_an_unsound_rule_is_caught(monkeypatch):
    def any_sum(goal):
        if goal.expr.is_Add:
            yield Step([goal.same(goal.expr.args[-1])])

    unsound = replace(next(rule for rule in registry.rules() if rule.key == "sum"), key="any_sum", apply=any_sum)
    with_it = lambda kind=None: (unsound,) * (kind in (None, *unsound.kinds)) + registry.rules(kind)  # noqa: E731
    monkeypatch.setattr(search, "rules", with_it)
    tally = examine(40, seed=1)
    assert tally.beaten
    assert all("any_sum" in keys for _, keys in tally.beaten)


def main(count, seed=0, effort=1):
    tally, shown = Tally(effort), set()
    gc.set_threshold(50_000)
    for case, k in itertools.islice(random_kernels(seed, effort), count):
        tally.add(case, k)
        for fault in sorted(set(map(str, tally.beaten + tally.crashes)) - shown):
            shown.add(fault)
            print("FAULT", fault, flush=True)
        if tally.formulas % 250 == 0:
            print(tally, flush=True)
    print(f"{tally}\nUnused:", *(rule.key for rule in registry.rules() if rule.key not in tally.rules))
    return bool(shown)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
