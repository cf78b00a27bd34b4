"""The default recipe: a face described by how like each reference person each of its rows is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraph.arrays import Bytes, Floats, Integers, unit_length
from facegraph.features.patches import gradient_planes, patches

ROWS = 11
_CELLS = (4, 7)
_PATCH_DIMENSION = 46
_PROTOTYPES = 24
_DIMENSION = 256


@dataclass(frozen=True, eq=False)
class PatchGraph:
    """Reference people as prototype patches for each row, and a projection that whitens within a person."""

    patch_mean: Floats
    patch_axes: Floats
    prototypes: Floats
    mean: Floats
    projection: Floats
    edges: Floats

    def describe(self, crops: Bytes) -> Floats:
        rows = np.array([self._row_similarities(crop).ravel() for crop in crops])
        return unit_length((rows - self.mean) @ self._projection)

    def node_similarities(self, crops: Bytes) -> Floats:
        return np.array([self._row_similarities(crop).mean(axis=(0, 2)) for crop in crops])

    def _row_similarities(self, crop: Bytes) -> Floats:
        return _similarities(_embed(_patches(crop), self.patch_mean, self.patch_axes), self._prototypes)

    @cached_property
    def _prototypes(self) -> Floats:
        return self.prototypes.astype(np.float32)

    @cached_property
    def _projection(self) -> Floats:
        return self.projection.astype(np.float32)


def _patches(crop: Bytes) -> Floats:
    planes = [gradient_planes(side) for side in (crop, crop[:, ::-1])]
    return np.concatenate([np.stack([patches(p, cell=c, count=ROWS) for c in _CELLS], 1) for p in planes], 2)


def _embed(raw: Floats, mean: Floats, axes: Floats) -> Floats:
    return unit_length((raw - mean) @ axes)


def _similarities(embedded: Floats, prototypes: Floats) -> Floats:
    products = embedded @ prototypes
    best = products.reshape(*products.shape[:3], _PROTOTYPES, -1).max(axis=3)
    best = unit_length(best - best.mean(axis=3, keepdims=True))
    return np.asarray(best.sum(axis=2).transpose(0, 2, 1))


def fit_patch_graph(crops: Bytes, people: Integers, *, seed: int) -> PatchGraph:
    random = np.random.default_rng(seed)
    raw = np.stack([_patches(crop) for crop in crops])
    sample = raw[:: len(raw) // 100 + 1].reshape(-1, raw.shape[-1])
    variances, axes = np.linalg.eigh(np.cov(sample.T))
    mean = sample.mean(0)
    axes = (axes[:, -_PATCH_DIMENSION:] / variances[-_PATCH_DIMENSION:] ** 0.25).astype(np.float32)
    embedded = _embed(raw, mean, axes)
    count = people.max() + 1
    nodes = []
    for person in range(count):
        own = np.concatenate(list(embedded[people == person]), axis=2)
        centres = own[:, :, random.choice(own.shape[2], _PROTOTYPES, replace=own.shape[2] < _PROTOTYPES)]
        for _ in range(4):
            scores = centres @ own.swapaxes(2, 3)
            centres = unit_length((scores == scores.max(axis=2, keepdims=True)).astype(np.float32) @ own)
        nodes.append(centres.swapaxes(2, 3))
    prototypes = np.stack(nodes, axis=-1).reshape(ROWS, len(_CELLS), _PATCH_DIMENSION, -1)
    rows = np.stack([_similarities(each, prototypes) for each in embedded])
    rows[np.arange(len(rows)), :, people] = 0
    likeness = np.stack([rows[people == person].mean(axis=(0, 1, 3)) for person in range(count)])
    edges = 1 / (1 + np.exp(-(likeness + likeness.T) / (2 * likeness.std()))) * (1 - np.eye(count))
    flat = rows.reshape(len(rows), -1)
    centre = flat.mean(0)
    basis = np.linalg.svd(flat - centre, full_matrices=False)[2][: min(_DIMENSION, len(flat) // 2)].T
    reduced = (flat - centre) @ basis
    residuals = reduced - np.stack([reduced[people == person].mean(0) for person in range(count)])[people]
    variances, turn = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    projection = basis @ turn / np.sqrt(variances + 0.3 * variances.mean())
    return PatchGraph(
        mean,
        axes,
        prototypes.astype(np.float16),
        centre,
        projection.astype(np.float16),
        edges.astype(np.float32),
    )
