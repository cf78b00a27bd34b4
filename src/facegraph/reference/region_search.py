"""For each region of a face, its best match among each reference person's regions (Table II, steps 1-5).

Both searches take region vectors of unit length, (faces, 696, d), and answer in shared hashes, 0 to 200.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraph.base.arrays import Floats, Integers, unit_length
from facegraph.reference.hashing import HashIndex, dct_hashes
from facegraph.reference.overlap import HASH_COUNT, expected_overlap
from facegraph.reference.regions import REGION_COUNT, Reach, bands

_QUERY_BLOCK = 256  # regions to a matrix product, so that its result stays in the processor's cache


@dataclass(frozen=True, eq=False)
class ExactSearch:
    """Exact correlation, passed through the curve of expected hash overlap.

    Attributes
    ----------
    levels : (696, photos, d) int8
        The reference photos' region vectors, each scaled to fill a byte. Photos are in order of person.
    first_photos : (N,)
        Where each person's photos start.
    """

    levels: Integers
    first_photos: Integers
    reach: Reach

    @staticmethod
    def encode(vectors: Floats) -> Integers:
        peaks = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
        return np.asarray(np.rint(vectors * (127 / peaks)), np.int8)

    def best_overlaps(self, vectors: Floats) -> Floats:
        """max over q of psi (Eq. 14), as (faces, 696, N)."""
        overlaps = np.empty((len(vectors), REGION_COUNT, len(self.first_photos)), np.float32)
        for band in bands(self.reach):
            queries = vectors[:, band].reshape(-1, vectors.shape[-1])
            blocks = np.array_split(queries, -(-len(queries) // _QUERY_BLOCK))
            best = np.concatenate([self._best_correlations(block, band) for block in blocks])
            overlaps[:, band] = expected_overlap(best).reshape(len(vectors), -1, best.shape[1])
        return overlaps

    def _best_correlations(self, queries: Floats, band: slice) -> Floats:
        best = np.full((self.levels.shape[1], len(queries)), -1, np.float32)
        products = np.empty_like(best)
        for region_of_each_photo in self._vectors[band]:
            np.maximum(best, np.matmul(region_of_each_photo, queries.T, out=products), out=best)
        return np.stack([photos.max(axis=0) for photos in np.split(best, self.first_photos[1:])], axis=1)

    @cached_property
    def _vectors(self) -> list[Floats]:
        return [unit_length(region.astype(np.float32)) for region in self.levels]


@dataclass(frozen=True, eq=False)
class HashedSearch:
    """Hashes in common, counted through an inverted index with common hash suppression. See `hashing`.

    `hashes` is (696, photos, 200) uint16; the rest is as in `ExactSearch`.
    """

    hashes: Integers
    first_photos: Integers
    reach: Reach

    @staticmethod
    def encode(vectors: Floats) -> Integers:
        return dct_hashes(vectors.reshape(-1, vectors.shape[-1])).reshape(*vectors.shape[:-1], HASH_COUNT)

    def best_overlaps(self, vectors: Floats) -> Floats:
        """max over q of psi (Eq. 14), as (faces, 696, N)."""
        overlaps = np.empty((len(vectors), REGION_COUNT, len(self.first_photos)), np.float32)
        for face, hashes in enumerate(self.encode(vectors)):
            for band, index in zip(bands(self.reach), self._indexes, strict=True):
                shared = index.shared(hashes[band])
                by_photo = shared.reshape(len(shared), -1, self.hashes.shape[1]).max(axis=1)
                overlaps[face, band] = np.maximum.reduceat(by_photo, self.first_photos, axis=1)
        return overlaps

    @cached_property
    def _indexes(self) -> list[HashIndex]:
        return [HashIndex.build(self.hashes[band].reshape(-1, HASH_COUNT)) for band in bands(self.reach)]
