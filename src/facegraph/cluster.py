"""The Dask side of `parallel.Workers`. Importing it needs the extra `cluster`."""

# Dask's client has no type annotations.
# mypy: allow-untyped-calls

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker, Worker, WorkerPlugin, get_worker

from facegraph.errors import FacegraphError
from facegraph.images import NamedBytes
from facegraph.parallel import Start, single_threaded_libraries

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60


class Cluster:
    """A connection to a Dask scheduler that has at least one worker."""

    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise FacegraphError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            self.close()
            raise FacegraphError(f"the scheduler has no workers: run `dask worker {address}`") from None

    @property
    def threads(self) -> int:
        return max(1, int(self._client.scheduler_info()["total_threads"]))

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def session(self, work: Callable[[Any, Any], Any], shared: Any) -> Iterator[Start]:
        """Put `work` and `shared` on every worker, also on those that join later, until the block ends."""
        name = f"facegraph-{uuid.uuid4().hex}"
        self._client.register_plugin(_Job(partial(work, shared)), name=name)
        try:
            yield partial(self._start, name)
        finally:
            if self._client.status == "running":
                self._client.unregister_worker_plugin(name)

    def _start(self, job_name: str, item: Any) -> Callable[[], Any]:
        try:
            parcel = _Parcel(_with_contents(item))
        except FacegraphError as error:
            unreadable = error
            return lambda: unreadable
        return partial(_outcome, self._client.submit(_run, job_name, parcel, pure=False))


class _Job(WorkerPlugin):
    """A plugin, unlike scattered data, outlives the workers that hold it."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work

    def setup(self, worker: Worker) -> None:
        self._cleanup = ExitStack()
        self._cleanup.enter_context(single_threaded_libraries())

    def teardown(self, worker: Worker) -> None:
        self._cleanup.close()


class _Parcel:
    """Keeps Dask from reading an item's tuples and strings as tasks and keys."""

    def __init__(self, item: Any) -> None:
        self.item = item


def _with_contents(item: Any) -> Any:
    """Swap each path for its file's content, so that workers need no shared disk."""
    if isinstance(item, os.PathLike):
        return NamedBytes.read(item)
    if type(item) in (tuple, list):
        return type(item)(_with_contents(part) for part in item)
    return item


def _run(job_name: str, parcel: _Parcel) -> _Parcel:
    job = get_worker().plugins[job_name]
    assert isinstance(job, _Job)
    return _Parcel(job.work(parcel.item))


def _outcome(future: "Future[_Parcel]") -> Any:
    try:
        return future.result().item
    except KilledWorker:
        return FacegraphError("every worker that tried this photo died, perhaps for want of memory")
