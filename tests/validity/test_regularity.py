import pytest

import kalgebra as ka


@pytest.mark.parametrize(
    ("formula", "dim", "failing"),
    [
        ("exp(-R^2)", 784, None),
        ("step(1 - R)", 2, None),
        ("max(0, 1 - 1000*R)", 3, None),
        ("(1 + R)*exp(-R)", 2, None),
        ("1/(1 + R^2)", 1, None),
        ("sinc(R)^2", 1, None),
        ("exp(-R)*(2 + cos(R))", 2, None),
        ("1/(1 + R^2)", 2, "integrable envelope"),
        ("1/(1 + R)", 1, "integrable envelope"),
        ("R^2*exp(-R^2)", 1, "positive near 0"),
        ("(1 - R^2)*exp(-R^2)", 1, "nonnegative"),
        ("exp(-R)/sqrt(R)", 1, "integrable envelope"),
    ],
)
def test_regularity(formula, dim, failing):
    report = ka.check_window(formula.replace("R", "norm(x-y)"), dim)
    assert report.holds is (failing is None)
    assert [name for name, finding in report.conditions.items() if finding.holds is False] == [failing] * bool(failing)
    assert ("is not a regular" if failing else "is a regular") in str(report)


def test_a_report_is_no_boolean():
    with pytest.raises(TypeError, match="holds"):
        bool(ka.check_window(ka.gaussian()))


def test_a_window_of_another_dimension_is_told_how_to_fit():
    with pytest.raises(ka.DomainError, match=r"on R, not in dimension 2.*R\^d"):
        ka.check_window(ka.mexican_hat(), dim=2)
    assert ka.check_window(ka.mexican_hat(domain="R^d"), dim=2).holds is False
