import math
from fractions import Fraction

import numpy as np
import pytest

from kalgebra.errors import LimitError, ParameterError
from kalgebra.options import real_number, whole_number


def test_numbers_of_other_types_come_back_plain():
    found = (
        whole_number("n", np.uint8(3), most=3),
        real_number("tol", np.float32(0.5)),
        real_number("a", Fraction(1, 4)),
    )
    assert found == (3, 0.5, 0.25)
    assert [type(value) for value in found] == [int, float, float]


@pytest.mark.parametrize("value", [0, -1, 2.0, True, "3", None, math.nan])
def test_what_is_no_count_is_refused_by_name(value):
    with pytest.raises(ParameterError, match="rank must be a whole number of at least 1"):
        whole_number("rank", value)


@pytest.mark.parametrize("value", [0, -1.0, True, "3", None, math.nan, math.inf, 1j])
def test_what_is_not_positive_is_refused_by_name(value):
    with pytest.raises(ParameterError, match="tol must be a positive number"):
        real_number("tol", value)


def test_only_closed_ends_are_allowed():
    assert real_number("C", math.inf, closed="right") == math.inf
    assert real_number("rate", 0, 0, 1, closed="left") == 0
    with pytest.raises(ParameterError, match=r"in \[0, 1\), not 1"):
        real_number("rate", 1, 0, 1, closed="left")


def test_huge_integers_get_our_errors():
    with pytest.raises(LimitError, match="n is at most 1,000"):
        whole_number("n", 10**5000, most=1000)
    with pytest.raises(ParameterError, match="300 digits"):
        real_number("C", 10**5000)
