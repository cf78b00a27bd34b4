"""From pixels to faces: a detector proposes places, and the framer checks and frames each one."""

from facegraph.detection.face import Box, Face
from facegraph.detection.proposal import Detector
from facegraph.detection.search import find_faces, reframe
from facegraph.detection.viola_jones import ViolaJones
from facegraph.detection.yunet import YuNet

__all__ = ["Box", "Detector", "Face", "ViolaJones", "YuNet", "find_faces", "reframe"]
