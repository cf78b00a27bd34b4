"""An explanation in sections, and as one HTML file that loads nothing else."""

from html import escape
from typing import NamedTuple

from matplotlib.figure import Figure

from facegraph.base.pages import html_page, png_as_text, to_png
from facegraph.evidence.findings import Findings
from facegraph.evidence.panels import DECISION_COLOURS, GREY, INK, panels

_STYLE = """
body {{ font: 16px/1.5 system-ui, sans-serif; color: {ink}; max-width: 72rem; margin: 2rem auto }}
h1, body > p, main {{ margin: 0 1rem 1rem }}
h1 {{ color: {colour}; margin-bottom: 0 }}
h2 {{ font-size: 1.1rem; margin: 0 0 .4rem }}
main {{ display: grid; gap: 1.5rem 1rem; grid-template-columns: repeat(4, 1fr) }}
@media (max-width: 50rem) {{ main {{ grid-template-columns: 1fr 1fr }} }}
.wide {{ grid-column: span 2 }}
section p {{ color: {grey}; font-size: .9rem; margin: .3rem 0 }}
img {{ width: 100% }}
"""
# In inches: at this size, labels can still be read on a phone.
_HEIGHT = 2.0


class Section(NamedTuple):
    title: str
    caption: str
    png: bytes
    aspect: float  # Width over height.


def sections(findings: Findings) -> list[Section]:
    drawn = []
    for panel in panels(findings):
        figure = Figure((_HEIGHT * panel.aspect, _HEIGHT), dpi=200)
        panel.draw(figure.add_axes((0, 0, 1, 1)), findings)
        drawn.append(Section(panel.title, panel.caption, to_png(figure), panel.aspect))
    return drawn


def page(findings: Findings) -> str:
    parts = "".join(
        f'<section class="{"wide" if aspect > 1 else "narrow"}"><h2>{title}</h2>'
        f'<img alt="{title}" src="data:image/png;base64,{png_as_text(png)}"><p>{escape(caption)}</p></section>'
        for title, caption, png, aspect in sections(findings)
    )
    style = _STYLE.format(colour=DECISION_COLOURS[findings.verification.decision], ink=INK, grey=GREY)
    body = f"<p>{escape(findings.summary)}</p><main>{parts}</main>"
    return html_page(findings.headline, style, body, command="explain")
