import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "facegraph", *arguments]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in ended.stderr.splitlines()}


def test_help_imports_nothing_numeric():
    assert imported_by("--help") & {"typer", "numpy", "cv2", "PIL", "scipy", "numba", "onnxruntime"} == {
        "typer"
    }


def test_verify_imports_only_what_it_needs(samples):
    heavy = {"scipy", "sklearn", "faiss", "matplotlib", "onnx", "numba", "dask", "rich"}
    assert (
        imported_by("verify", samples / "grace.jpg", samples / "grace.jpg", "--method", "graph") & heavy
        == set()
    )


def test_common_options_without_effect_get_a_note(cli):
    ended = cli("enroll", "people.db", "people", "--method", "graph", "--jobs", 1)
    assert ended.status == 0
    assert ended.err.count("has no effect") == 1
    assert cli("people", "people.db", "--cropped", "--model", "builtin").status == 0
    assert cli("forget", "people.db", "Grace Hopper", "--face", 2).status == 2


def test_version(cli):
    assert cli("--version").out == f"facegraph {version('facegraph')}\n"


@pytest.mark.parametrize("bug", [ZeroDivisionError, EOFError, MemoryError])
def test_a_bug_exits_with_2_never_with_1(cli, monkeypatch, bug):
    def fail(*_, **__):
        raise bug

    monkeypatch.setattr("facegraph.recognition.pairs.verify_pairs", fail)
    ended = cli("verify", "grace.jpg", "eileen.jpg")
    assert ended.status == 2
    assert bug.__name__ in ended.err


def test_a_closed_pipe_exits_quietly_with_2():
    command = [sys.executable, "-m", "facegraph", "models", "list", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("verify grace.jpg", "two photos"),
        ("verify grace.jpg eileen.jpg --fmr 0", "between 0 and 1"),
        ("verify grace.jpg eileen.jpg --fmr nan", "between 0 and 1"),
        ("verify grace.jpg eileen.jpg --face 0", "--face"),
        ("verify grace.jpg eileen.jpg --model nope", "nope"),
        ("verify grace.jpg eileen.jpg --model pretrained", "models pull"),
        ("verify --pairs missing.csv", "missing.csv"),
        ("enroll new.db grace.jpg", "--name"),
        ("enroll new.db photos", "--name"),
        ("identify new.db grace.jpg", "new.db"),
        ("people new.db", "new.db"),
        ("train people -o model.npz", "10"),
        ("train people -o model.npz --select some", "--select"),
        ("evaluate nothing people", "protocol"),
        ("models pull pretrained --from photos", "photos"),
    ],
)
def test_mistakes_name_their_cause_and_leave_nothing(cli, arguments, cause):
    before = set(Path().iterdir())
    ended = cli(*arguments.split())
    assert ended.status == 2
    assert cause in ended.err
    assert "Traceback" not in ended.err
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    "arguments",
    [
        "explain grace.png eileen.jpg -o grace.png",
        "explain grace.png eileen.jpg -o link.png",
        "identify people.db grace.png --csv grace.png",
        "identify people.db grace.png --csv people.db",
        "identify people.db --csv eileen.jpg grace.png",
        "export people.db people.db",
        "train people -o people.db",
        "group photos -o photos",
        "demo -o people",
    ],
)
def test_no_output_overwrites_an_input(cli, gallery, arguments):
    Path("grace.jpg").rename("grace.png")
    Path("link.png").symlink_to("grace.png")

    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = contents()
    ended = cli(*arguments.split())
    assert ended.status == 2
    assert "name a" in ended.err
    assert contents() == before


def test_demo_names_every_sample_and_says_that_they_are_synthetic(cli):
    before = set(Path().iterdir())
    ended = cli("demo")
    assert ended.status == 0
    assert "synthetic" in ended.out
    assert "4 named rightly, 0 wrongly" in ended.out
    assert "0 named rightly, 0 wrongly, 2 not named" in ended.out
    assert set(Path().iterdir()) == before


def test_demo_on_a_folder_of_people(cli):
    for folder in Path("people").iterdir():
        Path("photos", f"{folder.name.split()[0].lower()}-relit-synthetic.jpg").rename(folder / "relit.jpg")
    assert "2 named rightly, 0 wrongly" in cli("demo", "people").out
