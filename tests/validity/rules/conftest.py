import json

import pytest
import sympy

import kalgebra as ka
from kalgebra.symbolic.domains import Domain
from kalgebra.symbolic.nodes import x
from kalgebra.symbolic.parser import parse_expression
from kalgebra.validity import search
from kalgebra.validity.claims import Claim, s, t
from kalgebra.validity.proof import Proof
from kalgebra.validity.prove import Prover, replay
from kalgebra.validity.registry import rules
from kalgebra.validity.screening import is_false

_INTERVALS = {"R": sympy.S.Reals, "[-1,1]": sympy.Interval(-1, 1), "(-1,1)": sympy.Interval.open(-1, 1)}
_INTERVALS["[-2,2]"] = sympy.Interval(-2, 2)


@pytest.fixture
def rule_proves(monkeypatch):
    """Whether one rule proves a claim. A profile is written in x, and `where` is the interval of a series.

    The search's screen is off, so that a rule refuses by its own hypotheses, as it must in a replay.
    """
    monkeypatch.setattr(search, "is_false", lambda claim: False)

    def proves(key, kind, formula, where=None):
        if kind in ("pd", "cpd"):
            k = formula if isinstance(formula, ka.Kernel) else ka.kernel(formula, where)
            found = Prover(k, budget=30, assume=False).prove(kind, by=key)
            if isinstance(found, Proof):
                replay(json.loads(json.dumps(found.to_dict())), k, kind)
        else:
            blank, profile = Claim("pd", sympy.S.Zero, Domain()), parse_expression(formula)
            if kind == "cm":
                goal = blank.monotone(profile.xreplace({x: t}))
            else:
                goal = blank.series(profile.xreplace({x: s}), _INTERVALS[where])
            found = search.Search(budget=30).run(goal, by=key)
        if isinstance(found, Proof):
            assert not [step.claim for step in found.steps() if is_false(step.claim)]
        return isinstance(found, Proof)

    return proves


@pytest.fixture
def keys_of():
    """The keys of the rules that a module defines."""
    return lambda module: {rule.key for rule in rules() if rule.apply.__module__.endswith(f".rules.{module}")}
