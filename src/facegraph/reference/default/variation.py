"""Casual copies of reference photos. What differs between a photo and its copy says nothing of identity."""

import math

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats

# In crop sides: a feature's place beside, ahead of and below the head's axis, then its width, height and rise.
_FEATURES = (
    (0, 0.36, 0.06, 0.07, 0.08, 0.1),
    (-0.17, 0.22, -0.12, 0.1, 0.055, -0.05),
    (0.17, 0.22, -0.12, 0.1, 0.055, -0.05),
    (0, 0.27, 0.24, 0.12, 0.045, 0.025),
)


def cut_tightly(image: Bytes, random: np.random.Generator, *, margin: int = 0) -> tuple[Bytes, float]:
    """A crop, with any `margin`, as it would come from a photo that ends just outside the face's features.

    Also returns the share of the crop that is still in view.
    """
    side = len(image) - 2 * margin
    cuts = random.uniform((0.15, 0, 0.1), (0.3, 0.15, 0.24)) * side
    top, bottom, beside = (round(cut) + margin for cut in cuts)
    kept = image[top : len(image) - bottom, beside:-beside]
    padded = cv2.copyMakeBorder(kept, top, bottom, beside, beside, cv2.BORDER_REPLICATE)
    return np.asarray(padded), kept.shape[0] * kept.shape[1] / side**2


def casual_copy(crop: Bytes, yaw: float, random: np.random.Generator) -> Bytes:
    """The crop turned a little, relit, taken by another camera and, often, cut tightly or put elsewhere."""
    side = len(crop)
    down, across = (np.mgrid[:side, :side].astype(np.float32) + 0.5) / side - 0.5
    radius = (across / 0.45) ** 2 + ((down - 0.05) / 0.6) ** 2
    depth = _generic_depth(down, across, radius, math.radians(yaw))

    def field(cells: int) -> Floats:
        knots = random.standard_normal((cells, cells), np.float32)
        return np.asarray(cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC))

    turn, nod, zoom, roll, right, lower = random.normal(0, (0.15, 0.2, 0.025, 0.025, 0.012, 0.012)).tolist()
    nearness = random.normal(0, 0.15) * depth  # A near camera enlarges the nose and narrows the ears.
    columns = across * (1 + zoom + nearness) + roll * down + turn * depth + right + 0.004 * field(5)
    rows = down * (1 + zoom + nearness) - roll * across + nod * depth + lower + 0.006 * field(5)
    columns, rows = (((axis + 0.5) * side - 0.5).astype(np.float32) for axis in (columns, rows))
    grey = cv2.remap(crop / np.float32(255), columns, rows, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)

    slope_down, slope_across = np.gradient(depth * side)
    from_right, from_below = random.normal((0, -0.2), (0.7, 0.5)).tolist()
    light = np.tanh(-from_right * slope_across - from_below * slope_down) + random.uniform(0, 0.3) * field(5)
    grey = (np.maximum(grey, 0) * np.exp(0.7 * light - 0.2)) ** random.uniform(0.8, 1.6)
    if random.random() < 0.5:
        outside = np.clip((radius + 0.1 * field(4) - random.uniform(0.6, 1)) * 8, 0, 1)
        backdrop = random.uniform(0.1, 0.6) * (1 + 0.6 * np.tanh(2 * field(int(random.integers(3, 12)))))
        grey += outside * (backdrop - grey)
    copy = through_a_camera(np.asarray(grey), random)
    return cut_tightly(copy, random)[0] if random.random() < 0.25 else copy


def _generic_depth(down: Floats, across: Floats, radius: Floats, yaw: float) -> Floats:
    """An ellipsoid with a nose, eye sockets and lips."""
    depth = 0.4 * np.sqrt(np.maximum(1 - radius, 0) + 0.05) - 0.35
    for beside, ahead, row, width, height, rise in _FEATURES:
        column = beside * math.cos(yaw) + ahead * math.sin(yaw)
        depth += rise * np.exp(-(((across - column) / width) ** 2) - ((down - row) / height) ** 2)
    return np.asarray(depth)


def through_a_camera(grey: Floats, random: np.random.Generator) -> Bytes:
    soft = cv2.GaussianBlur(grey, (0, 0), random.uniform(0.3, 1.2))
    sharpened = soft + (soft - cv2.GaussianBlur(soft, (0, 0), 2)) * 1.5 * random.random() ** 2
    noisy = np.clip(255 * sharpened + random.normal(0, random.uniform(0, 3), grey.shape), 0, 255)
    jpeg = cv2.imencode(
        ".jpg", noisy.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 100))]
    )[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
