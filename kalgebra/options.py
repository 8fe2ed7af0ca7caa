"""The checks on options that are numbers. Each takes the option's name for its message, and returns the value."""

import math
import sys
from numbers import Integral, Real
from typing import Any, Literal

from kalgebra.errors import LimitError, ParameterError


def whole_number(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """`value` as an int, if it is a whole number of at least `least`. `most` is one of the stated limits."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ParameterError(f"{name} must be a whole number of at least {least}, not {_shown(value)}.")
    if int(value) > most:
        raise LimitError(f"{name} is at most {most:,}, not {_shown(int(value))}.")
    return int(value)


def real_number(
    name: str,
    value: Any,
    low: float = 0,
    high: float = math.inf,
    closed: Literal["neither", "left", "right", "both"] = "neither",
) -> float:
    """`value` as a float, if it lies between `low` and `high`; `closed` names the ends that are allowed."""
    with_low, with_high = closed in ("left", "both"), closed in ("right", "both")
    if isinstance(value, Real) and not isinstance(value, bool) and not _is_huge(value):
        number = float(value)
        if low < number < high or (with_low and number == low) or (with_high and number == high):
            return number
    interval = f"{'[' if with_low else '('}{low}, {high}{']' if with_high else ')'}"
    wanted = "a positive number" if interval == "(0, inf)" else f"a number in {interval}"
    raise ParameterError(f"{name} must be {wanted}, not {_shown(value)}.")


def _is_huge(value: Any) -> bool:
    """Whether it is an integer that `float` refuses, and that `repr` may."""
    return isinstance(value, int) and abs(value) > sys.float_info.max


def _shown(value: Any) -> str:
    return "an integer of more than 300 digits" if _is_huge(value) else repr(value)
