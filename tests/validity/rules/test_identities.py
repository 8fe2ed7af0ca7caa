import pytest

APPLIES = [
    ("identities", "pd", "1/sqrt((1+2*dot(x,x))*(1+2*dot(y,y))-4*dot(x,y)^2)", "R^d"),
    ("expansion", "pd", "1/(1+x+y+x*y)", "[0,inf)"),
    ("expansion", "cpd", "x*log(x+y)+y*log(x+y)", "(0,inf)"),
    ("identities", "cpd", "-sin(x-y)^2", "R"),
    ("identities", "cpd", "-max(abs(x[0]-y[0]),abs(x[1]-y[1]))", "R^2"),
    ("identities", "cpd", "-abs(x-y)/(x*y)", "(0,inf)"),
    ("identities", "pd", "1/(2*exp(norm(x-y))-1)", "R^d"),
    ("identities", "pd", "2-norm(x-y)^2", "sphere(R^3)"),
]
REFUSES = [
    ("expansion", "pd", "1/(1+x+y+2*x*y-x^2*y^2)", "[0,1]", "no form is PD"),
    ("identities", "cpd", "-cos(x-y)^2", "R", "the sign of the double angle is wrong"),
    ("identities", "cpd", "-abs(x-y)*(x+y)", "R", "a factor changes sign"),
    ("identities", "pd", "2-norm(x-y)^2", "R^3", "the domain is no sphere"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("identities") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
