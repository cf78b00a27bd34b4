"""The paper's structural distance (Section 4.2): how unusual a flow is, once rigid motion is removed."""

from dataclasses import dataclass

import cv2
import numpy as np

from facegraph.base.arrays import Floats
from facegraph.matching.pyramid import pixel_grid

_SPACING = 8
_RIDGE = 0.5  # Of the mean variance: there are more sites than pairs to learn from.


def local_distortion(flow: Floats) -> Floats:
    """(2, sites): the vertical and horizontal flow at every eighth pixel, less a fitted projective map."""
    sites = np.s_[_SPACING // 2 :: _SPACING, _SPACING // 2 :: _SPACING]
    points = pixel_grid(flow.shape)[sites].reshape(-1, 1, 2)
    if min(flow.shape[:2]) < 2 * _SPACING:
        raise ValueError(f"a flow of shape {flow.shape} is too small to fit a projective map to")
    found = points + flow[sites].reshape(-1, 1, 2)
    projective, _ = cv2.findHomography(points, found)
    # There is no such map for a flow that collapses the image onto a line.
    rigid = found if projective is None else cv2.perspectiveTransform(points, projective)
    return np.asarray(found - rigid, np.float32)[:, 0].T


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """The (2, sites) mean and (2, sites, sites) inverse covariances of true pairs' distortions."""

    mean: Floats
    precisions: Floats

    def distance(self, distortion: Floats, class_mean: Floats | None = None) -> float:
        """Eq. 8. `class_mean` is the mean distortion among a person's photos; with one, omit it."""
        centred = distortion - (self.mean if class_mean is None else class_mean)
        return float(np.einsum("ai,aij,aj->", centred, self.precisions, centred))


def fit_shape_model(distortions: Floats) -> ShapeModel:
    """Learn from (pairs, 2, sites) distortions, each between two photos of one person."""
    mean = distortions.mean(0)
    centred = (distortions - mean).transpose(1, 0, 2)
    covariances = centred.mT @ centred / len(distortions)
    ridges = _RIDGE * centred.var(axis=(1, 2), keepdims=True) + 1e-3
    return ShapeModel(mean, np.linalg.inv(covariances + ridges * np.eye(mean.shape[1])).astype(np.float32))
