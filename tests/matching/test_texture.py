import numpy as np
import pytest

from facegraph.matching.texture import texture_codes, window_distances


def test_is_the_chi_square_of_each_window_through_the_flow():
    source, target = np.random.default_rng(0).integers(0, 12, (2, 30, 30), dtype=np.uint8)
    distances = window_distances(source, target, np.full((20, 15, 2), (2.2, 4.9), np.float32))
    first, second = (
        np.bincount(codes.ravel(), minlength=12) for codes in (source[10:20, 10:15], target[12:22, 15:20])
    )
    assert distances.shape == (2, 2)
    assert distances[1, 1] == pytest.approx(((first - second) ** 2 / (first + second)).sum() / 50)


def test_the_right_flow_undoes_a_shift_and_a_change_of_light():
    image = np.random.default_rng(0).integers(20, 256, (40, 40), dtype=np.uint8)
    codes = texture_codes(image), texture_codes(np.roll(image, 5, axis=1) // 2)
    right, wrong = (
        window_distances(*codes, np.full((40, 30, 2), (0, shift), np.float32)) for shift in (5, 0)
    )
    assert right.mean() < 0.5 * wrong.mean()
