"""Finding every face of a photo: large faces first, and smaller or sideways ones only where they are likely."""

import math
from dataclasses import replace

from facegraph.base.arrays import Bytes
from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.confirmation import (
    DOUBTFUL,
    SMALLEST_FACE,
    SURE,
    confirm,
    large_windows,
    largest_sure,
    whole_photo,
)
from facegraph.detection.face import BOX_SIDE, CROP_SIZE, PORTRAIT_SIZE, Box, Face, prominence
from facegraph.detection.framing import Framing, polish, settle, step
from facegraph.detection.proposal import Detector, Sizes

# The smallest face of each search, as a share of the photo's shorter side (the first) or its longer one.
_FIRST_SEARCH, _USUAL_SEARCH, _LAST_SEARCH = 1 / 5, 1 / 24, 1 / 100
_USUAL_SEARCH_PIXELS = 30
_BYSTANDER = 0.5  # of the size of the largest face
# A rival has half the subject's area or more, and a search misses some faces just over its smallest size.
_UNRIVALLED = 1.3 * math.sqrt(2)


def find_faces(
    pixels: Bytes,
    detector: Detector,
    *,
    cropped: bool = False,
    subject_only: bool = False,
    min_size: float = 0,
) -> list[Face]:
    """Return the faces in (height, width, 3) RGB pixels, largest first.

    With `cropped` the photo is known to be one face, and exactly one is returned. With `subject_only`,
    faces too small to compete with the most prominent one may be left out.
    Faces whose box is under `min_size` pixels are always left out.
    """
    canvas = Canvas(pixels)
    framings = (
        [_frame_the_crop(canvas, detector)]
        if cropped
        else _search(canvas, detector, subject_only=subject_only)
    )
    framings.sort(key=lambda framing: -framing.frame.size)
    wanted = (each for each in framings if cropped or each.frame.size * BOX_SIDE >= min_size)
    return [_cut_face(canvas, framing, detector) for framing in wanted]


def reframe(face: Face, detector: Detector) -> Face:
    """Give a stored face the landmarks that `detector` would have given it."""
    return replace(face, portrait_landmarks=detector.landmarks(face.portrait, face.yaw))


def _search(canvas: Canvas, detector: Detector, *, subject_only: bool) -> list[Framing]:
    found: list[Framing] = []
    searched, turns = math.inf, 0  # Every face larger than `searched` has been looked for.

    def search_down_to(smallest: float) -> list[Framing]:
        sizes = Sizes(smallest, searched, largest_sure(found) * _BYSTANDER)
        return confirm(canvas, detector.propose(canvas, sizes, turns), found)

    def is_enough() -> bool:
        return subject_only and any(_is_unrivalled(canvas, framing, searched) for framing in found)

    smallest = max(_USUAL_SEARCH_PIXELS, canvas.whole.size * _USUAL_SEARCH)
    if (large := min(canvas.width, canvas.height) * _FIRST_SEARCH) > 1.5 * smallest:
        found, searched = search_down_to(large), large
        if is_enough():
            return found
    found, searched = search_down_to(smallest), smallest
    if largest_sure(found) < min(canvas.width, canvas.height) / 4:
        found = confirm(canvas, large_windows(canvas), found)
    if not largest_sure(found):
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
    claim = prominence(framing.frame.size, canvas.off_centre(framing.frame))
    return framing.confidence > SURE and claim > _UNRIVALLED * searched


def _try_turning(
    canvas: Canvas, detector: Detector, sizes: Sizes, upright: list[Framing]
) -> tuple[list[Framing], int]:
    """The faces at the likeliest quarter turn, and that turn: a photo may lie on its side with no EXIF tag."""
    tries = [upright] + [
        confirm(canvas, detector.propose(canvas, sizes, turns) + whole_photo(canvas, turns))
        for turns in (1, 2, 3)
    ]
    turns = max(range(4), key=lambda turns: _evidence(tries[turns]) - (turns > 0) * SURE)
    return tries[turns], turns


def _frame_the_crop(canvas: Canvas, detector: Detector) -> Framing:
    whole = Frame(canvas.whole.centre, math.sqrt(canvas.width * canvas.height))

    def fills_the_photo(framing: Framing) -> bool:
        return framing.frame.overlaps(whole, 0.35) and 0.25 < framing.frame.size / whole.size < 2

    framings = []
    for share in (0.95, 1.35, 0.6):
        framing = settle(canvas, Frame(whole.centre, whole.side * share))
        if fills_the_photo(framing):
            if framing.confidence > SURE:
                return polish(canvas, framing)
            framings.append(framing)
    proposals = detector.propose(canvas, Sizes(max(whole.size / 6, SMALLEST_FACE)), 0)
    framings += filter(fills_the_photo, confirm(canvas, proposals + large_windows(canvas)))
    if not largest_sure(framings):
        turned = (proposal for turns in (1, 2, 3) for proposal in whole_photo(canvas, turns))
        framings += [
            each for each in confirm(canvas, turned) if fills_the_photo(each) and each.confidence > 2 * SURE
        ]
    best = max(framings, key=lambda framing: framing.confidence, default=None)
    return best if best and best.confidence > DOUBTFUL else step(canvas, whole)._replace(frame=whole)


def _evidence(found: list[Framing]) -> float:
    return sum(max(framing.confidence, 0) + 1 for framing in found)


def _cut_face(canvas: Canvas, framing: Framing, detector: Detector) -> Face:
    frame = framing.frame
    reach = frame.size * BOX_SIDE / 2 * (1 + 1j)
    first, last = frame.centre - reach, frame.centre + reach
    left, top = max(round(first.real), 0), max(round(first.imag), 0)
    right, bottom = min(round(last.real), canvas.width), min(round(last.imag), canvas.height)
    portrait = canvas.cut(frame, PORTRAIT_SIZE / CROP_SIZE, PORTRAIT_SIZE, repeat_edge=detector.repeats_edge)
    box = Box(left, top, max(right - left, 1), max(bottom - top, 1))
    return Face(
        box,
        portrait,
        framing.yaw,
        detector.landmarks(portrait, framing.yaw),
        canvas.off_centre(frame),
        canvas.share_inside(frame),
        1 / (1 + math.exp(-framing.confidence)),
        frame,
    )
