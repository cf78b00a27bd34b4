"""From photos to committed faces."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.gallery.batches import batches
from facegraph.gallery.binding import ModelBinding
from facegraph.images import NamedBytes, Photo, in_memory, read_photo
from facegraph.recognition.model import Model
from facegraph.store import names, queries
from facegraph.store.crops import Origin, StoredFace, describe_crops, pack
from facegraph.store.database import Database
from facegraph.store.errors import NotEnrolledError


@dataclass(frozen=True)
class Enrolment:
    """What became of one photo. Neither `added` nor an `error` means that it was enrolled already."""

    name: str
    photo: Photo | Face
    added: bool
    error: FacegraphError | None = None


class Entry(NamedTuple):
    """A face to commit, with the identity of the model that made its template, if it has one yet."""

    name: str
    crop: StoredFace
    template: bytes = b""
    described_by: str | None = None


# A photo, whose it is, its origin, and the options `cropped` and `face`. Plain, for a cluster to send.
Job = tuple[Photo | Face, str, Origin, bool, int | None]


def source_of(photo: Photo | Face) -> str | None:
    if not isinstance(photo, str | os.PathLike):
        return None
    return os.fsencode(Path(photo).absolute()).decode(errors="backslashreplace")


def read_origin(photo: Photo | Face, face: int | None = None) -> tuple[Photo | Face, Origin]:
    """Fingerprint a photo, a file without decoding it. Also returns the photo as a worker needs it."""
    if isinstance(photo, Face):
        return photo, Origin(hashlib.sha256(photo.portrait.tobytes()).hexdigest(), 1, None)
    source, photo = source_of(photo), in_memory(photo)
    if isinstance(photo, str | os.PathLike):
        photo = Path(photo)
        with suppress(OSError, ValueError):
            if photo.is_file():
                with photo.open("rb") as file:
                    return photo, Origin(hashlib.file_digest(file, "sha256").hexdigest(), face or 1, source)
        photo = NamedBytes.read(photo)  # Reads a pipe once, and says what is wrong with anything else.
    if isinstance(photo, bytes):
        digest = hashlib.sha256(photo)
    else:
        photo = read_photo(photo)
        digest = hashlib.sha256(repr(photo.shape).encode() + photo.tobytes())
    return photo, Origin(digest.hexdigest(), face or 1, source)


class Roll:
    """Whom each name meant when an enrolment first met it, so that one who is forgotten meanwhile stays so."""

    def __init__(self, database: Database, expected: Iterable[str] = ()) -> None:
        self._database = database
        self._people: dict[str, int] = {}
        if database.exists():
            with database.reading() as connection:
                for name in expected:
                    with suppress(FacegraphError):  # It is raised again for each of that name's photos.
                        self._person(connection, names.normal_name(name))

    def plan(self, name: str, photo: Photo | Face, *, cropped: bool, face: int | None) -> Job | None:
        """The work that a photo needs: none if this person has it already."""
        name = names.normal_name(name)
        photo, origin = read_origin(photo, face)
        person = None
        if self._database.exists():
            with self._database.reading() as connection:
                person = self._person(connection, name)
                if queries.holds(connection, person, origin.digest, origin.number):
                    return None
        return photo, name if person else names.new_name(name), origin, cropped, face

    def add(self, connection: Connection, entry: Entry) -> bool | FacegraphError:
        try:
            person = self._person(connection, entry.name) or queries.add_person(connection, entry.name)
        except FacegraphError as error:
            return error
        self._people[names.name_key(entry.name)] = person
        return queries.add_enrolled(connection, person, entry.crop, entry.template)

    def _person(self, connection: Connection, name: str) -> int | None:
        key = names.name_key(name)
        if key in self._people and not queries.name_of(connection, self._people[key]):
            raise NotEnrolledError(f"{name!r} was forgotten or renamed during this enrolment.")
        if person := queries.find_person(connection, name):
            self._people.setdefault(key, person)
        return person


def prepare(model: Model, job: Job | FacegraphError | None) -> Entry | None:
    """Do a job. A photo without one passes through too, which keeps the results in order."""
    if isinstance(job, FacegraphError):
        raise job
    if job is None:
        return None
    photo, name, origin, cropped, number = job
    face = model.analyse_one(photo, cropped, number, to_store=True)
    (template,) = model.pack(face.template)
    return Entry(name, pack(face, origin, model), template, model.identity)


def commit(
    database: Database, binding: ModelBinding, roll: Roll, entries: Sequence[Entry]
) -> list[bool | FacegraphError]:
    """Add faces in one transaction, and say which were new."""
    while entries:
        model = binding.current()
        entries = [_described_by(model, entry) for entry in entries]
        with database.writing(create=True) as connection:
            if queries.claim(connection, model.name, model.identity):  # Else it has just been reindexed.
                return [roll.add(connection, entry) for entry in entries]
    return []


def enroll_in_batches(
    database: Database,
    binding: ModelBinding,
    items: Iterable[tuple[str, Photo | Face]],
    *,
    cropped: bool,
    face: int | None,
    workers: Workers,
) -> Iterator[Enrolment]:
    def job_or_error(name: str, photo: Photo | Face) -> Job | FacegraphError | None:
        try:
            return roll.plan(name, photo, cropped=cropped, face=face)
        except FacegraphError as error:
            return error

    roll = Roll(database, dict.fromkeys(name for name, _ in items) if isinstance(items, Sequence) else ())
    ahead, behind = tee(items)
    outcomes = workers.map(prepare, binding.current(), (job_or_error(*item) for item in ahead))
    for batch in batches(zip(outcomes, behind, strict=True)):
        added = iter(
            commit(database, binding, roll, [entry for entry, _ in batch if isinstance(entry, Entry)])
        )
        for prepared, (name, photo) in batch:
            outcome = next(added) if isinstance(prepared, Entry) else prepared
            yield Enrolment(
                name, photo, outcome is True, outcome if isinstance(outcome, FacegraphError) else None
            )


def _described_by(model: Model, entry: Entry) -> Entry:
    if entry.described_by == model.identity:
        return entry
    (template,) = describe_crops(model, [entry.crop])
    return Entry(entry.name, entry.crop, template, model.identity)
