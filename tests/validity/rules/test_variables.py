import pytest

APPLIES = [
    ("coordinate_sum", "pd", "sum(min(x,y))", "[0,1]^d"),
    ("coordinate_sum", "cpd", "-sum(abs(x-y)^0.5)", "R^d"),
    ("coordinate_sum", "pd", "sum(min(x/norm1(x),y/norm1(y)))", "(0,inf)^d"),
    ("coordinate_product", "pd", "prod(1+x*y)", "R^d"),
    ("merged_sums", "pd", "sum(exp(x*y))-2", "R^2"),
    ("merged_sums", "pd", "sum(x)+sum(y)-norm1(x-y)", "[0,inf)^d"),
    ("columns", "pd", "min(x[1],y[1])", "R x [0,1]"),
    ("pullback", "pd", "min(exp(x),exp(y))/max(exp(x),exp(y))", "R"),
    ("pullback", "cpd", "-norm(sin(x)-sin(y))", "R^d"),
    ("embedding", "pd", "exp(-sqrt((x[0]-y[0])^2+4*(x[1]-y[1])^2))", "R^2"),
    ("embedding", "pd", "exp(-sqrt((x[0]-y[0])^2+(x[0]-y[0])*(x[1]-y[1])+(x[1]-y[1])^2))", "R^2"),
    ("coordinates", "pd", "dot(x,y)-x[0]*y[0]", "R^2"),
    ("continuity", "pd", "2*x*y/(x+y)", "[0,inf)"),
]
REFUSES = [
    ("coordinate_sum", "pd", "sum(min(x,y))", "[0,1] x R", "one column is unbounded below"),
    ("coordinate_sum", "pd", "sum(x*y+1-d)", "R^d", "the term depends on the dimension"),
    ("coordinate_sum", "pd", "-sum(min(x,y))", "[0,1]^d", "the sign is wrong"),
    ("coordinate_product", "pd", "prod(x*y-1)", "R^d", "k is not PD"),
    ("coordinate_product", "cpd", "prod(-abs(x-y))", "R^2", "it does not keep kernels CPD"),
    ("coordinate_product", "pd", "sqrt(prod(1+x*y))", "[0,1]^d", "a fractional power need not be PD"),
    ("merged_sums", "pd", "sum(exp(x*y))-2", "R^d", "the constant is too large in dimension 1"),
    ("merged_sums", "pd", "sum(exp(x*y))-3", "R^2", "the constant is too large"),
    ("columns", "pd", "min(x[0],y[0])", "R x [0,1]", "that column is unbounded below"),
    ("pullback", "pd", "min(log(x),log(y))", "(0,inf)", "g leaves the set where K is PD"),
    ("pullback", "pd", "exp(-(sin(x)-cos(y))^2)", "R", "the two maps differ"),
    ("embedding", "pd", "cos(sqrt((x[0]-y[0])^2+4*(x[1]-y[1])^2))", "R^2", "f is PD only on the line"),
    ("embedding", "pd", "exp(-(x[0]-y[0])^2+(x[1]-y[1])^2)", "R^2", "a weight is negative"),
    ("embedding", "pd", "exp(-(x[0]-y[0])^2-3*(x[0]-y[0])*(x[1]-y[1])-(x[1]-y[1])^2)", "R^2", "the form is indefinite"),
    ("coordinates", "pd", "dot(x,y)-2*x[0]*y[0]", "R^2", "what is written out is not PD"),
    ("continuity", "pd", "1/(x+y)", "[0,1]", "the singularity is not removable"),
    ("continuity", "pd", "sign(x+y)*x*y/(x+y)+sign(x+y)", "[0,1]", "the kernel jumps at the boundary"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("variables") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
