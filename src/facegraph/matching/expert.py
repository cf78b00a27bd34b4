"""The dense matcher as a recogniser: a standardised score for any two faces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facegraph.arrays import Bytes, Floats, Integers
from facegraph.detection.face import CROP_SIZE, Face
from facegraph.errors import TrainingError
from facegraph.matching.learning import fit_learnt_scorers
from facegraph.matching.learnt import LearntScorer
from facegraph.matching.pairs import Correspondence, Oriented, ReferenceFaces, orient

_STRANGER_PAIRS = 300


@dataclass(frozen=True, eq=False)
class PosePair:
    """The scorer for one pair of poses, and the mean and deviation of strangers' scores under it."""

    source_pose: int
    target_pose: int
    scorer: LearntScorer
    mean: float
    deviation: float


@dataclass(frozen=True, eq=False)
class DenseExpert:
    """Scores faces by matching them densely. The more frontal face of a pair is matched to the other."""

    pose_pairs: tuple[PosePair, ...]

    def score(self, probe: Face, faces: Sequence[Face]) -> Floats:
        """(n,) float32 scores, in deviations above reference strangers at the same two poses."""
        scores = np.empty(len(faces), np.float32)
        for index, face in enumerate(faces):
            poses, source, target = (
                self._arrange(face, probe) if _leads(face, probe) else self._arrange(probe, face)
            )
            scores[index] = (poses.scorer.score(source, target) - poses.mean) / poses.deviation
        return scores

    def correspond(self, a: Face, b: Face) -> Correspondence:
        """The matches behind the score of two faces."""
        if not _leads(a, b):
            found = self.correspond(b, a)
            return replace(found, points_a=found.points_b, points_b=found.points_a)
        poses, source, target = self._arrange(a, b)
        found = poses.scorer.correspond(source, target)
        return replace(
            found, points_a=source.unmirror(found.points_a), points_b=target.unmirror(found.points_b)
        )

    def _arrange(self, first: Face, second: Face) -> tuple[PosePair, Oriented, Oriented]:
        by_poses = {(pair.source_pose, pair.target_pose): pair for pair in self.pose_pairs}
        poses = [source_pose for source_pose, target_pose in by_poses if source_pose == target_pose]
        source, target = orient(first.crop, first.yaw, second.crop, second.yaw, poses)
        return by_poses[source.pose, target.pose], source, target


def _leads(a: Face, b: Face) -> bool:
    """Whether `a` is the source. Ties go by the pixels, so a score never depends on the order of its faces."""
    return (abs(a.yaw), a.crop.tobytes()) <= (abs(b.yaw), b.crop.tobytes())


def fit_dense_expert(
    crops: Bytes, people: Integers, yaws: Floats, *, preset: str = "default", seed: int = 0
) -> DenseExpert:
    """Learn from reference faces. The result holds gradient histograms of a few of them, and no photo.

    Parameters
    ----------
    crops : (n, 100, 100) uint8
    people : (n,)
        Equal for photos of one person.
    yaws : (n,)
        Degrees, as in `Face.yaw`.
    preset
        `default`, or `him2009` for the paper's texture and structure distances.
    """
    if (
        crops.shape != (len(people), CROP_SIZE, CROP_SIZE)
        or crops.dtype != np.uint8
        or len(yaws) != len(people)
    ):
        raise ValueError(
            f"expected a uint8 crop and a yaw for each of {len(people)} labels, not {crops.shape}"
        )
    if len(np.unique(people)) < 2:
        raise TrainingError("the dense matcher needs photos of at least two people")
    reference = ReferenceFaces(crops, people, yaws, seed)
    pose_pairs = []
    for poses, scorer in fit_learnt_scorers(reference).items():
        scores = [scorer.score(*pair) for pair in reference.pairs(*poses, _STRANGER_PAIRS, same_person=False)]
        pose_pairs.append(PosePair(*poses, scorer, float(np.mean(scores)), float(np.std(scores)) or 1.0))
    return DenseExpert(tuple(pose_pairs))
