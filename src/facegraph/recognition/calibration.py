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
_ANCHOR = 3.09
# Past the anchor, look-alikes thin out more slowly than a normal tail does.
_TAIL_STRETCH = 1.3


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
    """A model's three fusions: of its templates' experts; of the dense score alone; and of those two.

    `setting_margin` is how much more a pair from one setting must score (see `setting`).
    """

    templates: Fusion
    dense: Fusion
    both: Fusion
    setting_margin: float = 0.0


def false_match_rate(scores: ArrayLike) -> Floats:
    """How often strangers score as high."""
    grid, log_rates = _tail()
    return np.asarray(np.exp(np.interp(np.asarray(scores, np.float64), grid, log_rates)))


def threshold(rates: ArrayLike) -> Floats:
    """The score that strangers reach at each rate: the inverse of `false_match_rate`."""
    grid, log_rates = _tail()
    return np.asarray(np.interp(-np.log(rates), -log_rates, grid))


@cache
def _tail() -> tuple[Floats, Floats]:
    normal = np.linspace(-6, 12, 721)
    scores = normal + np.maximum(normal - _ANCHOR, 0) * (_TAIL_STRETCH - 1)
    return scores, np.log([math.erfc(value / math.sqrt(2)) / 2 for value in normal])
