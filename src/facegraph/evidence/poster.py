"""An explanation as one PNG."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facegraph.base.pages import to_png
from facegraph.base.wording import shortened
from facegraph.evidence import panels
from facegraph.evidence.findings import Findings
from facegraph.evidence.panels import ALIKE, DECISION_COLOURS, GREY, INK

# In inches, from the top left.
_WIDTH, _HEIGHT, _EDGE, _GUTTER, _FACE = 12.0, 8.3, 0.4, 0.25, 2.635
_LONGEST_LABEL = 14


def poster(findings: Findings) -> bytes:
    figure = Figure((_WIDTH, _HEIGHT), dpi=110)
    colour = DECISION_COLOURS[findings.verification.decision]
    _write(figure, _EDGE, 0.35, findings.headline, size=24, colour=colour, bold=True)
    _write(figure, _EDGE, 0.85, textwrap.fill(findings.summary, 135), size=11, colour=INK)

    left = _EDGE
    for panel in (panels.MATCHES, panels.WARP, panels.AGREEMENT):
        panel.draw(
            _section(figure, panel.title, panel.caption, left, 1.45, _FACE * panel.aspect, _FACE), findings
        )
        left += _FACE * panel.aspect + _GUTTER
    width, scores = _FACE * panels.MATCHES.aspect, panels.SCORES
    scores.draw(
        _section(figure, scores.title, scores.caption, _EDGE, 5.35, width, width / scores.aspect), findings
    )
    left, width = _EDGE + width + _GUTTER, 2 * _FACE + _GUTTER
    _draw_nearest(
        _section(figure, panels.NEAREST_TITLE, panels.NEAREST_CAPTION, left, 5.35, width, 2), findings
    )
    return to_png(figure, command="explain")


def _section(
    figure: Figure, title: str, caption: str, left: float, top: float, width: float, height: float
) -> Axes:
    """Axes of a given size, with a title above and a caption below."""
    _write(figure, left, top, title, size=12.5, colour=INK, bold=True)
    bottom = top + 0.32 + height
    _write(figure, left, bottom + 0.1, textwrap.fill(caption, int(width * 14.5)), size=9.5, colour=GREY)
    return figure.add_axes((left / _WIDTH, 1 - bottom / _HEIGHT, width / _WIDTH, height / _HEIGHT))


def _write(
    figure: Figure, left: float, top: float, text: str, *, size: float, colour: str, bold: bool = False
) -> None:
    weight = "bold" if bold else "normal"
    figure.text(left / _WIDTH, 1 - top / _HEIGHT, text, size=size, color=colour, weight=weight, va="top")


def _draw_nearest(axes: Axes, findings: Findings) -> None:
    shared = panels.shared_labels(findings)
    for left, name, nearest in zip((0, 1.1), "AB", findings.nearest, strict=True):
        axes.text(left, -1, f"Most like {name}", color=INK, va="center")
        best = max(nearest[0][1], 1e-9)
        for row, (label, similarity) in enumerate(nearest):
            colour = ALIKE if label in shared else GREY
            axes.barh(row, max(similarity / best, 0.02), 0.78, left, color=colour, alpha=0.3)
            short = shortened(label, _LONGEST_LABEL)
            axes.text(left + 0.03, row, short, color=INK, va="center", parse_math=False)
            axes.text(left + 0.97, row, f"{similarity:.2f}", color=GREY, va="center", ha="right")
    axes.set(xlim=(0, 2.1), ylim=(4.6, -1.6))
    axes.set_axis_off()
