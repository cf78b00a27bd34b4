"""Second thoughts about faces that were just enrolled: a wrong photo under a name misleads every later search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facegraph.gallery.search import Search
from facegraph.recognition.model import Model
from facegraph.recognition.people import strays
from facegraph.recognition.templates import Templates
from facegraph.store import queries
from facegraph.store.crops import face_for
from facegraph.store.database import Database


@dataclass(frozen=True)
class Doubt:
    """An enrolled face that may be a mistake. `source` is its photo's path, if that was a file."""

    face: int
    person: str
    source: str | None
    reason: str


def doubts_about(database: Database, search: Search, model: Model, name: str, newest: int) -> Iterator[Doubt]:
    with database.reading() as connection:
        person = queries.find_person(connection, name)
        if not (person and newest) or queries.header(connection).model_identity != model.identity:
            return
        rows = queries.templates_of_people(connection, [person])
        examined = set(sorted(queries.origins(connection, person).values())[-newest:])
    if not examined:
        return
    faces, name = model.unpack(rows.blobs).widened(), rows.names[0]
    unlike = _unlike_the_others(model, faces)
    for row in (row for row, face in enumerate(rows.faces) if face in examined):
        reasons = [f"is unlike {name}'s other photos"] * (row in unlike)
        if faces.judged[row] and (other := _mistaken_for(search, model, faces[row], person)):
            reasons.insert(0, f"looks like {other}")
        if reasons or not faces.judged[row]:
            with database.reading() as connection:
                crop = queries.crop(connection, rows.faces[row])
            if crop and not reasons:
                flaw = model.described([face_for(model, crop)])[0].reason
                reasons = [f"cannot be judged: {flaw or 'the face is too poor'}"]
            if crop:
                yield Doubt(rows.faces[row], name, crop.source, " and ".join(reasons))


def _unlike_the_others(model: Model, faces: Templates) -> list[int]:
    judged = np.flatnonzero(faces.judged)
    if len(judged) != 2:
        return list(judged[strays(model.scorer, faces[judged])].tolist())
    first, second = faces[judged]
    is_mixed = model.scorer.rules_out(model.scorer.scores(first, second).item(), first, second)
    return list(judged.tolist()) if is_mixed else []


def _mistaken_for(search: Search, model: Model, face: Templates, person: int) -> str | None:
    (pool, names, _), memory = search.shortlist(model, face, 2)
    scores = np.where(pool.people == person, -np.inf, model.scorer.scores(face, pool.templates)[0])
    recognised, _ = model.scorer.naming_thresholds(memory.people)
    return names[int(pool.people[scores.argmax()])] if scores.max(initial=-np.inf) >= recognised else None
