"""Local binary patterns (Ojala, Pietikainen and Maenpaa 2002)."""

import math

import numpy as np

from facegraph.base.arrays import Bytes, Floats

UNIFORM_CODES = 59


def lbp(image: Bytes | Floats, *, radius: float = 3, uniform: bool = True, interpolate: bool = True) -> Bytes:
    """Code each pixel by which of eight points on a circle around it are at least as bright.

    Parameters
    ----------
    image : (..., h, w)
        One grey image or a stack of them. Beyond the border, the border pixel repeats.
    radius
        Of the circle, in pixels. The 2014 paper uses 3.
    uniform
        Give the 58 patterns with at most two changes around the circle a code each, and the rest one
        code together, numbered as scikit-image's "nri_uniform". Otherwise codes are the 256 bit patterns.
    interpolate
        Sample bilinearly. Otherwise take the nearest pixel, which at radius 1 is the plain 3 x 3 operator.

    Returns
    -------
    (..., h, w) uint8
        Bit 0 is the point to the right; the others follow anticlockwise.
    """
    if image.ndim < 2 or radius <= 0:
        raise ValueError(f"lbp needs an image and a positive radius, not shape {image.shape} and {radius}")
    centre = np.asarray(image, np.float32)
    height, width = centre.shape[-2:]
    margin = math.ceil(radius)
    padded = np.pad(centre, [(0, 0)] * (centre.ndim - 2) + [(margin, margin)] * 2, mode="edge")
    decimals = 5 if interpolate else 0
    codes = np.zeros(centre.shape, np.uint8)
    for bit in range(8):
        down = round(-radius * math.sin(bit * math.pi / 4), decimals)
        right = round(radius * math.cos(bit * math.pi / 4), decimals)
        # Interpolating differences, not intensities, keeps a flat area exactly at a tie.
        excess = sum(
            (padded[..., row : row + height, column : column + width] - centre) * (row_share * column_share)
            for row, row_share in _taps(margin + down)
            for column, column_share in _taps(margin + right)
        )
        codes += np.greater_equal(excess, 0) * np.uint8(1 << bit)
    return _UNIFORM_CODE_OF.take(codes) if uniform else codes


def _taps(position: float) -> list[tuple[int, float]]:
    """The one or two pixels that a position lies between, each with its share."""
    first = math.floor(position)
    fraction = position - first
    return [(first, 1 - fraction), (first + 1, fraction)] if fraction else [(first, 1.0)]


def _uniform_code_table() -> Bytes:
    table = np.full(256, UNIFORM_CODES - 1, np.uint8)
    table[0], table[255] = 0, UNIFORM_CODES - 2
    for ones in range(1, 8):
        run = (1 << ones) - 1
        for turn in range(8):
            table[(run >> turn | run << (8 - turn)) & 255] = 1 + (ones - 1) * 8 + turn
    return table


_UNIFORM_CODE_OF = _uniform_code_table()
