import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from facegraph.features import gabor_magnitudes, lgbp

IMAGE = np.random.default_rng(0).integers(0, 256, (141, 141), dtype=np.uint8)


def test_magnitudes_equal_a_direct_sum_with_the_spatial_wavelet():
    down, right = np.mgrid[-70:71, -70:71]
    sigma = 2 * np.pi
    expected = []
    for scale in range(5):
        k = np.pi / 2 * 2 ** (-scale / 2)
        envelope = k**2 / sigma**2 * np.exp(-(k**2) * (down**2 + right**2) / (2 * sigma**2))
        for angle in np.pi * np.arange(8) / 8:
            wave = np.exp(1j * k * (right * np.cos(angle) + down * np.sin(angle))) - np.exp(-(sigma**2) / 2)
            expected.append(abs(np.sum(IMAGE * envelope * wave)))
    np.testing.assert_allclose(gabor_magnitudes(IMAGE)[:, 70, 70], expected, atol=0.02)


def test_constant_brightness_is_ignored():
    np.testing.assert_allclose(gabor_magnitudes(IMAGE + 50.0), gabor_magnitudes(IMAGE), atol=1e-3)


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern` to floating-point")
def test_codes_are_the_uniform_patterns_of_each_magnitude():
    image = IMAGE[:40, :30]
    expected = [local_binary_pattern(magnitude, 8, 2, "nri_uniform") for magnitude in gabor_magnitudes(image)]
    assert (lgbp(image) == expected)[:, 2:-2, 2:-2].mean() > 0.999


def test_a_colour_image_is_refused():
    with pytest.raises(ValueError, match="one grey image"):
        lgbp(np.zeros((9, 9, 3), np.uint8))
