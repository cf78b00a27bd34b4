"""What a photo's file says about itself: its orientation, its date, and its XMP."""

import io
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from PIL import ExifTags, Image

from facegraph.gallery.areas import TURNS
from facegraph.gallery.xmp import rdf
from facegraph.images.formats import read_header
from facegraph.images.jxl import is_jxl
from facegraph.images.raw import is_raw

_DATE = re.compile(r"(\d{4})(?:[-:](\d\d))?(?:[-:](\d\d))?(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?")
_JPEG = b"\xff\xd8"
_TIFF_START = re.compile(rb"II\*\0\x08\0\0\0|MM\0\*\0\0\0\x08")
_PACKET_ENDS = (b"<x:xmpmeta", b"</x:xmpmeta>")


class Metadata(NamedTuple):
    orientation: int = 1
    taken: str | None = None
    packet: bytes | None = None


def read_metadata(content: bytes) -> Metadata:
    """As much as can be read: a photo whose metadata is broken is still a photo."""
    orientation, taken, packet = 1, None, None
    if not content.startswith(_JPEG):  # A JPEG's further pictures have packets of their own.
        packet = _find_packet(content)
    elif b"\xff\xe1" not in content:  # The marker of both EXIF and XMP.
        return Metadata()
    with suppress(Exception):
        info, exif = _open(content)
        packet = info.get("xmp") or packet
        # The HEIC reader turns the picture itself, and then resets the tag.
        stated = info.get("original_orientation") or exif.get(ExifTags.Base.Orientation)
        orientation = stated if stated in TURNS else 1
        dates = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        taken = _date(dates.get(ExifTags.Base.DateTimeOriginal)) or _date(
            dates.get(ExifTags.Base.DateTimeDigitized)
        )
    return Metadata(orientation, taken, packet.encode() if isinstance(packet, str) else packet)


def _open(content: bytes) -> tuple[Mapping[Any, Any], Image.Exif]:
    file = io.BytesIO(content)
    if is_jxl(content) or is_raw(file):
        return {}, _first_exif(content)
    image = read_header(file)
    # To look for EXIF, Pillow would decode a PNG.
    has_none = image.format == "PNG" and b"eXIf" not in content and b"Raw profile type exif" not in content
    return image.info, Image.Image.getexif(image) if has_none else image.getexif()


def _first_exif(content: bytes) -> Image.Exif:
    """Of formats that Pillow does not open. They hold a TIFF directory, some under a signature of their own."""
    exif = Image.Exif()
    if content.startswith((b"II", b"MM")):
        exif.load((b"II*\0" if content.startswith(b"II") else b"MM\0*") + content[4:])
    elif found := _TIFF_START.search(content):
        exif.load(content[found.start() :])
    return exif


def date_in(packet: rdf.Element) -> str | None:
    names = ("exif:DateTimeOriginal", "photoshop:DateCreated")
    return next((date for name in names if (date := _date(rdf.text(packet, name)))), None)


def _date(stated: object) -> str | None:
    """In ISO 8601, by the camera's clock. XMP allows a year alone, as for an old print."""
    if isinstance(stated, str) and (found := _DATE.match(stated.strip())):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        with suppress(ValueError):
            return datetime(year, month or 1, day or 1, hour, minute, second).isoformat()
    return None


def _find_packet(content: bytes) -> bytes | None:
    start = content.find(_PACKET_ENDS[0])
    end = content.find(_PACKET_ENDS[1], start) if start >= 0 else -1
    return content[start : end + len(_PACKET_ENDS[1])] if end >= 0 else None
