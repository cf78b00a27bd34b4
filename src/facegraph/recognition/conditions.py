"""The conditions that change what a score means: three poses, and poor quality at any pose."""

import numpy as np

from facegraph.arrays import Floats

CONDITIONS = ("frontal", "three-quarter", "profile", "poor")


def memberships(yaws: Floats, poorness: Floats) -> Floats:
    """Each face's share in each condition, (n, 4), summing to 1. Shares keep scores smooth as a head turns."""
    turn = np.abs(yaws)
    frontal, profile = np.interp(turn, [15, 40], [1, 0]), np.interp(turn, [50, 80], [0, 1])
    poses = np.column_stack([frontal, 1 - frontal - profile, profile]) * (1 - poorness[:, None])
    return np.column_stack([poses, poorness]).astype(np.float32)
