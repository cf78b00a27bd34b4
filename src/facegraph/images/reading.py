"""The one place where a file, or a picture in memory, becomes upright 8-bit RGB pixels."""

import io
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from facegraph.base.arrays import Bytes
from facegraph.base.named_bytes import NamedBytes
from facegraph.errors import PhotoError
from facegraph.images.allowance import Allowance
from facegraph.images.formats import check_size, is_heic, read_header
from facegraph.images.jxl import is_jxl, open_jxl
from facegraph.images.pixels import STRIP_ROWS, to_rgb, turn_upright
from facegraph.images.raw import develop, is_raw

Photo = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | NDArray[Any]

# Bytes a pixel at the peak of decoding and searching: of a JPEG, and of the greediest other formats.
_JPEG_BYTES, _OTHER_BYTES = 8, 16
_MEMORY = Allowance(2**30)
_YCBCR = 6
_END_OF_JPEG = b"\xff\xd9"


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
    with decoded(photo) as pixels:
        return pixels


@contextmanager
def decoded(photo: Photo) -> Iterator[Bytes]:
    """`read_photo` for work on many threads: it waits while other threads' blocks hold 1 GiB of photos.

    Read no other photo inside the block.
    """
    photo = in_memory(photo)
    with ExitStack() as held:

        def admit(width: int, height: int, bytes_a_pixel: int = _OTHER_BYTES) -> None:
            check_size(width, height)
            held.enter_context(_MEMORY.share(width * height * bytes_a_pixel))

        with _naming(photo):
            pixels = _read(photo, admit)
        yield pixels


def _read(photo: Photo, admit: Callable[..., None]) -> Bytes:
    if isinstance(photo, np.ndarray):
        return to_rgb(photo)
    if isinstance(photo, Image.Image):
        admit(*photo.size)
        return _upright(_decode_with_pillow(photo), _orientation(photo))
    if not isinstance(photo, str | os.PathLike | bytes):
        raise PhotoError("not a photo: pass a path, a file or its bytes, a PIL image or an RGB array")
    with io.BytesIO(photo) if isinstance(photo, bytes) else Path(photo).open("rb") as file:
        return _decode(file, admit)


def is_photo(path: Path) -> bool:
    """Whether the file starts as a photo does. Decodes nothing."""
    try:
        with _naming(path), path.open("rb") as file:
            start = file.read(32)
            return is_heic(start) or is_jxl(start) or is_raw(file) or read_header(file) is not None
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


def _decode(file: IO[bytes], admit: Callable[..., None]) -> Bytes:
    if is_jxl(file.read(32)):
        picture = open_jxl(file, admit)
        return _upright(_decode_with_pillow(picture), _orientation(picture))
    if is_raw(file):
        return to_rgb(develop(file, admit))
    image = read_header(file)
    is_plain_jpeg = image.format in ("JPEG", "MPO") and image.mode != "CMYK"
    admit(*image.size, _JPEG_BYTES if is_plain_jpeg else _OTHER_BYTES)
    samples = None
    if is_plain_jpeg or _needs_opencv(image):
        file.seek(0)
        samples = (_decode_jpeg if is_plain_jpeg else _decode_with_opencv)(file.read())
    if samples is None:  # Pillow reads past small faults without a word, and names the others.
        samples = _decode_with_pillow(image)
    return _upright(samples, 1 if image.format == "TIFF" else _orientation(image))  # Both turn a TIFF.


def _decode_jpeg(content: bytes) -> Bytes | None:
    """Half as fast again as OpenCV or Pillow. None at libjpeg's first warning, such as of missing pixels."""
    try:
        pixels: Bytes = simplejpeg.decode_jpeg(
            content if content.endswith(_END_OF_JPEG) else content + _END_OF_JPEG
        )
    except ValueError:
        return None
    return pixels


def _decode_with_opencv(content: bytes) -> NDArray[Any] | None:
    # Not IMREAD_COLOR_RGB, which OpenCV 4.10 lacks and 5.0 gets wrong in a 16-bit TIFF.
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    samples = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    return None if samples is None else samples[..., ::-1]


def _upright(samples: NDArray[Any], orientation: int) -> Bytes:
    return turn_upright(to_rgb(samples), orientation)


def _needs_opencv(image: ImageFile.ImageFile) -> bool:
    """Whether Pillow would keep only the top 8 bits, which are nearly black when 10 or 12 are in use."""
    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.PhotometricInterpretation) == _YCBCR:
        return True  # Pillow 11 takes an uncompressed one for truncated.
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
