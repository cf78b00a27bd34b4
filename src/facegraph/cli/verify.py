"""`verify`: are these two photos of one person?"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facegraph.base.options import DEFAULT_FMR
from facegraph.base.tables import read_pairs
from facegraph.base.wording import odds
from facegraph.cli import options, streams, terminal
from facegraph.cli.models import announced_model
from facegraph.cli.remedies import worded
from facegraph.cli.terminal import Status
from facegraph.errors import FacegraphError

if TYPE_CHECKING:
    from facegraph.recognition.results import Verification


def verify(
    a: Annotated[str | None, typer.Argument(metavar="A", help="A photo.")] = None,
    b: Annotated[str | None, typer.Argument(metavar="B", help="Another photo.")] = None,
    pairs: Annotated[
        Path | None,
        typer.Option(
            metavar="PAIRS.csv", help="Verify each row's columns a and b: paths relative to this file."
        ),
    ] = None,
    model: options.ModelName = None,
    cropped: options.Cropped = False,
    face: options.FaceNumber = None,
    face_a: options.FaceInA = None,
    face_b: options.FaceInB = None,
    method: options.MethodName = "auto",
    fmr: options.Rate = DEFAULT_FMR,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
    as_json: options.Json = False,
) -> Status:
    """Say whether two photos show the same person."""
    if (pairs is None and b is None) or (pairs is not None and a is not None):
        raise FacegraphError("give two photos, or --pairs PAIRS.csv")
    rows = [row[:3] for row in read_pairs(pairs)] if pairs else [(str(a), str(b), None)]
    if not rows:
        raise FacegraphError(f"{pairs} has a header but no pairs")
    folder = pairs.parent if pairs else Path()

    from facegraph.base.parallel import Workers
    from facegraph.recognition.pairs import verify_pairs

    loaded = announced_model(model)
    failures = 0
    with Workers(jobs, cluster) as workers, terminal.progress_bars() as progress:
        outcomes = verify_pairs(
            [(folder / first, folder / second) for first, second, problem in rows if not problem],
            model=loaded,
            cropped=cropped,
            face=face_choice(face, face_a, face_b),
            method=method,
            fmr=fmr,
            workers=workers,
            progress=progress,
        )
        with closing(outcomes):
            for first, second, problem in rows:
                outcome = problem or next(outcomes)
                failures += isinstance(outcome, FacegraphError)
                print_verification(first, second, outcome, as_json=as_json)
                if streams.nobody_reads():
                    break
    if pairs or isinstance(outcome, FacegraphError):
        return Status.of_batch(failures)
    return Status.DONE if outcome.decision == "same" else Status.NOT_SAME


def print_verification(a: str, b: str, outcome: "Verification | FacegraphError", *, as_json: bool) -> None:
    from facegraph.server.records import verify_record

    if as_json:
        terminal.record(verify_record(a, b, worded(outcome)))
    if isinstance(outcome, FacegraphError):
        terminal.error(outcome)
        return
    if not as_json:
        rate = f"strangers score as high: {odds(outcome.fmr)}"
        terminal.line(f"{outcome.decision}: {a} and {b} (score {outcome.score:.2f}; {rate})")
        if outcome.reason:
            terminal.line(f"  {outcome.reason}")
    for photo, count, box in ((a, outcome.faces_a, outcome.box_a), (b, outcome.faces_b, outcome.box_b)):
        if count > 1:
            terminal.note(
                f"{photo} has {count} faces: compared the one {terminal.place(box)}; --face N picks another"
            )


def face_choice(
    face: int | None, in_a: int | None, in_b: int | None
) -> int | tuple[int | None, int | None] | None:
    if face and (in_a or in_b):
        raise FacegraphError("give --face, or --face-a and --face-b, not both")
    return (in_a, in_b) if in_a or in_b else face
