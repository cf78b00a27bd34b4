"""From a detector's many proposals to one framing for each face."""

import cmath
import math
from collections import deque
from collections.abc import Iterable

from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.face import prominence
from facegraph.detection.framing import Framing
from facegraph.detection.proposal import Detector, Proposal
from facegraph.detection.scout import window_support
from facegraph.detection.verdict import SURE, examine

_ROLLS = 6  # The judge sees a face that is rolled by 30 degrees.
_SAME_PLACE = 0.33  # of the larger size
_RIVAL = 0.45  # A rival has half the subject's area or more, and a proposal may be a third too small.


def confirm(
    canvas: Canvas, proposals: Iterable[Proposal], detector: Detector, *, subject_only: bool = False
) -> list[Framing]:
    """The proposed faces that are believed. Of two at one place, the surer stays."""
    found: list[Framing] = []
    sure: list[Frame] = []
    subject = 0.0
    queue = deque(proposals)
    while queue:
        proposal = queue.popleft()
        if subject_only and proposal.frame.size < _RIVAL * subject:
            continue
        if any(_is_part_of(proposal, frame) for frame in sure):
            continue
        framing = examine(canvas, proposal, detector, in_company=bool(sure))
        if proposal.any_roll and not (framing and framing.confidence > SURE):
            queue += other_rolls(canvas, proposal)
        if framing is None:
            continue
        twins = [each for each in found if each.frame.overlaps(framing.frame, _SAME_PLACE)]
        if all(_claim(framing) > _claim(twin) for twin in twins):
            found = [each for each in found if each not in twins] + [framing]
            if framing.confidence > SURE:
                sure.append(framing.frame)
                subject = max(subject, prominence(framing.frame.size, canvas.off_centre(framing.frame)))
    if not sure:
        return [each for each in found if each.confidence > detector.least_alone]
    return [each for each in found if not subject_only or each.frame.size >= _RIVAL * subject]


def other_rolls(canvas: Canvas, proposal: Proposal) -> list[Proposal]:
    centre, side = proposal.frame
    frames = (Frame(centre, side * cmath.rect(1, math.tau * turn / _ROLLS)) for turn in range(1, _ROLLS))
    return [Proposal(frame, window_support(canvas, frame) + 0.6) for frame in frames]


def _claim(framing: Framing) -> float:
    """Size counts, since a part of a face can pass for a small face."""
    return framing.confidence + 3 * math.log(framing.frame.size)


def _is_part_of(proposal: Proposal, face: Frame) -> bool:
    reach = 0.5 if proposal.rough else 0.3
    return (
        abs(proposal.frame.centre - face.centre) < reach * face.size and proposal.frame.size < 3 * face.size
    )
