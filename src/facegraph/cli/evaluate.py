"""`evaluate`: measure a model, on a public protocol or on a folder of people."""

from pathlib import Path
from typing import Annotated

import typer

from facegraph.cli import options, terminal
from facegraph.cli.models import announced_model
from facegraph.cli.paths import check_output
from facegraph.cli.training_options import GivenOptions, with_training_options


@with_training_options
def evaluate(
    protocol: Annotated[
        str,
        typer.Argument(
            metavar="PROTOCOL",
            help="london, pointing04, yaleb, lfw, cfp-fp, or folder: any folder of people.",
        ),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The protocol's face set.")],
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
    cropped: options.Cropped = False,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    *,
    asked: GivenOptions,
) -> None:
    """Measure accuracy on a public protocol or on a folder of people."""
    from facegraph import evaluation
    from facegraph.base.parallel import Workers

    if report:
        check_output(report, [model, asked.embedder_file])
    with terminal.progress_bars() as progress:
        measured = evaluation.evaluate(
            protocol,
            folder,
            model=announced_model(model) if model else None,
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
    if report:
        measured.save_report(report)
        terminal.note(f"wrote {report}")
