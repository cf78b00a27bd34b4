"""Pooling, on made-up people: each is a direction, and each photo that direction with noise."""

import numpy as np
import pytest

from facegraph.base.arrays import unit_length
from facegraph.recognition.calibration import LEVELS, Calibration, Fusion
from facegraph.recognition.people import pool_people, strays
from facegraph.recognition.scorer import Scorer
from facegraph.recognition.templates import Templates

# Strangers' cosines in 128 dimensions have a deviation of 1 / 11.3.
EVERYWHERE = np.ones((4, 4))
FUSION = Fusion(
    11.3 * EVERYWHERE[None], 0 * EVERYWHERE, np.linspace(4, 12, len(LEVELS))[:, None, None] * EVERYWHERE
)
scorer = Scorer("made up", Calibration(FUSION))


def photos_of(person, count):
    own = unit_length(np.random.default_rng(person).standard_normal(128))
    noise = unit_length(np.random.default_rng([person, count]).standard_normal((count, 128)))
    parts = {"network": unit_length(own + 0.6 * noise), "conditions": np.eye(4)[[0] * count]}
    return Templates("made up", parts | {"offset": np.zeros((count, 1)), "judged": np.ones((count, 1))})


def test_a_mislabelled_photo_does_not_take_over_a_person():
    faces = Templates.join([photos_of(1, 3), photos_of(2, 1)])
    assert strays(scorer, faces).tolist() == [False, False, False, True]
    recognised, suggested = scorer.naming_thresholds(10)
    assert scorer.person_scores(photos_of(1, 20), scorer.pool(faces)).min() > recognised
    assert np.median(scorer.person_scores(photos_of(2, 20), scorer.pool(faces))) < suggested


def test_many_photos_of_one_person_change_nothing_for_another():
    few, probe = photos_of(1, 3), photos_of(1, 1)
    pool = pool_people(scorer, Templates.join([photos_of(2, 3000), few]), np.repeat([2, 1], [3000, 3]))
    rows, scores, *_ = scorer.short_list(probe, pool, 5, "graph")
    assert (pool.people[rows].tolist(), len(pool.people) < 12) == ([1, 2], True)
    assert scores[0] == pytest.approx(scorer.person_scores(probe, scorer.pool(few))[0])


def test_an_offset_lowers_certainty_but_not_rank():
    own, other = photos_of(1, 1), photos_of(2, 1)
    own.parts["offset"][:] = 20
    pool = pool_people(scorer, Templates.join([other, own]), np.array([2, 1]))
    rows, scores, offsets, _ = scorer.short_list(photos_of(1, 2)[0], pool, 2, "graph")
    ranked = scorer.ranked(scores, offsets)
    assert (pool.people[rows].tolist(), ranked[0]) == ([1, 2], scores[0])
    assert ranked[1] < ranked[0] < scorer.naming_thresholds(2)[1]


def test_two_looks_of_one_person_are_both_kept():
    pool = scorer.pool(Templates.join([photos_of(1, 60), photos_of(2, 12)]))
    assert scorer.person_scores(photos_of(2, 20), pool).min() > scorer.naming_thresholds(100)[0]


def test_people_pooled_together_get_the_prototypes_that_each_gets_alone():
    chance = np.random.default_rng(0)
    counts = chance.choice([1, 2, 3, 4, 7, 30, 120], 40)
    # Every third person's last photo is of somebody else.
    own = [photos_of(person, count) for person, count in enumerate(counts)]
    own[::3] = [Templates.join([each, photos_of(100 + place, 1)]) for place, each in enumerate(own[::3])]
    order = chance.permutation(sum(map(len, own)))
    faces, people = Templates.join(own)[order], np.repeat(np.arange(40), list(map(len, own)))[order]
    faces.parts["conditions"][:] = np.eye(4)[chance.integers(2, size=len(faces))]
    faces.parts["judged"][:, 0] = chance.random(len(faces)) > 0.2

    pool = pool_people(scorer, faces, people)

    np.testing.assert_array_equal(people[pool.faces], pool.people)
    for person in range(40):
        alone = scorer.pool(faces[people == person])
        np.testing.assert_allclose(pool.templates[pool.people == person].rows(), alone.rows(), atol=2e-3)
