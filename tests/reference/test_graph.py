import networkx as nx
import numpy as np
import pytest
from scipy.stats import chi2
from sklearn.metrics.pairwise import additive_chi2_kernel

from facegraph.reference.graph import centralities, chi_square_similarity, edge_weights


def symmetric(values):
    upper = np.triu(values, 1)
    return upper + upper.T


def photos_of_people(seed=0):
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.ones(59), 60), rng.permutation(np.arange(60) % 20)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("tied", [False, True])
def test_centralities_agree_with_networkx(seed, tied):
    rng = np.random.default_rng(seed)
    size = 5 + 4 * seed
    edges = symmetric(
        rng.choice([1, 0.5, 0.25], (size, size)) if tied else rng.uniform(0.01, 1, (size, size))
    )
    graph = nx.from_numpy_array(edges)
    nx.set_edge_attributes(graph, {(a, b): 1 / edges[a, b] for a, b in graph.edges}, "length")
    found = centralities(edges)
    strengths = np.array([strength for _, strength in graph.degree(weight="weight")])
    np.testing.assert_allclose(found.weakness, 1 - strengths / (size - 1))
    np.testing.assert_allclose(
        found.betweenness, [*nx.betweenness_centrality(graph, weight="length").values()]
    )
    closeness = np.array([*nx.closeness_centrality(graph, distance="length").values()])
    np.testing.assert_allclose(found.closeness, closeness / (size - 1) ** 2)


def test_missing_edges_are_walked_around():
    chain_and_loner = symmetric(np.diag([1.0, 1.0, 0.0], 1))
    np.testing.assert_allclose(centralities(chain_and_loner).betweenness, [0, 1 / 3, 0, 0])


def test_an_edge_is_the_chi_square_tail_of_the_closest_two_photos():
    histograms, people = photos_of_people()
    counts = histograms * 80
    similarities = chi2.sf(-additive_chi2_kernel(counts), 59)
    expected = [[similarities[people == a][:, people == b].max() for a in range(20)] for b in range(20)]
    np.testing.assert_allclose(edge_weights(counts, people, rescale=False), symmetric(expected), atol=1e-3)


def test_as_printed_the_edges_saturate_and_rescaled_every_centrality_counts():
    histograms, people = photos_of_people()
    assert chi_square_similarity(np.array(2.0)) == pytest.approx(1)
    assert not centralities(edge_weights(histograms, people, rescale=False)).betweenness.any()
    balanced = centralities(edge_weights(histograms, people)).balanced()
    np.testing.assert_allclose(np.linalg.norm(balanced, axis=1), 1, rtol=1e-5)
    assert (balanced.std(axis=1) > 0.05 * balanced.mean(axis=1)).all()


def test_two_nodes_have_no_betweenness_to_balance():
    squares = centralities(np.full((2, 2), 0.5)).balanced() ** 2
    np.testing.assert_allclose(squares, [[0.5, 0.5], [0, 0], [0.5, 0.5]], rtol=1e-6)


@pytest.mark.parametrize(
    "edges", [np.ones((1, 1)), np.ones((2, 3)), -np.ones((3, 3)), np.tri(3), np.full((3, 3), np.nan)]
)
def test_a_matrix_that_is_no_graph_is_refused(edges):
    with pytest.raises(ValueError, match="edges must be"):
        centralities(edges)
