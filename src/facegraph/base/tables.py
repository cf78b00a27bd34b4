"""CSV files as people and spreadsheets keep them: pairs of photos in, results out."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from facegraph.base.files import private_file
from facegraph.base.marks import head
from facegraph.errors import FacegraphError

_DELIMITERS = ",;\t|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class PairRow(NamedTuple):
    """`place` is the file and line, for messages. `extra` has the other columns that were asked for."""

    a: str
    b: str
    error: FacegraphError | None
    place: str
    extra: dict[str, str]


def read_pairs(path: Path, extra: Sequence[str] = ()) -> list[PairRow]:
    """The cells of the columns `a` and `b`, each row with what is wrong with it, if anything.

    `extra` names more columns, in lower case; a missing one is empty.
    The header is the first row that names both columns. Rows above it, and empty rows, are passed over.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in _DELIMITERS:
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = ([cell.strip() for cell in row] for row in reader)
            header = next((row for row in map(_lowered, rows) if "a" in row and "b" in row), None)
            if header:
                filled = (row for row in rows if any(row) and _lowered(row) != header)
                return [_pair(row, header, f"{path}, line {reader.line_num}", extra) for row in filled]
    except UnicodeDecodeError:
        raise FacegraphError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from None
    except OSError as error:
        raise FacegraphError(f"{path} cannot be read: {error.strerror}") from None
    except csv.Error as error:
        raise FacegraphError(f"{path} is not a CSV file: {error}") from None
    raise FacegraphError(f"{path} has no header row with the columns a and b: put the line `a,b` first")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file in which no text cell is a formula. The byte-order mark says UTF-8 to Excel."""
    text = io.StringIO()
    csv.writer(text).writerows([header, *([_inert(cell) for cell in row] for row in rows)])
    with private_file(path) as file:
        file.write(text.getvalue().encode("utf-8-sig", errors="backslashreplace"))


def table_with(*headers: Sequence[str]) -> Callable[[Path], bool]:
    """Files that `write_table` wrote under one of these headers. One that gained a column is the user's."""
    first_lines = tuple(f"{','.join(header)}\r\n".encode("utf-8-sig") for header in headers)
    return lambda path: head(path).startswith(first_lines)


def _pair(row: list[str], header: list[str], place: str, extra: Sequence[str]) -> PairRow:
    cells = dict(zip(header, row, strict=False))
    a, b = cells.get("a", ""), cells.get("b", "")
    fault = None
    if any("\n" in cell for cell in (a, b)):
        fault = "a path runs over several lines; is a quote left open?"
    elif not (a and b):
        fault = f"column {'b' if a else 'a'} is empty"
    elif any(row[len(header) :]):
        fault = "more cells than columns; quote paths that hold the separator"
    error = FacegraphError(f"{place}: {fault}") if fault else None
    return PairRow(a, b, error, place, {column: cells.get(column, "") for column in extra})


def _lowered(row: list[str]) -> list[str]:
    return [cell.lower() for cell in row]


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
