import pytest

import kalgebra as ka
from kalgebra.validity.prove import Prover, replay

APPLIES = [
    ("rewriting", "pd", "exp(-dot(x,x)+2*dot(x,y)-dot(y,y))", "R^d"),
    ("constant", "pd", "3", "R^d"),
    ("constant", "pd", "d-1", "R^d"),
    ("inner_product", "pd", "dot(x,y)", "R^d"),
    ("inner_product", "pd", "sum(sin(x)*sin(y))", "R^d"),
    ("rank_one", "pd", "norm(x)*norm(y)", "R^d"),
    ("one_variable_terms", "cpd", "x+y-5", "R"),
    ("one_variable_terms", "cpd", "x*y-x^3-y^3", "R"),
    ("cosine", "pd", "cos(x^2-y^2)", "R"),
    ("cosine", "pd", "cos(3*abs(x-y))", "R"),
    ("pd_is_cpd", "cpd", "exp(x*y)", "R"),
]
REFUSES = [
    ("rewriting", "pd", "exp(-dot(x,x)-2*dot(x,y)-dot(y,y))", "R^d", "the rewritten kernel is not PD"),
    ("constant", "pd", "-1e-30", "R", "c is negative"),
    ("constant", "pd", "d-2", "R^d", "c is negative in dimension 1"),
    ("inner_product", "pd", "sum(x*y^2)", "R^d", "the two maps differ"),
    ("rank_one", "pd", "sin(x)*cos(y)", "R", "the two functions differ"),
    ("rank_one", "pd", "sqrt(x)*sqrt(y)", "R", "g is not real"),
    ("rank_one", "pd", "-x*y", "R", "the sign is wrong"),
    ("one_variable_terms", "cpd", "x-y", "R", "it is not symmetric"),
    ("one_variable_terms", "cpd", "x+y-x*y", "R", "the rest is not CPD"),
    ("one_variable_terms", "pd", "x+y", "R", "it gives no PD kernel"),
    ("cosine", "pd", "cos(x+y)", "R", "the angle is a sum"),
    ("cosine", "pd", "cos(x-y+1)", "R", "the angle has a phase"),
    ("cosine", "pd", "cos(norm(x-y))", "R^2", "the angle is a distance in the plane"),
    ("pd_is_cpd", "cpd", "exp(-x*y)", "R", "the kernel is not PD"),
    ("positive_parameters", "pd", "l*x*y", "R", "nothing may be assumed"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("base") == {row[0] for row in APPLIES} | {"positive_parameters"} == {row[0] for row in REFUSES}


def test_a_free_length_may_be_assumed_positive():
    k = ka.kernel("exp(-norm(x-y)/l)")
    proof = Prover(k).prove("pd", by="positive_parameters")
    assert [str(condition) for condition in proof.conditions] == ["l > 0"]
    assert replay(proof.to_dict(), k, "pd").conditions == proof.conditions
