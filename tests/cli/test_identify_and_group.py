import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from facegraph.gallery import Gallery
from facegraph.images import read_photo


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_two_people_mean_the_photos_of_both(cli, gallery):
    ended = cli(
        "identify", gallery, "photos", "--person", "Grace Hopper", "--person", "Eileen Collins", "--json"
    )
    assert [Path(record["path"]).name for record in ended.records] == ["together-synthetic.jpg"]


def test_a_photo_of_nobody_is_an_ordinary_result(cli, gallery):
    identified = cli("identify", gallery, "wall.png", "--csv", "out.csv", "--annotate", "named")
    assert (identified.status, identified.out) == (0, "wall.png: no faces\n")
    assert [{column: cell for column, cell in row.items() if cell} for row in rows("out.csv")] == [
        {"path": "wall.png"}
    ]
    assert not Path("named").exists()
    grouped = cli("group", "wall.png", "-o", "sorted", "--json")
    assert (grouped.status, grouped.records) == (0, [{"path": "wall.png", "error": None, "faces": []}])


def test_a_suggestion_is_shown_everywhere_and_never_as_a_name(cli, gallery, monkeypatch):
    identify_many = Gallery.identify_many

    def unsure(*arguments, **options):
        for matches in identify_many(*arguments, **options):
            yield [replace(match, person=None, suggestion=match.person) for match in matches]

    monkeypatch.setattr(Gallery, "identify_many", unsure)
    printed = cli("identify", gallery, "turned.jpg", "--csv", "out.csv", "--annotate", "named").out
    assert "unknown, perhaps Grace Hopper" in printed
    (in_json,) = cli("identify", gallery, "turned.jpg", "--json").records[0]["faces"]
    for face in (in_json, *rows("out.csv")):
        assert (face["person"] or None, face["suggestion"]) == (None, "Grace Hopper")
    amber = np.abs(read_photo("named/turned.jpg").astype(int) - (0xA3, 0x5C, 0)).max(axis=2) < 12
    assert amber.sum() > 500
    assert cli("identify", gallery, "turned.jpg", "--person", "Grace Hopper").out == ""


def test_a_table_of_the_first_release_is_replaced(cli, gallery):
    header = "path,face,x,y,width,height,person,candidate,score,fmr,error\r\n"
    Path("out.csv").write_bytes(header.encode("utf-8-sig"))
    assert cli("identify", gallery, "grace.jpg", "--csv", "out.csv").status == 0


def test_small_groups_are_listed_but_not_named_or_copied(cli):
    shutil.copy("grace.jpg", "again.jpg")
    ended = cli("group", "grace.jpg", "again.jpg", "both.jpg", "--min-size", 2, "-o", "sorted", "--json")
    faces = [face for record in ended.records for face in record["faces"]]
    assert (
        sorted((face["group"] or face["reason"]) for face in faces)
        == ["its group is too small"] + ["person-1"] * 3
    )
    assert sorted(path.as_posix() for path in Path("sorted").rglob("*.jpg")) == [
        f"sorted/person-1/{name}.jpg" for name in ("again", "both", "grace")
    ]
