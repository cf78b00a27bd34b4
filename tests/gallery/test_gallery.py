import os
import shutil
import unicodedata
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

import facegraph
from facegraph.errors import GalleryError, NoFaceError, PhotoError
from facegraph.gallery import (
    AmbiguousError,
    Gallery,
    InvalidNameError,
    NameTakenError,
    NotEnrolledError,
    batches,
)
from facegraph.images import read_photo
from facegraph.store import queries
from facegraph.store.crops import StoredFace
from facegraph.store.database import Database

BLANK = np.full((120, 120, 3), 128, np.uint8)


def test_a_stored_face_scores_as_its_photo_does(gallery, photos):
    for method in ("graph", "dense"):
        (match,) = gallery.identify(photos["Eileen"][2], method=method)
        direct = facegraph.verify(photos["Eileen"][0], photos["Eileen"][2], model="builtin", method=method)
        assert match.person == "Eileen"
        assert [candidate.person for candidate in match.candidates] == ["Eileen", "Grace"]
        assert match.candidates[0].score == pytest.approx(direct.score, abs=0.01)


def test_a_repeated_photo_adds_nothing_and_is_not_even_decoded(gallery, photos, tmp_path, monkeypatch):
    copy = shutil.copy(photos["Grace"][0], tmp_path / "copy.png")
    monkeypatch.setattr(facegraph.Model, "find_faces", lambda *_, **__: pytest.fail("looked for faces"))
    assert gallery.enroll("Grace", [copy, photos["Grace"][1].read_bytes()]) == 0
    assert [outcome.added for outcome in gallery.enroll_many([("Grace", copy)])] == [False]
    assert gallery.people() == {"Eileen": 1, "Grace": 2}


def test_an_array_and_an_image_of_the_same_pixels_are_one_photo(gallery, photos):
    pixels = read_photo(photos["Eileen"][1])
    assert gallery.enroll("Eileen", [pixels, Image.fromarray(pixels)]) == 1
    assert gallery.photos("Eileen")[-1].source is None


def test_each_face_of_a_group_photo_can_be_enrolled_by_number(tmp_path, photos):
    group = np.hstack([read_photo(photos[name][0]) for name in ("Grace", "Eileen")])
    with Gallery(tmp_path / "new.db") as gallery:
        with pytest.raises(PhotoError, match="face=N"):
            gallery.enroll("First", group)
        assert gallery.enroll("First", group, face=1) == gallery.enroll("Second", group, face=2) == 1
        assert [match.person for match in gallery.identify(group)] == ["First", "Second"]
        assert [match.person for match in gallery.identify(group, face=2)] == ["Second"]


def test_enroll_adds_all_or_nothing(gallery, photos):
    with pytest.raises(NoFaceError):
        gallery.enroll("Eileen", [photos["Eileen"][1], BLANK])
    assert gallery.people()["Eileen"] == 1


def test_bulk_enrolment_reports_each_photo_in_order_once_it_is_committed(gallery, photos, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ITEMS", 2)
    new = photos["Eileen"][1]
    items = [
        ("A", new),
        ("B", "missing.jpg"),
        ("Grace", photos["Grace"][0]),
        ("", new),
        ("A", new),
        ("C", BLANK),
    ]
    seen = []
    for outcome in gallery.enroll_many(iter(items)):
        with Gallery(gallery.path) as observer:
            assert "A" in observer.people()
        seen.append((outcome.name, outcome.added, outcome.error and type(outcome.error)))
    assert seen == [
        ("A", True, None),
        ("B", False, PhotoError),
        ("Grace", False, None),
        ("", False, InvalidNameError),
        ("A", False, None),
        ("C", False, NoFaceError),
    ]


def test_bulk_identification_equals_one_at_a_time(gallery, photos):
    grace, missing, eileen = gallery.identify_many([photos["Grace"][2], "missing.jpg", photos["Eileen"][2]])
    assert (grace, eileen) == (gallery.identify(photos["Grace"][2]), gallery.identify(photos["Eileen"][2]))
    assert "missing.jpg" in str(missing)


def test_an_emptied_gallery_knows_nobody(gallery, photos):
    assert (gallery.forget("Grace"), gallery.forget("Eileen")) == (2, 1)
    (match,) = gallery.identify(photos["Grace"][0])
    assert (match.person, match.candidates) == (None, ())
    with pytest.raises(NotEnrolledError, match="Grace"):
        gallery.forget("Grace")


@pytest.mark.parametrize("name", ["Zoë 李", "'); DROP TABLE people; --", "../a/b", "100%_"])
def test_a_name_is_text_with_one_spelling(gallery, name):
    gallery.rename("Grace", unicodedata.normalize("NFD", name))
    assert gallery.people() == {"Eileen": 1, name: 2}
    assert gallery.forget(f" {name} ") == 2


@pytest.mark.parametrize("name", ["", "  ", "x" * 256, "a\0b", "a\x1b[2Jb", "\udcff"])
def test_a_bad_name_is_refused(gallery, name):
    with pytest.raises(InvalidNameError):
        gallery.rename("Grace", name)
    assert "Grace" in gallery.people()


def test_renaming_never_joins_two_people(gallery, photos):
    with pytest.raises(NameTakenError, match="merge"):
        gallery.rename("Grace", "Eileen")
    gallery.rename("Grace", "Grace")
    gallery.rename("Grace", "Admiral")
    assert gallery.identify(photos["Grace"][2])[0].person == "Admiral"


def test_merging_keeps_each_photo_once(gallery, photos):
    gallery.enroll("Hopper", photos["Grace"][1:])
    assert gallery.merge("Hopper", "Grace") == 1
    assert gallery.merge("Grace", "Grace") == 0
    assert [photo.source for photo in gallery.photos("Grace")] == list(map(os.fspath, photos["Grace"]))
    assert gallery.people() == {"Eileen": 1, "Grace": 3}


def test_a_photo_is_removed_by_id_content_or_the_path_it_had(gallery, photos, tmp_path):
    gone = shutil.copy(photos["Grace"][2], tmp_path / "gone.png")
    gallery.enroll("Grace", gone)
    gone.unlink()
    with pytest.raises(NotEnrolledError):
        gallery.remove_photo("Grace", gallery.photos("Eileen")[0].id)
    for photo in (gone, gallery.photos("Grace")[0].id, photos["Grace"][1].read_bytes()):
        assert gallery.remove_photo("Grace", photo) == 1
    assert gallery.people() == {"Eileen": 1}


def test_a_closed_gallery_says_so(gallery):
    gallery.close()
    with pytest.raises(GalleryError, match="closed"):
        gallery.people()


def test_a_path_that_several_photos_had_removes_none_and_lists_them(gallery, photos, tmp_path):
    for photo in photos["Eileen"][1:]:
        gallery.enroll("Eileen", shutil.copy(photo, tmp_path / "cam.png"))
    with pytest.raises(AmbiguousError, match=r"4 \(face at .* 5 \(face at"):
        gallery.remove_photo("Eileen", tmp_path / "cam.png")
    assert gallery.people()["Eileen"] == 3


def test_a_face_takes_no_longer_to_add_when_its_person_has_many(tmp_path):
    def steps_for(numbers):
        steps = []
        connection.set_progress_handler(lambda: steps.append(1), 100)
        for number in numbers:
            queries.add_face(connection, "Ada", StoredFace(f"{number:064x}", 1, None, "", "{}", b""), b"")
        return len(steps)

    with closing(Database(tmp_path / "new.db")) as database, database.writing(create=True) as connection:
        first, _, last = (steps_for(range(start, start + 500)) for start in (0, 500, 1000))
    assert last < 1.2 * first
