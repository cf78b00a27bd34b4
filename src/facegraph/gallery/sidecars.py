"""Writing the gallery's names into XMP sidecars, beside each file of each photo."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from facegraph.base.files import private_file
from facegraph.base.options import Progress
from facegraph.errors import FacegraphError, PhotoError
from facegraph.gallery.areas import Area
from facegraph.gallery.batches import batches
from facegraph.gallery.browsing import View
from facegraph.gallery.listing import Listed, Unreadable, list_one
from facegraph.gallery.results import LibraryFace, Sidecar, SidecarStatus
from facegraph.gallery.xmp import rdf, writing
from facegraph.gallery.xmp.regions import MAX_REGIONS, Region, Shape, mwg_regions, own_regions
from facegraph.store import names, photos, queries, sightings
from facegraph.store.database import Database

_WITH_NAMES_OR_SIDECARS = """SELECT path FROM files WHERE sidecars != '' OR photo IN (
    SELECT photo FROM sightings WHERE person NOT NULL AND score >= (SELECT recognised FROM library))"""


class _Written(NamedTuple):
    """A sidecar's outcome, the faces that it names, and its photo's file if no scan need read that again."""

    outcome: Sidecar
    faces: Sequence[LibraryFace] = ()
    file: photos.File | None = None


def write_sidecars(database: Database, *, dry_run: bool, progress: Progress) -> Iterator[Sidecar]:
    """Visits the files with names, and every sidecar that may hold a name that is no longer wanted."""
    with database.reading() as connection:
        found = connection.execute(f"{_WITH_NAMES_OR_SIDECARS} UNION SELECT path FROM sidecars")
        paths = [os.fsdecode(path) for (path,) in found]
        keys = {names.name_key(name) for name in queries.people(connection)}
    done = 0
    for batch in batches(_visit(database, path, keys, dry_run=dry_run) for path in paths):
        written = [each for each in batch if each]
        if not dry_run and any(each.outcome.status in ("created", "updated") for each in written):
            with database.writing() as connection:
                for each in written:
                    _remember(connection, each)
        yield from (each.outcome for each in written)
        progress("Writing sidecars", done := done + len(batch), len(paths))


def _visit(database: Database, path: str, keys: set[str], *, dry_run: bool) -> _Written | None:
    with database.reading() as connection:
        file = photos.file_at(connection, path)
        photo = file and View(connection).photo(file.photo)
    faces = [face for face in (photo.faces if photo else ()) if face.state in ("confirmed", "recognised")]
    listed, people = list_one(path), tuple(dict.fromkeys(face.person or "" for face in faces))
    sidecar = _sidecar_of(path)
    exists = os.path.isfile(sidecar)  # noqa: PTH113
    is_current = isinstance(listed, Listed) and file is not None and listed.stamp[:2] == file.stamp[:2]
    if not exists and (not faces or (file and file.missing and isinstance(listed, Unreadable))):
        return None
    try:
        packet = rdf.parse(rdf.read_file(sidecar) if exists else rdf.EMPTY, sidecar)
        if max(len(mwg_regions(packet)), len(own_regions(packet))) > MAX_REGIONS:
            raise PhotoError(f"{sidecar}: its XMP has over {MAX_REGIONS:,} face regions")
        if file and photo and is_current:
            size = photo.width, photo.height
            regions = [Region(f.person or "", Area.of(f.box, *size), f.state == "confirmed") for f in faces]
            changed = writing.set_names(packet, regions, Shape(*size, file.orientation))
        else:  # Where the faces are is no longer known, but a forgotten name still has to go.
            changed = writing.keep_only(packet, keys)
        if changed and not dry_run:
            _replace(sidecar, rdf.serialise(packet), like=sidecar if exists else path)
        if faces and file and not is_current and not file.missing:
            raise PhotoError(f"{path} has changed or moved since it was scanned: scan it again first")
    except FacegraphError as error:
        return _Written(Sidecar(sidecar, None, people, error))
    if not (changed or (faces and is_current)):
        return None
    status: SidecarStatus = "unchanged" if not changed else "updated" if exists else "created"
    if not (is_current and file and isinstance(listed, Listed)):
        return _Written(Sidecar(sidecar, status, ()))
    # Names that another program added since the last scan are still to be read, so then the stamp stays.
    after = list_one(path)
    was_read = listed.stamp == file.stamp and isinstance(after, Listed) and after.stamp[:2] == file.stamp[:2]
    return _Written(
        Sidecar(sidecar, status, people),
        faces,
        file._replace(stamp=after.stamp) if was_read and isinstance(after, Listed) else None,
    )


def _sidecar_of(path: str) -> str:
    return (
        f"{path}.XMP"
        if not os.path.lexists(f"{path}.xmp") and os.path.lexists(f"{path}.XMP")
        else f"{path}.xmp"
    )


def _replace(sidecar: str, content: bytes, *, like: str) -> None:
    """With the permissions of the old sidecar or of the photo, so that whoever reads those can read it."""
    mode = 0o600
    with suppress(OSError):
        mode = stat.S_IMODE(Path(like).stat().st_mode) & 0o666
    if like == sidecar and not mode & stat.S_IWUSR:
        raise PhotoError(f"{sidecar} is read-only, so it was left alone")
    if like != sidecar and os.path.lexists(sidecar):
        raise PhotoError(f"{sidecar} is not a plain file, so it was left alone")
    with private_file(sidecar, PhotoError, mode=mode | stat.S_IWUSR) as file:
        file.write(content)


def _remember(connection: Connection, written: _Written) -> None:
    if written.outcome.status not in ("created", "updated"):
        return
    path = os.fsencode(written.outcome.path[: -len(".xmp")])
    connection.execute("INSERT OR IGNORE INTO sidecars VALUES (?)", (path,))
    for (
        face
    ) in written.faces:  # Even if another program drops the record of which names were only recognised.
        sightings.set_label(connection, face.id, names.trace(face.person or ""))
    if (
        (file := written.file)
        and (now := photos.file_at(connection, file.path))
        and now.digest == file.digest
    ):
        photos.put_file(connection, file)
