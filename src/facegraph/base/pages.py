"""HTML files that hold their own pictures, and can load or run nothing."""

import base64
import io
from html import escape
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, PngImagePlugin

from facegraph.base.arrays import Bytes
from facegraph.base.marks import mark

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="{generator}">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<h1>{title}</h1>
{body}
</html>
"""


def html_page(title: str, style: str, body: str, *, command: str = "") -> str:
    """`title` is text; `style` is CSS and `body` is HTML. `command` may replace the page later."""
    return _PAGE.format(title=escape(title), style=style, body=body, generator=mark(command))


def html_image(picture: "Figure | Bytes", description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{png_as_text(to_png(picture))}">'


def to_png(picture: "Figure | Bytes", *, command: str = "") -> bytes:
    """A Matplotlib figure, or RGB pixels, as a PNG file that `command` may replace later."""
    content = io.BytesIO()
    if isinstance(picture, np.ndarray):
        metadata = PngImagePlugin.PngInfo()
        metadata.add_text("Software", mark(command))
        Image.fromarray(picture).save(content, "PNG", pnginfo=metadata)
    else:
        picture.savefig(content, format="png", facecolor="white", metadata={"Software": mark(command)})
    return content.getvalue()


def png_as_text(png: bytes) -> str:
    return base64.b64encode(png).decode()
