"""A model's score as one inner product, which is all that an index can search by.

The score is a sum of the experts' Fisher-transformed cosines, with weights and an offset that depend on both
faces' conditions. This is its tangent where a search is decided: at the faces' best matches.
"""

import numpy as np

from facegraph.base.arrays import Floats, Integers
from facegraph.recognition.conditions import CONDITIONS
from facegraph.recognition.experts import conditions_in
from facegraph.recognition.model import Model

_PAIRS = 256


def tangent_point(model: Model, templates: Floats, sources: Integers) -> tuple[Floats, Floats]:
    """Each expert's median score between a face and its best match from another source; the mean conditions."""
    probes = slice(None, None, len(templates) // _PAIRS + 1)
    scores = model.score(templates[probes], templates)
    best = np.where(sources[probes, None] == sources, -np.inf, scores).argmax(axis=1)
    experts = model.expert_scores(templates[probes], templates[best])
    medians = np.array([np.median(scores.diagonal()) for scores in experts.values()])
    return medians, conditions_in(templates).mean(axis=0)


class LinearScore:
    """`queries(a) @ faces(b).T` ranks as `model.score(a, b)` does, among the faces that score high.

    Each vector is the experts' parts, scaled by how much they count, followed by the conditions.
    """

    def __init__(self, model: Model, tangent_at: Floats, usual_conditions: Floats) -> None:
        fusion = model.calibration.templates
        self._model = model
        self._slopes = (fusion.weights @ usual_conditions) * np.cosh(tangent_at[:, None]) ** 2
        self._scales = np.sqrt(np.maximum(self._slopes @ usual_conditions, 1e-6))
        self._levels = fusion.offsets + np.tensordot(tangent_at, fusion.weights, axes=1)

    def faces(self, templates: Floats) -> Floats:
        return self._join(templates, self._scales[None], conditions_in(templates))

    def likeness(self, templates: Floats) -> Floats:
        """`faces` without the conditions, to compare with each other."""
        return self.faces(templates)[:, : -len(CONDITIONS)]

    def queries(self, templates: Floats) -> Floats:
        conditions = conditions_in(templates)
        return self._join(templates, conditions @ self._slopes.T / self._scales, conditions @ self._levels)

    def _join(self, templates: Floats, weights: Floats, last: Floats) -> Floats:
        parts = self._model.experts.vectors(templates).values()
        weighted = [part * weight[:, None] for part, weight in zip(parts, weights.T, strict=True)]
        return np.hstack([*weighted, last], dtype=np.float32)
