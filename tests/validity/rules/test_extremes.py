import pytest

APPLIES = [
    ("minimum", "pd", "min(x,y)", "[0,inf)"),
    ("minimum", "pd", "min(x^2,y^2,1)", "R"),
    ("extremes", "cpd", "min(x,y)", "R"),
    ("extremes", "cpd", "-max(sin(x),sin(y))", "R"),
    ("monotone_extreme", "pd", "log(1+min(x,y))", "[0,inf)"),
    ("monotone_extreme", "cpd", "-max(x,y)^3", "R"),
]
REFUSES = [
    ("minimum", "pd", "min(x,y)", "R", "g is negative somewhere"),
    ("minimum", "pd", "min(x,2*y)", "[0,inf)", "the two functions differ"),
    ("minimum", "pd", "max(x,y)", "[0,inf)", "it is a maximum"),
    ("extremes", "cpd", "max(x,y)", "R", "the sign is wrong"),
    ("extremes", "cpd", "-min(x,y)", "R", "the sign is wrong"),
    ("monotone_extreme", "cpd", "min(x,y)^2", "R", "f is not monotone"),
    ("monotone_extreme", "pd", "exp(max(x,y))", "R", "f goes the wrong way"),
    ("monotone_extreme", "pd", "log(min(x,y))", "(0,inf)", "f is negative somewhere"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("extremes") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
