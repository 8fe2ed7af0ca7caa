import pytest

APPLIES = [
    ("scaling", "pd", "3*dot(x,y)", "R^d"),
    ("scaling", "cpd", "-2*norm(x-y)", "R^d"),
    ("two_signs", "pd", "-1/(x*y-2)", "[-1,1]"),
    ("two_signs", "pd", "(x*y-3)^(-1)*(x*y-2)^(-1)", "[-1,1]"),
    ("sum", "pd", "1+dot(x,y)+exp(-norm(x-y))", "R^d"),
    ("sum", "cpd", "x*y-abs(x-y)", "R"),
    ("conformal", "pd", "sin(x)*sin(y)*exp(-abs(x-y))", "R"),
    ("schur", "pd", "cos(x-y)*exp(x*y)", "R"),
    ("power", "pd", "(1+dot(x,y))^7", "R^d"),
    ("power", "pd", "(cos(x-y)+x*y)^2", "R"),
    ("grouped_sum", "pd", "exp(x*y)-1+exp(-abs(x-y))", "R"),
    ("grouped_product", "pd", "(1+abs(x-y))*exp(-abs(x-y))*cos(x^3-y^3)", "R"),
]
REFUSES = [
    ("scaling", "pd", "-3*dot(x,y)", "R^d", "c is negative"),
    ("scaling", "pd", "a*dot(x,y)", "R^d", "c has no known sign"),
    ("scaling", "pd", "3*cos(x+y)", "R", "K is not PD"),
    ("two_signs", "pd", "-1/(2-x*y)", "[-1,1]", "only one sign is wrong"),
    ("sum", "pd", "x*y-abs(x-y)", "R", "a term is only CPD"),
    ("sum", "cpd", "x*y+abs(x-y)", "R", "a term is not CPD"),
    ("conformal", "pd", "sin(x)*cos(y)*exp(-abs(x-y))", "R", "the two factors differ"),
    ("conformal", "pd", "x*y*cos(x+y)", "R", "K is not PD"),
    ("conformal", "cpd", "-x*y*abs(x-y)", "R", "it does not keep kernels CPD"),
    ("schur", "pd", "cos(x+y)*exp(x*y)", "R", "a factor is not PD"),
    ("schur", "cpd", "abs(x-y)*(x^3-y^3)^2", "R", "a product of CPD kernels need not be CPD"),
    ("power", "pd", "(1+x*y)^2.5", "[0,1]", "n is not whole"),
    ("power", "pd", "(1+x*y)^(-1)", "[0,1]", "n is negative"),
    ("power", "pd", "(x*y-1)^2", "R", "K is not PD"),
    ("grouped_sum", "pd", "exp(x*y)-3+exp(-abs(x-y))", "R", "a group is not PD"),
    ("grouped_product", "pd", "(1+2*abs(x-y))*exp(-abs(x-y))*cos(x^3-y^3)", "R", "a group is not PD"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("closure") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
