"""An explanation as one HTML file that loads nothing else."""

from html import escape

from matplotlib.figure import Figure

from facegraph.base.pages import html_image, html_page
from facegraph.evidence import panels
from facegraph.evidence.findings import Findings

_STYLE = """
body {{ font: 16px/1.5 system-ui, sans-serif; color: {ink}; max-width: 72rem; margin: 2rem auto }}
h1, body > p, main {{ margin: 0 1rem 1rem }}
h1 {{ color: {colour}; margin-bottom: 0 }}
h2 {{ font-size: 1.1rem; margin: 0 0 .4rem }}
main {{ display: grid; gap: 1.5rem 1rem; grid-template-columns: repeat(4, 1fr) }}
@media (max-width: 50rem) {{ main {{ grid-template-columns: 1fr 1fr }} }}
.wide {{ grid-column: span 2 }}
section p {{ color: {grey}; font-size: .9rem; margin: .3rem 0 }}
img, table {{ width: 100%; table-layout: fixed; text-align: left; overflow-wrap: anywhere }}
td {{ background: {grey}22; padding: .2rem .6rem }}
td span {{ float: right; color: {grey} }}
.shared {{ background: {alike}44 }}
"""


def page(findings: Findings) -> str:
    pictures = [
        _section(panel.title, _picture(panel, findings), panel.caption, wide=panel.aspect > 1)
        for panel in (panels.MATCHES, panels.WARP, panels.AGREEMENT, panels.SCORES)
    ]
    nearest = _section(panels.NEAREST_TITLE, _nearest_table(findings), panels.NEAREST_CAPTION, wide=True)
    colour = panels.DECISION_COLOURS[findings.verification.decision]
    style = _STYLE.format(colour=colour, ink=panels.INK, grey=panels.GREY, alike=panels.ALIKE)
    body = f"<p>{escape(findings.summary)}</p><main>{''.join(pictures)}{nearest}</main>"
    return html_page(findings.headline, style, body, command="explain")


def _section(title: str, content: str, caption: str, *, wide: bool) -> str:
    return (
        f'<section class="{"wide" if wide else "narrow"}"><h2>{title}</h2>{content}<p>{caption}</p></section>'
    )


def _picture(panel: panels.Panel, findings: Findings) -> str:
    height = min(2.6, 5.4 / panel.aspect)
    figure = Figure((height * panel.aspect, height), dpi=160)
    panel.draw(figure.add_axes((0, 0, 1, 1)), findings)
    return html_image(figure, panel.title)


def _nearest_table(findings: Findings) -> str:
    shared = panels.shared_labels(findings)

    def cell(label: str, similarity: float) -> str:
        kind = "shared" if label in shared else "own"
        return f'<td class="{kind}">{escape(label)} <span>{similarity:.2f}</span></td>'

    rows = "".join(f"<tr>{cell(*a)}{cell(*b)}</tr>" for a, b in zip(*findings.nearest, strict=True))
    return f"<table><tr><th>Most like A</th><th>Most like B</th></tr>{rows}</table>"
