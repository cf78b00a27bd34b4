"""Finding every face of a photo. The sizes sought depend on the photo's size alone, not on what is found."""

import cmath
import math
from dataclasses import replace

import numpy as np

from facegraph.base.arrays import Bytes
from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.confirmation import confirm
from facegraph.detection.crops import frame_the_crop
from facegraph.detection.face import BOX_SIDE, CROP_SIZE, PORTRAIT_SIZE, Box, Face
from facegraph.detection.framing import Framing
from facegraph.detection.proposal import Detector

_SMALLEST_PIXELS, _SMALLEST_SHARE = 24, 1 / 100
_BOX_LEAD = 0.12  # A frame is centred on the head, and a profile's face lies to one side of that.
_PANORAMA = 2.4  # times as long as it is high; the screens of phones and cinemas are less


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
    if cropped:
        return [_cut_face(canvas, frame_the_crop(canvas, detector), detector)]
    framings = _search(canvas, detector, subject_only)
    # A print that was scanned on its side gives only its largest faces, and they all lie one way.
    turns = {round(cmath.phase(each.frame.side) / (math.pi / 2)) % 4 for each in framings}
    if len(turns) == 1 and (turn := turns.pop()):
        upright = _search(Canvas(np.ascontiguousarray(np.rot90(pixels, turn))), detector, subject_only)
        more = [each._replace(frame=_turned_back(each.frame, canvas, turn)) for each in upright]
        framings = more + [old for old in framings if not any(old.frame.overlaps(new.frame) for new in more)]
    framings.sort(key=lambda framing: -framing.frame.size)
    wanted = (each for each in framings if each.frame.size * BOX_SIDE >= min_size)
    return [_cut_face(canvas, framing, detector) for framing in wanted]


def reframe(face: Face, detector: Detector) -> Face:
    """Give a stored face the landmarks that `detector` would have given it."""
    return replace(face, portrait_landmarks=detector.landmarks(face.portrait, face.yaw))


def _search(canvas: Canvas, detector: Detector, subject_only: bool) -> list[Framing]:
    return confirm(canvas, detector.propose(canvas, _smallest(canvas)), detector, subject_only=subject_only)


def _turned_back(frame: Frame, canvas: Canvas, turn: int) -> Frame:
    """Where a frame in `np.rot90(photo, turn)` lies in the photo."""
    origin = (0, canvas.width, complex(canvas.width, canvas.height), 1j * canvas.height)[turn]
    return Frame(origin + frame.centre * 1j**turn, frame.side * 1j**turn)


def _smallest(canvas: Canvas) -> float:
    shorter, longer = sorted((canvas.width, canvas.height))
    return max(_SMALLEST_PIXELS, (shorter if longer > _PANORAMA * shorter else longer) * _SMALLEST_SHARE)


def _cut_face(canvas: Canvas, framing: Framing, detector: Detector) -> Face:
    frame = framing.frame
    reach = frame.size * BOX_SIDE / 2 * (1 + 1j)
    centre = frame.centre + frame.side * _BOX_LEAD * math.sin(math.radians(framing.yaw))
    first, last = centre - reach, centre + reach
    left = min(max(round(first.real), 0), canvas.width - 1)
    top = min(max(round(first.imag), 0), canvas.height - 1)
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
