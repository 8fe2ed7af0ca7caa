import pytest

APPLIES = [
    ("series_increment", "pd", "cosh(x*y+min(x,y))-cosh(x*y)", "[0,inf)"),
    ("symmetric_polynomial", "pd", "dot(x,y)^3-3*dot(x,y)*sum(x^2*y^2)+2*sum(x^3*y^3)", "R^d"),
    ("symmetric_polynomial", "pd", "sum(exp(-(x-y)^2))^2-sum(exp(-2*(x-y)^2))", "R^d"),
    ("symmetric_polynomial", "pd", "prod(1+x*y)-1-dot(x,y)", "R^d"),
    ("dominated_product", "pd", "prod(min(x,y))-prod(x*y)", "[0,1]^d"),
    ("polar", "pd", "sqrt(dot(x,x)*dot(y,y)-dot(x,y)^2)+(pi-acos(dot(x,y)/(norm(x)*norm(y))))*dot(x,y)", "(0,inf)^d"),
]
REFUSES = [
    ("series_increment", "pd", "cosh(x*y)-cosh(x*y+min(x,y))", "[0,inf)", "A − B is not PD"),
    ("series_increment", "pd", "cosh(x*y-1)-cosh(x*y-2)", "R", "B is not PD"),
    ("series_increment", "pd", "tanh(x*y+min(x,y))-tanh(x*y)", "[0,inf)", "f is no such series"),
    ("symmetric_polynomial", "pd", "dot(x,y)^2-1.01*sum(x^2*y^2)", "R^d", "a coefficient is negative"),
    ("symmetric_polynomial", "pd", "sum(x^2*y^2)-dot(x,y)^2", "R^d", "a coefficient is negative from dimension 2"),
    ("symmetric_polynomial", "pd", "sum(cos(x+y))^2-sum(cos(x+y)^2)", "R^d", "k is not PD"),
    ("symmetric_polynomial", "pd", "1+dot(x,y)-prod(1+x*y)", "R^d", "the product is subtracted"),
    ("dominated_product", "pd", "prod(min(x,y))-prod(x*y)", "[0,2]^d", "k − l is not PD"),
    ("dominated_product", "pd", "prod(x*y)-prod(x*y-1)", "R^d", "l is not PD"),
    (
        "polar",
        "pd",
        "sqrt(dot(x,x)*dot(y,y)-dot(x,y)^2)+acos(dot(x,y)/(norm(x)*norm(y)))*dot(x,y)",
        "(0,inf)^d",
        "f is no such series",
    ),
    ("polar", "pd", "norm(x)*asin(dot(x,y)/(norm(x)*norm(y)))", "(0,inf)^d", "the two factors differ"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("expansions") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
