"""Naming faces against a gallery that other threads and processes may be changing."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facegraph.base.arrays import Floats
from facegraph.base.options import Method
from facegraph.detection.face import Face
from facegraph.errors import GalleryError
from facegraph.gallery.binding import ModelBinding
from facegraph.images import Photo, photo_label
from facegraph.recognition.choice import choose_face
from facegraph.recognition.identification import SHORT_LIST, Enrolled, identify_face
from facegraph.recognition.model import Model
from facegraph.recognition.results import Match
from facegraph.store import queries
from facegraph.store.crops import face_for
from facegraph.store.database import Database

if TYPE_CHECKING:
    from facegraph.store.index import ApproximateIndex

# Up to this many faces, every template is held in memory and scored.
EXACT_LIMIT = 20_000
_CACHED_FACES = 256


class Probes(NamedTuple):
    """The faces of one photo, and the identity of the model that described them."""

    faces: list[Face]
    templates: Floats
    described_by: str


def find_probes(model: Model, photo: Photo, *, cropped: bool, face: int | None) -> Probes:
    faces = model.find_faces(photo, cropped=cropped)
    if face is not None:
        faces = [choose_face(faces, face, photo_label(photo))]
    return Probes(faces, model.describe(faces), model.identity)


class _OvertakenError(Exception):
    """A face was forgotten, or the gallery reindexed, in the middle of a search."""


class _Memory(NamedTuple):
    """What is kept between searches, for as long as the gallery stays at this revision."""

    revision: int
    faces: "Enrolled | ApproximateIndex"
    load_face: Callable[[int], Face]


class Search:
    """Each search first reads the gallery's revision, so what it keeps in memory is never out of date."""

    def __init__(self, database: Database, binding: ModelBinding) -> None:
        self._database = database
        self._binding = binding
        self._memory: _Memory | None = None

    def name_faces(self, probes: Probes, *, top: int, method: Method, fmr: float) -> list[Match]:
        people = max(top, SHORT_LIST[method], SHORT_LIST["auto"])
        while True:
            model = self._binding.current()
            if probes.described_by != model.identity:
                faces = [model.reframe(face) for face in probes.faces]
                probes = Probes(faces, model.describe(faces), model.identity)
            try:
                # The dense look runs outside any transaction, so it holds up no other thread or process.
                return [
                    identify_face(model, face, template, enrolled, top=top, method=method, fmr=fmr)
                    if (enrolled := self.shortlist(model, template, people)).total_faces
                    else Match(face.box, None, ())
                    for face, template in zip(probes.faces, probes.templates, strict=True)
                ]
            except _OvertakenError:
                continue

    def shortlist(self, model: Model, template: Floats, people: int) -> Enrolled:
        """The faces worth scoring to rank this many people: all of a small gallery, or the best by its index."""
        self._complete_index(model)
        with self._database.reading() as connection:
            header = queries.header(connection)
            if header.model_identity != model.identity:
                raise _OvertakenError
            memory = self._memory
            if memory is None or memory.revision != header.revision:
                memory = self._memory = self._catch_up(connection, model, header)
            if isinstance(memory.faces, Enrolled):
                return memory.faces
            return _enrolled(
                queries.templates(connection, memory.faces.nearest(template, people)),
                header,
                memory.load_face,
            )

    def _complete_index(self, model: Model) -> None:
        with self._database.reading() as connection:
            header = queries.header(connection)
            if header.faces <= EXACT_LIMIT or (self._memory and self._memory.revision == header.revision):
                return
            from facegraph.store import index

            if index.is_complete(connection):
                return
        # A read-only gallery is searched all the same, only slower to start.
        with suppress(GalleryError), self._database.writing() as connection:
            if queries.header(connection).model_identity == model.identity:
                index.complete(connection, model)

    def _catch_up(self, connection: Connection, model: Model, header: queries.Header) -> _Memory:
        # The dense matcher keeps what it prepares for as long as it is handed the same Face.
        load_face = lru_cache(_CACHED_FACES)(partial(self._load_face, model))
        if header.faces <= EXACT_LIMIT:
            return _Memory(
                header.revision, _enrolled(queries.templates(connection), header, load_face), load_face
            )
        from facegraph.store.index import ApproximateIndex

        index = self._memory.faces if self._memory else None
        if not isinstance(index, ApproximateIndex) or index.model.identity != model.identity:
            index = ApproximateIndex(model)
        index.catch_up(connection)
        return _Memory(header.revision, index, load_face)

    def _load_face(self, model: Model, face: int) -> Face:
        with self._database.reading() as connection:
            crop = queries.crop(connection, face)
        if crop is None:
            raise _OvertakenError
        return face_for(model, crop)


def _enrolled(rows: queries.Templates, header: queries.Header, load_face: Callable[[int], Face]) -> Enrolled:
    return Enrolled(
        templates=rows.templates.astype(np.float32),  # Once, and not at each search.
        people=np.array(rows.people),
        name_of=dict(zip(rows.people, rows.names, strict=True)).__getitem__,
        face_at=lambda row: load_face(rows.faces[row]),
        total_faces=header.faces,
    )
