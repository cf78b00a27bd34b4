"""Viola-Jones proposals: OpenCV's two frontal cascades, and its profile cascade on both sides."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facegraph.base.arrays import Bytes
from facegraph.detection.canvas import Canvas, Frame, resize, to_grey
from facegraph.detection.proposal import Proposal
from facegraph.detection.scout import Scout, large_faces, window_support
from facegraph.errors import ModelError

_WINDOW = 20
_SIZE_RATIO = 1.22
# Each pass is a cascade, on the picture (1) or on its mirror image (-1).
_PASSES = (
    ("haarcascade_frontalface_alt2.xml", 1),
    ("haarcascade_frontalface_alt.xml", -1),
    ("haarcascade_profileface.xml", 1),
    ("haarcascade_profileface.xml", -1),
)

# A cascade keeps its working images inside itself, so threads cannot share one.
_per_thread = threading.local()


@dataclass(frozen=True)
class ViolaJones(Scout):
    """The detector of the 2014 paper, in the scout's place for all but large faces."""

    def propose(self, canvas: Canvas, smallest: float) -> list[Proposal]:
        return large_faces(canvas, smallest) + [
            Proposal(frame, window_support(canvas, frame) + min(count, 4))
            for frame, count in cascade_frames(canvas, smallest)
        ]


def cascade_frames(canvas: Canvas, smallest: float) -> list[tuple[Frame, int]]:
    """The mean frame and the number of each cluster of the cascades' hits, the largest cluster first."""
    grey, size = to_grey(canvas.reduced(_WINDOW / smallest)), smallest
    clusters: list[list[Frame]] = []
    while min(grey.shape) >= _WINDOW:
        for hit in _scan(grey, size):
            for cluster in clusters:
                if hit.overlaps(cluster[-1], 0.25) and hit.size < 1.9 * cluster[0].size:
                    cluster.append(hit)
                    break
            else:
                clusters.append([hit])
        size *= _SIZE_RATIO
        grey = resize(grey, *(max(round(side / _SIZE_RATIO), 1) for side in grey.shape[::-1]))
    clusters.sort(key=len, reverse=True)
    return [(Frame(*np.mean(cluster, axis=0).tolist()), len(cluster)) for cluster in clusters]


def _scan(grey: Bytes, size: float) -> Iterator[Frame]:
    """The windows of one pyramid level that a cascade accepts, as rough frames in the photo's pixels."""
    for name, sign in _PASSES:
        window = (_WINDOW, _WINDOW)
        for x, y, _, _ in _cascade(name).detectMultiScale(grey[:, ::sign], 1.5, 0, 0, window, window):
            middle = x + _WINDOW / 2 if sign > 0 else grey.shape[1] - x - _WINDOW / 2
            yield Frame(complex(middle, y + _WINDOW / 2) * size / _WINDOW, size * 1.08)


def _cascade(name: str) -> Any:
    cascades = vars(_per_thread)
    if name not in cascades:
        path = Path(cv2.__file__).with_name("data") / name
        if not (hasattr(cv2, "CascadeClassifier") and path.is_file()):
            raise ModelError(
                "This model's detector, Viola-Jones, needs the face cascades, which this OpenCV package lacks. Run "
                "`pip uninstall opencv-python opencv-python-headless opencv-contrib-python`, then "
                "`pip install --force-reinstall opencv-contrib-python-headless`."
            )
        # From memory, since OpenCV cannot open a Windows path that is not ASCII.
        storage = cv2.FileStorage(path.read_text("latin-1"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        cascades[name] = cv2.CascadeClassifier()
        cascades[name].read(storage.getFirstTopLevelNode())
    return cascades[name]
