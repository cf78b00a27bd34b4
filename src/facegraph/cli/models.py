"""`models list`, `pull` and `show`; and saying which model a command uses."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facegraph.base.options import DEFAULT_FMR
from facegraph.cli import options, terminal
from facegraph.cli.paths import check_output, made_by
from facegraph.errors import ModelError

if TYPE_CHECKING:
    from facegraph.recognition.model import Model


def list_(as_json: options.Json = False) -> None:
    """List the named models, and whether each is ready to use."""
    from facegraph.recognition.catalog import list_models

    terminal.listing(("name", "ready", "description"), map(asdict, list_models()), as_json=as_json)


def pull(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="pretrained; or dlib, a network to train with.")
    ],
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Take the files from here, not from the network."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Download a model's weights from their makers, and check them. FACEGRAPH_HOME says where they go."""
    from facegraph.networks import weights

    with terminal.progress_bars() as progress:
        folder = weights.pull(name, source, progress)
    advice = " It is now the default; move a builtin gallery to it with `facegraph reindex`."
    text = f"Pulled {name} into {folder}.{advice if name == 'pretrained' else ''}"
    terminal.result(text, {"name": name, "folder": str(folder)}, as_json=as_json)


def show(
    name: Annotated[str, typer.Argument(metavar="MODEL", help="builtin, pretrained or a model file.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="GRAPH.png", help="Draw the reference graph and its centralities."
        ),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Describe a model, and draw its reference graph."""
    from facegraph.recognition.catalog import load_model

    if output:
        check_output(output, [name], made_by("models show"), overwrite=overwrite)
    model = load_model(name)
    print_model(model, as_json=as_json)
    if output:
        from facegraph.reference.drawing import draw_graph

        if model.experts.graph is None:
            raise ModelError(f"The model {model.name} has no reference graph to draw.")
        draw_graph(model.experts.graph.edges, model.labels, output)
        terminal.note(f"wrote {output}")


def print_model(model: "Model", *, as_json: bool) -> None:
    facts = {
        "recipe": model.recipe,
        "detector": model.detector,
        "experts": ", ".join(model.experts.names),
        "network": model.experts.network is not None,
        "reference_people": len(model.labels),
        "credit": model.credit,
    }
    if as_json:
        terminal.record({**facts, "identity": model.identity, "validation": model.validation})
        return
    for name, value in facts.items():
        if value != "":
            terminal.line(f"{name.replace('_', ' ')}: {value}")
    if figures := model.validation:
        terminal.line(
            f"cross-validated accuracy: rank-1 {figures['rank1']:.1%} "
            f"among {figures['gallery_size']} held-out people; "
            f"{figures['true_match_rate']:.1%} of true pairs accepted at a false-match rate of {DEFAULT_FMR}"
        )


def announced_model(name: str | None) -> "Model":
    from facegraph.recognition.catalog import load_model

    model = load_model(name)
    announce(model)
    return model


def announce(model: "Model") -> None:
    terminal.note(f"model: {model.name}")
