"""YuNet proposals and landmarks, through OpenCV."""

import math
import threading
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facegraph.arrays import Bytes, Floats
from facegraph.detection.canvas import Canvas, Frame, resize
from facegraph.detection.face import PORTRAIT_SIZE
from facegraph.detection.proposal import Proposal
from facegraph.errors import ModelError

_SMALLEST_PIXELS = 12
_LEAST_SCORE, _SURE_SCORE = 0.5, 0.85
_LANDMARK_PIXELS = 128

# A detector keeps its input's size and buffers inside itself, so threads cannot share one.
_per_thread = threading.local()
_loading = threading.Lock()


@dataclass(frozen=True)
class YuNet:
    """Wu, Peng and Yu's detector, from the ONNX file at `weights`."""

    weights: Path

    def propose(self, canvas: Canvas, smallest: float, largest: float, quarter_turns: int) -> list[Proposal]:
        scale = _SMALLEST_PIXELS / smallest
        proposals = []
        for row in self._detect(np.rot90(canvas.reduced(scale), quarter_turns), "search"):
            frame, yaw = _frame_and_yaw(row[:14] / scale)
            certainty = min((float(row[14]) - _LEAST_SCORE) / (_SURE_SCORE - _LEAST_SCORE), 1)
            proposals.append(Proposal(canvas.unturned(frame, quarter_turns), max(certainty, 0), yaw))
        return proposals

    def landmarks(self, portrait: Bytes) -> Floats | None:
        """Found afresh on the upright portrait, so that they do not depend on the face's size or roll."""
        rows = self._detect(resize(portrait, _LANDMARK_PIXELS, _LANDMARK_PIXELS), "landmarks")
        for row in rows * (PORTRAIT_SIZE / _LANDMARK_PIXELS):
            if np.abs(row[:2] + row[2:4] / 2 - PORTRAIT_SIZE / 2).max() < PORTRAIT_SIZE / 5:
                points: Floats = row[4:14].reshape(5, 2)
                return points
        return None

    def _detect(self, image: Bytes, purpose: str) -> Floats:
        """Rows of box (4), points (10) and score. Each `purpose` has its own network: resizing one is slow."""
        networks, key = vars(_per_thread), f"{purpose} {self.weights}"
        if key not in networks:
            networks[key] = _load(self.weights)
        networks[key].setInputSize(image.shape[1::-1])
        rows = networks[key].detect(np.ascontiguousarray(image[..., ::-1]))[1]
        return np.empty((0, 15), np.float32) if rows is None else rows


def _load(weights: Path) -> cv2.FaceDetectorYN:
    # OpenCV 5 warns, on every load, about a setting that it makes itself. Its log level is one for all threads.
    with _loading:
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        try:
            content, no_config = np.fromfile(weights, np.uint8), np.empty(0, np.uint8)
            return cv2.FaceDetectorYN.create("onnx", content, no_config, (32, 32), _LEAST_SCORE - 0.2)
        except (OSError, cv2.error) as error:
            raise ModelError(f"{weights} is damaged. Run `facegraph models pull pretrained`.") from error
        finally:
            cv2.utils.logging.setLogLevel(level)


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
