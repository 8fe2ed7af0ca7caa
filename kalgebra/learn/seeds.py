"""The `random_state` argument of estimators."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from kalgebra.errors import ParameterError


def random_source(random_state: Any) -> np.random.RandomState:
    """A source of random numbers for None, a seed, a `RandomState` or a `Generator`."""
    if isinstance(random_state, np.random.Generator):
        return np.random.RandomState(random_state.bit_generator)
    try:
        return check_random_state(random_state)
    except ValueError:
        raise ParameterError(
            f"random_state must be None, a whole number from 0 to 2³² − 1 or a generator, not {random_state!r}."
        ) from None
