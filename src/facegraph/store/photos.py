"""Scanned photos, and the files that hold them. Each function runs inside its caller's transaction."""

import os
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from facegraph.detection.face import Box

# The value of `missing` for a photo that no file holds, once all its faces are gone but those decided on.
RETIRED = 2


class Picture(NamedTuple):
    """What a photo shows, whatever its metadata: a digest of its upright pixels, 8 x 8 greys, and its size."""

    pixels: bytes
    sketch: bytes
    width: int
    height: int


class Stamp(NamedTuple):
    """What tells that a file has not changed, without reading it. `sidecars` are their sizes and times."""

    size: int
    modified: int
    sidecars: str


class File(NamedTuple):
    path: str
    photo: int
    stamp: Stamp
    digest: bytes
    orientation: int
    missing: bool = False


_FILES = "SELECT path, photo, size, modified, sidecars, digest, orientation, missing FROM files"


def picture(connection: Connection, photo: int) -> Picture:
    query = "SELECT pixels, sketch, width, height FROM photos WHERE id = ?"
    return Picture(*connection.execute(query, (photo,)).fetchone())


def exists(connection: Connection, photo: int) -> bool:
    """Whether the gallery has the photo whole: one that no file holds may have lost its unnamed faces."""
    query = "SELECT 1 FROM photos WHERE id = ? AND missing < ?"
    return connection.execute(query, (photo, RETIRED)).fetchone() is not None


def faces_in(connection: Connection, photo: int) -> int:
    return int(connection.execute("SELECT count(*) FROM sightings WHERE photo = ?", (photo,)).fetchone()[0])


def with_pixels(connection: Connection, pixels: bytes) -> int | None:
    row = connection.execute("SELECT id FROM photos WHERE pixels = ?", (pixels,)).fetchone()
    return None if row is None else int(row[0])


def add(connection: Connection, shown: Picture) -> int:
    query = "INSERT INTO photos (pixels, sketch, width, height) VALUES (?, ?, ?, ?)"
    return connection.execute(query, shown).lastrowid or 0


def set_date(connection: Connection, photo: int, taken: str | None) -> None:
    """A copy that was stripped of its metadata does not take the date away."""
    connection.execute("UPDATE photos SET taken = coalesce(?, taken) WHERE id = ?", (taken, photo))


def refresh(connection: Connection, photo: int) -> int:
    """Bring a photo's path and its number of faces up to date, and return that number."""
    faces = faces_in(connection, photo)
    # Of several copies, the one that has stood for the photo goes on doing so.
    query = """SELECT files.path, files.missing FROM files JOIN photos ON id = photo WHERE photo = ?
        ORDER BY files.missing, files.path IS NOT photos.path, files.path LIMIT 1"""
    path, missing = connection.execute(query, (photo,)).fetchone() or (None, True)
    query = "UPDATE photos SET path = ?, missing = ?, faces = ? WHERE id = ?"
    connection.execute(query, (path, missing, faces, photo))
    return faces


def discard(connection: Connection, photo: int) -> None:
    """Drop a photo that has no file and no face left. One that holds a forgotten face keeps its fingerprint."""
    if erased_boxes(connection, photo):
        connection.execute("UPDATE photos SET taken = NULL WHERE id = ?", (photo,))
    else:
        connection.execute("DELETE FROM photos WHERE id = ?", (photo,))


def file_at(connection: Connection, path: str) -> File | None:
    return next(_files(connection, "WHERE path = ?", os.fsencode(path)), None)


def files_of(connection: Connection, photo: int) -> list[File]:
    return list(_files(connection, "WHERE photo = ?", photo))


def file_with(connection: Connection, size: int, digest: bytes) -> File | None:
    return next(_files(connection, "WHERE size = ? AND digest = ? LIMIT 1", size, digest), None)


def has_size(connection: Connection, size: int) -> bool:
    return connection.execute("SELECT 1 FROM files WHERE size = ?", (size,)).fetchone() is not None


def stamps_under(connection: Connection, root: str) -> dict[bytes, tuple[int, int, str, int, int]]:
    """For `root` and each file below it: its stamp, whether it is missing, and its number of faces."""
    query = """SELECT files.path, size, modified, sidecars, files.missing, faces FROM files
        JOIN photos ON photos.id = photo WHERE files.path BETWEEN ? AND ?"""
    return {row[0]: row[1:] for span in _spans(root) for row in connection.execute(query, span)}


def put_file(connection: Connection, file: File) -> None:
    query = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    connection.execute(query, (os.fsencode(file.path), file.photo, *file.stamp, *file[3:]))


def drop_file(connection: Connection, path: str) -> None:
    connection.execute("DELETE FROM files WHERE path = ?", (os.fsencode(path),))


def folders(connection: Connection) -> dict[str, bool]:
    """The paths that were scanned, each with whether its photos are crops."""
    rows = connection.execute("SELECT path, cropped FROM folders")
    return {os.fsdecode(path): bool(cropped) for path, cropped in rows}


def add_folder(connection: Connection, path: str, *, cropped: bool) -> None:
    connection.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", (os.fsencode(path), cropped))


def drop_folder(connection: Connection, root: str) -> None:
    connection.executemany("DELETE FROM folders WHERE path BETWEEN ? AND ?", _spans(root))


def erased_boxes(connection: Connection, photo: int) -> list[Box]:
    """Where forgotten faces were, so that no scan stores them again."""
    query = "SELECT x, y, width, height FROM erased_faces WHERE photo = ?"
    return [Box(*row) for row in connection.execute(query, (photo,))]


def add_erased_box(connection: Connection, photo: int, box: Box) -> None:
    if box not in erased_boxes(connection, photo):
        connection.execute("INSERT INTO erased_faces VALUES (?, ?, ?, ?, ?)", (photo, *box))


def drop_erased_box(connection: Connection, photo: int, box: Box) -> None:
    query = "DELETE FROM erased_faces WHERE (photo, x, y, width, height) = (?, ?, ?, ?, ?)"
    connection.execute(query, (photo, *box))


def _spans(root: str) -> list[tuple[bytes, bytes]]:
    """The ranges of paths that are `root` or lie below it."""
    itself, below = os.fsencode(root), os.fsencode(root.rstrip(os.sep) + os.sep)
    return [(itself, itself), (below, below + b"\xff" * 256)]


def _files(connection: Connection, condition: str, *values: object) -> Iterator[File]:
    rows = connection.execute(f"{_FILES} {condition}", values).fetchall()
    return (File(os.fsdecode(row[0]), row[1], Stamp(*row[2:5]), row[5], row[6], bool(row[7])) for row in rows)
