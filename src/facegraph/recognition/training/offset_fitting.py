"""Fitting `Offsets`: as small as they can be, while strangers in each set of look-alikes seldom pass."""

import warnings
from typing import NamedTuple

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers
from facegraph.recognition.calibration import ANCHOR, Fusion
from facegraph.recognition.experts import compare
from facegraph.recognition.offsets import SHARPNESS, Crowd, Offsets, activate, soft_floor
from facegraph.recognition.training.lookalikes import Lookalikes

_MOST_CENTRES, _FACES_A_CENTRE, _LEAST_PEOPLE_A_CENTRE = 600, 13, 10
_SHORTEST = 0.46  # of the median length of the network's output
# The loss is least where this share of pairs passes a blurred threshold. About 1 in 1,000 pass the sharp one.
_PASSING, _STEEPNESS, _WITHIN_REACH = 0.0035, 3, 2.5
# Real photos are spoilt in more ways than ours, so spoilt pairs count as this much more alike.
_SPOILT_MARGIN = 0.3
# One person who is in a set twice must not pull harder than this many faces.
_STRONGEST_PULL = 30
# The appearance has many numbers, which would learn the examples by heart at full weight.
_APPEARANCE_WEIGHT = 0.35
_NOVEL = 1.45  # times the usual novelty
_UNITS, _STEPS, _RATE, _DECAY = 25, 350, 0.02, 0.012


class Pairs(NamedTuple):
    """Pairs of strangers: their rows, how far each scores above the threshold, and its share of its set."""

    first: Integers
    second: Integers
    excess: Floats
    weight: Floats


class Stance(NamedTuple):
    """The least offset, and how much is added for a photo that is unlike the sample's."""

    floor: float
    caution: float


# Thousands of varied strangers show which faces are safer than the calibration's, and leave little unmeasured.
WITH_STRANGERS, WITHOUT_STRANGERS = Stance(-0.2, 0.5), Stance(0.0, 1.0)


def fit_offsets(sample: Lookalikes, fusion: Fusion, stance: Stance, seed: int) -> Offsets:
    measures, is_whole = sample.measures, sample.sets >= 0
    random = np.random.default_rng(seed)
    halves = np.unique(sample.people, return_inverse=True)[1] % 2 == 1
    crowd = Crowd(_centres(sample, halves, seed), *_whitening(measures.appearances[is_whole]))
    # Each face is judged by the centres that it had no part in, as a new face will be.
    by_first, by_second = crowd.commonness(measures.vectors)
    clues = crowd.clues(measures, np.where(halves[:, None], by_first, by_second))

    least_length = _SHORTEST * float(np.median(measures.lengths[is_whole]))
    used = sample.usable & (measures.lengths >= least_length)
    mean, scale = clues[used].mean(axis=0), 1 / np.maximum(clues[used].std(axis=0), 0.01)
    scale[-measures.appearances.shape[1] :] *= _APPEARANCE_WEIGHT
    pairs = _pairs(sample, used, fusion, ANCHOR + 2 * stance.floor)
    layer, biases, output = _descend(((clues[used] - mean) * scale).astype(np.float32), pairs, random)
    layer = (layer * scale[:, None]).astype(np.float32)
    biases = (biases - mean @ layer).astype(np.float32)
    usual = _usual_novelty(measures.appearances[is_whole], halves[is_whole])
    return Offsets(
        crowd, layer, biases, output, stance.floor, least_length, (usual, _NOVEL * usual), stance.caution
    )


def _centres(sample: Lookalikes, halves: Booleans, seed: int) -> Floats:
    from scipy.cluster.vq import kmeans2

    count = int(np.clip(len(halves) // 2 // _FACES_A_CENTRE, 1, _MOST_CENTRES))
    centres = np.zeros((2, count, sample.measures.vectors.shape[1]), np.float16)
    for half, own in zip(centres, (~halves, halves), strict=True):
        vectors, people = sample.measures.vectors[own], sample.people[own]
        with warnings.catch_warnings(action="ignore"):  # Of an empty cluster, which is filled below.
            found, labels = kmeans2(vectors, count, iter=12, minit="points", seed=seed)
        for number, centre in enumerate(found):
            members = labels == number
            # The mean of a few people would describe them, so it takes in the next nearest.
            order = np.lexsort((-vectors @ centre, ~members))
            firsts = np.sort(np.unique(people[order], return_index=True)[1])[:_LEAST_PEOPLE_A_CENTRE]
            half[number] = vectors[order[: max(members.sum(), firsts[-1] + 1)]].mean(axis=0)
    return centres


def _whitening(appearances: Floats) -> tuple[Floats, Floats]:
    spread = np.maximum(appearances.std(axis=0), 0.02)
    variances, axes = np.linalg.eigh(np.cov(appearances / spread, rowvar=False))
    doubt = 0.02 + 0.3 * appearances.shape[1] / len(appearances)  # Few photos miss most ways to vary.
    return appearances.mean(axis=0), (axes / np.sqrt(variances + doubt) / spread[:, None]).astype(np.float32)


def _usual_novelty(appearances: Floats, halves: Booleans) -> float:
    """The novelty that few new photos of the same sort exceed."""
    crowds = [(Crowd(np.empty(0), *_whitening(appearances[~own])), own) for own in (halves, ~halves)]
    novelties = [crowd.novelty(appearances[own]) for crowd, own in crowds]
    return float(np.quantile(np.concatenate(novelties), 0.93))


def _pairs(sample: Lookalikes, used: Booleans, fusion: Fusion, threshold: float) -> Pairs:
    templates, sets, people = sample.templates[used], sample.sets[used], sample.people[used]
    columns = []
    for number in np.unique(sets):
        rows = np.flatnonzero(sets == number)
        faces = templates[rows]
        scores = fusion(list(compare(faces, faces).values()), faces.conditions, faces.conditions)
        excess = scores - threshold + _SPOILT_MARGIN * (number < 0)
        strangers = np.triu(people[rows, None] != people[rows])
        first, second = np.nonzero(strangers & (excess > -_WITHIN_REACH))
        weight = np.full(len(first), len(rows) / max(strangers.sum(), 1))
        columns.append((rows[first], rows[second], excess[first, second], weight))
    return Pairs(*map(np.concatenate, zip(*columns, strict=True)))


def _descend(clues: Floats, pairs: Pairs, random: np.random.Generator) -> list[Floats]:
    """Adam, on the mean of twice the offsets plus the pairs' smoothed excess over `_PASSING`: a quantile's loss."""
    from scipy.special import expit

    count, width = clues.shape
    start = (
        random.normal(0, 0.1, (width, _UNITS)),
        np.eye(_UNITS)[-1],
        np.r_[random.normal(0, 0.1, _UNITS - 1), 1],
    )
    parameters = [each.astype(np.float32) for each in start]
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    for step in range(1, _STEPS + 1):
        layer, biases, output = parameters
        hidden = activate(clues @ layer + biases)
        offsets = soft_floor(sums := hidden @ output)
        passing = pairs.weight * expit(
            _STEEPNESS * (pairs.excess - offsets[pairs.first] - offsets[pairs.second])
        )
        pull = sum(np.bincount(side, passing, count) for side in (pairs.first, pairs.second)) / (2 * _PASSING)
        by_sum = (2 * (1 - np.minimum(pull, _STRONGEST_PULL)) * expit(SHARPNESS * sums) / count).astype(
            np.float32
        )
        by_unit = np.outer(by_sum, output) * (hidden != 0)
        gradients = (
            clues.T @ by_unit + _DECAY * layer,
            by_unit.sum(axis=0),
            by_sum @ hidden + _DECAY * output,
        )
        for parameter, mean, square, gradient in zip(parameters, means, squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.05 * (gradient**2 - square)
            direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.95**step)) + 1e-6)
            parameter -= _RATE * (1 - step / _STEPS) * direction
    return parameters
