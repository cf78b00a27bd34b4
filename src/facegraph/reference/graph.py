"""The reference face graph: its edges and its nodes' centralities (Kafai, An and Bhanu 2014, Eq. 1-12)."""

from dataclasses import dataclass

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers, unit_length

DEGREES_OF_FREEDOM = 59
_WEAKEST_EDGE = 1e-3  # keeps the graph complete, and 1 / w finite


@dataclass(frozen=True, eq=False)
class Centralities:
    """One value a node for each measure, normalised as the paper prints them (Eq. 10-12)."""

    weakness: Floats
    betweenness: Floats
    closeness: Floats

    def balanced(self) -> Floats:
        """The three measures as rows of a (3, N) array, each of length 1 unless it is all zero.

        As printed, closeness is about N squared times smaller than weakness and would count for nothing.
        """
        return unit_length(np.stack([self.weakness, self.betweenness, self.closeness])).astype(np.float32)


def chi_square_similarity(distances: Floats) -> Floats:
    """Eq. 2: the chance that a chi-square variable with 59 degrees of freedom exceeds each distance."""
    from scipy.special import gammaincc

    return np.asarray(gammaincc(DEGREES_OF_FREEDOM / 2, distances / 2))


def edge_weights(histograms: Floats, people: Integers, *, rescale: bool = True) -> Floats:
    """Eq. 1: for every two people, the similarity of their two most alike photos.

    Parameters
    ----------
    histograms : (n, d)
        One row a photo.
    people : (n,)
        Each photo's person, 0 to N - 1, none missing.
    rescale
        Scale the distances so that the median edge lands on the middle of Eq. 2's slope. Without that,
        every edge is 1 (histograms that sum to 1) or 0 (counts), and no node differs from another.

    Returns
    -------
    (N, N) float32, symmetric, 0.001 to 1, with a zero diagonal
    """
    from facegraph.reference.kernels import least_chi_square

    count = int(people.max()) + 1
    distances = least_chi_square(np.ascontiguousarray(histograms, np.float32), people.astype(np.intp), count)
    between_people = ~np.eye(count, dtype=bool)
    if rescale and count > 1:
        distances *= DEGREES_OF_FREEDOM / max(float(np.median(distances[between_people])), 1e-12)
    weights = np.maximum(chi_square_similarity(distances), _WEAKEST_EDGE)
    return np.where(between_people, weights, 0).astype(np.float32)


def centralities(edges: Floats) -> Centralities:
    """Weakness (Eq. 3, 4), betweenness (Eq. 6, 7) and closeness (Eq. 8, 9) of every node.

    `edges` is (N, N) and symmetric, with similarities from 0 (no edge) to 1; its diagonal is ignored.
    An edge's length is the inverse of its similarity (Eq. 5).
    """
    from scipy.sparse.csgraph import shortest_path

    if edges.ndim != 2 or len(edges) < 2 or edges.shape != edges.T.shape:
        raise ValueError(f"edges must be a square matrix of at least two nodes, not shape {edges.shape}")
    weights = np.array(edges, np.float64)
    np.fill_diagonal(weights, 0)
    if not (np.all((weights >= 0) & (weights <= 1)) and np.allclose(weights, weights.T, atol=1e-6)):
        raise ValueError("edges must be symmetric, with similarities from 0 to 1")
    others = len(weights) - 1
    lengths = np.divide(1, weights, out=np.full_like(weights, np.inf), where=weights > 0)
    distances = shortest_path(lengths)
    return Centralities(
        weakness=1 - weights.sum(axis=1) / others,
        betweenness=_paths_through(lengths, distances) / max(others * (others - 1) / 2, 1),
        closeness=1 / distances.sum(axis=1) / others,
    )


def _paths_through(lengths: Floats, distances: Floats) -> Floats:
    """Eq. 6, summed over all pairs of other nodes: the share of their shortest paths that cross each node."""
    count = len(lengths)
    path_counts = np.zeros_like(distances)
    for source in range(count):
        last_steps = _is_shortest(distances[source, :, None] + lengths, distances[source])
        arrivals = (np.arange(count) == source).astype(float)
        while arrivals.any():
            path_counts[source] += arrivals
            reached = np.flatnonzero(arrivals)
            arrivals = arrivals[reached] @ last_steps[reached]
    shares = np.zeros(count)
    for node in range(count):
        crossing = _is_shortest(distances[:, node, None] + distances[node], distances)
        crossing[node] = crossing[:, node] = False
        starts, ends = np.nonzero(crossing)
        shares[node] = np.sum(path_counts[starts, node] * path_counts[node, ends] / path_counts[starts, ends])
    return shares / 2


def _is_shortest(route: Floats, shortest: Floats) -> Booleans:
    return np.isfinite(route) & (route <= shortest * (1 + 1e-12))
