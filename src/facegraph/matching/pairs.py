"""Which of two faces is matched to which, and which way they look."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facegraph.arrays import Bytes, Floats, Integers
from facegraph.detection.face import CROP_SIZE

# Front, three-quarter and profile, in degrees.
POSE_YAWS = (0, 45, 85)
FRONT = 0


class Oriented(NamedTuple):
    """A face whose `crop` looks ahead or to the picture's right. Hashable, so that work on it can be cached."""

    pixels: bytes
    pose: int
    mirrored: bool

    @property
    def crop(self) -> Bytes:
        crop = np.frombuffer(self.pixels, np.uint8).reshape(CROP_SIZE, CROP_SIZE)
        return np.ascontiguousarray(crop[:, ::-1]) if self.mirrored else crop

    def unmirror(self, points: Floats) -> Floats:
        """(row, column) points of `crop`, in the crop as it was given."""
        return points * np.array([1, -1]) + np.array([0, CROP_SIZE - 1]) if self.mirrored else points


Pair = tuple[Oriented, Oriented]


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


def nearest_pose(yaw: float, poses: Sequence[int]) -> int:
    return min(poses, key=lambda pose: abs(abs(yaw) - POSE_YAWS[pose]))


def orient(source: Bytes, source_yaw: float, target: Bytes, target_yaw: float, poses: Sequence[int]) -> Pair:
    """Mirror a pair to look right. A frontal source follows the target, so both show the same cheek."""
    source_pose, target_pose = nearest_pose(source_yaw, poses), nearest_pose(target_yaw, poses)
    mirror_target = bool(target_yaw < 0)
    mirror_source = mirror_target if source_pose == FRONT else bool(source_yaw < 0)
    return (
        Oriented(source.tobytes(), source_pose, mirror_source),
        Oriented(target.tobytes(), target_pose, mirror_target),
    )


class ReferenceFaces:
    """Labelled crops to draw training faces and pairs from."""

    _FEWEST_PEOPLE = 3

    def __init__(self, crops: Bytes, people: Integers, yaws: Floats, seed: int) -> None:
        self._crops, self._people, self._yaws = crops, people, yaws
        self._random = np.random.default_rng(seed)
        # A pose that too few people show is merged into its neighbour.
        self.poses = list(range(len(POSE_YAWS)))
        while True:
            self._pose_of = np.array([nearest_pose(yaw, self.poses) for yaw in yaws])
            counts = [len(np.unique(people[self._pose_of == pose])) for pose in self.poses]
            if len(counts) == 1 or min(counts) >= self._FEWEST_PEOPLE:
                break
            del self.poses[int(np.argmin(counts))]

    def faces(self, pose: int, most: int, *, one_each: bool = False) -> list[Oriented]:
        """Random faces of a pose, spread evenly over its people."""
        rows = self._random.permutation(np.flatnonzero(self._pose_of == pose))
        firsts = np.sort(np.unique(self._people[rows], return_index=True)[1])
        rows = rows[firsts] if one_each else np.concatenate([rows[firsts], np.delete(rows, firsts)])
        return [self._pair(row, row)[1] for row in rows[:most]]

    def pairs(self, source_pose: int, target_pose: int, most: int, *, same_person: bool) -> list[Pair]:
        """Random pairs of two different photos, taken from the sources in turn."""
        targets = np.flatnonzero(self._pose_of == target_pose)
        partners = {}
        for source in self._random.permutation(np.flatnonzero(self._pose_of == source_pose)):
            fitting = targets[
                ((self._people[targets] == self._people[source]) == same_person) & (targets != source)
            ]
            if len(fitting) and len(partners) < most:
                partners[source] = self._random.permutation(fitting)[:most]
        turns = [
            (turn, source, target) for source in partners for turn, target in enumerate(partners[source])
        ]
        return [self._pair(source, target) for _, source, target in sorted(turns, key=lambda t: t[0])[:most]]

    def _pair(self, source: int, target: int) -> Pair:
        return orient(
            self._crops[source], self._yaws[source], self._crops[target], self._yaws[target], self.poses
        )
