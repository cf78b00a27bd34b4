"""Offering the stronger model, once, to a person who is about to get the weaker one."""

import sys
from pathlib import Path

import typer

from facegraph.cli import terminal


def offer_pretrained(gallery: Path | None, *, may_ask: bool) -> None:
    """Call it when no model was named. A script is never asked, and nothing is fetched without a yes."""
    from facegraph.networks import weights

    if weights.is_pulled("pretrained") or (gallery and gallery.is_file() and gallery.stat().st_size):
        return
    offered = weights.home() / "offered"
    streams = (sys.stdin, sys.stdout, sys.stderr)
    if may_ask and all(stream and stream.isatty() for stream in streams) and _mark(offered):
        megabytes = sum(weight.size for weight in weights.PULLS["pretrained"]) / 1e6
        terminal.note("The model pretrained is far more accurate on everyday photos than builtin.")
        if typer.confirm(f"Download it now from huggingface.co ({megabytes:.0f} MB)?", err=True):
            with terminal.progress_bars() as progress:
                weights.pull("pretrained", progress=progress)
        else:
            terminal.note("You will not be asked again. To get it later: facegraph models pull pretrained")
    elif weights.is_pulled("dlib"):  # As an earlier `models pull pretrained` left it.
        terminal.note(
            "pretrained has a new network, so builtin is used. Run: facegraph models pull pretrained"
        )


def _mark(offered: Path) -> bool:
    """Whether this is the first offer. One that cannot be remembered is not made."""
    try:
        offered.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        offered.touch(exist_ok=False)
    except OSError:
        return False
    return True
