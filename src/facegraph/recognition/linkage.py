"""Average-linkage clustering that scores only near neighbours, so its cost grows about as n log n."""

import heapq
from collections.abc import Callable, Iterator

import numpy as np

from facegraph.base.arrays import Floats, Integers

# Gives the scores of some rows against others.
Score = Callable[[list[int], list[int]], Floats]
# Gives the mean score that two groups of these sizes need, the smaller first.
Threshold = Callable[[int, int], float]

_NEIGHBOURS = 10
_MEMBERS_COMPARED = 16
# Up to here a full scan is faster than building a search graph.
_LARGEST_FULL_SCAN = 5_000
# Up to here NumPy has finished before FAISS is imported.
_LARGEST_WITHOUT_FAISS = 2_500
# Groups are scored against their neighbours about this many rows at a time: a call costs as much as 5,000 scores.
_ROWS_A_CALL = 24


def link_by_average(
    vectors: Floats, sources: Integers, *, score: Score, threshold: Threshold
) -> list[list[int]]:
    """Merge groups of rows, the most alike first, while their mean score reaches the threshold.

    Parameters
    ----------
    vectors : (n, k)
        Their inner products approximate `score`, and choose the pairs of groups worth scoring.
    sources : (n,)
        Rows of one source are kept apart.

    Returns
    -------
    The rows of each group in order, largest group first.
    """
    groups = [[row] for row in range(len(vectors))]
    # Near copies can fill all of a row's neighbours, so the search is repeated between the merged groups.
    while len(groups) > 1:
        centres = np.array([vectors[rows].mean(axis=0) for rows in groups], np.float32)
        merged = _merge(groups, _nearest(centres), sources, score, threshold)
        if len(merged) == len(groups):
            break
        groups = merged
    return sorted(groups, key=lambda rows: (-len(rows), rows[0]))


def _nearest(centres: Floats) -> Integers:
    """The (n, neighbours) numbers of the centres nearest to each, itself among them."""
    if len(centres) <= _LARGEST_WITHOUT_FAISS:
        kept = min(_NEIGHBOURS + 1, len(centres))
        return np.argpartition(centres @ centres.T, -kept)[:, -kept:]
    import faiss

    kind = "Flat" if len(centres) <= _LARGEST_FULL_SCAN else "HNSW32"
    index = faiss.index_factory(centres.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    index.add(centres)
    found: Integers = index.search(centres, _NEIGHBOURS + 1)[1]
    # FAISS gives -1 where it found too few.
    return np.where(found < 0, np.arange(len(centres))[:, None], found)


def _merge(
    groups: list[list[int]], nearest: Integers, sources: Integers, score: Score, threshold: Threshold
) -> list[list[int]]:
    members = dict(enumerate(groups))
    # A merged group gets a new number, so that a score of its parts is never taken for its own.
    successor = list(range(len(groups)))
    scored: set[tuple[int, int]] = set()
    queue: list[tuple[float, int, int]] = []

    def current(number: int) -> int:
        while successor[number] != number:
            successor[number] = successor[successor[number]]
            number = successor[number]
        return number

    def offer(first: int, second: int) -> None:
        first, second = sorted((current(first), current(second)))
        if first != second and (first, second) not in scored:
            scored.add((first, second))
            mean = float(score(_spread(members[first]), _spread(members[second])).mean())
            if mean >= threshold(*sorted((len(members[first]), len(members[second])))):
                heapq.heappush(queue, (-mean, first, second))

    for mean, first, second in _neighbour_means(groups, nearest, score):
        if first != second and (first, second) not in scored:
            scored.add((first, second))
            if mean >= threshold(*sorted((len(members[first]), len(members[second])))):
                heapq.heappush(queue, (-mean, first, second))
    while queue:
        _, first, second = heapq.heappop(queue)
        if first not in members or second not in members:
            offer(first, second)
        elif set(sources[members[first]].tolist()).isdisjoint(sources[members[second]].tolist()):
            successor[first] = successor[second] = merged = len(successor)
            successor.append(merged)
            members[merged] = sorted(members.pop(first) + members.pop(second))
    return list(members.values())


def _neighbour_means(
    groups: list[list[int]], nearest: Integers, score: Score
) -> Iterator[tuple[float, int, int]]:
    """The mean score of each group with each of its neighbours, and their two numbers in rising order."""
    samples = [_spread(rows) for rows in groups]
    sizes = np.array([len(sample) for sample in samples])
    calls = sizes.cumsum() // _ROWS_A_CALL
    for firsts in np.split(np.arange(len(groups)), np.flatnonzero(np.diff(calls)) + 1):
        seconds, places = np.unique(nearest[firsts], return_inverse=True)
        sums = score(*([row for number in side for row in samples[number]] for side in (firsts, seconds)))
        for axis, side in enumerate((firsts, seconds)):
            sums = np.add.reduceat(sums, sizes[side].cumsum() - sizes[side], axis)
        means = np.take_along_axis(sums / np.outer(sizes[firsts], sizes[seconds]), places, axis=1)
        lower, higher = (pick(firsts[:, None], nearest[firsts]).ravel() for pick in (np.minimum, np.maximum))
        yield from zip(means.ravel().tolist(), lower.tolist(), higher.tolist(), strict=True)


def _spread(rows: list[int]) -> list[int]:
    """A bounded sample from all along a group."""
    return rows[:: -(-len(rows) // _MEMBERS_COMPARED)]
