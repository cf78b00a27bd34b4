"""The three poses, and the one place that says which turn of the head is which."""

from collections.abc import Sequence

import numpy as np

from facegraph.base.arrays import Floats, Integers

FRONT = "front"
# The typical turn of each pose, in degrees.
POSE_YAWS = {FRONT: 0, "three-quarter": 45, "profile": 85}
# The turns over which one pose fades into the next. Stored calibrations depend on them.
_FADES = ((15, 40), (50, 80))
# Reports use round numbers within those fades.
BAND_BOUNDS = (30, 60)


def nearest_pose(yaw: float, poses: Sequence[str]) -> str:
    """The best of the `poses` that a reference set offers."""
    return min(poses, key=lambda pose: abs(abs(yaw) - POSE_YAWS[pose]))


def pose_shares(yaws: Floats) -> Floats:
    """Each face's share in each pose, (n, 3), summing to 1. Shares keep scores smooth as a head turns."""
    turned, profile = (np.interp(np.abs(yaws), fade, [0, 1]) for fade in _FADES)
    return np.column_stack([1 - turned, turned - profile, profile])


def pose_bands(yaws: Floats) -> Integers:
    """Each face's pose, as 0, 1 or 2. NaN gives 3."""
    return np.searchsorted([*BAND_BOUNDS, np.inf], np.abs(yaws))
