import numpy as np
import pytest

from facegraph.reference.overlap import correlation_vectors, expected_overlap
from facegraph.reference.region_search import ExactSearch, HashedSearch
from facegraph.reference.regions import bands


def vectors_of(photos, seed):
    return correlation_vectors(np.random.default_rng(seed).normal(size=(photos, 696, 24)))


@pytest.mark.parametrize("reach", ["face", "row"])
def test_exact_search_equals_a_maximum_over_all_pairs_of_regions(reach):
    reference, probes = vectors_of(6, seed=0), vectors_of(2, seed=1)
    search = ExactSearch(ExactSearch.encode(reference).swapaxes(0, 1), np.array([0, 1, 4]), reach)
    allowed = np.zeros((696, 696), bool)
    for band in bands(reach):
        allowed[band, band] = True
    for probe, found in zip(probes, search.best_overlaps(probes), strict=True):
        overlaps = expected_overlap(probe @ reference.swapaxes(1, 2)) * allowed
        expected = [person.max(axis=(0, 2)) for person in (overlaps[:1], overlaps[1:4], overlaps[4:])]
        np.testing.assert_allclose(found.T, expected, atol=1.5)  # the stored vectors are rounded to bytes


def test_hashed_search_estimates_the_exact_one():
    reference = vectors_of(3, seed=0)
    probe = correlation_vectors(reference[2:] + vectors_of(1, seed=1) * np.linspace(0, 1, 696)[:, None])
    exact, hashed = (
        search(search.encode(reference).swapaxes(0, 1), np.array([0, 1]), "row").best_overlaps(probe)[0]
        for search in (ExactSearch, HashedSearch)
    )
    assert (
        np.corrcoef(exact.ravel(), hashed.ravel())[0, 1] > 0.95
    )  # hashes are noisy, and some are suppressed
    assert (hashed[:, 1] > hashed[:, 0]).mean() > 0.97
