"""What a detector gives the search."""

import math
from typing import NamedTuple, Protocol

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.canvas import Canvas, Frame


class Proposal(NamedTuple):
    """A place that may hold a face. At `certainty` 1 the framer cannot reject it; at 0 it must be sure."""

    frame: Frame
    certainty: float = 0.0
    yaw: float = 0.0


class Sizes(NamedTuple):
    """The sizes of face to look for, in pixels. Those under `bystander` are worth only a quick look."""

    smallest: float
    largest: float = math.inf
    bystander: float = 0.0


class Detector(Protocol):
    @property
    def repeats_edge(self) -> bool:
        """Whether a portrait continues the photo's edge outwards, or is black there."""

    def propose(self, canvas: Canvas, sizes: Sizes, quarter_turns: int) -> list[Proposal]:
        """Faces of about these sizes that stand upright after anticlockwise quarter turns, likeliest first."""

    def landmarks(self, portrait: Bytes, yaw: float) -> Floats | None:
        """The five points of the face in the middle of a portrait, if this detector finds any."""
