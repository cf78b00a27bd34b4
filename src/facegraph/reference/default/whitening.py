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


def principal_span(vectors: Floats, count: int, random: np.random.Generator) -> Floats:
    """(d, count) orthonormal axes that hold most of the (n, d) centred `vectors`, from one power iteration."""
    mixtures = vectors.T @ random.standard_normal((len(vectors), count), np.float32)
    return np.asarray(np.linalg.qr(vectors.T @ (vectors @ mixtures))[0])


def telling_axes(
    vectors: Floats,
    people: Integers,
    strangers: Floats,
    *,
    dimension: int,
    caution: float,
    casual_share: float,
) -> Floats:
    """The (d, dimension) map under which faces differ most, for how much one person's photos differ.

    Most of what varies among unlabelled `strangers` is light, pose and expression. So their covariance counts
    among the differences of faces and, at `casual_share`, also among those of one person's photos.
    """
    from scipy.linalg import eigh

    residuals = vectors - person_means(vectors, people)[people]
    among_faces, within_person = np.cov(vectors.T), np.cov(residuals.T)
    noise = within_person + (caution * within_person.diagonal().mean() + 1e-9) * np.eye(len(within_person))
    if len(strangers) > 1:
        casual = np.cov(strangers.T)
        # A few strangers vary in few directions, and say little about those.
        trust = len(strangers) / (len(strangers) + len(casual))
        among_faces, noise = among_faces + trust * casual, noise + trust * casual_share * casual
    return np.asarray(eigh(among_faces, noise)[1][:, -dimension:], np.float32)
