"""What local threads and a cluster's workers share: ordered results, and libraries held to one thread."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_order(
    start: Callable[[Item], Callable[[], Result]], items: Iterable[Item], limit: int
) -> Iterator[Result]:
    """Keep `limit` items under way. `start` begins one, and returns a function that awaits its result."""
    in_flight: deque[Callable[[], Result]] = deque()
    for item in items:
        in_flight.append(start(item))
        if len(in_flight) >= limit:
            yield in_flight.popleft()()
    while in_flight:
        yield in_flight.popleft()()


class _SingleThreadedLibraries:
    """Holds BLAS and OpenCV to one thread a caller: their own pools would only fight the workers for cores.

    The setting belongs to the process and maps overlap, so the last holder to leave restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._holders = 0
        self._restore = ExitStack()

    def __enter__(self) -> None:
        import cv2
        from threadpoolctl import threadpool_limits

        with self._lock:
            if self._holders == 0:
                self._restore.callback(cv2.setNumThreads, cv2.getNumThreads())
                cv2.setNumThreads(1)
                self._restore.enter_context(threadpool_limits(1))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._restore.close()


_SINGLE_THREADED = _SingleThreadedLibraries()


def single_threaded_libraries() -> AbstractContextManager[None]:
    return _SINGLE_THREADED


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
