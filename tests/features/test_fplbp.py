import numpy as np
import pytest

from facegraph.features import fplbp


def code_of_one_pixel(image, row, column, inner, outer):
    def patch(radius, step):
        angle = -np.pi + 2 * np.pi * (step % 8) / 8
        y, x = row + round(radius * np.sin(angle)), column + round(radius * np.cos(angle))
        return image[y - 1 : y + 2, x - 1 : x + 2].astype(int)

    differences = [np.sum((patch(inner, step) - patch(outer, step + 1)) ** 2) for step in range(8)]
    return sum(2**bit for bit in range(4) if differences[bit] - differences[bit + 4] > 0.01)


@pytest.mark.parametrize(("inner", "outer"), [(4, 5), (2, 4)])
def test_agrees_with_the_definition_pixel_by_pixel(inner, outer):
    image = np.random.default_rng(inner).integers(0, 256, (24, 28), dtype=np.uint8)
    expected = [[code_of_one_pixel(image, y, x, inner, outer) for x in range(6, 22)] for y in range(6, 18)]
    codes = fplbp(image, inner_radius=inner, outer_radius=outer)
    np.testing.assert_array_equal(codes[6:-6, 6:-6], expected)
    assert set(codes.ravel()) == set(range(16))


def test_a_flat_image_sets_no_bit():
    assert not fplbp(np.full((20, 20), 200, np.uint8)).any()


def test_radii_in_the_wrong_order_are_refused():
    with pytest.raises(ValueError, match="rising radii"):
        fplbp(np.zeros((20, 20), np.uint8), inner_radius=5, outer_radius=4)
