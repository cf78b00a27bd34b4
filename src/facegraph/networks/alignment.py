"""Cutting the chip that a network expects out of a face's portrait."""

import cv2
import numpy as np

from facegraph.arrays import Bytes, Floats
from facegraph.detection.face import Face

DLIB_SIZE = 150
ARCFACE_SIZE = 112

# Where the eyes, the nose tip and the mouth corners go in a chip.
_ARCFACE_POINTS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
_DLIB_POINTS = np.array([[48.0, 47.0], [100.0, 47.0], [74.0, 77.0], [52.0, 101.0], [96.0, 101.0]])
_FRONTAL_LANDMARKS = np.array([[62.0, 68.0], [98.0, 68.0], [80.0, 88.0], [65.0, 104.0], [95.0, 104.0]])


def arcface_chip(face: Face) -> Bytes:
    """The 112 x 112 RGB chip of ArcFace and SFace."""
    return _cut(face, _ARCFACE_POINTS, ARCFACE_SIZE)


def dlib_chip(face: Face) -> Bytes:
    """The 150 x 150 RGB chip of dlib's network."""
    return _cut(face, _DLIB_POINTS, DLIB_SIZE)


def similarity_transform(points: Floats, targets: Floats) -> Floats:
    """The (2, 3) rotation, scaling and shift that takes `points` nearest to `targets`, by least squares."""
    # As complex numbers, rotating and scaling is one multiplication.
    source, target = points @ [1, 1j], targets @ [1, 1j]
    centred = source - source.mean()
    factor = np.vdot(centred, target) / max(np.vdot(centred, centred).real, 1e-6)
    shift = target.mean() - factor * source.mean()
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def _cut(face: Face, targets: Floats, size: int) -> Bytes:
    landmarks = _FRONTAL_LANDMARKS if face.landmarks is None else face.landmarks
    return np.asarray(cv2.warpAffine(face.portrait, similarity_transform(landmarks, targets), (size, size)))
