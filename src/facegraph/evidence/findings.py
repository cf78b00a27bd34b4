"""What an explanation shows, as numbers and words."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraph.base.arrays import Floats
from facegraph.base.wording import odds
from facegraph.detection.face import CROP_SIZE
from facegraph.matching.pairs import Correspondence
from facegraph.matching.pyramid import pixel_grid
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.results import Verification

_HEADLINES = {
    "same": "The same person",
    "different": "Different people",
    "inconclusive": "Not enough to decide",
}
_EXPERTS = {"network": "the face network", "graph": "the reference graph", "dense": "the dense matcher"}
_STIFFNESS = 60


@dataclass(frozen=True, eq=False)
class Findings:
    """A verification and what stands behind it. Pairs are in the order of the photos, A then B.

    Attributes
    ----------
    threshold
        The score that "same" needs.
    stranger_scores, true_scores
        Evenly spaced quantiles of the scores of strangers and of true pairs, in photos like these.
    deciders
        The experts that made the score, of "network", "graph" and "dense".
    reliance
        For each face, from `covering.reliance`. Empty where the dense matcher decided alone.
    nearest
        For each face, the (label, similarity) of the reference people that it is most like. Empty unless the
        model has a graph and its people have names.
    """

    verification: Verification
    faces: tuple[DescribedFace, DescribedFace]
    matches: Correspondence
    threshold: float
    stranger_scores: Floats
    true_scores: Floats
    deciders: tuple[str, ...]
    reliance: tuple[Floats, ...]
    nearest: tuple[list[tuple[str, float]], ...]

    @cached_property
    def flow(self) -> Floats:
        """(100, 100, 2): pixel p of A's crop matches p + flow[p] in B's, as (row, column).

        It is extrapolated where B hides a part of A, and mirrors faces that are turned opposite ways.
        """
        return smooth_flow(self.matches.points_a, self.matches.points_b)

    @property
    def headline(self) -> str:
        return _HEADLINES[self.verification.decision]

    @property
    def summary(self) -> str:
        result = self.verification
        if not self.is_judged:
            return f"No decision, since {result.reason}."
        summary = (
            f"Of pairs of strangers, {odds(result.fmr)} look this alike to {name_experts(self.deciders)}."
        )
        return f"{summary} No decision, since {result.reason}." if result.reason else summary

    @property
    def is_judged(self) -> bool:
        """Whether both faces are good enough for their score to mean anything."""
        return not any(face.reason for face in self.faces)


def name_experts(experts: Iterable[str]) -> str:
    return " and ".join(_EXPERTS[name] for name in experts)


def smooth_flow(points: Floats, matched: Floats) -> Floats:
    """The flow over a crop that a thin plate takes through (n, 2) points and their matches."""
    from scipy.interpolate import RBFInterpolator

    pixels = pixel_grid((CROP_SIZE, CROP_SIZE))
    plate = RBFInterpolator(points, matched - points, smoothing=_STIFFNESS)
    return np.asarray(plate(pixels.reshape(-1, 2)), np.float32).reshape(pixels.shape)
