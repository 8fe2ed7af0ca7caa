"""The `random_state` argument of estimators."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from kalgebra.errors import ParameterError


def random_source(random_state: Any) -> np.random.RandomState:
    """A source of random numbers for None, a seed, a `RandomState` or a `Generator`."""
    if isinstance(random_state, np.random.Generator):
        return np.random.RandomState(random_state.bit_generator)
    try:
        if isinstance(random_state, Integral):
            # RandomState(seed) would replay the draws that made or shuffled the user's data with the same seed, and a
            # "random" fifth of the rows could then be one end of one class.
            return np.random.RandomState(np.random.MT19937(int(random_state)))
        return check_random_state(random_state)
    except ValueError:
        raise ParameterError(
            f"random_state must be None, a nonnegative whole number or a generator, not {random_state!r}."
        ) from None
