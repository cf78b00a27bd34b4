import csv
from pathlib import Path

import pytest


@pytest.fixture
def named(cli):
    """photos/ is scanned, and one face each of Eileen and Grace has a name."""
    assert cli("scan", "library.db", "photos").status == 0
    for group in cli("groups", "library.db", "--json").records:
        face = group["faces"][0]
        assert (
            cli("name", "library.db", Path(face["path"]).name.split("-")[0].title(), face["id"]).status == 0
        )
    return "library.db"


def test_scan_reports_each_file_and_ends_with_2_after_a_bad_one(cli):
    Path("photos/broken.jpg").write_bytes(b"\xff\xd8")
    ended = cli("scan", "library.db", "photos", "wall.png", "--json")
    outcomes = [(line["status"], line["faces"], bool(line["error"])) for line in ended.records]
    assert outcomes == [(None, 0, True), *[("added", 1, False)] * 4, ("added", 2, False), ("added", 0, False)]
    assert (ended.status, "1 unreadable" in ended.err) == (2, True)
    Path("photos").rename("elsewhere")
    ended = cli("scan", "library.db")
    assert (ended.status, "5 missing" in ended.out) == (0, True)


def test_a_mistyped_or_empty_folder_is_an_error_and_makes_no_gallery(cli):
    Path("empty").mkdir()
    assert [cli("scan", "library.db", folder).status for folder in ("typo", "empty")] == [2, 2]
    assert not Path("library.db").exists()


def test_groups_are_listed_named_and_hidden(cli):
    cli("scan", "library.db", "photos")
    first, second = cli("groups", "library.db", "--json").records
    assert {"id", "path", "box"} <= first["faces"][0].keys()
    assert str(first["faces"][2]["id"]) in cli("groups", "library.db", first["group"]).out
    assert "Named 3 faces Ada" in cli("name", "library.db", "Ada", first["group"]).out
    assert cli("hide", "library.db", second["group"], "--json").records == [{"faces": 3}]
    assert "no unnamed groups" in cli("groups", "library.db").err
    cli("hide", "library.db", second["group"], "--undo")
    assert second["group"] in cli("groups", "library.db").out
    assert cli("name", "library.db", "Ada", "g99").status == 2


def test_find_prints_writes_and_copies(cli, named):
    (together,) = cli("find", named, "Grace", "eileen", "--json").records
    faces = {face["person"]: face for face in together["faces"]}
    assert {name: face["state"] for name, face in faces.items()} == {
        "Grace": "recognised",
        "Eileen": "recognised",
    }
    cli("reject", named, "Grace", faces["Grace"]["id"])
    assert cli("find", named, "Grace", "Eileen", "--json").records == []

    for _ in range(2):
        ended = cli("find", named, "Grace", "Eileen", "--any", "--csv", "found.csv", "-o", "photos/found")
        assert (ended.status, len(list(Path("photos/found").glob("*.jpg")))) == (0, 5)
    assert len(list(csv.DictReader(Path("found.csv").read_text("utf-8-sig").splitlines()))) == 5
    assert {line["status"] for line in cli("scan", named, "--json").records} == {"unchanged"}
    assert cli("find", named, "Grace", "--csv", "grace.jpg").status == 2


def test_xmp_lists_what_it_would_write_and_then_writes_it(cli, named):
    assert "together-synthetic.jpg.xmp: " in cli("xmp", named, "--dry-run").out
    assert not list(Path("photos").glob("*.xmp"))
    assert [line["status"] for line in cli("xmp", named, "--json").records] == ["created"] * 5


def test_export_replaces_another_gallerys_backup_only_when_asked(cli, named, gallery):
    assert [cli("export", each, "backup.zip").status for each in (named, named, gallery)] == [0, 0, 2]
    assert cli("export", gallery, "backup.zip", "--overwrite").status == 0


def test_the_demo_finds_two_people_together(cli):
    (row,) = (line for line in cli("demo").out.splitlines() if line.startswith("Eileen Collins and Grace"))
    assert row.split()[5:] == ["together-synthetic.jpg"]
