"""Compiled loops of the 2014 recipe. Callers check the arguments and import this module on first use."""

import numpy as np

from facegraph.base.arrays import Floats, Integers
from facegraph.base.kernels import kernel


@kernel
def count_codes(maps: Integers, bins: int, regions: Integers) -> Floats:
    counts = np.zeros((len(regions), len(maps), bins), np.float32)
    for layer in range(len(maps)):
        for region in range(len(regions)):
            top, left, bottom, right = regions[region]
            histogram = counts[region, layer]
            for row in range(top, bottom):
                for code in maps[layer, row, left:right]:
                    histogram[code] += 1
    return counts


@kernel
def least_chi_square(histograms: Floats, people: Integers, count: int) -> Floats:
    least = np.full((count, count), 1e30)
    for first in range(len(histograms)):
        for second in range(first):
            one, other = people[first], people[second]
            distance = np.float32(0)
            for column in range(histograms.shape[1]):
                a, b = histograms[first, column], histograms[second, column]
                distance += (a - b) * (a - b) / (abs(a) + abs(b) + np.float32(1e-20))
            least[one, other] = least[other, one] = min(least[one, other], float(distance))
    return least


@kernel
def count_shared_hashes(queries: Integers, starts: Integers, holders: Integers, size: int) -> Integers:
    shared = np.zeros((len(queries), size), np.uint8)
    for query in range(len(queries)):
        votes = shared[query]
        for value in queries[query]:
            for item in holders[starts[value] : starts[np.intp(value) + 1]]:
                votes[item] += 1
    return shared
