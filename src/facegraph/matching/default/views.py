"""Faces as the default scorer sees them: aligned, turned to a common pose, and less that pose's mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.matching.default.cells import NODES, cell_grid, histogram_map
from facegraph.matching.default.poses import NO_TURN
from facegraph.matching.maps import Prepared, prepare
from facegraph.matching.presets import Level, Preset
from facegraph.matching.pyramid import match

# One level is enough for aligned faces, and finer ones let strangers fit each other too well.
NEAR = Preset((Level(10, (8, 12), blur=6, smoothness=0.008, iterations=2, step=2),), "orientations", 0.5)
_COHORT = 40
_NO_FLOW = np.zeros_like(NO_TURN)


@dataclass(frozen=True, eq=False)
class FaceInView:
    """A face in a view: the maps that are matched, and the histograms that are compared."""

    prepared: Prepared
    histograms: Floats


@dataclass(frozen=True, eq=False)
class View:
    """The reference faces of one pose, shown at that pose or turned to a later one. Arrays are float16.

    Attributes
    ----------
    turn : (100, 100, 2)
        The point of an aligned face that each pixel shows.
    cohort : (people, 17, 17, 8)
        One face's cells for each of a few reference people, less the mean.
    """

    turn: Floats
    mean_maps: tuple[Floats, ...]
    mean_histograms: Floats
    cohort: Floats

    def show(self, crop: Bytes, towards: "View") -> FaceInView:
        """The crop's maps take on the mean of `towards`, so that turning's flaws do not lead the match."""
        prepared = prepare(crop, NEAR)
        if towards is not self:
            means = zip(prepared.maps, self.mean_maps, towards.mean_maps, strict=True)
            prepared = replace(prepared, maps=tuple(own - mean + other for own, mean, other in means))
        return FaceInView(prepared, _personal(histogram_map(crop), self.mean_histograms))


def fit_view(crops: Sequence[Bytes], turn: Floats) -> View:
    """Learn from crops of different people, aligned and turned already."""
    levels = zip(*(prepare(crop, NEAR).maps for crop in crops), strict=True)
    histograms = [histogram_map(crop) for crop in crops]
    mean = np.mean(histograms, axis=0).astype(np.float16)
    cohort = np.array([cell_grid(_personal(own, mean)) for own in histograms[:_COHORT]], np.float16)
    mean_maps = tuple(np.mean(maps, axis=0).astype(np.float16) for maps in levels)
    return View(turn.astype(np.float16), mean_maps, mean, cohort)


def matched_nodes(source: FaceInView, target: FaceInView) -> Floats:
    """(nodes, 2) points of the target that match the source's nodes."""
    points: Floats = NODES + match(source.prepared, target.prepared, prior=_NO_FLOW).flow[tuple(NODES.T)]
    return points


def _personal(histograms: Floats, mean: Floats) -> Floats:
    """Take out the mean at the strength that this face shows it, so two dull photos do not look alike."""
    mean = mean.astype(np.float32)
    pattern = mean - mean @ np.full((8, 8), 1 / 8, np.float32)
    strength = np.vdot(histograms, pattern) / (np.vdot(pattern, pattern) + 1e-9)
    personal: Floats = histograms - mean - (strength - 1) * pattern
    return personal
