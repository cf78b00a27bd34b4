from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm, sem
from sklearn.metrics import roc_curve, top_k_accuracy_score

from facegraph.evaluation import metrics

NAN = np.nan


def noisy_pairs(seed, count=400, separation=2.0):
    rng = np.random.default_rng(seed)
    same = np.arange(count) % 2 == 0
    return rng.normal(size=count) + separation * same, same


@pytest.mark.parametrize("seed", range(3))
def test_roc_equals_scikit_learns_also_with_ties(seed):
    scores, same = noisy_pairs(seed)
    false_rates, true_rates, _ = roc_curve(same, scores.round(1), drop_intermediate=False)
    roc = metrics.roc(scores.round(1), same)
    np.testing.assert_allclose(roc.false_match_rates[:-1], false_rates)
    np.testing.assert_allclose(roc.true_match_rates[:-1], true_rates)
    assert roc.true_match_rate(0.05) == true_rates[false_rates <= 0.05].max()


def test_rates_of_two_gaussians_are_the_known_ones():
    roc = metrics.roc(*noisy_pairs(0, count=200_000))
    assert roc.equal_error_rate() == pytest.approx(norm.sf(1), abs=0.003)
    assert roc.true_match_rate(0.01) == pytest.approx(norm.sf(norm.isf(0.01) - 2), abs=0.01)


def test_a_failure_never_improves_the_roc():
    same = np.array([True, True, False, False, False])
    roc = metrics.roc(np.array([5, NAN, 6, 1, NAN]), same)
    assert roc.true_match_rate(1) == roc.true_match_rate(0.5) == 0.5
    assert roc.true_match_rate(0.4) == 0
    assert metrics.roc(np.full(5, NAN), same).equal_error_rate() == 1


def test_cmc_equals_scikit_learns_top_k():
    rng = np.random.default_rng(0)
    scores, truth = rng.normal(size=(200, 8)), rng.integers(8, size=200)
    expected = [top_k_accuracy_score(truth, scores, k=k) for k in (1, 2, 3)]
    np.testing.assert_allclose(metrics.cmc(metrics.ranks(scores, truth), 3), expected)


def test_ties_and_failures_count_against_a_rank():
    scores = np.array([[1, 1, 0], [NAN, NAN, NAN], [2, NAN, 1]])
    assert metrics.ranks(scores, np.zeros(3, int)).tolist() == [2, np.inf, 1]


@pytest.mark.parametrize("seed", range(3))
def test_each_fold_uses_the_best_threshold_of_the_others(seed):
    scores, same = noisy_pairs(seed, count=120)
    folds = np.arange(120) // 40
    expected = np.zeros(120, bool)
    for fold in range(3):
        rest = folds != fold
        levels = np.sort(scores[rest])[::-1]
        best = max((levels[1:] + levels[:-1]) / 2, key=lambda t: ((scores[rest] >= t) == same[rest]).sum())
        expected[~rest] = (scores[~rest] >= best) == same[~rest]
    np.testing.assert_array_equal(metrics.verified_correctly(scores, same, folds), expected)


def test_a_pair_without_a_score_is_wrong_whoever_it_shows():
    scores, same = noisy_pairs(0, count=40, separation=50)
    scores[:2] = NAN
    assert metrics.verified_correctly(scores, same, np.arange(40) // 10).tolist() == [False] * 2 + [True] * 38


def test_copies_of_a_persons_trial_do_not_shrink_the_error():
    values = np.random.default_rng(0).random(30)
    expected = (values.mean(), sem(values))
    assert metrics.mean_with_error(values, np.arange(30)) == pytest.approx(expected)
    assert metrics.mean_with_error(values.repeat(5), np.arange(30).repeat(5)) == pytest.approx(expected)


def test_pairwise_f_score_equals_a_count_of_pairs():
    groups, people = np.random.default_rng(0).integers(5, size=(2, 40))
    grouped, true = (
        {(a, b) for a, b in combinations(range(40), 2) if x[a] == x[b]} for x in (groups, people)
    )
    precision, recall = len(grouped & true) / len(grouped), len(grouped & true) / len(true)
    expected = (2 * precision * recall / (precision + recall), precision, recall)
    assert metrics.pairwise_f_score(groups, people) == pytest.approx(expected)


def test_the_error_of_a_mean_over_pairs_is_its_spread_over_samples_of_photos():
    random, (first, second) = np.random.default_rng(0), np.triu_indices(60, 1)
    estimates = []
    for _ in range(300):
        commonness = random.normal(0, 0.6, 60)
        passed = commonness[first] + commonness[second] + random.normal(size=len(first)) > 2
        estimates.append(metrics.mean_of_pairs(passed, first, second))
    values, errors = np.array(estimates).T
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(values.std(), rel=0.15)


@pytest.mark.parametrize("hits", [0, 3, 50])
def test_the_interval_of_independent_trials_is_scipys(hits):
    from scipy.stats import binomtest

    rate = metrics.Estimate(hits / 50, (hits / 50 * (1 - hits / 50) / 50) ** 0.5)
    assert rate.interval(50) == pytest.approx(binomtest(hits, 50).proportion_ci(method="wilson"), abs=1e-4)
