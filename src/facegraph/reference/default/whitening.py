"""Linear maps that shrink the directions in which one person's photos differ."""

import numpy as np

from facegraph.base.arrays import Floats, Integers


def person_means(vectors: Floats, people: Integers) -> Floats:
    """The mean vector of each person, for people numbered from 0 without gaps."""
    sums = np.zeros((people.max() + 1, vectors.shape[1]), vectors.dtype)
    np.add.at(sums, people, vectors)
    return np.asarray(sums / np.bincount(people)[:, None], vectors.dtype)


def within_person_whitening(vectors: Floats, people: Integers, *, caution: float) -> Floats:
    """The (d, d) inverse root of the within-person covariance, plus `caution` times its mean variance."""
    residuals = vectors - person_means(vectors, people)[people]
    variances, axes = np.linalg.eigh(residuals.T @ residuals)
    return np.asarray(axes / np.sqrt(np.maximum(variances, 0) + caution * variances.mean() + 1e-9))


def reference_projection(
    codes: Floats, people: Integers, *, span: int, dimension: int, caution: float
) -> Floats:
    """Map a centred code to `dimension` whitened mixtures of its similarities to the (n, d) centred `codes`.

    The similarities are reduced to their `span` principal axes, whitened within a person, and reduced again.
    All of that is linear, so it is folded into the one (d, dimension) matrix that is returned.
    """
    from scipy.linalg import eigh

    span = min(span, len(codes) // 2)
    variances, mixtures = eigh(codes @ codes.T, driver="evd")
    spreads = np.sqrt(np.maximum(variances[-span:], 1e-6 * variances[-1] + 1e-9))
    principal = mixtures[:, -span:] * spreads
    whitening = within_person_whitening(principal, people, caution=caution)
    whitened = principal @ whitening
    kept = np.linalg.eigh(whitened.T @ whitened)[1][:, -dimension:]
    return np.asarray(codes.T @ (mixtures[:, -span:] / spreads @ (whitening @ kept)))
