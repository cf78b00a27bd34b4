"""Casual copies of reference photos. What differs between a photo and its copy says nothing of identity."""

import math

import cv2
import numpy as np

from facegraph.arrays import Bytes, Floats


def casual_copy(crop: Bytes, yaw: float, random: np.random.Generator) -> Bytes:
    """The crop turned and nodded a little, relit, softened and, half the time, among other surroundings."""
    side = len(crop)
    down, across = (np.mgrid[:side, :side].astype(np.float32) + 0.5) / side - 0.5

    def field(cells: int) -> Floats:
        knots = random.standard_normal((cells, cells), np.float32)
        return np.asarray(cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC))

    # A generic head: an ellipsoid with a nose.
    radius = (across / 0.45) ** 2 + ((down - 0.05) / 0.6) ** 2
    depth = 0.4 * np.sqrt(np.maximum(1 - radius, 0) + 0.05) - 0.35
    depth += 0.1 * np.exp(
        -(((across - 0.36 * math.sin(math.radians(yaw))) / 0.08) ** 2) - ((down - 0.05) / 0.1) ** 2
    )
    turn, nod, zoom, roll, right, lower = random.normal(0, (0.15, 0.2, 0.025, 0.025, 0.012, 0.012)).tolist()
    columns = across * (1 + zoom) + roll * down + turn * depth + right + 0.004 * field(5)
    rows = down * (1 + zoom) - roll * across + nod * depth + lower + 0.006 * field(5)
    maps = (((axis + 0.5) * side - 0.5).astype(np.float32) for axis in (columns, rows))
    grey = cv2.remap(
        crop.astype(np.float32) / 255, next(maps), next(maps), cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
    )

    slope_down, slope_across = np.gradient(depth * side)
    from_right, from_below = random.normal(0, (0.6, 0.4)).tolist()
    light = np.tanh(-from_right * slope_across - from_below * slope_down) + random.uniform(0, 0.3) * field(5)
    grey = (np.maximum(grey, 0) * np.exp(0.7 * light - 0.2)) ** random.uniform(0.8, 1.6)
    if random.random() < 0.5:
        outside = np.clip((radius + 0.1 * field(4) - random.uniform(0.6, 1)) * 8, 0, 1)
        grey += outside * (
            random.uniform(0.1, 0.6) * (1 + 0.6 * np.tanh(2 * field(int(random.integers(3, 12))))) - grey
        )
    grey = cv2.GaussianBlur(grey, (0, 0), random.uniform(0.3, 1.2))
    return np.asarray(
        np.clip(255 * grey + random.normal(0, random.uniform(0, 3), grey.shape), 0, 255), np.uint8
    )
