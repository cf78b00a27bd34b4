"""`train`: build a model from a folder of people."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from facegraph.cli import options, terminal
from facegraph.cli.models import print_model
from facegraph.cli.paths import check_output, is_model
from facegraph.cli.remedies import message
from facegraph.cli.training_options import PANEL, GivenOptions, with_training_options
from facegraph.errors import FacegraphError


@with_training_options
def train(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="One sub-folder a person, or the London set.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    calibrate_on: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Other people, from whom to learn strangers' scores.", rich_help_panel=PANEL
        ),
    ] = None,
    strangers: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Many different people, one sub-folder a kind, within each of which the stated rate must hold.",
            rich_help_panel=PANEL,
        ),
    ] = None,
    credit: Annotated[
        str, typer.Option(help="Whose photos these are; kept in the model.", rich_help_panel=PANEL)
    ] = "",
    overwrite: options.Overwrite = False,
    cropped: options.Cropped = False,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
    as_json: options.Json = False,
    *,
    asked: GivenOptions,
) -> None:
    """Build a model from reference people, and print its cross-validated accuracy."""
    from facegraph.base.parallel import Workers
    from facegraph.recognition import training

    people = _people_in(folder)
    check_output(output, [asked.embedder_file], is_model, overwrite=overwrite)
    skipped: list[FacegraphError] = []
    try:
        with Workers(jobs, cluster) as workers, terminal.progress_bars() as progress:
            model = training.train(
                people,
                cropped=cropped,
                calibrate_on=calibrate_on and _people_in(calibrate_on),
                strangers=strangers and _people_in(strangers),
                credit=credit,
                workers=workers,
                progress=progress,
                skipped=skipped,
                **asked.options,
            )
    finally:  # They also explain a training that failed for want of photos.
        for error in skipped:
            terminal.note(f"skipped {message(error)}")
    model.save(output)
    print_model(model, as_json=as_json)
    terminal.note(f"wrote {output}; use it with --model {output}")


def _people_in(folder: Path) -> dict[str, list[Path]]:
    from facegraph.evaluation.datasets import DatasetError, by_person, load_london
    from facegraph.images.folders import find_people

    # London's folders are views, not people: its people are in the names of its files.
    if all(entry.name.startswith(("neutral_", "smiling_")) for entry in folder.glob("[!._]*/")):
        with suppress(DatasetError):
            london = by_person(load_london(folder))
            return {person: [photo.path for photo in photos] for person, photos in london.items()}
    return find_people(folder, on_skip=terminal.skipped)
