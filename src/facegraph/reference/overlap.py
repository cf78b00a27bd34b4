"""The similarity that DCT hashing estimates, computed exactly and without hashing."""

from functools import cache

import numpy as np

from facegraph.base.arrays import Floats, unit_length

UNIVERSE = 2**16  # U
HASH_COUNT = 200  # H
_STEPS = 2**15  # of the table, for each unit of correlation


def correlation_vectors(vectors: Floats) -> Floats:
    """Centre and scale vectors along the last axis, so that a dot product is their Pearson correlation."""
    vectors = np.asarray(vectors, np.float32)
    return unit_length(vectors - vectors.mean(axis=-1, keepdims=True))


def expected_overlap(correlations: Floats) -> Floats:
    """How many of their 200 hashes two vectors share on average, given their correlation (psi of Eq. 14)."""
    steps = np.asarray(correlations) * _STEPS + (_STEPS + 0.5)
    return _curve().take(steps.astype(np.intp), mode="clip")


@cache
def _curve() -> Floats:
    """U times the chance that two correlated normal coefficients both lie among the H most extreme."""
    from scipy.special import ndtri, owens_t

    half_angles = np.arccos(np.linspace(-1, 1, 2 * _STEPS + 1)) / 2
    lost = 2 * UNIVERSE * owens_t(ndtri(HASH_COUNT / UNIVERSE), np.tan(half_angles))
    return np.maximum(HASH_COUNT - lost, 0).round(6).astype(np.float32)  # type: ignore[no-any-return]
