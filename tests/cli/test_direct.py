import pytest

from facegraph.cli import process
from facegraph.cli.direct import plain_verify


@pytest.mark.parametrize(
    "words",
    [
        ["grace.jpg", "turned.jpg"],
        ["--json", "grace.jpg", "--model", "builtin", "eileen.jpg", "--cropped"],
        ["grace.jpg", "absent.jpg", "--json"],
        ["grace.jpg", "eileen.jpg", "--model", "absent"],
    ],
)
def test_the_short_cut_ends_as_typer_does(cli, monkeypatch, words):
    assert plain_verify(["verify", *words])
    direct = cli("verify", *words)
    monkeypatch.setattr(process, "plain_verify", lambda arguments: None)
    assert direct == cli("verify", *words)


@pytest.mark.parametrize(
    "line",
    ["", "faces a b", "verify a", "verify a b c", "verify a b --help", "verify a b --model", "verify - b"],
)
def test_anything_else_is_left_to_typer(line):
    assert plain_verify(line.split()) is None
