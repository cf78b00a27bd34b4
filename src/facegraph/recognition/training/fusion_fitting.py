"""Fitting a `Fusion` to scored pairs of people whom the experts have never seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from statistics import NormalDist

import numpy as np

from facegraph.base.arrays import Booleans, Floats
from facegraph.recognition.calibration import LEVELS, Fusion
from facegraph.recognition.conditions import CONDITIONS

# A pair of conditions with few pairs of its own leans on all pairs, which count as this many true or stranger pairs.
_PRIOR_PAIRS = 20
_TAIL_PAIRS = 25  # strangers that must lie above a quantile for it to be trusted
_FITTED_STRANGERS = 20_000


@dataclass(frozen=True, eq=False)
class HeldOutPairs:
    """Scored pairs from one collection of photos.

    Attributes
    ----------
    scores : (pairs, experts)
    shares_a, shares_b : (pairs, 4)
        The memberships of each pair's faces.
    same : (pairs,)
    stranger_pairs
        How many different pairs of people the strangers are.
    """

    scores: Floats
    shares_a: Floats
    shares_b: Floats
    same: Booleans
    stranger_pairs: int

    def relevance(self, first: int, second: int) -> Floats:
        """How much each pair counts for one pair of conditions."""
        own = (
            self.shares_a[:, first] * self.shares_b[:, second]
            + self.shares_a[:, second] * self.shares_b[:, first]
        )
        kind_size = np.where(self.same, self.same.sum(), (~self.same).sum())
        return np.asarray(own / (1 + (first == second)) + _PRIOR_PAIRS / kind_size)


Case = tuple[HeldOutPairs, Floats]  # A collection, and how much each of its pairs counts.


def fit_fusion(collections: Sequence[HeldOutPairs], *, least_gain: float | None = None) -> Fusion:
    """Weigh the experts for each pair of conditions, and scale the sum to its false-match rate.

    Every collection counts the same, so with two of them neither has more than twice the stated rate.
    The true pairs' scores are the lowest of any collection.
    With `least_gain`, the first expert is taken as already scaled, and is left to decide alone wherever
    the others would cut the loss by less than that share.
    """
    count, experts = len(CONDITIONS), collections[0].scores.shape[1]
    weights = np.zeros((experts, count, count), np.float32)
    offsets = np.zeros((count, count), np.float32)
    true_scores = np.zeros((len(LEVELS), count, count), np.float32)
    for first, second in combinations_with_replacement(range(count), 2):
        cases = [(trials, trials.relevance(first, second)) for trials in collections]
        direction, loss = _weigh_experts(cases, experts) if experts > 1 else (np.ones(1), 0.0)
        if least_gain is not None and loss >= (1 - least_gain) * _weigh_experts(cases, 1)[1]:
            direction, centre, spread = np.eye(experts)[0], 0.0, 1.0
        else:
            centre, spread = _stranger_scale(cases, direction)
        quantiles = [
            _quantile(each.scores[each.same] @ direction, counts[each.same], LEVELS) for each, counts in cases
        ]
        for row, column in ((first, second), (second, first)):
            weights[:, row, column], offsets[row, column] = direction / spread, -centre / spread
            true_scores[:, row, column] = (np.min(quantiles, axis=0) - centre) / spread
    return Fusion(weights, offsets, true_scores)


def _weigh_experts(cases: Sequence[Case], experts: int) -> tuple[Floats, float]:
    """Logistic regression on the first `experts`, with an intercept for each collection: its weights and loss."""
    from scipy.optimize import minimize
    from scipy.special import expit

    inputs, signs, masses = [], [], []
    for number, (trials, relevance) in enumerate(cases):
        # True pairs count a tenth of strangers, which puts the fit near the low rates at which it is used.
        for kind, sign, mass in ((trials.same, 1, 0.1), (~trials.same, -1, 1.0)):
            rows = np.flatnonzero(kind)
            rows = rows[:: len(rows) // _FITTED_STRANGERS + 1]
            intercepts = np.eye(len(cases))[np.full(len(rows), number)]
            inputs.append(np.column_stack([trials.scores[rows, :experts], intercepts]))
            signs.append(np.full(len(rows), sign))
            masses.append(mass * relevance[rows] / relevance[rows].sum())
    design, sign_of, mass_of = np.concatenate(inputs), np.concatenate(signs), np.concatenate(masses)
    strangers = design[sign_of < 0, :experts]
    spreads = strangers.std(0) + 1e-6
    design[:, :experts] = (design[:, :experts] - strangers.mean(0)) / spreads
    design *= sign_of[:, None]
    ridge = np.r_[np.full(experts, 2e-4), np.zeros(len(cases))]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        margins = design @ parameters
        value = mass_of @ np.logaddexp(0, -margins) + ridge @ parameters**2
        return float(value), 2 * ridge * parameters - (mass_of * expit(-margins)) @ design

    bounds = [(1e-3, None)] * experts + [(None, None)] * len(cases)
    fitted = minimize(loss, np.ones(design.shape[1]), jac=True, bounds=bounds, method="L-BFGS-B")
    return fitted.x[:experts] / spreads, float(fitted.fun)


def _stranger_scale(cases: Sequence[Case], direction: Floats) -> tuple[float, float]:
    """Strangers' mean, and the spread of a normal variable whose tail is at least as long as theirs."""
    scores = np.concatenate([trials.scores[~trials.same] @ direction for trials, _ in cases])
    counts = [relevance[~trials.same] for trials, relevance in cases]
    masses = np.concatenate([each / each.sum() for each in counts])
    centre = float(np.average(scores, weights=masses))
    spread = float(np.sqrt(np.average((scores - centre) ** 2, weights=masses)))
    level = min(max(1 - _TAIL_PAIRS / sum(each.sum() for each in counts), 0.9), 0.999)
    tail = float(_quantile(scores, masses, np.array([level]))[0] - centre) / NormalDist().inv_cdf(level)
    # A few people say little about the next look-alike, so their spread is widened.
    doubt = sum(trials.stranger_pairs for trials, _ in cases) ** -0.5
    return centre, max(spread, tail, 1e-4) * (1 + doubt)


def _quantile(values: Floats, counts: Floats, levels: Floats) -> Floats:
    return np.asarray(np.quantile(values, levels, weights=counts, method="inverted_cdf"))
