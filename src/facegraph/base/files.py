"""Writing files that hold biometric data: whole or not at all, and for their owner alone."""

import functools
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from facegraph.errors import FacegraphError

StrPath = str | os.PathLike[str]

_PARTIAL = "facegraph-{}.partial"
_ABANDONED_SECONDS = 600


@contextmanager
def private_file(
    path: StrPath, failure: type[FacegraphError] = FacegraphError, *, mode: int | None = None
) -> Iterator[IO[bytes]]:
    """Open a binary file that replaces `path` only once the block has ended without an error.

    Until then the file has no name, so the system frees it however the process ends. An `OSError`, such as
    that of a full disk, is raised as a `failure` that names the file. With a `mode`, the file is not private:
    it gets those permissions, or on Windows its folder's.
    """
    try:
        target = Path(os.path.realpath(path))  # A link to a backup on another disk stays a link.
        target.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        _remove_abandoned(target.parent)
        with _nameless_file(target.parent, mode) as file:
            yield file
            file.flush()
            _publish(file, target, mode)
    except OSError as error:
        raise failure(f"{path} cannot be written: {error.strerror or error}") from error


def make_private(path: StrPath) -> None:
    """Keep other users out of a file, where its drive knows of users: FAT does not."""
    with suppress(OSError):
        if sys.platform == "win32":
            from facegraph.base.windows import restrict_to_owner

            restrict_to_owner(os.fspath(path))
        else:
            Path(path).chmod(0o600)


def _nameless_file(folder: Path, mode: int | None) -> IO[bytes]:
    if sys.platform == "linux":
        with suppress(OSError):  # Unlike tempfile's, this one can be given a name. Not every drive has it.
            descriptor = os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600)
            if mode is not None:
                os.fchmod(descriptor, mode)
            return os.fdopen(descriptor, "w+b")
    file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    if sys.platform == "win32":
        make_private(file.name)
    return file


def _publish(file: IO[bytes], target: Path, mode: int | None) -> None:
    if _link(file, target):
        return
    partial = target.with_name(_PARTIAL.format(secrets.token_hex(8)))
    try:
        if not _link(file, partial):
            _copy(file, partial, mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _link(file: IO[bytes], name: Path) -> bool:
    """Give a nameless file a name that is free, if the system can."""
    if sys.platform != "linux" or os.path.lexists(name):
        return False
    os.fsync(file.fileno())
    try:
        # Python follows the link in /proc only when it is given some descriptor, which is then unused.
        os.link(f"/proc/self/fd/{file.fileno()}", name, src_dir_fd=file.fileno())
    except OSError:
        return False
    return True


def _copy(file: IO[bytes], name: Path, mode: int | None) -> None:
    with open(name, "xb", opener=functools.partial(os.open, mode=0o600)) as copy:
        if mode is None:
            make_private(name)
        elif sys.platform != "win32":
            with suppress(OSError):  # FAT has no modes.
                os.fchmod(copy.fileno(), mode)
        file.seek(0)
        shutil.copyfileobj(file, copy)
        copy.flush()
        os.fsync(copy.fileno())


@functools.lru_cache(maxsize=1024)  # Once a folder, not once for each of its thousands of copies.
def _remove_abandoned(folder: Path) -> None:
    """Remove what a power cut left during `_copy`, and the hidden partial files of version 0.1.0."""
    for pattern in (_PARTIAL.format("?" * 16), "." + _PARTIAL.format("?" * 8)):
        for partial in folder.glob(pattern):
            with suppress(OSError):
                if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                    partial.unlink()
