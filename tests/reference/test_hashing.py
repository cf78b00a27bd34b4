import numpy as np
import pytest
from scipy.fft import dct
from scipy.stats import multivariate_normal, norm

from facegraph.reference.hashing import HashedGallery, HashIndex, dct_hashes
from facegraph.reference.overlap import correlation_vectors, expected_overlap


def correlated_rows(correlation, count, width, seed=0):
    first, noise = correlation_vectors(np.random.default_rng(seed).normal(size=(2, count, width)))
    across = correlation_vectors(noise - first * np.sum(first * noise, axis=1, keepdims=True))
    return first, correlation * first + np.sqrt(1 - correlation**2) * across


@pytest.mark.parametrize("correlation", [-0.5, 0, 0.5, 0.8, 0.95, 0.99])
def test_the_curve_is_the_joint_tail_of_two_normals(correlation):
    tail = norm.ppf(200 / 2**16)
    chance = multivariate_normal(cov=[[1, correlation], [correlation, 1]]).cdf([tail, tail])
    assert expected_overlap(np.array(correlation)) == pytest.approx(2**16 * chance, abs=0.1)


def test_the_curve_rises_from_nothing_to_every_hash():
    overlaps = expected_overlap(np.linspace(-1.001, 1.001, 500))
    assert (overlaps[0], overlaps[-1]) == (0, 200)
    assert (np.diff(overlaps) >= 0).all()


@pytest.mark.parametrize("width", [59, 300])
@pytest.mark.parametrize("correlation", [0.5, 0.8, 0.95])
def test_measured_overlap_follows_the_curve(correlation, width):
    first, second = map(dct_hashes, correlated_rows(correlation, 30, width))
    measured = np.mean([len(np.intersect1d(a, b)) for a, b in zip(first, second, strict=True)])
    assert measured == pytest.approx(expected_overlap(np.array(correlation)), abs=4)


@pytest.mark.parametrize("width", [59, 300])
def test_hashes_are_the_lowest_coefficients_of_the_repeated_and_permuted_vector(width):
    vector = np.random.default_rng(1).normal(size=width)
    repeated = np.zeros(2**16)
    repeated[: 2**16 // width * width] = np.tile(vector - vector.mean(), 2**16 // width)
    spectrum = dct(repeated[np.random.RandomState(7).permutation(2**16)], norm="ortho")
    assert set(dct_hashes(3 * vector[None] + 5, seed=7)[0]) == set(np.argsort(spectrum)[:200])


def test_the_index_counts_the_size_of_each_intersection():
    items, queries = map(dct_hashes, correlated_rows(0.9, 12, 16))
    items[0, 0] = queries[0, 0] = 2**16 - 1
    expected = [[len(set(query) & set(item)) for item in items] for query in queries]
    np.testing.assert_array_equal(HashIndex.build(items, suppression=None).shared(queries), expected)


def test_suppression_drops_the_hashes_that_everyone_holds():
    hashes = np.arange(50 * 200, dtype=np.uint16).reshape(50, 200)
    hashes[:, :20] = np.arange(60_000, 60_020)
    np.testing.assert_array_equal(HashIndex.build(hashes).shared(hashes), 180 * np.eye(50))


def test_a_gallery_search_finds_the_exact_nearest_descriptor():
    descriptors, probes = correlated_rows(0.7, 300, 59)
    gallery = HashedGallery.build(descriptors)
    for row, probe in enumerate(probes[:20]):
        rows, correlations = gallery.search(probe, shortlist=10)
        assert (rows[0], len(rows)) == (row, 10)
        assert correlations[0] == pytest.approx(0.7, abs=1e-5)


@pytest.mark.parametrize("vectors", [np.ones(5), np.ones((1, 2**16 + 1)), np.full((1, 5), np.nan)])
def test_what_cannot_be_hashed_is_refused(vectors):
    with pytest.raises(ValueError, match="finite rows"):
        dct_hashes(vectors)


def test_the_index_takes_only_hashes():
    with pytest.raises(ValueError, match="uint16"):
        HashIndex.build(np.full((1, 200), 2**20))
