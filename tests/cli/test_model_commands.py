import shutil
from pathlib import Path

from PIL import Image


def test_train_on_london_as_published_then_use_the_model(cli, faces_dir):
    for view in ("neutral_front", "neutral_left_3quarter", "smiling_front"):
        Path("london", view).mkdir(parents=True)
        for photo in sorted((faces_dir / "london" / view).iterdir())[:11]:
            shutil.copy(photo, Path("london", view))
    sorted(Path("london/smiling_front").iterdir())[0].write_bytes(b"")
    trained = cli("train", "london", "-o", "mine.npz", "--credit", "DeBruine & Jones", "--seed", 3)
    assert trained.status == 0
    assert "cross-validated accuracy" in trained.out
    assert "the file is empty" in trained.err

    (shown,) = cli("models", "show", "mine.npz", "--json").records
    assert (shown["reference_people"], shown["credit"]) == (11, "DeBruine & Jones")
    assert cli("enroll", "people.db", "people", "--model", "mine.npz").status == 0
    assert "mine.npz" in cli("identify", "people.db", "grace.jpg").err
    assert "reindex" in cli("identify", "people.db", "grace.jpg", "--model", "builtin").err


def test_evaluate_a_folder_with_a_report(cli):
    for folder in Path("people").iterdir():
        for photo in Path("photos").glob(f"{folder.name.split()[0].lower()}-*"):
            shutil.copy(photo, folder)
    ended = cli("evaluate", "folder", "people", "--model", "builtin", "--report", "report.html")
    assert ended.status == 0
    assert "100" in ended.out
    assert "<html" in Path("report.html").read_text(encoding="utf-8")
    assert cli("evaluate", "folder", "people", "--model", "builtin", "--seed", 1).status == 2


def test_show_draws_the_graph(cli):
    assert cli("models", "show", "builtin", "-o", "graph.png").status == 0
    with Image.open("graph.png") as picture:
        assert picture.format == "PNG"


def test_pretrained_is_the_default_once_pulled(cli, gallery, weights_dir, monkeypatch):
    def ready():
        return {record["name"] for record in cli("models", "list", "--json").records if record["ready"]}

    monkeypatch.setenv("FACEGRAPH_HOME", str(Path("home").absolute()))
    assert ready() == {"builtin"}
    assert cli("models", "pull", "pretrained", "--from", weights_dir).status == 0
    assert ready() == {"builtin", "pretrained"}
    assert "model: pretrained" in cli("verify", "grace.jpg", "turned.jpg").err
    assert "model: builtin" in cli("identify", gallery, "turned.jpg").err

    assert cli("reindex", gallery, "--model", "pretrained").status == 0
    moved = cli("identify", gallery, "turned.jpg", "--json")
    assert "model: pretrained" in moved.err
    assert moved.records[0]["faces"][0]["person"] == "Grace Hopper"
