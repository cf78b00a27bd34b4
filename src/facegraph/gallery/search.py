"""Naming faces against a gallery that other threads and processes may be changing."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facegraph.base.arrays import Integers
from facegraph.base.options import Method, check_options
from facegraph.detection.face import Face
from facegraph.errors import GalleryError
from facegraph.gallery.binding import ModelBinding
from facegraph.images import Photo
from facegraph.recognition.choice import choose_face
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model, label_of
from facegraph.recognition.people import Pool, pool_people
from facegraph.recognition.results import Match
from facegraph.recognition.scorer import SHORT_LIST
from facegraph.recognition.templates import Templates
from facegraph.store import queries
from facegraph.store.crops import face_for
from facegraph.store.database import Database

if TYPE_CHECKING:
    from facegraph.store.index import ApproximateIndex

# Up to this many faces, every person's prototypes are held in memory and scored.
EXACT_LIMIT = 20_000
_CACHED_FACES = 256
# The index is first asked for this many faces for each person wanted, since one person's faces come together.
_FACES_A_PERSON = 4


def find_probes(model: Model, photo: Photo | Face, *, cropped: bool, face: int | None) -> list[DescribedFace]:
    choose = None if face is None else partial(choose_face, number=face, label=label_of(photo))
    return model.analyse(photo, cropped, choose=choose)


class Candidates(NamedTuple):
    """Pooled people, with their names and the id of the face that stands for each prototype."""

    pool: Pool
    names: Mapping[int, str]
    face_ids: Integers


class OvertakenError(Exception):
    """A face was forgotten, or the gallery reindexed, in the middle of a search."""


class _Memory(NamedTuple):
    """What is kept between searches, for as long as the gallery stays at this revision."""

    revision: int
    model: Model
    people: int
    faces: "Candidates | ApproximateIndex"
    load_face: Callable[[int], Face]


class Search:
    """Each search first reads the gallery's revision, so what it keeps in memory is never out of date."""

    def __init__(self, database: Database, binding: ModelBinding) -> None:
        self._database = database
        self._binding = binding
        self._memory: _Memory | None = None

    def name_faces(
        self, probes: Sequence[DescribedFace], *, top: int, method: Method, fmr: float
    ) -> list[Match]:
        check_options(method=method, fmr=fmr, top=top)
        while True:
            model = self._binding.current()
            with suppress(OvertakenError):
                return [self._name(model, model.analyse_one(probe), top, method, fmr) for probe in probes]

    def drop_stale(self) -> None:
        """Let go of what is held for an earlier revision, which may include someone who was forgotten."""
        with self._database.reading() as connection:
            if self._memory and self._memory.revision != queries.header(connection).revision:
                self._memory = None

    def shortlist(self, model: Model, template: Templates, people: int) -> tuple[Candidates, _Memory]:
        """At least this many people, if there are so many: all of a small gallery, or the best by its index."""
        if found := self._recall(model, template, people, index_is_ready=False):
            return found
        self._complete_index(model)
        found = self._recall(model, template, people, index_is_ready=True)
        assert found is not None
        return found

    def _recall(
        self, model: Model, template: Templates, people: int, *, index_is_ready: bool
    ) -> tuple[Candidates, _Memory] | None:
        """None if a large gallery has changed: completing its index needs a transaction of another kind."""
        with self._database.reading() as connection:
            header = queries.header(connection)
            if header.model_identity != model.identity:
                raise OvertakenError
            memory = self._memory
            if memory is None or memory.revision != header.revision or memory.model is not model:
                if header.faces > EXACT_LIMIT and not index_is_ready:
                    return None
                memory = self._memory = self._catch_up(connection, model, header)
            if isinstance(memory.faces, Candidates):
                return memory.faces, memory
            found = _nearest_people(connection, memory.faces, template, min(people, memory.people))
            rows = queries.templates_of_people(connection, found)
        return _pooled(model, rows), memory

    def _name(self, model: Model, probe: DescribedFace, top: int, method: Method, fmr: float) -> Match:
        method = model.scorer.meant(method)
        second_looks = 0 if method == "auto" and model.calibration.both is None else SHORT_LIST[method]
        (pool, names, face_ids), memory = self.shortlist(model, probe.template, max(top, second_looks))
        rows, scores, offsets, wanted = model.scorer.short_list(probe.template, pool, top, method)
        if wanted:  # Outside any transaction, so that the dense look holds up no other thread or process.
            faces = {place: memory.load_face(int(face_ids[rows[place]])) for place in wanted}
            scores = model.scorer.look_again(probe, pool.templates[rows], scores, faces, method)
        scores = model.scorer.ranked(scores, offsets)
        listed = [names[person] for person in pool.people[rows].tolist()]
        return model.scorer.name(probe, scores, listed, people=memory.people, top=top, fmr=fmr)

    def _complete_index(self, model: Model) -> None:
        from facegraph.store import index

        with self._database.reading() as connection:
            if index.is_complete(connection, model):
                return
        # A read-only gallery is searched all the same, only slower to start.
        with suppress(GalleryError), self._database.writing() as connection:
            if queries.header(connection).model_identity == model.identity:
                index.complete(connection, model)

    def _catch_up(self, connection: Connection, model: Model, header: queries.Header) -> _Memory:
        # The dense matcher keeps what it prepares for as long as it is handed the same Face.
        load_face = lru_cache(_CACHED_FACES)(partial(self._load_face, model))
        if header.faces <= EXACT_LIMIT:
            everyone = _pooled(model, queries.templates(connection))
            return _Memory(header.revision, model, len(everyone.names), everyone, load_face)
        from facegraph.store.index import ApproximateIndex

        index = self._memory.faces if self._memory else None
        if not isinstance(index, ApproximateIndex) or index.model is not model:
            index = ApproximateIndex(model)
        index.catch_up(connection)
        return _Memory(header.revision, model, queries.count_people(connection), index, load_face)

    def _load_face(self, model: Model, face: int) -> Face:
        with self._database.reading() as connection:
            crop = queries.crop(connection, face)
        if crop is None:
            raise OvertakenError
        return face_for(model, crop)


def _nearest_people(
    connection: Connection, index: "ApproximateIndex", template: Templates, people: int
) -> list[int]:
    """Everyone whose face may be the best, and then the next, up to this many people."""
    asked = _FACES_A_PERSON * people
    while True:
        ids, in_reach = index.nearest(template, asked)
        person_of = queries.people_of(connection, ids)
        ranked = list(dict.fromkeys(person_of[face] for face in ids if face in person_of))
        # One person's faces, or faces that are gone, may fill the list, so it grows until it holds enough.
        if len(ranked) >= people or len(ids) < asked:
            return ranked[: max(people, len({person_of.get(face) for face in ids[:in_reach]}))]
        asked *= 8


def _pooled(model: Model, rows: queries.TemplateRows) -> Candidates:
    pool = pool_people(model.scorer, model.unpack(rows.blobs), np.array(rows.people, np.intp))
    return Candidates(pool, dict(zip(rows.people, rows.names, strict=True)), np.array(rows.faces)[pool.faces])
