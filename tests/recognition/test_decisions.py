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


@pytest.fixture(params=["builtin", "pretrained"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def hopper(portraits):
    return read_photo(portraits["grace_hopper"])


def face_of(side, off_centre=0.0):
    return Face(Box(0, 0, side, side), np.zeros((160, 160, 3), np.uint8), 0.0, off_centre=off_centre)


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


def test_two_clearly_different_people_are_called_different(pretrained, portraits):
    answer = facegraph.verify(*portraits.values())
    assert (answer.decision, answer.reason, bool(answer)) == ("different", None, False)


def test_all_pairs_at_once_get_the_rates_of_verify(model, portraits):
    grey = [cv2.cvtColor(read_photo(path), cv2.COLOR_RGB2GRAY) for path in portraits.values()]
    templates = model.describe([model.find_faces(photo)[0] for photo in grey])
    rate = facegraph.verify(*grey, model=model, method="graph").fmr
    assert model.scorer.rates(templates, templates)[0, 1] == pytest.approx(rate, rel=1e-3)
    assert model.false_match_rate(model.score(templates, templates))[0, 1] == pytest.approx(rate, rel=1e-3)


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
        with pytest.raises(PhotoError, match=r"face(=N| \d)"):
            choose_face([beside, central], number, "photo", must_dominate)


def test_a_score_is_a_name_a_suggestion_or_nothing_as_the_gallery_grows(builtin, hopper):
    (probe,) = builtin.analyse(hopper)
    scores = np.array([builtin.scorer.threshold(1e-4), 0])
    matches = [builtin.scorer.name(probe, scores, "AB", people=people) for people in (3, 100, 3000)]
    assert [(match.person, match.suggestion) for match in matches] == [("A", None), (None, "A"), (None, None)]
    assert builtin.scorer.naming_thresholds(3)[0] < scores[0] < builtin.scorer.naming_thresholds(3000)[1]


def test_verify_imports_only_what_it_needs(portraits):
    heavy = "{'numba', 'sklearn', 'faiss', 'matplotlib', 'scipy'}"
    script = f"import facegraph, sys; facegraph.verify(*sys.argv[1:]); print({heavy} & set(sys.modules))"
    run = subprocess.run([sys.executable, "-c", script, *portraits.values()], capture_output=True, text=True)
    assert run.stdout.strip() == "set()", run.stderr


def test_only_turned_faces_get_a_second_look(builtin, hopper):
    (face,) = builtin.find_faces(hopper)
    templates = builtin.describe([replace(face, yaw=yaw) for yaw in (0.0, 85.0, 0.0)])
    assert builtin.scorer.needs_second_look(templates[0], templates, "auto") == [1]
