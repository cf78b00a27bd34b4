"""Reading the library: people, faces, groups and photos, a page at a time."""

import json
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from sqlite3 import Connection
from typing import Any, get_args

from facegraph.detection.face import Box
from facegraph.gallery.judging import judgement
from facegraph.gallery.results import Group, LibraryFace, LibraryPhoto, Page, Person, State, Summary
from facegraph.store import queries
from facegraph.store.errors import NotFoundError
from facegraph.store.queries import AMONG

_STATES: dict[State, str] = {
    "confirmed": "state IN (1, 2) AND person NOT NULL",
    "recognised": "state = 0 AND score >= :recognised AND person NOT NULL",
    "suggested": "state = 0 AND score < :recognised AND score >= :suggested AND person NOT NULL",
    "unnamed": "state = 0 AND score < :suggested",
    "hidden": "state = 3",
}
_IN_A_GROUP = "state = 0 AND score < :recognised"
_PATHS = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()  # As os.fsdecode, in half the time.
_ENROLLED = "FROM faces WHERE bucket NOT NULL"


class View:
    """The library as one transaction sees it. `offset` and `limit` choose a page; no limit means all."""

    def __init__(self, connection: Connection, offset: int = 0, limit: int | None = None) -> None:
        if offset < 0 or (limit is not None and limit < 0):
            raise ValueError(f"offset and limit cannot be negative, as in {offset} and {limit}")
        self._connection = connection
        self._judgement = judgement(connection)
        self._page = slice(offset, None if limit is None else offset + limit)

    def summary(self) -> Summary:
        counts = (
            "count(name) FROM people",
            "count(path) FROM photos",
            "count(*) FROM photos WHERE missing AND path NOT NULL",
            "count(*) FROM sightings",
            f"count(DISTINCT grp) FROM sightings WHERE {_IN_A_GROUP}",
            f"count(*) FROM sightings WHERE {_STATES['suggested']}",
            f"count(*) FROM sightings WHERE {_STATES['hidden']}",
        )
        return Summary(*self._rows("SELECT " + ", ".join(f"(SELECT {count})" for count in counts))[0])

    def persons(self, only: int | None = None) -> Page[Person]:
        query = "SELECT id, name FROM people WHERE " + ("name NOT NULL" if only is None else "id = :only")
        everyone = sorted(self._rows(query, only=only), key=lambda row: (row[1].casefold(), row[1]))
        return Page((self._person(*row) for row in everyone[self._page]), len(everyone))

    def faces(self, person: int | None, states: Collection[State]) -> Page[LibraryFace]:
        if unknown := set(states) - set(_STATES):
            raise ValueError(f"states are {', '.join(get_args(State))}, not {unknown.pop()!r}")
        whose = "" if person is None else " AND person = :person"
        lists = [f"SELECT face, score FROM sightings WHERE {_STATES[state]}{whose}" for state in set(states)]
        if "confirmed" in states:
            lists.append(f"SELECT id AS face, 9e999 AS score {_ENROLLED}{whose}")
        if not lists:
            return Page()
        faces, total = self._paged(" UNION ALL ".join(lists), "score DESC, face", person=person)
        return Page(self.describe(faces), total)

    def groups(self, min_size: int, faces_each: int | None) -> Page[Group]:
        query = f"""SELECT grp, count(*) FROM sightings WHERE grp NOT NULL AND {_IN_A_GROUP}
            GROUP BY grp HAVING count(*) >= :least ORDER BY 2 DESC, 1"""
        sizes = self._rows(query, least=min_size)
        shown: dict[int, list[LibraryFace]] = {group: [] for group, _ in sizes[self._page]}
        chosen = f"grp {_among('groups')} AND {_IN_A_GROUP}"
        if faces_each is not None:
            chosen = f"""face IN (SELECT face FROM (
                SELECT face, row_number() OVER (PARTITION BY grp ORDER BY face) AS place FROM sightings
                WHERE {chosen}) WHERE place <= :each)"""
        for group, face in self._grouped(chosen, groups=json.dumps(list(shown)), each=faces_each):
            shown[group].append(face)
        groups = (Group(f"g{group}", size, tuple(sorted(shown[group]))) for group, size in sizes[self._page])
        return Page(groups, len(sizes))

    def group_members(self) -> dict[str, list[dict[str, Any]]]:
        query = f"""SELECT grp, face, path, x, y, sightings.width, sightings.height
            FROM sightings NOT INDEXED CROSS JOIN photos ON photos.id = photo WHERE grp NOT NULL AND {_IN_A_GROUP}"""
        members = defaultdict(list)
        for row in self._connection.execute(query, self._judgement._asdict()):
            members[row[0]].append({"id": row[1], "path": row[2] and row[2].decode(*_PATHS), "box": row[3:]})
        return {
            f"g{group}": members[group]
            for group in sorted(members, key=lambda each: (-len(members[each]), each))
        }

    def group(self, group: int) -> Page[LibraryFace]:
        if not self._rows("SELECT 1 FROM sightings WHERE grp = :id LIMIT 1", id=group):
            raise NotFoundError(f"There is no group g{group}.")
        query = f"SELECT face FROM sightings WHERE grp = :id AND {_IN_A_GROUP}"
        faces, total = self._paged(query, "face", id=group)
        return Page(self.describe(faces), total)

    def find(
        self, people: Sequence[int], *, any_of: bool, suggested: bool, newest_first: bool
    ) -> Page[LibraryPhoto]:
        least = self._judgement.suggested if suggested else self._judgement.recognised
        theirs = f"person {_among('people')} AND score >= :least"
        query = "SELECT id FROM photos WHERE path NOT NULL"
        if people:
            query += f""" AND id IN (SELECT photo FROM sightings WHERE {theirs}
                GROUP BY photo HAVING count(DISTINCT person) >= :needed)"""
        values = {"people": json.dumps(people), "least": least, "needed": 1 if any_of else len(set(people))}
        photos, total = self._paged(query, f"taken IS NULL, taken{' DESC' * newest_first}, path", **values)
        return Page(self._photos(photos, f"+{theirs}" if people else "state != 3", **values), total)

    def photo(self, photo: int) -> LibraryPhoto:
        for found in self._photos([photo], "TRUE"):
            return found
        raise NotFoundError(f"There is no photo {photo}.")

    def describe(self, faces: Sequence[int]) -> list[LibraryFace]:
        """Those of these faces that exist, in this order."""
        found = self._by_id(faces)
        if enrolled := [face for face in faces if face not in found]:
            query = f"""SELECT faces.id, source, geometry, name FROM faces JOIN crops ON face = faces.id
                JOIN people ON people.id = person WHERE faces.id {AMONG}"""
            for face, source, geometry, name in self._connection.execute(query, (json.dumps(enrolled),)):
                found[face] = LibraryFace(face, None, source, queries.box_in(geometry), name, "confirmed")
        return [found[face] for face in faces if face in found]

    def _person(self, person: int, name: str) -> Person:
        counts = (f"total({_STATES[state]})" for state in ("confirmed", "recognised", "suggested"))
        query = f"""SELECT {", ".join(counts)}, count(DISTINCT iif(score >= :recognised, photo, NULL)),
            min(iif(state > 0, face, NULL)) FROM sightings WHERE person = :id"""
        confirmed, recognised, suggested, photos, first = self._rows(query, id=person)[0]
        enrolled, cover = self._rows(
            "SELECT count(bucket), min(id) FROM faces WHERE person = :id", id=person
        )[0]
        return Person(
            name, int(confirmed) + enrolled, int(recognised), int(suggested), photos, cover or first
        )

    def _photos(self, photos: Sequence[int], shown: str, **values: object) -> list[LibraryPhoto]:
        ids = json.dumps(photos)
        faces = defaultdict(list)
        for face in self._sightings(f"photo {_among('ids')} AND {shown}", ids=ids, **values):
            faces[face.photo].append(face)
        query = (
            f"SELECT id, path, width, height, taken, missing FROM photos WHERE id {AMONG} AND path NOT NULL"
        )
        found = {
            photo: LibraryPhoto(
                photo, path.decode(*_PATHS), width, height, taken, bool(missing), tuple(faces[photo])
            )
            for photo, path, width, height, taken, missing in self._connection.execute(query, (ids,))
        }
        return [found[photo] for photo in photos if photo in found]

    def _by_id(self, faces: Sequence[int]) -> dict[int, LibraryFace]:
        return {face.id: face for face in self._sightings(f"face {_among('ids')}", ids=json.dumps(faces))}

    def _sightings(self, condition: str, **values: object) -> list[LibraryFace]:
        return [face for _, face in self._grouped(condition, **values)]

    def _grouped(self, condition: str, **values: object) -> Iterator[tuple[int, LibraryFace]]:
        """Scanned faces, each after its group."""
        query = f"""SELECT grp, face, photo, path, x, y, sightings.width, sightings.height, state, score, reason,
            iif(score >= :suggested, (SELECT name FROM people WHERE id = person), NULL)
            FROM sightings CROSS JOIN photos ON photos.id = photo WHERE {condition}"""
        rows = self._connection.execute(query, self._judgement._asdict() | values)
        recognised = self._judgement.recognised
        for group, face, photo, path, x, y, width, height, standing, score, reason, name in rows:
            if standing:
                state, score = "confirmed" if name else "hidden", None
            elif name:
                state = "recognised" if score >= recognised else "suggested"
            else:
                state, score = "unnamed", None
            box = Box._make((x, y, width, height))
            yield (
                group,
                LibraryFace._make(
                    (face, photo, path and path.decode(*_PATHS), box, name, state, score, reason)
                ),
            )

    def _paged(self, query: str, order: str, **values: object) -> tuple[list[int], int]:
        """This page of a query's first column, and the number of all its rows."""
        start, stop = self._page.start, self._page.stop
        page = {"offset": start, "limit": -1 if stop is None else stop - start}
        rows = self._rows(f"{query} ORDER BY {order} LIMIT :limit OFFSET :offset", **values, **page)
        is_all = start == 0 and (stop is None or len(rows) < stop)
        total = len(rows) if is_all else self._rows(f"SELECT count(*) FROM ({query})", **values)[0][0]
        return [row[0] for row in rows], total

    def _rows(self, query: str, **values: object) -> list[Any]:
        return self._connection.execute(query, self._judgement._asdict() | values).fetchall()


def _among(parameter: str) -> str:
    return AMONG.replace("?", f":{parameter}")
