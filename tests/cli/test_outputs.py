"""What commands write: never over someone else's file, and never at the cost of the batch."""

import csv
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facegraph.cli import terminal
from facegraph.cli.copies import Copies
from facegraph.cli.paths import is_model

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs a shell, signals and /dev/full")


def shell(arguments):
    """Run `facegraph ARGUMENTS` with the redirections in them."""
    command = f"set -o pipefail; '{sys.executable}' -m facegraph {arguments}"
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True)


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_a_table_replaces_only_an_earlier_table_unless_asked(cli, gallery):
    assert cli("export", gallery, "backup.zip").status == 0
    assert cli("identify", gallery, "grace.jpg", "--csv", "out.csv").status == 0
    Path("budget.csv").write_text("path,cost\n")
    Path("extended.csv").write_bytes(Path("out.csv").read_bytes().replace(b"\r\n", b",checked\r\n"))
    for other in ("backup.zip", "budget.csv", "extended.csv"):
        before = Path(other).read_bytes()
        refused = cli("identify", gallery, "grace.jpg", "--csv", other)
        assert (refused.status, refused.out, Path(other).read_bytes()) == (2, "", before)
        assert "--overwrite" in refused.err
    for arguments in (["out.csv"], ["budget.csv", "--overwrite"]):
        assert cli("identify", gallery, "eileen.jpg", "--csv", *arguments).status == 0
        assert [row["person"] for row in rows(arguments[0])] == ["Eileen Collins"]
    shutil.copy(gallery, "other.db")
    for never in ("other.db", "grace.jpg"):
        assert cli("identify", gallery, "grace.jpg", "--csv", never, "--overwrite").status == 2


def test_a_model_is_known_as_one_and_other_archives_are_not(builtin, tmp_path):
    builtin.save(tmp_path / "model.npz")
    np.savez(tmp_path / "data.npz", manifest=np.arange(3))
    assert is_model(tmp_path / "model.npz")
    assert is_model(Path(__file__).parents[1] / "fixtures/model-1.npz")
    assert not is_model(tmp_path / "data.npz")


@pytest.mark.parametrize("option", ["--csv", "--annotate"])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(cli, gallery, option):
    ended = cli("identify", gallery, "grace.jpg", option, "wall.png/out")
    assert (ended.status, ended.out) == (2, "")
    assert "wall.png is not a folder" in ended.err


@pytest.mark.parametrize("folder", ["photos/named", "photos"])
def test_annotated_copies_are_not_read_back_or_piled_up(cli, gallery, folder):
    first = cli("identify", gallery, "photos", "--annotate", folder, "--json")
    written = names(folder)
    second = cli("identify", gallery, "photos", "--annotate", folder, "--json")
    assert (second.status, second.records, names(folder)) == (0, first.records, written)


def test_copies_of_the_longest_names_get_numbers_and_a_second_run_adds_none(tmp_path):
    photos = [tmp_path / folder / ("é" * 125 + "x.png") for folder in "abc"]
    for shade, photo in enumerate(photos):
        photo.parent.mkdir()
        Image.new("L", (8, 8), shade).save(photo)
        os.utime(photo, (1e9, 1e9))
    for _ in range(2):
        copies = Copies(tmp_path / "out", "find")
        for photo in photos:
            copies.copy(photo)
            copies.draw(Image.open(photo), photo)
        assert (copies.failures, len(names(tmp_path / "out"))) == (0, 6)
    made = list((tmp_path / "out").glob("*.png"))
    assert sorted(path.read_bytes() for path in made) == sorted(photo.read_bytes() for photo in photos)
    assert {path.stat().st_mtime for path in made} == {1e9}


def test_a_copy_never_replaces_another_photo_s_and_one_failure_stops_nothing(tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.jpg").write_bytes(b"the user's")
    (tmp_path / "out/blocked").touch()
    for year in ("2019", "2020"):
        copies = Copies(tmp_path / "out", "identify")
        copies.copy(tmp_path / "gone.jpg")
        copies.draw(Image.new("L", (8, 8)), tmp_path / "b.jpg", "blocked")
        copies.draw(Image.new("L", (8, 8)), tmp_path / year / "a.jpg")
        assert copies.failures == capsys.readouterr().err.count("error:") == 2
    assert names(tmp_path / "out") == ["a-2.jpg", "a-3.jpg", "a.jpg", "blocked"]
    assert (tmp_path / "out/a.jpg").read_bytes() == b"the user's"


@linux_only
def test_the_table_is_whole_when_the_reader_leaves(gallery):
    ended = shell(f"identify {gallery} grace.jpg eileen.jpg turned.jpg --csv out.csv | true")
    assert (ended.returncode, ended.stderr.count("error"), len(rows("out.csv"))) == (2, 0, 3)


@linux_only
@pytest.mark.parametrize("arguments", ["--version", "--help", "models list"])
@pytest.mark.parametrize(("redirection", "cause"), [(">/dev/full", "No space"), (">&-", "closed")])
def test_a_failed_output_ends_with_2_and_its_cause(arguments, redirection, cause):
    ended = shell(f"{arguments} {redirection}")
    assert (ended.returncode, len(ended.stderr.splitlines())) == (2, 1)
    assert cause in ended.stderr


@linux_only
@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_lost_notes_change_neither_the_status_nor_the_results(cli, redirection):
    failed = shell(f"people missing.db {redirection}")
    assert (failed.returncode, failed.stdout) == (2, "")
    done = shell(f"models list --json --jobs 1 {redirection}")
    assert (done.returncode, done.stdout) == (0, cli("models", "list", "--json").out)


@linux_only
def test_a_damaged_photo_gets_one_line(cli):
    Path("bad.tif").write_bytes(b"MM\0*" + bytes(300))
    notes = shell("faces bad.tif").stderr.splitlines()
    assert [note.split(":")[0] for note in notes if "model" not in note] == ["error"]


@linux_only
def test_termination_removes_the_demo_s_faces(tmp_path):
    command = [sys.executable, "-m", "facegraph", "demo"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as demo:
        while not list(tmp_path.rglob("*.jpg")):
            assert demo.stdout.readline()
        demo.terminate()
        demo.stdout.read()
    assert (demo.returncode, list(tmp_path.rglob("*.[jd][pb]*"))) == (128 + signal.SIGTERM, [])


def test_columns_line_up_in_any_script(capsys):
    terminal.table(("person", "faces"), [("李小龙龙", 1), ("Zoë", 22)])
    assert capsys.readouterr().out.splitlines() == [
        "person     faces",
        "─" * 16,
        "李小龙龙   1",
        "Zoë        22",
    ]


def test_sorted_copies_inside_the_input_are_read_only_when_named(cli):
    first = cli("group", "photos", "-o", "photos/sorted", "--json")
    assert cli("group", "photos", "--json").records == first.records
    assert cli("enroll", "new.db", "photos/sorted").status == 0
    assert len(cli("faces", "photos/sorted", "--json").records) == 6
