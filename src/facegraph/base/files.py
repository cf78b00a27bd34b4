"""Writing files that hold biometric data: whole or not at all, and for their owner alone."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from facegraph.errors import FacegraphError

StrPath = str | os.PathLike[str]


@contextmanager
def private_file(path: StrPath, failure: type[FacegraphError] = FacegraphError) -> Iterator[IO[bytes]]:
    """Open a binary file that replaces `path` only once the block has ended without an error.

    An `OSError`, such as that of a full disk, is raised as a `failure` that names the file.
    """
    target = Path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        descriptor, partial = tempfile.mkstemp(dir=target.parent, prefix=".facegraph-", suffix=".partial")
        try:
            with os.fdopen(descriptor, "w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            Path(partial).replace(target)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise failure(f"{path} cannot be written: {error.strerror or error}") from error
