"""Photos as any browser shows them. They come from the reader that detection uses, so boxes fit."""

import base64
import io
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from facegraph.base.arrays import Bytes
from facegraph.base.pages import to_png
from facegraph.errors import PhotoError
from facegraph.gallery import LibraryPhoto
from facegraph.images import Photo, decoded, read_photo
from facegraph.server.records import Record

_QUALITY = 85


class PhotoGoneError(PhotoError):
    """An indexed photo is no longer where it was."""


def preview_record(photo: Photo, size: int) -> Record:
    with decoded(photo) as pixels:
        height, width = pixels.shape[:2]
        return {"jpeg": base64.b64encode(_jpeg(pixels, size)).decode(), "width": width, "height": height}


def indexed_jpeg(photo: LibraryPhoto, size: int) -> bytes:
    if not Path(photo.path).is_file():
        raise PhotoGoneError(f"{photo.path} is missing. Its faces and names are kept until it is back.")
    # Most photos are JPEG, which decodes several times faster at a half to an eighth of its size.
    with suppress(OSError, SyntaxError, PhotoError), JpegImageFile(photo.path) as image:
        if sorted(image.size) == sorted((photo.width, photo.height)) and max(image.size) >= 2 * size:
            width, height = (max(side * size // max(image.size), 1) for side in image.size)
            image.draft(None, (width, height))
            with decoded(image) as pixels:
                if (pixels.shape[0] > pixels.shape[1]) == (photo.height > photo.width):
                    return _jpeg(pixels, size)
    with decoded(photo.path) as pixels:
        if pixels.shape[:2] == (photo.height, photo.width):
            return _jpeg(pixels, size)
    raise PhotoGoneError(f"{photo.path} has changed since it was scanned. Scan again to see it.")


def is_png(content: bytes) -> bool:
    return content.startswith(b"\x89PNG")


def as_png(content: bytes) -> bytes:
    return content if is_png(content) else to_png(read_photo(content))


def _jpeg(pixels: Bytes, size: int) -> bytes:
    """At most `size` pixels on its longer side."""
    if (longer := max(pixels.shape[:2])) > size:
        height, width = (max(round(side * size / longer), 1) for side in pixels.shape[:2])
        pixels = np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=_QUALITY)
    return content.getvalue()
