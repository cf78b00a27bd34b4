"""Recognising scanned faces from the enrolled and confirmed ones, without reading any photo.

`candidates` holds each score of a face for a person that reaches `floor`. A person's scores depend on nobody
else, so a change costs one pass over the templates for that person alone. The thresholds move with the
number of people, and are applied when the gallery is read.
"""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from facegraph.base.arrays import Integers
from facegraph.gallery.binding import ModelBinding
from facegraph.recognition.model import Model
from facegraph.recognition.people import pool_people
from facegraph.recognition.templates import Templates
from facegraph.store import queries, sightings
from facegraph.store.database import Database
from facegraph.store.queries import AMONG

_FACES_AT_ONCE = 8192
_SCORES_AT_ONCE = 2**21
_PHOTOS_AT_ONCE = 50_000
_UNFIT = "the face is too poor for this model"


class Judgement(NamedTuple):
    """The state of the table `library`: `judged_by` is the model and its calibration, `judged_to` a face id."""

    judged_by: str | None
    judged_to: int
    recognised: float
    suggested: float
    floor: float


def judgement(connection: Connection) -> Judgement:
    return Judgement(*connection.execute(f"SELECT {', '.join(Judgement._fields)} FROM library").fetchone())


def settle(database: Database, binding: ModelBinding, *, new_faces: bool = False) -> None:
    """Bring the judgement up to date. A scan that is under way asks for its `new_faces` in its own time."""
    with database.reading() as connection:
        if not _is_due(connection, new_faces=new_faces):
            return
    while True:
        model = binding.current()
        with database.writing(derived=True) as connection:
            if queries.header(connection).model_identity == model.identity:
                _judge(connection, model)
                return


def _is_due(connection: Connection, *, new_faces: bool) -> bool:
    last_face, state = _last_face(connection), judgement(connection)
    if not last_face:
        return False
    is_stale = connection.execute("SELECT 1 FROM stale_people").fetchone() is not None
    is_foreign = state.judged_by and not state.judged_by.startswith(queries.header(connection).model_identity)
    return bool(is_stale or is_foreign or (new_faces and last_face > state.judged_to))


def _judge(connection: Connection, model: Model) -> None:
    state = judgement(connection)
    if state.judged_by and not state.judged_by.startswith(model.identity):
        _follow_model(connection, model)
    people = queries.column(connection, "SELECT DISTINCT person FROM faces")
    recognised, suggested = model.scorer.naming_thresholds(len(people))
    # With room for the number of people to halve before everything has to be scored again.
    floor = model.scorer.naming_thresholds(len(people) // 2)[1]
    judge = f"{model.identity} {model.calibration_digest}"
    stale = queries.column(connection, "SELECT person FROM stale_people")

    if state.judged_by != judge or suggested < state.floor:
        touched = queries.column(
            connection, "SELECT photo FROM sightings WHERE person NOT NULL AND state = 0"
        )
        connection.execute("DELETE FROM candidates")
        touched += _score(connection, model, people, (0, math.inf), floor)
    else:
        floor, ids = max(floor, state.floor), json.dumps(stale)
        touched = queries.column(
            connection, f"SELECT photo FROM sightings WHERE person {AMONG} AND state = 0", ids
        )
        connection.execute(f"DELETE FROM candidates WHERE person {AMONG}", (ids,))
        touched += _score(connection, model, stale, (0, state.judged_to), floor)
        if _last_face(connection) > state.judged_to:
            touched += _score(connection, model, people, (state.judged_to, math.inf), floor)
    touched = sorted(set(touched))
    for start in range(0, len(touched), _PHOTOS_AT_ONCE):
        sightings.reassign(connection, touched[start : start + _PHOTOS_AT_ONCE])
    connection.execute("DELETE FROM stale_people")
    query = f"UPDATE library SET {', '.join(f'{name} = ?' for name in Judgement._fields)}"
    connection.execute(
        query, (judge, max(_last_face(connection), state.judged_to), recognised, suggested, floor)
    )


def _score(
    connection: Connection, model: Model, people: Sequence[int], span: tuple[float, float], floor: float
) -> list[int]:
    """Add these people's candidates among the faces whose ids are in (low, high]. Returns the open ones' photos."""
    prototypes, owners = _pools(connection, model, people)
    if not len(owners):
        return []
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    query = """SELECT face, iif(state, NULL, photo), template, iif(state, person, NULL)
        FROM sightings JOIN templates USING (face) WHERE face > ? AND face <= ? AND reason IS NULL"""
    rows, touched = connection.execute(query, span), []
    while batch := rows.fetchmany(min(_FACES_AT_ONCE, _SCORES_AT_ONCE // len(owners) + 1)):
        scores = model.scorer.scores(model.unpack([row[2] for row in batch]), prototypes)
        best = np.maximum.reduceat(scores, starts, axis=1)
        at, person = np.nonzero(best >= floor)
        found = [
            (owner, batch[row], score)
            for row, owner, score in zip(
                at.tolist(), owners[starts[person]].tolist(), best[at, person].tolist(), strict=True
            )
            if owner != batch[row][3]  # If a face stops being that person's evidence, they are scored again.
        ]
        connection.executemany(
            "INSERT INTO candidates VALUES (?, ?, ?)", ((owner, row[0], score) for owner, row, score in found)
        )
        touched += [row[1] for _, row, _ in found if row[1]]
    return touched


def _pools(connection: Connection, model: Model, people: Sequence[int]) -> tuple[Templates, Integers]:
    """The prototypes of these people, and the person of each, in order of person."""
    pools = [
        pool_people(model.scorer, model.unpack([row[1] for row in rows]), np.array([row[0] for row in rows]))
        for rows in _evidence(connection, people)
    ]
    if not pools:
        return model.unpack([]), np.empty(0, np.intp)
    owners = np.concatenate([pool.people for pool in pools])
    order = np.argsort(owners, kind="stable")
    return Templates.join(pool.templates for pool in pools)[order], owners[order]


def _evidence(connection: Connection, people: Sequence[int]) -> Iterator[list[tuple[int, bytes]]]:
    """(person, template) rows, some thousands at a time, and each person's together and oldest first."""
    query = f"SELECT person, template FROM faces JOIN templates ON face = id WHERE person {AMONG} ORDER BY person, id"
    batch: list[tuple[int, bytes]] = []
    for _, rows in groupby(connection.execute(query, (json.dumps(people),)), lambda row: row[0]):
        batch += rows
        if len(batch) >= _FACES_AT_ONCE:
            yield batch
            batch = []
    if batch:
        yield batch


def _follow_model(connection: Connection, model: Model) -> None:
    """Another model can judge other faces than the last one could."""
    rows = connection.execute(
        "SELECT face, reason IS NULL, template FROM sightings JOIN templates USING (face)"
    )
    changed = []
    while batch := rows.fetchmany(_FACES_AT_ONCE):
        judged = model.unpack([row[2] for row in batch]).judged.tolist()
        changed += [
            (None if now else _UNFIT, row[0]) for row, now in zip(batch, judged, strict=True) if now != row[1]
        ]
    connection.executemany("UPDATE sightings SET reason = ?, grp = NULL WHERE face = ?", changed)
    faces = [face for _, face in changed]
    connection.execute(f"DELETE FROM candidates WHERE face {AMONG}", (json.dumps(faces),))
    for each in sightings.with_ids(connection, faces):
        if each.is_confirmed:
            sightings.decide(connection, [each.face], each.standing, each.person)


def _last_face(connection: Connection) -> int:
    return int(connection.execute("SELECT coalesce(max(face), 0) FROM sightings").fetchone()[0])
