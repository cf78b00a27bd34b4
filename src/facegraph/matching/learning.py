"""Fitting the default scorer to a reference set."""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from facegraph.arrays import Floats
from facegraph.matching.cells import cell_grid, grid_patches, histogram_map, patches_at
from facegraph.matching.learnt import NEAR, LearntScorer, View, matched_nodes, show
from facegraph.matching.maps import prepare
from facegraph.matching.metric import fit_metric
from facegraph.matching.pairs import POSE_YAWS, Oriented, Pair, ReferenceFaces
from facegraph.matching.poses import NO_TURN, MeanFace, fit_mean_face, fit_turn

_MEAN_FACES = 120
_COHORT = 40
_TURN_PAIRS = 200
_METRIC_PAIRS = 800
_SELF_PAIRS = 4


def fit_learnt_scorers(reference: ReferenceFaces) -> dict[tuple[int, int], LearntScorer]:
    """One scorer for each pair of the reference set's poses, the more frontal one first."""
    faces = {pose: reference.faces(pose, _MEAN_FACES) for pose in reference.poses}
    mean_faces = {pose: fit_mean_face([face.crop for face in faces[pose]]) for pose in faces}
    views = {}
    for source, target in combinations_with_replacement(reference.poses, 2):
        turn = NO_TURN
        if source != target:
            pairs = reference.pairs(source, target, _TURN_PAIRS, same_person=True)
            sources, targets = (
                [mean_faces[pair[side].pose].align(pair[side]) for pair in pairs] for side in (0, 1)
            )
            turn = fit_turn(sources, targets, POSE_YAWS[source], POSE_YAWS[target])
        cohort = reference.faces(source, _COHORT, one_each=True)
        views[source, target] = _fit_view(mean_faces[source], turn, faces[source], cohort)
    return {
        (source, target): _fit_scorer(
            view, views[target, target], reference.pairs(source, target, _METRIC_PAIRS, same_person=True)
        )
        for (source, target), view in views.items()
    }


def _fit_view(mean_face: MeanFace, turn: Floats, faces: list[Oriented], cohort: list[Oriented]) -> View:
    crops = [mean_face.align(face, turn) for face in faces]
    levels = zip(*(prepare(crop, NEAR).maps for crop in crops), strict=True)
    mean_histograms = np.mean([histogram_map(crop) for crop in crops], axis=0)
    cells = [cell_grid(histogram_map(mean_face.align(face, turn)) - mean_histograms) for face in cohort]
    return View(
        mean_face,
        turn.astype(np.float16),
        tuple(np.mean(maps, axis=0).astype(np.float16) for maps in levels),
        mean_histograms.astype(np.float16),
        np.array(cells, np.float16),
    )


def _fit_scorer(source: View, target: View, pairs: list[Pair]) -> LearntScorer:
    shown = cache(lambda face, view: show(face, view, target))
    # A few faces paired with themselves: without true pairs, the metric falls back to plain likeness.
    sources = list(grid_patches(target.cohort[:_SELF_PAIRS]))
    targets = sources.copy()
    for source_face, target_face in pairs:
        first, second = shown(source_face, source), shown(target_face, target)
        sources.append(grid_patches(cell_grid(first.histograms)))
        targets.append(patches_at(second.histograms, matched_nodes(first, second)))
    return LearntScorer(source, target, fit_metric(np.array(sources), np.array(targets)))
