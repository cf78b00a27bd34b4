"""A model's score as one inner product, which is all that an index can search by.

The score is a sum of the experts' Fisher-transformed cosines, with weights and an offset that depend on both
faces' conditions, less each face's own offset. This is its tangent where a search is decided:
at the faces' best matches.
"""

import numpy as np

from facegraph.base.arrays import Floats, Integers
from facegraph.recognition.conditions import CONDITIONS
from facegraph.recognition.model import Model
from facegraph.recognition.templates import Templates

_PAIRS = 256
# Gives the offsets about the spread of the other coordinates.
_OFFSET_SCALE = 0.5


def tangent_point(model: Model, templates: Templates, sources: Integers) -> tuple[Floats, Floats]:
    """Each expert's median score between a face and its best match from another source; the mean conditions."""
    probes = slice(None, None, len(templates) // _PAIRS + 1)
    scores = model.score(templates[probes], templates)
    best = np.where(sources[probes, None] == sources, -np.inf, scores).argmax(axis=1)
    experts = model.scorer.expert_scores(templates[probes], templates[best])
    medians = np.array([np.median(scores.diagonal()) for scores in experts.values()])
    return medians, templates.conditions.mean(axis=0)


class LinearScore:
    """`queries(a) @ faces(b).T` ranks as `model.score(a, b)` does, among the faces that score high.

    Each vector is the experts' parts, scaled by how much they count, then the face's offset and conditions.
    """

    def __init__(self, model: Model, tangent_at: Floats, usual_conditions: Floats) -> None:
        fusion = model.calibration.templates
        self._slopes = (fusion.weights @ usual_conditions) * np.cosh(tangent_at[:, None]) ** 2
        self._scales = np.sqrt(np.maximum(self._slopes @ usual_conditions, 1e-6))
        self._levels = fusion.offsets + np.tensordot(tangent_at, fusion.weights, axes=1)

    def faces(self, templates: Templates) -> Floats:
        offsets = templates.offsets * _OFFSET_SCALE
        return _join(templates, self._scales[None], offsets, templates.conditions)

    def likeness(self, templates: Templates) -> Floats:
        """`faces` without the offset and the conditions, to compare with each other."""
        return self.faces(templates)[:, : -1 - len(CONDITIONS)]

    def queries(self, templates: Templates) -> Floats:
        conditions = templates.conditions
        weights, offsets = (
            conditions @ self._slopes.T / self._scales,
            np.full(len(templates), -1 / _OFFSET_SCALE),
        )
        return _join(templates, weights, offsets, conditions @ self._levels)


def _join(templates: Templates, weights: Floats, *last: Floats) -> Floats:
    parts = zip(templates.vectors.values(), weights.T, strict=True)
    return np.column_stack([*(part * weight[:, None] for part, weight in parts), *last]).astype(np.float32)
