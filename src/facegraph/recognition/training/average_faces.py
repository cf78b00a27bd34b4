"""Average faces of twenty kinds of people, from which a model learns which kinds its reference people lack."""

from importlib.resources import files

import numpy as np

from facegraph.base.arrays import Floats, unit_length
from facegraph.detection.face import CROP_SIZE, PORTRAIT_SIZE, Box, Face
from facegraph.images import read_photo
from facegraph.recognition.experts import Experts
from facegraph.recognition.offsets import MissingKinds

# An average face is not quite where its kind's faces lie, so likeness to it understates theirs to each other.
_UNDERSTATED = 1.7


def likeness_to_averages(experts: Experts, vectors: Floats) -> Floats:
    """(n, kinds), for the joined vectors of faces that these experts were not fitted on."""
    return vectors @ _directions(experts, vectors.mean(axis=0))


def fit_missing_kinds(experts: Experts, reference: Floats, held_out: Floats) -> MissingKinds:
    """`reference` are the reference faces' vectors. What is usual comes from `held_out` likenesses instead,
    since a graph spreads new faces more widely than its own.
    """
    centre, usual = reference.mean(axis=0), held_out.mean(axis=0)
    spread = float((held_out - usual).std())
    typical_cosine = spread / float(np.linalg.norm(reference - centre, axis=1).mean())
    return MissingKinds(_directions(experts, centre) / spread, usual / spread, _UNDERSTATED * typical_cosine)


def _directions(experts: Experts, centre: Floats) -> Floats:
    strip = read_photo((files("facegraph") / "data" / "average_faces.jpg").read_bytes())
    portraits = np.hsplit(strip, strip.shape[1] // PORTRAIT_SIZE)
    averages = [Face(Box(0, 0, CROP_SIZE, CROP_SIZE), np.ascontiguousarray(each), 0.0) for each in portraits]
    return unit_length(experts.describe(averages)[1].vectors - centre).T
