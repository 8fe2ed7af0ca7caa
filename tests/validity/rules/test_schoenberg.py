import pytest

APPLIES = [
    ("squared_distance", "cpd", "-norm(x-y)^2", "R^d"),
    ("squared_distance", "cpd", "-(exp(x)-exp(y))^2", "R"),
    ("l1_distance", "cpd", "-norm1(x^2-y^2)", "R^d"),
    ("exponential", "pd", "exp(-norm1(x-y))", "R^d"),
    ("exponential", "pd", "0.5^abs(x-y)", "R"),
    ("logarithm", "pd", "sqrt(min(x,y))/(x+y)^0.3", "(0,inf)"),
    ("monotone_profile", "pd", "1/(0.1+2*norm(x-y))", "R^d"),
    ("monotone_profile", "pd", "(x+y)^(-0.7)", "(0,inf)"),
    ("monotone_profile", "pd", "1/(2-x-y)", "[0,1)"),
    ("monotone_profile", "pd", "(1-exp(-norm(x-y)))/norm(x-y)", "R^d"),
    ("bernstein_profile", "cpd", "-norm(x-y)^1.5", "R^d"),
    ("bernstein_profile", "cpd", "-log(x+y)", "(0,inf)"),
    ("convex_profile", "cpd", "(x+y)*log(x+y)", "(0,inf)"),
    ("convex_profile", "cpd", "(x+y)^1.5", "[0,inf)"),
    ("log_gamma", "cpd", "log(Gamma(x+y+1))", "[0,inf)"),
    ("increment", "pd", "(abs(x)^1.2+abs(y)^1.2)^0.5-abs(x-y)^0.6", "R"),
    ("increment", "pd", "exp(-abs(x-y))-exp(-x-y)", "[0,inf)"),
]
REFUSES = [
    ("squared_distance", "cpd", "-norm(x+y)^2", "R^d", "it is no difference"),
    ("squared_distance", "cpd", "-(x-2*y)^2", "R", "the two maps differ"),
    ("squared_distance", "cpd", "-(x-y)^4", "R", "the power is not 2"),
    ("squared_distance", "cpd", "norm(x-y)^2", "R^d", "the sign is wrong"),
    ("l1_distance", "cpd", "-abs(x+y)", "R", "it is no difference"),
    ("l1_distance", "cpd", "norm1(x-y)", "R^d", "the sign is wrong"),
    ("exponential", "pd", "exp(-abs(x-y)^2.0000000000000004)", "R", "the exponent is not CPD"),
    ("exponential", "pd", "2^abs(x-y)", "R", "the base turns the sign"),
    ("logarithm", "pd", "sqrt(1+x*y)", "[0,1]", "log K is not CPD"),
    ("logarithm", "pd", "-1/(x+y)", "(0,inf)", "K is not positive"),
    ("monotone_profile", "pd", "1/(1+exp(norm(x-y)^2))", "R^d", "f is not completely monotone"),
    ("monotone_profile", "pd", "1/(1+norm(x+y)^2)", "R^d", "ψ is not CND"),
    ("monotone_profile", "pd", "1/(x+y)", "[0,1]", "f is infinite on the range of ψ"),
    ("monotone_profile", "pd", "1/(x+y)", "[-2,-1]", "ψ is negative"),
    ("monotone_profile", "pd", "(1+norm1(x-y))*exp(-norm1(x-y))", "R^2", "the profile needs the Euclidean norm"),
    ("monotone_profile", "pd", "sign(norm(x-y))", "R^d", "f jumps at 0"),
    ("bernstein_profile", "cpd", "-norm(x-y)^2.1", "R^d", "f′ is not completely monotone"),
    ("bernstein_profile", "cpd", "-norm1(x-y)^1.5", "R^2", "the power needs the Euclidean norm"),
    ("bernstein_profile", "cpd", "-sqrt(1+norm(x+y)^2)", "R^d", "ψ is not CND"),
    ("bernstein_profile", "cpd", "-log(norm(x-y))", "R^d", "f is infinite on the range of ψ"),
    ("convex_profile", "cpd", "(x+y)^2.5", "[0,inf)", "f″ is not completely monotone"),
    ("convex_profile", "cpd", "abs(x+y)^1.5", "R", "g is negative somewhere"),
    ("convex_profile", "cpd", "abs(x-y)^3", "R", "the argument is no sum"),
    ("log_gamma", "cpd", "-log(Gamma(x+y))", "(0,inf)", "the sign is wrong"),
    ("log_gamma", "cpd", "log(Gamma(x+y))", "[-0.9,-0.6]", "g is negative"),
    ("log_gamma", "cpd", "log(Gamma(1+abs(x-y)))", "R", "the argument is no sum"),
    ("increment", "pd", "(x+y)^1.5-(x+y+1)^1.5", "[0,inf)", "A − B is not PD"),
    ("increment", "pd", "(abs(x)+abs(y))^2.5-abs(x-y)^2.5", "R", "f′ is not completely monotone"),
    ("increment", "pd", "log(1+(x+y)^2)-log(1+(x-y)^2+x*y)", "R", "A is not CND"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("schoenberg") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
