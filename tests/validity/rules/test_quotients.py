import pytest

APPLIES = [
    ("mean_slope", "pd", "sinh(x+y)/(x+y)", "(0,inf)"),
    ("mean_slope", "pd", "(exp(x+y)-1)/(x+y)", "(0,inf)"),
    ("loewner", "pd", "(log(x)-log(y))/(x-y)", "(0,inf)"),
    ("loewner", "pd", "(x^0.3-y^0.3)/(x-y)", "(0,inf)"),
]
REFUSES = [
    ("mean_slope", "pd", "sin(x+y)/(x+y)", "(0,inf)", "F′ is not PD"),
    ("mean_slope", "pd", "(exp(x+y)-2)/(x+y)", "(0,inf)", "F(0) is not 0"),
    ("loewner", "pd", "(x^1.5-y^1.5)/(x-y)", "(0,inf)", "a is above 1"),
    ("loewner", "pd", "(log(y)-log(x))/(x-y)", "(0,inf)", "c is negative"),
    ("loewner", "pd", "(exp(x)-exp(y))/(x-y)", "R", "g is not operator monotone"),
]


@pytest.mark.parametrize(("key", "kind", "formula", "where"), APPLIES)
def test_applies(rule_proves, key, kind, formula, where):
    assert rule_proves(key, kind, formula, where)


@pytest.mark.parametrize(("key", "kind", "formula", "where", "reason"), REFUSES)
def test_refuses_when_a_hypothesis_fails(rule_proves, key, kind, formula, where, reason):
    assert not rule_proves(key, kind, formula, where), reason


def test_every_rule_has_both_kinds_of_row(keys_of):
    assert keys_of("quotients") == {row[0] for row in APPLIES} == {row[0] for row in REFUSES}
