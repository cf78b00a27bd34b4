"""What a detector gives the search."""

from typing import NamedTuple, Protocol

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.canvas import Canvas, Frame


class Proposal(NamedTuple):
    """A place that may hold a face.

    `support` is the detector's opinion, in log-odds to add to the judge's. A `rough` frame comes from a
    sliding window: it may be refined freely, and the detector is asked again about the refined one.
    With `any_roll`, the place is tried at other rolls too if the frame shows no face.
    """

    frame: Frame
    support: float
    yaw: float = 0.0
    rough: bool = True
    any_roll: bool = False


class Detector(Protocol):
    @property
    def repeats_edge(self) -> bool:
        """Whether a portrait continues the photo's edge outwards, or is black there."""

    @property
    def least_alone(self) -> float:
        """The log-odds that a face needs in a photo with no sure one, where a doubtful one is often a dog's."""

    def propose(self, canvas: Canvas, smallest: float) -> list[Proposal]:
        """Places of faces of `smallest` pixels or more, likeliest first."""

    def second_opinion(self, canvas: Canvas, frame: Frame) -> float:
        """The support for a face in this frame, looked at afresh, upright and at the size that suits best."""

    def landmarks(self, portrait: Bytes, yaw: float) -> Floats | None:
        """The five points of the face in the middle of a portrait, if this detector finds any."""
