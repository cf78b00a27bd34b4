"""Other readings of the 2014 paper's text, on LFW's Viola-Jones boxes, with LBP and equal region weights.

The whole-face search and real hashes are slow, so all readings share a small reference set.
"""

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from facegraph.base.arrays import unit_length
from facegraph.reference.basis import NodeScale, reference_face_descriptors
from facegraph.reference.graph import centralities, edge_weights
from facegraph.reference.overlap import correlation_vectors
from facegraph.reference.region_features import BUILT_IN
from facegraph.reference.region_search import ExactSearch, HashedSearch
from facegraph.reference.regions import grid, oversampled_regions

PEOPLE, PHOTOS_EACH, STRIDE = 50, 2, 12
SEARCHES = {
    "whole face": (ExactSearch, "face", correlation_vectors),
    "own row": (ExactSearch, "row", correlation_vectors),
    "own row, cosine": (ExactSearch, "row", unit_length),
    "own row, real hashes": (HashedSearch, "row", correlation_vectors),
}


def similarities(reference_crops, crops, search_name):
    """sim(A, R) from each region's best match in all R's photos (Eq. 14), and from R's best photo."""
    kind, reach, normalise = SEARCHES[search_name]
    regions = oversampled_regions()

    def vectors(some):
        return normalise(np.stack([BUILT_IN["lbp"](crop, regions) for crop in some]))

    encoded = np.ascontiguousarray(kind.encode(vectors(reference_crops)).swapaxes(0, 1))
    search = kind(encoded, np.arange(len(reference_crops)), reach)
    by_region, by_photo = [], []
    for batch in np.array_split(crops, len(crops) // 16 + 1):
        overlaps = search.best_overlaps(vectors(batch)).reshape(len(batch), len(regions), -1, PHOTOS_EACH)
        by_region.append(overlaps.max(axis=3).sum(axis=1))
        by_photo.append(overlaps.sum(axis=1).max(axis=2))
    return np.concatenate(by_region), np.concatenate(by_photo)


def svm_on_differences(trial, descriptors):
    """Accuracy if "a linear SVM" means one that sees the pair's whole difference, not only its score."""
    first, second, same, folds = trial.pairs
    differences, scored = (
        np.abs(descriptors[first] - descriptors[second]),
        trial.found[first] & trial.found[second],
    )
    correct = 0
    for fold in np.unique(folds):
        learnt, judged = scored & (folds != fold), scored & (folds == fold)
        machine = make_pipeline(StandardScaler(), LinearSVC(C=1e-3)).fit(differences[learnt], same[learnt])
        correct += np.sum(machine.predict(differences[judged]) == same[judged])
    return 100 * correct / len(same)


def readings(study):
    trial = study.trial("lfw", aligned=False, stride=STRIDE)
    crops, people, _ = study.reference("lfw", aligned=False)
    rows = np.concatenate([np.flatnonzero(people == person)[:PHOTOS_EACH] for person in range(PEOPLE)])
    crops, people = crops[rows], people[rows]
    histograms = np.stack([BUILT_IN["lbp"](crop, grid(3)).ravel() for crop in crops])
    printed = np.stack(list(vars(centralities(edge_weights(histograms, people, rescale=False))).values()))
    balanced = centralities(edge_weights(histograms, people)).balanced()

    def accuracy(basis, measures):
        return trial.accuracy(trial.scores(reference_face_descriptors(basis, measures)))

    def standardised(basis):
        return NodeScale.fit(basis[: len(crops)], people).standardise(basis[len(crops) :])

    columns = {}
    for name in SEARCHES:
        by_region, by_photo = study.cached(similarities)(crops, np.concatenate([crops, trial.crops]), name)
        raw, standard = by_region[len(crops) :], standardised(by_region)
        columns[name] = {
            "RB, as printed": accuracy(raw, None),
            "RFG, as printed": accuracy(raw, printed),
            "RFG, edges and centralities rescaled": accuracy(raw, balanced),
            "and nodes standardised (the recipe)": accuracy(standard, balanced),
            "the recipe, best photo for best region": accuracy(standardised(by_photo), balanced),
            "the recipe, SVM on the difference": svm_on_differences(
                trial, reference_face_descriptors(standard, balanced)
            ),
        }
    yield "Descriptor", *columns
    for reading in columns["own row"]:
        yield reading, *(column[reading] for column in columns.values())
