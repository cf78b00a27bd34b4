"""Pictures that commands write: photos with named boxes, and one face cut from a group photo."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from facegraph.base.files import private_file
from facegraph.detection.face import Box
from facegraph.images import read_photo
from facegraph.recognition.results import Match

_KNOWN_COLOUR = "#007a3d"
_SUGGESTED_COLOUR = "#a35c00"
_UNKNOWN_COLOUR = "#555555"
_CUT_MARGIN = 0.4  # Of the face's size, on each side: enough to find the face again.


def with_named_boxes(photo: Path, matches: Sequence[Match]) -> Image.Image:
    image = Image.fromarray(read_photo(photo))
    draw = ImageDraw.Draw(image)
    for match in matches:
        x, y, width, height = match.box
        label, colour = _caption(match)
        draw.rectangle((x, y, x + width, y + height), outline=colour, width=max(2, width // 50))

        font = ImageFont.truetype(_font_file(label), max(12, width // 8, min(image.size) // 60))
        _, _, label_width, label_height = font.getbbox(f" {label} ", anchor="la")
        left = max(0, min(x, image.width - label_width))
        top = min(y + height, image.height - label_height - 3)
        draw.rectangle((left, top, left + label_width, top + label_height + 3), fill=colour)
        draw.text((left, top), f" {label} ", fill="white", font=font)
    return image


def cut_outs(photo: Path, boxes: Sequence[Box]) -> Iterator[Image.Image]:
    """Each face with a margin, in which any neighbour's face is painted over."""
    pixels = read_photo(photo)
    faceless = pixels.copy()
    for box in boxes:
        faceless[_region(box)] = 128
    for box in boxes:
        faceless[_region(box)] = pixels[_region(box)]
        yield Image.fromarray(faceless[_region(box, round(_CUT_MARGIN * max(box.width, box.height)))].copy())
        faceless[_region(box)] = 128


def save_jpeg(image: Image.Image, path: Path) -> None:
    with private_file(path) as file:
        image.save(file, "JPEG", quality=92)


def _caption(match: Match) -> tuple[str, str]:
    if match.person:
        return match.person, _KNOWN_COLOUR
    return (f"{match.suggestion}?", _SUGGESTED_COLOUR) if match.suggestion else ("unknown", _UNKNOWN_COLOUR)


@functools.cache
def _font_file(text: str) -> str:
    """Matplotlib's font, or for a script that it lacks, such as Chinese, one of the system's."""
    import matplotlib

    usual = str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"))
    if text.isascii() or _covers(usual, text):
        return usual
    from matplotlib import font_manager

    # Apple's LastResort claims every character, and draws a box for each.
    others = (file for file in sorted(font_manager.findSystemFonts()) if "LastResort" not in file)
    return next((file for file in others if _covers(file, text)), usual)


def _covers(font_file: str, text: str) -> bool:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):
        font = FT2Font(font_file)
        return font.scalable and all(font.get_char_index(ord(character)) for character in text)
    return False


def _region(box: Box, margin: int = 0) -> tuple[slice, slice]:
    rows = slice(max(0, box.y - margin), box.y + box.height + margin)
    return rows, slice(max(0, box.x - margin), box.x + box.width + margin)
