"""`train` and `evaluate`: build a model from a folder of people, and measure one."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facegraph.cli import options, terminal
from facegraph.cli.models import announced_model, print_model
from facegraph.cli.paths import check_output
from facegraph.errors import FacegraphError
from facegraph.options import DetectorName

if TYPE_CHECKING:
    from facegraph.networks.embedder import Embedder

_PANEL = "Training"
Recipe = Annotated[
    str | None, typer.Option(metavar="R", help="default, or rfg2014: the 2014 paper.", rich_help_panel=_PANEL)
]
Detector = Annotated[
    DetectorName | None,
    typer.Option(help="Default: viola-jones, or yunet with --embedder.", rich_help_panel=_PANEL),
]
EmbedderName = Annotated[
    str | None,
    typer.Option(
        metavar="dlib|FILE.onnx",
        help="Fuse a face network. A file takes 112 x 112 faces aligned by five points, as ArcFace does.",
        rich_help_panel=_PANEL,
    ),
]
EmbedderMean = Annotated[
    float, typer.Option(help="FILE.onnx gets (pixel - mean) / scale.", rich_help_panel=_PANEL)
]
EmbedderScale = Annotated[
    float, typer.Option(help="For SFace, give mean 0 and scale 1.", rich_help_panel=_PANEL)
]
EmbedderBgr = Annotated[
    bool, typer.Option("--embedder-bgr", help="FILE.onnx takes BGR, not RGB.", rich_help_panel=_PANEL)
]
Features = Annotated[
    str | None, typer.Option(metavar="NAME", help="For rfg2014: lbp, lgbp or fplbp.", rich_help_panel=_PANEL)
]
Select = Annotated[
    str | None,
    typer.Option(metavar="N|auto", help="Keep only the most diverse people.", rich_help_panel=_PANEL),
]
Hashing = Annotated[
    bool,
    typer.Option(
        "--hashing",
        help="For rfg2014: DCT hashing. US patent 8,429,216 appears to cover it until 2028.",
        rich_help_panel=_PANEL,
    ),
]
Seed = Annotated[
    int | None,
    typer.Option(min=0, help="The same seed gives the same model. Default: 0.", rich_help_panel=_PANEL),
]

_ARCFACE_LEVEL = 127.5


def train(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="One sub-folder a person, or the London set.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    recipe: Recipe = None,
    detector: Detector = None,
    embedder: EmbedderName = None,
    embedder_mean: EmbedderMean = _ARCFACE_LEVEL,
    embedder_scale: EmbedderScale = _ARCFACE_LEVEL,
    embedder_bgr: EmbedderBgr = False,
    features: Features = None,
    select: Select = None,
    hashing: Hashing = False,
    seed: Seed = None,
    calibrate_on: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Other people, from whom to learn strangers' scores.", rich_help_panel=_PANEL
        ),
    ] = None,
    credit: Annotated[
        str, typer.Option(help="Whose photos these are; kept in the model.", rich_help_panel=_PANEL)
    ] = "",
    cropped: options.Cropped = False,
    jobs: options.Jobs = None,
    cluster: options.ClusterAddress = None,
    as_json: options.Json = False,
) -> None:
    """Build a model from reference people, and print its cross-validated accuracy."""
    from facegraph.parallel import Workers
    from facegraph.recognition import training

    people = _people_in(folder)
    check_output(output, [embedder])
    asked = _asked(
        recipe,
        detector,
        _embedder(embedder, embedder_mean, embedder_scale, embedder_bgr),
        features,
        select,
        hashing,
        seed,
    )
    skipped: list[FacegraphError] = []
    try:
        with Workers(jobs, cluster) as workers, terminal.progress_bars() as progress:
            model = training.train(
                people,
                cropped=cropped,
                calibrate_on=calibrate_on and _people_in(calibrate_on),
                credit=credit,
                workers=workers,
                progress=progress,
                skipped=skipped,
                **asked,
            )
    finally:  # They also explain a training that failed for want of photos.
        for error in skipped:
            terminal.note(f"skipped {error}")
    model.save(output)
    print_model(model, as_json=as_json)
    terminal.note(f"wrote {output}; use it with --model {output}")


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
    recipe: Recipe = None,
    detector: Detector = None,
    embedder: EmbedderName = None,
    embedder_mean: EmbedderMean = _ARCFACE_LEVEL,
    embedder_scale: EmbedderScale = _ARCFACE_LEVEL,
    embedder_bgr: EmbedderBgr = False,
    features: Features = None,
    select: Select = None,
    hashing: Hashing = False,
    seed: Seed = None,
    cropped: options.Cropped = False,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Measure accuracy on a public protocol or on a folder of people."""
    from facegraph import evaluation
    from facegraph.parallel import Workers

    if report:
        check_output(report, [model, embedder])
    asked = _asked(
        recipe,
        detector,
        _embedder(embedder, embedder_mean, embedder_scale, embedder_bgr),
        features,
        select,
        hashing,
        seed,
    )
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
            **asked,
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


def _people_in(folder: Path) -> dict[str, list[Path]]:
    from facegraph.evaluation.datasets import DatasetError, by_person, load_london
    from facegraph.folders import find_people

    # London's folders are views, not people: its people are in the names of its files.
    if all(entry.name.startswith(("neutral_", "smiling_")) for entry in folder.glob("[!._]*/")):
        with suppress(DatasetError):
            london = by_person(load_london(folder))
            return {person: [photo.path for photo in photos] for person, photos in london.items()}
    return find_people(folder, on_skip=terminal.skipped)


def _asked(
    recipe: str | None,
    detector: str | None,
    embedder: "Embedder | None",
    features: str | None,
    select: str | None,
    hashing: bool,
    seed: int | None,
) -> dict[str, Any]:
    """Only the training options that were given, so that `evaluate` can refuse them beside --model."""
    if select not in (None, "auto") and not str(select).isdecimal():
        raise FacegraphError(f"--select takes a number of people or auto, not {select!r}")
    given = {
        "recipe": recipe,
        "detector": detector,
        "embedder": embedder,
        "features": features,
        "select": int(select) if select and select.isdecimal() else select,
        "hashing": hashing or None,
        "seed": seed,
    }
    return {name: value for name, value in given.items() if value is not None}


def _embedder(name: str | None, mean: float, scale: float, bgr: bool) -> "Embedder | None":
    if name is None:
        return None
    from facegraph.networks.embedder import dlib_embedder, onnx_embedder

    return dlib_embedder() if name == "dlib" else onnx_embedder(name, mean=mean, scale=scale, bgr=bgr)
