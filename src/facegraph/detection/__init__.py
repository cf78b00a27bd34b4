"""From pixels to faces: a detector proposes places, and the framer checks and frames each one."""

from facegraph.detection.face import Box, Face
from facegraph.detection.proposal import Detector
from facegraph.detection.search import find_faces, reframe
from facegraph.detection.viola_jones import ViolaJones
from facegraph.detection.yunet import YuNet

# Changed whenever crops, landmarks or confidences change enough to matter to a trained model.
FRAMING_VERSION = "2"

__all__ = ["FRAMING_VERSION", "Box", "Detector", "Face", "ViolaJones", "YuNet", "find_faces", "reframe"]
