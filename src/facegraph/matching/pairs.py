"""Which of two faces is matched to which, and which way they look."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.face import CROP_SIZE, Face
from facegraph.detection.pose import FRONT, nearest_pose

Made = TypeVar("Made")

_REMEMBERED_FACES = 512  # About 70 MB.
# Weakly, so that what was prepared from a face goes when the face does.
_memos: WeakKeyDictionary[Face, dict[Hashable, Any]] = WeakKeyDictionary()
_memos_lock = threading.Lock()


class Upright(NamedTuple):
    """A crop as it was found, with a place for what is prepared from it."""

    crop: Bytes
    yaw: float
    memo: dict[Hashable, Any]

    @classmethod
    def of(cls, face: Face) -> "Upright":
        with _memos_lock:
            memo = _memos[face] = _memos.pop(face, {})
            if len(_memos) > _REMEMBERED_FACES:
                del _memos[next(iter(_memos))]
        return cls(face.crop, face.yaw, memo)


@dataclass(frozen=True)
class Oriented:
    """A face whose `crop` looks ahead or to the picture's right."""

    pixels: bytes
    pose: str
    mirrored: bool
    memo: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)

    def remember(self, key: Hashable, make: Callable[[], Made]) -> Made:
        if (key, self.mirrored) not in self.memo:
            self.memo[key, self.mirrored] = make()
        made: Made = self.memo[key, self.mirrored]
        return made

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


def orient(source: Upright, target: Upright, poses: Sequence[str]) -> OrientedPair:
    """Mirror a pair to look right. A frontal source follows the target, so both show the same cheek."""
    source_pose, target_pose = nearest_pose(source.yaw, poses), nearest_pose(target.yaw, poses)
    mirror_target = bool(target.yaw < 0)
    mirror_source = mirror_target if source_pose == FRONT else bool(source.yaw < 0)
    return (
        Oriented(source.crop.tobytes(), source_pose, mirror_source, source.memo),
        Oriented(target.crop.tobytes(), target_pose, mirror_target, target.memo),
    )
