"""CSV files as people and spreadsheets keep them: pairs of photos in, identified faces out."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from facegraph.base.files import private_file
from facegraph.base.marks import head
from facegraph.cli.paths import IsOwn
from facegraph.errors import FacegraphError

_DELIMITERS = ",;\t|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_pairs(path: Path) -> list[tuple[str, str, FacegraphError | None]]:
    """The cells of the columns `a` and `b`, each row with what is wrong with it, if anything.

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
                return [_pair(row, header, f"{path}, line {reader.line_num}") for row in filled]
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


def table_with(*headers: Sequence[str]) -> IsOwn:
    """Files that `write_table` wrote under one of these headers. One that gained a column is the user's."""
    first_lines = tuple(f"{','.join(header)}\r\n".encode("utf-8-sig") for header in headers)
    return lambda path: head(path).startswith(first_lines)


def _pair(row: list[str], header: list[str], place: str) -> tuple[str, str, FacegraphError | None]:
    cells = dict(zip(header, row, strict=False))
    a, b = cells.get("a", ""), cells.get("b", "")
    if any("\n" in cell for cell in (a, b)):
        return a, b, FacegraphError(f"{place}: a path runs over several lines; is a quote left open?")
    if not (a and b):
        return a, b, FacegraphError(f"{place}: column {'b' if a else 'a'} is empty")
    if any(row[len(header) :]):
        return a, b, FacegraphError(f"{place}: more cells than columns; quote paths that hold the separator")
    return a, b, None


def _lowered(row: list[str]) -> list[str]:
    return [cell.lower() for cell in row]


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
