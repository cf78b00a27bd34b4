"""DCT locality-sensitive hashing (Kafai, Eshghi and Bhanu 2014) and its inverted index.

US patent 8,429,216 appears to cover this method until 2028. Nothing in facegraph hashes unless asked to:
the default is `overlap.expected_overlap`, which gives the same similarity without the sampling noise.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from facegraph.base.arrays import Floats, Integers
from facegraph.reference.overlap import HASH_COUNT, UNIVERSE, correlation_vectors

_BATCH = 64
_MATRIX_WIDTH = 128  # up to this many numbers a vector, a product with the transform's matrix beats the DCT


def dct_hashes(vectors: Floats, *, seed: int = 0) -> Integers:
    """Hash each row of an (n, d) array to a set of 200 numbers below 65,536: (n, 200) uint16.

    A vector is centred, repeated to fill the universe, permuted and transformed; its hashes are the places of
    the lowest coefficients. Two vectors share more hashes the higher their Pearson correlation.
    Only hashes made with the same `seed`, which draws the permutation, can be compared.
    """
    if vectors.ndim != 2 or not 1 < vectors.shape[1] <= UNIVERSE or not np.isfinite(vectors).all():
        raise ValueError(f"hashing needs finite rows of 2 to {UNIVERSE} numbers, not shape {vectors.shape}")
    width = vectors.shape[1]
    hashes = np.empty((len(vectors), HASH_COUNT), np.uint16)
    for start in range(0, len(vectors), _BATCH):
        batch = correlation_vectors(vectors[start : start + _BATCH])
        spectra = batch @ _matrix(width, seed) if width <= _MATRIX_WIDTH else _transform(batch, seed)
        hashes[start : start + _BATCH] = [_lowest(spectrum) for spectrum in spectra]
    return hashes


def _transform(vectors: Floats, seed: int) -> Floats:
    from scipy.fft import dct

    spread = np.pad(vectors, [(0, 0), (0, 1)]).take(_sources(vectors.shape[1], seed), axis=1)
    return np.asarray(dct(spread, norm="ortho", overwrite_x=True))


@lru_cache(maxsize=4)
def _sources(width: int, seed: int) -> Integers:
    """Which element of a vector fills each place of the universe; `width` stands for the zero padding."""
    # RandomState's stream is frozen across NumPy versions, so stored hashes stay valid.
    places = np.random.RandomState(seed).permutation(UNIVERSE)
    return np.where(places < UNIVERSE - UNIVERSE % width, places % width, width)


@lru_cache(maxsize=2)
def _matrix(width: int, seed: int) -> Floats:
    return _transform(np.eye(width, dtype=np.float32), seed)


def _lowest(spectrum: Floats) -> Integers:
    # The 200th lowest of 1,024 group minima bounds the answer, and leaves few candidates to rank.
    bound = np.partition(spectrum.reshape(-1, 1024).min(axis=0), HASH_COUNT - 1)[HASH_COUNT - 1]
    candidates = np.flatnonzero(spectrum <= bound)
    return candidates[np.argpartition(spectrum[candidates], HASH_COUNT - 1)[:HASH_COUNT]]


@dataclass(frozen=True, eq=False)
class HashIndex:
    """For each hash, the items that hold it: those of hash h are `holders[starts[h]:starts[h + 1]]`."""

    starts: Integers
    holders: Integers
    size: int

    @classmethod
    def build(cls, hashes: Integers, *, suppression: float | None = 1.5) -> "HashIndex":
        """Index the (n, 200) hashes of n items.

        Common hash suppression drops a hash whose list is longer than the mean of the non-empty lists by
        more than `suppression` standard deviations. None keeps every hash.
        """
        _check(hashes)
        values = hashes.ravel()
        lengths = np.bincount(values, minlength=UNIVERSE)
        holders = (np.argsort(values, kind="stable") // HASH_COUNT).astype(np.uint32)
        if suppression is not None and len(hashes):
            used = lengths[lengths > 0]
            kept = lengths <= used.mean() + suppression * used.std()
            holders, lengths = holders[np.repeat(kept, lengths)], lengths * kept
        return cls(np.concatenate([[0], np.cumsum(lengths)]), holders, len(hashes))

    def shared(self, queries: Integers) -> Integers:
        """How many hashes each of (q, 200) queries has in common with each item: (q, n) uint8."""
        from facegraph.reference.kernels import count_shared_hashes

        _check(queries)
        return count_shared_hashes(queries, self.starts, self.holders, self.size)


def _check(hashes: Integers) -> None:
    if hashes.dtype != np.uint16 or hashes.shape[1:] != (HASH_COUNT,):
        raise ValueError(
            f"expected (n, {HASH_COUNT}) uint16 from dct_hashes, not {hashes.shape} {hashes.dtype}"
        )


@dataclass(frozen=True, eq=False)
class HashedGallery:
    """Descriptors that are searched by their hashes, with an exact second look at a short list."""

    descriptors: Floats
    index: HashIndex
    seed: int

    @classmethod
    def build(cls, descriptors: Floats, *, suppression: float | None = 1.5, seed: int = 0) -> "HashedGallery":
        """Hash and index (n, d) descriptors; `suppression` is that of `HashIndex.build`."""
        index = HashIndex.build(dct_hashes(descriptors, seed=seed), suppression=suppression)
        return cls(correlation_vectors(descriptors), index, seed)

    def search(self, descriptor: Floats, *, shortlist: int = 50) -> tuple[Integers, Floats]:
        """The `shortlist` rows sharing most hashes with a descriptor, and their correlations, best first."""
        votes = self.index.shared(dct_hashes(descriptor[None], seed=self.seed))[0]
        rows = np.argsort(~votes, kind="stable")[:shortlist]
        correlations = self.descriptors[rows] @ correlation_vectors(descriptor)
        order = np.argsort(-correlations)
        return rows[order], correlations[order]
