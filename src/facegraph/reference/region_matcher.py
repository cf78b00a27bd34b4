"""From crops to the overlap of each of their regions with each reference person (2014 paper, Table II)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers
from facegraph.reference.graph import edge_weights
from facegraph.reference.overlap import correlation_vectors
from facegraph.reference.region_features import RegionFeatures
from facegraph.reference.region_search import ExactSearch, HashedSearch
from facegraph.reference.regions import REGION_COUNT, Reach, grid, oversampled_regions

_BATCH = 16
_MOST_NUMBERS = 64  # a region; longer vectors, such as LGBP's 2,360, are reduced by PCA
_PCA_PHOTOS = 12
_REGIONS = oversampled_regions()


@dataclass(frozen=True, eq=False)
class RegionMatcher:
    """The reference basis set, ready to be searched region by region."""

    features: RegionFeatures
    projection: Floats | None
    search: ExactSearch | HashedSearch

    def region_vectors(self, crops: Bytes) -> Floats:
        """(n, 696, d) vectors whose dot product is the correlation of two regions' features."""
        return np.stack([_reduced(self.features(crop, _REGIONS), self.projection) for crop in crops])

    def best_overlaps(self, crops: Bytes) -> Iterator[Floats]:
        """For each crop in turn, (696, N): the hashes a region shares with its best match in each person."""
        for start in range(0, len(crops), _BATCH):
            yield from self.search.best_overlaps(self.region_vectors(crops[start : start + _BATCH]))


def build_graph(
    crops: Bytes, people: Integers, features: RegionFeatures, *, reach: Reach, hashing: bool, seed: int
) -> tuple[RegionMatcher, Floats]:
    """The nodes and the (N, N) edges of a reference face graph, from crops of people numbered 0 to N - 1."""
    order = np.argsort(people, kind="stable")
    search = HashedSearch if hashing else ExactSearch
    projection = _principal_axes(crops, features, seed)
    regions_then_edge_grid = np.concatenate([_REGIONS, grid(3)])
    encoded, histograms = [], []
    for photo in order:
        vectors = features(crops[photo], regions_then_edge_grid)
        encoded.append(search.encode(_reduced(vectors[:REGION_COUNT], projection)))
        histograms.append(vectors[REGION_COUNT:].flatten())
    first_photos = np.flatnonzero(np.diff(people[order], prepend=-1))
    matcher = RegionMatcher(features, projection, search(np.stack(encoded, axis=1), first_photos, reach))
    return matcher, edge_weights(np.stack(histograms), people[order])


def _reduced(vectors: Floats, projection: Floats | None) -> Floats:
    return correlation_vectors(vectors if projection is None else vectors @ projection)


def _principal_axes(crops: Bytes, features: RegionFeatures, seed: int) -> Floats | None:
    if features(crops[0], grid(2)).shape[1] <= _MOST_NUMBERS:
        return None
    from scipy.linalg import eigh

    chosen = np.random.default_rng(seed).permutation(len(crops))[:_PCA_PHOTOS]
    sample = np.concatenate([correlation_vectors(features(crop, _REGIONS)) for crop in crops[chosen]])
    length = sample.shape[1]
    axes = eigh(sample.T @ sample, subset_by_index=(length - _MOST_NUMBERS, length - 1))[1]
    return np.ascontiguousarray(axes[:, ::-1])
