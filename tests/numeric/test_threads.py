import threading

import pytest
from threadpoolctl import threadpool_info

from kalgebra.numeric.threads import cancelled, run_tasks, split, thread_count


def test_results_keep_their_order():
    assert run_tasks(lambda part: list(range(10))[part], split(10, 4), 3) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]


def test_n_jobs(monkeypatch):
    assert thread_count(3) == 3 and thread_count(-1000) == 1 and thread_count(-1) == thread_count()
    assert set(run_tasks(lambda _: threading.get_ident(), range(9), 1)) == {threading.get_ident()}
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count() == 1


def test_tasks_run_together_and_nested_ones_do_not():
    barrier = threading.Barrier(3, timeout=30)

    def task(_):
        barrier.wait()
        return set(run_tasks(lambda _: threading.get_ident(), range(5), 4)) == {threading.get_ident()}

    assert run_tasks(task, range(3), 3) == [True] * 3


def test_an_interrupt_stops_the_other_threads():
    caller, started, barrier, stopped = threading.get_ident(), [], threading.Barrier(2, timeout=30), threading.Event()

    def task(item):
        started.append(item)
        barrier.wait()
        if threading.get_ident() == caller:
            raise KeyboardInterrupt
        while not cancelled():
            stopped.wait(0.001)
        stopped.set()

    with pytest.raises(KeyboardInterrupt):
        run_tasks(task, range(100), 2)
    assert stopped.wait(30) and sorted(started) == [0, 1]


def test_an_error_in_any_task_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda item: 1 / (item - 7), range(20), 2)


def test_blas_is_held_to_one_thread_and_restored():
    def blas_threads(_=None):
        return min((pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"), default=1)

    before = blas_threads()
    assert run_tasks(blas_threads, range(2), 2, blas=True) == [1, 1]
    assert blas_threads() == before
