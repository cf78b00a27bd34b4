"""Offsets, on made-up faces: directions, of which one kind shares a part."""

import numpy as np
import pytest

from facegraph.base.arrays import unit_length
from facegraph.recognition.calibration import ANCHOR, LEVELS, Fusion
from facegraph.recognition.offsets import Measures
from facegraph.recognition.templates import Templates
from facegraph.recognition.training.lookalikes import Lookalikes
from facegraph.recognition.training.offset_fitting import WITH_STRANGERS, WITHOUT_STRANGERS, fit_offsets
from facegraph.recognition.training.spoiling import SPOILERS, spoil

WIDTH = 128
FUSION = Fusion(np.full((1, 4, 4), WIDTH**0.5), np.zeros((4, 4)), np.zeros((len(LEVELS), 4, 4)))


def kind(count, shared, seed, oddness=0.0):
    random = np.random.default_rng(seed)
    vectors = unit_length(unit_length(random.standard_normal((count, WIDTH))) + shared * np.eye(WIDTH)[0])
    looks = random.standard_normal((count, 12)) + oddness
    return Measures(
        *(part.astype(np.float32) for part in (vectors, np.eye(4)[[0] * count], np.ones(count), looks))
    )


@pytest.fixture(scope="module")
def sample():
    measures = Measures(*map(np.concatenate, zip(kind(900, 0, 1), kind(300, 0.6, 2), strict=True)))
    templates = Templates("", {"network": measures.vectors, "conditions": measures.conditions})
    return Lookalikes(
        templates, measures, np.repeat([0, 1, 2], [450, 450, 300]), np.arange(1200), np.ones(1200, bool)
    )


def passing(measures, offsets):
    cosines = (measures.vectors @ measures.vectors.T).clip(max=0.99)
    scores = WIDTH**0.5 * np.arctanh(cosines) - offsets - offsets[:, None]
    return np.mean(scores[np.triu_indices(len(scores), 1)] > ANCHOR)


def test_new_faces_of_each_kind_pass_at_about_the_stated_rate(sample):
    offsets = fit_offsets(sample, FUSION, WITH_STRANGERS, seed=0)
    unlike, alike = kind(800, 0, 3), kind(800, 0.6, 4)
    assert passing(alike, np.zeros(800)) > 0.3
    for faces in (unlike, alike):
        assert 0.0001 < passing(faces, offsets(faces)) < 0.003


def test_a_photo_unlike_all_reference_photos_gets_the_caution(sample):
    offsets = fit_offsets(sample, FUSION, WITHOUT_STRANGERS, seed=0)
    assert offsets(kind(100, 0, 5, oddness=4)).min() >= WITHOUT_STRANGERS.caution
    assert np.median(offsets(kind(100, 0, 5))) < 0.5


def test_each_recipe_spoils_in_its_own_way_and_always_the_same(builtin, portraits):
    (face,) = builtin.find_faces(portraits["grace_hopper"])
    spoilt = [spoil(face, recipe).tobytes() for recipe in range(2 * len(SPOILERS))]
    assert len({face.portrait.tobytes(), *spoilt}) == len(spoilt) + 1
    assert spoil(face, 7).tobytes() == spoilt[7]
