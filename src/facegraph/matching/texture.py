"""The paper's texture distance (Section 4.1): local binary patterns, compared through the flow."""

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers
from facegraph.features import lbp
from facegraph.features.photometric import tan_triggs
from facegraph.matching.pyramid import pixel_grid, sample

WINDOW = 10
_CODES = 256


def texture_codes(image: Bytes) -> Bytes:
    """Eq. 6 and 7 at each pixel, after Tan-Triggs."""
    return np.asarray(lbp(tan_triggs(image), radius=1, uniform=False, interpolate=False), np.uint8)


def window_distances(source_codes: Bytes, target_codes: Bytes, flow: Floats) -> Floats:
    """Chi-square, 0 to 2, between the codes of each 10 x 10 window and those that its flow points to."""
    height, width = flow.shape[:2]
    matched = sample(target_codes, pixel_grid(flow.shape) + flow, cv2.INTER_NEAREST)
    rows, columns = np.indices((height, width)) // WINDOW
    grid = (rows[-1, -1] + 1, columns[-1, -1] + 1)
    first_bins = (rows * grid[1] + columns) * _CODES

    def histograms(codes: Integers) -> Integers:
        return np.bincount((first_bins + codes).ravel(), minlength=grid[0] * grid[1] * _CODES).reshape(
            *grid, -1
        )

    first, second = histograms(source_codes[:height, :width]), histograms(matched)
    distances: Floats = ((first - second) ** 2 / np.maximum(first + second, 1)).sum(-1) / first.sum(-1)
    return distances
