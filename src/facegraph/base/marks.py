"""How facegraph knows its own files again: each says near its start which command made it."""

import os
import re
from pathlib import Path

from facegraph.base.files import StrPath

# A folder that holds a file of this name is passed over when a folder above it is searched for photos.
COPIES_MARKER = ".facegraph-copies"

_HEAD_BYTES = 2048
_TAIL_BYTES = 2**16
_MARK = re.compile(rb"Made by facegraph \(([a-z ]+)\)")


def mark(command: str) -> str:
    """The text to put in a file's metadata."""
    return f"Made by facegraph ({command})"


def maker(file: StrPath | bytes) -> str | None:
    """The command that made a file, given by path or content, or None if it bears no mark."""
    start = file[:_HEAD_BYTES] if isinstance(file, bytes) else head(file)
    if start.startswith(b"%PDF") and not isinstance(file, bytes):  # Its metadata comes last.
        start = _tail(file)
    found = _MARK.search(start.replace(b"\\", b""))  # PDF escapes brackets.
    return found[1].decode() if found else None


def head(path: StrPath) -> bytes:
    """A file's first bytes, or none if it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:
        return b""


def _tail(path: StrPath) -> bytes:
    with Path(path).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return file.read()
