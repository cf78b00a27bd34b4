"""An explanation as one PNG."""

import textwrap

from matplotlib.figure import Figure

from facegraph.base.pages import to_png
from facegraph.evidence.findings import Findings
from facegraph.evidence.panels import DECISION_COLOURS, GREY, INK, Panel, panels

# In inches, from the top left.
_WIDTH, _EDGE, _GUTTER, _FACE, _HEADER, _ROW = 12.0, 0.4, 0.25, 2.635, 1.45, 3.75


def poster(findings: Findings) -> bytes:
    places = _lay_out(panels(findings))
    height = places[-1][2] + _ROW
    figure = Figure((_WIDTH, height), dpi=110)

    def write(left: float, top: float, text: str, size: float, colour: str, weight: str = "normal") -> None:
        place = left / _WIDTH, 1 - top / height
        figure.text(*place, text, size=size, color=colour, weight=weight, va="top", parse_math=False)

    write(_EDGE, 0.35, findings.headline, 24, DECISION_COLOURS[findings.verification.decision], "bold")
    write(_EDGE, 0.85, textwrap.fill(findings.summary, 135), 11, INK)
    for panel, left, top in places:
        width, bottom = _FACE * panel.aspect, top + 0.32 + _FACE
        write(left, top, panel.title, 12.5, INK, "bold")
        write(left, bottom + 0.1, textwrap.fill(panel.caption, int(width * 14.3)), 9.5, GREY)
        panel.draw(
            figure.add_axes((left / _WIDTH, 1 - bottom / height, width / _WIDTH, _FACE / height)), findings
        )
    return to_png(figure, command="explain")


def _lay_out(shown: list[Panel]) -> list[tuple[Panel, float, float]]:
    """Each panel with its left and top, in reading order."""
    places, left, top = [], _EDGE, _HEADER
    for panel in shown:
        if left + _FACE * panel.aspect > _WIDTH:
            left, top = _EDGE, top + _ROW
        places.append((panel, left, top))
        left += _FACE * panel.aspect + _GUTTER
    return places
