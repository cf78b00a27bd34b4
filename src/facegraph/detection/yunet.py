"""YuNet proposals and landmarks."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.base.runtime import Network
from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.face import PORTRAIT_SIZE
from facegraph.detection.proposal import Proposal, Sizes
from facegraph.errors import ModelError

STRIDES = (8, 16, 32)

_SMALLEST_PIXELS = 12
_LEAST_PHOTO_PIXELS = 96  # In a smaller copy, even large faces are missed if they are partly hidden.
_LISTED_SCORE, _LEAST_SCORE, _SURE_SCORE = 0.3, 0.5, 0.85
_MOST_OVERLAP = 0.3
_LANDMARK_PIXELS = 128
_TURNED = 30  # degrees


@dataclass(frozen=True)
class YuNet:
    """Wu, Peng and Yu's detector, as `networks.weights.YUNET.prepared` gives it."""

    weights: Path | bytes
    repeats_edge = False  # SFace learnt on black margins, and finds all faces with streaked ones alike.

    def propose(self, canvas: Canvas, sizes: Sizes, quarter_turns: int) -> list[Proposal]:
        scale = max(_SMALLEST_PIXELS / sizes.smallest, _LEAST_PHOTO_PIXELS / canvas.whole.size)
        proposals = []
        for row in self.detect(np.rot90(canvas.reduced(scale), quarter_turns)):
            frame, yaw = _frame_and_yaw(row[:14] / scale)
            certainty = min((float(row[14]) - _LEAST_SCORE) / (_SURE_SCORE - _LEAST_SCORE), 1)
            proposals.append(Proposal(canvas.unturned(frame, quarter_turns), max(certainty, 0), yaw))
        return proposals

    def landmarks(self, portrait: Bytes, yaw: float) -> Floats | None:
        """Found afresh on the upright portrait, so that they do not depend on the face's size or roll."""
        views = [self._central_points(portrait)]
        # The points of a turned face are noisy, and those of its mirror image err in other ways.
        if abs(yaw) > _TURNED and (mirrored := self._central_points(portrait[:, ::-1])) is not None:
            views.append(mirrored[[1, 0, 2, 4, 3]] * (-1, 1) + (PORTRAIT_SIZE - 1, 0))
        found = [points for points in views if points is not None]
        return np.mean(found, axis=0, dtype=np.float32) if found else None

    def _central_points(self, portrait: Bytes) -> Floats | None:
        rows = self.detect(np.asarray(cv2.resize(portrait, (_LANDMARK_PIXELS, _LANDMARK_PIXELS))))
        for row in rows * (PORTRAIT_SIZE / _LANDMARK_PIXELS):
            if np.abs(row[:2] + row[2:4] / 2 - PORTRAIT_SIZE / 2).max() < PORTRAIT_SIZE / 5:
                points: Floats = row[4:14].reshape(5, 2)
                return points
        return None

    def detect(self, image: Bytes, least: float = _LISTED_SCORE) -> Floats:
        """Rows of box (4), points (10) and score, best first, as OpenCV's `FaceDetectorYN` gives them."""
        height, width = image.shape[:2]
        planes = np.zeros((3, height + -height % STRIDES[-1], width + -width % STRIDES[-1]), np.float32)
        planes[::-1, :height, :width] = image.transpose(2, 0, 1)
        cells = _network(self.weights)(planes).reshape(-1, 16)
        # The score is the geometric mean of two probabilities, so a cell is out as soon as one is very low.
        listed = np.flatnonzero(np.minimum(cells[:, 14], cells[:, 15]) > 2 * math.log(least))
        scores = np.sqrt((0.5 + 0.5 * np.tanh(cells[listed, 14:] / 2)).prod(axis=1))
        listed, scores = listed[scores > least], scores[scores > least]
        strides, corners = (part[listed] for part in _grid(*planes.shape[1:]))
        pairs = cells[listed, :14].reshape(-1, 7, 2)
        sides = np.exp(pairs[:, 1]) * strides
        pairs = pairs * strides[:, None] + corners[:, None]
        pairs[:, 0] -= sides / 2
        pairs[:, 1] = sides
        rows = np.column_stack([pairs.reshape(-1, 14), scores])
        kept = cv2.dnn.NMSBoxes(rows[:, :4].tolist(), rows[:, 14].tolist(), least, _MOST_OVERLAP)
        return rows[list(kept)]


@cache
def _network(weights: Path | bytes) -> Network:
    try:
        return Network(weights)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ModelError("The detector YuNet is damaged. Run `facegraph models pull pretrained`.") from error


@lru_cache(16)
def _grid(height: int, width: int) -> tuple[Floats, Floats]:
    """The (cells, 1) stride and the (cells, 2) x and y of each row of the network's output."""
    grids = [np.mgrid[:height:stride, :width:stride][::-1].reshape(2, -1).T for stride in STRIDES]
    strides = np.repeat(STRIDES, [len(grid) for grid in grids])
    return strides[:, None].astype(np.float32), np.concatenate(grids, dtype=np.float32)


def _frame_and_yaw(row: Floats) -> tuple[Frame, float]:
    """The framer's framing as nearly as one box and five points give it."""
    _, box, left_eye, right_eye, nose, left_corner, right_corner = (
        complex(*pair) for pair in row.reshape(7, 2)
    )
    eyes, mouth = (left_eye + right_eye) / 2, (left_corner + right_corner) / 2
    across = (mouth - eyes) / 1j or 1
    yaw = math.atan2(
        2 * ((nose - eyes) / across).real, max(((right_eye - left_eye) / across).real - 0.15, 0.01)
    )
    side = across / abs(across) * (abs(across) / 0.36 + box.imag) / 2
    return Frame((eyes + mouth) / 2 - side * complex(0.25 * math.sin(yaw), 0.06), side), math.degrees(yaw)
