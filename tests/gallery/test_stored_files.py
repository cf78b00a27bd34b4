"""Files of format version 1, made by tests/fixtures/make_stored.py, still open and give their answers."""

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
