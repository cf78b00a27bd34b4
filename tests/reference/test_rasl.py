import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, shift

from facegraph.reference.rasl import linearise, rasl, robust_pca

SCENE = 128 + 900 * gaussian_filter(np.random.default_rng(0).normal(size=(40, 40)), 3)


def test_robust_pca_recovers_a_planted_low_rank_part_and_sparse_error():
    rng = np.random.default_rng(0)
    low_rank = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 200))
    error = rng.normal(0, 10, low_rank.shape) * (rng.random(low_rank.shape) < 0.05)
    found_low_rank, found_error = robust_pca(low_rank + error)
    np.testing.assert_allclose(found_low_rank, low_rank, atol=0.01)
    np.testing.assert_allclose(found_error, error, atol=0.01)


def test_the_jacobian_agrees_with_finite_differences():
    points = np.vstack([np.mgrid[-10:11, -10:11].reshape(2, -1), np.ones(21 * 21)])
    warp = np.array([[1.0, 0, 20], [0, 1, 20]])
    _, jacobian = linearise(SCENE, warp, points)
    for column, step in zip(jacobian.T, 1e-4 * np.eye(6).reshape(6, 2, 3), strict=True):
        difference = (
            linearise(SCENE, warp + step, points)[0] - linearise(SCENE, warp - step, points)[0]
        ) / 2e-4
        assert np.linalg.norm(column - difference) < 0.1 * np.linalg.norm(difference)


def test_known_shifts_are_undone_in_spite_of_an_occlusion():
    offsets = np.random.default_rng(1).uniform(-2, 2, (12, 2))
    images = np.stack([shift(SCENE, offset[::-1], mode="nearest") for offset in offsets])
    images[4, 15:22, 15:22] = 0
    result = rasl(images)
    found = result.warps[:, :, 2]
    np.testing.assert_allclose(found - found.mean(axis=0), offsets - offsets.mean(axis=0), atol=0.15)
    assert np.argmax(np.mean(result.error**2, axis=1)) == 4


@pytest.mark.parametrize("brightness", [0, 90])
def test_flat_images_stay_where_they_are(brightness):
    result = rasl(np.full((3, 20, 20), brightness, np.uint8))
    np.testing.assert_allclose(result.warps, [[[1, 0, 9.5], [0, 1, 9.5]]] * 3)


def test_one_image_is_refused():
    with pytest.raises(ValueError, match="two or more"):
        rasl(SCENE[None])
