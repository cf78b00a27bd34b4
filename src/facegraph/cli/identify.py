"""`identify`: who is in these photos?"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facegraph.base.options import DEFAULT_FMR, DEFAULT_TOP
from facegraph.base.tables import table_with, write_table
from facegraph.base.wording import counted, odds
from facegraph.cli import options, terminal
from facegraph.cli.copies import Copies
from facegraph.cli.models import announce
from facegraph.cli.paths import check_output, photos_in
from facegraph.cli.remedies import message, worded
from facegraph.cli.streams import nobody_reads
from facegraph.cli.terminal import Status
from facegraph.errors import FacegraphError

if TYPE_CHECKING:
    from facegraph.recognition.results import Match

_RELEASE_COLUMNS = (
    "path",
    "face",
    "x",
    "y",
    "width",
    "height",
    "person",
    "candidate",
    "score",
    "fmr",
    "error",
)
_CSV_COLUMNS = (*_RELEASE_COLUMNS, "suggestion")  # Last, so that scripts find the others where they were.


def identify(
    gallery_path: options.GalleryPath,
    paths: options.Paths,
    top: Annotated[
        int, typer.Option(min=1, metavar="K", help="Candidates to list for each face.")
    ] = DEFAULT_TOP,
    person: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only the photos that show this person. Given twice: both people."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Also write a table, one row a face.")
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Also write copies with named boxes.")
    ] = None,
    overwrite: options.Overwrite = False,
    model: options.ModelName = None,
    cropped: options.Cropped = False,
    face: options.FaceNumber = None,
    method: options.MethodName = "auto",
    fmr: options.Rate = DEFAULT_FMR,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
    as_json: options.Json = False,
) -> Status:
    """Name the faces in photos from a gallery. Strangers are "unknown"."""
    from facegraph.base.parallel import Workers
    from facegraph.gallery import Gallery
    from facegraph.store.names import normal_name

    wanted = list(dict.fromkeys(map(normal_name, person or [])))
    # Before the gallery is open: it may lie among the photos, and closing a file drops SQLite's locks on it.
    photos = photos_in(paths)
    copies = Copies(annotate, "identify") if annotate else None
    rows: list[Sequence[object]] = []
    shown = failures = 0
    with (
        terminal.progress_bars() as progress,
        Gallery(gallery_path, model=model, create=False, progress=progress) as gallery,
        Workers(jobs, cluster) as workers,
    ):
        for name in wanted:
            gallery.photos(name)  # Raises for a mistyped name, which would otherwise just match nothing.
        if csv:
            check_output(
                csv,
                [gallery_path, gallery.model.name, *photos],
                table_with(_CSV_COLUMNS, _RELEASE_COLUMNS),
                overwrite=overwrite,
            )
        announce(gallery.model)
        outcomes = gallery.identify_many(
            photos, top=top, cropped=cropped, face=face, method=method, fmr=fmr, workers=workers
        )
        for done, (photo, outcome) in enumerate(zip(photos, outcomes, strict=True), 1):
            progress("Identifying", done, len(photos))
            if isinstance(outcome, FacegraphError):
                failures += 1
            elif {match.person for match in outcome}.issuperset(wanted):
                shown += 1
                if copies and outcome:
                    _write_annotated(photo, outcome, copies)
            else:
                continue
            _print_matches(str(photo), outcome, first_number=face or 1, as_json=as_json)
            if csv:
                rows += _csv_rows(str(photo), outcome, first_number=face or 1)
            elif not copies and nobody_reads():
                return Status.ERROR
    if csv:
        write_table(csv, _CSV_COLUMNS, rows)
    if wanted:
        verb = "is" if len(wanted) == 1 else "are together"
        terminal.note(f"{' and '.join(wanted)} {verb} in {shown} of {counted(len(photos), 'photo')}.")
    return Status.of_batch(failures + (copies.failures if copies else 0))


def _print_matches(
    path: str, outcome: "list[Match] | FacegraphError", *, first_number: int = 1, as_json: bool
) -> None:
    from facegraph.server.records import identify_record

    if as_json:
        terminal.record(identify_record(path, worded(outcome)))
    if isinstance(outcome, FacegraphError):
        terminal.error(outcome)
    elif not as_json:
        terminal.line(path if outcome else f"{path}: no faces")
        for number, match in enumerate(outcome, first_number):
            terminal.line(f"  face {number} {terminal.place(match.box)}: {_verdict(match)}")
            width = max((len(candidate.person) for candidate in match.candidates), default=0)
            for candidate in match.candidates:
                rate = f"strangers score as high: {odds(candidate.fmr)}"
                terminal.line(f"      {candidate.person:{width}}  score {candidate.score:5.2f}  {rate}")


def _verdict(match: "Match") -> str:
    verdict = match.person or "unknown"
    if match.suggestion:
        verdict += f", perhaps {match.suggestion}"
    return f"{verdict} ({match.reason})" if match.reason else verdict


def _csv_rows(
    path: str, outcome: "list[Match] | FacegraphError", *, first_number: int
) -> Iterator[Sequence[object]]:
    if isinstance(outcome, FacegraphError) or not outcome:  # So that the table accounts for every photo.
        cells = {"path": path, "error": message(outcome) if isinstance(outcome, FacegraphError) else None}
        yield [cells.get(column) for column in _CSV_COLUMNS]
        return
    for number, match in enumerate(outcome, first_number):
        best = match.candidates[0] if match.candidates else None
        nearest = (best.person, round(best.score, 3), f"{best.fmr:.3g}") if best else (None, None, None)
        yield (path, number, *match.box, match.person, *nearest, None, match.suggestion)


def _write_annotated(photo: Path, matches: "list[Match]", copies: Copies) -> None:
    from facegraph.cli.pictures import with_named_boxes

    with copies.reporting_failure():
        copies.draw(with_named_boxes(photo, matches), photo)
