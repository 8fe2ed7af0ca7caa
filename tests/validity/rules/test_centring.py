import pytest

APPLIES = [
    ("centring", "pd", "norm(x)^0.5+norm(y)^0.5-norm(x-y)^0.5", "R^d"),
    ("centring", "pd", "abs(x-1)+abs(y-1)-abs(x-y)+2", "R"),
    ("centring", "pd", "x^0.6+y^0.6-abs(x-y)^0.6", "[1,2]"),
    ("centring", "pd", "(x+y)*log(x+y)-x*log(x)-y*log(y)", "(0,inf)"),
    ("uncentring", "cpd", "-(x-y)^2/(x+y)", "(0,inf)"),
    ("uncentring", "cpd", "-(x-y)^2/(x+y+0.001)", "[0,inf)"),
    ("conditioning", "pd", "min(x,y)-x*y", "[0,1]"),
    ("conditioning", "pd", "1/(1+(x-y)^2)-1/((1+x^2)*(1+y^2))", "R"),
    ("reflection", "pd", "abs(x+y)^0.7-abs(x-y)^0.7", "R"),
    ("reflection", "pd", "exp(-norm(x-y)^2)+0.5*exp(-norm(x+y)^2)", "R^d"),
    ("reflection", "cpd", "-(x+y)^1.4-abs(x-y)^1.4", "[0,inf)"),
]
REFUSES = [
    ("centring", "pd", "abs(x)^2.5+abs(y)^2.5-abs(x-y)^2.5", "R", "K is not CPD"),
    ("centring", "pd", "abs(x)+abs(y)-abs(x-y)-1e-9", "R", "c is negative"),
    ("centring", "pd", "x+y-abs(x-y)", "R", "K(x, z) is not constant"),
    ("centring", "pd", "(x+y)*log(x+y)-x*log(x)-y*log(y)-1e-9", "(0,inf)", "c is negative in the limit"),
    ("centring", "pd", "x*y-x-y+1-(x-1)^2*(y-1)^2", "[0,1]", "K is not CPD"),
    ("uncentring", "cpd", "(x-y)^2/(x+y)", "(0,inf)", "the centred kernel is not PD"),
    ("conditioning", "pd", "min(x,y)-1.000001*x*y", "[0,1]", "c is above 1"),
    ("conditioning", "pd", "min(x,y)-x*y", "[0,2]", "the term is no section of K"),
    ("conditioning", "pd", "cos(x+y)-cos(x)*cos(y)", "R", "K is not PD"),
    ("reflection", "pd", "exp(-(x-y)^2)-1.01*exp(-(x+y)^2)", "R", "|c| is above 1"),
    ("reflection", "pd", "-abs(x+y)-abs(x-y)", "R", "a CPD kernel needs c = −1"),
    ("reflection", "pd", "abs(x+y)^2.5-abs(x-y)^2.5", "R", "K is not CPD"),
    ("reflection", "pd", "exp(x[0]-x[1]+y[0]-y[1])-exp(x[0]-x[1]-y[0]+y[1])", "R^2", "K is no function of x − y"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("centring") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
