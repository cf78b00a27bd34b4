"""Per-photo work on local threads or on a Dask cluster, behind one `map`."""

import operator
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Self, TypeVar

from facegraph.base.options import Progress
from facegraph.base.threads import in_order, single_threaded_libraries, usable_cores
from facegraph.errors import FacegraphError

if TYPE_CHECKING:
    from facegraph.base.cluster import Cluster

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough that one slow photo at the head of the queue leaves no thread idle.
_IN_FLIGHT_PER_THREAD = 8


class Workers:
    """Where bulk work runs: on `jobs` threads (default: one a core), or on the Dask cluster at `cluster`.

    Leaving a `with` block closes the connection to the cluster. Local threads need no closing.
    """

    def __init__(self, jobs: int | None = None, cluster: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise ValueError(f"jobs must be at least 1, not {jobs}")
        self.jobs = jobs or usable_cores()
        self._cluster = _connect(cluster) if cluster else None

    @property
    def is_local(self) -> bool:
        return self._cluster is None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._cluster:
            self._cluster.close()

    def map(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Iterable[Item],
        *,
        progress: Progress | None = None,
        stage: str = "Working",
    ) -> Generator[Result | FacegraphError, None, None]:
        """Yield `function(shared, item)` for each item in order, or the `FacegraphError` that it raised.

        Only a few items a thread are taken ahead. On a cluster, `function` must be importable, `shared` goes
        to each worker once, and a `Path` in an item arrives as the file's content (`NamedBytes`).
        """
        total = operator.length_hint(items)
        work = partial(_attempt, function, shared)
        outcomes = (
            self._cluster.map(work, items) if self._cluster else _map_on_threads(work, items, self.jobs)
        )
        with closing(outcomes):
            for done, outcome in enumerate(outcomes, 1):
                if progress:
                    progress(stage, done, max(done, total))
                yield outcome


def results(outcomes: Iterable[Result | FacegraphError]) -> list[Result]:
    """The outcomes of work that has no excuse to fail; the first error is raised."""
    listed = []
    for outcome in outcomes:
        if isinstance(outcome, FacegraphError):
            raise outcome
        listed.append(outcome)
    return listed


def _map_on_threads(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result, None, None]:
    pool = ThreadPoolExecutor(jobs, thread_name_prefix="facegraph")
    with single_threaded_libraries():
        try:
            yield from in_order(
                lambda item: pool.submit(work, item).result, items, jobs * _IN_FLIGHT_PER_THREAD
            )
        finally:
            pool.shutdown(cancel_futures=True)


def _attempt(
    function: Callable[[Shared, Item], Result], shared: Shared, item: Item
) -> Result | FacegraphError:
    try:
        return function(shared, item)
    except FacegraphError as error:
        # Its traceback would keep the decoded photo alive for as long as the caller keeps the error.
        error.__cause__ = error.__context__ = None
        return error.with_traceback(None)


def _connect(address: str) -> "Cluster":
    try:
        from facegraph.base.cluster import Cluster
    except ImportError as error:
        raise FacegraphError("a cluster needs an extra: pip install 'facegraph[cluster]'") from error
    return Cluster(address)
