"""Framing a picture that is said to be one face, and weighing the evidence that it is."""

import math

from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.confirmation import other_rolls
from facegraph.detection.framing import SURE_FRAMING, Framing, polish, settle, step
from facegraph.detection.judge import look
from facegraph.detection.proposal import Detector, Proposal
from facegraph.detection.verdict import SURE, examine

_DOUBTFUL_FRAMING = -2.5
# The user's word makes a face likelier, and few places are tried.
_PRIOR = 0.5
_WHOLE_SUPPORT = -1.5


def frame_the_crop(canvas: Canvas, detector: Detector) -> Framing:
    """The face that fills the picture. Without one, the framer's best guess, with a low confidence."""
    whole = Frame(canvas.whole.centre, math.sqrt(canvas.width * canvas.height))

    def fills_the_photo(frame: Frame) -> bool:
        return frame.overlaps(whole, 0.35) and 0.25 < frame.size / whole.size < 2

    def weighed(framing: Framing) -> Framing:
        looks = [look(canvas, framing.frame, mirrored=mirrored).confidence for mirrored in (False, True)]
        return framing._replace(confidence=sum(looks) / 2 + _PRIOR)

    guesses = []
    for share in (0.95, 1.35, 0.6):
        framing = settle(canvas, Frame(whole.centre, whole.side * share))
        if fills_the_photo(framing.frame) and framing.confidence > _DOUBTFUL_FRAMING:
            guesses.append(framing)
            if framing.confidence > SURE_FRAMING:
                break
    guess = max(guesses, key=lambda framing: framing.confidence, default=None)
    best = weighed(polish(canvas, guess) if guess else step(canvas, whole)._replace(frame=whole))
    if best.confidence > SURE:
        return best
    proposals = [each for each in detector.propose(canvas, whole.size / 4) if fills_the_photo(each.frame)][:4]
    rolled = next((other_rolls(canvas, each) for each in proposals if each.any_roll), [])
    for proposal in [Proposal(whole, _WHOLE_SUPPORT), *proposals, *rolled]:
        other = examine(canvas, proposal, detector, prior=_PRIOR)
        if other and fills_the_photo(other.frame) and other.confidence > best.confidence:
            best = other
            if best.confidence > SURE:
                break
    return best
