"""The files in tests/fixtures still open and give their answers."""

import shutil
from pathlib import Path

import pytest

from facegraph.errors import GalleryError
from facegraph.gallery import Gallery

FIXTURES = Path(__file__).parents[1] / "fixtures"
EVERYONE = {"Eileen Collins": 1, "Grace Hopper": 1}


@pytest.fixture
def stored(tmp_path):
    return shutil.copy(FIXTURES / "gallery-1.db", tmp_path)


def test_the_stored_model_still_fits_the_stored_gallery(stored, portraits):
    with Gallery(stored, model=FIXTURES / "model-1.npz") as gallery:
        assert gallery.people() == EVERYONE
        for method in ("graph", "dense"):
            (match,) = gallery.identify(portraits["grace_hopper"], method=method)
            assert match.candidates[0].person == "Grace Hopper"


def test_the_stored_gallery_moves_to_todays_model(stored, portraits):
    with Gallery(stored) as gallery:
        assert gallery.reindex("builtin") == 2
        assert gallery.identify(portraits["eileen_collins"])[0].person == "Eileen Collins"


def test_the_stored_export_is_imported(tmp_path, portraits):
    with Gallery(tmp_path / "new.db", model="builtin") as gallery:
        gallery.import_from(FIXTURES / "export-1.zip")
        assert gallery.people() == EVERYONE
        assert gallery.identify(portraits["grace_hopper"])[0].person == "Grace Hopper"


@pytest.mark.parametrize("name", ["builtin", "pretrained", "dlib"])
def test_each_released_gallery_identifies_with_no_command_in_between(name, request, tmp_path, portraits):
    if name != "builtin":
        request.getfixturevalue("pretrained")
    model = FIXTURES / "model-1-dlib.npz" if name == "dlib" else None
    with Gallery(shutil.copy(FIXTURES / f"gallery-1-{name}.db", tmp_path), model=model) as gallery:
        assert gallery.identify(portraits["grace_hopper"])[0].person == "Grace Hopper"
        assert gallery.people() == EVERYONE


def test_a_released_gallery_whose_weights_are_missing_says_what_to_run(tmp_path, portraits):
    stored = shutil.copy(FIXTURES / "gallery-1-pretrained.db", tmp_path)
    with Gallery(stored) as gallery, pytest.raises(GalleryError, match="facegraph models pull pretrained"):
        gallery.identify(portraits["grace_hopper"])


def test_a_stored_library_and_its_export_keep_every_decision(tmp_path):
    with (
        Gallery(shutil.copy(FIXTURES / "gallery-2.db", tmp_path)) as stored,
        Gallery(tmp_path / "new.db", model="builtin") as imported,
    ):
        assert stored.reindex("builtin") == imported.import_from(FIXTURES / "export-2.zip") == 7
        for gallery in (stored, imported):
            assert gallery.people() == EVERYONE
            assert [(photo.path, photo.faces[0].state) for photo in gallery.find("Eileen Collins")] == [
                ("/photos/eileen-relit-synthetic.jpg", "confirmed"),
                ("/photos/together-synthetic.jpg", "recognised"),
            ]
            assert [face.path for face in gallery.faces(states="hidden")] == [
                "/photos/grace-turned-synthetic.jpg"
            ]
