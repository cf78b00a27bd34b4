"""JPEG XL. Its Pillow plugin decodes a file as it opens it, so the size is read here first."""

import io
import struct
from collections.abc import Callable
from typing import IO

from PIL import ExifTags, Image

from facegraph.errors import PhotoError

_CODESTREAM, _CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def is_jxl(start: bytes) -> bool:
    return start.startswith((_CODESTREAM, _CONTAINER))


def open_jxl(file: IO[bytes], admit: Callable[[int, int], None]) -> Image.Image:
    """The decoded picture. `admit` is first told its size."""
    try:
        from pillow_jxl.JpegXLImagePlugin import JXLImageFile
    except ImportError:
        raise PhotoError("JPEG XL photos need an extra: pip install 'facegraph[jxl]'") from None
    admit(*_size(_codestream_start(file)))
    file.seek(0)
    image = JXLImageFile(file)
    if not image.jpeg:  # The decoder has turned it upright already, unless it is a repacked JPEG.
        image.getexif().pop(ExifTags.Base.Orientation, None)
    return image


def _codestream_start(file: IO[bytes]) -> bytes:
    file.seek(0)
    if (start := file.read(12)) != _CONTAINER:
        return start
    while True:
        length, kind = struct.unpack(">I4s", file.read(8))
        rest = struct.unpack(">Q", file.read(8))[0] - 16 if length == 1 else length - 8
        if kind in (b"jxlc", b"jxlp"):  # A part of a codestream starts with its number.
            return file.read(16)[4 * (kind == b"jxlp") :]
        file.seek(max(rest, 0), io.SEEK_CUR)


def _size(codestream: bytes) -> tuple[int, int]:
    """Width and height, from the SizeHeader of ISO/IEC 18181-1."""
    bits = int.from_bytes(codestream[len(_CODESTREAM) :], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if in_eights else take((9, 13, 18, 30)[take(2)]) + 1

    in_eights = take(1)
    height, ratio = side(), take(3)
    return (height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side()), height
