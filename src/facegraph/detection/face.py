"""A face cut out of a photo, in the one framing that every later stage expects."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from facegraph.arrays import Bytes, Floats
from facegraph.detection.canvas import to_grey

CROP_SIZE = 100
PORTRAIT_SIZE = 160
CROP_MARGIN = (PORTRAIT_SIZE - CROP_SIZE) // 2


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
    landmarks : (5, 2) float32, optional
        (x, y) in the portrait of the eyes, the nose tip and the mouth corners, the picture's left one first.
    off_centre
        Distance from the middle of the photo, as a share of its longer side.
    in_view
        The share of the crop that lies inside the photo. The rest repeats the photo's edge.
    """

    box: Box
    portrait: Bytes
    yaw: float
    landmarks: Floats | None = None
    off_centre: float = 0.0
    in_view: float = 1.0

    @property
    def colour_crop(self) -> Bytes:
        """The RGB 100 x 100 face, with the eyes near row 38 and the mouth near row 74."""
        return self.portrait[CROP_MARGIN:-CROP_MARGIN, CROP_MARGIN:-CROP_MARGIN]

    @cached_property
    def crop(self) -> Bytes:
        """`colour_crop` in grey, which is what the graph and the dense matcher see."""
        return to_grey(self.colour_crop)

    @cached_property
    def tint(self) -> Floats:
        """The chroma of the skin and of the surroundings. It follows camera and lamp, but not brightness."""
        chroma = cv2.cvtColor(self.portrait[::4, ::4], cv2.COLOR_RGB2YCrCb)[..., 1:]
        skin, surroundings = chroma[15:28, 14:26], chroma[:28, [0, 1, 2, -3, -2, -1]]
        return np.concatenate([np.median(part, axis=(0, 1)) for part in (skin, surroundings)])
