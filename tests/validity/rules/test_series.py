import pytest

APPLIES = [
    ("series", "pd", "cosh(dot(x,y))", "R^d"),
    ("series", "pd", "1/(1-x*y)", "(-1,1)"),
    ("series", "pd", "asin(exp(-norm(x-y)))", "R^d"),
    ("shifted_series", "cpd", "-acos(dot(x,y))", "sphere(R^d)"),
    ("series_polynomial", "series", "(1+x)^3-2*x-1", "R"),
    ("series_closure", "series", "2*exp(x)*cosh(x)", "R"),
    ("series_function", "series", "exp(sinh(x)-5)", "R"),
    ("series_function", "series", "asin(x)", "[-1,1]"),
    ("series_binomial", "series", "(1-x^2)^(-0.3)", "(-1,1)"),
    ("series_secant", "series", "1/cos(x)", "[-1,1]"),
    ("series_corrected", "series", "exp(x)-2e-7*x^10", "R"),
    ("series_quotient", "series", "(exp(x)-1)/x", "R"),
    ("series_exponentials", "series", "sinh(x)-sin(x)", "R"),
    ("series_exponentials", "series", "exp(log(3)*x)-exp(log(2)*x)", "R"),
    ("series_descent", "series", "-log(1-x)", "(-1,1)"),
    ("series_descent", "series", "sqrt(1-x^2)+(pi-acos(x))*x", "[-1,1]"),
    ("series_rewriting", "series", "(1-x^5)/(1-x)", "(-1,1)"),
]
REFUSES = [
    ("series", "pd", "abs(1+x*y)", "R", "f equals its series only near 0"),
    ("series", "pd", "log(1+x*y)", "[0,inf)", "a coefficient is negative"),
    ("series", "pd", "cosh(-norm(x-y))", "R^d", "K is only CPD"),
    ("series", "pd", "abs(dot(x,y))", "R^2", "|t| is no series"),
    ("series", "pd", "tan(x*y)", "[2,2.1]", "K leaves the radius"),
    ("series", "pd", "1/(1-x*y)", "[2,3]", "K leaves the radius"),
    ("shifted_series", "cpd", "acos(dot(x,y))", "sphere(R^d)", "the coefficients are negative"),
    ("shifted_series", "cpd", "exp(-dot(x,y))", "R^d", "a coefficient is negative"),
    ("series_polynomial", "series", "1-x+x^2", "R", "a coefficient is negative"),
    ("series_closure", "series", "exp(x)*cos(x)", "R", "a factor is no such series"),
    ("series_closure", "series", "-2*exp(x)", "R", "the multiple is negative"),
    ("series_function", "series", "tan(x)", "[-2,2]", "the interval passes the radius"),
    ("series_function", "series", "atanh(x)", "[-1,1]", "the series diverges at the ends"),
    ("series_function", "series", "cosh(x-1)", "R", "g has a negative coefficient"),
    ("series_function", "series", "tanh(x)", "(-1,1)", "F has negative coefficients"),
    ("series_binomial", "series", "1/(1-x)", "[-1,1]", "g reaches c"),
    ("series_binomial", "series", "1/(1+x)", "(-1,1)", "g has a negative coefficient"),
    ("series_binomial", "series", "sqrt(1-x)", "(-1,1)", "a is negative"),
    ("series_secant", "series", "1/cos(x)", "[-2,2]", "g passes π/2"),
    ("series_secant", "series", "cos(x)^2", "[-1,1]", "a is negative"),
    ("series_corrected", "series", "exp(x)-3e-7*x^10", "R", "the changed coefficient is negative"),
    ("series_corrected", "series", "cos(x)+x^2", "R", "g has negative coefficients further on"),
    ("series_quotient", "series", "exp(x)/x", "R", "the series starts too early"),
    ("series_exponentials", "series", "10*exp(x)-exp(1.01*x)", "R", "the largest rate has a negative weight"),
    ("series_exponentials", "series", "exp(2*x)-1.5*exp(x)", "R", "an early coefficient is negative"),
    ("series_exponentials", "series", "exp(x)+exp(-2*x)", "R", "the odd coefficients turn negative"),
    ("series_descent", "series", "-1-log(1-x)", "(-1,1)", "f(0) is negative"),
    ("series_descent", "series", "log(1+x)", "(-1,1)", "f′ has negative coefficients"),
    ("series_descent", "series", "2+atan(1/(x-0.5))+atan(x-0.5)", "(-1,1)", "f jumps, though f′ is 0"),
    ("series_rewriting", "series", "(1+x^5)/(1+x)", "(-1,1)", "the quotient has negative coefficients"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("series") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
