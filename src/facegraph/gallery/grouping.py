"""Groups that keep their ids: new faces are grouped among themselves, and each new group may join an old one.

Old groups never merge or split. Names play no part, so taking one back leaves the groups as they were.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from sqlite3 import Connection

import numpy as np

from facegraph.base.arrays import Integers
from facegraph.base.options import Progress
from facegraph.gallery.binding import ModelBinding
from facegraph.recognition.grouping import group_templates, joining_threshold
from facegraph.recognition.linkage import Threshold
from facegraph.recognition.model import Model
from facegraph.recognition.templates import Templates
from facegraph.store import queries
from facegraph.store.database import Database
from facegraph.store.queries import AMONG

NEW_FACES_AT_ONCE = 20_000
_OLD_FACES_AT_ONCE, _PROBES_AT_ONCE = 8192, 256
_PROBES_A_GROUP, _NEIGHBOURS, _GROUPS_TRIED, _MEMBERS_COMPARED = 2, 8, 4, 16

_UNGROUPED = """FROM sightings INDEXED BY sightings_by_group JOIN photos ON photos.id = photo
    WHERE grp IS NULL AND reason IS NULL AND path NOT NULL"""


def group_new_faces(database: Database, binding: ModelBinding, progress: Progress, to_come: int = 0) -> None:
    """`to_come` is the number of faces that a scan still expects. They count towards the size of the library."""
    with database.reading() as connection:
        waiting = connection.execute(f"SELECT face, photo {_UNGROUPED} ORDER BY face").fetchall()
    for start in range(0, len(waiting), NEW_FACES_AT_ONCE):
        progress("Grouping faces", start, len(waiting))
        faces = [face for face, _ in waiting[start : start + NEW_FACES_AT_ONCE]]
        _group(database, binding.current(), faces, to_come + len(waiting) - start - len(faces))
        progress("Grouping faces", min(start + NEW_FACES_AT_ONCE, len(waiting)), len(waiting))


def _group(database: Database, model: Model, waiting: Sequence[int], to_come: int) -> None:
    """The work is done between transactions, so that others can use the gallery meanwhile."""
    with database.reading() as connection:
        query = f"SELECT face, photo, template FROM sightings JOIN templates USING (face) WHERE face {AMONG}"
        rows = connection.execute(query, (json.dumps(waiting),)).fetchall()
        (grouped,) = connection.execute("SELECT count(grp) FROM sightings").fetchone()
        if not rows or not _is_of(connection, model):
            return
    faces, photo_of = np.array([row[:2] for row in rows]).T
    templates = model.unpack([row[2] for row in rows]).widened()
    new_groups = group_templates(model, templates, photo_of, among=grouped + len(faces) + to_come)
    threshold = joining_threshold(model, grouped + len(faces) + to_come)
    homes = _homes(database, model, templates, new_groups, threshold) if grouped else {}

    with database.writing(derived=True) as connection:
        if not _is_of(connection, model):
            return
        (last,) = connection.execute("SELECT last_group FROM library").fetchone()
        for at, members in enumerate(new_groups):
            free = (
                home for home in homes.get(at, ()) if not _shares_a_photo(connection, home, photo_of[members])
            )
            group = next(free, None) or (last := last + 1)
            query = "UPDATE sightings SET grp = ? WHERE face = ? AND grp IS NULL"
            connection.executemany(query, ((group, face) for face in faces[members].tolist()))
        connection.execute("UPDATE library SET last_group = ?", (last,))


def _homes(
    database: Database, model: Model, templates: Templates, new_groups: list[list[int]], threshold: Threshold
) -> dict[int, list[int]]:
    """For new groups, the old ones whose mean score with them reaches `threshold`, largest first."""
    probes = [(at, row) for at, members in enumerate(new_groups) for row in _spread(members, _PROBES_A_GROUP)]
    least = threshold(1, sys.maxsize)
    nearest: dict[int, dict[int, float]] = defaultdict(dict)
    for old_groups, old in _grouped_faces(database, model):
        for start in range(0, len(probes), _PROBES_AT_ONCE):
            some = probes[start : start + _PROBES_AT_ONCE]
            scores = model.scorer.scores(templates[[row for _, row in some]], old)
            for probe in np.flatnonzero(scores.max(axis=1) >= least).tolist():
                near = np.flatnonzero(scores[probe] >= least)
                best = nearest[some[probe][0]]
                for face in near[np.argsort(-scores[probe, near])[:_NEIGHBOURS]].tolist():
                    group = old_groups[face]
                    best[group] = max(best.get(group, least), scores[probe, face])

    homes = {}
    for at, best in nearest.items():
        own, fitting = templates[_spread(new_groups[at], _MEMBERS_COMPARED)], []
        with database.reading() as connection:
            if not _is_of(connection, model):
                break
            for group in sorted(best, key=best.__getitem__)[-_GROUPS_TRIED:]:
                members = sorted(
                    queries.column(connection, "SELECT face FROM sightings WHERE grp = ?", group)
                )
                theirs = model.unpack(queries.template_blobs(connection, _spread(members, _MEMBERS_COMPARED)))
                needed = threshold(*sorted((len(new_groups[at]), len(members) or 1)))
                if members and (mean := model.scorer.scores(own, theirs).mean()) >= needed:
                    fitting.append((len(members), mean, group))
        homes[at] = [group for *_, group in sorted(fitting, reverse=True)]
    return homes


def _grouped_faces(database: Database, model: Model) -> Iterator[tuple[list[int], Templates]]:
    query = """SELECT face, grp, template FROM sightings JOIN templates USING (face)
        WHERE face > ? AND +grp NOT NULL ORDER BY face LIMIT ?"""
    last = 0
    while True:
        with database.reading() as connection:
            rows = connection.execute(query, (last, _OLD_FACES_AT_ONCE)).fetchall()
            if not rows or not _is_of(connection, model):
                return
        last = rows[-1][0]
        yield [row[1] for row in rows], model.unpack([row[2] for row in rows]).widened()


def _shares_a_photo(connection: Connection, group: int, photos: Integers) -> bool:
    query = f"SELECT 1 FROM sightings WHERE photo {AMONG} AND +grp = ?"
    return connection.execute(query, (json.dumps(photos.tolist()), group)).fetchone() is not None


def _is_of(connection: Connection, model: Model) -> bool:
    """False once another process has reindexed the gallery. The next scan then groups what is left."""
    return queries.header(connection).model_identity == model.identity


def _spread(rows: list[int], most: int) -> list[int]:
    return rows[:: max(-(-len(rows) // most), 1)]
