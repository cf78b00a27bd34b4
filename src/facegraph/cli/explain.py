"""`explain`: verify two photos, and draw why."""

from pathlib import Path
from typing import Annotated

import typer

from facegraph.base.options import DEFAULT_FMR
from facegraph.cli import options, terminal
from facegraph.cli.models import announced_model
from facegraph.cli.paths import check_output, made_by
from facegraph.cli.verify import face_choice, print_verification


def explain(
    a: Annotated[str, typer.Argument(metavar="A", help="A photo.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another photo.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT.png|.html", help="The file to write.")
    ],
    model: options.ModelName = None,
    cropped: options.Cropped = False,
    face: options.FaceNumber = None,
    face_a: options.FaceInA = None,
    face_b: options.FaceInB = None,
    method: options.MethodName = "auto",
    fmr: options.Rate = DEFAULT_FMR,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Verify two photos, and draw the evidence for the answer."""
    check_output(output, [a, b, model], made_by("explain"), overwrite=overwrite)

    from facegraph import evidence

    explanation = evidence.explain(
        a,
        b,
        model=announced_model(model),
        cropped=cropped,
        face=face_choice(face, face_a, face_b),
        method=method,
        fmr=fmr,
    )
    explanation.save(output)
    print_verification(a, b, explanation.verification, as_json=as_json)
    terminal.note(f"wrote {output}")
