"""The oversampled regions of a 100 x 100 crop, and histograms over them (2014 paper, Section III.A)."""

from itertools import pairwise
from typing import Literal

import numpy as np

from facegraph.base.arrays import Floats, Integers
from facegraph.detection.face import CROP_SIZE

GRID_SIDES = (2, 3, 4, 5, 7, 8, 9, 10)
REGION_COUNT = 2 * sum(side**2 for side in GRID_SIDES)

# Where in a reference photo a region may find its match: anywhere, as the paper has it, or in its own row.
Reach = Literal["face", "row"]


def grid(side: int, *, shift: float = 0) -> Integers:
    """Cut a crop into `side` x `side` regions, as rows of (top, left, bottom, right), row by row.

    `shift` moves the inner grid lines down and right by that share of a region, so that the regions
    along the border grow or shrink.
    """
    lines = [0, *(round((line + shift) * CROP_SIZE / side) for line in range(1, side)), CROP_SIZE]
    spans = list(pairwise(lines))
    return np.array([(top, left, bottom, right) for top, bottom in spans for left, right in spans])


def oversampled_regions() -> Integers:
    """The eight grids, each in place and shifted by a quarter: (696, 4), ordered by grid and then by row."""
    grids = [
        np.hstack([grid(side, shift=shift).reshape(side, side, 4) for shift in (0, 0.25)]).reshape(-1, 4)
        for side in GRID_SIDES
    ]
    return np.concatenate(grids)


def bands(reach: Reach) -> list[slice]:
    """The runs of `oversampled_regions` whose members may match each other."""
    sizes = {"face": [REGION_COUNT], "row": [2 * side for side in GRID_SIDES for _ in range(side)]}
    if reach not in sizes:
        raise ValueError(f"reach must be 'face' or 'row', not {reach!r}")
    return [slice(start, stop) for start, stop in pairwise(np.cumsum([0, *sizes[reach]]))]


def region_histograms(codes: Integers, regions: Integers, *, bins: int) -> Floats:
    """Count the codes in each region.

    Parameters
    ----------
    codes : (h, w) or (maps, h, w)
        Integers below `bins`, such as those of `facegraph.features.lbp`.
    regions : (r, 4)
        Rows of (top, left, bottom, right).

    Returns
    -------
    (r, maps * bins) float32
        The maps' histograms side by side, each summing to 1.
    """
    from facegraph.reference.kernels import count_codes

    if codes.ndim not in (2, 3) or codes.dtype.kind not in "iu" or codes.min() < 0 or codes.max() >= bins:
        raise ValueError(f"codes must be one or more maps of integers from 0 to {bins - 1}")
    corners, sizes = regions[:, :2], regions[:, 2:] - regions[:, :2]
    if (corners < 0).any() or (sizes <= 0).any() or (corners + sizes > codes.shape[-2:]).any():
        raise ValueError(f"every region must be a non-empty part of the {codes.shape[-2:]} map")
    maps = np.ascontiguousarray(codes).reshape(-1, *codes.shape[-2:])
    histograms = count_codes(maps, bins, regions).reshape(len(regions), -1)
    histograms /= sizes.prod(axis=1, keepdims=True).astype(np.float32)
    return histograms
