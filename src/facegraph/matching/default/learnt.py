"""The default scorer: align, turn, match, then compare how the two faces differ from their poses' means."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from facegraph.base.arrays import Floats
from facegraph.detection.pose import POSE_YAWS
from facegraph.matching.default.cells import NODES, cell_grid, grid_patches, patches_at
from facegraph.matching.default.metric import SOURCE, TARGET, Metric, fit_metric
from facegraph.matching.default.poses import NO_TURN, MeanFace, fit_mean_face, fit_turn
from facegraph.matching.default.views import FaceInView, View, fit_view, matched_nodes
from facegraph.matching.pairs import Correspondence, Oriented, OrientedPair, pose_key
from facegraph.matching.sampling import ReferenceFaces

_CACHED_FACES = 512
_MEAN_FACES = 100
_TURN_PAIRS = 150
_METRIC_PAIRS = 600
_RISE_PAIRS = 12
_SELF_PAIRS = 4
_STRANGER_PAIRS = 80


@dataclass(frozen=True, eq=False)
class LearntScorer:
    """A mean face for each pose; a view and a metric for each `pose_key`."""

    mean_faces: dict[str, MeanFace]
    views: dict[str, View]
    metrics: dict[str, Metric]

    def score(self, source: Oriented, target: Oriented) -> float:
        poses = _pose_pair(self, source.pose, target.pose)
        first, second = _embed(poses, source, SOURCE), _embed(poses, target, TARGET)
        _, agreement = poses.compare(first, second)
        # Some faces score widely against everyone. The last term steadies a small cohort's estimate of that.
        variance = first.cohort_variance + second.cohort_variance + poses.typical_variance
        return float(agreement @ poses.metric.weights / np.sqrt(variance))

    def correspond(self, source: Oriented, target: Oriented) -> Correspondence:
        poses = _pose_pair(self, source.pose, target.pose)
        points, agreement = poses.compare(_embed(poses, source, SOURCE), _embed(poses, target, TARGET))
        source_points = poses.mean_faces[SOURCE].locate(source, poses.views[SOURCE].turn[tuple(NODES.T)])
        target_points = poses.mean_faces[TARGET].locate(target, points)
        return Correspondence(source_points, target_points, agreement, poses.metric.weights)


@dataclass(frozen=True, eq=False)
class _Embedded:
    shown: FaceInView
    vectors: Floats
    cohort_variance: float


@dataclass(frozen=True, eq=False)
class _PosePair:
    """The part of a scorer that serves one pair of poses: the source's first, then the target's."""

    mean_faces: tuple[MeanFace, MeanFace]
    views: tuple[View, View]
    metric: Metric

    def compare(self, source: _Embedded, target: _Embedded) -> tuple[Floats, Floats]:
        points = matched_nodes(source.shown, target.shown)
        vectors = self.metric.embed(patches_at(target.shown.histograms, points), TARGET)
        return points, np.einsum("nd,nd->n", source.vectors, vectors) - self.metric.chance

    def cohort_variance(self, vectors: Floats, side: int) -> float:
        """The mean square of a face's scores against the other side's cohort, with no flow: one product."""
        cohort = self._cohorts[1 - side]
        scores = cohort.reshape(len(cohort), -1) @ (vectors * self.metric.weights[:, None]).ravel()
        return float(np.mean(np.sort(scores)[:-1] ** 2))  # The best one may be the face's own person.

    @cached_property
    def typical_variance(self) -> float:
        return float(np.mean([self.cohort_variance(face, SOURCE) for face in self._cohorts[SOURCE]])) + 1e-9

    @cached_property
    def _cohorts(self) -> list[Floats]:
        return [self.metric.embed(grid_patches(view.cohort), side) for side, view in enumerate(self.views)]


@lru_cache(24)
def _pose_pair(scorer: LearntScorer, source_pose: str, target_pose: str) -> _PosePair:
    key = pose_key(source_pose, target_pose)
    views = scorer.views[key], scorer.views[pose_key(target_pose, target_pose)]
    return _PosePair(
        (scorer.mean_faces[source_pose], scorer.mean_faces[target_pose]), views, scorer.metrics[key]
    )


def _embed(poses: _PosePair, face: Oriented, side: int) -> _Embedded:
    return face.remember((poses, side), lambda: _embed_afresh(poses, face, side))


def _embed_afresh(poses: _PosePair, face: Oriented, side: int) -> _Embedded:
    view = poses.views[side]
    shown = view.show(poses.mean_faces[side].align(face, view.turn), poses.views[TARGET])
    vectors = poses.metric.embed(grid_patches(cell_grid(shown.histograms)), side)
    return _Embedded(shown, vectors, poses.cohort_variance(vectors, side))


def fit_learnt_scorer(reference: ReferenceFaces) -> LearntScorer:
    faces = {pose: reference.faces(pose, _MEAN_FACES) for pose in reference.poses}
    mean_faces = {pose: fit_mean_face([face.crop for face in faces[pose]]) for pose in faces}
    pairs = {poses: reference.true_pairs(*poses, _METRIC_PAIRS) for poses in reference.pose_pairs}

    views = {}
    for source, target in reference.pose_pairs:
        turn = NO_TURN
        if source != target:
            sources = [mean_faces[source].align(face) for face, _ in pairs[source, target][:_TURN_PAIRS]]
            targets = [mean_faces[target].align(face) for _, face in pairs[source, target][:_TURN_PAIRS]]
            turn = fit_turn(sources, targets, POSE_YAWS[source], POSE_YAWS[target])
        crops = [mean_faces[source].align(face, turn) for face in faces[source]]
        views[pose_key(source, target)] = fit_view(crops, turn)

    @lru_cache(_CACHED_FACES)
    def show(face: Oriented, pose: str) -> FaceInView:
        view = views[pose_key(face.pose, pose)]
        return view.show(mean_faces[face.pose].align(face, view.turn), views[pose_key(pose, pose)])

    def matched_patches(pair: OrientedPair) -> tuple[Floats, Floats]:
        source, target = (show(face, pair[TARGET].pose) for face in pair)
        points = matched_nodes(source, target)
        return grid_patches(cell_grid(source.histograms)), patches_at(target.histograms, points)

    metrics = {}
    for source, target in sorted(reference.pose_pairs, key=lambda poses: poses[TARGET]):
        # A few faces paired with themselves: without true pairs, the metric falls back to plain likeness.
        true_pairs = [(face, face) for face in faces[target][:_SELF_PAIRS]] + pairs[source, target]
        strangers = reference.stranger_pairs(source, target, _STRANGER_PAIRS)
        patches = (np.array([matched_patches(pair) for pair in kind]) for kind in (true_pairs, strangers))
        metrics[pose_key(source, target)] = fit_metric(*patches)
    return LearntScorer(mean_faces, views, metrics)


def extra_score_of_new_strangers(
    scorer: LearntScorer, reference: ReferenceFaces, source_pose: str, target_pose: str
) -> float:
    """How much higher two new strangers score than two reference strangers.

    A mean of n people holds 1/n of each, which pushes those people apart, while newcomers share its error.
    With 5 to 20 people, the gap measures about 1/n of a true pair's score.
    """
    faces = reference.faces(target_pose, _MEAN_FACES)
    pairs = [(face, face) for face in faces[:_RISE_PAIRS]]
    if source_pose != target_pose:
        pairs = reference.true_pairs(source_pose, target_pose, _RISE_PAIRS)
    return sum(scorer.score(*pair) for pair in pairs) / max(len(pairs), 1) / len(faces)
