"""What the data term compares: one map of gradients for each level, prepared once for an image."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from facegraph.base.arrays import Bytes, Floats
from facegraph.matching.presets import Level, Preset

MAX_PIXELS = 1024 * 1024
_STRONG_EDGE = 1.5  # Times the image's mean gradient.
_WEAK_EDGE = 0.02
_FLAT_AREA = 0.3  # Of the image's mean gradient. Keeps the noise of flat areas from being scaled up.


@dataclass(frozen=True, eq=False)
class Prepared:
    """An image's (rows, columns, channels) float32 map for each level of `preset`."""

    preset: Preset
    shape: tuple[int, int]
    maps: tuple[Floats, ...]


def prepare(image: Bytes | Floats, preset: Preset) -> Prepared:
    """Compute the maps of a grey or RGB image of at most `MAX_PIXELS`, on any scale of intensity."""
    grey = _checked_grey(np.asarray(image))
    if preset.features == "edges":
        maps = tuple(_subsample(edge_maps(_binomial(grey, level.blur)), level) for level in preset.levels)
    else:
        directions = _rectified_gradients(grey)
        maps = tuple(_orientation_map(directions, level) for level in preset.levels)
    return Prepared(preset, (grey.shape[0], grey.shape[1]), maps)


def edge_maps(grey: Floats) -> Floats:
    """Horizontal and vertical edges, each scaled to [-1, 1], with the weak ones set to zero (Section 2.1)."""
    # Dividing by the strongest edge would leave all but the outline of the head close to zero.
    edges = np.dstack(
        [np.tanh(slope / max(_STRONG_EDGE * np.abs(slope).mean(), 1e-4)) for slope in _gradients(grey)]
    )
    edges[np.abs(edges) < _WEAK_EDGE] = 0
    return edges


def _checked_grey(image: NDArray[Any]) -> Floats:
    if (
        image.dtype.kind not in "buif"
        or image.size == 0
        or image.ndim < 2
        or image.shape[2:] not in ((), (3,))
    ):
        raise ValueError(f"expected a grey or RGB image, not {image.dtype} of shape {image.shape}")
    if image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise ValueError(f"an image of shape {image.shape} has over {MAX_PIXELS:,} pixels: reduce it first")
    pixels = image.astype(np.float32, order="C")
    if not np.isfinite(pixels).all():
        raise ValueError("the image holds a value that is not finite")
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
    return np.asarray((grey - grey.min()) / (np.ptp(grey) or 1), np.float32)


def _gradients(grey: Floats) -> tuple[Floats, Floats]:
    down, across = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1))
    return np.asarray(down, np.float32), np.asarray(across, np.float32)


def _rectified_gradients(grey: Floats) -> Floats:
    down, across = _gradients(grey)
    directions = np.maximum(cv2.merge([down, -down, across, -across]), 0, dtype=np.float32)
    scaled: Floats = directions / max(4 * directions.mean(), 1e-6)
    return scaled


def _orientation_map(directions: Floats, level: Level) -> Floats:
    """Square roots of local histograms, so that squared differences are Hellinger distances."""
    histograms = _subsample(_binomial(directions, level.blur), level)
    totals = histograms @ np.ones((4, 4), np.float32)
    roots: Floats = np.sqrt(histograms / (totals + _FLAT_AREA))
    return roots


def _binomial(image: Floats, order: int) -> Floats:
    taps = np.array([math.comb(order, tap) / 2**order for tap in range(order + 1)], np.float32)
    return np.asarray(cv2.sepFilter2D(image, -1, taps, taps), np.float32)


def _subsample(image: Floats, level: Level) -> Floats:
    first_row, first_column = (min(level.step // 2, length - 1) for length in image.shape[:2])
    return np.ascontiguousarray(image[first_row :: level.step, first_column :: level.step])
