import numpy as np
import pytest

from facegraph.reference.region_weights import learn_region_weights

PEOPLE = np.repeat(np.arange(12), 4)


def overlaps_where_three_regions_tell_people_apart():
    rng = np.random.default_rng(0)
    overlaps = rng.normal(100, 3, (48, 12, 10))
    overlaps[:, :3] = 100 + rng.normal(0, 1, (12, 3, 10))[PEOPLE] + rng.normal(0, 0.5, (48, 3, 10))
    return overlaps


def test_telling_regions_outweigh_noisy_ones():
    weights = learn_region_weights(overlaps_where_three_regions_tell_people_apart(), PEOPLE, seed=0)
    assert weights[:3].mean() > 5 * weights[3:].mean()
    assert 0 <= weights.min() <= weights.max() <= 1


def test_the_seed_decides_the_result():
    overlaps = overlaps_where_three_regions_tell_people_apart()
    first, again, other = (
        learn_region_weights(overlaps, PEOPLE, generations=5, seed=seed) for seed in (1, 1, 2)
    )
    assert first.tolist() == again.tolist() != other.tolist()


def test_people_with_one_photo_each_teach_nothing():
    with pytest.raises(ValueError, match="pairs of one person"):
        learn_region_weights(np.ones((4, 3, 5)), np.arange(4), seed=0)
