"""How much work goes into one commit."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from facegraph.base.options import Progress

# A commit waits for the disk several times. A crash loses at most this much work, none of it acknowledged.
BATCH_ITEMS = 256
BATCH_SECONDS = 1.0

Item = TypeVar("Item")


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch, started = [], time.monotonic()
    for item in items:
        batch.append(item)
        if len(batch) == BATCH_ITEMS or time.monotonic() - started > BATCH_SECONDS:
            yield batch
            batch, started = [], time.monotonic()
    if batch:
        yield batch


def counting(items: Iterable[Item], progress: Progress, stage: str, total: int) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        progress(stage, done, total)
        yield item
