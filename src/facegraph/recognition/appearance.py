"""How a face's photo looks, whoever it shows: detail, light and colour, cell by cell."""

import cv2
import numpy as np

from facegraph.base.arrays import Floats
from facegraph.detection.face import Face

_CELLS = (5, 5)
_FEATURES = np.s_[10:90, 10:90]


def appearance(face: Face) -> Floats:
    """132 numbers. Masks, blur, grain and odd light all show in them."""
    crop = face.colour_crop[_FEATURES][:, :: 1 if face.yaw >= 0 else -1]
    colours = cv2.cvtColor(crop, cv2.COLOR_RGB2YCrCb).astype(np.float32)
    light = np.ascontiguousarray(colours[..., 0])
    soft = cv2.blur(light, (3, 3))
    fine, coarse = np.abs(light - soft), np.abs(soft - cv2.blur(soft, (7, 7)))
    means, contrast = cv2.mean(colours)[:3], float(light.std()) + 1
    detail = [np.log(_by_cell(band) / contrast + 0.005).ravel() for band in (fine, coarse)]
    shades = (_by_cell(colours) - means) / (contrast, 8, 8)
    # Detail that lies in a few sharp edges is drawn or pixelated, not photographed.
    edginess = np.log(float(np.mean(fine * fine)) / (float(fine.mean()) ** 2 + 0.01) + 0.01)
    whole = [np.log(means[0] + 1), np.log(contrast), *means[1:], edginess, abs(face.yaw), face.in_view]
    return np.concatenate([*detail, shades.ravel(), whole], dtype=np.float32)


def _by_cell(image: Floats) -> Floats:
    return np.asarray(cv2.resize(image, _CELLS, interpolation=cv2.INTER_AREA), np.float32)
