"""Histograms of gradient directions: dense patches in the manner of RootSIFT, and a coarse map of cells."""

from functools import cache

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats

DIRECTIONS = 8
PATCH_CELLS = 4  # a patch is 4 x 4 cells
MAP_CELL = 4  # pixels

_FLAT = 0.15  # of the picture's mean gradient: weaker places are not blown up to full contrast
_MIRRORED_DIRECTIONS = (4 - np.arange(DIRECTIONS)) % DIRECTIONS
_PATCH = np.arange(PATCH_CELLS * DIRECTIONS * PATCH_CELLS).reshape(PATCH_CELLS, DIRECTIONS, PATCH_CELLS)
_MIRRORED_PATCH = _PATCH[:, _MIRRORED_DIRECTIONS, ::-1].ravel()


def gradient_planes(image: Bytes) -> Floats:
    """Split the gradient of a grey (h, w) picture between its two nearest directions: (h, 8, w) float32."""
    # The square root evens out the contrast between the lit and the shaded side of a face.
    smooth = cv2.GaussianBlur(np.sqrt(image, dtype=np.float32), (3, 3), 0.7)
    strength, angle = cv2.cartToPolar(
        cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1)
    )
    directions = np.arange(DIRECTIONS, dtype=np.float32)[:, None]
    offset = np.abs(angle[:, None] * (DIRECTIONS / (2 * np.pi)) - directions)
    share = np.maximum(np.abs(offset - DIRECTIONS / 2) - (DIRECTIONS / 2 - 1), 0)
    return np.asarray(share * strength[:, None], np.float32)


def patches(planes: Floats, *, cell: float, count: int, margin: float = 10) -> Floats:
    """Describe `count` x `count` evenly spaced patches of square `planes`: (count, count, 128), shorter than 1.

    `cell` is the side of a cell in pixels, and `margin` the distance of the outermost centres from the edge.
    """
    centres = np.linspace(margin, len(planes) - margin, count)[:, None]
    cells = _pool(
        planes, tuple((centres + (np.arange(PATCH_CELLS) - (PATCH_CELLS - 1) / 2) * cell).flat), cell
    )
    cells = cells.reshape(count, -1, count, PATCH_CELLS).transpose(0, 2, 1, 3).reshape(count, count, -1)
    totals = cells.sum(axis=2, keepdims=True)
    return np.asarray(np.sqrt(cells / (totals + _FLAT * totals.mean() + 1e-6)))


def mirror_patches(grid: Floats) -> Floats:
    """What `patches` gives for the picture's mirror image, from (..., count, 128) of the picture itself."""
    return grid.take(_MIRRORED_PATCH, axis=-1)[..., ::-1, :]


def cell_map(image: Bytes, side: int = 16) -> Floats:
    """A square picture as (9, side, side): eight directions against their surroundings, and local brightness."""
    pixels = side * MAP_CELL
    small = np.asarray(cv2.resize(image, (pixels, pixels), interpolation=cv2.INTER_AREA), np.uint8)
    centres = tuple((np.arange(side) + 0.5) * MAP_CELL)
    cells = _pool(gradient_planes(small), centres, MAP_CELL).transpose(1, 0, 2)
    around = cv2.GaussianBlur(cells.sum(axis=0), (0, 0), 1.3)
    directions = np.sqrt(cells / (around + _FLAT * around.mean() + 1e-6))
    levels = cv2.resize(np.log(small + np.float32(8)), (side, side), interpolation=cv2.INTER_AREA)
    brightness = np.tanh(2 * (levels - cv2.GaussianBlur(levels, (0, 0), 2)))
    return np.concatenate([(directions - 0.3) * 4, brightness[None] * 2], dtype=np.float32)


def mirror_cell_map(cells: Floats) -> Floats:
    """What `cell_map` gives for the picture's mirror image, from (..., 9, side, side) of the picture itself."""
    return np.ascontiguousarray(cells[..., [*_MIRRORED_DIRECTIONS, DIRECTIONS], :, ::-1])


def _pool(planes: Floats, centres: tuple[float, ...], cell: float) -> Floats:
    """Sum the planes around every (row, column) of these centres: (centres, 8, centres)."""
    side, windows = len(planes), _windows(len(planes), centres, cell)
    return ((windows @ planes.reshape(side, -1)).reshape(-1, side) @ windows.T).reshape(
        len(centres), DIRECTIONS, -1
    )


@cache
def _windows(side: int, centres: tuple[float, ...], cell: float) -> Floats:
    distances = np.abs(np.arange(side) + 0.5 - np.array(centres)[:, None])
    return np.asarray(np.maximum(1 - distances / cell, 0), np.float32)
