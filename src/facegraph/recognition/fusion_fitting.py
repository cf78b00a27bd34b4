"""Fitting a `Fusion` to scored pairs of people whom the experts have never seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from facegraph.arrays import Booleans, Floats
from facegraph.recognition.calibration import ANCHOR, LEVELS, Fusion, normal_quantile
from facegraph.recognition.conditions import CONDITIONS

# A pair of conditions with few pairs of its own leans on all pairs, which count as this many true or stranger pairs.
_PRIOR_PAIRS = 20
_TAIL_PAIRS = 25  # strangers that must lie above a quantile for it to be trusted
_FITTED_STRANGERS = 20_000


@dataclass(frozen=True, eq=False)
class Trials:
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

    def fused(self, fusion: Fusion) -> Floats:
        weights = np.einsum("pi,eij,pj->pe", self.shares_a, fusion.weights, self.shares_b, optimize=True)
        return np.asarray(
            (self.scores * weights).sum(1) + (self.shares_a @ fusion.offsets * self.shares_b).sum(1)
        )


def fit_fusion(collections: Sequence[Trials], *, least_share: float = 0.0) -> Fusion:
    """Weigh the experts for each pair of conditions, and scale the sum to its false-match rate.

    Every collection counts the same for the weights. The scale is that of the collection whose strangers are
    most alike, and the true pairs' scores are the lowest of any, so that both answers hold in all of them.
    With `least_share`, the first expert is taken as already scaled, and is left to decide alone wherever
    the others would get less than that share of the weight.
    """
    count, experts = len(CONDITIONS), collections[0].scores.shape[1]
    weights = np.zeros((experts, count, count), np.float32)
    offsets = np.zeros((count, count), np.float32)
    true_scores = np.zeros((len(LEVELS), count, count), np.float32)
    for first, second in combinations_with_replacement(range(count), 2):
        cases = [(trials, trials.relevance(first, second)) for trials in collections]
        direction = _weigh_experts(cases) if experts > 1 else np.ones(1)
        if direction[1:].sum() < least_share * direction.sum():
            direction, centre, spread = np.eye(experts)[0], 0.0, 1.0
        else:
            scales = [_stranger_scale(trials, relevance, direction) for trials, relevance in cases]
            centre, spread = max(scales, key=lambda scale: scale[0] + ANCHOR * scale[1])
        lowest = np.min(
            [
                _quantile(trials.scores[trials.same] @ direction, each[trials.same], LEVELS)
                for trials, each in cases
            ],
            0,
        )
        for row, column in ((first, second), (second, first)):
            weights[:, row, column], offsets[row, column] = direction / spread, -centre / spread
            true_scores[:, row, column] = (lowest - centre) / spread
    return Fusion(weights, offsets, true_scores)


def _weigh_experts(cases: Sequence[tuple[Trials, Floats]]) -> Floats:
    """Logistic regression with weights of at least 0, and an intercept for each collection."""
    from scipy.optimize import minimize
    from scipy.special import expit

    inputs, signs, masses = [], [], []
    for number, (trials, relevance) in enumerate(cases):
        # True pairs count a tenth of strangers, which puts the fit near the low rates at which it is used.
        for kind, sign, mass in ((trials.same, 1, 0.1), (~trials.same, -1, 1.0)):
            rows = np.flatnonzero(kind)
            rows = rows[:: len(rows) // _FITTED_STRANGERS + 1]
            inputs.append(
                np.column_stack([trials.scores[rows], np.eye(len(cases))[np.full(len(rows), number)]])
            )
            signs.append(np.full(len(rows), sign))
            masses.append(mass * relevance[rows] / relevance[rows].sum())
    design, sign_of, mass_of = np.concatenate(inputs), np.concatenate(signs), np.concatenate(masses)
    experts = design.shape[1] - len(cases)
    spreads = design[sign_of < 0, :experts].std(0) + 1e-6
    design[:, :experts] = (design[:, :experts] - design[sign_of < 0, :experts].mean(0)) / spreads
    design *= sign_of[:, None]
    ridge = np.r_[np.full(experts, 2e-4), np.zeros(len(cases))]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        margins = design @ parameters
        value = mass_of @ np.logaddexp(0, -margins) + ridge @ parameters**2
        return float(value), 2 * ridge * parameters - (mass_of * expit(-margins)) @ design

    bounds = [(1e-3, None)] * experts + [(None, None)] * len(cases)
    fitted = minimize(loss, np.ones(design.shape[1]), jac=True, bounds=bounds, method="L-BFGS-B").x
    return np.asarray(fitted[:experts] / spreads)


def _stranger_scale(trials: Trials, relevance: Floats, direction: Floats) -> tuple[float, float]:
    """Strangers' mean, and the spread of a normal variable whose tail is at least as long as theirs."""
    scores, counts = trials.scores[~trials.same] @ direction, relevance[~trials.same]
    centre = float(np.average(scores, weights=counts))
    spread = float(np.sqrt(np.average((scores - centre) ** 2, weights=counts)))
    level = min(max(1 - _TAIL_PAIRS / counts.sum(), 0.9), 0.999)
    tail = float(_quantile(scores, counts, np.array([level]))[0] - centre) / normal_quantile(level)
    # A few people say little about the next look-alike, so their spread is widened.
    return centre, max(spread, tail, 1e-4) * (1 + 1 / np.sqrt(trials.stranger_pairs))


def _quantile(values: Floats, counts: Floats, levels: Floats) -> Floats:
    return np.asarray(np.quantile(values, levels, weights=counts, method="inverted_cdf"))
