"""The basis descriptor and the reference face descriptor (2014 paper, Eq. 13-15)."""

from dataclasses import dataclass

import numpy as np

from facegraph.base.arrays import Floats, Integers
from facegraph.reference.overlap import correlation_vectors


def basis_descriptors(overlaps: Floats, region_weights: Floats) -> Floats:
    """Eq. 13 and 14: from best overlaps, (..., regions, N), to the similarity to each person, (..., N)."""
    return region_weights @ overlaps


def reference_face_descriptors(basis: Floats, centralities: Floats | None) -> Floats:
    """Eq. 15: (n, N) basis descriptors times each row of (3, N) centralities, side by side.

    Without centralities this is the paper's baseline, RB. Rows are centred and of unit length, so that
    their dot product is the correlation that the paper's hashes estimate.
    """
    if centralities is None:
        return correlation_vectors(basis)
    return correlation_vectors(np.hstack([basis * measure for measure in centralities]))


@dataclass(frozen=True, eq=False)
class NodeScale:
    """How similar strangers usually are to each node.

    Raw similarities differ by a few percent around a large constant. Multiplied by the centralities, they
    would give every face nearly the same descriptor: the centralities themselves.
    """

    means: Floats
    spreads: Floats

    @classmethod
    def fit(cls, basis: Floats, people: Integers) -> "NodeScale":
        """Learn from reference photos' (n, N) basis descriptors, leaving out each one's own node."""
        strangers = people[:, None] != np.arange(basis.shape[1])
        relative = basis - basis.mean(axis=1, keepdims=True, where=strangers)
        spreads = relative.std(axis=0, where=strangers)
        return cls(relative.mean(axis=0, where=strangers), np.maximum(spreads, 1e-4 * basis.mean() + 1e-6))

    def standardise(self, basis: Floats) -> Floats:
        """Each similarity as a standard score, once the face's own mean similarity is taken away."""
        return np.asarray((basis - basis.mean(axis=1, keepdims=True) - self.means) / self.spreads)
