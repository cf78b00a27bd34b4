import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from facegraph.errors import ModelError, TrainingError
from facegraph.features import lbp
from facegraph.recognition import model_file
from facegraph.reference import region_features
from facegraph.reference.basis import NodeScale, reference_face_descriptors
from facegraph.reference.overlap import expected_overlap
from facegraph.reference.regions import oversampled_regions, region_histograms
from facegraph.reference.rfg2014 import fit_rfg2014


def textures(people_count, photos_each, seed):
    """Each "person" is a random texture; their photos are noisy windows on it, in shuffled order."""
    rng = np.random.default_rng(seed)
    wholes = 128 + 200 * gaussian_filter(rng.normal(size=(people_count, 102, 102)), (0, 2, 2))
    people = rng.permutation(np.repeat(np.arange(people_count), photos_each))
    corners = rng.integers(0, 2, (len(people), 2))
    windows = [
        wholes[person, y : y + 100, x : x + 100] for person, (y, x) in zip(people, corners, strict=True)
    ]
    return rng.normal(windows, 1).clip(0, 255).astype(np.uint8), people, np.zeros(len(people))


def grey_levels(crop, regions):
    return region_histograms(crop // 16, regions, bins=16)


def test_unseen_people_are_nearest_to_their_own_other_photo():
    graph = fit_rfg2014(*textures(24, 2, seed=0), seed=0)
    crops, people, _ = textures(8, 2, seed=1)
    descriptors = graph.describe(crops)
    assert (descriptors.shape, descriptors.dtype) == ((16, 72), np.float32)
    np.testing.assert_allclose(np.linalg.norm(descriptors, axis=1), 1, rtol=1e-5)
    assert (
        np.mean(people[np.argsort(descriptors @ descriptors.T)[:, -2]] == people) > 0.7
    )  # chance is 1 in 15
    assert graph.region_weights.std() > 0.1
    np.testing.assert_allclose(graph.describe(crops[5:6]), descriptors[5:6], atol=1e-3)
    assert graph.describe(crops[:0]).shape == (0, 72)


def test_node_similarities_are_equation_14_as_printed():
    crops, people, yaws = textures(3, 2, seed=0)
    probe = textures(1, 1, seed=1)[0]
    weights = np.random.default_rng(0).random(696).astype(np.float32)
    graph = replace(fit_rfg2014(crops, people, yaws, reach="face", seed=0), region_weights=weights)
    regions = [region_histograms(lbp(crop), oversampled_regions(), bins=59) for crop in [*crops, *probe]]
    best = np.array([np.corrcoef(regions[-1], photo)[:696, 696:].max(axis=1) for photo in regions[:-1]])
    expected = [weights @ expected_overlap(best[people == person].max(axis=0)) for person in range(3)]
    np.testing.assert_allclose(graph.node_similarities(probe)[0] * 200 * weights.sum(), expected, rtol=0.003)


def test_equation_15_puts_three_weighted_copies_side_by_side():
    rng = np.random.default_rng(0)
    basis, measures = rng.normal(size=(4, 6)), rng.random((3, 6))
    printed = [np.concatenate([row * measures[0], row * measures[1], row * measures[2]]) for row in basis]
    full, baseline = reference_face_descriptors(basis, measures), reference_face_descriptors(basis, None)
    np.testing.assert_allclose(full @ full.T, np.corrcoef(printed), atol=1e-6)
    np.testing.assert_allclose(baseline @ baseline.T, np.corrcoef(basis), atol=1e-6)


def test_a_photos_own_node_does_not_count_as_a_stranger():
    basis, people = np.random.default_rng(0).normal(100, 1, (20, 5)), np.arange(20) % 5
    plain, boosted = NodeScale.fit(basis, people), NodeScale.fit(basis + 100 * np.eye(5)[people], people)
    np.testing.assert_allclose([boosted.means, boosted.spreads], [plain.means, plain.spreads])


@pytest.mark.parametrize(
    "options", [{"features": "lgbp"}, {"features": "fplbp"}, {"features": grey_levels}, {"hashing": True}]
)
def test_every_variant_finds_a_reference_photos_own_node(options):
    crops, people, yaws = textures(3, 1, seed=0)
    graph = fit_rfg2014(crops, people, yaws, weigh_nodes=False, seed=0, **options)
    np.testing.assert_array_equal(graph.node_similarities(crops).argmax(axis=1), people)
    assert graph.describe(crops[:1]).shape == (1, 3)


def test_blank_photos_give_finite_descriptors():
    blanks = np.zeros((3, 100, 100), np.uint8)
    assert np.isfinite(fit_rfg2014(blanks, np.arange(3), np.zeros(3), seed=0).describe(blanks)).all()


def test_a_saved_graph_asks_for_its_feature_function_and_accepts_no_other(monkeypatch, tmp_path):
    crops, people, yaws = textures(4, 1, seed=0)
    graph = fit_rfg2014(crops, people, yaws, features=grey_levels, seed=0)
    model_file.save(graph, tmp_path / "graph.npz")
    monkeypatch.setattr(region_features._supplied, "_functions", [])
    loaded = model_file.load(tmp_path / "graph.npz")
    region_features.supply_features(lambda crop, regions: grey_levels(crop // 2, regions))
    with pytest.raises(ModelError, match=r"'grey_levels'.*supply_features"):
        loaded.describe(crops)
    region_features.supply_features(grey_levels)
    np.testing.assert_array_equal(loaded.describe(crops), graph.describe(crops))


@pytest.mark.parametrize(
    ("people_count", "features", "error", "message"),
    [
        (2, "lbp", TrainingError, "at least 3 people"),
        (3, "os.system", TrainingError, "choose from lbp, lgbp, fplbp"),
        (3, lambda crop, regions: crop, ModelError, "for each region"),
    ],
)
def test_what_cannot_be_trained_is_refused(people_count, features, error, message):
    with pytest.raises(error, match=message):
        fit_rfg2014(*textures(people_count, 1, seed=0), features=features, seed=0)


def test_importing_the_recipe_loads_no_heavy_library():
    code = "import sys, facegraph.reference.rfg2014; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numba", "scipy", "sklearn", "pygad", "matplotlib"} & set(loaded.split())
