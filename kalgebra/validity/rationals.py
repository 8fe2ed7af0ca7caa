"""Exact numbers as a certificate stores them."""

import re
from fractions import Fraction
from typing import Any

from kalgebra import limits


def read_rational(text: Any, digits: int = limits.NUMBER_DIGITS) -> Fraction:
    """The number in untrusted text. `Fraction` alone would take "1e999999999", and work it out."""
    run = rf"[0-9]{{1,{digits}}}"
    if not isinstance(text, str) or not re.fullmatch(rf"-?{run}(\.{run}|/(?=0*[1-9]){run})?", text):
        raise ValueError(f'{text!r:.40} is not an exact number written as text, such as "-3/4"')
    return Fraction(text)
