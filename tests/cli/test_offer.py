"""The offer to download `pretrained`, which only a person at a terminal gets."""

import io
import sys

import pytest

from facegraph.cli import offer
from facegraph.networks import weights


@pytest.fixture
def pulls(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEGRAPH_HOME", str(tmp_path / "home"))
    pulled = []
    monkeypatch.setattr(weights, "pull", lambda name, **_: pulled.append(name))
    return pulled


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("answer", "expected"), [("y", ["pretrained"]), ("n", []), ("", [])])
def test_a_person_is_asked_once(pulls, monkeypatch, answer, expected):
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, Terminal(f"{answer}\ny\n" if name == "stdin" else ""))
    for _ in range(2):
        offer.offer_pretrained(None, may_ask=True)
    assert (pulls, sys.stderr.getvalue().count("Download it now")) == (expected, 1)


def test_a_script_is_never_asked(pulls, cli):
    ended = cli("faces", "grace.jpg")
    assert (ended.status, "Download" in ended.err, pulls) == (0, False, [])
    assert not weights.home().exists()


@pytest.mark.parametrize("command", ["faces", "verify"])
def test_an_earlier_pull_is_told_why_it_gets_builtin(pulls, cli, command):
    weights.home().mkdir()
    for weight in weights.PULLS["dlib"]:
        (weights.home() / weight.name).touch()
    assert "has a new network" in cli(command, "grace.jpg", "turned.jpg").err
