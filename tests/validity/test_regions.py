import pytest

import kalgebra as ka


@pytest.mark.parametrize(
    ("formula", "domain", "sentence"),
    [
        ("max(0, 1 - norm(x-y))", "R^d", "It is PD in dimension d = 1."),
        ("sinc(norm(x-y))", "R^d", "It is PD in dimension d = 1, 2, 3."),
        ("cos(norm(x-y))", "R^2", "It is PD in dimension d = 1."),
        ("sum(1 + x*y) - 2", "R^d", "It is PD on R^d, d >= 2."),
        ("min(x,y)", "R", "It is PD on [0,inf)."),
        ("min(x,y) - x*y", "R", "It is PD on [0,1]."),
    ],
)
def test_a_refuted_kernel_says_where_it_is_valid(formula, domain, sentence):
    result = ka.check(ka.kernel(formula, domain))
    assert sentence in str(result).splitlines()
    assert sentence not in result.to_text(regions=False)
    assert ka.check(ka.kernel(formula, result.valid_on[0].domain)).verdict == "pd"


@pytest.mark.parametrize("formula", ["dot(x,y)", "-x*y"])
def test_no_region_for_a_valid_kernel_or_a_hopeless_one(formula):
    assert ka.check(formula).valid_on == ()
