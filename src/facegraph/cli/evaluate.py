"""`evaluate`: measure a model, on a public protocol or on a user's own photos."""

from pathlib import Path
from typing import Annotated

import typer

from facegraph.base.tables import table_with
from facegraph.cli import options, terminal
from facegraph.cli.models import announced_model
from facegraph.cli.paths import check_output, made_by
from facegraph.cli.training_options import GivenOptions, with_training_options
from facegraph.errors import FacegraphError


@with_training_options
def evaluate(
    protocol: Annotated[
        str,
        typer.Argument(
            metavar="PROTOCOL",
            help="london, pointing04, yaleb, lfw, cfp-fp, fairness or open-set. "
            "For your own photos: folder (one sub-folder a person) or pairs (a CSV file: a,b,same).",
        ),
    ],
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The protocol's face set, or the table of pairs.")
    ],
    probes: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For folder: enrol all of DIR, and identify these people."),
    ] = None,
    scores: Annotated[
        Path | None, typer.Option("--csv", metavar="OUT.csv", help="Also write every pair's score.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Also write curves and the worst errors.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME|PATH", help="Default: train one on the protocol's reference people."),
    ] = None,
    reference: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The reference people. Default: london or cfp, beside DIR."),
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the faces found, for the next run.")
    ] = None,
    method: options.MethodName = "auto",
    dense_alone: Annotated[
        bool, typer.Option("--dense-alone", help="Also report the dense matcher by itself. Slow.")
    ] = False,
    alone: Annotated[
        bool, typer.Option("--alone", help="Measure --embedder by itself, with no training.")
    ] = False,
    overwrite: options.Overwrite = False,
    cropped: options.Cropped = False,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    *,
    asked: GivenOptions,
) -> None:
    """Measure accuracy on a public protocol or on your own photos."""
    from facegraph import evaluation
    from facegraph.base.parallel import Workers
    from facegraph.evaluation.results import SCORE_COLUMNS

    inputs = [folder, model, asked.embedder_file]
    if report:
        if report.suffix.lower() not in (".html", ".htm"):
            raise FacegraphError(f"{report}: a report's name must end in .html")
        check_output(report, inputs, made_by("evaluate"), overwrite=overwrite)
    if scores:
        if report and scores.resolve() == report.resolve():
            raise FacegraphError("--csv and --report name the same file")
        check_output(scores, inputs, table_with(SCORE_COLUMNS), overwrite=overwrite)
    with terminal.progress_bars() as progress:
        measured = evaluation.evaluate(
            protocol,
            folder,
            model=announced_model(model) if model else None,
            probes=probes,
            alone=alone,
            method=method,
            dense_alone=dense_alone,
            reference=reference,
            cropped=cropped,
            cache=cache,
            workers=Workers(jobs),
            progress=progress,
            **asked.options,
        )
    for note in measured.notes:
        terminal.note(note)
    if as_json:
        terminal.record(measured.to_json())
    else:
        terminal.line(measured.title)
        terminal.table(measured.header, measured.rows())
    if scores:
        measured.save_scores(scores)
        terminal.note(f"wrote {scores}")
    if report:
        measured.save_report(report)
        terminal.note(f"wrote {report}")
