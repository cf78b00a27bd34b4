"""The Reference Face Graph of Kafai, An and Bhanu (2014) as a recipe. docs/papers.md lists the departures."""

from dataclasses import dataclass

import numpy as np

from facegraph.base.arrays import Bytes, Floats, Integers
from facegraph.detection.face import CROP_SIZE
from facegraph.errors import TrainingError
from facegraph.reference.basis import NodeScale, basis_descriptors, reference_face_descriptors
from facegraph.reference.graph import centralities
from facegraph.reference.overlap import HASH_COUNT
from facegraph.reference.region_features import FeatureFunction, RegionFeatures
from facegraph.reference.region_matcher import RegionMatcher, build_graph
from facegraph.reference.region_weights import learn_region_weights
from facegraph.reference.regions import REGION_COUNT, Reach
from facegraph.reference.sampling import sample_by_person

_LEAST_PEOPLE = 3
_SAMPLE_PHOTOS = 120
_LEAST_LEARNERS = 5


@dataclass(frozen=True, eq=False)
class ReferenceFaceGraph:
    """Describes a face by its similarity to each of N reference people, weighted by their centralities."""

    matcher: RegionMatcher
    edges: Floats
    region_weights: Floats
    scale: NodeScale
    centralities: Floats | None

    def describe(self, crops: Bytes) -> Floats:
        """Reference face descriptors of (n, 100, 100) crops: (n, 3N) float32 of unit length."""
        return reference_face_descriptors(self.scale.standardise(self._basis(crops)), self.centralities)

    def node_similarities(self, crops: Bytes) -> Floats:
        """The basis descriptors, (n, N), scaled so that a photo of the reference set has 1 at its person."""
        return np.asarray(self._basis(crops) / (HASH_COUNT * self.region_weights.sum()))

    def _basis(self, crops: Bytes) -> Floats:
        rows = [
            basis_descriptors(overlaps, self.region_weights) for overlaps in self.matcher.best_overlaps(crops)
        ]
        return np.array(rows, np.float32).reshape(-1, len(self.edges))


def fit_rfg2014(
    crops: Bytes,
    people: Integers,
    yaws: Floats,
    *,
    features: str | FeatureFunction = "lbp",
    hashing: bool = False,
    reach: Reach = "row",
    weigh_regions: bool = True,
    weigh_nodes: bool = True,
    seed: int,
) -> ReferenceFaceGraph:
    """Build the graph from (n, 100, 100) crops of people numbered 0 to N - 1. The method ignores `yaws`.

    Parameters
    ----------
    features
        "lbp", "lgbp", "fplbp", or a function from a crop and its regions to one vector a region.
    hashing
        Count DCT hashes in common, as the paper does, in place of computing their expected number.
        It is slower and noisier, and US patent 8,429,216 appears to cover it until 2028.
    reach
        "row" matches a region within its own grid and row. "face" matches it anywhere, as the paper does,
        for 43 times the arithmetic.
    weigh_regions
        Learn region weights, given ten people or more. Otherwise every region counts the same.
    weigh_nodes
        Use the centralities (Eq. 15). Otherwise this is the paper's baseline, with N numbers a face.
    """
    people = np.asarray(people, np.intp)
    present = np.unique(people)
    if crops.shape != (len(people), CROP_SIZE, CROP_SIZE) or not np.array_equal(present, range(len(present))):
        raise ValueError("expected (n, 100, 100) crops, and n people numbered from 0 without gaps")
    if len(present) < _LEAST_PEOPLE:
        raise TrainingError(f"The rfg2014 recipe needs at least {_LEAST_PEOPLE} people, not {len(present)}.")
    matcher, edges = build_graph(
        crops, people, RegionFeatures.of(features), reach=reach, hashing=hashing, seed=seed
    )
    sample = sample_photos(people, seed=seed)
    overlaps = np.stack(list(matcher.best_overlaps(crops[sample])))
    weights = _held_out_weights(overlaps, people[sample], seed) if weigh_regions else None
    if weights is None:
        weights = np.ones(REGION_COUNT, np.float32)
    scale = NodeScale.fit(basis_descriptors(overlaps, weights), people[sample])
    return ReferenceFaceGraph(
        matcher, edges, weights, scale, centralities(edges).balanced() if weigh_nodes else None
    )


def sample_photos(people: Integers, *, seed: int) -> Integers:
    """Positions of at most 120 photos: four a person, or more if there are few people."""
    each = max(4, _SAMPLE_PHOTOS // (int(people.max()) + 1))
    return sample_by_person(people, np.random.default_rng(seed), each=each, total=_SAMPLE_PHOTOS)


def _held_out_weights(overlaps: Floats, people: Integers, seed: int) -> Floats | None:
    """Learn on up to half of the people, with their own nodes taken out of the graph meanwhile."""
    node_count = overlaps.shape[-1]
    sampled, photo_counts = np.unique(people, return_counts=True)
    learners = sampled[photo_counts > 1][: node_count // 2]
    if len(learners) < _LEAST_LEARNERS:
        return None
    photos = np.isin(people, learners)
    return learn_region_weights(np.delete(overlaps[photos], learners, axis=2), people[photos], seed=seed)
