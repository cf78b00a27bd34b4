"""Bounded samples of a reference set, so that fitting does not grow with the square of its size."""

import numpy as np

from facegraph.base.arrays import Integers


def sample_by_person(people: Integers, random: np.random.Generator, *, each: int, total: int) -> Integers:
    """Positions of at most `total` photos: up to `each` of one person after another, in random order."""
    shuffled = random.permutation(len(people))
    turns = random.permutation(people.max() + 1)[people[shuffled]]
    order = np.argsort(turns, kind="stable")
    within_person = np.arange(len(order)) - np.searchsorted(turns[order], turns[order])
    return shuffled[order][within_person < each][:total]
