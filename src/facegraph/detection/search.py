"""Finding every face of a photo: large faces first, and smaller or sideways ones only where they are likely."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from facegraph.arrays import Bytes
from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.face import CROP_SIZE, PORTRAIT_SIZE, Box, Face
from facegraph.detection.framing import Framing, polish, settle, step
from facegraph.detection.proposal import Detector, Proposal, Sizes
from facegraph.images import Preview

SMALLEST_FACE = 20  # pixels
# The smallest face of each search, as a share of the photo's shorter side (the first) or its longer one.
_FIRST_SEARCH, _USUAL_SEARCH, _LAST_SEARCH = 1 / 5, 1 / 24, 1 / 100
_USUAL_SEARCH_PIXELS = 30
_BYSTANDER = 0.5  # of the size of the largest face
# A rival has half the subject's area or more, and a search misses some faces just over its smallest size.
_UNRIVALLED = 1.3 * math.sqrt(2)
# The framer's log-odds: enough without any detector's support, and too low to trust its framing.
_SURE, _DOUBTFUL = 2.0, -2.5
_BOX_SIDE = 0.9  # of the frame, which takes in a little background


def find_faces(
    pixels: Bytes | Preview, detector: Detector, *, cropped: bool = False, subject_only: bool = False
) -> list[Face]:
    """Return the faces in (height, width, 3) RGB pixels, largest first.

    With `cropped` the photo is known to be one face, and exactly one is returned. With `subject_only`,
    faces too small to compete with the most prominent one may be left out.
    """
    canvas = Canvas(pixels)
    framings = (
        [_frame_the_crop(canvas, detector)]
        if cropped
        else _search(canvas, detector, subject_only=subject_only)
    )
    framings.sort(key=lambda framing: -framing.frame.size)
    return [_cut_face(canvas, framing, detector) for framing in framings]


def reframe(face: Face, detector: Detector) -> Face:
    """Give a stored face the landmarks that `detector` would have given it."""
    return replace(face, landmarks=detector.landmarks(face.portrait))


def _search(canvas: Canvas, detector: Detector, *, subject_only: bool) -> list[Framing]:
    found: list[Framing] = []
    searched, turns = math.inf, 0  # Every face larger than `searched` has been looked for.

    def search_down_to(smallest: float) -> list[Framing]:
        sizes = Sizes(smallest, searched, _largest_sure(found) * _BYSTANDER)
        return _confirm(canvas, detector.propose(canvas, sizes, turns), found)

    def is_enough() -> bool:
        return subject_only and any(_is_unrivalled(canvas, framing, searched) for framing in found)

    smallest = max(_USUAL_SEARCH_PIXELS, canvas.whole.size * _USUAL_SEARCH)
    if (large := min(canvas.width, canvas.height) * _FIRST_SEARCH) > 1.5 * smallest:
        found, searched = search_down_to(large), large
        if is_enough():
            return found
    found, searched = search_down_to(smallest), smallest
    if _largest_sure(found) < min(canvas.width, canvas.height) / 4:
        found = _confirm(canvas, _large_windows(canvas), found)
    if not _largest_sure(found):
        found, turns = _try_turning(canvas, detector, Sizes(smallest), found)

    # Small faces cost the most to look for, and come in company: go on while some are near the limit.
    limit = max(SMALLEST_FACE, canvas.whole.size * _LAST_SEARCH)
    while searched > limit and min((each.frame.size for each in found), default=0) < 2.2 * searched:
        if is_enough():
            break
        smallest = max(searched / 2.1, limit)
        found, searched = search_down_to(smallest), smallest
    return found


def _is_unrivalled(canvas: Canvas, framing: Framing, searched: float) -> bool:
    """Whether this face is so large and central that no smaller one than `searched` could be the subject."""
    prominence = framing.frame.size * (1 - canvas.off_centre(framing.frame))
    return framing.confidence > _SURE and prominence > _UNRIVALLED * searched


def _try_turning(
    canvas: Canvas, detector: Detector, sizes: Sizes, upright: list[Framing]
) -> tuple[list[Framing], int]:
    """The faces at the likeliest quarter turn, and that turn: a photo may lie on its side with no EXIF tag."""
    tries = [upright] + [
        _confirm(canvas, detector.propose(canvas, sizes, turns) + _whole_photo(canvas, turns))
        for turns in (1, 2, 3)
    ]
    turns = max(range(4), key=lambda turns: _evidence(tries[turns]) - (turns > 0) * _SURE)
    return tries[turns], turns


def _confirm(canvas: Canvas, proposals: Iterable[Proposal], known: Iterable[Framing] = ()) -> list[Framing]:
    """Add to the `known` faces each proposed one that is believed. Of two at one place, the surer stays."""
    found = list(known)
    for proposal in proposals:
        if any(proposal.frame.overlaps(each.frame, 0.25) and each.confidence > _SURE for each in found):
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
    least = _DOUBTFUL if framing.frame.size > canvas.whole.size / 5 else _SURE / 2
    needed = np.interp(proposal.certainty * stayed, [0, 0.5], [_SURE, least])
    return (
        polish(canvas, framing) if framing.confidence > needed and _is_inside(canvas, framing.frame) else None
    )


def _frame_the_crop(canvas: Canvas, detector: Detector) -> Framing:
    whole = Frame(canvas.whole.centre, math.sqrt(canvas.width * canvas.height))

    def fills_the_photo(framing: Framing) -> bool:
        return framing.frame.overlaps(whole, 0.35) and 0.25 < framing.frame.size / whole.size < 2

    framings = []
    for share in (0.95, 1.35, 0.6):
        framing = settle(canvas, Frame(whole.centre, whole.side * share))
        if fills_the_photo(framing):
            if framing.confidence > _SURE:
                return polish(canvas, framing)
            framings.append(framing)
    proposals = detector.propose(canvas, Sizes(max(whole.size / 6, SMALLEST_FACE)), 0)
    framings += filter(fills_the_photo, _confirm(canvas, proposals + _large_windows(canvas)))
    if not _largest_sure(framings):
        turned = (proposal for turns in (1, 2, 3) for proposal in _whole_photo(canvas, turns))
        framings += [
            each for each in _confirm(canvas, turned) if fills_the_photo(each) and each.confidence > 2 * _SURE
        ]
    best = max(framings, key=lambda framing: framing.confidence, default=None)
    return best if best and best.confidence > _DOUBTFUL else step(canvas, whole)._replace(frame=whole)


def _large_windows(canvas: Canvas) -> list[Proposal]:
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
    return [Proposal(look.frame) for look in looks[:4] if look.confidence > _DOUBTFUL]


def _whole_photo(canvas: Canvas, quarter_turns: int) -> list[Proposal]:
    shorter = min(canvas.width, canvas.height)
    return [Proposal(Frame(canvas.whole.centre, shorter * share * 1j**quarter_turns)) for share in (1.0, 0.5)]


def _largest_sure(found: list[Framing]) -> float:
    return max((framing.frame.size for framing in found if framing.confidence > _SURE), default=0)


def _evidence(found: list[Framing]) -> float:
    return sum(max(framing.confidence, 0) + 1 for framing in found)


def _is_inside(canvas: Canvas, frame: Frame) -> bool:
    inside = 0 < frame.centre.real < canvas.width and 0 < frame.centre.imag < canvas.height
    return inside and frame.size > SMALLEST_FACE * 0.8


def _cut_face(canvas: Canvas, framing: Framing, detector: Detector) -> Face:
    frame = framing.frame
    reach = frame.size * _BOX_SIDE / 2 * (1 + 1j)
    first, last = frame.centre - reach, frame.centre + reach
    left, top = max(round(first.real), 0), max(round(first.imag), 0)
    right, bottom = min(round(last.real), canvas.width), min(round(last.imag), canvas.height)
    portrait = canvas.cut(frame, PORTRAIT_SIZE / CROP_SIZE, PORTRAIT_SIZE)
    box = Box(left, top, max(right - left, 1), max(bottom - top, 1))
    return Face(
        box,
        portrait,
        framing.yaw,
        detector.landmarks(portrait),
        canvas.off_centre(frame),
        canvas.share_inside(frame),
    )
