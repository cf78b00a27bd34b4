"""The gallery as its users see it."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from PIL import Image

from facegraph.base.files import StrPath
from facegraph.base.options import DEFAULT_FMR, DEFAULT_TOP, Method, Progress
from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.gallery import enrolment, naming, reindexing
from facegraph.gallery.binding import ModelBinding
from facegraph.gallery.doubts import Doubt, doubts_about
from facegraph.gallery.enrolment import Enrolment
from facegraph.gallery.library import Library
from facegraph.gallery.search import OvertakenError, Search, find_probes
from facegraph.images import Photo, photo_label
from facegraph.recognition.batches import Photos, each_photo
from facegraph.recognition.catalog import load_model
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model
from facegraph.recognition.results import Match
from facegraph.store import names, queries, sightings
from facegraph.store.database import Database
from facegraph.store.errors import AmbiguousError, DamagedFacesError, NotEnrolledError
from facegraph.store.queries import EnrolledPhoto


class Gallery(Library):
    """People and scanned photos, in one SQLite file that threads and processes may share.

    Whatever a method has returned is on disk. The file appears with the first face or photo.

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
        database = Database(path)
        super().__init__(database, ModelBinding(database, model, progress))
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

    @property
    def revision(self) -> int:
        """Grows with each change by any process. Asking also drops whatever is held of someone since forgotten."""
        if not self._database.exists():
            return 0
        self._search.drop_stale()
        with self._database.reading() as connection:
            self._history.last(connection)
            return queries.header(connection).revision

    def enroll(
        self,
        name: str,
        photos: Photos,
        *,
        cropped: bool = False,
        face: int | None = None,
        existing: bool = False,
    ) -> int:
        """Enrol photos of one person: all of them, or none if one fails. Returns how many were new.

        With `existing`, a person who is not in the gallery is refused instead of added.
        """
        roll = enrolment.Roll(self._database, [name])
        if existing:
            self.person(name)
        model = self.model
        jobs = (roll.plan(name, photo, cropped=cropped, face=face) for photo in each_photo(photos))
        entries = [entry for job in jobs if (entry := enrolment.prepare(model, job))]
        outcomes = enrolment.commit(self._database, self._binding, roll, entries)
        for error in (each for each in outcomes if isinstance(each, FacegraphError)):
            raise error
        return outcomes.count(True)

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

    def doubts(self, added: Mapping[str, int]) -> list[Doubt]:
        """Look over what was just enrolled, given as the number of new faces by name.

        A face is in doubt if it looks like somebody else, is unlike its person's others, or cannot be judged.
        """
        if not (any(added.values()) and self._database.exists()):
            return []
        model, found = self.model, list[Doubt]()
        with suppress(OvertakenError):  # Another process has reindexed the gallery.
            for name, count in added.items():
                found += doubts_about(self._database, self._search, model, names.normal_name(name), count)
        return found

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
        find, model, each = partial(find_probes, cropped=cropped, face=face), self.model, each_photo(photos)
        if workers.is_local:
            return workers.map(
                lambda search, photo: name_faces(search, find(model, photo)), self._search, each
            )
        found = workers.map(find, model, each)
        return Workers(workers.jobs).map(name_faces, self._search, found)  # A cluster never sees the gallery.

    def people(self) -> dict[str, int]:
        """How many enrolled and confirmed faces each person has, in order of name."""
        if not self._database.exists():
            return {}
        with self._database.reading() as connection:
            return queries.people(connection)

    def photos(self, name: str) -> list[EnrolledPhoto]:
        """A person's enrolled and confirmed faces, oldest first."""
        with self._database.reading() as connection:
            return queries.photos(connection, queries.require_person(connection, name))

    def portrait(self, name: str) -> bytes:
        """A person's first face, as a 160 x 160 PNG."""
        crop = self.crop(self.person(name).cover)
        if crop.startswith(b"\x89PNG"):
            return crop
        png = io.BytesIO()
        Image.open(io.BytesIO(crop)).save(png, "PNG")
        return png.getvalue()

    def forget(self, name: str) -> int:
        """Erase a person, leaving none of their bytes in the file. Returns how many faces they had.

        Those include the recognised ones, and the rest of their groups. No scan brings them back.
        """
        self._database.require()
        self._settle(new_faces=True)
        with self._database.writing() as connection:
            faces = naming.forget(connection, queries.require_person(connection, name))
            self._history.last(connection)
        self._search.drop_stale()
        return faces

    def remove_photo(self, name: str, photo: Photo | int) -> int:
        """Take a photo from a person, given as a face's id, the path it had, or itself. Returns the faces taken.

        An enrolled face is erased. A scanned one stays in the library, rejected.
        """
        chosen = self._faces_meant(name, photo)
        with self._database.writing() as connection:
            person = queries.require_person(connection, name)
            enrolled = [face for face in queries.origins(connection, person).values() if face in chosen]
            scanned = [each for each in sightings.with_ids(connection, chosen) if each.person == person]
            if not (enrolled or scanned):
                raise NotEnrolledError(
                    f"{name!r} has no photo {photo if isinstance(photo, int) else photo_label(photo)}."
                )
            queries.erase_enrolled(connection, enrolled)
            naming.reject(connection, scanned, person)
            sightings.release(connection, [person])
            queries.note_erasure(connection)
        self._search.drop_stale()
        return len(enrolled) + len(scanned)

    def _faces_meant(self, name: str, photo: Photo | int) -> set[int]:
        known = self.photos(name)
        if isinstance(photo, int):
            return {photo} if abs(photo) < 2**63 else set()
        with self._database.reading() as connection:
            origins = queries.origins(connection, queries.require_person(connection, name))
        digests = {face: digest for (digest, _), face in origins.items()}
        sources = (
            {enrolment.source_of(photo), os.path.normpath(Path(photo).absolute())}
            if isinstance(photo, str | os.PathLike)
            else set()
        )
        named = [entry for entry in known if entry.source in sources]
        if len({digests.get(entry.id) for entry in named} - {None}) > 1:
            choices = ", ".join(f"{entry.id} (face at {entry.box.x},{entry.box.y})" for entry in named)
            raise AmbiguousError(
                f"{len(named)} different photos of {name!r} had the path {photo_label(photo)}. "
                f"Nothing was removed. Give one's id, from the oldest to the newest: {choices}."
            )
        if named:
            return {entry.id for entry in named}
        wanted = enrolment.read_origin(photo)[1].digest
        return {face for face, digest in digests.items() if digest == wanted}

    def export(self, path: StrPath, *, overwrite: bool = False) -> int:
        """Write every face to a ZIP file that any gallery can import. Returns the number of faces.

        Only this gallery's own earlier export is replaced, unless `overwrite`. If crops are damaged, all else
        is written, and `DamagedFacesError` then names them.
        """
        from facegraph.store.exporting import export

        return export(self._database, path, overwrite=overwrite)

    def is_own_export(self, path: StrPath) -> bool:
        from facegraph.store.exporting import is_own_export

        return is_own_export(self._database, Path(path))

    def import_from(
        self, path: StrPath, *, workers: Workers | None = None, progress: Progress | None = None
    ) -> int:
        """Add an export, and return how many faces were new. A new gallery takes its model too.

        If crops are damaged, all else is added, and `DamagedFacesError` then names them.
        """
        from facegraph.gallery.importing import Import

        return Import(self._database, self._binding, workers or Workers(), progress or (lambda *_: None)).run(
            path
        )

    def reindex(
        self, model: Model | StrPath, *, workers: Workers | None = None, progress: Progress | None = None
    ) -> int:
        """Move the gallery to another model, all at once, from its crops. Returns its number of faces."""
        model = load_model(model)
        try:
            faces = reindexing.reindex(self._database, model, workers=workers or Workers(), progress=progress)
        except DamagedFacesError:
            self._binding.use(model)
            raise
        self._binding.use(model)
        self._settle()
        return faces
