import numpy as np
import pytest

from facegraph.reference.regions import GRID_SIDES, bands, grid, oversampled_regions, region_histograms


@pytest.mark.parametrize("side", GRID_SIDES)
@pytest.mark.parametrize("shift", [0, 0.25])
def test_a_grid_covers_each_pixel_once(side, shift):
    cover = np.zeros((100, 100), int)
    for top, left, bottom, right in grid(side, shift=shift):
        cover[top:bottom, left:right] += 1
    assert (cover == 1).all()


def test_the_grids_are_the_papers_and_a_shift_moves_their_lines_by_a_quarter():
    assert [len(grid(side)) for side in GRID_SIDES] == [4, 9, 16, 25, 49, 64, 81, 100]
    assert grid(5, shift=0.25)[[0, 6, 24]].tolist() == [[0, 0, 25, 25], [25, 25, 45, 45], [85, 85, 100, 100]]
    assert len(oversampled_regions()) == 696


def test_a_band_is_one_row_of_one_grid_with_its_shifted_copy():
    rows = [oversampled_regions()[band] for band in bands("row")]
    assert sum(map(len, rows)) == 696
    for row in rows:
        assert (row[:, 3] - row[:, 1]).sum() == 200
        assert row[:, 0].max() < row[:, 2].min()


def test_histograms_equal_a_count_of_each_slice():
    codes = np.random.default_rng(0).integers(0, 7, (2, 100, 100), dtype=np.uint8)
    regions = oversampled_regions()
    expected = [
        [np.mean(layer[top:bottom, left:right] == code) for layer in codes for code in range(7)]
        for top, left, bottom, right in regions[::9]
    ]
    np.testing.assert_allclose(region_histograms(codes, regions, bins=7)[::9], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        (np.full((100, 100), 7), "from 0 to 6"),
        (np.full((100, 100), -1), "from 0 to 6"),
        (np.zeros((100, 100)), "integers"),
        (np.zeros((99, 100), int), "non-empty part"),
    ],
)
def test_what_would_count_out_of_bounds_is_refused(codes, message):
    with pytest.raises(ValueError, match=message):
        region_histograms(codes, grid(2), bins=7)
