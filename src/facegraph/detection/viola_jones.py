"""Viola-Jones proposals: OpenCV's frontal cascade, and its profile cascade on both sides."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facegraph.base.arrays import Bytes
from facegraph.detection.canvas import Canvas, Frame, resize, to_grey
from facegraph.detection.proposal import Proposal, Sizes
from facegraph.errors import ModelError

_WINDOW = 20
_SIZE_RATIO = 1.22
_SURE_HITS = 6
# The profile passes cost more than the frontal one and seldom find a small face.
_SMALLEST_PROFILE = 1.45  # times the smallest frontal face
# Each pass is a cascade, on the picture (1) or on its mirror image (-1).
_FRONTALS = (("haarcascade_frontalface_alt2.xml", 1), ("haarcascade_frontalface_alt.xml", -1))
_PROFILES = (("haarcascade_profileface.xml", 1), ("haarcascade_profileface.xml", -1))
# One frontal pass does for a small photo, where the framer's own scan finds a subject that it misses.
_PORTRAIT_PIXELS = 480

# A cascade keeps its working images inside itself, so threads cannot share one.
_per_thread = threading.local()


@dataclass(frozen=True)
class ViolaJones:
    """The detector of the 2014 paper. It needs no pulled weights and gives no landmarks."""

    repeats_edge = True  # A black edge would give the patches of the papers' methods strong false gradients.

    def propose(self, canvas: Canvas, sizes: Sizes, quarter_turns: int) -> list[Proposal]:
        grey = np.rot90(to_grey(canvas.reduced(_WINDOW / sizes.smallest)), quarter_turns).copy()
        is_scene = canvas.whole.size > _PORTRAIT_PIXELS
        hits: list[Frame] = []
        size = sizes.smallest
        while size < sizes.largest * _SMALLEST_PROFILE and min(grey.shape) >= _WINDOW:
            hits += _scan(grey, size, _passes(size, sizes, is_scene))
            size *= _SIZE_RATIO
            grey = resize(grey, *(max(round(side / _SIZE_RATIO), 1) for side in grey.shape[::-1]))
        return [
            Proposal(canvas.unturned(frame, quarter_turns), certainty=min(count / _SURE_HITS, 1) / 2)
            for frame, count in _merge(hits)
            # Among a scene's many small windows, a lone hit is seldom a face.
            if count > 1 or not is_scene or frame.size > canvas.whole.size / 10
        ]

    def landmarks(self, portrait: Bytes, yaw: float) -> None:
        return None


def _passes(size: float, sizes: Sizes, is_scene: bool) -> Iterator[tuple[str, int]]:
    # A level more than is asked for, so that a face at the border of two searches has all its hits in one.
    if size < sizes.largest * _SIZE_RATIO:
        yield from _FRONTALS[: 2 if is_scene and size >= sizes.bystander else 1]
    if size >= max(sizes.smallest * _SMALLEST_PROFILE, sizes.bystander):
        yield from _PROFILES


def _scan(grey: Bytes, size: float, passes: Iterable[tuple[str, int]]) -> Iterator[Frame]:
    """The windows of one pyramid level that a cascade accepts, as rough frames in the photo's pixels."""
    for name, sign in passes:
        window = (_WINDOW, _WINDOW)
        for x, y, _, _ in _cascade(name).detectMultiScale(grey[:, ::sign], 1.5, 0, 0, window, window):
            middle = x + _WINDOW / 2 if sign > 0 else grey.shape[1] - x - _WINDOW / 2
            yield Frame(complex(middle, y + _WINDOW / 2) * size / _WINDOW, size * 1.08)


def _merge(hits: list[Frame]) -> list[tuple[Frame, int]]:
    """The mean frame and the number of each cluster of hits, the largest cluster first."""
    clusters: list[list[Frame]] = []
    for hit in hits:
        for cluster in clusters:
            if hit.overlaps(cluster[-1], 0.25) and hit.size < 1.9 * cluster[0].size:
                cluster.append(hit)
                break
        else:
            clusters.append([hit])
    clusters.sort(key=len, reverse=True)
    return [(Frame(*np.mean(cluster, axis=0).tolist()), len(cluster)) for cluster in clusters]


def _cascade(name: str) -> Any:
    cascades = vars(_per_thread)
    if name not in cascades:
        path = Path(cv2.__file__).with_name("data") / name
        if not (hasattr(cv2, "CascadeClassifier") and path.is_file()):
            raise ModelError(
                "OpenCV's face cascades are missing: a second OpenCV package has overwritten them. Run "
                "`pip uninstall opencv-python opencv-python-headless opencv-contrib-python`, then "
                "`pip install --force-reinstall opencv-contrib-python-headless`."
            )
        cascades[name] = cv2.CascadeClassifier(str(path))
    return cascades[name]
