"""From pixels to faces: a detector proposes places, the judge checks each one, and the framer frames it."""

from facegraph.detection.face import Box, Face
from facegraph.detection.proposal import Detector
from facegraph.detection.scout import Scout
from facegraph.detection.search import find_faces, reframe
from facegraph.detection.viola_jones import ViolaJones
from facegraph.detection.yunet import YuNet

# Changed whenever crops, landmarks or confidences change enough to matter to a trained model.
FRAMING_VERSION = "2"

__all__ = [
    "FRAMING_VERSION",
    "Box",
    "Detector",
    "Face",
    "Scout",
    "ViolaJones",
    "YuNet",
    "find_faces",
    "reframe",
]
