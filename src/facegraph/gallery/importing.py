"""Adding an export to a gallery: every face that is sound, with all that the user said about it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from facegraph.base.files import StrPath
from facegraph.base.options import Progress
from facegraph.base.parallel import Workers
from facegraph.errors import ModelError
from facegraph.gallery import grouping, judging
from facegraph.gallery.areas import Area
from facegraph.gallery.batches import batches, counting
from facegraph.gallery.binding import ModelBinding
from facegraph.gallery.reindexing import describe_in_parallel
from facegraph.recognition.catalog import load_model
from facegraph.recognition.model import Model
from facegraph.store import archive, names, photos, queries, sightings
from facegraph.store.archive import Export, ExportedFace, ExportedFile, ExportedFolder, ExportedPhoto, Place
from facegraph.store.database import Database
from facegraph.store.sightings import Standing

_SAME_PLACE = 0.6


class Import:
    """Photos come first and their files last, so a scan after a killed import still finds what is lacking."""

    def __init__(
        self, database: Database, binding: ModelBinding, workers: Workers, progress: Progress
    ) -> None:
        self._database, self._binding, self._workers, self._progress = database, binding, workers, progress
        self._damaged: list[str] = []
        self._doubles: set[str] = set()

    def run(self, path: StrPath) -> int:
        with archive.opened(path) as export:
            total = self._survey(export)  # A damaged list is refused before anything is added.
            if self._binding.asked is None and not self._database.exists():
                self._binding.use(_exported_model(export, path))
            model = self._binding.current()
            self._add_entries(model, (each for each in export.library() if isinstance(each, ExportedPhoto)))
            added = self._add_faces(model, export, total)
            self._add_rejections(model, export)
            self._add_entries(
                model, (each for each in export.library() if not isinstance(each, ExportedPhoto))
            )
        if self._database.exists():
            grouping.group_new_faces(self._database, self._binding, self._progress)
            judging.settle(self._database, self._binding, new_faces=True)
        if self._damaged:
            raise queries.damage_report(
                self._damaged, f"All the other faces of {path} were imported ({added} new)."
            )
        return added

    def _survey(self, export: Export) -> int:
        """Returns the number of faces. Also notes the names that an old gallery kept apart by their case."""
        total, spellings = 0, dict[str, str]()
        for total, record in enumerate(export.records(), 1):  # noqa: B007
            if isinstance(name := record.get("person"), str):
                key = names.name_key(name)
                if spellings.setdefault(key, name) != name or not key:
                    self._doubles.add(key)
        for _ in export.library():
            pass
        return total

    def _add_faces(self, model: Model, export: Export, total: int) -> int:
        added = 0
        for batch in batches(
            map(export.face, counting(export.records(), self._progress, "Importing faces", total))
        ):
            self._damaged += [each for each in batch if isinstance(each, str)]
            if faces := [each for each in batch if isinstance(each, ExportedFace)]:
                templates = describe_in_parallel(model, [face.crop for face in faces], self._workers)
                with self._binding.writing(model) as connection:
                    added += sum(
                        self._add_face(connection, *pair) for pair in zip(faces, templates, strict=True)
                    )
        return added

    def _add_face(self, connection: Connection, face: ExportedFace, template: bytes) -> bool:
        if face.place is None:
            return queries.add_enrolled(
                connection, self._person(connection, face.person or ""), face.crop, template
            )
        place = face.place
        photo = photos.with_pixels(connection, place.photo)
        if photo is None:
            self._damaged.append(queries.face_label(face.id, face.person, None))
            return False
        held = _face_at(connection, photo, place)
        if held:
            added = sightings.mend(connection, held.face, face.crop, template)
        else:
            photos.drop_erased_box(connection, photo, place.box)
            added = sightings.add(connection, photo, place.box, face.crop, template, place.reason)
        if not held or held.standing == Standing.OPEN:
            person = self._person(connection, face.person) if face.person else None
            if place.standing != Standing.OPEN and person not in sightings.rejected(connection, added):
                sightings.decide(connection, [added], place.standing, person)
            sightings.set_label(connection, added, place.label)
        return not held or added != held.face

    def _add_rejections(self, model: Model, export: Export) -> None:
        """After all the faces, since a rejection needs its person."""
        records = (
            each
            for each in export.records()
            if isinstance(each.get("scanned"), dict) and each["scanned"].get("rejected")
        )
        for batch in batches(map(export.face, records)):
            with self._binding.writing(model) as connection:
                for place in (face.place for face in batch if isinstance(face, ExportedFace) and face.place):
                    photo = photos.with_pixels(connection, place.photo)
                    held = _face_at(connection, photo, place) if photo else None
                    for name in place.rejected:
                        person = queries.find_person(connection, name, or_first=True)
                        if held and person and not (held.is_confirmed and held.person == person):
                            sightings.reject(connection, [held.face], person)

    def _add_entries(self, model: Model, entries: Iterable[archive.LibraryEntry]) -> None:
        for batch in batches(entries):
            with self._binding.writing(model) as connection:
                for entry in batch:
                    _add_entry(connection, entry)

    def _person(self, connection: Connection, name: str) -> int:
        is_double = names.name_key(name) in self._doubles
        known = None if is_double else queries.find_person(connection, name, or_first=True)
        return known or queries.person_spelt(connection, name)


def _exported_model(export: Export, path: StrPath) -> Model:
    try:
        return load_model(export.model)
    except ModelError as error:
        cause = f"{path} names a model that cannot be used: {error.cause.rstrip('.')}."
        raise ModelError(cause, "name_model") from error


def _face_at(connection: Connection, photo: int, place: Place) -> sightings.Sighting | None:
    """The surest match only: two faces of one photo may overlap."""
    size = photos.picture(connection, photo)[2:]
    area = Area.of(place.box, *size)
    merits = {
        each: Area.of(each.box, *size).agreement(area) for each in sightings.in_photo(connection, photo)
    }
    return max((each for each in merits if merits[each] > _SAME_PLACE), key=merits.__getitem__, default=None)


def _add_entry(connection: Connection, entry: archive.LibraryEntry) -> None:
    match entry:
        case ExportedPhoto(picture, taken, erased):
            if photos.with_pixels(connection, picture.pixels) is None:
                photo = photos.add(connection, picture)
                photos.set_date(connection, photo, taken)
                photos.refresh(connection, photo)
                for box in erased:
                    photos.add_erased_box(connection, photo, box)
        case ExportedFile(pixels, file):
            if (its := photos.with_pixels(connection, pixels)) and not photos.file_at(connection, file.path):
                photos.put_file(connection, file._replace(photo=its, missing=not _is_there(file)))
            if its:
                photos.refresh(connection, its)
        case ExportedFolder(path, cropped):
            photos.add_folder(connection, path, cropped=cropped)
        case trace:
            connection.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (trace,))


def _is_there(file: photos.File) -> bool:
    with suppress(OSError):
        return Path(file.path).stat().st_size == file.stamp.size
    return False
