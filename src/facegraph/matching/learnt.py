"""The default scorer: align, turn, match, then compare how the two faces differ from their poses' means."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from facegraph.arrays import Floats
from facegraph.matching.cells import NODES, cell_grid, grid_patches, histogram_map, patches_at
from facegraph.matching.maps import Prepared, prepare
from facegraph.matching.metric import Metric
from facegraph.matching.pairs import Correspondence, Oriented
from facegraph.matching.poses import MeanFace
from facegraph.matching.presets import Level, Preset
from facegraph.matching.pyramid import match

# Aligned faces need no wide search, and a finer one lets strangers fit each other too well.
NEAR = Preset((Level(10, (4, 6), blur=6, smoothness=0.005, iterations=2, step=2),), "orientations", 0.5)
_CACHED_FACES = 512  # About 70 MB.
_NO_FLOW = np.zeros((100, 100, 2), np.float32)
W = [1, 1, 1]


@dataclass(frozen=True, eq=False)
class View:
    """The reference faces of one pose, shown at that pose or turned to a later one. Arrays are float16.

    Attributes
    ----------
    mean_face
        What the faces are first aligned to.
    turn : (100, 100, 2)
        The point of an aligned face that each pixel shows.
    mean_maps, mean_histograms
        Means of what is matched and of what is compared.
    cohort : (people, 17, 17, 8)
        One face's cells for each of a few reference people, less the mean.
    """

    mean_face: MeanFace
    turn: Floats
    mean_maps: tuple[Floats, ...]
    mean_histograms: Floats
    cohort: Floats


@dataclass(frozen=True, eq=False)
class Shown:
    """A face in a view: its maps, and its histograms less the view's mean."""

    prepared: Prepared
    histograms: Floats


@dataclass(frozen=True, eq=False)
class _Embedded:
    shown: Shown
    vectors: Floats
    cohort_variance: float


@dataclass(frozen=True, eq=False)
class LearntScorer:
    """Compares faces of one pair of poses."""

    source: View
    target: View
    metric: Metric

    def score(self, source: Oriented, target: Oriented) -> float:
        first, second = _embed(self, source, 0), _embed(self, target, 1)
        _, agreement = self._compare(first, second)
        # A typical face scores widely against everyone. The third term steadies a small cohort.
        variance = (
            W[0] * first.cohort_variance + W[1] * second.cohort_variance + W[2] * self._typical_variance
        )
        return float(agreement @ self.metric.weights / np.sqrt(variance))

    def correspond(self, source: Oriented, target: Oriented) -> Correspondence:
        points, agreement = self._compare(_embed(self, source, 0), _embed(self, target, 1))
        source_points = self.source.mean_face.locate(source, self.source.turn[tuple(NODES.T)])
        target_points = self.target.mean_face.locate(target, points)
        return Correspondence(source_points, target_points, agreement, self.metric.weights)

    def _compare(self, source: _Embedded, target: _Embedded) -> tuple[Floats, Floats]:
        points = matched_nodes(source.shown, target.shown)
        vectors = self.metric.embed(patches_at(target.shown.histograms, points), 1)
        return points, np.einsum("nd,nd->n", source.vectors, vectors)

    @cached_property
    def _cohorts(self) -> tuple[Floats, ...]:
        """For each side, a row for each person that gives a score by one product with the other side."""
        weights = self.metric.weights[:, None]
        return tuple(
            (self.metric.embed(grid_patches(view.cohort), side) * weights).reshape(len(view.cohort), -1)
            for side, view in enumerate((self.source, self.target))
        )

    @cached_property
    def _typical_variance(self) -> float:
        vectors = self.metric.embed(grid_patches(self.source.cohort), 0)
        return float(np.mean([self.cohort_variance(face, 0) for face in vectors])) + 1e-9

    def cohort_variance(self, vectors: Floats, side: int) -> float:
        # The best match is left out, since the face's own person may be in the cohort.
        return float(np.mean(np.sort(self._cohorts[1 - side] @ vectors.ravel())[:-1] ** 2))


def show(face: Oriented, view: View, towards: View) -> Shown:
    """Put a face in a view. Its maps take on the mean of `towards`, so only personal features differ."""
    crop = view.mean_face.align(face, view.turn)
    prepared = prepare(crop, NEAR)
    if towards is not view:
        means = zip(prepared.maps, view.mean_maps, towards.mean_maps, strict=True)
        prepared = replace(prepared, maps=tuple(own - mean + other for own, mean, other in means))
    return Shown(prepared, histogram_map(crop) - view.mean_histograms)


def matched_nodes(source: Shown, target: Shown) -> Floats:
    """(nodes, 2) points of the target that match the source's nodes."""
    points: Floats = NODES + match(source.prepared, target.prepared, prior=_NO_FLOW).flow[tuple(NODES.T)]
    return points


@lru_cache(_CACHED_FACES)
def _embed(scorer: LearntScorer, face: Oriented, side: int) -> _Embedded:
    shown = show(face, scorer.target if side else scorer.source, scorer.target)
    vectors = scorer.metric.embed(grid_patches(cell_grid(shown.histograms)), side)
    return _Embedded(shown, vectors, scorer.cohort_variance(vectors, side))
