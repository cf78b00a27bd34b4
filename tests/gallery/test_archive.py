import json
import zipfile

import pytest

from facegraph.errors import GalleryError
from facegraph.gallery import Gallery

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


@pytest.mark.parametrize(
    "spoil",
    [
        lambda parts: {"export.json": b'{"format": "facegraph-export", "version": 2}'},
        lambda parts: {"export.json": b"[]"},
        lambda parts: {"faces.jsonl": parts["faces.jsonl"][:-20]},
        lambda parts: {"faces/3.png": parts["faces/3.png"][:5000]},
        lambda parts: {"faces/3.png": bytes(10**7)},
        last_face(portrait="../elsewhere.png"),
        last_face(person=""),
        last_face(person=7),
        last_face(digest=None),
        last_face(number=2**70),
        last_face(geometry={"box": [1, 2], "yaw": 0, "landmarks": None}),
        last_face(geometry={"box": [1, 2, 3, 4], "yaw": float("nan"), "landmarks": None}),
    ],
)
def test_a_damaged_or_newer_export_adds_nothing(gallery, tmp_path, spoil):
    gallery.export(tmp_path / "good.zip")
    with zipfile.ZipFile(tmp_path / "good.zip") as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        parts = {name: good.read(name) for name in good.namelist()}
        for name, content in (parts | spoil(parts)).items():
            bad.writestr(name, content)
    with Gallery(tmp_path / "new.db") as new, pytest.raises(GalleryError):
        new.import_from(tmp_path / "bad.zip")
    assert not new.path.exists()
