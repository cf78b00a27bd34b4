import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from facegraph.errors import GalleryError, PhotoError
from facegraph.gallery import Gallery, NoGalleryError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, limits and fork")


def test_a_mistyped_path_is_an_error_and_creates_nothing(tmp_path, photos):
    with pytest.raises(NoGalleryError, match=r"typo\.db"):
        Gallery(tmp_path / "typo.db", create=False)
    with Gallery(tmp_path / "typo.db") as gallery, pytest.raises(NoGalleryError):
        gallery.identify(photos["Grace"][0])
    assert not list(tmp_path.iterdir())


def test_a_failed_first_enrolment_leaves_nothing(tmp_path):
    with Gallery(tmp_path / "folder" / "new.db") as gallery:
        with pytest.raises(PhotoError):
            gallery.enroll("Grace", b"not a photo")
        assert all(outcome.error for outcome in gallery.enroll_many([("Grace", b"nor this")]))
    assert not list(tmp_path.iterdir())


@posix_only
@pytest.mark.parametrize("existed", [False, True])
def test_a_gallery_is_one_file_for_its_owner_alone(tmp_path, photos, existed):
    path = tmp_path / "odd ?#% näme.db"
    if existed:
        path.touch(0o644)
    with Gallery(path) as gallery:
        gallery.enroll("Grace", photos["Grace"][0])
    assert list(tmp_path.iterdir()) == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"x", "not a facegraph gallery"),
        (lambda data: b"some notes\n" * 500, "not a facegraph gallery"),
        (lambda data: data[:68] + bytes(4) + data[72:], "not a facegraph gallery"),
        (lambda data: data[:60] + (99).to_bytes(4) + data[64:], "Upgrade"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:-100], "damaged"),
        (lambda data: data[:16384] + b"\xff" * 8192 + data[24576:], "damaged"),
    ],
    ids=["one byte", "text", "other database", "newer", "half", "short", "overwritten"],
)
def test_a_foreign_damaged_or_newer_file_is_refused_untouched(tmp_path, enrolled_bytes, spoil, message):
    path = tmp_path / "people.db"
    path.write_bytes(spoil(enrolled_bytes))
    with pytest.raises(GalleryError, match=message):
        Gallery(path)
    assert path.read_bytes() == spoil(enrolled_bytes)
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(GalleryError, match="is a file"):
        Gallery(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE crops SET portrait = substr(portrait, 1, 999)",
        "UPDATE templates SET template = x'00' WHERE face = 1",
    ],
)
def test_damage_inside_a_row_is_reported(gallery, photos, sql, damage):
    sql(gallery.path, damage)
    with pytest.raises(GalleryError, match="damaged"):
        gallery.identify(photos["Grace"][0], method="dense")


@posix_only
def test_a_write_that_finds_no_room_loses_nothing(gallery, photos, enrolled_bytes):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(enrolled_bytes), limits[1]))
    try:
        with pytest.raises(GalleryError, match="space"):
            gallery.enroll("Eileen", photos["Eileen"][1])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert gallery.people() == {"Eileen": 1, "Grace": 2}
    assert gallery.enroll("Eileen", photos["Eileen"][1]) == 1


@posix_only
def test_kills_at_random_times_lose_nothing():
    script = Path(__file__).parents[2] / "benchmarks" / "crashes.py"
    run = subprocess.run([sys.executable, script, "--kills", "10"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("2 kills") == 5
