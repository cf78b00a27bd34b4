"""Which parts of two faces their score rests on, found by covering each part in turn."""

from dataclasses import replace

import cv2
import numpy as np

from facegraph.base.arrays import Floats
from facegraph.detection.face import CROP_MARGIN, PORTRAIT_SIZE
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model
from facegraph.recognition.templates import Templates

# The middles of the covers along either axis of the crop, in pixels.
CENTRES = np.linspace(12, 87, 6)
_CORE, _EDGE = 9, 15  # A cover is opaque out to the first radius, and fades out at the second.
_BLUR = 10


def reliance(model: Model, face: DescribedFace, other: DescribedFace) -> Floats:
    """(6, 6): how far the likeness of two faces falls when each part of `face` is blurred away.

    It is in the units of the score, with the experts weighed as they were for the decision.
    """
    blurred = cv2.GaussianBlur(face.portrait, (0, 0), _BLUR).astype(np.float32)
    rows, columns = np.ogrid[:PORTRAIT_SIZE, :PORTRAIT_SIZE]
    covered = []
    for row in CENTRES + CROP_MARGIN:
        for column in CENTRES + CROP_MARGIN:
            cover = np.interp(np.hypot(rows - row, columns - column), (_CORE, _EDGE), (1, 0))[..., None]
            portrait = np.rint(face.portrait + cover * (blurred - face.portrait)).astype(np.uint8)
            covered.append(replace(face, portrait=portrait))
    templates = Templates.join([face.template, model.describe(covered)])
    raw = list(model.scorer.expert_scores(templates, other.template).values())
    conditions = face.template.conditions.repeat(len(templates), axis=0)
    likeness = model.calibration.templates(raw, conditions, other.template.conditions)[:, 0]
    return np.asarray(likeness[0] - likeness[1:]).reshape(len(CENTRES), -1)
