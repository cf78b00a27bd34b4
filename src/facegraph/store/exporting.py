"""Writing an export: all that is sound, and never over a file that holds what the gallery does not."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from sqlite3 import Connection

from facegraph.base.files import StrPath, private_file
from facegraph.errors import GalleryError
from facegraph.store import archive, photos, queries, sightings
from facegraph.store.archive import ExportedFace, ExportedFile, ExportedFolder, ExportedPhoto, Place
from facegraph.store.crops import StoredFace
from facegraph.store.database import Database
from facegraph.store.sightings import Standing

# Of an exported face, whether the gallery's row of that id is blank, and whether it is of the same photo.
_ALIKE, _ERASED = (0, 1), (1, 0)


def export(database: Database, path: StrPath, *, overwrite: bool) -> int:
    """Returns the number of faces written. A damaged one is taken from the export that is replaced, if it can be."""
    database.require()
    target = Path(path)
    is_own = is_own_export(database, target)
    if target.exists() and (
        not target.is_file()
        or database.path.samefile(target)
        or not (is_own or overwrite or not target.stat().st_size)
    ):
        raise GalleryError(f"{path} exists and is not an export of this gallery, so it was left alone.")
    with (
        database.reading() as connection,
        private_file(path, GalleryError) as file,
        zipfile.ZipFile(file, "w") as output,
    ):
        header = {"format": archive.FORMAT, "version": archive.FORMAT_VERSION}
        origin = {"model": queries.header(connection).model_name, "gallery": _uid(connection)}
        output.writestr(archive.HEADER, json.dumps(header | origin))
        damaged: list[int] = []
        lines = io.BytesIO()
        written = 0
        for face, crop in _sound_crops(connection, target if is_own else None, damaged):
            record = archive.face_record(_exported(connection, face, crop))
            output.writestr(record["portrait"], crop.portrait)
            lines.write(_line(record))
            written += 1
        output.writestr(archive.FACES, lines.getbuffer(), zipfile.ZIP_DEFLATED)
        entries = b"".join(_line(archive.library_record(entry)) for entry in _library(connection))
        output.writestr(archive.LIBRARY, entries, zipfile.ZIP_DEFLATED)
        labels = [queries.label(connection, face) for face in damaged]
        lost = queries.count_crops(connection) - written
    if damaged:
        outcome = (
            f"{path} holds all the other faces." if lost else f"{path} is whole: it kept its earlier copies."
        )
        raise queries.damage_report(labels, outcome)
    return written


def is_own_export(database: Database, path: Path) -> bool:
    """An export that names no gallery is known by its faces: some are still here, and none contradicts."""
    if not path.is_file() or database.path.samefile(path):
        return False
    try:
        with archive.opened(path) as earlier, database.reading() as connection:
            if earlier.gallery and _uid(connection):
                return bool(earlier.gallery == _uid(connection))
            query = "SELECT digest IS NULL, digest IS ? FROM crops WHERE face = ?"
            found = {
                connection.execute(query, (record["digest"], record["id"])).fetchone()
                for record in earlier.records()
            }
            return _ALIKE in found and found <= {_ALIKE, _ERASED}
    except GalleryError:
        return False


def _uid(connection: Connection) -> str | None:
    uid: str | None = connection.execute("SELECT uid FROM gallery").fetchone()[0]
    return uid


def _sound_crops(
    connection: Connection, earlier: Path | None, damaged: list[int]
) -> Iterator[tuple[int, StoredFace]]:
    for face, crop in queries.crops_after(connection, 0):
        if crop:
            yield face, crop
        else:
            damaged.append(face)
    if damaged and earlier:
        wanted = set(damaged)
        with archive.opened(earlier) as backup:
            copies = [backup.face(record) for record in backup.records() if record.get("id") in wanted]
        yield from ((copy.id, copy.crop) for copy in copies if isinstance(copy, ExportedFace))


def _exported(connection: Connection, face: int, crop: StoredFace) -> ExportedFace:
    for seen in sightings.where(connection, "face = ?", face):
        rejected = [queries.name_of(connection, person) for person in sightings.rejected(connection, face)]
        photo = photos.picture(connection, seen.photo).pixels
        place = Place(photo, seen.box, seen.reason, Standing(seen.standing), seen.label, rejected)
        return ExportedFace(
            face, queries.name_of(connection, seen.person) if seen.is_confirmed else None, crop, place
        )
    person = queries.people_of(connection, [face])[face]
    return ExportedFace(face, queries.name_of(connection, person), crop, None)


def _library(connection: Connection) -> Iterable[archive.LibraryEntry]:
    for photo, taken in connection.execute("SELECT id, taken FROM photos").fetchall():
        picture = photos.picture(connection, photo)
        yield ExportedPhoto(picture, taken, photos.erased_boxes(connection, photo))
        yield from (ExportedFile(picture.pixels, file) for file in photos.files_of(connection, photo))
    yield from (ExportedFolder(*folder) for folder in photos.folders(connection).items())
    yield from queries.column(connection, "SELECT trace FROM forgotten")


def _line(record: archive.Record) -> bytes:
    return json.dumps(record).encode() + b"\n"
