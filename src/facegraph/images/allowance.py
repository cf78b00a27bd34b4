"""A bound on the pixels that all threads hold at once, so that memory does not grow with the number of cores."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager


class Allowance:
    """Lets work in, in the order of asking, while its sizes sum to at most `total`. Larger work runs alone."""

    def __init__(self, total: int) -> None:
        self._total, self._used = total, 0
        self._queue: deque[object] = deque()
        self._changed = threading.Condition()

    @contextmanager
    def share(self, size: int) -> Iterator[None]:
        size, ticket = min(size, self._total), object()
        with self._changed:
            self._queue.append(ticket)
            try:
                self._changed.wait_for(lambda: self._queue[0] is ticket and self._used + size <= self._total)
                self._used += size
            finally:
                self._queue.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._used -= size
                self._changed.notify_all()
