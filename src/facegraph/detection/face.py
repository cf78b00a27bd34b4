"""A face cut out of a photo, in the one framing that every later stage expects."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.canvas import Frame, to_grey

CROP_SIZE = 100
PORTRAIT_SIZE = 160
CROP_MARGIN = (PORTRAIT_SIZE - CROP_SIZE) // 2
BOX_SIDE = 0.9  # of the frame, which takes in a little background
INNER = np.s_[22:88, 20:80]  # The part of a crop that holds the features, and no hair or background.


class Box(NamedTuple):
    """A rectangle in the pixels of the upright photo."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Face:
    """One face, turned upright and brought to a fixed size.

    Attributes
    ----------
    box
        Where the face is in its photo.
    portrait : (160, 160, 3) uint8
        RGB. The face fills the middle 100 x 100 pixels; the margin lets another model frame it afresh.
    yaw
        Estimated turn of the head in degrees, -90 to 90; positive when the nose points to the picture's right.
    portrait_landmarks : (5, 2) float32, optional
        (x, y) in the portrait of the eyes, the nose tip and the mouth corners, the picture's left one first.
    off_centre
        Distance from the middle of the photo, as a share of its longer side.
    in_view
        The share of the crop that lies inside the photo. The rest is black or repeats the photo's edge.
    confidence
        How sure the search is that this is a face, from 0 to 1.
    frame
        The square of the photo that fills the crop. None where only the box was kept.
    """

    box: Box
    portrait: Bytes
    yaw: float
    portrait_landmarks: Floats | None = None
    off_centre: float = 0.0
    in_view: float = 1.0
    confidence: float = 1.0
    frame: Frame | None = None

    @property
    def landmarks(self) -> Floats | None:
        """`portrait_landmarks` in the pixels of the upright photo; None if the detector gives none."""
        return None if self.portrait_landmarks is None else self.to_photo(self.portrait_landmarks)

    def to_photo(self, points: Floats) -> Floats:
        """Where (n, 2) points of the portrait, as (x, y), lie in the photo."""
        x, y, width, height = self.box
        frame = self.frame or Frame(complex(x + width / 2, y + height / 2), max(width, height) / BOX_SIDE)
        from_centre = (points - (PORTRAIT_SIZE - 1) / 2) @ [1, 1j] / CROP_SIZE
        placed = frame.centre + frame.side * from_centre - (0.5 + 0.5j)
        return np.column_stack([placed.real, placed.imag]).astype(np.float32)

    @property
    def prominence(self) -> float:
        return prominence(math.sqrt(self.box.width * self.box.height), self.off_centre)

    @property
    def colour_crop(self) -> Bytes:
        """The RGB 100 x 100 face, with the eyes near row 38 and the mouth near row 74."""
        return self.portrait[CROP_MARGIN:-CROP_MARGIN, CROP_MARGIN:-CROP_MARGIN]

    @cached_property
    def crop(self) -> Bytes:
        """`colour_crop` in grey, which is what the graph and the dense matcher see."""
        return to_grey(self.colour_crop)

    @cached_property
    def sharpness(self) -> float:
        """Fine detail over coarse detail, so that contrast and exposure do not count."""
        grey = self.crop.astype(np.float32)
        fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma)[INNER] for sigma in (0.8, 1.6, 4.0))
        spreads = [cv2.meanStdDev(band)[1].item() for band in (fine - middle, middle - coarse)]
        return float(spreads[0] / (spreads[1] + 0.2))


def prominence(size: float, off_centre: float) -> float:
    """A face's claim to be its photo's subject: its size, with some preference for the middle."""
    return size * (1 - off_centre)
