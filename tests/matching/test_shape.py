import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis

from facegraph.matching.pyramid import pixel_grid
from facegraph.matching.shape import fit_shape_model, local_distortion


def test_a_projective_map_leaves_no_distortion_but_a_bump_does():
    pixels = pixel_grid((64, 48))
    flow = (pixels @ [[1.1, 0.1], [-0.05, 0.9]] + (3, -2)) / (1 + pixels @ [0.002, 0.001])[..., None] - pixels
    flow = flow.astype(np.float32)
    assert np.abs(local_distortion(flow)).max() < 0.01
    flow[28, 20, 1] += 3
    vertical, horizontal = np.abs(local_distortion(flow)).max(1)
    assert vertical < 0.3 < 2.5 < horizontal


def test_distance_is_equation_8():
    distortions = np.random.default_rng(0).normal(size=(200, 2, 6)) * [5, 1, 1, 1, 1, 1]
    model = fit_shape_model(distortions)
    probe, class_mean = distortions[:2]
    expected = sum(mahalanobis(*axis) ** 2 for axis in zip(probe, class_mean, model.precisions, strict=True))
    assert model.distance(probe, class_mean) == pytest.approx(expected)
    usual, unusual = (model.distance(model.mean + np.eye(6)[site]) for site in (0, 1))
    assert usual < unusual / 5


def test_one_pair_is_enough_to_fit():
    model = fit_shape_model(np.ones((1, 2, 6)))
    assert model.distance(np.ones((2, 6))) == 0 < model.distance(np.zeros((2, 6))) < np.inf
