"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from facegraph.base.options import Method
from facegraph.cli import terminal
from facegraph.cli.offer import offer_pretrained

Result = TypeVar("Result")


def _check_rate(rate: float) -> float:
    if not 0 < rate < 1:
        raise typer.BadParameter(f"{rate} is not a rate between 0 and 1, such as 0.001")
    return rate


# readable=False: an unreadable photo is one item's error, not a reason to refuse the whole batch.
Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", readable=False, help="Photos, or folders of them.")
]
GalleryPath = Annotated[Path, typer.Argument(metavar="GALLERY", help="The gallery file, such as people.db.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="An enrolled person.")]

ModelName = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME|PATH",
        help="builtin, pretrained or a model file. "
        "Default: the gallery's, else pretrained once pulled, else builtin.",
    ),
]
Cropped = Annotated[
    bool,
    typer.Option("--cropped", help="Each photo is one face already, so none fails for want of a detection."),
]
FaceNumber = Annotated[
    int | None,
    typer.Option("--face", min=1, metavar="N", help="Which face of a group photo: 1 is the largest."),
]
FaceInA = Annotated[int | None, typer.Option("--face-a", min=1, metavar="N", help="Which face of photo A.")]
FaceInB = Annotated[int | None, typer.Option("--face-b", min=1, metavar="N", help="Which face of photo B.")]
MethodName = Annotated[
    Method,
    typer.Option(
        "--method", help="graph: templates alone. dense: the dense matcher alone. auto: both, fused."
    ),
]
Rate = Annotated[
    float,
    typer.Option(
        "--fmr", metavar="RATE", callback=_check_rate, help="How often a stranger may pass as a match."
    ),
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, metavar="N", help="Threads. Default: one a core.")
]
ClusterAddress = Annotated[
    str | None,
    typer.Option(
        "--cluster", metavar="ADDRESS", help="Do the per-photo work on this Dask scheduler's workers."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace the output file even if this command did not write it.")
]

# By the name of its parameter: each common option's flag, and whether it takes a value.
# Not --face: `forget NAME --face 2` must be refused, rather than erase all of the person's faces.
_COMMON = {
    "model": ("--model", True),
    "cropped": ("--cropped", False),
    "method": ("--method", True),
    "fmr": ("--fmr", True),
    "jobs": ("--jobs", True),
    "as_json": ("--json", False),
}


def with_common_options(command: Callable[..., Result]) -> Callable[..., Result]:
    """Accept, with a note, the common options that `command` does not use, so that scripts can share them."""
    signature = inspect.signature(command)
    unused = {
        name: Annotated[str | None if takes_value else bool, typer.Option(flag, hidden=True)]
        for name, (flag, takes_value) in _COMMON.items()
        if name not in signature.parameters
    }

    falls_back = "model" in signature.parameters and signature.parameters["model"].annotation == ModelName

    @functools.wraps(command)
    def run(**given: Any) -> Result:
        for name in unused:
            if given.pop(name):
                terminal.note(f"{_COMMON[name][0]} has no effect on this command")
        if falls_back and given["model"] is None:
            offer_pretrained(given.get("gallery_path"), may_ask=not given.get("as_json"))
        return command(**given)

    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in unused.items()
    ]
    vars(run)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), *added])
    return run
