"""Bringing an array of any depth, channel count and orientation to upright 8-bit RGB."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from facegraph.base.arrays import Bytes
from facegraph.errors import PhotoError

SIDEWAYS = (5, 6, 7, 8)  # The EXIF orientations that swap width and height.

STRIP_ROWS = 256
_QUARTER_TURNS = {3: cv2.ROTATE_180, 6: cv2.ROTATE_90_CLOCKWISE, 8: cv2.ROTATE_90_COUNTERCLOCKWISE}
_MIRRORED = {2: 1, 4: 3, 5: 6, 7: 8}  # Each is the orientation that it maps to, then a left-right flip.


def to_rgb(samples: NDArray[Any]) -> Bytes:
    """Grey or RGB samples, with or without alpha, as a writable C-contiguous (height, width, 3) uint8 array.

    An array that is all of that already is returned as it is.
    """
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] > 4 or samples.size == 0 or samples.dtype.kind not in "buif":
        raise PhotoError(
            "expected numbers of shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {samples.dtype} of shape {samples.shape}"
        )
    if samples.dtype == np.uint8 and samples.shape[2] == 3:
        return np.require(samples, requirements=["C", "W", "E"])

    has_alpha = samples.shape[2] in (2, 4)
    colours = samples[..., :-1] if has_alpha else samples
    black, white = _range_in_use(colours)
    # Alpha that is the same everywhere hides nothing: it is often padding, and then often zero.
    least_opaque, most_opaque = _extremes(samples[..., -1]) if has_alpha else (1.0, 1.0)
    rgb = np.empty((*samples.shape[:2], 3), np.uint8)
    for top in range(0, len(samples), STRIP_ROWS):  # In strips, so that no float copy of the whole is made.
        rows = slice(top, top + STRIP_ROWS)
        levels = (colours[rows].astype(np.float32) - black) * (255 / (white - black))
        if least_opaque < most_opaque:
            levels = 255 + (levels - 255) * (samples[rows, :, -1:].astype(np.float32) / most_opaque)
        rgb[rows] = np.rint(levels)
    return rgb


def turn_upright(rgb: Bytes, orientation: int) -> Bytes:
    """Undo an EXIF orientation (1 to 8). Any other value changes nothing."""
    if orientation in _MIRRORED:
        return np.asarray(cv2.flip(turn_upright(rgb, _MIRRORED[orientation]), 1))
    return np.asarray(cv2.rotate(rgb, _QUARTER_TURNS[orientation])) if orientation in _QUARTER_TURNS else rgb


def _range_in_use(colours: NDArray[Any]) -> tuple[float, float]:
    """The values to show as black and white: a usual scale if the samples fill half of it, else their own."""
    if colours.dtype == np.uint8:
        return 0, 255
    darkest, brightest = _extremes(colours)
    for full_scale in (1, 255, 65535):
        if darkest >= 0 and brightest <= full_scale and brightest - darkest >= full_scale / 2:
            return 0, full_scale
    return darkest, brightest if brightest > darkest else darkest + 1


def _extremes(values: NDArray[Any]) -> tuple[float, float]:
    lowest, highest = float(values.min()), float(values.max())
    if not np.isfinite([lowest, highest]).all():
        raise PhotoError("some pixels are NaN or infinite")
    return lowest, highest
