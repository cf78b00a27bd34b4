"""Weights for the face's regions, found by a genetic algorithm (2014 paper, Section III.B.1)."""

import logging
from typing import Any

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers
from facegraph.reference.overlap import correlation_vectors

_POPULATION = 32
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
    import pygad

    first, second = np.triu_indices(len(people), 1)
    same = people[first] == people[second]
    if same.all() or not same.any():
        raise ValueError("learning region weights needs pairs of one person and pairs of two")
    by_region = np.ascontiguousarray(overlaps.swapaxes(0, 1), np.float32)
    by_region -= by_region.mean(axis=1, keepdims=True)
    rng = np.random.default_rng(seed)

    def accuracies(_search: Any, population: Floats, _positions: Any) -> list[float]:
        descriptors = correlation_vectors(np.tensordot(population.astype(np.float32), by_region, 1))
        return [_balanced_accuracy((basis @ basis.T)[first, second], same) for basis in descriptors]

    def mutate(offspring: Floats, _search: Any) -> Floats:
        steps = rng.normal(0, _MUTATION_SIZE, offspring.shape) * (
            rng.random(offspring.shape) < _MUTATION_RATE
        )
        return np.asarray(np.clip(offspring + steps, 0, 1))

    population = rng.random((_POPULATION, len(by_region)))
    population[0] = 0.5
    search = pygad.GA(
        num_generations=generations,
        num_parents_mating=_POPULATION // 4,
        fitness_func=accuracies,
        fitness_batch_size=_POPULATION,
        initial_population=population,
        crossover_type="two_points",
        mutation_type=mutate,
        random_seed=seed,
        suppress_warnings=True,
        logger=logging.getLogger(__name__),
    )
    search.run()
    return np.asarray(search.best_solution(search.last_generation_fitness)[0], np.float32)


def _balanced_accuracy(scores: Floats, same: Booleans) -> float:
    """The mean of the true-match and true-rejection rates, at the best threshold."""
    true_scores, false_scores = np.sort(scores[same]), np.sort(scores[~same])
    rejected = np.searchsorted(false_scores, true_scores) / len(false_scores)
    return float(np.max(rejected + np.linspace(1, 0, len(true_scores), endpoint=False)) / 2)
