import os
import shutil
import unicodedata

import pytest

from facegraph.errors import PhotoError
from facegraph.images.folders import find_people, find_photos


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_walk_is_recursive_sorted_and_reports_what_it_skips(tmp_path, portraits):
    touch(tmp_path, "b.JPG", "a/deep/c.png", "notes.txt", ".hidden.jpg")
    touch(tmp_path, ".DS_Store", "._b.JPG", "a/Thumbs.db", "__MACOSX/b.JPG")
    shutil.copy(portraits["grace_hopper"], tmp_path / "no extension")
    os.mkfifo(tmp_path / "pipe.jpg")
    skipped = {}
    photos = find_photos([tmp_path], on_skip=lambda path, why: skipped.update({path.name: why}))
    assert photos == [tmp_path / "a/deep/c.png", tmp_path / "b.JPG", tmp_path / "no extension"]
    assert skipped == {"notes.txt": "not a photo", ".hidden.jpg": "hidden", "pipe.jpg": "not a regular file"}


def test_named_files_are_kept_in_order_even_if_missing(tmp_path):
    paths = [tmp_path / "z.txt", tmp_path / "a.jpg"]
    assert find_photos(paths) == paths


def test_links_are_followed_but_loops_bring_in_nobody_else(tmp_path):
    touch(tmp_path, "people/Ada/1.jpg", "people/Bo/2.jpg", "elsewhere/3.jpg")
    ada = tmp_path / "people/Ada"
    for name, target in {
        "here": ".",
        "up": "..",
        "top": "../..",
        "knot": "knot",
        "more": "../../elsewhere",
    }.items():
        (ada / name).symlink_to(target)
    expected = [ada / "1.jpg", ada / "more/3.jpg"]
    assert find_photos(ada) == expected
    assert find_people(tmp_path / "people") == {"Ada": expected, "Bo": [tmp_path / "people/Bo/2.jpg"]}


def test_composed_and_decomposed_accents_are_one_person(tmp_path):
    touch(tmp_path, "Zoë/1.jpg", unicodedata.normalize("NFD", "Zoë/2.jpg"), "loose.jpg", "Nobody/notes.txt")
    skipped = []
    people = find_people(tmp_path, on_skip=lambda path, why: skipped.append(path.name))
    assert {name: len(photos) for name, photos in people.items()} == {"Zoë": 2}
    assert skipped == ["notes.txt", "Nobody", "loose.jpg"]


def test_people_need_a_folder(tmp_path):
    with pytest.raises(PhotoError, match="missing: expected a folder"):
        find_people(tmp_path / "missing")
