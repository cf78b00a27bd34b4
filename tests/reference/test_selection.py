import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from facegraph.errors import TrainingError
from facegraph.reference.selection import measure_diversity, peak_size, select_people


@pytest.fixture(scope="module")
def lookalikes_and_three_others():
    rng = np.random.default_rng(0)
    textures = 128 + 400 * gaussian_filter(rng.normal(size=(4, 100, 100)), (0, 4, 4))
    faces = textures[[0, 0, 1, 0, 0, 0, 2, 0, 0, 3, 0, 0]] + rng.normal(0, 2, (12, 100, 100))
    return faces.clip(0, 255).astype(np.uint8), np.arange(12), np.zeros(12)


def test_the_people_unlike_the_rest_are_kept(lookalikes_and_three_others):
    assert select_people(*lookalikes_and_three_others, 3, seed=0).tolist() == [2, 6, 9]


def test_a_head_turned_left_is_mirrored_to_join_those_turned_right(lookalikes_and_three_others):
    crops, people, yaws = lookalikes_and_three_others
    crops, yaws = crops.copy(), yaws + 45
    crops[0], yaws[0] = crops[0, :, ::-1], -45
    assert select_people(crops, people, yaws, 3, seed=0).tolist() == [2, 6, 9]


def test_auto_keeps_as_many_as_the_curve_says(lookalikes_and_three_others):
    sizes, errors = measure_diversity(*lookalikes_and_three_others, seed=0).curve(seed=0)
    assert sizes.tolist() == [2, 5, 7, 10, 12]
    assert len(select_people(*lookalikes_and_three_others, "auto", seed=0)) == peak_size(sizes, errors)


def test_the_size_is_the_peak_of_the_trend_or_else_everyone():
    sizes = np.arange(100, 501, 100)
    assert peak_size(sizes, -((sizes - 380.0) ** 2)) == 380
    for errors in (1 / sizes, -((sizes - 900.0) ** 2), -((sizes - 150.0) ** 2)):
        assert peak_size(sizes, errors) == 500


def test_asking_for_more_people_than_there_are_keeps_everyone(lookalikes_and_three_others):
    assert select_people(*lookalikes_and_three_others, 50, seed=0).tolist() == list(range(12))


def test_impossible_selections_are_refused(lookalikes_and_three_others):
    crops, people, yaws = lookalikes_and_three_others
    with pytest.raises(TrainingError, match="positive number"):
        select_people(crops, people, yaws, 0, seed=0)
    with pytest.raises(TrainingError, match="similar pose"):
        select_people(crops[:3], people[:3], np.array([0, 45, 90]), 2, seed=0)
