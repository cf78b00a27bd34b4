"""The default recipe: a face described by its patches' likeness to the reference people's, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers, unit_length
from facegraph.features.patch_network import PatchNetwork
from facegraph.reference.default.variation import casual_copy
from facegraph.reference.default.vocabulary import Vocabulary, fit_vocabulary
from facegraph.reference.default.whitening import (
    person_means,
    principal_span,
    telling_axes,
    within_person_whitening,
)
from facegraph.reference.sampling import sample_by_person

_MOST_SAMPLES, _MOST_PHOTOS_A_PERSON = 3000, 20
# Casual copies make up for a lack of real faces. Beside enough of those, they cost several points on profiles.
_ENOUGH_FACES, _MOST_COPIES = 200, 6
_VOCABULARY_PHOTOS = 400
_MOST_STRANGERS = 3000
_SPAN, _DIMENSION = 600, 512
_CODE_CAUTION, _ROW_CAUTION = 0.3, 2.0
_CASUAL_SHARE = 0.5
_ROW_SHARE = 0.4
_COMMON_LOOKS = 64
# The patch network's rows are centred already, as firmly as by this many reference people.
_PRIOR_PEOPLE = 10


@dataclass(frozen=True, eq=False)
class Projection:
    """Centre, map and scale to unit length. The matrix is kept in 8 bits, which costs no accuracy."""

    mean: Floats
    matrix: Integers

    @classmethod
    def of(cls, mean: Floats, matrix: Floats) -> "Projection":
        limit = max(5 * float(matrix.std()), 1e-12)
        return cls(mean, np.rint(np.clip(matrix / limit, -1, 1) * 127).astype(np.int8))

    def __call__(self, vectors: Floats) -> Floats:
        return unit_length((vectors - self.mean) @ self._matrix)

    @cached_property
    def _matrix(self) -> Floats:
        return self.matrix.astype(np.float32, order="F")  # One vector times this reads it in order.


@dataclass(frozen=True, eq=False)
class PatchDescriptor:
    """Two views of a face's rows, side by side: its code in the reference vocabulary, and the patch network's."""

    vocabulary: Vocabulary
    of_codes: Projection
    network: PatchNetwork
    of_rows: Projection

    def __call__(self, crops: Bytes) -> Floats:
        codes = self.of_codes(np.array([self.vocabulary.encode(crop) for crop in crops]))
        rows = self.of_rows(self.network(crops))
        return np.hstack([codes * (1 - _ROW_SHARE) ** 0.5, rows * _ROW_SHARE**0.5])


@dataclass(frozen=True, eq=False)
class PatchGraph:
    """A node is a reference person's mean descriptor, and an edge the likeness of two nodes.

    `common_looks` (d, k) are the directions that many reference photos share, scaled so that a typical one
    has a squared length of a half along them.
    """

    descriptor: PatchDescriptor
    nodes: Floats
    common_looks: Floats

    def describe(self, crops: Bytes) -> Floats:
        """Vectors for (n, 100, 100) crops. A face that is like many others has a shorter one, down to 0.7.

        Its matches then count for less, as the 2014 paper's weakness makes a common node count for less.
        """
        # One at a time: a batch rounds differently, and a template must not depend on its neighbours.
        vectors = (self.descriptor(crop[None])[0] for crop in crops)
        return np.array(
            [each / np.sqrt(1 + min(np.square(each @ self.common_looks).sum(), 1)) for each in vectors],
            np.float32,
        )

    def node_similarities(self, crops: Bytes) -> Floats:
        """(n, N): each crop's cosine with each reference person."""
        return self.descriptor(crops) @ self.nodes.astype(np.float32).T

    @property
    def edges(self) -> Floats:
        """(N, N): the cosines between nodes, stretched to run from 0 to 1, with a zero diagonal."""
        cosines = self.nodes.astype(np.float32) @ self.nodes.astype(np.float32).T
        others = ~np.eye(len(cosines), dtype=bool)
        return np.asarray(np.interp(cosines, [cosines.min(), cosines[others].max()], [0.01, 1]) * others)


def fit_patch_graph(
    crops: Bytes, people: Integers, yaws: Floats, *, strangers: Sequence[Bytes] = (), seed: int
) -> PatchGraph:
    """Build the graph from (n, 100, 100) crops of people numbered 0 to N - 1.

    `strangers` are crops of unlabelled casual faces. Only means over many of them, and their principal axes,
    are kept.
    """
    random = np.random.default_rng(seed)
    real = sample_by_person(people, random, each=_MOST_PHOTOS_A_PERSON, total=_MOST_SAMPLES)
    casual = [strangers[row] for row in random.permutation(len(strangers))[:_MOST_STRANGERS]]
    copied = np.tile(random.permutation(real), _MOST_COPIES)[
        : max(_ENOUGH_FACES - len(real) - len(casual), 0)
    ]
    samples = np.array([*crops[real], *(casual_copy(crops[row], float(yaws[row]), random) for row in copied)])
    owners = np.unique(people[np.r_[real, copied]], return_inverse=True)[1]
    everyone = np.array([*samples, *casual])
    vocabulary = fit_vocabulary(everyone[random.permutation(len(everyone))[:_VOCABULARY_PHOTOS]], random)

    network = PatchNetwork.shipped()
    rows = network(everyone)
    trust = (owners.max() + 1 + len(casual)) / (owners.max() + 1 + len(casual) + _PRIOR_PEOPLE)
    whitening = within_person_whitening(rows[: len(samples)], owners, caution=_ROW_CAUTION)
    of_rows = Projection.of(rows.mean(axis=0) * float(trust), whitening)

    codes = np.array([vocabulary.encode(crop) for crop in everyone])
    mean = codes.mean(axis=0)
    codes -= mean
    span = principal_span(codes, min(_SPAN, len(codes) // 2), random)
    labelled, unlabelled = np.split(codes @ span, [len(samples)])
    matrix = span @ telling_axes(
        labelled,
        owners,
        unlabelled,
        dimension=_DIMENSION - rows.shape[1],
        caution=_CODE_CAUTION,
        casual_share=_CASUAL_SHARE,
    )

    descriptor = PatchDescriptor(vocabulary, Projection.of(mean, matrix), network, of_rows)
    described = np.concatenate([descriptor(batch) for batch in np.array_split(crops, len(crops) // 64 + 1)])
    variances, axes = np.linalg.eigh(described.T @ described)
    looks = axes[:, -_COMMON_LOOKS:] * np.sqrt(np.abs(variances[-_COMMON_LOOKS:]))
    looks /= np.sqrt(2 * np.median(np.square(described @ looks).sum(axis=1)) + 1e-9)
    return PatchGraph(descriptor, unit_length(person_means(described, people)).astype(np.float16), looks)
