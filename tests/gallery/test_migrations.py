"""Galleries and exports of format 1 become format 2: whole, or not at all."""

import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from facegraph.errors import GalleryError
from facegraph.gallery import AmbiguousError, DamagedFacesError, Gallery
from facegraph.store import database, schema

FIXTURES = Path(__file__).parents[1] / "fixtures"
EVERYONE = {"Eileen Collins": 1, "Grace Hopper": 1}
ROWS = """SELECT name, digest, geometry, portrait FROM faces JOIN crops ON face = faces.id
    JOIN people ON people.id = person"""
KILLED_AT_THE_LAST_STATEMENT = """
import os, sys
from facegraph.store import database, schema

def migrate(connection):
    connection.execute("PRAGMA cache_size = 1")  # So that changed pages reach the file.
    schema.migrate(connection)
    os._exit(9)

database.migrate = migrate
database.Database(sys.argv[1]).exists()
"""


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copyfile(FIXTURES / "gallery-1-builtin.db", tmp_path / "old.db"))


@pytest.mark.parametrize("name", [path.name for path in FIXTURES.glob("gallery-1*.db")])
def test_a_migrated_gallery_holds_the_same_faces_in_a_new_ones_tables(name, gallery, tmp_path, sql):
    path = shutil.copyfile(FIXTURES / name, tmp_path / name)
    before = sql(path, ROWS)
    with Gallery(path) as opened:
        assert opened.people() == EVERYONE
    assert sorted(sql(path, ROWS)) == sorted(before)
    tables = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert sql(path, tables) == sql(gallery.path, tables)
    assert sql(path, "PRAGMA user_version") == [(schema.FORMAT_VERSION,)]


def test_a_killed_migration_leaves_the_old_gallery(old, sql):
    before = old.read_bytes()
    assert subprocess.run([sys.executable, "-c", KILLED_AT_THE_LAST_STATEMENT, old]).returncode == 9
    assert old.read_bytes() != before
    assert (sql(old, "PRAGMA user_version"), old.read_bytes()) == ([(1,)], before)
    with Gallery(old) as gallery:
        assert gallery.people() == EVERYONE


def test_a_read_only_gallery_of_format_1_is_searched_and_exported(old, portraits, tmp_path, monkeypatch):
    connect = sqlite3.connect  # Permissions would not stop a test that runs as root.
    monkeypatch.setattr(sqlite3, "connect", lambda name, **rest: connect(name.replace("=rw", "=ro"), **rest))
    before = old.read_bytes()
    for _ in range(2):
        with Gallery(old) as gallery:
            assert gallery.identify(portraits["grace_hopper"])[0].person == "Grace Hopper"
            assert gallery.export(tmp_path / "backup.zip") == 2
            with pytest.raises(GalleryError, match="read-only"):
                gallery.forget("Grace Hopper")
    assert old.read_bytes() == before


def test_a_migrated_gallery_takes_a_library_and_erases_as_well_as_ever(old, album, portraits):
    with Gallery(old) as gallery:
        assert gallery.enroll("grace hopper", portraits["grace_hopper"]) == 0
        list(gallery.scan(album))
        assert gallery.forget("Grace Hopper") == 4
    assert b"Hopper" not in old.read_bytes()


@pytest.mark.parametrize("double", ["grace hopper", "Grace  Hopper"])
def test_names_that_format_1_kept_apart_stay_apart(old, double, tmp_path, sql):
    sql(old, "UPDATE people SET name = ? WHERE name = 'Eileen Collins'", double)
    with Gallery(old) as gallery, Gallery(tmp_path / "copy.db") as copy:
        gallery.export(tmp_path / "all.zip")
        copy.import_from(tmp_path / "all.zip")
        assert gallery.people() == copy.people() == {double: 1, "Grace Hopper": 1}
        with pytest.raises(AmbiguousError, match="'Grace Hopper'"):
            gallery.forget("GRACE HOPPER")
        assert gallery.merge(double, "Grace Hopper") == 1


def test_a_flipped_bit_is_found_in_a_crop_that_has_no_checksum(old, tmp_path):
    content = bytearray(old.read_bytes())
    content[content.index(b"IDAT") + 50] ^= 1
    old.write_bytes(content)
    with Gallery(old) as gallery, pytest.raises(DamagedFacesError):
        gallery.export(tmp_path / "all.zip")


def test_an_export_of_format_1_is_known_by_its_faces(gallery, tmp_path):
    backup = shutil.copyfile(FIXTURES / "export-1.zip", tmp_path / "backup.zip")
    with pytest.raises(GalleryError, match="left alone"):
        gallery.export(backup)
    with Gallery(shutil.copyfile(FIXTURES / "gallery-1.db", tmp_path / "its.db")) as its:
        its.forget("Grace Hopper")
        assert its.export(backup) == 1


def test_the_byte_that_sqlite_writes_on_a_fat_drive_counts_as_empty(tmp_path, photos):
    (tmp_path / "new.db").write_bytes(b"S")
    with Gallery(tmp_path / "new.db", model="builtin") as gallery:
        assert gallery.enroll("Grace", photos["Grace"][0]) == 1


def test_a_unc_path_gives_a_uri_with_no_host(tmp_path):
    assert database.file_uri(PureWindowsPath(r"\\nas\home\a b.db")) == "file:////nas/home/a%20b.db"
    assert database.file_uri(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
