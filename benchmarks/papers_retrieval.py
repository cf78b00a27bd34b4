"""Section IV.D of the 2014 paper: retrieval among 40,000 descriptors by hashing, an exact scan and FAISS."""

import time

import faiss
import numpy as np

from facegraph.reference.hashing import HashedGallery
from facegraph.reference.overlap import correlation_vectors

SIZE, QUERIES, TOP = 40_000, 200, 10


def gallery_and_queries(study):
    """LFW's descriptors, made up to 40,000 with normal draws of the same mean and covariance."""
    trial, bases, _ = study.measure("lfw")
    rng = np.random.default_rng(0)
    real = rng.permutation(bases.descriptors()[trial.found])
    queries, real = real[:QUERIES], real[QUERIES:]
    drawn = rng.multivariate_normal(real.mean(axis=0), np.cov(real.T), SIZE - len(real), check_valid="ignore")
    return np.concatenate([real, correlation_vectors(drawn)]), queries


def exact_scan(gallery):
    def search(query):
        scores = gallery @ query
        best = np.argpartition(-scores, TOP)[:TOP]
        return best[np.argsort(-scores[best])]

    return search


def hashed(gallery, suppression):
    index = HashedGallery.build(gallery, suppression=suppression)
    return lambda query: index.search(query)[0][:TOP]


def with_faiss(gallery, description, parameters=""):
    index = faiss.index_factory(gallery.shape[1], description, faiss.METRIC_INNER_PRODUCT)
    index.train(gallery)
    index.add(gallery)
    faiss.ParameterSpace().set_index_parameters(index, parameters)
    return lambda query: index.search(query[None], TOP)[1][0]


def retrieval(study):
    faiss.omp_set_num_threads(1)
    gallery, queries = gallery_and_queries(study)
    nearest = np.argsort(-(queries @ gallery.T))[:, :TOP]
    builders = {
        "exact scan, NumPy": lambda: exact_scan(gallery),
        "FAISS, flat": lambda: with_faiss(gallery, "Flat"),
        "FAISS, 200 lists, 32 probed": lambda: with_faiss(gallery, "IVF200,Flat", "nprobe=32"),
        "DCT hashes": lambda: hashed(gallery, None),
        "DCT hashes, common ones suppressed": lambda: hashed(gallery, 1.5),
    }
    yield "Search", "Nearest found, %", "Nearest ten found, %", "ms a query", "Build, s"
    for name, build in builders.items():
        start = time.process_time()
        search = build()
        search(queries[0])
        built = time.process_time()
        found = np.array([search(query) for query in queries])
        milliseconds = 1000 * (time.process_time() - built) / QUERIES
        recall = np.mean([np.isin(truth, rows).mean() for truth, rows in zip(nearest, found, strict=True)])
        yield name, 100 * np.mean(found[:, 0] == nearest[:, 0]), 100 * recall, milliseconds, built - start
