"""Dense patches of gradient histograms, in the manner of RootSIFT."""

from functools import cache

import cv2
import numpy as np

from facegraph.arrays import Bytes, Floats

DIRECTIONS = 8
CELLS = 4  # a patch is 4 x 4 cells
_FLAT = 0.15  # of the picture's mean patch energy: weaker patches are not blown up to full length


def gradient_planes(image: Bytes) -> Floats:
    """Split the gradient of a grey (h, w) picture by direction: (h, 8, w) float32 strengths."""
    # The square root evens out the contrast between the lit and the shaded side of a face.
    smooth = cv2.GaussianBlur(np.sqrt(image, dtype=np.float32), (3, 3), 0.7)
    strength, angle = cv2.cartToPolar(*(cv2.Sobel(smooth, -1, *order, ksize=1) for order in ((1, 0), (0, 1))))
    offset = np.abs(
        angle[:, None] * (DIRECTIONS / (2 * np.pi)) - np.arange(DIRECTIONS, dtype=np.float32)[:, None]
    )
    share = np.maximum(np.abs(offset - DIRECTIONS / 2) - (DIRECTIONS / 2 - 1), 0)
    return np.asarray(share * strength[:, None], np.float32)


def patches(planes: Floats, *, cell: float, count: int, margin: float = 10) -> Floats:
    """Describe `count` x `count` evenly spaced patches of square `planes`: (count, count, 128), length at most 1.

    `cell` is the side of a cell in pixels, and `margin` the distance of the outermost centres from the edge.
    """
    side = len(planes)
    pooling = _pooling(side, cell, count, margin)
    cells = (pooling @ planes.reshape(side, -1)).reshape(-1, side) @ pooling.T
    cells = (
        cells.reshape(count, CELLS * DIRECTIONS, count, CELLS).transpose(0, 2, 1, 3).reshape(count, count, -1)
    )
    totals = cells.sum(axis=2, keepdims=True)
    return np.sqrt(cells / (totals + _FLAT * totals.mean() + 1e-6))


@cache
def _pooling(side: int, cell: float, count: int, margin: float) -> Floats:
    """Each row weighs the pixels of one cell of one patch along one axis, with a triangular window."""
    centres = np.linspace(margin, side - margin, count)[:, None] + (np.arange(CELLS) - (CELLS - 1) / 2) * cell
    distances = np.abs(np.arange(side) + 0.5 - centres.reshape(-1, 1))
    return np.maximum(1 - distances / cell, 0).astype(np.float32)
