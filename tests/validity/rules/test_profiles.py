import pytest

APPLIES = [
    ("beta_integral", "cm", "Gamma(x)/Gamma(x+2.5)", None),
    ("monotone_power", "cm", "3/sqrt(x)", None),
    ("monotone_scaling", "cm", "2*exp(-x)", None),
    ("monotone_sum", "cm", "1+exp(-x)", None),
    ("monotone_product", "cm", "exp(-x)/(1+x)", None),
    ("monotone_product", "cm", "(1+exp(-x))^3", None),
    ("monotone_exponential", "cm", "exp(-sqrt(1+x))", None),
    ("monotone_inverse_power", "cm", "log(2+x)^(-0.4)", None),
    ("matern", "cm", "matern(2.2,3*sqrt(x))", None),
    ("matern", "cm", "x^0.35*besselk(0.7,sqrt(x))", None),
    ("monotone_composition", "cm", "(1+x^0.25)*exp(-x^0.25)", None),
    ("monotone_descent", "cm", "(1+sqrt(x))*exp(-sqrt(x))", None),
    ("monotone_descent", "cm", "1-erf(sqrt(x))", None),
    ("monotone_average", "cm", "log(1+x)/x", None),
    ("monotone_average", "cm", "atan(sqrt(x))/sqrt(x)", None),
    ("monotone_logarithm", "cm", "sqrt(2+x)/sqrt(1+x)", None),
    ("monotone_rewriting", "cm", "(2+x)/((1+x)*(3+x))", None),
    ("monotone_grouping", "cm", "(1+sqrt(x))*exp(-sqrt(x))/(1+x)", None),
]
REFUSES = [
    ("beta_integral", "cm", "Gamma(x+2.5)/Gamma(x)", None, "a is above b"),
    ("beta_integral", "cm", "Gamma(x-0.5)/Gamma(x+1)", None, "a is negative"),
    ("beta_integral", "cm", "Gamma(2*x)/Gamma(x+1)", None, "the slopes differ"),
    ("monotone_power", "cm", "x^1e-9", None, "a is positive"),
    ("monotone_power", "cm", "-1/x", None, "c is negative"),
    ("monotone_scaling", "cm", "-2*exp(-x)", None, "c is negative"),
    ("monotone_sum", "cm", "exp(-x)-exp(-2*x)", None, "a term is not completely monotone"),
    ("monotone_product", "cm", "x*exp(-x)", None, "a factor is not completely monotone"),
    ("monotone_exponential", "cm", "exp(-x^1.01)", None, "g′ is not completely monotone"),
    ("monotone_exponential", "cm", "2^x", None, "g decreases"),
    ("monotone_inverse_power", "cm", "1/(1+x^2)", None, "g′ is not completely monotone"),
    ("monotone_inverse_power", "cm", "1/(x-1)", None, "g is negative somewhere"),
    ("monotone_inverse_power", "cm", "sqrt(1+x)", None, "the power is positive"),
    ("matern", "cm", "x^0.36*besselk(0.7,sqrt(x))", None, "a is above ν/2"),
    ("matern", "cm", "matern(2.2,x)", None, "the argument is no square root"),
    ("monotone_composition", "cm", "(1+x^0.75)*exp(-x^0.75)", None, "neither F nor g fits"),
    ("monotone_descent", "cm", "exp(-x)-1e-9", None, "the limit is negative"),
    ("monotone_descent", "cm", "(1+2*sqrt(x))*exp(-sqrt(x))", None, "−f′ is not completely monotone"),
    ("monotone_descent", "cm", "2+atan(1/(x-1))+atan(x-1)", None, "f jumps, though f′ is 0"),
    ("monotone_descent", "cm", "max(0,1-x)", None, "f has a corner"),
    ("monotone_average", "cm", "(log(1+x)-1)/x", None, "F(0) is negative"),
    ("monotone_average", "cm", "sin(x)/x", None, "h is not completely monotone"),
    ("monotone_logarithm", "cm", "sqrt(1+x)/sqrt(2+x)", None, "f increases"),
    ("monotone_rewriting", "cm", "(0.5+x)/((1+x)*(3+x))", None, "the slowest fraction is negative"),
    ("monotone_grouping", "cm", "(1+2*sqrt(x))*exp(-sqrt(x))/(1+x)", None, "a group is not completely monotone"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("profiles") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
