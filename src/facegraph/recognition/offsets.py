"""Judging a face against reference faces: how much higher do strangers who are like it score?

Babies, people whom a network saw little of, and faces behind one kind of mask all lie close together. The 2014
paper's idea measures that: a face that is like many reference faces is common, and its matches say less.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facegraph.base.arrays import Floats

# A face's commonness is its mean likeness to this many of the nearest centres.
_NEAREST = np.array([1, 3, 16, 64])
_WELL_COVERED = 1.5  # deviations


class Measures(NamedTuple):
    """What is known of n faces: the experts' joined vectors, conditions, network lengths and `appearance`."""

    vectors: Floats
    conditions: Floats
    lengths: Floats
    appearances: Floats


@dataclass(frozen=True, eq=False)
class Crowd:
    """The faces that others are judged against. Each array is a mean over ten faces or more.

    Attributes
    ----------
    centres : (2, k, d)
        Typical faces of each half of the reference faces, whole and spoilt.
    usual, whitening
        The mean appearance of the whole ones, and the matrix that turns a departure from it into deviations.
    """

    centres: Floats
    usual: Floats
    whitening: Floats

    def commonness(self, vectors: Floats) -> Floats:
        """(2, n, 4): by each half's centres."""
        ranked = -np.sort(-vectors @ self._centres)
        nearest = np.minimum(_NEAREST, ranked.shape[-1])
        return np.asarray(ranked.cumsum(axis=-1)[..., nearest - 1] / nearest)

    def novelty(self, appearances: Floats) -> Floats:
        """About 1 for a photo like the reference faces', and more for one unlike them."""
        return np.asarray(np.sqrt(np.square((appearances - self.usual) @ self.whitening).mean(axis=1)))

    def clues(self, measures: Measures, commonness: Floats) -> Floats:
        """All that an offset is estimated from; the appearance comes last."""
        _, conditions, lengths, appearances = measures
        novelty = np.log(self.novelty(appearances) + 0.01)
        return np.column_stack([commonness, lengths, 1 / (lengths + 0.01), conditions, novelty, appearances])

    @cached_property
    def _centres(self) -> Floats:
        return self.centres.astype(np.float32).transpose(0, 2, 1)


@dataclass(frozen=True, eq=False)
class MissingKinds:
    """Caution for a face that is far more like some average face, such as a baby's, than the reference people are.

    `vectors @ directions - usual` is that likeness in deviations. Two such faces share its square.
    """

    directions: Floats
    usual: Floats
    gain: float

    def __call__(self, vectors: Floats) -> Floats:
        likeness = (vectors @ self.directions - self.usual).max(axis=1)
        return np.asarray(self.gain * (np.maximum(likeness, _WELL_COVERED) ** 2 - _WELL_COVERED**2))


@dataclass(frozen=True, eq=False)
class Offsets:
    """A small network from a face's clues to its offset, which is never below `floor`.

    Attributes
    ----------
    layer, biases, output
        The hidden units. The last is left linear, so that clues beyond those of training go on counting.
    least_length
        A network's output is shorter than this only for pictures that it cannot tell apart.
    novelties, caution
        Over this range of novelty, the offset grows by `caution`: nothing was measured for such photos.
    """

    crowd: Crowd
    layer: Floats
    biases: Floats
    output: Floats
    floor: float = 0.0
    least_length: float = 0.0
    novelties: tuple[float, float] = (1.0, 2.0)
    caution: float = 0.0
    missing_kinds: MissingKinds | None = None

    def __call__(self, measures: Measures) -> Floats:
        commonness = self.crowd.commonness(measures.vectors).mean(axis=0)
        hidden = activate(self.crowd.clues(measures, commonness) @ self.layer + self.biases)
        offsets = soft_floor(hidden @ self.output) + self.floor
        if self.caution:
            offsets += np.interp(self.crowd.novelty(measures.appearances), self.novelties, (0, self.caution))
        return offsets + self.missing_kinds(measures.vectors) if self.missing_kinds else offsets


SHARPNESS = 4  # of the bend at 0


def activate(sums: Floats) -> Floats:
    return np.column_stack([np.maximum(sums[:, :-1], 0), sums[:, -1]])


def soft_floor(values: Floats) -> Floats:
    return np.asarray(np.logaddexp(0, SHARPNESS * values) / SHARPNESS)
