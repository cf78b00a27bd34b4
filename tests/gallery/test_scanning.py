import os
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import facegraph
from facegraph.detection.face import Box, Face
from facegraph.errors import GalleryError
from facegraph.gallery import Gallery, inspection, listing, scanning
from facegraph.store import crops, sightings
from facegraph.store.database import Database

GRACE = {"both": "recognised", "grace-1": "confirmed", "grace-2": "recognised"}


def scan(gallery, *paths, **options):
    """The files that are not unchanged, by name."""
    files = gallery.scan(paths or None, **options)
    return {Path(file.path).name: file.status for file in files if file.status != "unchanged"}


def add_comment(path, comment=b"edited"):
    content = path.read_bytes()
    path.write_bytes(content[:2] + b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment + content[2:])


@pytest.fixture
def named(library, face_in):
    library.name("Grace", face_in("grace-1"))
    return library


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(facegraph.Model, "analyse", lambda *_, **__: pytest.fail("looked for faces"))


def test_a_second_scan_reads_and_writes_nothing(library, album, monkeypatch):
    monkeypatch.setattr(Path, "open", lambda *_, **__: pytest.fail("read a file"))
    revision = library.revision
    assert [(file.status, file.faces) for file in library.scan(album)][:2] == [
        ("unchanged", 2),
        ("unchanged", 1),
    ]
    assert library.revision == revision


def test_a_moved_photo_keeps_its_faces_without_being_decoded(named, album, face_in, states, monkeypatch):
    monkeypatch.setattr(inspection, "decoded", lambda _: pytest.fail("decoded a photo"))
    face = face_in("grace-1")
    (album / "new").mkdir()
    (album / "grace-1.jpg").rename(album / "new" / "admiral.jpg")
    os.utime(album / "both.jpg", (1, 1))
    assert scan(named) == {"admiral.jpg": "moved"}
    assert (face_in("admiral"), states("Grace")["admiral"]) == (face, "confirmed")


def test_two_files_that_swap_names_keep_their_faces(named, album, states, no_search):
    for old, new in (("grace-1", "x"), ("eileen-1", "grace-1"), ("x", "eileen-1")):
        (album / f"{old}.jpg").rename(album / f"{new}.jpg")
    assert set(scan(named).values()) == {"changed"}
    assert states("Grace")["eileen-1"] == "confirmed"
    assert "grace-1" not in states("Grace")


def test_edited_metadata_needs_no_search(named, album, face_in, no_search):
    face = face_in("grace-1")
    add_comment(album / "grace-1.jpg")
    assert scan(named) == {"grace-1.jpg": "changed"}
    assert named.face(face).state == "confirmed"


def test_a_photo_that_is_both_edited_and_moved_is_known_by_its_pixels(named, album, face_in):
    face = face_in("grace-1")
    add_comment((album / "grace-1.jpg").rename(album / "admiral.jpg"))
    assert scan(named) == {"admiral.jpg": "moved"}
    assert face_in("admiral") == face


def test_copies_count_once(named, album, states):
    shutil.copy(album / "grace-2.jpg", album / "a-copy.jpg")
    add_comment(shutil.copy(album / "grace-2.jpg", album / "tagged.jpg"))
    copies = [file for file in named.scan() if file.status == "added"]
    assert [bool(file.copy_of) for file in copies] == [True, True]
    assert (states("Grace"), named.summary().faces) == (GRACE, 6)

    (album / "grace-2.jpg").unlink()
    assert scan(named) == {"grace-2.jpg": "missing"}
    assert "a-copy" in states("Grace")
    assert named.summary().missing == 0


@pytest.mark.parametrize(
    "edit",
    [
        lambda image: image.resize((630, 300)),
        lambda image: image.crop((10, 0, 400, 200)),
        lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    ],
    ids=["resized", "cropped", "mirrored"],
)
def test_an_edited_photo_keeps_what_was_said_of_its_faces(named, album, face_in, states, edit):
    named.reject("Grace", face_in("both", 0))
    named.name("Eileen", face_in("both", 1))
    edit(Image.open(album / "both.jpg")).save(album / "both.jpg", quality=90)
    assert scan(named) == {"both.jpg": "changed"}
    assert states("Eileen")["both"] == "confirmed"
    assert "both" not in states("Grace")
    assert (named.summary().faces, named.people()) == (6, {"Eileen": 1, "Grace": 1})


@pytest.mark.parametrize("finds_them", [True, False])
def test_a_photo_turned_by_its_metadata_keeps_its_names(named, album, face_in, monkeypatch, finds_them):
    named.name("Eileen", face_in("both", 1))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.open(album / "both.jpg").save(album / "both.jpg", exif=exif, quality="keep")
    if not finds_them:
        monkeypatch.setattr(facegraph.Model, "analyse", lambda *_: [])
    assert scan(named) == {"both.jpg": "changed"}
    (face,) = named.faces("Eileen", states="confirmed")
    assert (Path(face.path).name, 200 < face.box.y < 260, face.box.x < 100) == ("both.jpg", True, True)


def test_a_folder_that_cannot_be_read_is_not_pruned(named, album, monkeypatch):
    monkeypatch.setattr(listing, "walk_folders", lambda root, **_: [(root, PermissionError(13, "Denied"))])
    assert scan(named, prune=True) == {"album": None}
    assert named.summary().photos == 5


def test_another_photo_under_an_old_name_takes_no_name_and_loses_none(named, album, paste, states):
    original = (album / "grace-1.jpg").read_bytes()
    paste(album / "grace-1.jpg", "Eileen", shade=7)
    assert scan(named) == {"grace-1.jpg": "changed"}
    assert states("Grace") == {"both": "recognised", "grace-2": "recognised"}
    (album / "restored.jpg").write_bytes(original)
    scan(named)
    assert states("Grace")["restored"] == "confirmed"


def test_an_unplugged_disk_loses_nothing_until_it_is_pruned(named, album, states, tmp_path, no_search):
    album.rename(tmp_path / "away")
    files = list(named.scan(album))
    assert {(file.status, file.error) for file in files} == {("missing", None)}
    assert (states("Grace"), named.summary().missing) == (GRACE, 5)

    (tmp_path / "away").rename(album)
    assert (scan(named), named.summary().missing) == ({}, 0)

    (album / "grace-1.jpg").unlink()
    assert scan(named, prune=True) == {"grace-1.jpg": "missing"}
    assert (named.people(), named.summary().photos, scan(named)) == ({}, 4, {})


def test_a_scan_of_one_folder_says_nothing_of_its_neighbours(library, album, paste):
    paste(album.with_name("album 2") / "other.jpg", "Grace", shade=8)
    assert scan(library, album.with_name("album 2")) == {"other.jpg": "added"}
    assert scan(library, album, album / "both.jpg", prune=True) == {}
    assert library.summary().photos == 6


def test_a_scan_goes_on_past_bad_files(library, album, paste):
    (album / "broken.jpg").write_bytes(b"\xff\xd8\xff" + bytes(100))
    (album / "notes.txt").write_text("not a photo")
    Image.new("RGB", (64, 64)).save(album / "nobody.png")
    odd = paste(album / os.fsdecode(b"caf\xe9.jpg"), "Grace", shade=8)
    files = {Path(file.path).name: file for file in library.scan([album, album / "typo"])}
    assert [name for name, file in files.items() if file.error] == ["typo", "broken.jpg"]
    assert (files["nobody.png"].faces, files[odd.name].faces) == (0, 1)
    assert str(odd) in [photo.path for photo in library.find()]


def test_a_scan_that_finds_nothing_creates_no_gallery(tmp_path):
    with Gallery(tmp_path / "new.db") as gallery:
        assert list(gallery.scan(tmp_path)) == gallery.groups() == gallery.find() == []
        with pytest.raises(GalleryError, match="Name one"):
            list(gallery.scan())
    assert not list(tmp_path.iterdir())


def test_groups_keep_their_ids_as_photos_are_added(library, album, paste):
    before = {group.id: {face.id for face in group.faces} for group in library.groups()}
    assert [len(faces) for faces in before.values()] == [3, 3]
    paste(album / "later.jpg", "Eileen", "Grace", shade=6)
    scan(library)
    after = {group.id: {face.id for face in group.faces} for group in library.groups()}
    assert after.keys() == before.keys()
    assert all(before[group] < after[group] for group in before)


def test_a_scan_that_is_stopped_is_finished_by_the_next(album, tmp_path, monkeypatch):
    monkeypatch.setattr("facegraph.gallery.batches.BATCH_ITEMS", 2)
    monkeypatch.setattr(scanning, "FIRST_GROUPING", 2)
    with Gallery(tmp_path / "new.db", model="builtin") as gallery:
        files = gallery.scan(album)
        next(files)
        files.close()
        assert len(scan(gallery)) == 3
        assert [group.size for group in gallery.groups()] == [3, 3]


def test_a_face_too_poor_to_judge_joins_no_group(library, album):
    pixels = np.asarray(Image.open(album / "grace-1.jpg"))
    Image.fromarray(pixels // 25).save(album / "dark.png")
    list(library.scan(album / "dark.png", cropped=True))
    (poor,) = (face for face in library.faces(states="unnamed") if face.reason)
    assert poor.id not in [face.id for group in library.groups() for face in group.faces]
    library.name("Grace", poor.id)
    assert (library.people(), library.person("Grace").recognised) == ({"Grace": 1}, 0)


def test_photos_are_found_by_date_taken(named, album, paste):
    for shade, date in ((6, "2021:05:06 07:08:09"), (7, "1999:01:01 00:00:00"), (8, "0000:00:00 00:00:00")):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = date
        paste(album / f"z{shade}.jpg", "Grace", shade=shade, exif=exif)
    scan(named)
    dates = [photo.taken for photo in named.find("Grace")]
    assert dates == ["1999-01-01T00:00:00", "2021-05-06T07:08:09", None, None, None, None]
    assert [photo.taken for photo in named.find("Grace", newest_first=True)] == dates[1::-1] + dates[2:]


def test_a_forgotten_person_is_erased_and_no_scan_brings_them_back(named, album, sql, tmp_path):
    query = "SELECT portrait, template FROM sightings JOIN crops USING (face) JOIN templates USING (face) WHERE person"
    traces = [b"Grace", *(blob[-200:-150] for row in sql(named.path, query) for blob in row)]
    assert named.forget("Grace") == 3
    assert not any(trace in named.path.read_bytes() for trace in traces)

    Image.open(album / "both.jpg").resize((630, 300)).save(album / "both.jpg")
    add_comment(album / "grace-2.jpg")
    (album / "grace-1.jpg").rename(tmp_path / "aside.jpg")
    scan(named, prune=True)
    (tmp_path / "aside.jpg").rename(album / "back.jpg")
    scan(named, again=True)
    assert (named.summary().faces, [group.size for group in named.groups()]) == (3, [3])


@pytest.mark.parametrize("template_bytes", [268, 1036])
def test_even_a_noisy_face_takes_under_10_kb(builtin, tmp_path, template_bytes):
    noise = np.random.default_rng(0).integers(0, 256, (160, 160, 3), np.uint8)
    template = bytes(template_bytes)
    crop = crops.pack_small(Face(Box(0, 0, 99, 99), noise, 0, np.ones((5, 2)) / 3), template, builtin)
    with closing(Database(tmp_path / "new.db")) as database, database.writing(create=True) as connection:
        for photo in range(500):
            sightings.add(connection, photo, Box(0, 0, 99, 99), crop, template, None)
    assert database.path.stat().st_size / 500 < 9500  # The rest is for its photo's rows.
