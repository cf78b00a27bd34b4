"""Printing: results to standard output; notes, errors and progress to standard error.

Names and paths come from users and files, so they are never read as markup or as terminal codes.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import Any

from facegraph.base.options import Progress
from facegraph.cli.remedies import message

# Control characters, and those that reorder the text around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Status(IntEnum):
    """A command's exit status."""

    DONE = 0
    NOT_SAME = 1
    ERROR = 2

    @classmethod
    def of_batch(cls, failures: int) -> "Status":
        return cls.ERROR if failures else cls.DONE


def line(text: str = "") -> None:
    print(_printable(text), flush=True)


def record(fields: Mapping[str, Any]) -> None:
    print(json.dumps(fields), flush=True)


def result(text: str, fields: Mapping[str, Any], *, as_json: bool) -> None:
    """One result, as a sentence or as JSON."""
    if as_json:
        record(fields)
    else:
        line(text)


def listing(columns: Sequence[str], records: Iterable[Mapping[str, Any]], *, as_json: bool) -> None:
    """Many results, as a table or as JSON."""
    if as_json:
        for fields in records:
            record(fields)
    else:
        table(columns, ([fields[column] for column in columns] for fields in records))


def note(text: str) -> None:
    print(_printable(text), file=sys.stderr, flush=True)


def error(cause: BaseException | str) -> None:
    note(f"error: {message(cause)}")


def skipped(path: Path, why: str) -> None:
    note(f"skipped {path}: {why}")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(title, overflow="fold") for title in header)
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        grid.add_row(*(_printable(str(cell)) for cell in row))
    # In a file or a pipe a row stays on one line.
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000).print(
        grid
    )


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage on a terminal; elsewhere, a line at each tenth of a stage of 200 items or more."""
    if not sys.stderr.isatty():
        yield _log_progress
        return

    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # Results that go to a file must not follow the bar to stderr.
    )
    tasks: dict[str, progress.TaskID] = {}

    def advance(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)

    with bars:
        yield advance


def place(box: Sequence[int]) -> str:
    x, y, width, height = box
    return f"at {x},{y} ({width} x {height})"


def _log_progress(stage: str, done: int, total: int) -> None:
    if total >= 200 and done * 10 // total > (done - 1) * 10 // total:
        note(f"{stage}: {done} of {total}")


def _printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
