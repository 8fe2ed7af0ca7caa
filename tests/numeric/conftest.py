import numpy as np
import pytest

from kalgebra.numeric import evaluator


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=["numpy", "interpreter"])
def path(request, monkeypatch):
    """Send every job, whatever its size, down one of the two paths."""
    monkeypatch.setattr(
        evaluator, "_worth_compiling", lambda work, prepared: request.param == "interpreter" and work > 0
    )
    return request.param
