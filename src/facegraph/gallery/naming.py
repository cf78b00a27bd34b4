"""What a user says about faces and people: naming, rejecting, hiding, merging and forgetting."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from facegraph.gallery.judging import judgement
from facegraph.store import names, queries, sightings
from facegraph.store.errors import EnrolledFaceError, NotFoundError
from facegraph.store.queries import AMONG
from facegraph.store.sightings import Sighting, Standing

Id = int | str

_ID = re.compile(r"(g?)([0-9]{1,18})", re.IGNORECASE)


class Chosen(NamedTuple):
    """What some ids stand for: scanned faces, enrolled faces, and the members of each group."""

    scanned: list[Sighting]
    enrolled: list[int]
    groups: list[list[Sighting]]


def parse_id(given: Id) -> tuple[bool, int]:
    """Whether an id is a group's, and its number."""
    found = _ID.fullmatch(str(given).strip())
    if found is None:
        raise NotFoundError(f"{given!r} is not the id of a face, such as 123, or of a group, such as g7.")
    return bool(found[1]), int(found[2])


def choose(connection: Connection, ids: Id | Iterable[Id]) -> Chosen:
    parsed = dict.fromkeys(
        map(parse_id, [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else ids)
    )
    faces = [number for is_group, number in parsed if not is_group]
    scanned = sightings.with_ids(connection, faces)
    enrolled = queries.column(
        connection, f"SELECT id FROM faces WHERE id {AMONG} AND bucket NOT NULL", json.dumps(faces)
    )
    if unknown := set(faces) - {each.face for each in scanned} - set(enrolled):
        raise NotFoundError(f"There is no face {min(unknown)}.")
    groups = []
    for number in (number for is_group, number in parsed if is_group):
        groups.append(sightings.where(connection, "grp = ?", number))
        if not groups[-1]:
            raise NotFoundError(f"There is no group g{number}.")
    return Chosen(scanned, enrolled, groups)


def to_name(connection: Connection, chosen: Chosen, name: str) -> list[Sighting]:
    """The faces that take a name. A group gives those that it shows, and those recognised as this person.

    A group that shows none is being renamed, or its recognition corrected.
    """
    person, sure = queries.find_person(connection, name), judgement(connection).recognised
    refused = set(queries.column(connection, "SELECT face FROM rejections WHERE person = ?", person))
    taken = set(
        queries.column(connection, "SELECT photo FROM sightings WHERE person = ? AND state > 0", person)
    )
    faces = {each.face: each for each in chosen.scanned}
    taken.update(each.photo for each in chosen.scanned)
    for members in chosen.groups:
        visible = [each for each in members if each.standing != Standing.HIDDEN]
        theirs = [each for each in visible if each.score < sure or each.person == person]
        for each in theirs or visible or members:
            # Only a face's own id overrules a rejection, or puts a person into one photo twice.
            if each.face not in refused and each.photo not in taken:
                faces[each.face] = each
                taken.add(each.photo)
    return list(faces.values())


def to_reject(chosen: Chosen, person: int) -> list[Sighting]:
    _require_scanned(chosen, "rejected")
    members = (
        each for group in chosen.groups for each in group if not each.is_confirmed or each.person == person
    )
    return list({each.face: each for each in (*chosen.scanned, *members)}.values())


def to_hide(connection: Connection, chosen: Chosen) -> list[Sighting]:
    _require_scanned(chosen, "hidden")
    sure = judgement(connection).recognised
    members = (each for group in chosen.groups for each in group if each.score < sure)
    return list(
        {each.face: each for each in (*chosen.scanned, *members) if each.standing != Standing.HIDDEN}.values()
    )


def to_unhide(chosen: Chosen) -> list[Sighting]:
    every = (*chosen.scanned, *(each for group in chosen.groups for each in group))
    return list({each.face: each for each in every if each.standing == Standing.HIDDEN}.values())


def name_faces(
    connection: Connection, name: str, scanned: Sequence[Sighting], enrolled: Sequence[int]
) -> None:
    person = queries.find_person(connection, name) or queries.add_person(connection, name)
    losers = queries.move_enrolled(connection, enrolled, person)
    sightings.decide(connection, [each.face for each in scanned], Standing.NAMED, person)
    sightings.release(connection, [*losers, person])


def reject(connection: Connection, faces: Sequence[Sighting], person: int) -> None:
    sightings.reject(connection, [each.face for each in faces], person)
    if confirmed := [each.face for each in faces if each.is_confirmed and each.person == person]:
        sightings.decide(connection, confirmed, Standing.OPEN)


def merge(connection: Connection, source: int, into: int) -> int:
    """Returns how many faces `into` gained."""
    before = len(queries.origins(connection, into))
    queries.move_enrolled(connection, list(queries.origins(connection, source).values()), into)
    gained = len(queries.origins(connection, into)) - before + sightings.transfer(connection, source, into)
    sightings.release(connection, [source])
    return gained


def rename(connection: Connection, person: int, name: str) -> None:
    """Under a new id, since a longer name written in place could leave a copy of the old one behind."""
    merge(connection, person, queries.add_person(connection, name, instead_of=person))


def respell(connection: Connection, name: str, spelling: str) -> None:
    """Take back a renaming, also to a spelling that only an older gallery could hold."""
    merge(connection, queries.require_person(connection, name), queries.person_spelt(connection, spelling))


def forget(connection: Connection, person: int) -> int:
    """Erase a person's enrolled faces, and their scanned ones. Returns how many."""
    name = queries.name_of(connection, person)
    scanned = _faces_of(connection, person)
    enrolled = list(queries.origins(connection, person).values())
    if connection.execute("SELECT 1 FROM photos").fetchone():
        # Their name in another photo's XMP must not bring them back.
        connection.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (names.trace(name),))
    queries.erase_enrolled(connection, enrolled)
    sightings.erase(connection, scanned, for_good=True)
    sightings.release(connection, [person])
    queries.note_erasure(connection)
    return len(enrolled) + len(scanned)


def _faces_of(connection: Connection, person: int) -> list[Sighting]:
    """Those confirmed or recognised as this person, and the rest of each group that is mostly theirs.

    A suggestion alone is not enough: in a large library, most are of other people.
    """
    sure = judgement(connection).recognised
    faces = sightings.where(connection, "person = ? AND score >= ?", person, sure)
    refused = set(queries.column(connection, "SELECT face FROM rejections WHERE person = ?", person))
    for group, theirs in Counter(each.group for each in faces if each.group).items():
        members = sightings.where(connection, "grp = ?", group)
        if 2 * theirs >= len(members):
            faces += [each for each in members if each.score < sure and each.face not in refused]
    return faces


def _require_scanned(chosen: Chosen, done: str) -> None:
    if chosen.enrolled:
        raise EnrolledFaceError(
            f"Face {chosen.enrolled[0]} was enrolled, so it cannot be {done}: remove it instead."
        )
