import pytest
import sympy

import kalgebra as ka
from kalgebra.symbolic.parser import parse_expression
from kalgebra.symbolic.printing import to_text
from kalgebra.validity.claims import Claim
from kalgebra.validity.prove import prove, replay
from kalgebra.validity.registry import rules

GAUSSIAN, LINEAR, ANGULAR = (ka.kernel(f) for f in ("exp(-norm(x-y)^2)", "dot(x,y)", "-norm(x-y)"))
BROWNIAN, INVALID = ka.kernel("min(x,y)", "[0,inf)"), ka.kernel("exp(-dot(x,y))")

APPLIES = [
    ("built_sum", "pd", GAUSSIAN + LINEAR),
    ("built_sum", "cpd", ka.direct_sum(ANGULAR, LINEAR, sizes=[2, 2])),
    ("built_product", "pd", ka.tensor_product(GAUSSIAN, LINEAR, sizes=[2, 2])),
    ("built_product", "cpd", 3 * ANGULAR),
    ("built_power", "pd", (1 + LINEAR) ** 3),
    ("built_function", "pd", ka.cosh(GAUSSIAN)),
    ("built_columns", "pd", GAUSSIAN.on([0, 2])),
    ("built_pullback", "pd", BROWNIAN.compose("exp(x)", "R")),
    ("built_pullback", "cpd", ANGULAR.compose([[1, 2], [3, 4]])),
    ("built_normalisation", "pd", (1 + LINEAR).normalized()),
    ("built_centring", "pd", ANGULAR.centered()),
]
REFUSES = [
    ("built_sum", "pd", GAUSSIAN + ANGULAR),
    ("built_product", "cpd", ANGULAR * ka.kernel("-norm(x-y)^2")),
    ("built_product", "pd", -2 * GAUSSIAN),
    ("built_power", "pd", ka.kernel("1 + x*y", "[0,1]") ** 2.5),
    ("built_power", "pd", ANGULAR**2),
    ("built_function", "pd", ka.cosh(ANGULAR)),
    ("built_columns", "pd", INVALID.on([0, 2])),
    ("built_pullback", "pd", ka.kernel("min(x,y)", "R").compose("x^3", "R")),
    ("built_normalisation", "pd", INVALID.normalized()),
    ("built_centring", "pd", ka.kernel("-norm(x-y)^3").centered()),
]


@pytest.mark.parametrize(("key", "kind", "k"), APPLIES)
def test_the_construction_comes_first_and_replays_on_the_flat_formula(key, kind, k):
    proof = prove(k, kind)
    assert proof.rule.key == key
    assert replay(proof.to_dict(), ka.kernel(to_text(k.bound), k.domain), kind).to_dict() == proof.to_dict()


@pytest.mark.parametrize(("key", "kind", "k"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, k):
    assert not rule_proves(key, kind, k)


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("construction") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}


@pytest.mark.parametrize("rule", [rule for rule in rules() if rule.constructed], ids=lambda rule: rule.key)
@pytest.mark.parametrize("given", [[], ["dot(x,y)"], ["dot(x,y)", "1"], ["dot(x,y)", "x"], ["dot(x,y)", "0", "1"]])
def test_operands_that_do_not_give_the_goal_are_refused(rule, given):
    goal = Claim("pd", INVALID.bound, ka.kernel("dot(x,y)", "R^2").domain)
    assert rule.steps(goal, [parse_expression(text) for text in given]) == []


def test_operands_are_scalars_on_the_domain():
    (rule,) = (rule for rule in rules() if rule.key == "built_sum")
    goal, vector = Claim("pd", LINEAR.bound, LINEAR.domain), ka.x * ka.y
    assert rule.steps(goal, [LINEAR.bound + vector, -vector]) == []
    assert rule.steps(goal, [LINEAR.bound, sympy.S.Zero])


def test_the_flat_formula_is_tried_when_the_construction_fails():
    assert prove((1 + LINEAR) ** 2 - 2 * LINEAR, "pd").rule.key != "built_sum"
