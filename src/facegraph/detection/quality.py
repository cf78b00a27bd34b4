"""How much a face can tell: its size, light and sharpness."""

import cv2
import numpy as np

from facegraph.detection.face import Face

LEAST_SIZE = 24  # pixels
_LEAST_LIGHT = 14  # grey level of the face's brighter parts
_LEAST_SHARPNESS, _POOR_SHARPNESS, _GOOD_SHARPNESS = 0.24, 0.27, 0.38
_POOR_VIEW, _GOOD_VIEW = 0.5, 0.65
_LEAST_CONFIDENCE = 0.3
_INNER = np.s_[22:88, 20:80]


def flaw(face: Face) -> str | None:
    """Why no decision should rest on this face, or None if it is good enough."""
    size = max(face.box.width, face.box.height)
    if size < LEAST_SIZE:
        return f"the face is too small ({size} pixels; at least {LEAST_SIZE} are needed)"
    if np.percentile(face.crop[_INNER], 90) < _LEAST_LIGHT:
        return "the face is too dark"
    if sharpness(face) < _LEAST_SHARPNESS:
        return "the face is too blurred"
    return None


def shows_a_face(face: Face) -> bool:
    """Whether there is evidence of a face in a picture that was said to be one."""
    return face.confidence >= _LEAST_CONFIDENCE


def poorness(face: Face) -> float:
    """0 for a sharp, whole face, rising to 1 for one that is blurred or cropped to its features."""
    blurred = np.interp(sharpness(face), [_POOR_SHARPNESS, _GOOD_SHARPNESS], [1, 0])
    return float(max(blurred, np.interp(face.in_view, [_POOR_VIEW, _GOOD_VIEW], [1, 0])))


def sharpness(face: Face) -> float:
    """Fine detail over coarse detail, so that contrast and exposure do not count."""
    fine, middle, coarse = (
        cv2.GaussianBlur(face.crop.astype(np.float32), (0, 0), sigma)[_INNER] for sigma in (0.8, 1.6, 4.0)
    )
    return float((fine - middle).std() / ((middle - coarse).std() + 0.2))
