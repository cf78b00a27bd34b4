import numpy as np
import pytest

from facegraph.matching.costs import cost_volume


def block_cost(source, target, site, shift, block, truncation):
    total = 0.0
    for pixel in np.ndindex(source.shape[:2]):
        if (pixel[0] // block, pixel[1] // block) == site:
            there = np.clip(np.add(pixel, shift), 0, np.array(target.shape[:2]) - 1)
            total += ((source[pixel] - target[tuple(there)]) ** 2).sum()
    return min(total / block**2, truncation)


@pytest.mark.parametrize(("block", "channels", "support"), [(3, 2, 0.25), (2, 3, 0), (4, 1, 0.5)])
def test_equals_equation_5_written_out(block, channels, support):
    random = np.random.default_rng(0)
    source, target = random.random((7, 8, channels)), random.random((9, 6, channels))
    grid = (-(-7 // block), -(-8 // block))
    centres = random.integers(-4, 5, (*grid, 2))
    costs = cost_volume(source, target, centres, block=block, reach=(1, 2), truncation=0.35, support=support)
    for row, column, down, across in np.ndindex(costs.shape):
        shift = centres[row, column] + (down - 1, across - 2)
        expected = sum(
            (1 if site == (row, column) else support) * block_cost(source, target, site, shift, block, 0.35)
            for site in np.ndindex(grid)
            if abs(site[0] - row) <= 1 and abs(site[1] - column) <= 1
        )
        assert costs[row, column, down, across] == pytest.approx(expected, abs=1e-5)


def test_refuses_maps_with_different_channels():
    with pytest.raises(ValueError, match="cannot compare"):
        cost_volume(
            np.ones((4, 4, 2)), np.ones((4, 4, 4)), np.zeros((2, 2, 2)), block=2, reach=(1, 1), truncation=1
        )
