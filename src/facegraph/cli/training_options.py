"""The options that say how a model is trained, which `train` and `evaluate` share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import typer

from facegraph.base.options import DetectorName
from facegraph.errors import FacegraphError

PANEL = "Training"

_option = functools.partial(typer.Option, rich_help_panel=PANEL)


class GivenOptions(NamedTuple):
    """Only the options that were given, so that `evaluate` can refuse them beside --model."""

    options: dict[str, Any]
    embedder_file: str | None


def with_training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the options of `_asked`. It gets what that makes of them as its parameter `asked`."""
    shared = inspect.signature(_asked).parameters
    signature = inspect.signature(command)

    @functools.wraps(command)
    def run(**given: Any) -> None:
        asked = _asked(**{name: given.pop(name) for name in shared})
        command(asked=asked, **given)

    own = [parameter for name, parameter in signature.parameters.items() if name != "asked"]
    vars(run)["__signature__"] = signature.replace(parameters=[*own, *shared.values()])
    return run


def _asked(
    *,
    recipe: Annotated[
        str | None, _option(metavar="R", help="default, or a paper as printed: rfg2014, him2009.")
    ] = None,
    detector: Annotated[
        DetectorName | None, _option(help="Default: scout, or yunet with --embedder.")
    ] = None,
    embedder: Annotated[
        str | None,
        _option(
            metavar="sface|dlib|FILE.onnx",
            help="Fuse a face network. A file takes faces aligned by five points, as ArcFace does.",
        ),
    ] = None,
    embedder_mean: Annotated[float | None, _option(help="FILE.onnx gets (pixel - mean) / scale.")] = None,
    embedder_scale: Annotated[
        float | None, _option(help="Both are 127.5 by default, unless the file scales its own input.")
    ] = None,
    embedder_bgr: Annotated[bool, _option("--embedder-bgr", help="FILE.onnx takes BGR, not RGB.")] = False,
    experts: Annotated[
        str | None, _option(metavar="LIST", help="Those to keep, of graph,network,dense. Default: all.")
    ] = None,
    features: Annotated[str | None, _option(metavar="NAME", help="For rfg2014: lbp, lgbp or fplbp.")] = None,
    select: Annotated[
        str | None, _option(metavar="N|auto", help="Keep only the most diverse people.")
    ] = None,
    hashing: Annotated[
        bool,
        _option(
            "--hashing", help="For rfg2014: DCT hashing. US patent 8,429,216 appears to cover it until 2028."
        ),
    ] = False,
    reach: Annotated[
        str | None, _option(metavar="row|face", help="For rfg2014: where a region may find its match.")
    ] = None,
    weigh_regions: Annotated[bool | None, _option(help="For rfg2014: learn region weights.")] = None,
    weigh_nodes: Annotated[bool | None, _option(help="For rfg2014: use the centralities.")] = None,
    one_level: Annotated[bool, _option("--one-level", help="For him2009: no hierarchy.")] = False,
    hard: Annotated[bool, _option("--hard", help="For him2009: hard continuity, not quadratic.")] = False,
    structure: Annotated[bool | None, _option(help="For him2009: add the structure distance.")] = None,
    seed: Annotated[
        int | None, _option(min=0, help="The same seed gives the same model. Default: 0.")
    ] = None,
) -> GivenOptions:
    from facegraph.networks.embedder import named_embedder, onnx_embedder

    if select not in (None, "auto") and not str(select).isdecimal():
        raise FacegraphError(f"--select takes a number of people or auto, not {select!r}")
    is_file = embedder not in (None, "sface", "dlib")
    if not is_file and (embedder_mean is not None or embedder_scale is not None or embedder_bgr):
        raise FacegraphError("--embedder-mean, --embedder-scale and --embedder-bgr need --embedder FILE.onnx")
    network = None
    if embedder in ("sface", "dlib"):
        network = named_embedder(embedder)
    elif embedder is not None:
        network = onnx_embedder(embedder, mean=embedder_mean, scale=embedder_scale, bgr=embedder_bgr)
    options = {
        "recipe": recipe,
        "detector": detector,
        "embedder": network,
        "features": features,
        "select": int(select) if select and select.isdecimal() else select,
        "hashing": hashing or None,
        "experts": experts and tuple(name.strip() for name in experts.split(",")),
        "reach": reach,
        "weigh_regions": weigh_regions,
        "weigh_nodes": weigh_nodes,
        "one_level": one_level or None,
        "hard": hard or None,
        "structure": structure,
        "seed": seed,
    }
    return GivenOptions({name: value for name, value in options.items() if value is not None}, embedder)
