"""Forgetting leaves no byte behind."""

import random
import re

from facegraph.gallery import naming
from facegraph.store import queries
from facegraph.store.crops import StoredFace
from facegraph.store.database import Database


def test_forget_erases_the_name_paths_crops_and_templates(gallery, photos, sql):
    gallery.rename("Grace", "Grace Hopper")
    rows = sql(
        gallery.path,
        "SELECT digest, portrait, template FROM crops JOIN templates USING (face) WHERE face <= 2",
    )
    traces = [b"Grace", b"grace_hopper"]
    for digest, portrait, template in rows:
        traces += [digest.encode(), template[:32], template[-64:-32], portrait[200:232], portrait[-64:-32]]
    assert all(trace in gallery.path.read_bytes() for trace in traces)

    gallery.forget("Grace Hopper")
    assert list(gallery.path.parent.iterdir()) == [gallery.path]
    assert not any(trace in gallery.path.read_bytes() for trace in traces)
    assert gallery.identify(photos["Eileen"][1])[0].person == "Eileen"


def test_no_mix_of_changes_leaves_a_copy_of_what_was_erased(tmp_path):
    """Enough rows of uneven size for SQLite to split and rebalance its pages many times."""
    chance = random.Random(0)
    database = Database(tmp_path / "people.db")
    marks = {}  # For each name, the marks in everything that is stored about that person.

    def mark():
        return f"<{chance.getrandbits(64):016x}>"

    def padded(text, most):
        return text + "." * chance.randrange(most)

    with database.writing(create=True) as connection:
        for step in range(9000):
            action = chance.random() if step > 800 else 0
            if action < 0.5:
                name, parts = padded(mark(), 60), [mark() for _ in range(4)]
                crop = StoredFace(
                    parts[0], 1, padded(parts[1], 200), "model", "{}", padded(parts[2], 6000).encode()
                )
                queries.add_face(connection, name, crop, padded(parts[3], 600).encode())
                marks[name] = parts
                continue
            name, other = chance.sample(list(marks), 2)
            person = queries.require_person(connection, name)
            if action < 0.85:
                naming.forget(connection, person)
                del marks[name]
            else:
                other = other if action < 0.92 else padded(mark(), 60)
                into = queries.find_person(connection, other) or queries.add_person(connection, other)
                naming.merge(connection, person, into)
                marks.setdefault(other, []).extend(marks.pop(name))
        assert queries.people(connection) == {name: len(parts) // 4 for name, parts in marks.items()}
    database.close()

    found = {mark.decode() for mark in re.findall(rb"<[0-9a-f]{16}>", database.path.read_bytes())}
    names = {name.rstrip(".") for name in marks}
    assert names <= found <= names.union(*marks.values())
