import pytest
import sympy as sp
from sympy import Interval, oo

import kalgebra as ka


@pytest.mark.parametrize(
    ("formula", "domain", "claim", "proved", "refuted"),
    [
        ("-norm(x-y)^a", "R^d", "cpd", Interval.Lopen(0, 2), Interval.open(2, oo)),
        ("exp(-a*norm(x-y)^2)", "R^d", "pd", Interval(0, oo), Interval.open(-oo, 0)),
        ("(dot(x,y) + a)^2", "R^d", "pd", Interval(0, oo), Interval.open(-oo, 0)),
        ("min(x,y) - a*x*y", "[0,1]", "pd", Interval(-oo, 1), Interval.open(1, oo)),
        ("dot(x,y) + a*(x[0]*y[1] + x[1]*y[0])", "R^2", "pd", Interval(-1, 1), sp.Reals - Interval(-1, 1)),
        ("x*y + a*x", "R", "pd", sp.FiniteSet(0), sp.Reals - sp.FiniteSet(0)),
    ],
)
def test_known_ranges(formula, domain, claim, proved, refuted):
    found = ka.valid_range(ka.kernel(formula, domain), "a", claim)
    assert (found.proved, found.refuted) == (proved, refuted)
    assert found.proved | found.refuted | found.unknown == Interval(-oo, oo)


def test_what_no_witness_covers_stays_unknown():
    found = ka.valid_range("exp(-abs(x-y)^a)", "a")
    assert found.proved == Interval.Lopen(0, 2)
    assert Interval(sp.Rational(21, 10), oo).is_subset(found.refuted)
    assert 2 + sp.Rational(1, 10**30) in found.unknown


def test_a_bound_parameter_is_set_free_within_its_declared_range():
    found = ka.valid_range(ka.gaussian(gamma=2), "gamma")
    assert (found.refuted, found.unknown) == (sp.EmptySet, sp.EmptySet)
    assert str(found).startswith("PD for γ in ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("a*x*y", "b"), "b"), (("a*x*y + b", "a"), "depends on b"), (("a*x*y", "a", "psd"), "'pd' or 'cpd'")],
)
def test_bad_questions(arguments, message):
    with pytest.raises(ka.ParameterError, match=message):
        ka.valid_range(*arguments)
