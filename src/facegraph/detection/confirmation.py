"""Which proposed places hold a face, by the framer's judgement; and the places that it proposes itself."""

from collections.abc import Iterable

import numpy as np

from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.framing import Framing, polish, settle, step
from facegraph.detection.proposal import Proposal

SMALLEST_FACE = 20  # pixels
# The framer's log-odds: enough without any detector's support, and too low to trust its framing.
SURE, DOUBTFUL = 2.0, -2.5


def confirm(canvas: Canvas, proposals: Iterable[Proposal], known: Iterable[Framing] = ()) -> list[Framing]:
    """Add to the `known` faces each proposed one that is believed. Of two at one place, the surer stays."""
    found = list(known)
    for proposal in proposals:
        if any(proposal.frame.overlaps(each.frame, 0.25) and each.confidence > SURE for each in found):
            continue
        if framing := _believed(canvas, proposal):
            twins = [each for each in found if each.frame.overlaps(framing.frame)]
            if all(framing.confidence >= twin.confidence for twin in twins):
                found = [each for each in found if each not in twins] + [framing]
    return found


def _believed(canvas: Canvas, proposal: Proposal) -> Framing | None:
    """The surer the detector, the less sure the framer need be."""
    framing = settle(canvas, proposal.frame)
    stayed = (
        framing.frame.overlaps(proposal.frame, 0.3) and 0.6 < framing.frame.size / proposal.frame.size < 1.6
    )
    if proposal.certainty > 0.75 and not (stayed and framing.confidence > 0):
        return Framing(proposal.frame, proposal.yaw, 0.0)
    # A photo has few large windows and very many small ones, so a small false alarm is far likelier.
    least = DOUBTFUL if framing.frame.size > canvas.whole.size / 5 else SURE / 2
    needed = np.interp(proposal.certainty * stayed, [0, 0.5], [SURE, least])
    return (
        polish(canvas, framing) if framing.confidence > needed and _is_inside(canvas, framing.frame) else None
    )


def _is_inside(canvas: Canvas, frame: Frame) -> bool:
    inside = 0 < frame.centre.real < canvas.width and 0 < frame.centre.imag < canvas.height
    return inside and frame.size > SMALLEST_FACE * 0.8


def large_windows(canvas: Canvas) -> list[Proposal]:
    """The framer's own coarse scan, for the tight crops and full profiles that a detector misses."""
    looks = []
    shorter = min(canvas.width, canvas.height)
    for size in (shorter * share for share in (1.0, 0.55, 0.3)):
        columns, rows = (
            np.linspace(size / 2, side - size / 2, min(round((side - size) / (0.6 * size)) + 1, 10))
            for side in (canvas.width, canvas.height)
        )
        looks += [step(canvas, Frame(complex(x, y), size)) for x in columns for y in rows]
    looks.sort(key=lambda look: -look.confidence)
    return [Proposal(look.frame) for look in looks[:4] if look.confidence > DOUBTFUL]


def whole_photo(canvas: Canvas, quarter_turns: int) -> list[Proposal]:
    shorter = min(canvas.width, canvas.height)
    return [Proposal(Frame(canvas.whole.centre, shorter * share * 1j**quarter_turns)) for share in (1.0, 0.5)]


def largest_sure(found: list[Framing]) -> float:
    return max((framing.frame.size for framing in found if framing.confidence > SURE), default=0)
