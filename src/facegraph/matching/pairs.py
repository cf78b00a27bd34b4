"""Which of two faces is matched to which, and which way they look."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.face import CROP_SIZE
from facegraph.detection.pose import FRONT, nearest_pose


class Oriented(NamedTuple):
    """A face whose `crop` looks ahead or to the picture's right. Hashable, for caches."""

    pixels: bytes
    pose: str
    mirrored: bool

    @property
    def crop(self) -> Bytes:
        crop = np.frombuffer(self.pixels, np.uint8).reshape(CROP_SIZE, CROP_SIZE)
        return np.ascontiguousarray(crop[:, ::-1]) if self.mirrored else crop

    def unmirror(self, points: Floats) -> Floats:
        """(row, column) points of `crop`, in the crop as it was given."""
        return points * np.array([1, -1]) + np.array([0, CROP_SIZE - 1]) if self.mirrored else points


OrientedPair = tuple[Oriented, Oriented]


@dataclass(frozen=True, eq=False)
class Correspondence:
    """Points that match between two crops.

    Attributes
    ----------
    points_a, points_b : (n, 2)
        (row, column) in each crop. If the heads are turned opposite ways, left cheek matches right cheek.
    agreement : (n,)
        How alike the faces are around each point, from -1 to 1; strangers are near 0.
    weights : (n,)
        Each point's share of the score.
    """

    points_a: Floats
    points_b: Floats
    agreement: Floats
    weights: Floats


def pose_key(source_pose: str, target_pose: str) -> str:
    """What things learnt for a pair of poses are stored under."""
    return f"{source_pose}_to_{target_pose}"


def orient(
    source: Bytes, source_yaw: float, target: Bytes, target_yaw: float, poses: Sequence[str]
) -> OrientedPair:
    """Mirror a pair to look right. A frontal source follows the target, so both show the same cheek."""
    source_pose, target_pose = nearest_pose(source_yaw, poses), nearest_pose(target_yaw, poses)
    mirror_target = bool(target_yaw < 0)
    mirror_source = mirror_target if source_pose == FRONT else bool(source_yaw < 0)
    return (
        Oriented(source.tobytes(), source_pose, mirror_source),
        Oriented(target.tobytes(), target_pose, mirror_target),
    )
