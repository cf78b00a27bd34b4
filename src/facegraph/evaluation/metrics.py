"""Recognition metrics, from arrays of scores. Higher is more alike; NaN marks a pair that got no score."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facegraph.base.arrays import Booleans, Floats, Integers


class Estimate(NamedTuple):
    """A measured rate and its standard error, which is NaN where there is none."""

    value: float
    error: float = float("nan")

    def interval(self, trials: int) -> tuple[float, float]:
        """Wilson's 95% interval, for as many independent trials as would give this error, up to `trials`."""
        spread, z = max(self.value * (1 - self.value), 0), 1.96
        count = min(spread / self.error**2, trials) if spread > 1e-12 and self.error > 0 else trials
        reach = z * (spread / count + z**2 / (4 * count**2)) ** 0.5
        centre, scale = self.value + z**2 / (2 * count), 1 + z**2 / count
        return max((centre - reach) / scale, 0), min((centre + reach) / scale, 1)


class Roc(NamedTuple):
    """The rates at each threshold, from the strictest to the most lenient."""

    false_match_rates: Floats
    true_match_rates: Floats

    def true_match_rate(self, fmr: float) -> float:
        """The most true pairs that a threshold accepts while it accepts at most `fmr` of the strangers."""
        return float(self.true_match_rates[np.searchsorted(self.false_match_rates, fmr, side="right") - 1])

    def equal_error_rate(self) -> float:
        """The rate at which false matches and missed true pairs are as frequent."""
        excess = self.false_match_rates - (1 - self.true_match_rates)
        return float(np.interp(0, excess, self.false_match_rates))


def roc(scores: Floats, same: Booleans) -> Roc:
    """The ROC of pairs' scores.

    A true pair without a score is missed at every threshold. A stranger pair without one is left out:
    to count it as rejected would reward the failure.
    """
    true_counts, false_counts, _ = _accepted(scores, same.astype(float), (~same).astype(float))
    false_rates = false_counts / max(false_counts[-1], 1)
    true_rates = true_counts / max(same.sum(), 1)
    return Roc(np.append(false_rates, 1.0), np.append(true_rates, true_rates[-1]))


def ranks(scores: Floats, truth: Integers) -> Floats:
    """The rank, from 1, of column `truth` in each row of (probes, gallery) scores.

    A tie counts against the right answer, and a right answer without a score has infinite rank.
    """
    right = scores[np.arange(len(scores)), truth]
    return np.where(np.isnan(right), np.inf, (scores >= right[:, None]).sum(axis=1))


def cmc(probe_ranks: Floats, max_rank: int) -> Floats:
    """The share of probes whose person is among the best 1, 2, ... `max_rank` candidates."""
    shares: Floats = (probe_ranks[:, None] <= np.arange(1, max_rank + 1)).mean(axis=0)
    return shares


def verified_correctly(scores: Floats, same: Booleans, folds: Integers) -> Booleans:
    """Whether each pair is decided rightly at the best threshold of the other folds. No score is an error."""
    weights = balancing_weights(same)
    correct = np.zeros(len(scores), bool)
    for fold in np.unique(folds):
        held, rest = folds == fold, folds != fold
        gained, lost, thresholds = _accepted(scores[rest], (weights * same)[rest], (weights * ~same)[rest])
        # Rounding keeps equally good thresholds equal, so that the strictest wins on every machine.
        threshold = thresholds[np.argmax(np.round(gained - lost, 12))]
        correct[held] = (scores[held] >= threshold) == same[held]
    return correct & ~np.isnan(scores)


def balancing_weights(same: Booleans) -> Floats:
    """Weights under which true pairs and stranger pairs count for half each."""
    return np.where(same, 0.5 / max(same.sum(), 1), 0.5 / max((~same).sum(), 1))


def mean_with_error(values: ArrayLike, people: ArrayLike, weights: Floats | None = None) -> Estimate:
    """A mean and its standard error, taking people, not trials, as independent.

    For the paired error of two methods, pass the difference of their results on the same trials.
    """
    outcomes = np.asarray(values, float)
    shares = np.full(len(outcomes), 1 / len(outcomes)) if weights is None else weights / weights.sum()
    mean = float(np.average(outcomes, weights=shares))
    residuals = np.bincount(np.unique(people, return_inverse=True)[1], shares * (outcomes - mean))
    if len(residuals) < 2:
        return Estimate(mean)
    return Estimate(mean, float(np.sqrt(residuals @ residuals * len(residuals) / (len(residuals) - 1))))


def mean_of_pairs(values: ArrayLike, first: Integers, second: Integers) -> Estimate:
    """The mean over pairs of photos, and its standard error. Pairs that share a photo are not independent."""
    outcomes = np.asarray(values, float)
    residuals = outcomes - outcomes.mean()
    by_photo = np.bincount(np.concatenate([first, second]), np.tile(residuals, 2))
    # Each pair stands under both its photos, and so its own variance has been counted twice.
    variance = max(by_photo @ by_photo - residuals @ residuals, residuals @ residuals)
    return Estimate(float(outcomes.mean()), float(np.sqrt(variance)) / len(outcomes))


def pairwise_f_score(groups: ArrayLike, people: ArrayLike) -> tuple[float, float, float]:
    """The F-score, precision and recall of a grouping, over all pairs of faces."""

    def pairs_alike(*labels: ArrayLike) -> int:
        codes = np.stack([np.unique(label, return_inverse=True)[1] for label in labels])
        sizes = np.unique(codes, axis=1, return_counts=True)[1]
        return int((sizes * (sizes - 1) // 2).sum())

    right, grouped, true = pairs_alike(groups, people), pairs_alike(groups), pairs_alike(people)
    return 2 * right / max(grouped + true, 1), right / max(grouped, 1), right / max(true, 1)


def _accepted(scores: Floats, true_weights: Floats, false_weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The weight of true and of stranger pairs at or above each threshold, and those thresholds, falling."""
    scored = ~np.isnan(scores)
    levels, level_of = np.unique(-scores[scored].astype(float), return_inverse=True)
    true, false = (
        np.append(0.0, np.cumsum(np.bincount(level_of, weights[scored], len(levels))))
        for weights in (true_weights, false_weights)
    )
    # Each threshold lies halfway between two scores.
    edges = np.concatenate([[np.inf], -levels, [-np.inf]])
    return true, false, (edges[:-1] + edges[1:]) / 2 if len(levels) else edges[:1]
