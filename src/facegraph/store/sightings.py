"""Scanned faces: where each is, and who. Each function runs inside its caller's transaction.

A sighting has a crop and a template as an enrolled face has, under the same id. It is in `faces`, which is
the evidence for every name, only while it is confirmed and good enough to judge.
"""

import json
import math
from collections.abc import Iterable, Sequence
from enum import IntEnum
from sqlite3 import Connection
from typing import NamedTuple

from facegraph.detection.face import Box
from facegraph.store import photos, queries
from facegraph.store.crops import StoredFace
from facegraph.store.queries import AMONG

_NOBODY = (None, -math.inf)


class Standing(IntEnum):
    """What the user has said about a face, in facegraph or, if it is `LABELLED`, in its photo's XMP."""

    OPEN = 0
    NAMED = 1
    LABELLED = 2
    HIDDEN = 3


class Sighting(NamedTuple):
    """`person` is the best candidate of an open face. `label` is the trace of the name last seen in XMP."""

    face: int
    photo: int
    box: Box
    reason: str | None
    group: int | None
    standing: int
    person: int | None
    score: float
    label: int | None
    inherited: bool

    @property
    def is_confirmed(self) -> bool:
        return self.standing in (Standing.NAMED, Standing.LABELLED)


def where(connection: Connection, condition: str, *values: object) -> list[Sighting]:
    query = f"""SELECT face, photo, x, y, width, height, reason, grp, state, person, score, label, inherited
        FROM sightings WHERE {condition} ORDER BY face"""
    return [Sighting(row[0], row[1], Box(*row[2:6]), *row[6:]) for row in connection.execute(query, values)]


def in_photo(connection: Connection, photo: int) -> list[Sighting]:
    return where(connection, "photo = ?", photo)


def with_ids(connection: Connection, faces: Iterable[int]) -> list[Sighting]:
    return where(connection, f"face {AMONG}", json.dumps(list(faces)))


def add(
    connection: Connection, photo: int, box: Box, crop: StoredFace, template: bytes, reason: str | None
) -> int:
    face = queries.add_crop(connection, crop, template)
    query = "INSERT INTO sightings (face, photo, x, y, width, height, reason) VALUES (?, ?, ?, ?, ?, ?, ?)"
    connection.execute(query, (face, photo, *box, reason))
    return face


def mend(connection: Connection, face: int, crop: StoredFace, template: bytes) -> int:
    """Replace a damaged crop. The face gets a new id, which is returned, since crops are only appended."""
    if not queries.is_damaged(connection, face):
        return face
    (old,), new = with_ids(connection, [face]), queries.add_crop(connection, crop, template)
    queries.erase_enrolled(connection, [face])
    connection.execute("DELETE FROM candidates WHERE face = ?", (face,))
    for table in ("sightings", "rejections"):
        connection.execute(f"UPDATE {table} SET face = ? WHERE face = ?", (new, face))
    decide(connection, [new], old.standing, old.person if old.is_confirmed else None)
    return new


def decide(connection: Connection, faces: Sequence[int], standing: int, person: int | None = None) -> None:
    """Record what the user says of these faces. Whoever has no face left after it is erased."""
    ids = json.dumps(faces)
    losers = _withdraw(connection, faces)
    concerned = [
        person,
        *queries.column(connection, f"SELECT DISTINCT +person FROM sightings WHERE face {AMONG}", ids),
    ]
    query = f"UPDATE sightings SET state = ?, person = ?, score = ?, inherited = 0 WHERE face {AMONG}"
    connection.execute(query, (standing, person, -math.inf if person is None else math.inf, ids))
    if person is not None:
        connection.execute(f"DELETE FROM rejections WHERE person = ? AND face {AMONG}", (person, ids))
        query = f"SELECT face FROM sightings WHERE face {AMONG} AND reason IS NULL"
        queries.add_evidence(connection, person, queries.column(connection, query, ids))
    release(connection, losers)
    touched = photos_of(connection, faces)
    if standing != Standing.OPEN:  # Then only a rival for one of the same people can be affected.
        query = f"""SELECT photo FROM sightings CROSS JOIN candidates USING (face)
            WHERE photo {AMONG} AND state = 0 AND +candidates.person {AMONG}"""
        touched = queries.column(connection, query, json.dumps(touched), json.dumps(concerned))
    reassign(connection, touched)


def reject(connection: Connection, faces: Sequence[int], person: int) -> None:
    query = "INSERT OR IGNORE INTO rejections VALUES (?, ?)"
    connection.executemany(query, ((face, person) for face in faces))
    reassign(connection, photos_of(connection, faces))


def rejected(connection: Connection, face: int) -> list[int]:
    return queries.column(connection, "SELECT person FROM rejections WHERE face = ?", face)


def set_label(connection: Connection, face: int, label: int | None) -> None:
    connection.execute("UPDATE sightings SET label = ? WHERE face = ?", (label, face))


def erase(connection: Connection, doomed: Sequence[Sighting], *, for_good: bool = False) -> None:
    """Erase faces, and whoever has no other. `for_good` keeps their places, which later scans leave out."""
    faces = [each.face for each in doomed]
    losers = _withdraw(connection, faces)
    queries.blank_crops(connection, faces)
    for table in ("sightings", "candidates", "rejections"):
        connection.execute(f"DELETE FROM {table} WHERE face {AMONG}", (json.dumps(faces),))
    for each in doomed if for_good else ():
        photos.add_erased_box(connection, each.photo, each.box)
    release(connection, losers)
    touched = list({each.photo for each in doomed})
    for photo in touched:
        photos.refresh(connection, photo)
    reassign(connection, touched)


def transfer(connection: Connection, source: int, into: int) -> int:
    """Say of `into` all that was said of `source`. Returns the number of confirmed faces that moved."""
    people = {"source": source, "into": into}
    (moved,) = connection.execute(
        "SELECT count(*) FROM sightings WHERE person = :source AND state > 0", people
    ).fetchone()
    for statement in (
        "UPDATE faces SET person = :into WHERE person = :source AND bucket IS NULL",
        # The name in the XMP is no longer the last word.
        f"UPDATE sightings SET person = :into, state = min(state, {Standing.NAMED}) WHERE person = :source",
        "UPDATE OR IGNORE candidates SET person = :into WHERE person = :source",
        "UPDATE OR IGNORE rejections SET person = :into WHERE person = :source",
        """DELETE FROM rejections WHERE person = :into
            AND face IN (SELECT face FROM sightings WHERE person = :into AND state > 0)""",
    ):
        connection.execute(statement, people)
    reassign(
        connection, queries.column(connection, "SELECT DISTINCT photo FROM sightings WHERE person = ?", into)
    )
    return int(moved)


def release(connection: Connection, people: Iterable[int]) -> None:
    """Erase those of these people who have no enrolled or confirmed face."""
    for person in people:
        query = """SELECT EXISTS (SELECT 1 FROM faces WHERE person = :id)
            OR EXISTS (SELECT 1 FROM sightings WHERE person = :id AND state > 0)"""
        if not connection.execute(query, {"id": person}).fetchone()[0]:
            connection.execute("UPDATE people SET bucket = NULL, name = NULL WHERE id = ?", (person,))
            connection.execute("DELETE FROM candidates WHERE person = ?", (person,))
            connection.execute("DELETE FROM rejections WHERE person = ?", (person,))
            reassign(
                connection, queries.column(connection, "SELECT photo FROM sightings WHERE person = ?", person)
            )


def reassign(connection: Connection, photo_ids: Sequence[int]) -> None:
    """Give each open face of these photos its best candidate, the surest first, and nobody to two faces."""
    ids = json.dumps(sorted(set(photo_ids)))
    rows = connection.execute(
        f"SELECT face, photo, state, person, score FROM sightings WHERE photo {AMONG}", (ids,)
    )
    present, before = set(), {}
    for face, photo, standing, person, score in rows:
        if standing:
            present.add((photo, person))
        else:
            before[face] = (person, score)
    query = f"""SELECT face, photo, them.person, them.score FROM sightings CROSS JOIN candidates AS them USING (face)
        WHERE photo {AMONG} AND state = 0 AND NOT EXISTS (
            SELECT 1 FROM rejections WHERE rejections.face = them.face AND rejections.person = them.person)
        ORDER BY 4 DESC, 1, 3"""
    after: dict[int, tuple[int | None, float]] = {}
    for face, photo, person, score in connection.execute(query, (ids,)):
        if face not in after and (photo, person) not in present:
            after[face] = (person, score)
            present.add((photo, person))
    changes = ((*now, face) for face, was in before.items() if (now := after.get(face, _NOBODY)) != was)
    connection.executemany("UPDATE sightings SET person = ?, score = ? WHERE face = ?", changes)


def photos_of(connection: Connection, faces: Sequence[int]) -> list[int]:
    return queries.column(connection, f"SELECT photo FROM sightings WHERE face {AMONG}", json.dumps(faces))


def _withdraw(connection: Connection, faces: Sequence[int]) -> list[int]:
    """Take faces out of the evidence. Returns the people as whom any of them was confirmed."""
    queries.drop_evidence(connection, faces)
    query = f"SELECT DISTINCT person FROM sightings WHERE face {AMONG} AND state > 0 AND +person NOT NULL"
    return queries.column(connection, query, json.dumps(faces))
