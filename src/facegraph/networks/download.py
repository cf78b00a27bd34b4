"""Fetching one file, with progress and the system's certificates."""

import io
from contextlib import suppress

import pooch
import truststore

from facegraph.base.options import Progress

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 18


class _TooLongError(Exception):
    """More bytes came than the file has, so it cannot pass its checksum."""


class _Meter:
    """The progress bar that pooch drives."""

    def __init__(self, label: str, most: int, progress: Progress | None) -> None:
        self._label, self._most, self._progress = label, most, progress
        self._done = self.total = 0

    def update(self, count: int) -> None:
        self._done += count  # pooch counts a short last chunk as a whole one.
        if self._done > self._most + _CHUNK_BYTES:
            raise _TooLongError
        if self._progress:
            total = self.total or self._most
            self._progress(self._label, min(self._done, total), total)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        """There is nothing to release."""


def download(url: str, label: str, most: int, progress: Progress | None) -> bytes:
    """The content at `url`, cut off soon after `most` bytes. Any failure is an `OSError`."""
    fetch = pooch.HTTPDownloader(_Meter(label, most, progress), _CHUNK_BYTES, timeout=_TIMEOUT_SECONDS)
    content = io.BytesIO()
    # requests knows only its own certificates, and so fails behind a company's proxy.
    truststore.inject_into_ssl()
    try:
        with suppress(_TooLongError):
            fetch(url, content, None)
    finally:
        truststore.extract_from_ssl()
    return content.getvalue()
