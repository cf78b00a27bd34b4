"""The scorer of the 2009 paper: a weighted sum of its texture and structural distances."""

from dataclasses import dataclass, replace

import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.detection.pose import FRONT
from facegraph.matching.maps import Prepared, prepare
from facegraph.matching.pairs import Correspondence, Oriented, pose_key
from facegraph.matching.presets import PRESETS, Level, Preset
from facegraph.matching.pyramid import match
from facegraph.matching.sampling import ReferenceFaces
from facegraph.matching.shape import ShapeModel, fit_shape_model, local_distortion
from facegraph.matching.texture import WINDOW, texture_codes, window_distances

# The template is the face inside the hair and ears, whose outlines would otherwise lead the match.
_TOP, _LEFT, _HEIGHT, _WIDTH = 20, 20, 70, 60
# The model that the paper starts from has blocks of 4 x 4.
_ONE_LEVEL = Level(block=4, reach=(40, 40), blur=15, smoothness=0.005, iterations=2)
_SHAPE_WEIGHT = 0.3
_TRUE_PAIRS = 60
_STRANGER_PAIRS = 20


@dataclass(frozen=True, eq=False)
class PrintedScorer:
    """For each `pose_key`, a shape model and the two distances' weights. `preset` has steps of one pixel."""

    preset: Preset
    shapes: dict[str, ShapeModel]
    weights: dict[str, Floats]

    def distances(self, source: Oriented, target: Oriented) -> Floats:
        """The texture distance, and the logarithm of the long-tailed structural one."""
        flow, texture = _compare(source, target, self.preset)
        structure = self.shapes[pose_key(source.pose, target.pose)].distance(local_distortion(flow))
        return np.array([texture.mean(), np.log1p(structure)])

    def score(self, source: Oriented, target: Oriented) -> float:
        return -float(self.distances(source, target) @ self.weights[pose_key(source.pose, target.pose)])

    def correspond(self, source: Oriented, target: Oriented) -> Correspondence:
        flow, texture = _compare(source, target, self.preset)
        points = np.indices(texture.shape).reshape(2, -1).T * WINDOW + WINDOW // 2
        in_crop, weights = points + np.array([_TOP, _LEFT], float), np.full(len(points), 1 / len(points))
        return Correspondence(in_crop, points + flow[tuple(points.T)], 1 - texture.ravel(), weights)


def printed_preset(*, one_level: bool = False, hard: bool = False) -> Preset:
    """The paper's settings, or those of its ablations: a single level, and the hard continuity of Eq. 2."""
    paper = PRESETS["him2009"]
    return replace(paper, levels=(_ONE_LEVEL,) if one_level else paper.levels, hard=hard)


def fit_printed_scorer(reference: ReferenceFaces, preset: Preset, *, structure: bool = True) -> PrintedScorer:
    """Without `structure`, the texture distance decides alone."""
    scorer = PrintedScorer(preset, {}, {})
    for poses in reference.pose_pairs:
        strangers = reference.stranger_pairs(*poses, _STRANGER_PAIRS)
        # Strangers' warps are the nearest guide when nobody has photos in both poses.
        pairs = reference.true_pairs(*poses, _TRUE_PAIRS) or strangers
        distortions = np.array([local_distortion(_compare(*pair, preset)[0]) for pair in pairs])
        scorer.shapes[pose_key(*poses)] = fit_shape_model(distortions)
        spreads = np.std([scorer.distances(*pair) for pair in strangers], axis=0)
        scorer.weights[pose_key(*poses)] = np.array([1, _SHAPE_WEIGHT * structure]) / (spreads + 1e-6)
    return scorer


def _compare(source: Oriented, target: Oriented, preset: Preset) -> tuple[Floats, Floats]:
    """The flow from the template into the target, and each window's texture distance."""
    (source_maps, source_codes), (target_maps, target_codes) = (
        _features(f, preset) for f in (source, target)
    )
    # A head turned to the right shows the half that was on the picture's left.
    width = _WIDTH // 2 if source.pose == FRONT and target.pose != FRONT else _WIDTH
    area = np.s_[_TOP : _TOP + _HEIGHT, _LEFT : _LEFT + width]
    template = replace(
        source_maps, shape=(_HEIGHT, width), maps=tuple(maps[area] for maps in source_maps.maps)
    )
    flow = match(template, target_maps, prior=np.full((_HEIGHT, width, 2), (_TOP, _LEFT), np.float32)).flow
    return flow, window_distances(source_codes[area], target_codes, flow)


def _features(face: Oriented, preset: Preset) -> tuple[Prepared, Bytes]:
    return face.remember(preset, lambda: (prepare(face.crop, preset), texture_codes(face.crop)))
