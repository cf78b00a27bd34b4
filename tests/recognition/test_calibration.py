import numpy as np
import pytest
from scipy.stats import norm

from facegraph.recognition.calibration import LEVELS, Calibration
from facegraph.recognition.conditions import memberships
from facegraph.recognition.training.fusion_fitting import HeldOutPairs, fit_fusion

false_match_rate, threshold = Calibration(None).rate, Calibration(None).threshold
FRONTAL, PROFILE = np.eye(4, dtype=np.float32)[[0, 2]]


def trials(seed, *, shift=0.0, pairs=60_000):
    """Two experts: the first is the better one on frontal pairs, the second on frontal against profile."""
    random = np.random.default_rng(seed)
    same, turned = random.random(pairs) < 0.05, random.random(pairs) < 0.5
    separation = np.where(turned[:, None], [0.0, 3.0], [4.0, 1.0])
    scores = random.normal(size=(pairs, 2)) + separation * same[:, None] + shift + turned[:, None]
    shares_b = np.where(turned[:, None], PROFILE, FRONTAL)
    return HeldOutPairs(
        scores * [0.1, 2.0], np.tile(FRONTAL, (pairs, 1)), shares_b, same, stranger_pairs=pairs
    )


def fused(fusion, sample, shares):
    rows = (sample.shares_b == shares).all(axis=1)
    scores = fusion([column[None] for column in sample.scores[rows].T], FRONTAL[None], sample.shares_b[rows])[
        0
    ]
    return scores[sample.same[rows]], scores[~sample.same[rows]]


def test_the_rate_is_normal_up_to_one_in_a_thousand_and_more_cautious_beyond():
    common, rare = np.linspace(-3, 3, 50), np.linspace(3.2, 9, 50)
    assert false_match_rate(common) == pytest.approx(norm.sf(common), rel=1e-3)
    assert (false_match_rate(rare) > norm.sf(rare)).all()
    assert threshold(false_match_rate(rare)) == pytest.approx(rare)


def test_memberships_sum_to_one_and_ignore_the_side():
    random = np.random.default_rng(0)
    yaws, poorness = random.uniform(-90, 90, 200), random.random(200)
    shares = memberships(yaws, poorness)
    assert shares.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert shares.min() >= -1e-6
    assert np.array_equal(shares, memberships(-yaws, poorness))


@pytest.mark.parametrize(("shares", "best_separation"), [(FRONTAL, np.hypot(4, 1)), (PROFILE, 3.0)])
def test_fusion_finds_the_optimal_weights_and_rate_at_each_pose(shares, best_separation):
    fusion = fit_fusion([trials(0)])
    true, strangers = fused(fusion, trials(1, pairs=400_000), shares)
    assert (true.mean() - strangers.mean()) / strangers.std() == pytest.approx(best_separation, rel=0.03)
    assert 0.0004 < np.mean(false_match_rate(strangers) <= 0.001) < 0.0015
    assert fusion.true_quantiles(FRONTAL, shares)[5:-5] == pytest.approx(
        np.quantile(true, LEVELS[5:-5]), abs=0.25
    )


def test_the_rate_at_most_doubles_in_the_collection_whose_strangers_are_most_alike():
    fusion = fit_fusion([trials(0), trials(1, shift=1.0)])
    _, strangers = fused(fusion, trials(2, shift=1.0, pairs=400_000), FRONTAL)
    assert 0.0004 < np.mean(false_match_rate(strangers) <= 0.001) < 0.002


def test_an_expert_that_adds_little_is_left_out():
    sample = trials(0)
    sample.scores[:] /= [0.1, 2.0]
    weights = fit_fusion([sample], least_gain=0.5).weights
    assert weights[:, 0, 0].tolist() == [1, 0]
    assert weights[1, 0, 2] > 0.5
