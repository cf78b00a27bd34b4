"""Four-Patch LBP (Wolf, Hassner and Taigman 2008)."""

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats

FOUR_PATCH_CODES = 16
_PATCHES = 8


def fplbp(
    image: Bytes | Floats, *, inner_radius: int = 4, outer_radius: int = 5, tolerance: float = 0.01
) -> Bytes:
    """Code each pixel by comparing pairs of 3 x 3 patches on two rings around it.

    Each of eight patches on the inner ring is compared, by squared difference, with the patch one step
    further round the outer ring. A bit is set when that difference exceeds the opposite pair's.

    Parameters
    ----------
    image : (h, w)
        Grey. Beyond the border, the border pixel repeats.
    inner_radius, outer_radius
        r1 and r2, in pixels. The defaults are the authors'.
    tolerance
        tau: by how much a difference must exceed its opposite, in squared units of the image.

    Returns
    -------
    (h, w) uint8, 0 to 15
    """
    if image.ndim != 2 or not 0 < inner_radius <= outer_radius:
        raise ValueError(
            f"fplbp needs one grey image and two rising radii, not shape {image.shape} "
            f"and radii {inner_radius}, {outer_radius}"
        )
    height, width = image.shape
    padded = np.pad(np.asarray(image, np.float32), outer_radius + 1, mode="edge")

    def shifted(radius: int, step: int) -> Floats:
        angle = 2 * np.pi * step / _PATCHES - np.pi
        row = outer_radius + round(radius * np.sin(angle))
        column = outer_radius + round(radius * np.cos(angle))
        return np.asarray(padded[row : row + height + 2, column : column + width + 2])

    def patch_difference(step: int) -> Floats:
        squares = (shifted(inner_radius, step) - shifted(outer_radius, step + 1)) ** 2
        return np.asarray(cv2.boxFilter(squares, -1, (3, 3), normalize=False)[1:-1, 1:-1], np.float32)

    codes = np.zeros(image.shape, np.uint8)
    for bit in range(_PATCHES // 2):
        codes += (patch_difference(bit) - patch_difference(bit + _PATCHES // 2) > tolerance) * np.uint8(
            1 << bit
        )
    return codes
