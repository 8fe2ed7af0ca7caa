"""Two bounds on a search: a repeatable count of its work, and a clock for code that never returns."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from kalgebra.options import real_number

T = TypeVar("T")

_POLL_SECONDS = 0.05
# A thread that waits for its turn uses no processor time, and must not get another answer for that.
_WALL_SECONDS_PER_PROCESSOR_SECOND = 10


class OutOfWork(Exception):
    """The counted budget is spent."""


class OutOfTime(BaseException):
    """The clock ran out. It is no `Exception`, so that SymPy's own handlers let it through."""


class Work:
    """A countdown in units of work. One unit is about a microsecond on a laptop, but is counted and never timed."""

    def __init__(self, units: float) -> None:
        self.left = units

    def spend(self, units: float) -> None:
        """Pay for a step before taking it."""
        if units > self.left:
            raise OutOfWork
        self.left -= units


def checked_budget(budget: float) -> float:
    """The user's multiple of the default budget, if it is one."""
    return real_number("budget, a multiple of the default effort,", budget)


def within(seconds: float, task: Callable[[], T]) -> T | None:
    """The result of `task`, or None if it takes more than so many seconds of this thread's processor time.

    Signals reach only the main thread, so a watchdog raises `OutOfTime` in the caller instead, between two bytecodes.
    """
    watchdog = _Watchdog(seconds)
    try:
        try:
            watchdog.start()
            return task()
        finally:
            watchdog.armed = False  # An assignment cannot be interrupted, and at most one exception follows it.
            watchdog.stop()
    except OutOfTime:
        watchdog.stop()
        if not watchdog.fired:
            raise  # It belongs to an enclosing limit.
        return None


class _Watchdog(threading.Thread):
    def __init__(self, seconds: float) -> None:
        super().__init__(name="kalgebra-watchdog", daemon=True)
        self.armed, self.fired = True, False
        self._seconds = seconds
        self._watched = threading.get_ident()
        self._clock = time.monotonic
        if hasattr(time, "pthread_getcpuclockid"):
            clock_id = time.pthread_getcpuclockid(self._watched)
            self._clock = lambda: time.clock_gettime(clock_id)
        self._deadline = self._clock() + seconds
        self._wall_deadline = time.monotonic() + seconds * _WALL_SECONDS_PER_PROCESSOR_SECOND
        self._finished = threading.Event()
        self._firing = threading.Lock()

    def run(self) -> None:
        pause = min(self._seconds, threading.TIMEOUT_MAX)
        while not self._finished.wait(pause):
            with self._firing:
                if not self.armed:
                    return
                left = min(self._deadline - self._clock(), self._wall_deadline - time.monotonic())
                if left <= 0:  # Fires again after each pause, in case a bare `except` swallowed the last one.
                    self.fired = True
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(self._watched), ctypes.py_object(OutOfTime)
                    )
            pause = max(left, _POLL_SECONDS)

    def stop(self) -> None:
        with self._firing:
            self._finished.set()
        if self.is_alive():
            self.join()
