"""The rows of a gallery. Each function runs inside its caller's transaction, and keeps schema.py's rule."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

from facegraph.detection.face import Box
from facegraph.errors import GalleryError
from facegraph.store.crops import StoredFace, checksum, is_sound
from facegraph.store.errors import AmbiguousError, DamagedFacesError, NameTakenError, NotEnrolledError
from facegraph.store.names import bucket, name_key, new_name, normal_name, trace
from facegraph.store.schema import BLOCK_FACES

# Takes a JSON list, which unlike a list of parameters may have any length.
AMONG = "IN (SELECT value FROM json_each(?))"

_CROP_COLUMNS = ", ".join(StoredFace._fields)
# Of a row of `crops` that is not blank. One column would not tell an erased face from a damaged one.
HELD = "(number NOT NULL OR portrait NOT NULL)"
_DAMAGE_LISTED = 20


class Header(NamedTuple):
    """The one row of the table `gallery`."""

    model_name: str
    model_identity: str
    staged_identity: str | None
    faces: int
    revision: int


@dataclass(frozen=True)
class EnrolledPhoto:
    """One enrolled or confirmed face: `source` is its photo's path, or None if the photo was not a file."""

    id: int
    source: str | None
    box: Box


class TemplateRows(NamedTuple):
    """Packed templates, with the face id, person id and name that go with each row."""

    faces: Sequence[int]
    people: Sequence[int]
    names: Sequence[str]
    blobs: Sequence[bytes]


def header(connection: Connection) -> Header:
    row = connection.execute(f"SELECT {', '.join(Header._fields)} FROM gallery").fetchone()
    if row is None:
        raise GalleryError("The gallery is damaged: it does not say which model made it.")
    return Header(*row)


def set_model(connection: Connection, name: str, identity: str) -> None:
    connection.execute("UPDATE gallery SET model_name = ?, model_identity = ?", (name, identity))


def claim(connection: Connection, name: str, identity: str) -> bool:
    """Give a new gallery this model. False if the gallery has another."""
    if header(connection).model_identity is None:
        set_model(connection, name, identity)
    return header(connection).model_identity == identity


def column(connection: Connection, query: str, *values: object) -> list[int]:
    return [value for (value,) in connection.execute(query, values)]


def note_erasure(connection: Connection) -> None:
    connection.execute("UPDATE gallery SET erasures = erasures + 1")


def _namesakes(connection: Connection, name: str) -> dict[str, int]:
    """At most one, but for a gallery from format 1, where case counted."""
    rows = connection.execute("SELECT name, id FROM people WHERE bucket = ? ORDER BY id", (bucket(name),))
    return {spelling: person for spelling, person in rows if name_key(spelling) == name_key(name)}


def find_person(connection: Connection, name: str, *, or_first: bool = False) -> int | None:
    namesakes = _namesakes(connection, name)
    if name not in namesakes and len(namesakes) > 1 and not or_first:
        choices = " and ".join(map(repr, namesakes))
        raise AmbiguousError(f"{name!r} fits both {choices}. Spell it as one of them, or merge them.")
    return namesakes.get(name) or next(iter(namesakes.values()), None)


def require_person(connection: Connection, name: str) -> int:
    person = find_person(connection, name := normal_name(name))
    if person is None:
        raise NotEnrolledError(f"Nobody called {name!r} is enrolled.{_hint(connection, name)}")
    return person


def _hint(connection: Connection, name: str) -> str:
    from difflib import get_close_matches

    rows = connection.execute("SELECT name FROM people WHERE name NOT NULL LIMIT 20000")
    spellings = {name_key(spelling): spelling for (spelling,) in rows}
    close = get_close_matches(name_key(name), spellings, 3, 0.75)
    return f" Did you mean {' or '.join(repr(spellings[key]) for key in close)}?" if close else ""


def name_of(connection: Connection, person: int | None) -> str:
    """Empty for a person who has been erased."""
    row = connection.execute("SELECT name FROM people WHERE id = ?", (person,)).fetchone()
    return str((row and row[0]) or "")


def add_person(connection: Connection, name: str, *, instead_of: int | None = None) -> int:
    name = new_name(name)
    namesakes = _namesakes(connection, name)
    if name in namesakes or (namesakes and instead_of not in namesakes.values()):
        raise NameTakenError(
            f"{next(iter(namesakes))!r} is enrolled already. To join two people, merge them."
        )
    return person_spelt(connection, name)


def person_spelt(connection: Connection, name: str) -> int:
    """The person of exactly this spelling, who is added if need be. For restoring what a gallery held."""
    if person := _namesakes(connection, name).get(name):
        return person
    connection.execute("DELETE FROM forgotten WHERE trace = ?", (trace(name),))
    query = "INSERT INTO people (bucket, name) VALUES (?, ?)"
    return connection.execute(query, (bucket(name), name)).lastrowid or 0


def was_forgotten(connection: Connection, name: str) -> bool:
    return bool(column(connection, "SELECT 1 FROM forgotten WHERE trace = ?", trace(name)))


def people(connection: Connection) -> dict[str, int]:
    query = """SELECT name, (SELECT count(bucket) FROM faces WHERE person = people.id)
        + (SELECT count(*) FROM sightings WHERE person = people.id AND state > 0) FROM people WHERE name NOT NULL"""
    return dict(sorted(connection.execute(query), key=lambda row: (row[0].casefold(), row[0])))


def photos(connection: Connection, person: int) -> list[EnrolledPhoto]:
    query = (
        "SELECT id, source, geometry FROM faces JOIN crops ON face = id WHERE person = ? AND bucket NOT NULL"
    )
    found = [
        EnrolledPhoto(face, source, box_in(geometry))
        for face, source, geometry in connection.execute(query, (person,))
    ]
    query = """SELECT face, path, x, y, sightings.width, sightings.height FROM sightings
        JOIN photos ON photos.id = photo WHERE person = ? AND state > 0"""
    for face, path, *box in connection.execute(query, (person,)):
        found.append(EnrolledPhoto(face, path and os.fsdecode(path), Box(*box)))
    return sorted(found, key=lambda photo: photo.id)


def box_in(geometry: str) -> Box:
    """Empty if it is damaged, so that the face can still be listed and removed."""
    try:
        return Box(*json.loads(geometry)["box"])
    except (KeyError, TypeError, ValueError):
        return Box(0, 0, 0, 0)


def origins(connection: Connection, person: int | None) -> dict[tuple[str, int], int]:
    """The id of each of a person's enrolled faces, by its photo's digest and its number in that photo."""
    query = """SELECT digest, number, id FROM faces JOIN crops ON face = id
        WHERE person = ? AND bucket NOT NULL"""
    return {(digest, number): face for digest, number, face in connection.execute(query, (person,))}


def _enrolled_from(connection: Connection, person: int | None, digest: str, number: int) -> int | None:
    query = """SELECT id FROM faces CROSS JOIN crops ON face = id
        WHERE person = ? AND bucket = ? AND digest = ? AND number = ?"""
    return next(iter(column(connection, query, person, bucket(digest), digest, number)), None)


def holds(connection: Connection, person: int | None, digest: str, number: int) -> bool:
    """Whether a person has this face. A damaged one does not count, so that adding it again mends it."""
    face = _enrolled_from(connection, person, digest, number)
    return face is not None and not is_damaged(connection, face)


def doubles(connection: Connection, faces: Sequence[int], into: int | None) -> set[int]:
    """Those of some enrolled faces that a person would have twice, if given them."""
    query = (
        f"SELECT id, person, digest, number FROM faces JOIN crops ON face = id WHERE id {AMONG} ORDER BY id"
    )
    held, found = set(origins(connection, into) if faces else ()), set()
    for face, person, digest, number in connection.execute(query, (json.dumps(faces),)):
        if (digest, number) in held and person != into:
            found.add(face)
        held.add((digest, number))
    return found


def crop(connection: Connection, face: int) -> StoredFace | None:
    """None if there is no such face. Raises `DamagedFacesError`, which says whose it is."""
    for _, found in _crops(connection, "face = ?", face):
        if found is None:
            raise damage_report([label(connection, face)], "")
        return found
    return None


def is_damaged(connection: Connection, face: int) -> bool:
    return any(found is None for _, found in _crops(connection, "face = ?", face))


def crops_after(
    connection: Connection, face: int, limit: int = -1
) -> Iterator[tuple[int, StoredFace | None]]:
    """The id and crop of each enrolled or scanned face after `face`, oldest first. None stands for a damaged one."""
    return _crops(connection, "face > ? ORDER BY face LIMIT ?", face, limit)


def _crops(connection: Connection, choice: str, *values: int) -> Iterator[tuple[int, StoredFace | None]]:
    query = f"SELECT face, checksum, {_CROP_COLUMNS} FROM crops WHERE {HELD} AND {choice}"
    for face, stored, *fields in connection.execute(query, values):
        found = StoredFace(*fields)
        yield face, found if is_sound(found, stored) else None


def count_crops(connection: Connection) -> int:
    query = "SELECT (SELECT count(bucket) FROM faces) + (SELECT count(*) FROM sightings)"
    return column(connection, query)[0]


def label(connection: Connection, face: int) -> str:
    """What to call a face in a message: whose it is, and from which photo."""
    query = """SELECT coalesce(faces.person, iif(state > 0, sightings.person, NULL)),
        coalesce(path, CAST(source AS BLOB))
        FROM crops LEFT JOIN faces ON faces.id = crops.face LEFT JOIN sightings USING (face)
        LEFT JOIN photos ON photos.id = photo WHERE crops.face = ?"""
    person, path = connection.execute(query, (face,)).fetchone()
    return face_label(face, name_of(connection, person), path and path.decode(errors="replace"))


def face_label(face: object, name: object, path: object) -> str:
    return f"face {face}" + (f" of {name}" if name else "") + (f" from {path}" if path else "")


def damage_report(labels: Sequence[str], outcome: str) -> DamagedFacesError:
    more = f"; and {len(labels) - _DAMAGE_LISTED} more" if len(labels) > _DAMAGE_LISTED else ""
    listed = "; ".join(labels[:_DAMAGE_LISTED]) + more
    mend = "To mend a face, import a sound export, or enrol or scan its photo again."
    return DamagedFacesError(" ".join(filter(None, [f"Stored crops are damaged: {listed}.", outcome, mend])))


def template_blobs(connection: Connection, faces: Sequence[int]) -> list[bytes]:
    """The templates of enrolled or scanned faces, in order of id."""
    query = f"SELECT template FROM templates WHERE face {AMONG} ORDER BY face"
    return [blob for (blob,) in connection.execute(query, (json.dumps(faces),))]


def templates(connection: Connection, only: Sequence[int] | None = None) -> TemplateRows:
    """The templates of all faces, or of those among `only` that exist, oldest first."""
    query = """SELECT face, person, name, template FROM faces JOIN templates ON face = faces.id
        JOIN people ON people.id = person {} ORDER BY faces.id"""
    if only is None:
        rows = connection.execute(query.format("")).fetchall()
    else:
        chosen = f"WHERE faces.id {AMONG}"
        rows = connection.execute(query.format(chosen), (json.dumps(only),)).fetchall()
    return TemplateRows(*zip(*rows, strict=True)) if rows else TemplateRows((), (), (), ())


def people_of(connection: Connection, faces: Sequence[int]) -> dict[int, int]:
    """The person of each of these faces that exists."""
    query = f"SELECT id, person FROM faces WHERE id {AMONG}"
    return dict(connection.execute(query, (json.dumps(faces),)))


def templates_of_people(connection: Connection, people: Sequence[int]) -> TemplateRows:
    query = f"SELECT id FROM faces WHERE person {AMONG}"
    return templates(connection, [face for (face,) in connection.execute(query, (json.dumps(people),))])


def count_people(connection: Connection) -> int:
    return int(connection.execute("SELECT count(DISTINCT person) FROM faces").fetchone()[0])


def add_face(connection: Connection, name: str, crop: StoredFace, template: bytes) -> bool:
    """Enrol a face unless this person has it already."""
    return add_enrolled(
        connection, find_person(connection, name) or add_person(connection, name), crop, template
    )


def add_enrolled(connection: Connection, person: int, crop: StoredFace, template: bytes) -> bool:
    if held := _enrolled_from(connection, person, crop.digest, crop.number):
        if not is_damaged(connection, held):
            return False
        erase_enrolled(connection, [held])
    face = add_crop(connection, crop, template)
    connection.execute("INSERT INTO faces VALUES (?, ?, ?)", (face, person, bucket(crop.digest)))
    _count(connection, [face], +1)
    return True


def add_crop(connection: Connection, crop: StoredFace, template: bytes) -> int:
    """Returns the face's id. No id comes twice, since an erased face keeps its blank row."""
    query = f"INSERT INTO crops ({_CROP_COLUMNS}, checksum) VALUES (?, ?, ?, ?, ?, ?, ?)"
    face = connection.execute(query, (*crop, checksum(crop))).lastrowid or 0
    connection.execute("INSERT INTO templates VALUES (?, ?)", (face, template))
    return face


def blank_crops(connection: Connection, faces: Sequence[int]) -> None:
    blanks = ", ".join(f"{name} = NULL" for name in (*StoredFace._fields, "checksum"))
    for change in (
        f"crops SET {blanks}",
        "templates SET template = NULL",
        "staged_templates SET template = NULL",
    ):
        connection.execute(f"UPDATE {change} WHERE face {AMONG}", (json.dumps(faces),))


def add_evidence(connection: Connection, person: int, faces: Sequence[int]) -> None:
    """Let scanned faces speak for a person."""
    connection.executemany("INSERT INTO faces (id, person) VALUES (?, ?)", ((face, person) for face in faces))
    _count(connection, faces, +1)


def drop_evidence(connection: Connection, faces: Sequence[int]) -> None:
    present = column(connection, f"SELECT id FROM faces WHERE id {AMONG}", json.dumps(faces))
    connection.execute(f"DELETE FROM faces WHERE id {AMONG}", (json.dumps(present),))
    _count(connection, present, -1)


def erase_enrolled(connection: Connection, faces: Sequence[int]) -> None:
    """The caller then releases their people."""
    blank_crops(connection, faces)
    drop_evidence(connection, faces)


def move_enrolled(connection: Connection, faces: Sequence[int], into: int) -> list[int]:
    """Give faces to a person, and erase those that the person has already. Returns whose they were."""
    losers = list(set(people_of(connection, faces).values()))
    erase_enrolled(connection, list(doubles(connection, faces, into)))
    connection.execute(f"UPDATE faces SET person = ? WHERE id {AMONG}", (into, json.dumps(faces)))
    return losers


def drop_index(connection: Connection) -> None:
    connection.execute("UPDATE search_index SET block = NULL, data = NULL WHERE block NOT NULL")


def _count(connection: Connection, faces: Iterable[int], change: int) -> None:
    """Note that faces came or went. Their blocks of the index go in the same commit, so none is stale."""
    blocks = [face // BLOCK_FACES for face in faces]
    connection.execute("UPDATE gallery SET faces = faces + ?", (change * len(blocks),))
    query = "UPDATE search_index SET block = NULL, data = NULL WHERE block = ?"
    connection.executemany(query, ((block,) for block in set(blocks)))
