"""From photos to committed faces."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from typing import NamedTuple

from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.gallery.binding import ModelBinding
from facegraph.images import NamedBytes, Photo, in_memory, read_photo
from facegraph.recognition.model import Model
from facegraph.store import queries
from facegraph.store.crops import Origin, StoredFace, describe_crops, pack
from facegraph.store.database import Database

# A commit waits for the disk several times. A crash loses at most this much work, none of it acknowledged.
BATCH_FACES = 256
BATCH_SECONDS = 1.0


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


def plan(
    database: Database, name: str, photo: Photo | Face, *, cropped: bool, face: int | None
) -> Job | None:
    """The work that a photo needs: none if this person has it already."""
    name = queries.normal_name(name)
    photo, origin = read_origin(photo, face)
    if database.exists():
        with database.reading() as connection:
            if queries.holds(connection, name, origin.digest, origin.number):
                return None
    return photo, name, origin, cropped, face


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


def commit(database: Database, binding: ModelBinding, entries: Sequence[Entry]) -> list[bool]:
    """Add faces in one transaction, and say which were new."""
    while entries:
        model = binding.current()
        entries = [_described_by(model, entry) for entry in entries]
        with database.writing(create=True) as connection:
            identity = queries.header(connection).model_identity
            if identity is None:
                queries.set_model(connection, model.name, model.identity)
            elif identity != model.identity:
                continue  # Another process has just reindexed the gallery.
            return [queries.add_face(connection, entry.name, entry.crop, entry.template) for entry in entries]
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
            return plan(database, name, photo, cropped=cropped, face=face)
        except FacegraphError as error:
            return error

    ahead, behind = tee(items)
    outcomes = workers.map(prepare, binding.current(), (job_or_error(*item) for item in ahead))
    for batch in _batches(zip(outcomes, behind, strict=True)):
        added = iter(commit(database, binding, [entry for entry, _ in batch if isinstance(entry, Entry)]))
        for outcome, (name, photo) in batch:
            error = outcome if isinstance(outcome, FacegraphError) else None
            yield Enrolment(name, photo, isinstance(outcome, Entry) and next(added), error)


_Prepared = tuple[Entry | FacegraphError | None, tuple[str, Photo | Face]]


def _batches(items: Iterable[_Prepared]) -> Iterator[list[_Prepared]]:
    batch, started = [], time.monotonic()
    for item in items:
        batch.append(item)
        if len(batch) == BATCH_FACES or time.monotonic() - started > BATCH_SECONDS:
            yield batch
            batch, started = [], time.monotonic()
    yield batch


def _described_by(model: Model, entry: Entry) -> Entry:
    if entry.described_by == model.identity:
        return entry
    (template,) = describe_crops(model, [entry.crop])
    return Entry(entry.name, entry.crop, template, model.identity)
