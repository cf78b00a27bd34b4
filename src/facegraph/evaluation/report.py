"""An evaluation as one HTML file that needs nothing else."""

from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from facegraph.base.files import StrPath, private_file
from facegraph.base.pages import html_image, html_page
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.evaluation import metrics
from facegraph.evaluation.results import Evaluation
from facegraph.evaluation.trials import FUSED

_ERRORS_SHOWN = 6
_FAILURES_SHOWN = 50
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .8rem; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, td:first-child { text-align: left }
section { display: flex; flex-wrap: wrap; gap: 1rem; margin: 1rem 0; overflow-x: auto }
figure { margin: 0; width: 22rem; overflow-wrap: anywhere }
section > img { width: 22rem }
"""


def save_report(evaluation: Evaluation, path: StrPath) -> None:
    """Write the report, for its owner alone."""
    # The suffix also keeps the report from replacing a photo or a list of pairs.
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise FacegraphError(f"{path}: a report's name must end in .html")
    has_true_pairs = evaluation.trials.same.any()
    charts = {"ROC": _draw_roc} if has_true_pairs else {}
    charts["By condition"] = _draw_conditions
    if evaluation.searches:
        charts["CMC"] = _draw_cmc
    header = _each("th", evaluation.header)
    rows = "".join(f"<tr>{_each('td', row)}</tr>" for row in evaluation.rows())
    parts = [
        _each("p", evaluation.notes),
        f"<section><table><tr>{header}</tr>{rows}</table></section>",
        f"<section>{''.join(_chart(title, draw, evaluation) for title, draw in charts.items())}</section>",
        f"<h2>One person, lowest scores</h2><section>{_worst_pairs(evaluation, same=True)}</section>"
        if has_true_pairs
        else "",
        f"<h2>Two people, highest scores</h2><section>{_worst_pairs(evaluation, same=False)}</section>",
        f"<h2>Photos that gave no face: {len(evaluation.failures)}</h2>",
        f"<ul>{_each('li', evaluation.failures[:_FAILURES_SHOWN])}</ul>",
    ]
    with private_file(path) as file:
        file.write(
            html_page(evaluation.title, _STYLE, "\n".join(parts), command="evaluate").encode(errors="replace")
        )


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _worst_pairs(evaluation: Evaluation, *, same: bool) -> str:
    trials, scores = evaluation.trials, evaluation.trials.scores[FUSED]
    scored = np.flatnonzero((trials.same == same) & ~np.isnan(scores))
    figures = []
    for pair in scored[np.argsort(scores[scored] if same else -scores[scored])][:_ERRORS_SHOWN]:
        positions = trials.first[pair], trials.second[pair]
        faces = [face for position in positions if isinstance(face := evaluation.faces[position], Face)]
        photos = [evaluation.photos[position] for position in positions]
        caption = f"Score {scores[pair]:.1f}: " + " and ".join(f"{p.person} ({p.path.name})" for p in photos)
        picture = html_image(np.hstack([face.portrait for face in faces]), "The two faces")
        figures.append(f"<figure>{picture}{_each('figcaption', [caption])}</figure>")
    return "".join(figures)


def _chart(title: str, draw: Callable[[Axes, Evaluation], None], evaluation: Evaluation) -> str:
    figure = Figure(figsize=(4, 3.4), dpi=150, layout="constrained")
    axes = figure.add_subplot(title=title, ylim=(0, 1.02), axisbelow=True)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    draw(axes, evaluation)
    axes.legend(loc="lower right", fontsize="small")
    return html_image(figure, title)


def _draw_roc(axes: Axes, evaluation: Evaluation) -> None:
    for name, scores in evaluation.trials.scores.items():
        axes.step(*metrics.roc(scores, evaluation.trials.same), where="post", label=name)
    axes.set(xscale="log", xlim=(1e-4, 1), xlabel="false-match rate", ylabel="true-match rate")


def _draw_cmc(axes: Axes, evaluation: Evaluation) -> None:
    for condition, shares in evaluation.cmc().items():
        axes.plot(np.arange(1, len(shares) + 1), shares, marker=".", label=condition)
    axes.set(xlabel="rank", ylabel="probes identified")


def _draw_conditions(axes: Axes, evaluation: Evaluation) -> None:
    metric = evaluation.figures[0].metric
    figures = [figure for figure in evaluation.figures if figure.metric == metric]
    scorers = list(figures[0].estimates)
    width = 0.8 / len(scorers)
    for place, name in enumerate(scorers):
        values, errors = np.array([figure.estimates[name] for figure in figures]).T
        centres = np.arange(len(figures)) + (place + 0.5) * width - 0.4
        axes.bar(centres, values, width, yerr=np.nan_to_num(errors), label=name)
    axes.set_xticks(
        range(len(figures)),
        [figure.condition or "all" for figure in figures],
        rotation=30,
        ha="right",
        size="small",
    )
    axes.set(ylabel=metric)
    if figures[0].interval:
        axes.autoscale(axis="y")
