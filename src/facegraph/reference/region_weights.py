"""Weights for the face's regions, found by a genetic algorithm (2014 paper, Section III.B.1)."""

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers
from facegraph.reference.overlap import correlation_vectors

_POPULATION, _PARENTS = 32, 8
_MUTATION_RATE = 0.1
_MUTATION_SIZE = 0.3


def learn_region_weights(overlaps: Floats, people: Integers, *, generations: int = 60, seed: int) -> Floats:
    """Find the weights w_p of Eq. 14 under which basis descriptors best tell some people apart.

    Parameters
    ----------
    overlaps : (n, regions, N)
        Each region's best overlap with each of N reference people, for photos of other people.
    people : (n,)
        Who is in each photo. There must be two people, and two photos of one.

    Returns
    -------
    (regions,) float32, 0 to 1
        On these photos they verify no worse than equal weights, which are in the first generation.
    """
    first, second = np.triu_indices(len(people), 1)
    same = people[first] == people[second]
    if same.all() or not same.any():
        raise ValueError("learning region weights needs pairs of one person and pairs of two")
    by_region = np.ascontiguousarray(overlaps.swapaxes(0, 1), np.float32)
    by_region -= by_region.mean(axis=1, keepdims=True)
    rng = np.random.default_rng(seed)

    def accuracies(population: Floats) -> list[float]:
        descriptors = correlation_vectors(np.tensordot(population.astype(np.float32), by_region, 1))
        return [_balanced_accuracy((basis @ basis.T)[first, second], same) for basis in descriptors]

    population = rng.random((_POPULATION, len(by_region)))
    population[0] = 0.5
    fitness = np.array(accuracies(population))
    for _ in range(generations):
        best = np.argsort(-fitness, kind="stable")[:_PARENTS]
        children = _offspring(population[best], rng)
        population = np.vstack([children, population[best[0]]])
        fitness = np.r_[accuracies(children), fitness[best[0]]]
    return np.asarray(population[fitness.argmax()], np.float32)


def _offspring(parents: Floats, rng: np.random.Generator) -> Floats:
    """Two-point crossover of random couples, then mutation. One place is left for the best parent."""
    count, genes = _POPULATION - 1, np.arange(parents.shape[1])
    mothers, fathers = rng.choice(parents, (2, count))
    start, end = np.sort(rng.integers(len(genes) + 1, size=(2, count, 1)), axis=0)
    children = np.asarray(np.where((start <= genes) & (genes < end), fathers, mothers))
    steps = rng.normal(0, _MUTATION_SIZE, children.shape) * (rng.random(children.shape) < _MUTATION_RATE)
    return np.asarray(np.clip(children + steps, 0, 1))


def _balanced_accuracy(scores: Floats, same: Booleans) -> float:
    """The mean of the true-match and true-rejection rates, at the best threshold."""
    true_scores, false_scores = np.sort(scores[same]), np.sort(scores[~same])
    rejected = np.searchsorted(false_scores, true_scores) / len(false_scores)
    return float(np.max(rejected + np.linspace(1, 0, len(true_scores), endpoint=False)) / 2)
