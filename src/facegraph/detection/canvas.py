"""Cutting turned and scaled windows out of a photo of any size, without aliasing."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats

_STEPS = np.linspace(-0.475, 0.475, 20)
_GRID = _STEPS + 1j * _STEPS[:, None]


class Frame(NamedTuple):
    """A square in a photo. Points are complex, x + iy, from the photo's top left corner.

    `side` points along the square's top edge, so its length is the size and its angle the roll.
    """

    centre: complex
    side: complex

    @property
    def size(self) -> float:
        return abs(self.side)

    def overlaps(self, other: "Frame", within: float = 0.4) -> bool:
        """Whether the centres are closer than `within` of the larger size."""
        return abs(self.centre - other.centre) < within * max(self.size, other.size)


class Canvas:
    """An RGB photo with its halvings, which are made as they are needed."""

    def __init__(self, photo: Bytes) -> None:
        self.height: int = photo.shape[0]
        self.width: int = photo.shape[1]
        self.shorter_side = min(self.width, self.height)
        self.whole: Frame = Frame(complex(self.width, self.height) / 2, max(self.width, self.height))
        self._levels = {0: photo}

    def reduced(self, scale: float) -> Bytes:
        """The whole photo at `scale` times its size."""
        level, _ = self._level_for(1 / scale)
        size = max(round(self.width * scale), 1), max(round(self.height * scale), 1)
        # Less than a halving is left to do, so interpolating aliases little, in an eighth of the time of averaging.
        return level if size == level.shape[1::-1] else np.asarray(cv2.resize(level, size))

    def cut(self, frame: Frame, span: float, pixels: int, *, repeat_edge: bool = True) -> Bytes:
        """An upright window of `span` frame sides, `pixels` across. Beyond the photo lies its edge, or black."""
        level, reduction = self._level_for(frame.size * span / pixels)
        # Averaging squares of four is several times as fast as reducing by any other factor.
        across = 2 * pixels if frame.size * span / reduction > pixels else pixels
        step = frame.side * span / reduction / across
        corner = frame.centre / reduction - step * (across - 1) / 2 * (1 + 1j) - (0.5 + 0.5j)
        warp = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        border = cv2.BORDER_REPLICATE if repeat_edge else cv2.BORDER_CONSTANT
        window = cv2.warpAffine(level, warp, (across, across), flags=flags, borderMode=border)
        return resize(np.asarray(window), pixels, pixels)

    def strip(self, centres: Floats, sides: Floats, pixels: int) -> Bytes:
        """Many upright squares of like size, at (n, 2) centres, side by side and `pixels` across each."""
        level, reduction = self._level_for(float(sides.min()) / pixels)
        offsets = np.outer(sides, (np.arange(pixels) + 0.5) / pixels - 0.5)
        x, y = (((centres[:, [axis]] + offsets) / reduction - 0.5).astype(np.float32) for axis in (0, 1))
        maps = np.tile(x.ravel(), (pixels, 1)), np.repeat(y.T, pixels, axis=1)
        return np.asarray(cv2.remap(level, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))

    def share_inside(self, frame: Frame) -> float:
        """How much of the frame lies inside the photo."""
        x, y = frame.centre.real, frame.centre.imag
        if min(x, y, self.width - x, self.height - y) > frame.size * 0.71:
            return 1.0
        points = frame.centre + frame.side * _GRID
        inside = (
            (points.real > 0) & (points.real < self.width) & (points.imag > 0) & (points.imag < self.height)
        )
        return int(np.count_nonzero(inside)) / inside.size

    def touches(self, frame: Frame) -> bool:
        """Whether a quarter or more of the frame lies inside the photo."""
        return self.share_inside(frame) >= 0.25

    def off_centre(self, frame: Frame) -> float:
        """The frame's distance from the middle, as a share of the photo's longer side."""
        return abs(frame.centre - self.whole.centre) / self.whole.size

    def _level_for(self, step: float) -> tuple[Bytes, int]:
        """The smallest halving whose pixels are at most `step` of the photo's, and their size."""
        halvings = int(math.log2(max(min(step, self.width, self.height), 1)))
        return self._level(halvings), 2**halvings

    def _level(self, halvings: int) -> Bytes:
        if halvings not in self._levels:
            self._levels[halvings] = _halved(self._level(halvings - 1))
        return self._levels[halvings]


def _halved(image: Bytes) -> Bytes:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return resize(image[: 2 * height, : 2 * width], width, height)


def resize(image: Bytes, width: int, height: int) -> Bytes:
    interpolation = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (width, height), interpolation=interpolation))


def to_grey(image: Bytes) -> Bytes:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
