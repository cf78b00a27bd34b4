"""What a developer meets: faces, their templates, and the arguments that stand for photos."""

import io
import shutil

import numpy as np
import pytest

import facegraph
from facegraph.errors import GalleryError, ModelError
from facegraph.images import read_photo


@pytest.fixture(scope="module")
def pair(portraits):
    """Both portraits side by side, the second at half the size."""
    large, small = (read_photo(portraits[name])[:500, :500] for name in ("grace_hopper", "eileen_collins"))
    return np.hstack([large, np.pad(small[::2, ::2], ((0, 250), (0, 0), (0, 0)))])


def test_faces_come_largest_first_in_the_photos_pixels(pretrained, pair):
    found = facegraph.faces(pair)
    assert [(face.number, face.count, face.box.x > 500) for face in found] == [(1, 2, False), (2, 2, True)]
    for face in found:
        x, y, width, height = face.box
        assert ((face.landmarks > (x, y)) & (face.landmarks < (x + width, y + height))).all()
        assert (face.embedding.dtype, np.linalg.norm(face.embedding)) == (np.float32, pytest.approx(1))
    assert len(facegraph.faces(pair, min_size=found[1].box.width + 10)) == 1


def test_nobody_gives_no_faces(builtin):
    assert facegraph.faces(np.zeros((200, 200, 3), np.uint8)) == []
    nothing = builtin.describe([])
    assert builtin.score(nothing, nothing).shape == (0, 0)


def test_a_face_or_an_open_file_stands_for_a_photo(portraits, tmp_path):
    grace, eileen = portraits["grace_hopper"], portraits["eileen_collins"]
    (face,) = facegraph.faces(grace)
    assert facegraph.verify(face, io.BytesIO(eileen.read_bytes())) == facegraph.verify(grace, eileen)
    assert facegraph.verify(face, grace)
    with facegraph.Gallery(tmp_path / "people.db") as gallery, eileen.open("rb") as file:
        assert [
            gallery.enroll("Grace", face),
            gallery.enroll("Grace", face),
            gallery.enroll("Eileen", file),
        ] == [1, 0, 1]
        assert [gallery.identify(photo)[0].person for photo in (face, file)] == ["Grace", "Eileen"]
        with pytest.raises(GalleryError, match="must be text"):
            gallery.enroll(42, face)


def test_a_folder_stands_for_its_photos(portraits, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    paths = [shutil.copy(photo, folder) for photo in portraits.values()]
    assert [len(found) for found in facegraph.faces_many(str(folder))] == [1, 1]
    assert [str(group[0].path) for group in facegraph.group(str(folder)).groups] == paths
    assert [len(each) for each in vars(facegraph.group(folder, min_size=2)).values()] == [0, 0, 0, 2]
    with facegraph.Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("Eileen", paths[0])
        assert [matches[0].person for matches in gallery.identify_many(str(folder))] == ["Eileen", None]


def test_templates_go_to_bytes_and_back_for_their_own_model_alone(builtin, pretrained, pair):
    templates = facegraph.Templates.join(face.template for face in facegraph.faces(pair))
    content = templates.to_bytes()
    restored = facegraph.Templates.from_bytes(content)
    assert np.array_equal(pretrained.score(restored, restored), pretrained.score(templates, templates))
    with pytest.raises(ModelError, match="another model"):
        builtin.score(restored, restored)
    for damaged in (content[:-2], content[: -len(pretrained.pack(templates)[0])], b"", b"[1]\n"):
        with pytest.raises(ModelError, match="damaged"):
            facegraph.Templates.from_bytes(damaged)


def test_a_face_from_another_model_is_described_again(builtin, pretrained, portraits):
    (face,) = facegraph.faces(portraits["grace_hopper"], model=builtin)
    assert facegraph.verify(face, portraits["grace_hopper"], model=pretrained).decision == "same"


def test_the_errors_are_there_after_a_plain_import():
    assert facegraph.errors.FacegraphError is facegraph.FacegraphError
