"""Standard output and error that may fail, as a closed pipe or a full disk does, without ending the work."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast


class GuardedStream:
    """Passes text on until the stream fails. From then on it drops the text, and `failure` says why."""

    current_output: "GuardedStream | None" = None

    def __init__(self, stream: TextIO | None) -> None:
        self.failure: OSError | None = None
        self._was_closed = stream is None
        # This also takes the free descriptor, so that no library's warning lands in a file opened later.
        self._stream = stream or open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
        if isinstance(self._stream, io.TextIOWrapper):
            self._stream.reconfigure(errors="backslashreplace")  # The console may lack a name's script.

    def write(self, text: str) -> int:
        with self._guard():
            self._stream.write(text)
            if self._was_closed and text:
                raise OSError("it is closed")
        return len(text)

    def flush(self) -> None:
        with self._guard():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self.failure:
                self.failure = error
                with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                    os.dup2(nowhere.fileno(), self._stream.fileno())  # Or Python's last flush fails too.


@contextmanager
def guarded_streams() -> Iterator[GuardedStream]:
    """Guard both streams, and give standard output."""
    output, notes = GuardedStream(sys.stdout), GuardedStream(sys.stderr)
    GuardedStream.current_output = output
    try:
        with redirect_stdout(cast(TextIO, output)), redirect_stderr(cast(TextIO, notes)):
            yield output
    finally:
        GuardedStream.current_output = None


def nobody_reads() -> bool:
    """Whether standard output has failed. A batch that does nothing but print should then stop."""
    output = GuardedStream.current_output
    return output is not None and output.failure is not None
