"""The texture that the default expert compares: 3 x 3 gradient histograms around each node of a grid."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facegraph.base.arrays import Bytes, Floats
from facegraph.features.patches import DIRECTIONS, gradient_planes

SIDE = 15
_CELL = 6
_POOLING, _CONTRAST_POOLING = 1.2, 2.5  # Gaussian deviations, in samples of the map.
_FLAT_AREA = 0.03
PATCH_LENGTH = 3 * 3 * DIRECTIONS

# (row, column) in the crop of each node, in raster order.
NODES = 8 + _CELL * np.indices((SIDE, SIDE)).reshape(2, -1).T
_AROUND = _CELL * (np.indices((3, 3)).reshape(2, -1).T - 1)


def histogram_map(crop: Bytes) -> Floats:
    """(50, 50, 8) root histograms of the gradient's direction, at every second pixel."""
    votes = cv2.merge(list(gradient_planes(crop).swapaxes(0, 1)))
    halved = cv2.resize(votes, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    pooled = cv2.GaussianBlur(halved, (7, 7), _POOLING)
    contrast = cv2.GaussianBlur(pooled @ np.ones(DIRECTIONS, np.float32), (0, 0), _CONTRAST_POOLING)
    return np.asarray(np.sqrt(pooled / (contrast[..., None] + _FLAT_AREA)), np.float32)


def cell_grid(histograms: Floats) -> Floats:
    """The (17, 17, 8) histograms that the nodes' patches are made of."""
    return histograms[1 :: _CELL // 2, 1 :: _CELL // 2]


def grid_patches(cells: Floats) -> Floats:
    """(..., nodes, 72) patches from (..., 17, 17, 8) cells."""
    windows = sliding_window_view(cells.astype(np.float32), (3, 3), axis=(-3, -2))
    return np.moveaxis(windows, -3, -1).reshape(*cells.shape[:-3], len(NODES), PATCH_LENGTH)


def patches_at(histograms: Floats, points: Floats) -> Floats:
    """(nodes, 72) patches around (nodes, 2) points of the crop, which need not be whole pixels."""
    rows, columns = ((points[:, None] + _AROUND) / 2).astype(np.float32).transpose(2, 0, 1)
    sampled = cv2.remap(histograms, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sampled, np.float32).reshape(len(points), PATCH_LENGTH)
