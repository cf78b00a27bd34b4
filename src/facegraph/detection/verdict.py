"""Whether one proposed place holds a face: its support and the judge's log-odds must sum to more than 0."""

import cv2

from facegraph.detection.canvas import Canvas, Frame, to_grey
from facegraph.detection.framing import SURE_FRAMING, Framing, polish, settle
from facegraph.detection.judge import look
from facegraph.detection.proposal import Detector, Proposal

# All in log-odds.
SURE = 5.0
_BEYOND_DOUBT = (
    5.0  # A detector gives no animal this much support, so the judge is spared if the framer agrees.
)
_MOST_GAIN = 6.0  # What a better frame, and a second opinion on it, can add to the judge's first look.
_HOPELESS = -2.0
_COMPANY = 1.5  # A detector's doubtful box is likelier among other people.

_SECOND_SHARE = 0.6
_CLOSER = 0.85
_HARD_PIXELS, _HARD_VIEW, _HARD_DETAIL, _HARD_YAW = 48, 0.9, 0.28, 65


def examine(
    canvas: Canvas, proposal: Proposal, detector: Detector, *, prior: float = 0.0, in_company: bool = False
) -> Framing | None:
    """The face at this place, with the summed log-odds as its confidence, or None."""
    if proposal.support >= _BEYOND_DOUBT:
        framed = settle(canvas, proposal.frame)
        if framed.confidence > SURE_FRAMING and _is_near(framed.frame, proposal.frame):
            return polish(canvas, framed)._replace(confidence=proposal.support + prior + framed.confidence)
    if proposal.rough:
        judged = _weigh_window(canvas, proposal, detector, proposal.support + prior)
    else:
        judged = _weigh_box(canvas, proposal, detector, proposal.support + prior, _COMPANY * in_company)
    if judged is None or judged.confidence <= 0 or not canvas.touches(judged.frame):
        return None
    framed = settle(canvas, judged.frame)
    # The framer is the more exact, but where it is unsure it wanders, as from a profile to the ear.
    agrees = framed.confidence > -SURE_FRAMING and _is_near(framed.frame, judged.frame)
    return polish(canvas, framed)._replace(confidence=judged.confidence) if agrees else judged


def _weigh_box(
    canvas: Canvas, proposal: Proposal, detector: Detector, support: float, company: float
) -> Framing | None:
    """The mean of two looks. A sure detector's frame stays if the judge would move it far, as to a neighbour."""
    first = look(canvas, proposal.frame)
    if first.confidence + support + company < -_MOST_GAIN:
        return None
    second = look(canvas, first.frame, mirrored=True)
    total = (first.confidence + second.confidence) / 2 + support + company
    if -_MOST_GAIN / 2 < total < SURE:
        # The judge's doubt says little about a face that it can hardly see.
        if abs(proposal.yaw) > _HARD_YAW or _is_hard_to_see(canvas, proposal.frame):
            total += company
        else:  # A score that an animal had by luck seldom holds at another size.
            total += _SECOND_SHARE * min(
                detector.second_opinion(canvas, proposal.frame) - proposal.support, 0
            )
    if second.confidence > SURE and (proposal.support < 0 or second.frame.overlaps(proposal.frame, 0.25)):
        return second._replace(confidence=total)
    return Framing(proposal.frame, proposal.yaw, total)


def _weigh_window(canvas: Canvas, proposal: Proposal, detector: Detector, support: float) -> Framing | None:
    """More looks, from where the last one saw the face, for as long as the outcome is open."""
    first = look(canvas, proposal.frame)
    if first.confidence < min(-support - _MOST_GAIN, _HOPELESS):
        return None
    best = look(canvas, first.frame, mirrored=True)
    total = best.confidence + support
    if total < -_MOST_GAIN / 2:
        return None
    if total < SURE:
        # Hair and hats make the judge take a face for larger than it is, and then doubt it.
        closer = Frame(best.frame.centre, best.frame.side * _CLOSER)
        looks = [best, *(look(canvas, closer, mirrored=mirrored) for mirrored in (False, True))]
        _, middle, best = sorted(looks, key=lambda each: each.confidence)
        total = (middle.confidence + best.confidence) / 2 + support
    return best._replace(confidence=total + detector.second_opinion(canvas, best.frame))


def _is_hard_to_see(canvas: Canvas, frame: Frame) -> bool:
    """Whether the face is small, cut by the edge or out of focus."""
    if frame.size < _HARD_PIXELS or canvas.share_inside(frame) < _HARD_VIEW:
        return True
    grey = to_grey(canvas.cut(frame, 0.8, 32))
    return bool(cv2.Laplacian(grey, cv2.CV_32F)[1:-1, 1:-1].std() < _HARD_DETAIL * (grey.std() + 1))


def _is_near(frame: Frame, other: Frame) -> bool:
    return frame.overlaps(other, 0.2) and abs(frame.side / other.side - 1) < 0.4
