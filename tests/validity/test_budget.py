import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kalgebra.validity.budget import OutOfWork, Work, within


def forever():
    while True:
        with contextlib.suppress(Exception):
            sum(range(100))


def test_work_is_paid_before_it_is_done():
    work = Work(10)
    work.spend(7)
    with pytest.raises(OutOfWork):
        work.spend(4)
    assert work.left == 3


def test_results_and_errors_pass_through_and_no_thread_is_left():
    before = threading.active_count()
    assert within(60, lambda: 3) == 3
    with pytest.raises(ZeroDivisionError):
        within(60, lambda: 1 / 0)
    assert threading.active_count() <= before


def test_an_endless_loop_is_stopped_in_any_thread():
    assert within(0.02, forever) is None
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: within(0.02, forever), range(4))) == [None] * 4


def test_limits_nest():
    assert within(60, lambda: [within(0.02, forever)]) == [None]
    assert within(0.02, lambda: [within(60, forever)]) is None
