"""The dense matcher as a recogniser: a standardised score for any two faces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers
from facegraph.detection.face import CROP_SIZE, Face
from facegraph.errors import TrainingError
from facegraph.matching.default.learnt import LearntScorer, extra_score_of_new_strangers, fit_learnt_scorer
from facegraph.matching.pairs import Correspondence, OrientedPair, Upright, orient, pose_key
from facegraph.matching.printed import PrintedScorer, fit_printed_scorer, printed_preset
from facegraph.matching.sampling import ReferenceFaces

_STRANGER_PAIRS = {"default": 160, "him2009": 40}


@dataclass(frozen=True, eq=False)
class DenseExpert:
    """Scores faces by matching them densely. The more frontal face of a pair is matched to the other.

    Attributes
    ----------
    strangers
        The mean and deviation of reference strangers' scores, for each `pose_key`.
    """

    poses: tuple[str, ...]
    scorer: LearntScorer | PrintedScorer
    strangers: dict[str, tuple[float, float]]

    def score(self, probe: Face, faces: Sequence[Face]) -> Floats:
        """(n,) float32 scores, in deviations above reference strangers at the same two poses."""
        scores = np.empty(len(faces), np.float32)
        for index, face in enumerate(faces):
            source, target = self.arrange(face, probe)
            mean, deviation = self.strangers[pose_key(source.pose, target.pose)]
            scores[index] = (self.scorer.score(source, target) - mean) / deviation
        return scores

    def correspond(self, a: Face, b: Face) -> Correspondence:
        """The matches behind the score of two faces."""
        source, target = self.arrange(a, b)
        found = self.scorer.correspond(source, target)
        points = source.unmirror(found.points_a), target.unmirror(found.points_b)
        points_a, points_b = points if _leads(a, b) else points[::-1]
        return replace(found, points_a=points_a, points_b=points_b)

    def arrange(self, a: Face, b: Face) -> OrientedPair:
        """Two faces as the scorer takes them."""
        first, second = (a, b) if _leads(a, b) else (b, a)
        return orient(Upright.of(first), Upright.of(second), self.poses)


def _leads(a: Face, b: Face) -> bool:
    """Whether `a` is the source. Ties go by the pixels, so the order of two faces never matters."""
    return (abs(a.yaw), a.crop.tobytes()) <= (abs(b.yaw), b.crop.tobytes())


def fit_dense_expert(
    crops: Bytes,
    people: Integers,
    yaws: Floats,
    *,
    preset: str = "default",
    one_level: bool = False,
    hard: bool = False,
    structure: bool = True,
    seed: int = 0,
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
    one_level, hard, structure
        For `him2009`, the paper's ablations: no hierarchy; Eq. 2 in place of Eq. 3; the structure distance.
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
    if preset not in _STRANGER_PAIRS:
        raise ValueError(f"unknown preset {preset!r}: choose from {', '.join(_STRANGER_PAIRS)}")
    reference = ReferenceFaces(crops, people, yaws, seed)
    scorer = (
        fit_learnt_scorer(reference)
        if preset == "default"
        else fit_printed_scorer(
            reference, printed_preset(one_level=one_level, hard=hard), structure=structure
        )
    )
    strangers = {}
    for poses in reference.pose_pairs:
        pairs = reference.stranger_pairs(*poses, _STRANGER_PAIRS[preset])
        scores = [scorer.score(*pair) for pair in pairs]
        mean = np.mean(scores)
        if isinstance(scorer, LearntScorer):
            mean += extra_score_of_new_strangers(scorer, reference, *poses)
        strangers[pose_key(*poses)] = float(mean), float(np.std(scores)) or 1.0
    return DenseExpert(tuple(reference.poses), scorer, strangers)
