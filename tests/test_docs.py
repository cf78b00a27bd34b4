"""The examples in README.md and docs/ run, page by page, in a folder of sample photos.

A block after `<!-- not run: why -->` is only parsed. So is the rest of a block, from the first command
that needs data, weights or a network.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

import facegraph
from facegraph.cli import main
from facegraph.cli.app import build_app
from facegraph.cli.samples import write_samples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?P<not_run><!-- not run.*-->\n+)?```(?P<language>\w*)\n(?P<code>(?s:.*?))```")
COMMAND = re.compile(r"^(?:\$ )?(?:\w+=\S+ )*(?:uv run )?facegraph (.*)", re.MULTILINE)
NEEDS_MORE = re.compile(r"FACES|--cluster|\b(serve|pull|pretrained|train|evaluate)\b")


@pytest.fixture(scope="module")
def sample_folder(tmp_path_factory):
    folder, samples = tmp_path_factory.mktemp("examples"), tmp_path_factory.mktemp("samples")
    write_samples(samples)
    shutil.copytree(samples / "photos", folder / "photos")
    shutil.copytree(samples / "people/Eileen Collins", folder / "people/Ada")
    shutil.copytree(samples / "people/Grace Hopper", folder / "people/Grace")
    copies = {
        "people/Ada/portrait.jpg": ["front.jpg", "ada1.jpg"],
        "photos/eileen-turned-synthetic.jpg": ["profile.jpg", "ada2.jpg"],
        "people/Grace/portrait.jpg": ["stranger.jpg"],
        "photos/together-synthetic.jpg": ["party.jpg"],
    }
    for source, names in copies.items():
        for name in names:
            shutil.copy(folder / source, folder / name)
    (folder / "pairs.csv").write_text("a,b\nfront.jpg,profile.jpg\nfront.jpg,stranger.jpg\n")
    with facegraph.Gallery(folder / "people.db", model="builtin") as gallery:
        for name in ("Ada", "Grace"):
            gallery.enroll(name, folder / "people" / name / "portrait.jpg")
    return folder


def commands_in(code):
    for line in COMMAND.findall(code.replace("\\\n", " ")):
        yield shlex.split(re.split(r" [|>&]", line)[0], comments=True)


def parse(arguments):
    command = typer.main.get_command(build_app())
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("facegraph", arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, sample_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(sample_folder, tmp_path / "examples"))
    names = {"__name__": "example"}
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        if block["language"] == "python":
            code = compile(block["code"], f"an example in {page.name}", "exec")
            if not block["not_run"]:
                exec(code, names)
        elif block["language"] in ("sh", "bash", "console"):
            only_parse = block["not_run"]
            for arguments in commands_in(block["code"]):
                only_parse = only_parse or NEEDS_MORE.search(shlex.join(arguments))
                if only_parse:
                    parse(arguments)
                    continue
                with pytest.raises(SystemExit) as ending:
                    main(arguments)
                assert ending.value.code in ((0, 1) if arguments[0] == "verify" else (0,)), arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_and_option_is_in_the_reference():
    def words(group):
        for name, command in group.commands.items():
            yield rf"`(models )?{name}\b"
            for each in command.params:
                yield from (rf"{flag}(?![\w-])" for flag in each.opts if flag.startswith("--"))
            if hasattr(command, "commands"):
                yield from words(command)

    reference = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    assert {
        word for word in words(typer.main.get_command(build_app())) if not re.search(word, reference)
    } == set()
