"""Cutting the chip that a network expects out of a face's portrait."""

import cv2
import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.face import PORTRAIT_SIZE, Face

VERSION = 2  # Part of a model's identity: raise it when a chip changes.
DLIB_SIZE = 150
ARCFACE_SIZE = 112

# Where the eyes, the nose tip and the mouth corners go in a chip. For dlib, they are YuNet's median points
# in chips that dlib had cut itself, with its own landmarks and the padding that the network was trained with.
_ARCFACE_POINTS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
_DLIB_POINTS = np.array([[46.7, 45.8], [102.3, 45.8], [74.5, 75.8], [50.7, 100.6], [98.3, 100.6]])

# dlib's network saw few profiles, and knows one best when it is drawn larger, wider and with more of the
# cheek than its five points alone would give. Each row is for a face that looks to the picture's right.
_TURNS = (15, 55, 90)
_ADJUSTMENTS = np.array(
    [
        # zoom, widening, roll in degrees, pixels to the right, pixels down
        [1.03, 1.00, 0, 0, 0],
        [1.11, 1.03, 4.5, -5, -3],
        [1.24, 1.12, 6, -12, -3],
    ]
)

# The mean points of a portrait, for a face in which YuNet finds none.
_MEAN_TURNS = (0, 45, 90)
MEAN_LANDMARKS = np.array(
    [
        [[61, 68], [98, 68], [79.5, 88], [64, 103], [95, 103]],
        [[87, 65], [111, 65], [112, 86], [87, 105], [106, 105]],
        [[101, 68], [107, 68], [117, 85], [100, 105], [103, 104]],
    ]
)


def arcface_chip(face: Face) -> Bytes:
    """The 112 x 112 RGB chip of ArcFace and SFace."""
    points = _landmarks(face)
    # On a turned head the far points are guesses, and the mean points steady them.
    points = points + np.interp(abs(face.yaw), (25, 35), (0, 1 / 3)) * (_mean_landmarks(face) - points)
    return _cut(face, similarity_transform(points, _ARCFACE_POINTS), ARCFACE_SIZE)


def dlib_chip(face: Face) -> Bytes:
    """The 150 x 150 RGB chip of dlib's network."""
    zoom, widening, roll, right, down = _at_turn(face, _TURNS, _ADJUSTMENTS)
    side = np.sign(face.yaw)
    rotation = cv2.getRotationMatrix2D((0, 0), -side * roll, zoom)[:, :2]
    stretch, centre = np.diag([widening, 1]) @ rotation, np.full(2, (DLIB_SIZE - 1) / 2)
    warp = stretch @ similarity_transform(_landmarks(face), _DLIB_POINTS)
    warp[:, 2] += centre - stretch @ centre + (side * right, down)
    return _cut(face, warp, DLIB_SIZE)


def similarity_transform(points: Floats, targets: Floats) -> Floats:
    """The (2, 3) rotation, scaling and shift that takes `points` nearest to `targets`, by least squares."""
    # As complex numbers, rotating and scaling is one multiplication.
    source, target = points @ [1, 1j], targets @ [1, 1j]
    centred = source - source.mean()
    factor = np.vdot(centred, target) / max(np.vdot(centred, centred).real, 1e-6)
    shift = target.mean() - factor * source.mean()
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def _landmarks(face: Face) -> Floats:
    return _mean_landmarks(face) if face.portrait_landmarks is None else face.portrait_landmarks


def _mean_landmarks(face: Face) -> Floats:
    points = _at_turn(face, _MEAN_TURNS, MEAN_LANDMARKS)
    return points if face.yaw >= 0 else points[[1, 0, 2, 4, 3]] * (-1, 1) + (PORTRAIT_SIZE - 1, 0)


def _at_turn(face: Face, turns: tuple[int, ...], rows: Floats) -> Floats:
    """Interpolate, at the face's turn, a table that has a row for each of `turns`."""
    shares = [np.interp(abs(face.yaw), turns, own) for own in np.eye(len(turns))]
    return np.tensordot(shares, rows, axes=1)


def _cut(face: Face, warp: Floats, size: int) -> Bytes:
    chip = cv2.warpAffine(
        face.portrait, warp, (size, size), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(chip)
