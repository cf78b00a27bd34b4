"""Knowing a photo's format and size by its content, before any of it is decoded."""

import struct
from typing import IO

from PIL import Image, ImageFile

from facegraph.errors import PhotoError

MAX_PIXELS = 200_000_000

# Pillow recognises these, but they are not photos, and reading EPS would run Ghostscript on the file.
_NOT_PHOTOS = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")


def read_header(file: IO[bytes]) -> ImageFile.ImageFile:
    """`Image.open` without its size limit, which is lower than ours and can only be changed for everyone."""
    file.seek(0)
    start = file.read(32)
    if not start:
        raise PhotoError("the file is empty")
    if is_heic(start):
        return _read_heic_header(file)
    cause = "not an image, or in a format that cannot be read"
    for register_formats in (Image.preinit, Image.init):  # The common formats load much faster than all.
        register_formats()
        for name, (open_format, accepts) in list(Image.OPEN.items()):
            try:
                if name not in _NOT_PHOTOS and (accepts is None or accepts(start[:16]) is True):
                    file.seek(0)
                    return open_format(file, "")
            except (SyntaxError, IndexError, TypeError, struct.error):  # How a plugin says "not mine".
                if name in ("AVIF", "JPEG", "PNG", "TIFF", "WEBP"):
                    cause = f"the {name} file is truncated, damaged or of an unusual kind"
    raise PhotoError(cause)


def is_heic(start: bytes) -> bool:
    return start[4:8] == b"ftyp" and any(brand in start for brand in _HEIC_BRANDS)


def _read_heic_header(file: IO[bytes]) -> ImageFile.ImageFile:
    try:
        from pillow_heif import HeifImageFile
    except ImportError:
        raise PhotoError("HEIC photos need an extra: pip install 'facegraph[heic]'") from None
    file.seek(0)
    return HeifImageFile(file)  # type: ignore[no-untyped-call]


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PhotoError(
            f"too large: {width} x {height} is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )
