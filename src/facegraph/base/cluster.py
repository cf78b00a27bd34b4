"""The Dask side of `parallel.Workers`. Importing it needs the extra `cluster`."""

# Dask's client has no type annotations.
# mypy: allow-untyped-calls

import os
import pickle
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import dask
from distributed import Client, KilledWorker, Worker, WorkerPlugin, get_worker

from facegraph.base.named_bytes import NamedBytes
from facegraph.base.threads import in_order, single_threaded_libraries
from facegraph.errors import FacegraphError

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60
_BATCH_ITEMS, _BATCH_BYTES = 8, 2**20
_TASKS_PER_THREAD = 3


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

    def close(self) -> None:
        self._client.close()

    def map(self, work: Callable[[Any], Any], items: Iterable[Any]) -> Generator[Any, None, None]:
        """Put `work` on every worker, also on those that join later, and yield its outcomes in order."""
        name = f"facegraph-{uuid.uuid4().hex}"
        threads = max(1, self._client.scheduler_info()["total_threads"])
        self._client.register_plugin(_Job(work), name=name)
        try:
            for outcomes in in_order(
                partial(self._start, name), _batches(items), threads * _TASKS_PER_THREAD
            ):
                yield from outcomes
        finally:
            if self._client.status == "running":
                self._client.unregister_worker_plugin(name)

    def _start(self, job_name: str, batch: list[bytes]) -> Callable[[], list[Any]]:
        # Dask's advice against large tasks is meant for data that is used twice.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            future = self._client.submit(_run, job_name, batch, pure=False)

        def outcomes() -> list[Any]:
            try:
                return list(future.result())
            except KilledWorker:
                return [
                    FacegraphError("several workers died on this photo's batch, perhaps out of memory")
                ] * len(batch)

        return outcomes


class _Job(WorkerPlugin):
    """A plugin, unlike scattered data, outlives the workers that hold it."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work

    def setup(self, worker: Worker) -> None:
        self._cleanup = ExitStack()
        self._cleanup.enter_context(single_threaded_libraries())

    def teardown(self, worker: Worker) -> None:
        self._cleanup.close()


def _batches(items: Iterable[Any]) -> Iterator[list[bytes]]:
    """Pickled items, several to a task: with one each, the scheduler would limit a large cluster."""
    batch: list[bytes] = []
    for item in items:
        try:
            batch.append(pickle.dumps(_with_contents(item)))
        except FacegraphError as unreadable:
            batch.append(pickle.dumps(unreadable))
        if len(batch) == _BATCH_ITEMS or sum(map(len, batch)) >= _BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _with_contents(item: Any) -> Any:
    """Swap each path for its file's content, so that workers need no shared disk."""
    if isinstance(item, os.PathLike):
        return NamedBytes.read(item)
    if type(item) in (tuple, list):
        return type(item)(_with_contents(part) for part in item)
    return item


def _run(job_name: str, batch: list[bytes]) -> list[Any]:
    job = get_worker().plugins[job_name]
    assert isinstance(job, _Job)
    return [item if isinstance(item, FacegraphError) else job.work(item) for item in map(pickle.loads, batch)]
