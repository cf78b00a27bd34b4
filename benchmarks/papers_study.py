"""The costly part of papers.py, done once for all tables: each tested face's basis descriptor."""

import functools
from dataclasses import dataclass

import numpy as np
from joblib import Memory
from papers_trials import Trial, box_crops, number_people, probe_subset, reference_subset

from facegraph.base.arrays import unit_length
from facegraph.base.parallel import Workers
from facegraph.detection.face import CROP_SIZE, Face
from facegraph.evaluation.subjects import find_subjects
from facegraph.reference.basis import NodeScale, basis_descriptors, reference_face_descriptors
from facegraph.reference.graph import centralities
from facegraph.reference.region_weights import learn_region_weights
from facegraph.reference.regions import REGION_COUNT
from facegraph.reference.rfg2014 import fit_rfg2014, sample_photos
from facegraph.reference.selection import measure_diversity

WEIGHTINGS = ("equal", "other set", "recipe")


@dataclass(frozen=True)
class Bases:
    """Basis descriptors of the tested photos and of a reference sample, as (photos, weightings, N)."""

    tested: np.ndarray
    sample: np.ndarray
    sample_people: np.ndarray
    edges: np.ndarray

    def descriptors(self, weighting="recipe", *, weigh_nodes=True, nodes=None):
        """What `ReferenceFaceGraph.describe` gives; with `nodes`, from a graph of those people alone."""
        nodes = np.arange(len(self.edges)) if nodes is None else nodes
        tested, sample = (
            basis[:, WEIGHTINGS.index(weighting), nodes] for basis in (self.tested, self.sample)
        )
        own_nodes = np.full(len(self.edges), -1)
        own_nodes[nodes] = np.arange(len(nodes))
        standard = NodeScale.fit(sample, own_nodes[self.sample_people]).standardise(tested)
        measures = centralities(self.edges[np.ix_(nodes, nodes)]).balanced() if weigh_nodes else None
        return reference_face_descriptors(standard, measures)


def measure(reference, learners, tests, features):
    """For each array of tested crops, its `Bases` and the direct correlations of the same regions."""
    crops, people, _ = reference
    graph = fit_rfg2014(*reference, features=features, seed=0)
    learners_crops, learners_people = learners
    overlaps = np.stack(list(graph.matcher.best_overlaps(learners_crops)))
    other_weights = learn_region_weights(overlaps, learners_people, seed=0)
    weights = np.stack([np.ones(REGION_COUNT, np.float32), other_weights, graph.region_weights])
    sample = sample_photos(people, seed=0)
    sample_basis = np.stack(
        [basis_descriptors(each, weights) for each in graph.matcher.best_overlaps(crops[sample])]
    )
    results = []
    for tested in tests:
        vectors = graph.matcher.region_vectors(tested)
        batches = np.array_split(vectors, len(vectors) // 16 + 1)
        basis = [basis_descriptors(graph.matcher.search.best_overlaps(batch), weights) for batch in batches]
        direct = unit_length(vectors.reshape(len(vectors), -1))
        results.append(
            (Bases(np.concatenate(basis), sample_basis, people[sample], graph.edges), direct @ direct.T)
        )
    return results


class Study:
    """The face sets under one folder, with a cache of what was computed from them."""

    def __init__(self, faces, cache):
        self.faces = faces
        self.cached = Memory(cache / "papers", verbose=0).cache
        self.subjects = functools.partial(
            find_subjects, detector="viola-jones", cache=cache, workers=Workers(1)
        )
        self.crops = functools.cache(self._crops)

    def _crops(self, photo_set, aligned):
        """Crops and yaws of a set's photos. A photo without a face gives a black crop and NaN."""
        if aligned:
            found = [isinstance(face, Face) and (face.crop, face.yaw) for face in self.subjects(photo_set)]
        else:
            found = self.cached(box_crops)(photo_set)
        missing = np.zeros((CROP_SIZE, CROP_SIZE), np.uint8), np.nan
        return tuple(map(np.array, zip(*(each or missing for each in found), strict=True)))

    def trial(self, protocol, *, aligned=True, stride=None):
        photo_set = probe_subset(self.faces, protocol, stride)
        crops, yaws = self.crops(photo_set, aligned)
        return Trial(protocol, photo_set, crops, ~np.isnan(yaws))

    def reference(self, protocol, *, aligned=True):
        """Crops, people and yaws of a protocol's reference set."""
        photo_set = reference_subset(self.faces, protocol)
        crops, yaws = self.crops(photo_set, aligned)
        found = np.flatnonzero(~np.isnan(yaws))
        return crops[found], number_people([photo_set.photos[row] for row in found]), yaws[found]

    def measure(self, protocol, features="lbp", *, aligned=True):
        """A protocol's `Trial`, its `Bases`, and the scores of direct comparison."""
        # Like the paper's FERET, the set that teaches region weights has no reference or tested people.
        crops, people, _ = self.reference(
            "london" if protocol in ("lfw", "cfp-fp") else "cfp-fp", aligned=aligned
        )
        learners = sample_photos(people, seed=0)
        alike = ("pointing04", "yaleb") if protocol in ("pointing04", "yaleb") else (protocol,)
        trials = [self.trial(name, aligned=aligned) for name in alike]
        reference, tests = self.reference(protocol, aligned=aligned), [trial.crops for trial in trials]
        results = self.cached(measure)(reference, (crops[learners], people[learners]), tests, features)
        trial, (bases, direct) = trials[alike.index(protocol)], results[alike.index(protocol)]
        direct[~trial.found] = direct[:, ~trial.found] = np.nan
        return trial, bases, direct

    def diversity(self, protocol):
        return self.cached(measure_diversity)(*self.reference(protocol), seed=0)
