"""The conditions that change what a score means: three poses, and poor quality at any pose."""

import numpy as np

from facegraph.base.arrays import Floats
from facegraph.detection.pose import pose_shares

CONDITIONS = ("frontal", "three-quarter", "profile", "poor")


def memberships(yaws: Floats, poorness: Floats) -> Floats:
    """Each face's share in each condition, (n, 4), summing to 1."""
    poses = pose_shares(yaws) * (1 - poorness[:, None])
    return np.column_stack([poses, poorness]).astype(np.float32)
