import json
import shutil
from dataclasses import dataclass

import pytest
from PIL import Image

from facegraph.cli import main
from facegraph.cli.samples import write_samples


@dataclass
class Ending:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    copies = {
        "grace.jpg": "people/Grace Hopper/portrait.jpg",
        "eileen.jpg": "people/Eileen Collins/portrait.jpg",
        "turned.jpg": "photos/grace-turned-synthetic.jpg",
        "both.jpg": "photos/together-synthetic.jpg",
    }
    for name, source in copies.items():
        shutil.copy(folder / source, folder / name)
    Image.new("RGB", (200, 200), "gray").save(folder / "wall.png")
    return folder


@pytest.fixture
def cli(samples, tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in a fresh copy of the samples."""
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "work"))

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return Ending(ending.value.code, out, err)

    return run


@pytest.fixture
def gallery(cli):
    assert cli("enroll", "people.db", "people").status == 0
    return "people.db"
