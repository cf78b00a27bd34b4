"""The gallery as its users see it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

from facegraph.base.files import StrPath
from facegraph.base.options import DEFAULT_FMR, DEFAULT_TOP, Method, Progress
from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.gallery import enrolment, reindexing
from facegraph.gallery.binding import ModelBinding
from facegraph.gallery.enrolment import Enrolment, Entry
from facegraph.gallery.search import Search, find_probes
from facegraph.images import Photo, photo_label
from facegraph.recognition.batches import Photos, each_photo
from facegraph.recognition.catalog import load_model
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model
from facegraph.recognition.results import Match
from facegraph.store import archive, queries
from facegraph.store.crops import unpack
from facegraph.store.database import Database
from facegraph.store.errors import NotEnrolledError
from facegraph.store.queries import EnrolledPhoto


class Gallery:
    """Enrolled people, in one SQLite file that threads and processes may share.

    Whatever a method has returned is on disk. The file appears with the first face that is enrolled.

    Parameters
    ----------
    model
        A model, its name or its path. By default the gallery's own, or for a new one the default model.
    create
        If False, a gallery that does not exist yet is an error at once.
    progress
        Told how far it has come, if the stored faces must be described again for a newer facegraph.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        model: Model | StrPath | None = None,
        create: bool = True,
        progress: Progress | None = None,
    ) -> None:
        self._database = Database(path)
        self._binding = ModelBinding(self._database, model, progress)
        self._search = Search(self._database, self._binding)
        try:
            if not self._database.exists() and not create:
                self._database.require()
        except FacegraphError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with suppress(FacegraphError):
            self._binding.record_saved_name()
        self._database.close()

    @property
    def path(self) -> Path:
        return self._database.path

    @property
    def model(self) -> Model:
        """The gallery's model. If it is missing or has changed, the error says what to run."""
        return self._binding.current()

    def enroll(self, name: str, photos: Photos, *, cropped: bool = False, face: int | None = None) -> int:
        """Enrol photos of one person: all of them, or none if one fails. Returns how many were new."""
        model = self.model
        jobs = (
            enrolment.plan(self._database, name, photo, cropped=cropped, face=face)
            for photo in each_photo(photos)
        )
        entries = [entry for job in jobs if (entry := enrolment.prepare(model, job))]
        return sum(enrolment.commit(self._database, self._binding, entries))

    def enroll_many(
        self,
        items: Iterable[tuple[str, Photo | Face]],
        *,
        cropped: bool = False,
        face: int | None = None,
        workers: Workers | None = None,
    ) -> Iterator[Enrolment]:
        """Enrol (name, photo) pairs in parallel, past bad photos. Yields each outcome once it is on disk."""
        return enrolment.enroll_in_batches(
            self._database, self._binding, items, cropped=cropped, face=face, workers=workers or Workers()
        )

    def identify(
        self,
        photo: Photo | Face,
        *,
        top: int = DEFAULT_TOP,
        cropped: bool = False,
        face: int | None = None,
        method: Method = "auto",
        fmr: float = DEFAULT_FMR,
    ) -> list[Match]:
        """Say who each face in a photo is, largest first, or only face number `face`. Nobody gives []."""
        self._database.require()
        probes = find_probes(self.model, photo, cropped=cropped, face=face)
        return self._search.name_faces(probes, top=top, method=method, fmr=fmr)

    def identify_many(
        self,
        photos: Photos,
        *,
        top: int = DEFAULT_TOP,
        cropped: bool = False,
        face: int | None = None,
        method: Method = "auto",
        fmr: float = DEFAULT_FMR,
        workers: Workers | None = None,
    ) -> Iterator[list[Match] | FacegraphError]:
        """`identify` each photo, in parallel. Yields its matches or its error, in order."""

        def name_faces(search: Search, probes: list[DescribedFace] | FacegraphError) -> list[Match]:
            if isinstance(probes, FacegraphError):
                raise probes
            return search.name_faces(probes, top=top, method=method, fmr=fmr)

        self._database.require()
        workers = workers or Workers()
        found = workers.map(partial(find_probes, cropped=cropped, face=face), self.model, each_photo(photos))
        return Workers(workers.jobs).map(name_faces, self._search, found)  # A cluster never sees the gallery.

    def people(self) -> dict[str, int]:
        """How many faces each person has, in order of name."""
        if not self._database.exists():
            return {}
        with self._database.reading() as connection:
            return queries.people(connection)

    def photos(self, name: str) -> list[EnrolledPhoto]:
        """A person's enrolled photos, oldest first."""
        with self._database.reading() as connection:
            return queries.photos(connection, queries.require_person(connection, name))

    def portrait(self, name: str) -> bytes:
        """The first face enrolled for a person, as a 160 x 160 PNG."""
        with self._database.reading() as connection:
            crop = queries.crop(
                connection, queries.photos(connection, queries.require_person(connection, name))[0].id
            )
        assert crop is not None
        return crop.portrait

    def forget(self, name: str) -> int:
        """Erase a person, leaving none of their bytes in the file. Returns how many faces they had."""
        with self._database.writing() as connection:
            person = queries.require_person(connection, name)
            faces = queries.origins(connection, person).values()
            queries.erase_faces(connection, person, faces)
        return len(faces)

    def remove_photo(self, name: str, photo: Photo | int) -> int:
        """Erase a person's photo, given as its id, the path it had, or itself. Returns the faces erased."""
        known = self.photos(name)
        if isinstance(photo, int):
            ids, digest = {photo}, None
        else:
            source = enrolment.source_of(photo)
            ids = {entry.id for entry in known if source is not None and entry.source == source}
            digest = None if ids else enrolment.read_origin(photo)[1].digest
        with self._database.writing() as connection:
            person = queries.require_person(connection, name)
            held = queries.origins(connection, person)
            faces = [face for (its_digest, _), face in held.items() if face in ids or its_digest == digest]
            if not faces:
                label = photo if isinstance(photo, int) else photo_label(photo)
                raise NotEnrolledError(f"{name!r} has no photo {label}.")
            queries.erase_faces(connection, person, faces)
        return len(faces)

    def rename(self, old: str, new: str) -> None:
        """Give a person a name that nobody else has."""
        with self._database.writing() as connection:
            person = queries.require_person(connection, old)
            if queries.normal_name(new) != queries.normal_name(old):
                queries.move_faces(
                    connection, person, queries.add_person(connection, queries.normal_name(new))
                )

    def merge(self, source: str, into: str) -> int:
        """Make the photos of `source` photos of `into`. Returns how many `into` gained."""
        with self._database.writing() as connection:
            giver, taker = (queries.require_person(connection, name) for name in (source, into))
            return 0 if giver == taker else queries.move_faces(connection, giver, taker)

    def export(self, path: StrPath) -> int:
        """Write every face to a ZIP file that any gallery can import. Returns the number of faces."""
        return archive.export(self._database, path)

    def import_from(self, path: StrPath) -> int:
        """Add the faces of an export, and return how many were new. A new gallery takes its model too."""
        for _, crop in archive.exported_faces(path):
            unpack(crop)  # A damaged export is refused before anything is added.
        if self._binding.asked is None and not self._database.exists():
            self._binding.use(archive.load_exported_model(path))
        faces, added = archive.exported_faces(path), 0
        while batch := [Entry(name, crop) for name, crop in islice(faces, enrolment.BATCH_FACES)]:
            added += sum(enrolment.commit(self._database, self._binding, batch))
        return added

    def reindex(
        self, model: Model | StrPath, *, workers: Workers | None = None, progress: Progress | None = None
    ) -> int:
        """Move the gallery to another model, all at once, from its crops. Returns its number of faces."""
        model = load_model(model)
        faces = reindexing.reindex(self._database, model, workers=workers or Workers(), progress=progress)
        self._binding.use(model)
        return faces
