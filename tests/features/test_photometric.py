import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from facegraph.features.photometric import tan_triggs


@pytest.fixture
def image():
    return np.random.default_rng(0).integers(1, 256, (40, 50)).astype(np.uint8)


def test_follows_the_published_steps(image):
    compressed = image.astype(float) ** 0.2
    detail = gaussian_filter(compressed, 1, mode="mirror") - gaussian_filter(compressed, 2, mode="mirror")
    detail /= np.mean(np.abs(detail) ** 0.1) ** 10
    detail /= np.mean(np.minimum(10, np.abs(detail)) ** 0.1) ** 10
    np.testing.assert_allclose(tan_triggs(image), 10 * np.tanh(detail / 10), atol=1e-4)


def test_ignores_the_strength_of_the_light(image):
    np.testing.assert_allclose(tan_triggs(image * 0.01), tan_triggs(image), atol=1e-4)


@pytest.mark.parametrize("level", [0, 77])
def test_flat_image_gives_zeros(level):
    assert not tan_triggs(np.full((9, 9), level, np.uint8)).any()


@pytest.mark.parametrize(
    "bad", [np.ones((4, 4, 3)), np.ones((0, 4)), -np.ones((4, 4)), np.full((4, 4), np.nan)]
)
def test_refuses_what_is_not_a_grey_image(bad):
    with pytest.raises(ValueError, match="grey image"):
        tan_triggs(bad)
