"""The judgement that is kept up change by change equals one made afresh."""

import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from facegraph.detection.face import Box
from facegraph.gallery import Gallery, NotEnrolledError, judging
from facegraph.store import photos, queries, sightings
from facegraph.store.crops import StoredFace

STATES = ("confirmed", "recognised", "suggested", "unnamed", "hidden")


def add_photos(gallery, pattern, looks, random_numbers, count):
    """Photos of two made-up faces, each of which is somewhere between a look and a stranger."""
    model = gallery.model
    with gallery._binding.writing(model) as connection:
        for _ in range(count):
            key = random_numbers.bytes(16)
            photo = photos.add(connection, photos.Picture(key, bytes(64), 99, 99))
            photos.put_file(connection, photos.File(key.hex(), photo, photos.Stamp(0, 0, ""), key, 1))
            for look in random_numbers.choice(looks, 2):
                vector = look + random_numbers.normal(size=len(look)) * random_numbers.uniform(0.2, 2.5)
                vector *= np.linalg.norm(pattern.vectors["graph"]) / np.linalg.norm(vector)
                (blob,) = model.pack(replace(pattern, parts={**pattern.parts, "graph": vector[None]}))
                sightings.add(
                    connection, photo, Box(0, 0, 9, 9), StoredFace("", 1, None, "", "{}", b""), blob, None
                )
            photos.refresh(connection, photo)
    judging.settle(gallery._database, gallery._binding, new_faces=True)


def judged_afresh(gallery):
    model, faces = gallery.model, sorted(gallery.faces(states=STATES))
    with gallery._database.reading() as connection:
        templates = model.unpack(queries.template_blobs(connection, [face.id for face in faces]))
        refused = set(connection.execute("SELECT face, name FROM rejections JOIN people ON id = person"))
    confirmed = [face for face in faces if face.state == "confirmed"]
    names, offers = {face.person for face in confirmed}, []
    for name in names:
        pool = model.scorer.pool(templates[[faces.index(face) for face in confirmed if face.person == name]])
        scores = model.scorer.person_scores(templates, pool)
        offers += [(score, face, name) for score, face in zip(scores, faces, strict=True)]
    recognised, suggested = model.scorer.naming_thresholds(len(names))
    result = {face.id: (face.state, face.person) for face in faces if face.state in ("confirmed", "hidden")}
    present = {(face.photo, face.person) for face in confirmed}
    for score, face, name in sorted(offers, key=lambda offer: -offer[0]):
        is_free = face.id not in result and (face.photo, name) not in present
        if score >= suggested and is_free and (face.id, name) not in refused:
            result[face.id] = ("recognised" if score >= recognised else "suggested", name)
            present.add((face.photo, name))
    return {face.id: result.get(face.id, ("unnamed", None)) for face in faces}


@pytest.mark.parametrize("seed", range(2))
def test_any_run_of_changes_gives_the_judgement_of_a_fresh_start(seed, builtin, portraits, tmp_path):
    chance, numbers = random.Random(seed), np.random.default_rng(seed)
    pattern = builtin.analyse(portraits["grace_hopper"])[0].template
    looks = numbers.normal(size=(5, pattern.vectors["graph"].shape[1]))
    met = set()
    with Gallery(tmp_path / "library.db", model=builtin) as gallery:
        add_photos(gallery, pattern, looks, numbers, 30)
        for _ in range(80):
            ids = chance.sample([face.id for face in gallery.faces(states=STATES)], chance.choice((1, 1, 3)))
            name, other = chance.sample("ABCDEFGH", 2)
            changes = {
                "name": (12, name, ids),
                "reject": (4, name, [face.id for face in gallery.faces()[:: chance.randint(3, 9)]]),
                "hide": (1, ids),
                "unhide": (1, ids),
                "merge": (3, name, other),
                "forget": (0.5, name),
                "undo": (2,),
            }
            (method,) = chance.choices(list(changes), [weight for weight, *_ in changes.values()])
            with suppress(NotEnrolledError):
                getattr(gallery, method)(*changes[method][1:])
            if chance.random() < 0.15:
                add_photos(gallery, pattern, looks, numbers, 3)
            kept = {face.id: (face.state, face.person) for face in gallery.faces(states=STATES)}
            assert kept == judged_afresh(gallery), method
            met |= {state for state, _ in kept.values()}
    assert met >= set(STATES[:4])
