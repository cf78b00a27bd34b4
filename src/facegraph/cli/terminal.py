"""Printing: results to standard output; notes, errors and progress to standard error.

Names and paths come from users and files, so they are never read as markup or as terminal codes.
"""

import json
import re
import shutil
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
_GAP = "   "
_MOST_FOLDED_ROWS = 200  # Folding takes about a millisecond a row.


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
    """Aligned columns. A row stays on one line, unless a short table is too wide for the terminal."""
    cells = [[_printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    total = sum(widths) + len(_GAP) * (len(widths) - 1)
    if sys.stdout.isatty() and total > shutil.get_terminal_size().columns and len(cells) <= _MOST_FOLDED_ROWS:
        _folded_table(cells)
        return
    lines = [
        _GAP.join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]
    rule = "─" if sys.stdout.encoding.lower().startswith("utf") else "-"
    print("\n".join([lines[0], rule * total, *lines[1:]]), flush=True)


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


def _folded_table(cells: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(title, overflow="fold") for title in cells[0])
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells[1:]:
        grid.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(grid)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _log_progress(stage: str, done: int, total: int) -> None:
    if total >= 200 and done * 10 // total > (done - 1) * 10 // total:
        note(f"{stage}: {done} of {total}")


def _printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
