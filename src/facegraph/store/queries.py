"""The rows of a gallery. Each function runs inside its caller's transaction, and keeps schema.py's rule."""

import json
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

from facegraph.detection.face import Box
from facegraph.errors import GalleryError
from facegraph.store.crops import StoredFace
from facegraph.store.errors import InvalidNameError, NameTakenError, NotEnrolledError
from facegraph.store.schema import BLOCK_FACES

MAX_NAME_LENGTH = 255

_CROP_COLUMNS = ", ".join(StoredFace._fields)


class Header(NamedTuple):
    """The one row of the table `gallery`."""

    model_name: str
    model_identity: str
    staged_identity: str | None
    faces: int
    revision: int


@dataclass(frozen=True)
class EnrolledPhoto:
    """One enrolled face: `source` is its photo's path, or None if the photo was not a file."""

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


def normal_name(name: str) -> str:
    """The one spelling under which a name is stored and looked up."""
    if not isinstance(name, str):
        raise InvalidNameError(f"A name must be text, not {type(name).__name__}.")
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InvalidNameError(f"A name must have 1 to {MAX_NAME_LENGTH} characters, not {len(name)}.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InvalidNameError(f"The name {name!a} holds a control character or is not valid Unicode.")
    return name


def _bucket(name: str) -> int:
    # An index on the names themselves would keep copies of them; sixteen bits cannot give one away.
    return zlib.crc32(name.encode()) & 0xFFFF


def find_person(connection: Connection, name: str) -> int | None:
    query = "SELECT id FROM people WHERE bucket = ? AND name = ?"
    row = connection.execute(query, (_bucket(name), name)).fetchone()
    return None if row is None else int(row[0])


def require_person(connection: Connection, name: str) -> int:
    person = find_person(connection, name := normal_name(name))
    if person is None:
        raise NotEnrolledError(f"Nobody called {name!r} is enrolled.")
    return person


def add_person(connection: Connection, name: str) -> int:
    if find_person(connection, name) is not None:
        raise NameTakenError(f"{name!r} is enrolled already. To join two people, merge them.")
    query = "INSERT INTO people (bucket, name) VALUES (?, ?)"
    return connection.execute(query, (_bucket(name), name)).lastrowid or 0


def people(connection: Connection) -> dict[str, int]:
    query = "SELECT name, count(*) FROM faces JOIN people ON people.id = person GROUP BY person"
    return dict(sorted(connection.execute(query), key=lambda row: (row[0].casefold(), row[0])))


def photos(connection: Connection, person: int) -> list[EnrolledPhoto]:
    query = "SELECT id, source, geometry FROM faces JOIN crops ON face = id WHERE person = ? ORDER BY id"
    return [
        EnrolledPhoto(face, source, Box(*json.loads(geometry)["box"]))
        for face, source, geometry in connection.execute(query, (person,))
    ]


def origins(connection: Connection, person: int | None) -> dict[tuple[str, int], int]:
    """The id of each of a person's faces, by its photo's digest and its number in that photo."""
    query = "SELECT digest, number, id FROM faces JOIN crops ON face = id WHERE person = ?"
    return {(digest, number): face for digest, number, face in connection.execute(query, (person,))}


def holds(connection: Connection, name: str, digest: str, number: int) -> bool:
    query = "SELECT 1 FROM faces JOIN crops ON face = id WHERE person = ? AND digest = ? AND number = ?"
    return connection.execute(query, (find_person(connection, name), digest, number)).fetchone() is not None


def crop(connection: Connection, face: int) -> StoredFace | None:
    query = f"SELECT {_CROP_COLUMNS} FROM faces LEFT JOIN crops ON face = id WHERE id = ?"
    row = connection.execute(query, (face,)).fetchone()
    return None if row is None else StoredFace(*row)


def crops_after(connection: Connection, face: int, limit: int = -1) -> Iterable[tuple[int, str, StoredFace]]:
    """The id, person's name and crop of the faces enrolled after `face`, oldest first."""
    query = f"""SELECT face, name, {_CROP_COLUMNS} FROM faces JOIN crops ON face = faces.id
        JOIN people ON people.id = person WHERE faces.id > ? ORDER BY faces.id LIMIT ?"""
    return ((row[0], row[1], StoredFace(*row[2:])) for row in connection.execute(query, (face, limit)))


def templates(connection: Connection, only: Sequence[int] | None = None) -> TemplateRows:
    """The templates of all faces, or of those among `only` that exist, oldest first."""
    query = """SELECT face, person, name, template FROM faces JOIN templates ON face = faces.id
        JOIN people ON people.id = person {} ORDER BY faces.id"""
    if only is None:
        rows = connection.execute(query.format("")).fetchall()
    else:
        chosen = "WHERE faces.id IN (SELECT value FROM json_each(?))"
        rows = connection.execute(query.format(chosen), (json.dumps(only),)).fetchall()
    return TemplateRows(*zip(*rows, strict=True)) if rows else TemplateRows((), (), (), ())


def people_of(connection: Connection, faces: Sequence[int]) -> dict[int, int]:
    """The person of each of these faces that exists."""
    query = "SELECT id, person FROM faces WHERE id IN (SELECT value FROM json_each(?))"
    return dict(connection.execute(query, (json.dumps(faces),)))


def templates_of_people(connection: Connection, people: Sequence[int]) -> TemplateRows:
    query = "SELECT id FROM faces WHERE person IN (SELECT value FROM json_each(?))"
    return templates(connection, [face for (face,) in connection.execute(query, (json.dumps(people),))])


def count_people(connection: Connection) -> int:
    return int(connection.execute("SELECT count(DISTINCT person) FROM faces").fetchone()[0])


def add_face(connection: Connection, name: str, crop: StoredFace, template: bytes) -> bool:
    """Add a face unless this person has it already."""
    if holds(connection, name, crop.digest, crop.number):
        return False
    person = find_person(connection, name) or add_person(connection, name)
    face = connection.execute("INSERT INTO faces (person) VALUES (?)", (person,)).lastrowid or 0
    connection.execute(
        f"INSERT INTO crops (face, {_CROP_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", (face, *crop)
    )
    connection.execute("INSERT INTO templates VALUES (?, ?)", (face, template))
    _count(connection, face, +1)
    return True


def erase_faces(connection: Connection, person: int, faces: Iterable[int]) -> None:
    """Erase some of a person's faces, and the person too if none is left."""
    blanks = ", ".join(f"{column} = NULL" for column in StoredFace._fields)
    for face in faces:
        connection.execute(f"UPDATE crops SET {blanks} WHERE face = ?", (face,))
        connection.execute("UPDATE templates SET template = NULL WHERE face = ?", (face,))
        connection.execute("UPDATE staged_templates SET template = NULL WHERE face = ?", (face,))
        connection.execute("DELETE FROM faces WHERE id = ?", (face,))
        _count(connection, face, -1)
    if connection.execute("SELECT 1 FROM faces WHERE person = ?", (person,)).fetchone() is None:
        connection.execute("UPDATE people SET bucket = NULL, name = NULL WHERE id = ?", (person,))


def move_faces(connection: Connection, source: int, into: int) -> int:
    """Give one person's faces to another, except those the other has too, and erase the first."""
    held = origins(connection, into)
    faces = origins(connection, source)
    moved = [(into, face) for origin, face in faces.items() if origin not in held]
    connection.executemany("UPDATE faces SET person = ? WHERE id = ?", moved)
    erase_faces(connection, source, [face for origin, face in faces.items() if origin in held])
    return len(moved)


def drop_index(connection: Connection) -> None:
    connection.execute("UPDATE search_index SET block = NULL, data = NULL WHERE block NOT NULL")


def _count(connection: Connection, face: int, change: int) -> None:
    """Note that a face came or went. Its block of the index goes in the same commit, so none is stale."""
    connection.execute("UPDATE gallery SET faces = faces + ?", (change,))
    query = "UPDATE search_index SET block = NULL, data = NULL WHERE block = ?"
    connection.execute(query, (face // BLOCK_FACES,))
