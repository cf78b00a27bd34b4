import base64
import gc
import io
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from pydantic import TypeAdapter

from facegraph.detection.face import Face
from facegraph.gallery import Gallery
from facegraph.server import library_schemas, schemas


def names_of(photos):
    return sorted(Path(photo["path"]).name for photo in photos)


def name_both(library):
    for name, group in zip(("Grace", "Eileen"), library.get("groups"), strict=True):
        assert library.send("POST", "name", name=name, id=group["group"]) == {
            "person": name,
            "faces": group["size"],
        }


def test_groups_are_named_and_people_found_alone_and_together(library):
    groups = library.get("groups")
    assert [group["size"] for group in groups] == [5, 3]
    window = library.client.get("/api/groups", params={"offset": 1, "limit": 1, "faces_each": 2})
    assert (window.json(), window.headers["X-Total-Count"]) == (
        [groups[1] | {"faces": groups[1]["faces"][:2]}],
        "2",
    )
    name_both(library)
    assert names_of(library.get("find", name="Eileen")) == ["eileen0.jpg", "eileen1.jpg", "together.jpg"]
    assert names_of(library.get("find", name=["Eileen", "Grace"])) == ["together.jpg"]
    assert len(library.get("find", name=["Eileen", "Grace"], any=True)) == len(library.get("find")) == 7
    newest = library.get("find")  # No photo has a date, and those without come last either way.
    for offset in (0, 5, 9):
        assert library.get("find", newest_first=True, offset=offset, limit=3) == newest[offset : offset + 3]
    assert library.client.get("/api/find?name=Nobody").status_code == 404

    answers = {
        library_schemas.Group: groups,
        library_schemas.Photo: library.get("find"),
        library_schemas.Face: library.get("faces", name="Grace"),
        library_schemas.Status: [library.get("status")],
        schemas.PersonInDetail: library.get("people", details=True),
    }
    for schema, answer in answers.items():
        assert TypeAdapter(list[schema]).validate_python(answer)


def test_every_change_can_be_undone(library):
    name_both(library)
    face = library.get("faces", name="Grace")[0]["id"]
    before = library.get("find")
    changes = [
        ("POST", "name", {"name": "Someone", "id": face}),
        ("POST", "reject", {"name": "Grace", "id": face}),
        ("POST", "hide", {"id": face}),
        ("POST", "merge", {"name": "Grace", "into": "Eileen"}),
        ("PATCH", "people", {"name": "Grace", "new_name": "Admiral"}),
    ]
    for method, path, query in changes:
        library.send(method, path, **query)
        assert library.get("find") != before
        assert library.get("status")["last_change"] == library.send("POST", "undo")["undone"] is not None
        assert library.get("find") == before
    library.send("POST", "hide", id=face)
    assert [hidden["id"] for hidden in library.get("faces", state="hidden")] == [face]
    assert library.send("POST", "unhide", id=face) == {"faces": 1}


def test_an_enrolled_face_is_erased_and_not_rejected(library, portraits):
    name_both(library)
    library.gallery.enroll("Grace", portraits["grace_hopper"])
    faces = {face["photo"] is None: face["id"] for face in library.get("faces", name="Grace")}
    enrolled, scanned = faces[True], faces[False]
    assert library.client.post("/api/reject", params={"name": "Grace", "id": enrolled}).status_code == 409
    assert (
        library.client.delete("/api/faces", params={"name": "Grace", "id": [enrolled, scanned]}).status_code
        == 404
    )
    assert library.send("DELETE", "faces", name="Grace", id=enrolled) == {"faces": 1}
    assert [face["photo"] is None for face in library.get("faces", name="Grace")] == [False] * 5


def test_a_scan_reads_only_the_folders_given_and_reports_bad_files(serve_here, scanned, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    shutil.copy(scanned / "photos" / "grace0.jpg", photos)
    (photos / "cut.jpg").write_bytes((photos / "grace0.jpg").read_bytes()[:200])
    served = serve_here(tmp_path / "new.db", photos)
    shutil.copy(scanned / "photos" / "eileen0.jpg", photos)
    scan = served.send("POST", "scan", wait=True)
    assert scan["files"] == {"added": 1, "unchanged": 1, "unreadable": 1}
    assert "cut.jpg" in scan["problems"][0]

    elsewhere = str(scanned / "photos" / "together.jpg")
    for key in ("path", "paths", "folder"):
        assert served.client.post("/api/scan", params={key: elsewhere}).status_code == 422
    for wanted in ("999", "-1", "1e99", "..%2F..", elsewhere):
        assert served.client.get(f"/api/photos/{wanted}/picture").status_code in (404, 422)
    assert names_of(served.get("find")) == ["eileen0.jpg", "grace0.jpg"]


def test_without_folders_there_is_no_scan_and_an_empty_gallery_lists_nothing(empty, scanned):
    assert [empty.get(path) for path in ("groups", "find", "faces", "people")] == [[]] * 4
    assert empty.client.post("/api/scan").status_code == 409
    assert not empty.gallery.path.exists()
    list(empty.gallery.scan([scanned / "photos" / "grace0.jpg"]))
    assert empty.client.post("/api/scan").status_code == 409


def test_requests_are_answered_during_a_scan_and_it_can_be_stopped(library, monkeypatch):
    scan, under_way = library.gallery.scan, threading.Event()

    def endless(*arguments, **options):
        while True:
            yield from scan(*arguments, **options)
            under_way.set()

    monkeypatch.setattr(library.gallery, "scan", endless)
    assert library.send("POST", "scan")["running"]
    assert under_way.wait(60)
    name_both(library)
    stopped = library.send("DELETE", "scan")
    assert (stopped["running"], stopped["stopped"]) == (False, True)


def sideways(picture, path, **options):
    """Stored on its side, with the EXIF orientation that sets it upright."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, **options)


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".tiff", ".png"])
def test_pictures_are_upright_and_boxes_fit_them(serve_here, heads, tmp_path, suffix):
    (photos := tmp_path / "photos").mkdir()
    upright = Image.new("RGB", (640, 320), "grey")
    upright.paste(heads["grace"], (380, 20))
    sideways(upright, path := photos / f"turned{suffix}")
    served = serve_here(tmp_path / "new.db", photos)
    (photo,) = served.get("find")
    sent = served.client.post("/api/faces?preview=160", files={"photo": path.read_bytes()}).json()
    schemas.FoundFaces.model_validate(sent)
    assert (
        (photo["width"], photo["height"])
        == (sent["preview"]["width"], sent["preview"]["height"])
        == (640, 320)
    )
    x, y, width, height = sent["faces"][0]["box"]
    assert (x + width / 2, y + height / 2) == pytest.approx((500, 140), abs=30)
    indexed = served.client.get(f"/api/photos/{photo['id']}/picture?size=160").content
    for jpeg in (indexed, base64.b64decode(sent["preview"]["jpeg"])):
        shown = Image.open(io.BytesIO(jpeg))
        assert not shown.getexif()
        assert np.abs(np.asarray(shown, float) - np.asarray(upright.resize((160, 80)))).mean() < 6

    Image.new("RGB", (50, 50)).save(path)
    assert "has changed" in served.client.get(f"/api/photos/{photo['id']}/picture").json()["error"]
    path.unlink()
    assert "is missing" in served.client.get(f"/api/photos/{photo['id']}/picture").json()["error"]


def test_sidecars_are_written_unless_it_is_a_dry_run(serve_here, scanned, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    shutil.copy(scanned / "photos" / "grace0.jpg", photos)
    served = serve_here(tmp_path / "new.db", photos)
    served.send("POST", "name", name="Grace", id=served.get("faces", state="unnamed")[0]["id"])
    planned = served.send("POST", "xmp", dry_run=True)
    assert not list(photos.glob("*.xmp"))
    assert served.send("POST", "xmp") == planned
    assert library_schemas.Sidecar.model_validate(planned[0]).people == ["Grace"]
    assert "Grace" in (photos / "grace0.jpg.xmp").read_text()


def test_faces_sends_embeddings_only_if_asked_and_nobody_is_no_error(empty, portraits):
    def faces(content, **query):
        return empty.client.post("/api/faces", params=query, files={"photo": content}).json()["faces"]

    grace, blank = portraits["grace_hopper"].read_bytes(), io.BytesIO()
    Image.new("RGB", (200, 200)).save(blank, "PNG")
    assert "embedding" not in faces(grace)[0]
    assert np.linalg.norm(faces(grace, embeddings=True)[0]["embedding"]) == pytest.approx(1, abs=1e-3)
    assert faces(blank.getvalue()) == []


def test_a_forgotten_person_is_not_brought_back_by_the_rest_of_their_upload(empty, portraits):
    def enrol(**query):
        files = {"photos": portraits["grace_hopper"].read_bytes()}
        return empty.client.post("/api/people", params={"name": "Grace", **query}, files=files).status_code

    assert enrol() == enrol(existing=True) == 200
    empty.send("DELETE", "people", name="Grace")
    assert enrol(existing=True) == 404
    assert empty.get("people") == []


@pytest.mark.parametrize("by_another_process", [False, True])
def test_no_crop_outlives_a_forget(empty, portraits, by_another_process):
    def crops_in_memory():
        gc.collect()
        return sum(
            isinstance(each, Face) and np.array_equal(each.portrait, crop) for each in gc.get_objects()
        )

    marked = np.array(Image.open(portraits["grace_hopper"]).convert("RGB")) // (2 + by_another_process) + 60
    empty.gallery.enroll("Grace", marked)
    empty.gallery.enroll("Eileen", portraits["eileen_collins"])
    face = empty.get("faces", name="Grace")[0]["id"]
    crop = np.asarray(Image.open(io.BytesIO(empty.client.get(f"/api/faces/{face}/picture").content)))
    probe = {"photo": portraits["grace_hopper"].read_bytes()}
    assert empty.client.post("/api/identify?method=dense", files=probe).is_success
    assert crops_in_memory()
    assert list(empty.get("faces/pictures", id=[face, 999])) == [str(face)]

    if by_another_process:
        forget = "import facegraph, sys; facegraph.Gallery(sys.argv[1]).forget('Grace')"
        subprocess.run([sys.executable, "-c", forget, empty.gallery.path], check=True)
    else:
        empty.send("DELETE", "people", name="Grace")
    deadline = time.monotonic() + 20  # With no further request.
    while crops_in_memory():
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert empty.client.get(f"/api/faces/{face}/picture").status_code == 404
    assert empty.get("faces/pictures", id=face) == {}


def test_the_advice_on_the_model_follows_a_pull(serve_here, pulled_home, portraits, tmp_path, monkeypatch):
    def model_and_advice(served):
        status = served.get("status")
        return status["model"], [command.split()[1] for command in status["upgrade"]]

    with Gallery(tmp_path / "old.db", model="builtin") as gallery:
        gallery.enroll("Grace", portraits["grace_hopper"])
    new, old = (serve_here(tmp_path / name, model=None) for name in ("new.db", "old.db"))
    assert [*map(model_and_advice, (new, old))] == [
        ("builtin", ["models"]),
        ("builtin", ["models", "reindex"]),
    ]
    monkeypatch.setenv("FACEGRAPH_HOME", str(pulled_home))
    assert [*map(model_and_advice, (new, old))] == [("pretrained", []), ("builtin", ["reindex"])]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_unicode_is_listed_and_shown(serve_here, scanned, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    path = shutil.copy(scanned / "photos" / "grace0.jpg", photos / "caf\udce9.jpg")
    served = serve_here(tmp_path / "new.db", photos)
    (photo,) = served.get("find")
    assert photo["path"] == str(path)
    assert served.client.get(f"/api/photos/{photo['id']}/picture").is_success
