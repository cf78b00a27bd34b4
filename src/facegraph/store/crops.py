"""A face as a gallery keeps it: enough to match it densely, or to describe it with another model."""

import io
import json
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from facegraph.detection.face import PORTRAIT_SIZE, Box, Face
from facegraph.errors import GalleryError
from facegraph.recognition.model import Model

# In a photo, a search for repeated runs of bytes finds almost none. OpenCV has the filter from 4.12 on.
_QUICK_PNG = [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_HUFFMAN_ONLY]
if hasattr(cv2, "IMWRITE_PNG_FILTER"):
    _QUICK_PNG += [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_AVG]
# With its row's other columns, a crop takes two pages of the file; beside a long template, one and a half.
_CROP_BYTES, _TIGHT_CROP_BYTES, _LONG_TEMPLATE_BYTES = 7700, 5700, 512
_FORMATS = ["PNG", "JPEG"]
_QUALITIES = (92, 88, 80, 68, 50, 30, 10)


class Origin(NamedTuple):
    """Where a face came from: the photo's SHA-256, which of its faces (from 1), and its path, if any."""

    digest: str
    number: int
    source: str | None


class StoredFace(NamedTuple):
    """A row of `crops`: an origin, the model that cut the face out, and the face as JSON and PNG or JPEG."""

    digest: str
    number: int
    source: str | None
    framed_by: str
    geometry: str
    portrait: bytes


def pack(face: Face, origin: Origin, model: Model) -> StoredFace:
    """An enrolled face. It is lossless, so that it scores exactly as its photo does."""
    _, png = cv2.imencode(".png", cv2.cvtColor(face.portrait, cv2.COLOR_RGB2BGR), _QUICK_PNG)
    return StoredFace(*origin, model.identity, json.dumps(_geometry(face, 16)), png.tobytes())


def pack_small(face: Face, template: bytes, model: Model) -> StoredFace:
    """A scanned face, as the best JPEG that keeps it under 10 kB on disk. Its origin is in the table of photos."""
    pixels = cv2.cvtColor(face.portrait, cv2.COLOR_RGB2BGR)
    room = _TIGHT_CROP_BYTES if len(template) > _LONG_TEMPLATE_BYTES else _CROP_BYTES
    for quality in _QUALITIES:
        _, jpeg = cv2.imencode(
            ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        )
        if len(jpeg) <= room:
            break
    geometry = json.dumps(_geometry(face, 3), separators=(",", ":"))
    return StoredFace("", 1, None, model.identity, geometry, jpeg.tobytes())


def _geometry(face: Face, digits: int) -> dict[str, object]:
    points = face.portrait_landmarks
    return {
        "box": [int(side) for side in face.box],
        **{name: round(float(getattr(face, name)), digits) for name in ("yaw", "in_view", "confidence")},
        "landmarks": None
        if points is None
        else [[round(x, digits) for x in point] for point in points.tolist()],
    }


def checksum(crop: StoredFace) -> int:
    return zlib.crc32(crop.portrait, zlib.crc32(json.dumps(crop[:-1]).encode()))


def is_sound(crop: StoredFace, stored_checksum: int | None = None) -> bool:
    """Format 1 kept no checksum, but a PNG has its own."""
    try:
        if stored_checksum is not None:
            return checksum(crop) == stored_checksum
        unpack(crop)
        with Image.open(io.BytesIO(crop.portrait), formats=_FORMATS) as image:
            image.verify()
    except (GalleryError, OSError, SyntaxError, TypeError):
        return False
    return isinstance(crop.number, int) and 0 < crop.number < 2**31


def unpack(crop: StoredFace) -> Face:
    """The face as it was stored. Checks everything, since a crop may come from someone else's export."""
    try:
        geometry = json.loads(crop.geometry)
        box, yaw = Box(*map(int, geometry["box"])), float(geometry["yaw"])
        landmarks, in_view = geometry["landmarks"], float(geometry["in_view"])
        confidence = float(geometry.get("confidence", 1))
        if landmarks is not None:
            landmarks = np.asarray_chkfinite(landmarks, dtype=np.float32).reshape(5, 2)
        with Image.open(io.BytesIO(crop.portrait), formats=_FORMATS) as image:
            if (
                image.size != (PORTRAIT_SIZE, PORTRAIT_SIZE)
                or not np.isfinite([yaw, in_view, confidence]).all()
            ):
                raise ValueError("wrong size or pose")
            return Face(
                box, np.asarray(image.convert("RGB")), yaw, landmarks, in_view=in_view, confidence=confidence
            )
    except (
        OSError,
        SyntaxError,
        ValueError,
        TypeError,
        KeyError,
        OverflowError,
        Image.DecompressionBombError,
    ) as error:
        raise GalleryError(f"The stored face from {crop.source or 'an upload'} is damaged.") from error


def face_for(model: Model, crop: StoredFace) -> Face:
    """The stored face, framed as `model` expects. What is stored stays the original and never degrades."""
    face = unpack(crop)
    return face if crop.framed_by == model.identity else model.reframe(face)


def describe_crops(model: Model, crops: Sequence[StoredFace]) -> list[bytes]:
    """Their packed templates."""
    return model.pack(model.describe([face_for(model, crop) for crop in crops]))
