import numpy as np

from facegraph.gallery import Gallery
from facegraph.images import read_photo


def test_right_photos_raise_no_doubt(gallery):
    assert gallery.doubts({"Grace": 2, "Eileen": 1, "Nobody": 1}) == []


def test_a_photo_under_the_wrong_name_is_pointed_out(gallery, photos):
    gallery.enroll("Grace", [photos["Grace"][2], photos["Eileen"][1]])
    (doubt,) = gallery.doubts({"Grace": 2})
    assert (doubt.person, doubt.source) == ("Grace", str(photos["Eileen"][1]))
    assert doubt.reason.startswith("looks like Eileen")


def test_a_stranger_among_a_persons_photos_is_pointed_out(pretrained, photos, tmp_path):
    with Gallery(tmp_path / "new.db", model=pretrained) as gallery:
        gallery.enroll("Grace", [photos["Grace"][0], photos["Eileen"][0]])
        assert len(gallery.doubts({"Grace": 2})) == 2
        gallery.enroll("Grace", photos["Grace"][1:])
        (doubt,) = gallery.doubts({"Grace": 4})
    assert (doubt.source, doubt.reason) == (str(photos["Eileen"][0]), "is unlike Grace's other photos")


def test_a_face_that_cannot_be_judged_is_pointed_out(gallery, photos):
    gallery.enroll("Grace", read_photo(photos["Grace"][0]) // np.uint8(25), cropped=True)
    assert [doubt.reason for doubt in gallery.doubts({"Grace": 1})] == [
        "cannot be judged: the face is too dark"
    ]
