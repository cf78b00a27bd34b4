import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.ndimage import gaussian_filter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facegraph.base.arrays import unit_length
from facegraph.features.patches import cell_map, gradient_planes, mirror_cell_map, mirror_patches, patches
from facegraph.reference.default.patch_graph import fit_patch_graph
from facegraph.reference.default.whitening import principal_span, telling_axes
from facegraph.reference.sampling import sample_by_person


def texture(seed, side=100):
    field = gaussian_filter(np.random.default_rng(seed).normal(size=(side, side)), 2)
    return np.clip(128 + 40 * field / field.std(), 0, 255).astype(np.uint8)


def slow_patch(planes, row, column, cell):
    pixels = np.arange(len(planes)) + 0.5
    cells = np.zeros((4, 8, 4))
    for i, direction, j in np.ndindex(cells.shape):
        down = np.maximum(1 - np.abs(pixels - row - (i - 1.5) * cell) / cell, 0)
        across = np.maximum(1 - np.abs(pixels - column - (j - 1.5) * cell) / cell, 0)
        cells[i, direction, j] = (planes[:, direction] * np.outer(down, across)).sum()
    return cells.ravel()


@pytest.mark.parametrize("direction", range(8))
def test_a_ramp_falls_into_its_direction(direction):
    rows, columns = np.mgrid[-10:10, -10:10]
    angle = direction * np.pi / 4
    ramp = np.rint(128 + 6 * (columns * np.cos(angle) + rows * np.sin(angle))).astype(np.uint8)
    strengths = gradient_planes(ramp)[3:-3, :, 3:-3].sum(axis=(0, 2))
    assert strengths[direction] > 0.95 * strengths.sum()


def test_patches_match_a_slow_twin():
    planes = gradient_planes(texture(0, 40))
    fast = patches(planes, cell=4, count=3)
    for (i, row), (j, column) in zip(
        enumerate((10, 20, 30)), reversed(list(enumerate((10, 20, 30)))), strict=True
    ):
        assert unit_length(fast[i, j]) == pytest.approx(
            unit_length(slow_patch(planes, row, column, 4) ** 0.5), abs=1e-4
        )


def test_mirroring_features_is_describing_the_mirror_image():
    image = texture(1)
    grids = [patches(gradient_planes(each), cell=7, count=5) for each in (image, image[:, ::-1])]
    assert mirror_patches(grids[0]) == pytest.approx(grids[1], abs=1e-3)
    assert mirror_cell_map(cell_map(image)) == pytest.approx(cell_map(image[:, ::-1]), abs=0.05)


def test_the_span_holds_the_strong_axes():
    random = np.random.default_rng(0)
    strong = random.normal(size=(5, 200))
    vectors = (random.normal(size=(80, 5)) @ strong + 0.05 * random.normal(size=(80, 200))).astype(np.float32)
    span = principal_span(vectors, 10, random)
    assert span.T @ span == pytest.approx(np.eye(10), abs=1e-4)
    assert subspace_angles(span, strong.T).max() < 0.02


def test_without_strangers_or_caution_the_axes_are_fishers():
    random = np.random.default_rng(0)
    people = np.repeat(np.arange(10), 20)
    vectors = random.normal(size=(10, 12))[people] + random.normal(size=(200, 12)) @ random.normal(
        size=(12, 12)
    )
    axes = telling_axes(vectors, people, vectors[:0], dimension=3, caution=0, casual_share=1)
    fishers = LinearDiscriminantAnalysis(solver="eigen").fit(vectors, people).scalings_[:, :3]
    assert subspace_angles(axes, fishers).max() < 1e-3


def test_what_varies_only_among_strangers_counts_less():
    random = np.random.default_rng(0)
    people = np.repeat(np.arange(20), 5)
    vectors = random.normal(size=(20, 4))[people] + 0.3 * random.normal(size=(100, 4))
    strangers = random.normal(size=(500, 4)) * [10, 1, 1, 1]
    weights = np.linalg.norm(
        telling_axes(vectors, people, strangers, dimension=4, caution=0.3, casual_share=0.5), axis=1
    )
    assert weights[0] < 0.2 * weights[1:].min()


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_keeps_its_limits_and_whole_people(seed):
    random = np.random.default_rng(seed)
    people = random.integers(12, size=200)
    rows = sample_by_person(people, random, each=5, total=32)
    assert len(set(rows.tolist())) == 32
    assert sorted(np.unique(people[rows], return_counts=True)[1]) == [2, 5, 5, 5, 5, 5, 5]


def test_the_graph_knows_its_nodes_and_tells_new_people_apart():
    def views(person):
        return [np.roll(texture(person), shift, axis=1) for shift in (-3, 0, 3)]

    crops = np.array([view for person in range(6) for view in views(person)])
    graph = fit_patch_graph(crops, np.repeat(np.arange(6), 3), np.zeros(18), seed=0)
    assert graph.node_similarities(crops[::3]).argmax(axis=1).tolist() == list(range(6))
    assert graph.edges == pytest.approx(graph.edges.T)
    assert 0 <= graph.edges.min() <= graph.edges.max() <= 1

    first, last = (
        graph.describe(np.array([views(person)[view] for person in range(10, 16)])) for view in (0, 2)
    )
    assert (first @ last.T).argmax(axis=1).tolist() == list(range(6))
    assert np.linalg.norm(first, axis=1) == pytest.approx(0.85, abs=0.15)
    assert graph.describe(crops[:1, :, ::-1]) == pytest.approx(graph.describe(crops[:1]), abs=0.01)
    assert np.isfinite(graph.describe(np.zeros((1, 100, 100), np.uint8))).all()
