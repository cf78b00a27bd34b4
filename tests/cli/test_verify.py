from pathlib import Path

import pytest
from PIL import Image

from facegraph.recognition.model import Model


def test_same_person_exits_with_0(cli):
    ended = cli("verify", "grace.jpg", "turned.jpg", "--json")
    (record,) = ended.records
    assert ended.status == 0
    assert (record["a"], record["b"], record["decision"], record["error"]) == (
        "grace.jpg",
        "turned.jpg",
        "same",
        None,
    )
    assert record["fmr"] <= 0.001
    assert "builtin" in ended.err


@pytest.mark.parametrize("method", ["auto", "graph", "dense"])
def test_two_people_exit_with_1(cli, method):
    ended = cli("verify", "grace.jpg", "eileen.jpg", "--method", method)
    assert ended.status == 1
    assert ended.out.startswith(("different", "inconclusive"))


def test_no_face_is_an_error_not_a_decision(cli):
    ended = cli("verify", "wall.png", "wall.png", "--json")
    (record,) = ended.records
    assert (ended.status, record["score"], record["decision"]) == (2, None, None)
    assert "wall.png" in record["error"]


def test_face_picks_from_the_group_photo(cli):
    endings = [cli("verify", "grace.jpg", "both.jpg", "--face", number) for number in (1, 2)]
    assert sorted(ending.status for ending in endings) == [0, 1]
    assert "both.jpg has 2 faces" in endings[0].err
    assert cli("verify", "both.jpg", "both.jpg", "--face-a", 1, "--face-b", 2).status == 1
    assert cli("verify", "grace.jpg", "both.jpg", "--face", 3).status == 2


def test_pairs_go_on_past_errors_and_describe_each_photo_once(cli, monkeypatch):
    single = cli("verify", "grace.jpg", "turned.jpg", "--json").records[0]
    looked_at = []
    analyse = Model.analyse
    monkeypatch.setattr(
        Model,
        "analyse",
        lambda self, photo, *how, **options: looked_at.append(photo) or analyse(self, photo, *how, **options),
    )
    rows = [
        ("../grace.jpg", other)
        for other in ("../turned.jpg", "gone.jpg", "", "../eileen.jpg", "../grace.jpg")
    ]
    Path("photos/pairs.csv").write_text("\n".join(map(",".join, [("a", "b"), *rows])))
    ended = cli("verify", "--pairs", "photos/pairs.csv", "--json")
    assert ended.status == 2
    assert [(record["a"], record["b"]) for record in ended.records] == rows
    assert [record["decision"] == "same" for record in ended.records] == [True, False, False, False, True]
    assert [record["score"] is None for record in ended.records] == [False, True, True, False, False]
    assert ended.records[0]["score"] == pytest.approx(single["score"], abs=1e-3)
    assert len(looked_at) == len(set(looked_at)) == 4


def test_pairs_exit_with_0_whatever_their_decisions(cli):
    Path("pairs.csv").write_text("a,b\ngrace.jpg,eileen.jpg\n")
    assert cli("verify", "--pairs", "pairs.csv").status == 0


def test_explain_writes_a_picture_and_agrees_with_verify(cli):
    ended = cli("explain", "grace.jpg", "eileen.jpg", "-o", "why.png", "--json")
    assert ended.status == 0
    assert ended.records[0]["score"] == pytest.approx(
        cli("verify", "grace.jpg", "eileen.jpg", "--json").records[0]["score"], abs=1e-3
    )
    with Image.open("why.png") as picture:
        assert picture.format == "PNG"
