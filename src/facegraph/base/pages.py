"""HTML files that hold their own pictures, and can load or run nothing."""

import base64
import io
from html import escape
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from facegraph.base.arrays import Bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<h1>{title}</h1>
{body}
</html>
"""


def html_page(title: str, style: str, body: str) -> str:
    """`title` is text; `style` is CSS and `body` is HTML."""
    return _PAGE.format(title=escape(title), style=style, body=body)


def html_image(picture: "Figure | Bytes", description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{png_as_text(to_png(picture))}">'


def to_png(picture: "Figure | Bytes") -> bytes:
    """A Matplotlib figure, or RGB pixels, as a PNG file."""
    content = io.BytesIO()
    if isinstance(picture, np.ndarray):
        Image.fromarray(picture).save(content, "PNG")
    else:
        picture.savefig(content, format="png", facecolor="white")
    return content.getvalue()


def png_as_text(png: bytes) -> str:
    return base64.b64encode(png).decode()
