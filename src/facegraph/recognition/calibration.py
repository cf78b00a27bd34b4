"""Turning the experts' raw scores into one score with a known false-match rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from facegraph.base.arrays import Floats

# The levels at which true pairs' scores are kept.
LEVELS = np.linspace(0.005, 0.995, 100)
# Scores are scaled so that strangers pass this one as often as a normal variable would: 1 in 1,000.
ANCHOR = 3.09


@dataclass(frozen=True, eq=False)
class Fusion:
    """A weighted sum of experts' scores, with weights for each pair of conditions (see `conditions`).

    Attributes
    ----------
    weights : (experts, 4, 4)
    offsets : (4, 4)
    true_scores : (levels, 4, 4)
        Quantiles of true pairs' fused scores, at `LEVELS`.
    """

    weights: Floats
    offsets: Floats
    true_scores: Floats

    def __call__(self, experts: Sequence[Floats], shares_a: Floats, shares_b: Floats) -> Floats:
        """Fuse (na, nb) scores, one array an expert, of faces with these (na, 4) and (nb, 4) memberships."""
        fused = shares_a @ self.offsets @ shares_b.T
        for weights, scores in zip(self.weights, experts, strict=True):
            fused += scores * (shares_a @ weights @ shares_b.T)
        return fused

    def true_quantiles(self, shares_a: Floats, shares_b: Floats) -> Floats:
        """Quantiles, at `LEVELS`, of true pairs' scores for two faces with these (4,) memberships."""
        return shares_a @ self.true_scores @ shares_b


@dataclass(frozen=True, eq=False)
class Calibration:
    """All that gives a model's scores their meaning.

    Attributes
    ----------
    templates, dense, both
        Three fusions: of the templates' experts; of the dense score alone; and of those two.
    margin
        How much more than a normal variable every pair must score.
    tail_stretch
        Past 1 in 1,000, look-alikes thin out this many times as slowly as a normal tail does.
    """

    templates: Fusion
    dense: Fusion | None = None
    both: Fusion | None = None
    margin: float = 0.0
    tail_stretch: float = 1.3

    def rate(self, scores: ArrayLike) -> Floats:
        grid, log_rates = _tail(self.tail_stretch)
        return np.asarray(np.exp(np.interp(np.asarray(scores, np.float64) - self.margin, grid, log_rates)))

    def threshold(self, rates: ArrayLike) -> Floats:
        grid, log_rates = _tail(self.tail_stretch)
        return np.asarray(np.interp(-np.log(rates), -log_rates, grid) + self.margin)


@cache
def _tail(stretch: float) -> tuple[Floats, Floats]:
    normal = np.linspace(-6, 12, 721)
    scores = normal + np.maximum(normal - ANCHOR, 0) * (stretch - 1)
    return scores, np.log([math.erfc(value / math.sqrt(2)) / 2 for value in normal])
