from itertools import product

import numpy as np
import pytest

from facegraph.matching.trws import FORBIDDEN, solve


def energies(costs, labels, smoothness, hard, offsets):
    """Eq. 1, written out, for (..., rows, columns, 2) labels."""
    rows, columns = np.indices(costs.shape[:2])
    total = costs[rows, columns, labels[..., 0], labels[..., 1]].sum((-1, -2))
    for axis in (-3, -2):
        gaps = np.abs(np.diff(labels + offsets, axis=axis))
        total = total + np.where(hard & (gaps > 1), FORBIDDEN, smoothness * gaps**2).sum((-1, -2, -3))
    return total


def optimum(costs, *terms):
    sites = costs.shape[0] * costs.shape[1]
    labels = np.array(list(product(*map(range, costs.shape[2:] * sites))))
    return energies(costs, labels.reshape(-1, *costs.shape[:2], 2), *terms).min()


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("shape", [(2, 2, 3, 3), (2, 3, 2, 2), (3, 1, 4, 3), (2, 2, 2, 5)])
def test_optimum_lies_between_a_rising_bound_and_the_energy(shape, hard):
    random = np.random.default_rng(0)
    for _ in range(15):
        costs, smoothness = random.random(shape), random.uniform(0.01, 0.4)
        offsets = random.integers(0, 2, (*shape[:2], 2)) if hard else random.normal(size=(*shape[:2], 2))
        found = solve(costs, smoothness=smoothness, hard=hard, offsets=offsets, iterations=20)
        best = optimum(costs, smoothness, hard, offsets)
        assert found.bounds[-1] - 1e-4 <= best <= found.energy + 1e-4
        assert np.diff(found.bounds).min() >= -1e-4
        assert found.energy == pytest.approx(
            energies(costs, found.labels, smoothness, hard, offsets), abs=1e-4
        )


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("labels", [(1, 9), (9, 1)])
def test_a_chain_is_solved_exactly(labels, hard):
    """With one layer fixed, a row is a tree: any error in a message would show as a gap."""
    random = np.random.default_rng(1)
    for _ in range(10):
        costs = random.random((1, 4, *labels))
        offsets = random.integers(0, 2, (1, 4, 2)) if hard else random.normal(size=(1, 4, 2)) * 2
        found = solve(costs, smoothness=0.05, hard=hard, offsets=offsets, iterations=60)
        best = optimum(costs, 0.05, hard, offsets)
        assert (found.bounds[-1], found.energy) == pytest.approx((best, best), abs=1e-3)


def test_hard_model_keeps_neighbours_within_one_label():
    costs = np.random.default_rng(2).random((8, 8, 7, 7))
    labels = solve(costs, smoothness=0.001, hard=True).labels
    assert max(np.abs(np.diff(labels, axis=axis)).max() for axis in (0, 1)) == 1


def test_ties_go_to_the_middle_label():
    assert (solve(np.zeros((3, 3, 5, 7)), smoothness=1).labels == (2, 3)).all()


@pytest.mark.parametrize(
    ("costs", "options"),
    [
        (np.zeros((2, 2, 3)), {}),
        (np.zeros((2, 0, 3, 3)), {}),
        (np.full((2, 2, 3, 3), np.inf), {}),
        (np.zeros((2, 2, 3, 3)), {"smoothness": 0}),
        (np.zeros((2, 2, 3, 3)), {"iterations": 0}),
        (np.zeros((2, 2, 3, 3)), {"offsets": np.zeros((3, 2, 2))}),
    ],
)
def test_refuses_bad_problems(costs, options):
    with pytest.raises(ValueError, match=r"expected|positive"):
        solve(costs, **{"smoothness": 1} | options)
