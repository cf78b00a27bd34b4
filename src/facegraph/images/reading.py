"""The one place where a file, or a picture in memory, becomes upright 8-bit RGB pixels."""

import io
import math
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from facegraph.base.arrays import Bytes
from facegraph.base.named_bytes import NamedBytes
from facegraph.errors import PhotoError
from facegraph.images.formats import check_size, is_heic, read_header
from facegraph.images.pixels import SIDEWAYS, STRIP_ROWS, to_rgb, turn_upright

Photo = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | NDArray[Any]

_LEAST_PREVIEW_PIXELS = 768
# OpenCV's flag for each number of halvings. One halving saves too little to risk a second decoding.
_JPEG_REDUCTIONS = {0: 0, 2: cv2.IMREAD_REDUCED_GRAYSCALE_4, 3: cv2.IMREAD_REDUCED_GRAYSCALE_8}


class Preview(NamedTuple):
    """A photo of this upright (height, width), after some halvings. `whole` reads it at its full size."""

    pixels: Bytes
    halvings: int
    shape: tuple[int, int]
    whole: Callable[[], Bytes]

    @classmethod
    def of(cls, pixels: Bytes) -> "Preview":
        return cls(pixels, 0, (pixels.shape[0], pixels.shape[1]), lambda: pixels)


def photo_label(photo: Photo) -> str:
    """What to call a photo in a message: its path if it has one."""
    if isinstance(photo, str | os.PathLike):
        return os.fspath(photo)
    if isinstance(name := getattr(photo, "name", None), str):
        return name
    return "<image>" if isinstance(photo, Image.Image) else f"<{type(photo).__name__}>"


def in_memory(photo: Photo) -> Photo:
    """An open file as its bytes, which can be read twice and sent to a worker. Other photos stay as they are."""
    if not hasattr(photo, "read") or isinstance(photo, bytes):
        return photo
    with _naming(photo):
        if getattr(photo, "seekable", bool)():
            photo.seek(0)  # type: ignore[union-attr]  # As after `image.save(file)`, or a first use.
        content = b"" if isinstance(photo, io.TextIOBase) else photo.read()
        if isinstance(photo, io.TextIOBase) or not isinstance(content, bytes):
            raise PhotoError('the file is open as text: open it with mode "rb"')
    return NamedBytes.of(content, photo_label(photo))


def read_photo(photo: Photo) -> Bytes:
    """Read a path, a file's bytes, a binary file, a PIL image or an RGB array as (height, width, 3) uint8 RGB.

    The format is known by content. EXIF orientation is applied, transparency is laid over white, and more
    than 8 bits are rescaled by the range in use. Raises `PhotoError`, which names the file and the cause.
    """
    return _read(photo, may_reduce=False).pixels


def read_preview(photo: Photo) -> Preview:
    """`read_photo`, but a large JPEG is decoded at a quarter or an eighth of its size, in a third of the time."""
    return _read(photo, may_reduce=True)


def _read(photo: Photo, *, may_reduce: bool) -> Preview:
    photo = in_memory(photo)
    with _naming(photo):
        if isinstance(photo, np.ndarray):
            return Preview.of(to_rgb(photo))
        if isinstance(photo, Image.Image):
            check_size(photo)
            return _upright(_decode_with_pillow(photo), _orientation(photo))
        if not isinstance(photo, str | os.PathLike | bytes):
            raise PhotoError("not a photo: pass a path, a file or its bytes, a PIL image or an RGB array")
        with io.BytesIO(photo) if isinstance(photo, bytes) else Path(photo).open("rb") as file:
            return _decode(file, photo_label(photo), may_reduce=may_reduce)


def is_photo(path: Path) -> bool:
    """Whether the file starts as a photo does. Decodes nothing."""
    try:
        with _naming(path), path.open("rb") as file:
            return is_heic(file.read(32)) or read_header(file) is not None
    except PhotoError:
        return False


@contextmanager
def _naming(photo: Photo) -> Iterator[None]:
    """Turn whatever goes wrong into a `PhotoError`: decoders raise many types on damaged files."""
    try:
        yield
    except PhotoError as error:
        raise PhotoError(f"{photo_label(photo)}: {error}") from None
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            cause = f"cannot be read ({error.strerror.lower()})"
        elif isinstance(error, Image.DecompressionBombError | MemoryError):
            cause = "too large to decode"
        else:
            cause = f"the file is truncated or damaged ({str(error).strip()})"
        raise PhotoError(f"{photo_label(photo)}: {cause}") from error


def _decode(file: IO[bytes], name: str, *, may_reduce: bool) -> Preview:
    image = read_header(file)
    check_size(image)
    samples, is_plain_jpeg = None, image.format in ("JPEG", "MPO") and image.mode != "CMYK"
    # OpenCV gets a JPEG into an array with fewer copies than Pillow, and keeps all 16 bits of colour.
    if is_plain_jpeg or _has_deep_colour(image):
        halvings = _affordable_halvings(image) if may_reduce and is_plain_jpeg else 0
        file.seek(0)
        content = file.read()
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        samples = cv2.imdecode(np.frombuffer(content, np.uint8), flags | _JPEG_REDUCTIONS[halvings])
        if samples is not None and halvings:
            pixels = _upright(samples, _orientation(image)).pixels
            shape = image.size if _orientation(image) in SIDEWAYS else image.size[::-1]
            return Preview(pixels, halvings, shape, lambda: read_photo(NamedBytes.of(content, name)))
    if samples is None:  # Pillow also says what is wrong with a file that OpenCV gave up on.
        samples = _decode_with_pillow(image)
    return _upright(samples, 1 if image.format == "TIFF" else _orientation(image))  # Both turn a TIFF.


def _affordable_halvings(image: Image.Image) -> int:
    """Only those that leave no part of a pixel over: it would shift a photo that is then turned upright."""
    for halvings in (3, 2):
        if max(image.size) >> halvings >= _LEAST_PREVIEW_PIXELS and math.gcd(*image.size) % 2**halvings == 0:
            return halvings
    return 0


def _upright(samples: NDArray[Any], orientation: int) -> Preview:
    return Preview.of(turn_upright(to_rgb(samples), orientation))


def _has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Whether Pillow would keep only the top 8 bits, which are nearly black when 10 or 12 are in use."""
    if image.mode not in ("RGB", "RGBA") or image.format not in ("PNG", "TIFF", "PPM"):
        return False
    return any(";16" in str(tile.args) or tile.codec_name == "ppm" for tile in image.tile[:1])


def _decode_with_pillow(image: Image.Image) -> NDArray[Any]:
    """Convert strip by strip: converting a whole image would hold three more copies of it."""
    image.load()
    is_deep_grey = image.mode.startswith(("I", "F"))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    samples = np.empty((0, 0), np.uint8)
    for top in range(0, image.height, STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(top + STRIP_ROWS, image.height)))
        rows = np.asarray(strip if is_deep_grey else strip.convert(mode))
        if top == 0:
            samples = np.empty((image.height, *rows.shape[1:]), rows.dtype)
        samples[top : top + STRIP_ROWS] = rows
    return samples


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, TypeError, ValueError, struct.error):  # Viewers show a photo whose EXIF is broken.
        return 1
