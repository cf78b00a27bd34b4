import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from facegraph.features import lbp


def noise(seed, shape=(40, 50)):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


@pytest.mark.parametrize("radius", [1, 2, 3])
@pytest.mark.parametrize(("uniform", "method"), [(True, "nri_uniform"), (False, "default")])
def test_agrees_with_scikit_image_away_from_the_border(radius, uniform, method):
    image = noise(radius)
    agrees = lbp(image, radius=radius, uniform=uniform) == local_binary_pattern(image, 8, radius, method)
    assert agrees[3:-3, 3:-3].mean() > 0.999  # exact ties round either way


def test_the_plain_operator_reads_the_eight_neighbours_anticlockwise_from_the_right():
    image = np.array([[1, 9, 1], [1, 5, 5], [1, 1, 9]], np.uint8)
    assert lbp(image, radius=1, uniform=False, interpolate=False)[1, 1] == 0b10000101


def test_a_flat_image_has_one_code_at_any_brightness():
    flats = np.arange(256, dtype=np.uint8)[:, None, None] * np.ones((8, 8), np.uint8)
    assert (lbp(flats) == 57).all()


def test_gain_and_offset_change_nothing():
    image = noise(0)
    np.testing.assert_array_equal(lbp(image), lbp(image * 2.0 + 30))


def test_a_stack_is_coded_image_by_image():
    stack = noise(1, (3, 20, 20))
    np.testing.assert_array_equal(lbp(stack), [lbp(image) for image in stack])


@pytest.mark.parametrize(("shape", "radius"), [((9,), 1), ((9, 9), 0)])
def test_bad_arguments_are_refused(shape, radius):
    with pytest.raises(ValueError, match="positive radius"):
        lbp(noise(0, shape), radius=radius)
