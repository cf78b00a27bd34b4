"""How alike two corresponding patches are, learnt from the reference people's own pairs of photos."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraph.base.arrays import Floats, unit_length
from facegraph.matching.default.cells import NODES, PATCH_LENGTH, SIDE

SOURCE, TARGET = 0, 1
_DIMENSIONS = 24
_RIDGE = 0.3  # Of the mean eigenvalue.
_REGION = 3  # Nodes along the side of a square that shares one projection.
_POOLING = 12.0  # Pixels over which a region's covariances are gathered.
_WHOLE_FACE = 0.1  # Their share that comes from all nodes alike.

_REGION_OF_NODE = np.ravel_multi_index(
    tuple(np.indices((SIDE, SIDE)).reshape(2, -1) // _REGION), (SIDE // _REGION, SIDE // _REGION)
)


@dataclass(frozen=True, eq=False)
class Metric:
    """Canonical correlation analysis for each region of the face, and a weight for each node.

    Attributes
    ----------
    projections : (2, regions, 72, dimensions) float16
        For source patches, then for target patches.
    chance : (nodes,)
        The agreement of strangers at each node. It is above zero, since matching seeks agreement.
    weights : (nodes,)
        How far one person's two photos rise above that. They sum to 1.
    """

    projections: Floats
    chance: Floats
    weights: Floats

    def embed(self, patches: Floats, side: int) -> Floats:
        """(..., nodes, dimensions) unit vectors, whose products compare a `SOURCE` with a `TARGET`."""
        return unit_length((patches[..., None, :] @ self._node_projections[side])[..., 0, :])

    @cached_property
    def _node_projections(self) -> Floats:
        return self.projections.astype(np.float32)[:, _REGION_OF_NODE]


def fit_metric(true_pairs: Floats, stranger_pairs: Floats) -> Metric:
    """Learn from (pairs, 2, nodes, 72) centred patches that were matched."""
    sources, targets = true_pairs[:, SOURCE], true_pairs[:, TARGET]
    centres = np.array([NODES[region == _REGION_OF_NODE].mean(0) for region in np.unique(_REGION_OF_NODE)])
    pooling = np.exp(-((centres[:, None] - NODES) ** 2).sum(-1) / (2 * _POOLING**2))
    pooling = pooling / pooling.sum(1, keepdims=True) + _WHOLE_FACE / len(NODES)

    def covariance(first: Floats, second: Floats) -> Floats:
        return np.tensordot(pooling, first.transpose(1, 2, 0) @ second.transpose(1, 0, 2), axes=1) / len(
            first
        )

    source_axes, target_axes = (_whitening(covariance(patches, patches)) for patches in (sources, targets))
    left, _, right = np.linalg.svd(source_axes.mT @ covariance(sources, targets) @ target_axes)
    projections = np.stack([source_axes @ left, target_axes @ right.mT])[..., :_DIMENSIONS]
    projections = (projections / np.abs(projections).max()).astype(np.float16)
    embed = Metric(projections, np.zeros(len(NODES)), np.ones(len(NODES))).embed
    true, chance = (
        (embed(pairs[:, SOURCE], SOURCE) * embed(pairs[:, TARGET], TARGET)).sum(-1).mean(0)
        for pairs in (true_pairs, stranger_pairs)
    )
    weights = (true - chance).clip(1e-3)
    return Metric(projections, chance, weights / weights.sum())


def _whitening(covariances: Floats) -> Floats:
    variances, axes = np.linalg.eigh(covariances + 1e-9 * np.eye(PATCH_LENGTH))
    whitening: Floats = axes / np.sqrt(variances + _RIDGE * variances.mean(-1, keepdims=True))[:, None]
    return whitening
