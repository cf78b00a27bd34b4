"""Writing the gallery's names into XMP sidecars, beside each file of each photo."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from facegraph.base.files import private_file
from facegraph.base.options import Progress
from facegraph.errors import FacegraphError, PhotoError
from facegraph.gallery.areas import Area
from facegraph.gallery.batches import batches, counting
from facegraph.gallery.browsing import View
from facegraph.gallery.listing import Listed, list_one
from facegraph.gallery.results import LibraryFace, Sidecar, SidecarStatus
from facegraph.gallery.xmp import rdf, writing
from facegraph.gallery.xmp.regions import Region, Shape, check_regions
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
    visited = counting(paths, progress, "Writing sidecars", len(paths))
    for batch in batches(_visit(database, path, keys, dry_run=dry_run) for path in visited):
        written = [each for each in batch if each]
        if not dry_run and any(each.outcome.status in ("created", "updated") for each in written):
            with database.writing() as connection:
                for each in written:
                    _remember(connection, each)
        yield from (each.outcome for each in written)


def _visit(database: Database, path: str, keys: set[str], *, dry_run: bool) -> _Written | None:
    """None if there is nothing to say about this file's sidecar."""
    with database.reading() as connection:
        file = photos.file_at(connection, path)
        photo = file and View(connection).photo(file.photo)
        seen = sightings.in_photo(connection, file.photo) if file else []
    copied = {each.face for each in seen if each.standing == sightings.Standing.LABELLED}
    faces = [face for face in (photo.faces if photo else ()) if face.state in ("confirmed", "recognised")]
    people = tuple(dict.fromkeys(face.person or "" for face in faces))
    sidecar, stamp = _sidecar_of(path), _stamp_of(path)
    try:
        if not (file and photo and stamp and stamp[:2] == file.stamp[:2]):
            # Where the faces are is no longer known, but a forgotten name still has to go.
            status = _edit(sidecar, path, partial(writing.keep_only, keys=keys), dry_run=dry_run)
            if faces and file and not file.missing:
                raise PhotoError(f"{path} has changed or moved since it was scanned: scan it again first")
            return None if status == "unchanged" else _Written(Sidecar(sidecar, status, ()))
        size = photo.width, photo.height
        regions = [
            Region(f.person or "", Area.of(f.box, *size), "copied" if f.id in copied else f.state)
            for f in faces
        ]
        set_names = partial(writing.set_names, regions=regions, shape=Shape(*size, file.orientation))
        status = _edit(sidecar, path, set_names, dry_run=dry_run)
    except FacegraphError as error:
        return _Written(Sidecar(sidecar, None, people, error))
    if status == "unchanged":
        return _Written(Sidecar(sidecar, status, people)) if faces else None
    # Names that another program has added since the last scan are still to be read, so then the stamp stays.
    after = _stamp_of(path) if stamp == file.stamp else None
    read = after and file._replace(stamp=stamp._replace(sidecars=after.sidecars))
    return _Written(Sidecar(sidecar, status, people), faces, read)


def _edit(sidecar: str, photo: str, change: Callable[[rdf.Element], bool], *, dry_run: bool) -> SidecarStatus:
    exists = os.path.isfile(sidecar)  # noqa: PTH113
    packet = rdf.parse(rdf.read_file(sidecar) if exists else rdf.EMPTY, sidecar)
    check_regions(packet, sidecar)
    if not change(packet):
        return "unchanged"
    # It gets the permissions of the old sidecar or of the photo, so that whoever reads those can read it.
    mode = stat.S_IRUSR
    with suppress(OSError):
        mode = Path(sidecar if exists else photo).stat().st_mode & 0o666
    if os.path.lexists(sidecar) and not (exists and mode & stat.S_IWUSR):
        raise PhotoError(f"{sidecar} is read-only or not a plain file, so it was left alone")
    if not dry_run:
        with private_file(sidecar, PhotoError, mode=mode | stat.S_IWUSR) as file:
            file.write(rdf.serialise(packet))
    return "updated" if exists else "created"


def _stamp_of(path: str) -> photos.Stamp | None:
    listed = list_one(path)
    return listed.stamp if isinstance(listed, Listed) else None


def _sidecar_of(path: str) -> str:
    return (
        f"{path}.XMP"
        if not os.path.lexists(f"{path}.xmp") and os.path.lexists(f"{path}.XMP")
        else f"{path}.xmp"
    )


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
