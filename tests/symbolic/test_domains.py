from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kalgebra.errors import DomainError, KalgebraError
from kalgebra.symbolic.domains import parse_domain as domain


@pytest.mark.parametrize(
    "text",
    [
        *("R^d", "R", "R^3", "[0,1]", "(0,inf)^d", "[0,1]^3", "ball(R^2)", "sphere(R^d)", "R^2 x [0,1]", "[0,2*pi)"),
        *("labels", "strings", "graphs", "sets(R^128)", "sphere(R^3) x labels^2", "(0,inf)^d & ball(R^d)"),
        *("R^d & [0,1]^2 on [0, 2], d >= 3", 'R x labels named ["a \\" & x", "é"]'),
    ],
)
def test_a_domain_prints_as_it_is_written(text):
    assert str(domain(text)) == text


@pytest.mark.parametrize(
    ("spelling", "plain"),
    [
        ("ℝ²", "R^2"),
        (r"\mathbb{R}^{d}", "R^d"),
        ("R^n", "R^d"),
        ("R**2", "R^2"),
        ("R x R", "R^2"),
        ("[0, ∞)", "[0,inf)"),
        ("]0;1[", "(0,1)"),
        ("[0,1] × [0,1]", "[0,1]^2"),
        ("(-inf,inf)", "R"),
        ("[−1, 0.5]", "[-1,1/2]"),
    ],
)
def test_spellings(spelling, plain):
    assert domain(spelling) == domain(plain)


@pytest.mark.parametrize(
    "text", ["", "Q", "R^0", "[1,0]", "(0,0)", "R^d x R", "[0,a]", "R+", "ball(R^2) & sphere(R^2)"]
)
def test_bad_domains(text):
    with pytest.raises(DomainError):
        domain(text)


def test_membership_is_exact():
    assert domain("sphere(R^d)").contains([Fraction(3, 5), Fraction(4, 5)])
    assert not domain("ball(R^2)").contains([Fraction(3, 5), Fraction(4, 5)])
    assert not domain("(0,1]").contains([0])
    assert domain("R x (0,1]").contains([-5, 1])
    assert not domain("R^2").contains([0])


def test_intersection_subset_and_projection():
    assert domain("[0,2]^d") & domain("R x (1,3)") == domain("[0,2] x (1,2]")
    assert domain("ball(R^3)") <= domain("[-1,1]^d")
    assert not domain("[-1,1]^3") <= domain("ball(R^3)")
    assert domain("sphere(R^3)").select([0, 1]) == domain("[-1,1]^2")
    assert domain("R x sphere(R^2)").select([2, 1]) == domain("sphere(R^2)")


PIECES = ["R", "^", "d", "2", "0", "1", "[", "]", "(", ")", ",", " x ", "&", "ball(R", "[0,1]", "labels", " on [", "-"]


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_a_domain_or_a_clear_error(text):
    try:
        found = domain(text)
    except KalgebraError as error:
        assert str(error)
    else:
        assert domain(str(found)) == found


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        (r"[0,\sqrt{1+3}]^{10}", "[0,2]^10"),
        (r"[e^{-1/2}, 10^{1+1}]", "[exp(-0.5),100]"),
        (r"[10⁻³, \frac{1}{10}]", "[0.001,0.1]"),
        (r"\mathbb R^{d}", "R^d"),
        (r"\mathbb {R} ^{2} \times [0, 1]", "R^2 x [0,1]"),
        ("Rn", "R^d"),
    ],
)
def test_a_pasted_domain(pasted, plain):
    assert domain(pasted) == domain(plain)


@pytest.mark.parametrize("text", ["[0, 1 0]", "[log(6)-log(2),log(3)]", "[log(6)-log(2),9] x [log(3),8]"])
def test_doubtful_ends_are_refused(text):
    with pytest.raises(KalgebraError):
        domain(text)
