"""Coarse-to-fine matching (Section 3): each level searches around the flow of the level above."""

from dataclasses import dataclass
from typing import TypeVar, cast

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers
from facegraph.matching.maps import Prepared

Image = TypeVar("Image", Bytes, Floats)

# Pixels. Small blocks move in whole steps, and this blur turns their staircase into a slope.
_POLISH = 3


@dataclass(frozen=True, eq=False)
class Registration:
    """Where each pixel of a source image lies in a target image.

    Attributes
    ----------
    flow : (height, width, 2) float32
        Source pixel (row, column) matches the target at (row, column) + flow[row, column].
    energy
        Eq. 1 at the finest level, divided by its number of blocks. Lower is a better match.
    bound
        No labelling of that level has a lower energy than this.
    """

    flow: Floats
    energy: float
    bound: float


def match(source: Prepared, target: Prepared, *, prior: Floats | None = None) -> Registration:
    """Match two images that were prepared with one preset.

    Parameters
    ----------
    prior : (height, width, 2), optional
        The flow to expect. The search starts there, and only departures from it pay for smoothness.
        If it is smaller than the source, only that top left part of the source is matched.
        By default it stretches the whole source over the target.
    """
    # These two import Numba, which loading a model should not.
    from facegraph.matching.costs import cost_volume
    from facegraph.matching.trws import solve

    preset = source.preset
    if target.preset != preset:
        raise ValueError("the two images were prepared with different presets")
    prior = stretch(source.shape, target.shape) if prior is None else prior.astype(np.float32, copy=False)
    height, width = prior.shape[:2]
    departure: Floats = np.zeros((1, 1, 2), np.float32)
    block = 1
    for level, source_map, target_map in zip(preset.levels, source.maps, target.maps, strict=True):
        grid = (-(-height // level.block), -(-width // level.block))
        reach = (level.reach[0] // level.step, level.reach[1] // level.step)
        expected = _regrid(prior, 1, level.block, grid) / level.step
        centres = np.rint(expected + _regrid(departure, block, level.block, grid) / level.step)
        costs = cost_volume(
            source_map,
            target_map,
            centres.astype(np.int64),
            block=level.block // level.step,
            reach=reach,
            truncation=preset.truncation,
            support=preset.support,
        )
        offsets = centres - expected
        solution = solve(
            costs, smoothness=level.smoothness, hard=preset.hard, offsets=offsets, iterations=level.iterations
        )
        labels = solution.labels - reach + _fractions(costs, solution.labels, level.smoothness)
        departure, block = ((offsets + labels) * level.step).astype(np.float32), level.block
    if block < 2 * _POLISH:
        departure = np.asarray(cv2.GaussianBlur(departure, (0, 0), _POLISH / block), np.float32)
    flow = prior + _regrid(departure, block, 1, (height, width))
    blocks = grid[0] * grid[1]
    return Registration(flow, solution.energy / blocks, solution.bounds[-1] / blocks)


def stretch(source_shape: tuple[int, int], target_shape: tuple[int, int]) -> Floats:
    """The flow that lays a whole source over a whole target: zero when their sizes are equal."""
    flow = np.empty((*source_shape, 2), np.float32)
    rows, columns = (
        (np.arange(length) + 0.5) * (target_length / length - 1)
        for length, target_length in zip(source_shape, target_shape, strict=True)
    )
    flow[..., 0], flow[..., 1] = rows[:, None], columns
    return flow


def _regrid(flow: Floats, block: int, new_block: int, shape: tuple[int, int]) -> Floats:
    """Interpolate a flow from the centres of blocks of one size to those of another."""
    ratio = new_block / block
    to_old = np.array([[ratio, 0, (ratio - 1) / 2], [0, ratio, (ratio - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(flow, to_old, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _fractions(costs: Floats, labels: Integers, smoothness: float) -> Floats:
    """How far from each label a parabola through its cost and its two neighbours' has its lowest point."""
    rows, columns, row_labels, column_labels = costs.shape
    sites = np.arange(rows * columns).reshape(rows, columns, 1)
    chosen = (sites * row_labels + labels[..., :1]) * column_labels + labels[..., 1:]
    stride = np.array([column_labels, 1]) * ((labels > 0) & (labels + 1 < (row_labels, column_labels)))
    before, here, after = costs.take(chosen - stride), costs.take(chosen), costs.take(chosen + stride)
    # The smoothness keeps a flat block still, and a perfect match needs no correction.
    curvature = np.maximum(before + after - 2 * here, 0) + smoothness / 2
    limit = np.minimum(np.sqrt(here / curvature) * 2, 0.5)
    fractions: Floats = np.minimum(np.maximum((before - after) / (2 * curvature), -limit), limit)
    return fractions


def pixel_grid(shape: tuple[int, ...]) -> Floats:
    """(height, width, 2) float32: each pixel's own (row, column)."""
    return np.dstack(list(np.indices(shape[:2], np.float32)))


def sample(image: Image, points: Floats, interpolation: int = cv2.INTER_LINEAR) -> Image:
    """Read an image at (height, width, 2) (row, column) points. One outside it reads the nearest pixel."""
    rows, columns = points.astype(np.float32, copy=False).transpose(2, 0, 1)
    return cast(Image, cv2.remap(image, columns, rows, interpolation, borderMode=cv2.BORDER_REPLICATE))


def warp(target: Image, flow: Floats) -> Image:
    """The target as seen through a flow: it comes out in the source's shape."""
    return sample(target, pixel_grid(flow.shape) + flow)
