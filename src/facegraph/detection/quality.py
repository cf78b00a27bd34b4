"""How much a face can tell: its size, light and sharpness."""

import numpy as np

from facegraph.base.arrays import Bytes
from facegraph.detection.face import INNER, Face

LEAST_SIZE = 24  # pixels
_LEAST_LIGHT = 14  # grey level of the face's brighter parts
_LEAST_SHARPNESS, _POOR_SHARPNESS, _GOOD_SHARPNESS = 0.24, 0.27, 0.38
_POOR_VIEW, _GOOD_VIEW = 0.5, 0.65
_LEAST_CONFIDENCE = 0.3


def flaw(face: Face) -> str | None:
    """Why no decision should rest on this face, or None if it is good enough."""
    size = max(face.box.width, face.box.height)
    if size < LEAST_SIZE:
        return f"the face is too small ({size} pixels; at least {LEAST_SIZE} are needed)"
    if _brighter_parts(face.crop[INNER]) < _LEAST_LIGHT:
        return "the face is too dark"
    if face.sharpness < _LEAST_SHARPNESS:
        return "the face is too blurred"
    return None


def shows_a_face(face: Face) -> bool:
    """Whether there is evidence of a face in a picture that was said to be one."""
    return face.confidence >= _LEAST_CONFIDENCE


def poorness(face: Face) -> float:
    """0 for a sharp, whole face, rising to 1 for one that is blurred or cropped to its features."""
    blurred = (_GOOD_SHARPNESS - face.sharpness) / (_GOOD_SHARPNESS - _POOR_SHARPNESS)
    cropped = (_GOOD_VIEW - face.in_view) / (_GOOD_VIEW - _POOR_VIEW)
    return min(max(blurred, cropped, 0.0), 1.0)


def _brighter_parts(grey: Bytes) -> int:
    """The 90th percentile. `np.percentile` would import numpy.ma, which takes longer than a face does."""
    return int(np.bincount(grey.ravel()).cumsum().searchsorted(0.9 * grey.size))
