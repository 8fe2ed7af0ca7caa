import os
import signal

import pytest

if "PYTEST_XDIST_WORKER" in os.environ:
    # The workers fill the cores already, and BLAS threads spin while they wait for one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def ctrl_c():
    """A shell starts background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
