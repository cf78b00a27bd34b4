import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest

from facegraph.errors import TrainingError
from facegraph.evaluation.datasets import by_person, load_london
from facegraph.matching.expert import fit_dense_expert
from facegraph.matching.pairs import Upright
from facegraph.recognition import model_file

FRONT, THREE_QUARTERS, SMILING = 2, (1, 3), 7


@pytest.fixture(scope="module")
def people(faces_dir, builtin):
    """Four views of 18 people from London's reference half."""
    chosen = list(by_person(load_london(faces_dir / "london")).values())[:36:2]
    views = (FRONT, SMILING, *THREE_QUARTERS)
    return [{view: builtin.find_faces(photos[view].path)[0] for view in views} for photos in chosen]


def fit(people, views, **options):
    rows = [(own[view].crop, number, own[view].yaw) for number, own in enumerate(people) for view in views]
    return fit_dense_expert(*map(np.array, zip(*rows, strict=True)), **options)


def scores(expert, people, view):
    return np.array([expert.score(probe[view], [known[FRONT] for known in people]) for probe in people])


def rank1(scores):
    return np.mean(scores.argmax(1) == np.arange(len(scores)))


@pytest.fixture(scope="module")
def expert(people):
    return fit(people[:10], (FRONT, SMILING, *THREE_QUARTERS))


@pytest.mark.parametrize("view", THREE_QUARTERS)
def test_knows_new_people_across_pose_and_strangers_score_near_zero(expert, people, view):
    found = scores(expert, people[10:], view)
    strangers = found[~np.eye(len(found), dtype=bool)]
    assert rank1(found) >= 0.75
    assert abs(strangers.mean()) < 1
    assert 0.5 < strangers.std() < 2


def test_the_order_of_two_faces_does_not_matter(expert, people):
    a, b = people[10][FRONT], people[11][1]
    assert expert.score(a, [b]) == expert.score(b, [a])
    np.testing.assert_array_equal(expert.correspond(a, b).points_a, expert.correspond(b, a).points_b)


def test_mirroring_both_faces_mirrors_the_matches(expert, people):
    faces = people[10][FRONT], people[10][3]
    mirrored = [replace(face, portrait=face.portrait[:, ::-1].copy(), yaw=-face.yaw) for face in faces]
    points, mirrored_points = expert.correspond(*faces).points_b, expert.correspond(*mirrored).points_b
    np.testing.assert_allclose(mirrored_points, points * (1, -1) + (0, 99), atol=1e-4)


def test_survives_a_file_and_a_pickle(expert, people, tmp_path):
    model_file.save(expert, tmp_path / "dense.npz")
    for copy in (model_file.load(tmp_path / "dense.npz"), pickle.loads(pickle.dumps(expert))):
        np.testing.assert_array_equal(scores(copy, people[10:12], 1), scores(expert, people[10:12], 1))


def test_learns_from_one_frontal_photo_each_and_still_takes_any_pose(people):
    expert = fit(people[:6], (FRONT,))
    assert rank1(scores(expert, people[10:], SMILING)) >= 0.75
    assert np.isfinite(scores(expert, people[10:12], 1)).all()


def test_a_flat_face_gets_a_strangers_score(expert, people):
    face = people[10][FRONT]
    flat = replace(face, portrait=np.zeros_like(face.portrait))
    assert expert.score(flat, [face])[0] < 3
    assert expert.score(face, []).shape == (0,)


def test_the_papers_scorer_knows_smiling_faces(people, tmp_path):
    model_file.save(fit(people[:5], (FRONT, SMILING), preset="him2009"), tmp_path / "paper.npz")
    expert = model_file.load(tmp_path / "paper.npz")
    assert rank1(scores(expert, people[10:15], SMILING)) >= 0.8
    itself = expert.correspond(people[10][FRONT], people[10][FRONT])
    np.testing.assert_allclose(itself.points_a, itself.points_b)


def test_one_person_is_too_few():
    with pytest.raises(TrainingError, match="two people"):
        fit_dense_expert(np.zeros((2, 100, 100), np.uint8), np.zeros(2, int), np.zeros(2))


def test_what_was_prepared_from_a_face_goes_with_it(builtin, portraits):
    faces = [builtin.find_faces(path)[0] for path in portraits.values()]
    builtin.experts.dense.score(faces[0], faces[1:])
    prepared = [weakref.ref(made) for face in faces for made in Upright.of(face).memo.values()]
    assert prepared
    del faces
    assert not any(each() is not None for each in prepared)
