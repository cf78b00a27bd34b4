import numpy as np
import pytest

from facegraph.errors import PhotoError
from facegraph.images import read_photo
from facegraph.recognition.grouping import group, joining_threshold


def test_photos_are_sorted_by_person(pretrained, portraits):
    first, second = (read_photo(path) for path in portraits.values())
    photos = [
        first,
        second,
        first[:, ::-1],
        np.zeros((60, 60, 3), np.uint8),
        second[:, ::-1],
        first // 2,
        b"no photo",
    ]

    grouping = group(photos, model=pretrained)

    assert [[face.photo for face in faces] for faces in grouping.groups] == [[0, 2, 5], [1, 4]]
    assert list(grouping.errors) == [6]
    assert isinstance(grouping.errors[6], PhotoError)


def test_twins_in_one_photo_are_two_people(builtin, portraits):
    pixels = read_photo(portraits["grace_hopper"])
    groups = group([np.hstack([pixels, pixels])], model=builtin).groups
    assert [[face.photo for face in faces] for faces in groups] == [[0], [0]]


def test_a_face_too_poor_to_judge_joins_no_group(builtin):
    grouping = group([np.zeros((100, 100, 3), np.uint8)] * 2, model=builtin, cropped=True)
    assert grouping.groups == ()
    assert [face.reason for face in grouping.unjudged] == ["the face is too dark"] * 2


def test_a_senseless_rate_is_refused(builtin):
    with pytest.raises(ValueError, match="fmr"):
        group([], model=builtin, fmr=0)


def test_strangers_under_one_light_are_kept_apart(builtin, faces_dir):
    photos = sorted((faces_dir / "yaleb").glob("**/*A+000E+00.jpg"))
    groups = group(photos, model=builtin, cropped=True).groups
    assert len(groups) == len(photos) == 20


def test_a_larger_collection_asks_more_of_a_pair_and_less_of_a_face_that_joins_many(builtin):
    small, large = (joining_threshold(builtin, faces) for faces in (20, 100_000))
    assert small(1, 1) == small(1, 10) == pytest.approx(builtin.scorer.threshold(0.001))
    assert builtin.scorer.rate(large(1, 1)) == pytest.approx(0.001 * 250 / 100_000, rel=0.1)
    assert small(1, 1) <= large(1, 500) < large(1, 5) < large(1, 1) == large(500, 500)
