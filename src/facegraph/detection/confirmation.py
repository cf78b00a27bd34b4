"""Which proposed places hold a face: the detector's support and the judge's log-odds must sum to more than 0."""

import cmath
import math
from collections import deque
from collections.abc import Iterable

from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.face import prominence
from facegraph.detection.framing import SURE_FRAMING, Framing, polish, settle
from facegraph.detection.judge import look
from facegraph.detection.proposal import Detector, Proposal
from facegraph.detection.scout import window_support

SURE = 5.0
# A detector gives this much support to no animal, so the judge is spared if the framer agrees.
_BEYOND_DOUBT = 5.0
# What a better frame, and a second opinion on it, can add to the judge's first look.
_MOST_GAIN = 6.0
_HOPELESS = -2.0
_ROLLS = 6  # The judge sees a face that is rolled by 30 degrees.
_CLOSER = 0.85
_SECOND_SHARE = 0.4
_COMPANY = 1.5
_HARD_PIXELS, _HARD_VIEW = 48, 0.9
_SAME_PLACE = 0.33  # of the larger size
# A rival has half the subject's area or more, and a proposal may be a third too small.
_RIVAL = 0.45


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
        framing = examine(canvas, proposal, detector, _company(canvas, proposal) if sure else 0)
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
    return [each for each in found if not subject_only or each.frame.size >= _RIVAL * subject]


def other_rolls(canvas: Canvas, proposal: Proposal) -> list[Proposal]:
    centre, side = proposal.frame
    frames = (Frame(centre, side * cmath.rect(1, math.tau * turn / _ROLLS)) for turn in range(1, _ROLLS))
    return [Proposal(frame, window_support(canvas, frame) + 0.6) for frame in frames]


def examine(canvas: Canvas, proposal: Proposal, detector: Detector, prior: float = 0.0) -> Framing | None:
    """The face at this place, with the summed log-odds as its confidence, or None."""
    support = proposal.support + prior
    if proposal.support >= _BEYOND_DOUBT:
        framed = settle(canvas, proposal.frame)
        if framed.confidence > SURE_FRAMING and _is_near(framed.frame, proposal.frame):
            return polish(canvas, framed)._replace(confidence=support + framed.confidence)
    judged = (_judge_window if proposal.rough else _judge_box)(canvas, proposal, -support)
    if proposal.rough and judged.confidence + support > -_MOST_GAIN / 2:
        support += detector.second_opinion(canvas, judged.frame)
    elif not proposal.rough and abs(judged.confidence + support) < _MOST_GAIN / 2:
        # A score that an animal had by luck seldom holds at another size.
        support += _SECOND_SHARE * (detector.second_opinion(canvas, proposal.frame) - proposal.support)
    if judged.confidence + support <= 0 or not canvas.touches(judged.frame):
        return None
    framed = settle(canvas, judged.frame)
    # The framer is the more exact, but where it is unsure it wanders, as from a profile to the ear.
    agrees = framed.confidence > -SURE_FRAMING and _is_near(framed.frame, judged.frame)
    return (polish(canvas, framed) if agrees else judged)._replace(confidence=judged.confidence + support)


def _company(canvas: Canvas, proposal: Proposal) -> float:
    """A doubtful face is likelier among other people, above all one that the judge can hardly see."""
    is_cut = canvas.share_inside(proposal.frame) < _HARD_VIEW
    if proposal.rough:  # The streaks beyond the edge fool the scout and the judge alike.
        return 0 if is_cut else _COMPANY
    return _COMPANY * (2 if is_cut or proposal.frame.size < _HARD_PIXELS else 1)


def _judge_box(canvas: Canvas, proposal: Proposal, needed: float) -> Framing:
    """The mean of two looks. The detector's frame stays unless the judge is sure of a better one beside it."""
    first = look(canvas, proposal.frame)
    if first.confidence < needed - _MOST_GAIN:
        return first
    second = look(canvas, first.frame, mirrored=True)
    confidence = (first.confidence + second.confidence) / 2
    if second.confidence > SURE and second.frame.overlaps(proposal.frame, 0.25):
        return second._replace(confidence=confidence)
    return Framing(proposal.frame, proposal.yaw, confidence)


def _judge_window(canvas: Canvas, proposal: Proposal, needed: float) -> Framing:
    """More looks, from where the last one saw the face, for as long as the outcome is open."""
    first = look(canvas, proposal.frame)
    if first.confidence < min(needed - _MOST_GAIN, _HOPELESS):
        return first
    second = look(canvas, first.frame, mirrored=True)
    if not needed - _MOST_GAIN / 2 < second.confidence < needed + SURE:
        return second
    # Hair and hats make the judge take a face for larger than it is, and then doubt it.
    closer = Frame(second.frame.centre, second.frame.side * _CLOSER)
    looks = [second, *(look(canvas, closer, mirrored=mirrored) for mirrored in (False, True))]
    _, middle, best = sorted(looks, key=lambda each: each.confidence)
    return best._replace(confidence=(middle.confidence + best.confidence) / 2)


def _claim(framing: Framing) -> float:
    """Size counts, since a part of a face can pass for a small face."""
    return framing.confidence + 3 * math.log(framing.frame.size)


def _is_near(frame: Frame, other: Frame) -> bool:
    return frame.overlaps(other, 0.2) and abs(frame.side / other.side - 1) < 0.4


def _is_part_of(proposal: Proposal, face: Frame) -> bool:
    reach = 0.5 if proposal.rough else 0.3
    return (
        abs(proposal.frame.centre - face.centre) < reach * face.size and proposal.frame.size < 3 * face.size
    )
