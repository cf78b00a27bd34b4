"""Taking changes back. The history is in memory alone, and ends with any erasure, so it brings nobody back."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from functools import cache, partial
from sqlite3 import Connection
from typing import NamedTuple

from facegraph.store import queries, sightings
from facegraph.store.crops import StoredFace
from facegraph.store.queries import AMONG
from facegraph.store.sightings import Sighting

MOST_CHANGES = 50

Undo = Callable[[Connection], None]


class Change(NamedTuple):
    description: str
    undo: Undo
    epoch: tuple[object, ...]


class History:
    def __init__(self) -> None:
        self._changes: deque[Change] = deque(maxlen=MOST_CHANGES)

    def add(self, change: Change) -> None:
        self._changes.append(change)

    def last(self, connection: Connection) -> Change | None:
        if self._changes and self._changes[-1].epoch != epoch(connection):
            self._changes.clear()
        while self._changes and self._changes[0].epoch != self._changes[-1].epoch:
            self._changes.popleft()
        return self._changes[-1] if self._changes else None

    def pop(self) -> None:
        if self._changes:
            self._changes.pop()


def epoch(connection: Connection) -> tuple[object, ...]:
    return tuple(connection.execute("SELECT erasures, model_identity FROM gallery").fetchone())


class _Enrolled(NamedTuple):
    """An enrolled face, with its crop and template if moving it will erase it as a double."""

    face: int
    name: str
    double: tuple[StoredFace, bytes] | None


def snapshot(
    connection: Connection,
    scanned: Sequence[Sighting],
    enrolled: Sequence[int] = (),
    *,
    into: int | None = None,
    source: int | None = None,
) -> Undo:
    """How to put these faces back as they are now, before they go `into` a person, or `source` does."""
    name_of = cache(partial(queries.name_of, connection))
    decisions = defaultdict(list)
    for each in scanned:
        decisions[each.standing, name_of(each.person) if each.is_confirmed else None].append(each.face)
    owners = queries.people_of(connection, enrolled)
    doubles = queries.doubles(connection, enrolled, into)
    kept = [
        _Enrolled(face, name_of(person), _whole(connection, face) if face in doubles else None)
        for face, person in owners.items()
    ]

    # A person who loses their last face loses their rejections too.
    faces = [each.face for each in scanned]
    faces += queries.column(connection, "SELECT face FROM rejections WHERE person = ?", source)
    people = {into, *owners.values(), *(each.person for each in scanned if each.is_confirmed)}
    query = f"SELECT face, person FROM rejections WHERE face {AMONG} OR person {AMONG}"
    rejections = defaultdict(list)
    for face, person in connection.execute(query, (json.dumps(faces), json.dumps(list(people)))):
        rejections[name_of(person)].append(face)
    return partial(_restore, decisions=decisions, enrolled=kept, cleared=faces, rejections=rejections)


def _whole(connection: Connection, face: int) -> tuple[StoredFace, bytes] | None:
    crop = queries.crop(connection, face)
    return crop and (crop, queries.template_blobs(connection, [face])[0])


def _restore(
    connection: Connection,
    *,
    decisions: dict[tuple[int, str | None], list[int]],
    enrolled: list[_Enrolled],
    cleared: list[int],
    rejections: dict[str, list[int]],
) -> None:
    touched = set()
    for face, name, double in enrolled:
        person = queries.person_spelt(connection, name)
        if double:
            queries.add_enrolled(connection, person, *double)
        else:
            touched |= {person, *queries.move_enrolled(connection, [face], person)}
    for (standing, whose), faces in decisions.items():
        owner = queries.person_spelt(connection, whose) if whose else None
        sightings.decide(connection, faces, standing, owner)
        touched |= {owner} if owner else set()
    sightings.release(connection, touched)
    connection.execute(f"DELETE FROM rejections WHERE face {AMONG}", (json.dumps(cleared),))
    for name, faces in rejections.items():
        if refused := queries.find_person(connection, name, or_first=True):
            sightings.reject(
                connection, [each.face for each in sightings.with_ids(connection, faces)], refused
            )
    sightings.reassign(connection, sightings.photos_of(connection, cleared))
