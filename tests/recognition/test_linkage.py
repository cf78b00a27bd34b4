import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering

from facegraph.base.arrays import unit_length
from facegraph.evaluation.metrics import pairwise_f_score
from facegraph.recognition.linkage import link_by_average


def cloud(people, photos, noise, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(people).repeat(photos))
    vectors = rng.normal(size=(people, 64))[labels] + noise * rng.normal(size=(len(labels), 64))
    return unit_length(vectors).astype(np.float32), labels


def link(vectors, threshold, sources=None, calls=None):
    def score(rows, columns):
        if calls is not None:
            calls.append(len(rows) * len(columns))
        return vectors[rows] @ vectors[columns].T

    sources = np.arange(len(vectors)) if sources is None else sources
    labels = np.full(len(vectors), -1)
    for number, rows in enumerate(
        link_by_average(vectors, sources, score=score, threshold=lambda *_: threshold)
    ):
        labels[rows] = number
    assert labels.min() == 0
    return labels


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_full_average_linkage(seed):
    vectors, _ = cloud(20, 6, noise=1.0, seed=seed)
    full = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=0.55)
    assert pairwise_f_score(link(vectors, 0.45), full.fit_predict(vectors))[0] == 1


def test_rows_of_one_source_stay_apart_even_when_identical():
    labels = link(np.ones((6, 4), np.float32) / 2, 0.5, sources=np.array([0, 0, 1, 1, 2, 2]))
    assert (labels[0::2] != labels[1::2]).all()


def test_bursts_of_copies_do_not_split_a_person():
    vectors, people = cloud(3, 3, noise=0.3)
    assert pairwise_f_score(link(vectors.repeat(30, axis=0), 0.6), people.repeat(30))[0] == 1


def test_ten_times_the_rows_cost_about_ten_times_the_scores():
    costs = []
    for people in (110, 1100):
        (vectors, truth), calls = cloud(people, 5, noise=0.4), []
        assert pairwise_f_score(link(vectors, 0.65, calls=calls), truth)[0] > 0.99
        costs.append(sum(calls))
    assert costs[1] < 13 * costs[0]
