import itertools
import time

import cv2
import pytest
from threadpoolctl import threadpool_info

from facegraph.base.parallel import Workers
from facegraph.errors import PhotoError


def scale_unless_seven(factor, number):
    time.sleep(0.002 * (number % 3))
    if number == 7:
        raise PhotoError("seven")
    return factor * number


@pytest.mark.parametrize("jobs", [1, 4])
def test_results_keep_their_order_and_errors_their_place(jobs):
    ticks = []
    results = list(
        Workers(jobs).map(scale_unless_seven, 10, range(50), progress=lambda *tick: ticks.append(tick))
    )
    assert str(results.pop(7)) == "seven"
    assert results == [10 * number for number in range(50) if number != 7]
    assert [tick[1:] for tick in ticks] == [(done, 50) for done in range(1, 51)]


def test_work_in_flight_is_bounded():
    endless = itertools.count()
    assert next(Workers(2).map(scale_unless_seven, 1, endless)) == 0
    assert next(endless) <= 16


def test_a_bug_is_raised_not_yielded():
    with pytest.raises(ZeroDivisionError):
        list(Workers(2).map(divmod, 1, [1, 0]))


def test_libraries_are_held_to_one_thread_and_then_released():
    def thread_counts(*_):
        return {
            cv2.getNumThreads(),
            *(pool["num_threads"] for pool in threadpool_info() if pool.get("threading_layer") == "pthreads"),
        }

    before = thread_counts()
    first, second = (Workers(2).map(thread_counts, None, range(40)) for _ in range(2))
    assert next(first) == next(second) == {1}
    assert [*first, *second] == [{1}] * 78  # The first to start is not the last to end.
    assert thread_counts() == before
