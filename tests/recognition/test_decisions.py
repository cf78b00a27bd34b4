import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

import facegraph
from facegraph.detection import Box, Face
from facegraph.errors import NoFaceError, PhotoError
from facegraph.images import read_photo
from facegraph.recognition.choice import choose_face
from facegraph.recognition.identification import Enrolled, identify_face


@pytest.fixture(params=["builtin", "pretrained"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def hopper(portraits):
    return read_photo(portraits["grace_hopper"])


def face_of(side, off_centre=0.0):
    return Face(Box(0, 0, side, side), np.zeros((160, 160, 3), np.uint8), 0.0, off_centre=off_centre)


class KnownScores:
    """A model whose templates are their own scores against any probe."""

    false_match_rate = facegraph.Model.false_match_rate

    def setting_margin(self, a, b):
        return 0.0

    def score(self, probe, templates):
        return templates.T.copy()


def identify(probe, scores):
    enrolled = Enrolled(np.array(scores)[:, None], np.arange(len(scores)), str, lambda _: probe, len(scores))
    return identify_face(KnownScores(), probe, np.zeros(1), enrolled, method="graph")


@pytest.mark.parametrize("method", ["auto", "graph", "dense"])
def test_a_relit_copy_is_the_same_person_and_a_stranger_is_not(model, hopper, portraits, method):
    relit = (255 * (hopper[::2, ::2] / 255) ** 1.6).astype(np.uint8)
    assert facegraph.verify(hopper, relit, model=model, method=method).decision == "same"
    stranger = facegraph.verify(hopper, portraits["eileen_collins"], model=model, method=method)
    assert stranger.decision != "same"
    assert stranger.fmr > 0.01


def test_the_order_of_the_photos_does_not_matter(model, faces_dir):
    a, b = faces_dir / "cfp/Data/Images/001/frontal/01.jpg", faces_dir / "cfp/Data/Images/001/profile/01.jpg"
    scores = [facegraph.verify(*pair, model=model, cropped=True).score for pair in ((a, b), (b, a))]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_same_is_said_only_at_the_asked_rate(builtin, hopper):
    mirrored = hopper[::3, ::-3]
    rate = facegraph.verify(hopper, mirrored, model=builtin).fmr
    assert facegraph.verify(hopper, mirrored, model=builtin, fmr=rate * 2).decision == "same"
    strict = facegraph.verify(hopper, mirrored, model=builtin, fmr=rate / 2)
    assert strict.decision == "inconclusive"
    assert "models pull" in strict.reason


def test_builtin_asks_more_of_two_photos_from_one_setting(builtin, portraits):
    colour = [read_photo(path) for path in portraits.values()]
    grey = [cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) for photo in colour]
    apart, together = (facegraph.verify(*photos, model=builtin) for photos in (colour, grey))
    assert apart.fmr == pytest.approx(builtin.false_match_rate(apart.score))
    assert together.fmr == pytest.approx(builtin.false_match_rate(together.score - 2))


def test_a_blurred_face_is_inconclusive_even_against_itself(model, hopper):
    blurred = cv2.GaussianBlur(hopper[90:350, 135:395], (0, 0), 10)
    answer = facegraph.verify(blurred, blurred, model=model, cropped=True)
    assert (answer.decision, "blurred" in answer.reason) == ("inconclusive", True)


def test_a_photo_without_a_face_is_an_error(model, hopper):
    with pytest.raises(NoFaceError):
        facegraph.verify(hopper, np.zeros((200, 200, 3), np.uint8), model=model)


@pytest.mark.parametrize("option", [{"fmr": 0}, {"fmr": 1.5}, {"fmr": float("nan")}, {"method": "best"}])
def test_senseless_options_are_refused(builtin, hopper, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        facegraph.verify(hopper, hopper, model=builtin, **option)


def test_the_subject_is_large_and_central():
    beside, central = face_of(110, off_centre=0.35), face_of(100)
    assert choose_face([beside, central], None, "photo") is central
    assert choose_face([beside, central], 1, "photo") is beside
    assert choose_face([central, face_of(60)], None, "photo", must_dominate=True) is central
    for number, must_dominate in ((None, True), (3, False), (0, False)):
        with pytest.raises(PhotoError, match=r"face(=N| 3)"):
            choose_face([beside, central], number, "photo", must_dominate)


def test_a_score_that_names_someone_in_a_small_gallery_does_not_in_a_large_one(builtin, hopper):
    (probe,) = builtin.find_faces(hopper)
    strangers = np.random.default_rng(0).normal(size=3000)
    assert identify(probe, [4.0, *strangers[:2]]).person == "0"
    large = identify(probe, [4.0, *strangers])
    assert (large.person, large.candidates[0].person) == (None, "0")


@pytest.mark.parametrize("likeness", [0.0, 2.0])
def test_strangers_stay_unknown_even_where_everyone_is_alike(builtin, hopper, likeness):
    (probe,) = builtin.find_faces(hopper)
    galleries = np.random.default_rng(0).normal(likeness, size=(500, 50))
    assert sum(identify(probe, scores).person is not None for scores in galleries) <= 2


def test_verify_imports_only_what_it_needs(portraits):
    heavy = "{'numba', 'sklearn', 'faiss', 'matplotlib', 'scipy'}"
    script = f"import facegraph, sys; facegraph.verify(*sys.argv[1:]); print({heavy} & set(sys.modules))"
    run = subprocess.run([sys.executable, "-c", script, *portraits.values()], capture_output=True, text=True)
    assert run.stdout.strip() == "set()", run.stderr


def test_only_faces_that_get_a_second_look_are_loaded(builtin, hopper):
    (face,) = builtin.find_faces(hopper)
    faces = [replace(face, yaw=yaw) for yaw in (0.0, 85.0, 0.0)]
    templates, loaded = builtin.describe(faces), []

    def face_at(row):
        loaded.append(row)
        return faces[row]

    builtin.score_faces(faces[0], templates[0], templates, face_at, "auto")
    assert loaded == [1]


def test_a_pair_that_only_its_setting_holds_back_is_told_so(builtin, hopper):
    plain = facegraph.verify(hopper, hopper[:, ::-1], model=builtin)
    rate = float(builtin.false_match_rate(plain.score - 1))
    answer = facegraph.verify(hopper, hopper[:, ::-1], model=builtin, fmr=rate)
    assert (answer.decision, "camera and light" in answer.reason) == ("inconclusive", True)
