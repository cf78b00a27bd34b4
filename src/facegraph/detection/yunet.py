"""YuNet proposals and landmarks."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.base.runtime import Network
from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.face import CROP_SIZE, PORTRAIT_SIZE
from facegraph.detection.proposal import Proposal
from facegraph.detection.scout import is_large, large_faces, screen
from facegraph.detection.yunet_cells import STRIDES, Cells
from facegraph.errors import ModelError

_SMALLEST_PIXELS = 12.8
_WHOLE_PIXELS = 640  # A photo up to this long is searched as it is.
_LARGEST_PIXELS = 270  # YuNet is less sure of larger faces, so a picture that can hold one is also reduced.
_TILE, _TILE_OVERLAP = 736, 96
_LISTED_SCORE, _PROPOSED_SCORE, _ROLLED_SCORE = 0.3, 0.4, 0.55
# A score's worth in log-odds. Dogs and monkeys reach 0.88, and most people 0.91.
_SCORES, _SUPPORTS = (0.4, 0.6, 0.8, 0.88, 0.91, 0.95), (-6, -3.5, 0, 1.5, 5, 7)
# Under this size YuNet goes by the body as much as by the face, and scores a head without one near 0.
_FAINT_PIXELS, _FAINT_SUPPORT = 20, -3.0
_LANDMARK_PIXELS, _OPINION_PIXELS = 128, 96
_TURNED = 30  # degrees


@dataclass(frozen=True)
class YuNet:
    """Wu, Peng and Yu's detector, as `networks.weights.YUNET.prepared` gives it."""

    weights: Path | bytes
    repeats_edge = False  # SFace learnt on black margins, and finds all faces with streaked ones alike.
    least_alone = 2.0

    def propose(self, canvas: Canvas, smallest: float) -> list[Proposal]:
        scale = min(max(_SMALLEST_PIXELS / smallest, _WHOLE_PIXELS / canvas.whole.size), 1)
        proposals = list(self._propose_at(canvas, scale, with_faint=smallest * scale < _FAINT_PIXELS))
        while canvas.whole.size * scale > _TILE or canvas.shorter_side * scale > _LARGEST_PIXELS:
            scale /= 4
            coarse = self._propose_at(canvas, scale, with_faint=False)
            proposals += (each for each in coarse if each.frame.size * scale > _FAINT_PIXELS)
        proposals.sort(key=lambda proposal: (proposal.rough, -proposal.support))
        return proposals + large_faces(canvas, smallest)

    def _propose_at(self, canvas: Canvas, scale: float, *, with_faint: bool) -> Iterator[Proposal]:
        """In tiles, whose layers stay in the processor's cache, and need no more memory for a panorama."""
        image = canvas.reduced(scale)
        for rows, columns in itertools.product(*map(_spans, image.shape[:2])):
            cells = self._cells(image[rows.start : rows.stop, columns.start : columns.stop])
            corner = complex(columns.start, rows.start)
            for row in cells.faces(_PROPOSED_SCORE):
                (centre, side), yaw = _frame_and_yaw(row[:14])
                if columns.holds(centre.real, abs(side)) and rows.holds(centre.imag, abs(side)):
                    frame = Frame((corner + centre) / scale, side / scale)
                    any_roll = bool(row[14] > _ROLLED_SCORE) and is_large(canvas, frame)
                    yield Proposal(frame, _support(row[14]), yaw, rough=False, any_roll=any_roll)
            if with_faint:
                centres, sizes = cells.faint_boxes()
                for frame in screen(
                    canvas, (centres + np.array([corner.real, corner.imag])) / scale, sizes / scale
                ):
                    yield Proposal(frame, _FAINT_SUPPORT)

    def second_opinion(self, canvas: Canvas, frame: Frame) -> float:
        row = self._central(canvas.cut(frame, PORTRAIT_SIZE / CROP_SIZE, _OPINION_PIXELS, repeat_edge=False))
        return _support(0 if row is None else row[14])

    def landmarks(self, portrait: Bytes, yaw: float) -> Floats | None:
        """Found afresh on the upright portrait, so that they do not depend on the face's size or roll."""
        views = [self._central_points(portrait)]
        # The points of a turned face are noisy, and those of its mirror image err in other ways.
        if abs(yaw) > _TURNED and (mirrored := self._central_points(portrait[:, ::-1])) is not None:
            views.append(mirrored[[1, 0, 2, 4, 3]] * (-1, 1) + (PORTRAIT_SIZE - 1, 0))
        found = [points for points in views if points is not None]
        return np.mean(found, axis=0, dtype=np.float32) if found else None

    def _central_points(self, portrait: Bytes) -> Floats | None:
        row = self._central(np.asarray(cv2.resize(portrait, (_LANDMARK_PIXELS, _LANDMARK_PIXELS))))
        return None if row is None else row[4:14].reshape(5, 2) * (PORTRAIT_SIZE / _LANDMARK_PIXELS)

    def _central(self, square: Bytes) -> Floats | None:
        """The row of the likeliest face in the middle of a picture."""
        for row in self.detect(square):
            x, y, width, height = row[:4].tolist()
            if (
                max(abs(x + width / 2 - len(square) / 2), abs(y + height / 2 - len(square) / 2))
                < len(square) / 5
            ):
                return np.asarray(row)
        return None

    def detect(self, image: Bytes, least: float = _LISTED_SCORE) -> Floats:
        """Rows of box (4), points (10) and score, best first, as OpenCV's `FaceDetectorYN` gives them."""
        return self._cells(image).faces(least)

    def _cells(self, image: Bytes) -> Cells:
        height, width = image.shape[:2]
        planes = np.zeros((3, height + -height % STRIDES[-1], width + -width % STRIDES[-1]), np.float32)
        for plane, channel in zip(planes[::-1], cv2.split(image), strict=True):
            plane[:height, :width] = channel
        return Cells(_network(self.weights)(planes).reshape(-1, 16), *planes.shape[1:])


class _Span(NamedTuple):
    """The pixels that a tile takes of one side of a picture."""

    start: int
    stop: int
    length: int

    def holds(self, centre: float, size: float) -> bool:
        """Whether no seam cuts a face. If one does, another tile or a coarser pass sees it whole."""
        before = self.start == 0 or centre > size / 2
        return before and (self.stop == self.length or self.start + centre + size / 2 < self.stop)


def _spans(length: int) -> list[_Span]:
    count = max(math.ceil((length - _TILE_OVERLAP) / (_TILE - _TILE_OVERLAP)), 1)
    step = math.ceil((length - _TILE_OVERLAP) / count / STRIDES[-1]) * STRIDES[-1]
    return [
        _Span(tile * step, min((tile + 1) * step + _TILE_OVERLAP, length), length) for tile in range(count)
    ]


def _support(score: float) -> float:
    return float(np.interp(score, _SCORES, _SUPPORTS))


@cache
def _network(weights: Path | bytes) -> Network:
    try:
        return Network(weights)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ModelError("The detector YuNet is damaged. Run `facegraph models pull pretrained`.") from error


def _frame_and_yaw(row: Floats) -> tuple[Frame, float]:
    """The framer's framing as nearly as one box and five points give it."""
    _, box, left_eye, right_eye, nose, left_corner, right_corner = (
        complex(*pair) for pair in row.reshape(7, 2).tolist()
    )
    eyes, mouth = (left_eye + right_eye) / 2, (left_corner + right_corner) / 2
    across = (mouth - eyes) / 1j or 1
    yaw = math.atan2(
        2 * ((nose - eyes) / across).real, max(((right_eye - left_eye) / across).real - 0.15, 0.01)
    )
    side = across / abs(across) * (abs(across) / 0.36 + box.imag) / 2
    return Frame((eyes + mouth) / 2 - side * complex(0.25 * math.sin(yaw), 0.06), side), math.degrees(yaw)
