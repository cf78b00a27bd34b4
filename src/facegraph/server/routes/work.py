"""What the routes share. One that decodes a photo waits for the pool; the quick ones do not queue behind it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from fastapi import UploadFile

from facegraph.images import NamedBytes

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Pool:
    def __init__(self, jobs: int) -> None:
        self._threads = ThreadPoolExecutor(jobs, thread_name_prefix="facegraph")

    async def run(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return await asyncio.wrap_future(self._threads.submit(work, *args, **kwargs))


async def photo_of(upload: UploadFile) -> NamedBytes:
    """Bytes, so that nothing a client sends is ever taken for a path."""
    return NamedBytes.of(await upload.read(), upload.filename or "upload")
