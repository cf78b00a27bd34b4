"""Bringing faces to a common frame: upright on their pose's mean face, then turned to another pose.

Every crop here looks ahead or to the picture's right; callers mirror the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats, unit_length
from facegraph.detection.face import CROP_SIZE
from facegraph.matching.maps import Prepared, prepare
from facegraph.matching.pairs import Oriented
from facegraph.matching.presets import Level, Preset
from facegraph.matching.pyramid import match, pixel_grid, sample

_SHAPE = (CROP_SIZE, CROP_SIZE)
_TO_MEAN = Preset(
    (Level(12, (8, 12), 16, 0.01, 2, step=4), Level(8, (4, 4), 6, 0.01, 1, step=2)), "orientations", 0.5
)
_BETWEEN_POSES = Preset(
    (Level(8, (4, 12), 16, 0.01, 6, step=4), Level(8, (2, 4), 6, 0.01, 4, step=2)),
    "orientations",
    truncation=4,
)
NO_TURN = pixel_grid(_SHAPE)
_FEWEST_PAIRS = 20


@dataclass(frozen=True, eq=False)
class MeanFace:
    """The mean gradient maps of one pose, and the (n, 2) pixels on which its faces agree most."""

    maps: tuple[Floats, ...]
    anchors: Floats

    def placement(self, crop: Bytes) -> Floats:
        """The 2 x 3 shift, turn and scale that takes (row, column, 1) on the mean face into `crop`."""
        flow = match(Prepared(_TO_MEAN, _SHAPE, self.maps), prepare(crop, _TO_MEAN)).flow
        found = self.anchors + flow[tuple(self.anchors.astype(np.intp).T)]
        matrix, _ = cv2.estimateAffinePartial2D(self.anchors, found, method=cv2.LMEDS)
        return np.asarray(matrix, np.float32)

    def locate(self, face: Oriented, points: Floats) -> Floats:
        """Where (row, column) points of the mean face lie in a face's crop."""
        return _place(points, face.remember(self, lambda: self.placement(face.crop)))

    def align(self, face: Oriented, turn: Floats = NO_TURN) -> Bytes:
        return sample(face.crop, self.locate(face, turn), cv2.INTER_CUBIC)


def _place(points: Floats, placement: Floats) -> Floats:
    placed: Floats = points.astype(np.float32) @ placement[:, :2].T + placement[:, 2]
    return placed


def fit_mean_face(crops: Sequence[Bytes]) -> MeanFace:
    """Average the crops, align each to the average, and repeat: the average sharpens."""
    mean = _average(crops)
    for _ in range(2):
        placements = np.array([mean.placement(crop) for crop in crops])
        placements += np.eye(2, 3, dtype=np.float32) - placements.mean(0)  # Keeps the frame from drifting.
        mean = _average(
            [
                sample(crop, _place(NO_TURN, at), cv2.INTER_CUBIC)
                for crop, at in zip(crops, placements, strict=True)
            ]
        )
    return mean


def _average(crops: Sequence[Bytes]) -> MeanFace:
    maps = tuple(
        np.mean(level, axis=0) for level in zip(*(prepare(c, _TO_MEAN).maps for c in crops), strict=True)
    )
    # Between the brows and the chin, where the mean keeps a clear direction.
    points = pixel_grid(_SHAPE)[24:88:4, 10:92:4].reshape(-1, 2)
    clarity = sample(cv2.GaussianBlur(maps[-1].std(-1), (0, 0), 2), points[None] / 2)[0]
    return MeanFace(maps, points[clarity >= np.median(clarity)])


def fit_turn(
    sources: Sequence[Bytes], targets: Sequence[Bytes], source_yaw: float, target_yaw: float
) -> Floats:
    """(100, 100, 2) points of an aligned source to show at each pixel so that it has the targets' pose.

    `sources[i]` and `targets[i]` are one person. Matching the two poses' typical features would slide the eye
    onto the ear, so all pairs are matched at once on how each person differs from the mean.
    """
    flow = _turned_ellipse(source_yaw, target_yaw)
    if len(sources) >= _FEWEST_PAIRS:
        flow = match(_differences(targets), _differences(sources), prior=flow).flow
    return pixel_grid(_SHAPE) + np.asarray(cv2.GaussianBlur(flow, (0, 0), 4), np.float32)


def _differences(crops: Sequence[Bytes]) -> Prepared:
    """One image whose channels hold every crop's maps, less their mean."""
    levels = [
        np.stack(maps, 2) for maps in zip(*(prepare(c, _BETWEEN_POSES).maps for c in crops), strict=True)
    ]
    centred = [(maps - maps.mean(2, keepdims=True)).reshape(*maps.shape[:2], -1) for maps in levels]
    return Prepared(_BETWEEN_POSES, _SHAPE, tuple(unit_length(maps) for maps in centred))


def _turned_ellipse(source_yaw: float, target_yaw: float) -> Floats:
    """A first guess at the flow from target to source, for a head that is an upright elliptic cylinder."""
    half_width, depth, axis_depth = 36, 46, 16
    around = np.radians(np.linspace(-90, 90 - target_yaw, 50))
    across, forward = half_width * np.sin(around), depth * np.cos(around) - axis_depth
    source, target = (
        across * np.cos(yaw) + forward * np.sin(yaw) for yaw in np.radians([source_yaw, target_yaw])
    )
    columns = np.arange(CROP_SIZE) - (CROP_SIZE - 1) / 2
    flow = np.zeros((*_SHAPE, 2), np.float32)
    flow[..., 1] = np.interp(columns, np.maximum.accumulate(target), source - target)
    # Behind the ear, the side of the head is spread over the little that the source shows of it.
    flow[..., 1] += 0.7 * np.sin(np.radians(target_yaw - source_yaw)) * np.maximum(target[0] - columns, 0)
    # Softened, since the match keeps any sharp bend of its prior.
    return np.asarray(0.85 * cv2.GaussianBlur(flow, (0, 0), 12, borderType=cv2.BORDER_REPLICATE), np.float32)
