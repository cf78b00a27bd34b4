"""A picture of a reference face graph and its centralities."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facegraph.base.arrays import Floats
from facegraph.base.files import StrPath, private_file
from facegraph.base.marks import mark
from facegraph.base.wording import shortened
from facegraph.errors import FacegraphError
from facegraph.reference.graph import centralities

_FORMATS = ("png", "svg", "pdf")
_LINKS_A_NODE = 3
_NAMED_NODES = 12
_LABEL_LENGTH = 22


def draw_graph(edges: Floats, labels: Sequence[str], path: StrPath) -> None:
    """Save the graph as .png, .svg or .pdf, beside the nodes that lead in each centrality.

    Similar people lie close together. The graph is complete, so only each node's strongest edges are drawn.
    """
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in _FORMATS:
        raise FacegraphError(
            f"Cannot draw a graph as {Path(path).name!r}: end the name in .png, .svg or .pdf."
        )
    if len(labels) != len(edges):
        raise ValueError(f"{len(edges)} nodes need as many labels, not {len(labels)}")
    measures = vars(centralities(edges))
    leaders = {name: np.argsort(-values, kind="stable")[:_NAMED_NODES] for name, values in measures.items()}
    names = [shortened(label, _LABEL_LENGTH) for label in labels]
    weights = edges * (1 - np.eye(len(edges)))
    places = _layout(weights)

    figure = Figure(figsize=(13, 8.5), layout="constrained")
    panels = figure.subplot_mosaic([["graph", name] for name in measures], width_ratios=[3, 1])
    graph = panels["graph"]
    strongest = np.argsort(-weights)[:, : min(_LINKS_A_NODE, len(edges) - 1)]
    links = [places[[node, other]] for node, others in enumerate(strongest) for other in others]
    graph.add_collection(LineCollection(links, colors="0.8", linewidths=0.7, zorder=0))
    sizes = 30 + 400 * measures["betweenness"] / (measures["betweenness"].max() or 1)
    nodes = graph.scatter(places[:, 0], places[:, 1], s=sizes, c=measures["weakness"], edgecolors="white")
    for node in np.unique(list(leaders.values())):
        graph.annotate(
            names[node], tuple(places[node]), (6, 6), textcoords="offset points", size=8, parse_math=False
        )
    graph.set_title(f"{len(edges)} reference people and their strongest edges; size shows betweenness")
    graph.set_axis_off()
    figure.colorbar(
        nodes, location="bottom", shrink=0.5, aspect=40, label="weakness: higher is more distinctive"
    )
    for name, values in measures.items():
        rows = -np.arange(len(leaders[name]))
        panels[name].barh(rows, values[leaders[name]], color="#31688e")
        panels[name].set_yticks(rows, [names[node] for node in leaders[name]], size=8, parse_math=False)
        panels[name].ticklabel_format(axis="x", scilimits=(-2, 2))
        panels[name].set_title(f"Highest {name}")
    maker_key = "Software" if file_format == "png" else "Creator"
    with private_file(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure.savefig(file, format=file_format, dpi=110, metadata={maker_key: mark("models show")})


def _layout(weights: Floats) -> Floats:
    """(N, 2) places, by classical scaling of the shortest paths along each node's strongest edges."""
    from scipy.sparse.csgraph import shortest_path

    # Ranks, not weights: the few people who resemble nobody would push all others into one spot.
    ranks = np.argsort(np.argsort(-weights - np.eye(len(weights)) * 2, kind="stable"))
    squares = shortest_path(np.sqrt(ranks), directed=False) ** 2
    centring = np.eye(len(weights)) - 1 / len(weights)
    spreads, axes = np.linalg.eigh(-centring @ squares @ centring)
    return np.asarray(axes[:, -2:] * np.sqrt(np.abs(spreads[-2:])))
