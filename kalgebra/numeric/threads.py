"""A shared pool of threads for routines that release the GIL. It survives fork, nesting and Ctrl-C."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from kalgebra.errors import ParameterError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 256


class _Shared:
    """What all callers share. A forked child starts afresh, since it inherits neither threads nor lock owners."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="kalgebra")  # Threads start on demand.
        self.lock = threading.Lock()
        self.blas_holders = 0
        self.blas_limit: Any = None


_shared = _Shared()
_task = threading.local()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.reset)


def thread_count(n_jobs: int | None = None) -> int:
    """The threads that `n_jobs` asks for: None or -1 is every usable core, -2 all but one. Inside a task it is 1."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ParameterError(f"n_jobs is {n_jobs!r}. Give a number of threads, or None or -1 for all cores.")
    if getattr(_task, "stop", None) is not None:
        return 1
    if n_jobs is not None and n_jobs > 0:
        return min(int(n_jobs), _MOST_THREADS)
    return max(1, _usable_cores() + 1 + int(n_jobs or -1))


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # joblib, Dask and batch schedulers give each worker its share of the cores through this variable.
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(share)) if share.isdecimal() and int(share) > 0 else cores


def split(count: int, size: int) -> list[slice]:
    """range(count) cut into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def cancelled() -> bool:
    """Whether the `run_tasks` around this call has failed or been interrupted. A long task polls this and returns."""
    stop = getattr(_task, "stop", None)
    return stop is not None and stop.is_set()


def run_tasks(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = None, blas: bool = False
) -> list[Result]:
    """[function(item) for item in items], on up to `n_jobs` threads, of which the caller's is one.

    An error or Ctrl-C stops the run between items. With `blas`, BLAS is held to one thread meanwhile.
    """
    work = list(items)
    threads = min(thread_count(n_jobs), len(work)) if len(work) > 1 else 1
    if threads == 1:
        return [function(item) for item in work]
    results: list[Any] = [None] * len(work)
    positions, lock, stop = iter(range(len(work))), threading.Lock(), threading.Event()

    def drain() -> None:
        _task.stop = stop
        try:
            while not stop.is_set():
                with lock:
                    position = next(positions, None)
                if position is None:
                    return
                results[position] = function(work[position])
        except BaseException:
            stop.set()
            raise
        finally:
            _task.stop = None

    helpers: list[Future[None]] = []
    with single_threaded_blas() if blas else nullcontext():
        try:
            with suppress(RuntimeError):  # No thread can start (at exit, or under a quota): the caller does it all.
                for _ in range(threads - 1):
                    helpers.append(_shared.pool.submit(drain))
            drain()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        finally:
            stop.set()
    return results


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The setting is global, so the first holder sets it and the last restores it."""
    with _shared.lock:
        if _shared.blas_holders == 0:
            _shared.blas_limit = _blas_controller().limit(limits=1, user_api="blas")
        _shared.blas_holders += 1
    try:
        yield
    finally:
        with _shared.lock:
            _shared.blas_holders -= 1
            if _shared.blas_holders == 0:
                _shared.blas_limit.restore_original_limits()


@cache
def _blas_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
