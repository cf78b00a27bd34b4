import csv
import shutil
import unicodedata
from pathlib import Path

import numpy as np

from facegraph.images import read_photo


def people(cli, gallery):
    return {record["person"]: record["faces"] for record in cli("people", gallery, "--json").records}


def test_enroll_goes_on_past_bad_photos_and_adds_nothing_twice(cli):
    Path("people/Grace Hopper/empty.JPG").touch()
    Path("people/Grace Hopper/notes.txt").write_text("born 1906")
    shutil.copy("wall.png", "people/Eileen Collins")
    first = cli("enroll", "people.db", "people", "--json")
    assert first.status == 2
    assert [record["added"] for record in first.records] == [True, False, False, True]
    assert all(name in first.err for name in ("empty.JPG", "notes.txt", "wall.png"))
    assert "Enrolled 0 photos" in cli("enroll", "people.db", "people").out
    assert people(cli, "people.db") == {"Eileen Collins": 1, "Grace Hopper": 1}


def test_enroll_asks_which_face_of_a_group_photo(cli):
    refused = cli("enroll", "people.db", "both.jpg", "--name", "One")
    assert refused.status == 2
    assert "--face" in refused.err
    assert cli("enroll", "people.db", "both.jpg", "--name", "One", "--face", 2).status == 0


def test_identify_prints_a_line_a_photo_in_order(cli, gallery):
    ended = cli("identify", gallery, "turned.jpg", "wall.png", "both.jpg", "--top", 1, "--json")
    turned, wall, both = ended.records
    assert ended.status == 0
    assert wall == {"path": "wall.png", "error": None, "faces": []}
    (face,) = turned["faces"]
    x, y, width, height = face["box"]
    assert x < 210 < x + width
    assert y < 210 < y + height
    assert face["person"] == "Grace Hopper"
    assert [set(candidate) for candidate in face["candidates"]] == [{"person", "score", "fmr"}]
    assert [face["person"] for face in sorted(both["faces"], key=lambda face: face["box"])] == [
        "Grace Hopper",
        "Eileen Collins",
    ]


def test_identify_one_person_into_a_table_and_annotated_copies(cli, gallery):
    shutil.copytree("photos", "again")
    name = "Eileen Collins"
    ended = cli(
        "identify",
        gallery,
        "photos",
        "again",
        "--person",
        name,
        "--csv",
        "out.csv",
        "--annotate",
        "named",
        "--json",
    )
    assert ended.status == 0
    assert [Path(record["path"]).name.split("-")[0] for record in ended.records] == [
        "eileen",
        "eileen",
        "together",
    ] * 2
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert sum(row["person"] == name for row in rows) == len(list(Path("named").iterdir())) == 6
    change = np.abs(read_photo("named/together-synthetic.jpg").astype(int) - read_photo("both.jpg")).max(
        axis=2
    )
    assert 0.005 < (change > 40).mean() < 0.1
    assert cli("identify", gallery, "photos", "--person", "Eilen").status == 2


def test_names_stay_text_and_accents_are_one_name(cli):
    name = "[red]Zoë :smile:[/]"
    cli("enroll", "people.db", "grace.jpg", "--name", unicodedata.normalize("NFD", name))
    cli("enroll", "people.db", "turned.jpg", "--name", name)
    assert people(cli, "people.db") == {name: 2}
    assert name in cli("people", "people.db").out
    Path("grace.jpg").rename("\x1b[2J.jpg")
    printed = cli("identify", "people.db", "\x1b[2J.jpg", "--person", unicodedata.normalize("NFD", name)).out
    assert printed.startswith("\\x1b[2J.jpg")
    assert name in printed


def test_rename_merge_remove_and_forget(cli, gallery):
    cli("enroll", gallery, "turned.jpg", "photos/grace-relit-synthetic.jpg", "--name", "G")
    assert cli("rename", gallery, "G", "Eileen Collins").status == 2
    assert cli("rename", gallery, "G", "Grace").status == 0
    assert cli("merge", gallery, "Grace Hopper", "Grace").status == 0
    assert people(cli, gallery) == {"Eileen Collins": 1, "Grace": 3}

    assert cli("remove", gallery, "Grace", "turned.jpg").status == 0
    assert (
        cli("remove", gallery, "Grace", cli("people", gallery, "Grace", "--json").records[0]["id"]).status
        == 0
    )
    assert people(cli, gallery)["Grace"] == 1
    assert Path("turned.jpg").exists()

    assert cli("forget", gallery, "Grace").status == 0
    assert cli("forget", gallery, "Grace").status == 2
    assert cli("identify", gallery, "grace.jpg", "--json").records[0]["faces"][0]["person"] is None


def test_export_import_and_reindex_keep_the_answers(cli, gallery):
    before = cli("identify", gallery, "both.jpg", "--json").records
    assert cli("export", gallery, "all.zip").status == 0
    assert cli("import", "copy.db", "all.zip", "--json").records == [{"faces": 2}]
    assert cli("reindex", "copy.db", "--model", "builtin").status == 0
    assert cli("identify", "copy.db", "both.jpg", "--json").records == before


def test_groups_once_renamed_can_be_enrolled(cli):
    for path in list(Path("photos").glob("*-turned-*")):
        shutil.copy(path.name.split("-")[0] + ".jpg", path)
    originals = {path: path.read_bytes() for path in Path("photos").iterdir()}
    ended = cli("group", "photos", "-o", "sorted", "--json")
    assert ended.status == 0
    assert [len(record["faces"]) for record in ended.records] == [1, 1, 1, 1, 2]
    assert {path: path.read_bytes() for path in Path("photos").iterdir()} == originals

    Path("sorted", ended.records[0]["faces"][0]["group"]).rename("sorted/Eileen")
    Path("sorted", ended.records[2]["faces"][0]["group"]).rename("sorted/Grace")
    assert cli("enroll", "sorted.db", "sorted").status == 0
    assert people(cli, "sorted.db") == {"Eileen": 3, "Grace": 3}
    assert cli("identify", "sorted.db", "grace.jpg", "--json").records[0]["faces"][0]["person"] == "Grace"


def test_enroll_warns_of_a_photo_that_looks_like_somebody_else(cli, gallery):
    ended = cli("enroll", gallery, "turned.jpg", "--name", "Ada")
    assert (ended.status, "turned.jpg, enrolled as Ada (id 3), looks like Grace Hopper" in ended.err) == (
        0,
        True,
    )
