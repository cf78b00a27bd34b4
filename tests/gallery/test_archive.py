import json
import tracemalloc
import zipfile

import pytest

from facegraph.errors import GalleryError
from facegraph.gallery import DamagedFacesError, Gallery

EVERYTHING = """SELECT name, digest, number, source, framed_by, geometry, portrait, template FROM faces
    JOIN people ON people.id = person JOIN crops ON crops.face = faces.id
    JOIN templates ON templates.face = faces.id"""


def test_export_and_import_lose_nothing(gallery, tmp_path, sql):
    assert gallery.export(tmp_path / "all.zip") == 3
    with Gallery(tmp_path / "copy.db") as copy:
        assert copy.import_from(tmp_path / "all.zip") == 3
        assert copy.import_from(tmp_path / "all.zip") == 0
    assert sql(copy.path, EVERYTHING) == sql(gallery.path, EVERYTHING)


def test_an_export_enters_a_gallery_of_another_model(gallery, photos, other_model, tmp_path):
    gallery.export(tmp_path / "all.zip")
    with Gallery(tmp_path / "other.db", model=other_model) as other:
        other.enroll("Grace", photos["Grace"][0])
        assert other.import_from(tmp_path / "all.zip") == 2
        assert other.identify(photos["Eileen"][2], method="graph")[0].person == "Eileen"


def test_an_export_replaces_only_an_export(gallery, tmp_path, enrolled_bytes):
    notes = tmp_path / "notes.zip"
    notes.write_text("mine")
    for taken in (gallery.path, notes, tmp_path):
        with pytest.raises(GalleryError, match="left alone"):
            gallery.export(taken)
    assert (notes.read_text(), gallery.path.read_bytes()) == ("mine", enrolled_bytes)
    assert gallery.export(tmp_path / "all.zip") == gallery.export(tmp_path / "all.zip")


def last_face(**changes):
    def spoil(parts):
        *others, last = parts["faces.jsonl"].splitlines()
        return {"faces.jsonl": b"\n".join([*others, json.dumps(json.loads(last) | changes).encode()])}

    return spoil


def spoilt(gallery, folder, spoil, method=zipfile.ZIP_DEFLATED):
    gallery.export(folder / "good.zip")
    with (
        zipfile.ZipFile(folder / "good.zip") as good,
        zipfile.ZipFile(folder / "bad.zip", "w", method) as bad,
    ):
        parts = {name: good.read(name) for name in good.namelist()}
        for name, content in (parts | spoil(parts)).items():
            bad.writestr(name, content)
    return folder / "bad.zip"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda parts: {"export.json": b'{"format": "facegraph-export", "version": 99}'},
        lambda parts: {"export.json": b"[]"},
        lambda parts: {"library.jsonl": b'{"photo": 7}'},
        lambda parts: {"faces.jsonl": parts["faces.jsonl"] * 20},
        lambda parts: {"library.jsonl": b'{"forgotten": 1}\n' * 10**6},
    ],
)
def test_a_newer_export_or_one_with_a_damaged_list_adds_nothing(gallery, tmp_path, spoil):
    with Gallery(tmp_path / "new.db") as new, pytest.raises(GalleryError):
        new.import_from(spoilt(gallery, tmp_path, spoil))
    assert not new.path.exists()


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_DEFLATED])
def test_a_bomb_is_refused_without_being_unpacked(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", method) as bomb:
        bomb.writestr("export.json", bytes(2**23))
    with Gallery(tmp_path / "new.db") as new:
        for _ in range(2):  # The first loads modules.
            tracemalloc.start()
            with pytest.raises(GalleryError, match="damaged"):
                new.import_from(tmp_path / "bomb.zip")
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
    assert peak < 2**20


@pytest.mark.parametrize(
    "spoil",
    [
        lambda parts: {"faces.jsonl": parts["faces.jsonl"][:-20]},
        lambda parts: {"faces/3.png": parts["faces/3.png"][:5000]},
        lambda parts: {"faces/3.png": bytes(10**6)},
        last_face(portrait="../elsewhere.png"),
        last_face(person=""),
        last_face(person=7),
        last_face(digest=None),
        last_face(number=2**70),
        last_face(geometry={"box": [1, 2], "yaw": 0, "landmarks": None}),
        last_face(geometry={"box": [1, 2, 3, 4], "yaw": float("nan"), "landmarks": None}),
    ],
)
def test_all_that_is_sound_in_an_export_is_restored(gallery, tmp_path, spoil):
    with Gallery(tmp_path / "new.db") as new:
        with pytest.raises(DamagedFacesError, match=r"face 3|a line"):
            new.import_from(spoilt(gallery, tmp_path, spoil))
        assert new.people() == {"Grace": 2}


def flip(sql, path, face, column="portrait"):
    ((content,),) = sql(path, f"SELECT CAST({column} AS BLOB) FROM crops WHERE face = ?", face)
    middle = len(content) // 2
    flipped = content[:middle] + bytes([content[middle] ^ 0x80]) + content[middle + 1 :]
    kind = "BLOB" if column == "portrait" else "TEXT"
    sql(path, f"UPDATE crops SET {column} = CAST(? AS {kind}) WHERE face = ?", flipped, face)


@pytest.mark.parametrize("column", ["portrait", "geometry", "digest", "source"])
def test_a_damaged_crop_is_named_and_spoils_no_backup(gallery, tmp_path, sql, column):
    gallery.export(tmp_path / "backup.zip")
    flip(sql, gallery.path, 3, column)
    for name, expected in (("first", {"Grace": 2}), ("backup", {"Eileen": 1, "Grace": 2})):
        with pytest.raises(DamagedFacesError, match="face 3 of Eileen"):
            gallery.export(tmp_path / f"{name}.zip")
        with Gallery(tmp_path / f"{name}.db") as restored:
            restored.import_from(tmp_path / f"{name}.zip")
            assert restored.people() == expected
    assert gallery.remove_photo("Eileen", gallery.photos("Eileen")[0].id) == 1
    assert gallery.export(tmp_path / "backup.zip") == 2


def test_a_damaged_face_is_mended_by_its_photo_or_by_a_backup(library, photos, face_in, tmp_path, sql):
    library.enroll("Eileen", photos["Eileen"][0])
    library.name("Grace", face_in("grace-1"))
    library.export(tmp_path / "backup.zip")
    for mend in (
        lambda: library.import_from(tmp_path / "backup.zip"),
        lambda: (library.enroll("Eileen", photos["Eileen"][0]), list(library.scan(again=True))),
    ):
        for name in ("Eileen", "Grace"):
            flip(sql, library.path, library.photos(name)[0].id)
        mend()
        assert (library.export(tmp_path / "backup.zip"), library.people()) == (7, {"Eileen": 1, "Grace": 1})


def test_a_damaged_crop_does_not_hold_up_a_reindex(gallery, photos, other_model, sql):
    flip(sql, gallery.path, 3)
    with pytest.raises(DamagedFacesError, match="Eileen"):
        gallery.reindex(other_model)
    found = [gallery.identify(photos[name][2], method="graph")[0].person for name in ("Grace", "Eileen")]
    assert (gallery.model.name, found) == (str(other_model), ["Grace", None])


def test_another_gallerys_export_is_replaced_only_when_asked(gallery, library, tmp_path):
    gallery.export(backup := tmp_path / "backup.zip")
    content = backup.read_bytes()
    with pytest.raises(GalleryError, match="left alone"):
        library.export(backup)
    assert backup.read_bytes() == content
    assert library.export(backup, overwrite=True) == 6
