"""A face as a gallery keeps it: enough to match it densely, or to describe it with another model."""

import io
import json
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from facegraph.detection.face import PORTRAIT_SIZE, Box, Face
from facegraph.errors import GalleryError
from facegraph.recognition.model import Model

# In a photo, a search for repeated runs of bytes finds almost none.
_QUICK_PNG = (
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_HUFFMAN_ONLY),
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_AVG),
)


class Origin(NamedTuple):
    """Where a face came from: the photo's SHA-256, which of its faces (from 1), and its path, if any."""

    digest: str
    number: int
    source: str | None


class StoredFace(NamedTuple):
    """A row of `crops`: an origin, the model that cut the face out, and the face as JSON and PNG."""

    digest: str
    number: int
    source: str | None
    framed_by: str
    geometry: str
    portrait: bytes


def pack(face: Face, origin: Origin, model: Model) -> StoredFace:
    geometry = {
        "box": [int(side) for side in face.box],
        "yaw": float(face.yaw),
        "in_view": float(face.in_view),
        "confidence": float(face.confidence),
        "landmarks": None if face.portrait_landmarks is None else face.portrait_landmarks.tolist(),
    }
    # Lossless, so that a stored face scores exactly as its photo does. OpenCV's encoder is the faster one.
    _, png = cv2.imencode(".png", cv2.cvtColor(face.portrait, cv2.COLOR_RGB2BGR), _QUICK_PNG)
    return StoredFace(*origin, model.identity, json.dumps(geometry), png.tobytes())


def unpack(crop: StoredFace) -> Face:
    """The face as it was stored. Checks everything, since a crop may come from someone else's export."""
    try:
        geometry = json.loads(crop.geometry)
        box, yaw = Box(*map(int, geometry["box"])), float(geometry["yaw"])
        landmarks, in_view = geometry["landmarks"], float(geometry["in_view"])
        confidence = float(geometry.get("confidence", 1))
        if landmarks is not None:
            landmarks = np.asarray_chkfinite(landmarks, dtype=np.float32).reshape(5, 2)
        with Image.open(io.BytesIO(crop.portrait), formats=["PNG"]) as image:
            if (
                image.size != (PORTRAIT_SIZE, PORTRAIT_SIZE)
                or not np.isfinite([yaw, in_view, confidence]).all()
            ):
                raise ValueError("wrong size or pose")
            return Face(
                box, np.asarray(image.convert("RGB")), yaw, landmarks, in_view=in_view, confidence=confidence
            )
    except (OSError, ValueError, TypeError, KeyError, OverflowError, Image.DecompressionBombError) as error:
        raise GalleryError(f"The stored face from {crop.source or 'an upload'} is damaged.") from error


def face_for(model: Model, crop: StoredFace) -> Face:
    """The stored face, framed as `model` expects. What is stored stays the original and never degrades."""
    face = unpack(crop)
    return face if crop.framed_by == model.identity else model.reframe(face)


def describe_crops(model: Model, crops: Sequence[StoredFace]) -> list[bytes]:
    """Their packed templates."""
    return model.pack(model.describe([face_for(model, crop) for crop in crops]))
