"""Drawing training faces and pairs from a reference set of any size and any mix of poses."""

from itertools import combinations_with_replacement, islice, zip_longest

import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers, first_rows
from facegraph.detection.pose import POSE_YAWS, nearest_pose
from facegraph.matching.pairs import Oriented, OrientedPair, Upright, orient

_FEWEST_PEOPLE = 3


class ReferenceFaces:
    """Labelled crops, sorted by pose. A pose that too few people show is merged into its neighbour."""

    def __init__(self, crops: Bytes, people: Integers, yaws: Floats, seed: int) -> None:
        self._faces = [Upright(crop, yaw, {}) for crop, yaw in zip(crops, yaws, strict=True)]
        self._people = people
        self._random = np.random.default_rng(seed)
        self.poses = list(POSE_YAWS)
        while True:
            self._pose_of = np.array([nearest_pose(yaw, self.poses) for yaw in yaws])
            counts = [len(np.unique(people[self._pose_of == pose])) for pose in self.poses]
            if len(counts) == 1 or min(counts) >= _FEWEST_PEOPLE:
                break
            del self.poses[int(np.argmin(counts))]
        self.pose_pairs = list(combinations_with_replacement(self.poses, 2))

    def faces(self, pose: str, most: int) -> list[Oriented]:
        """One random face each of at most `most` people."""
        rows = self._shuffled(pose)
        firsts = first_rows(self._people[rows])
        return [self._pair(row, row)[1] for row in rows[firsts[:most]]]

    def true_pairs(self, source_pose: str, target_pose: str, most: int) -> list[OrientedPair]:
        """Random pairs of two photos of one person. No source is used twice before each is used once."""
        targets = self._shuffled(target_pose)
        choices = []
        for source in self._shuffled(source_pose):
            own = targets[(self._people[targets] == self._people[source]) & (targets != source)]
            if len(own):
                choices.append([(source, target) for target in self._random.permutation(own)[:most]])
            if len(choices) == most:
                break
        in_turns = (rows for turn in zip_longest(*choices) for rows in turn if rows)
        return [self._pair(*rows) for rows in islice(in_turns, most)]

    def stranger_pairs(self, source_pose: str, target_pose: str, count: int) -> list[OrientedPair]:
        """Random pairs of two people. Photos are reused, since preparing one is the dearer step."""
        sources, targets = self._shuffled(source_pose), self._shuffled(target_pose)
        pairs = []
        for source in self._random.choice(sources[: count // 4], count):
            others = targets[self._people[targets] != self._people[source]]
            pairs.append(self._pair(source, self._random.choice(others[: count // 4])))
        return pairs

    def _shuffled(self, pose: str) -> Integers:
        return self._random.permutation(np.flatnonzero(self._pose_of == pose))

    def _pair(self, source: int, target: int) -> OrientedPair:
        return orient(self._faces[source], self._faces[target], self.poses)
