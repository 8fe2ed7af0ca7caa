"""The one lock around python-flint's working precision, which is global to the process."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_lock = threading.RLock()


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Run ball arithmetic at `bits` bits, alone among threads, and restore the precision after. It may be nested."""
    with _lock, ctx.workprec(bits):
        yield


def _renew_lock() -> None:
    """A forked child inherits the lock, but not the thread that may be holding it."""
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
