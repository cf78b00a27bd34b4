"""`scan` and `xmp`: between a gallery and the files of a photo library."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facegraph.base.wording import counted
from facegraph.cli import options, terminal
from facegraph.cli.models import announce
from facegraph.cli.people import note_if_behind
from facegraph.cli.remedies import message
from facegraph.cli.terminal import Status
from facegraph.errors import PhotoError

if TYPE_CHECKING:
    from facegraph.gallery import Gallery

_SKIPS_SHOWN = 10


def scan(
    gallery_path: options.GalleryPath,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH...]", readable=False, help="Folders or photos. Default: those scanned before."
        ),
    ] = None,
    prune: Annotated[
        bool,
        typer.Option("--prune", help="Erase the photos that are missing from these paths, with their names."),
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Also read the files that have not changed.")
    ] = False,
    model: options.ModelName = None,
    cropped: options.Cropped = False,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
    as_json: options.Json = False,
) -> Status:
    """Index photos where they lie; run it again to take in what changed."""
    from facegraph.base.parallel import Workers
    from facegraph.gallery import Gallery
    from facegraph.server.library_records import scan_record

    counts: Counter[str | None] = Counter()

    def skip(path: Path, why: str) -> None:
        counts["skipped"] += 1
        if counts["skipped"] <= _SKIPS_SHOWN:
            terminal.skipped(path, why)

    with (
        terminal.progress_bars() as progress,
        Gallery(gallery_path, model=model, progress=progress) as gallery,
        Workers(jobs, cluster) as workers,
    ):
        if model or not gallery_path.exists():
            announce(gallery.model)
        for file in gallery.scan(
            paths or None,
            cropped=cropped,
            prune=prune,
            again=again,
            workers=workers,
            progress=progress,
            on_skip=skip,
        ):
            counts[file.status] += 1
            if as_json:
                terminal.record(scan_record(file, message))
            if file.error:
                counts["errors"] += 1
                terminal.error(file.error)
        if counts.total() == counts["skipped"] and paths and not prune:
            raise PhotoError(f"no photos in {', '.join(map(str, paths))}")
        for text in _summary(gallery, gallery_path, counts, prune=prune):
            (terminal.note if as_json else terminal.line)(text)
    return Status.of_batch(counts["errors"])


def xmp(
    gallery_path: options.GalleryPath,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would change, and write nothing.")
    ] = False,
    as_json: options.Json = False,
) -> Status:
    """Write the confirmed and recognised names to sidecars, PHOTO.EXT.xmp. Photos are not changed."""
    from facegraph.gallery import Gallery
    from facegraph.server.library_records import sidecar_record

    counts: Counter[str | None] = Counter()
    with (
        terminal.progress_bars() as progress,
        Gallery(gallery_path, create=False, progress=progress) as gallery,
    ):
        for sidecar in gallery.write_xmp(dry_run=dry_run, progress=progress):
            counts[sidecar.status] += 1
            if as_json:
                terminal.record(sidecar_record(sidecar, message))
            elif dry_run and sidecar.status in ("created", "updated"):
                terminal.line(f"{sidecar.path}: {', '.join(sidecar.people) or 'no names'}")
            if sidecar.error:
                terminal.error(sidecar.error)
    note_if_behind(gallery)
    verbs = ("Would create", "update") if dry_run else ("Created", "updated")
    (terminal.note if as_json else terminal.line)(
        f"{verbs[0]} {counted(counts['created'], 'sidecar')} and {verbs[1]} {counts['updated']}; "
        f"{counts['unchanged']} unchanged, {counts[None]} left alone."
    )
    return Status.of_batch(counts[None])


def _summary(gallery: "Gallery", path: Path, counts: Counter[str | None], *, prune: bool) -> list[str]:
    words = {"missing": "pruned" if prune else "missing", None: "unreadable"}
    kinds = ("added", "changed", "moved", "unchanged", "missing", None, "skipped")
    files = ", ".join(f"{counts[kind]:,} {words.get(kind, kind)}" for kind in kinds if counts[kind])
    held = gallery.summary()
    lines = [
        f"Files: {files or 'none'}.",
        f"{path} holds {counted(held.photos, 'photo')} with {counted(held.faces, 'face')}: "
        f"{counted(held.people, 'named person', 'named people')}, {counted(held.groups, 'unnamed group')}.",
    ]
    if counts["missing"] and not prune:
        lines.append("Missing photos keep their faces and names. To erase them, scan with --prune.")
    return lines
