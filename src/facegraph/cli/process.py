"""The command line as a process: its streams, its signals and its exit status."""

import atexit
import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from facegraph.cli import terminal
from facegraph.cli.app import build_app, exiting
from facegraph.cli.direct import plain_verify
from facegraph.cli.options import with_common_options
from facegraph.cli.streams import guarded_streams
from facegraph.cli.terminal import Status
from facegraph.cli.verify import verify

# Imports make many objects and no garbage, and the default of 700 would sift them over and over.
_OBJECTS_A_COLLECTION = 20_000


def main(arguments: list[str] | None = None) -> None:
    """Run the command line, and exit with its status."""
    atexit.register(gc.freeze)  # Collecting what is about to be freed anyway takes a tenth of a `verify`.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    # Pillow's remarks on odd metadata name no photo. One that cannot be read gets an error that does.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
    with guarded_streams() as output, _tidy_termination():
        try:
            # On Windows, Typer also expands the wildcards and variables that the shell leaves alone.
            if os.name != "nt" and (
                options := plain_verify(sys.argv[1:] if arguments is None else arguments)
            ):
                exiting(with_common_options(verify))(**{"model": None, **options})
            build_app()(arguments, prog_name="facegraph")
        except SystemExit:
            output.flush()
            if not output.failure:
                raise
            if not isinstance(output.failure, BrokenPipeError):  # A reader such as `head` leaves on purpose.
                terminal.error(f"the output cannot be written: {output.failure.strerror or output.failure}")
            sys.exit(int(Status.ERROR))


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Unwind on a request to stop, as on Ctrl-C, so that scratch folders go and galleries are closed."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGTERM", "SIGHUP"):
                number = getattr(signal, name, None)
                if number and signal.getsignal(number) == signal.SIG_DFL:  # `nohup` ignores SIGHUP.
                    signal.signal(number, lambda received, _: sys.exit(128 + received))
                    restore.callback(signal.signal, number, signal.SIG_DFL)
        yield
