"""Whether two photos may come from one camera and light.

Without a face network, strangers in one unfamiliar setting score higher than strangers in general: what
the setting does to every face looks like a shared feature. A pair cannot measure that, so it is allowed for.
"""

import cv2
import numpy as np

from facegraph.arrays import Booleans, Floats
from facegraph.detection.face import Face

# In standard deviations of strangers' scores. A cautious choice, not a fitted one.
SETTING_MARGIN = 2.0
# One in ten pairs of unrelated casual photos has tints as near as this.
_NEAR_TINT = 7.0


def tint(face: Face) -> Floats:
    """The chroma of the skin and of the surroundings. It follows camera and lamp, but not brightness."""
    chroma = cv2.cvtColor(face.portrait[::4, ::4], cv2.COLOR_RGB2YCrCb)[..., 1:]
    skin, surroundings = chroma[15:28, 14:26], chroma[:28, [0, 1, 2, -3, -2, -1]]
    return np.concatenate([np.median(part, axis=(0, 1)) for part in (skin, surroundings)])


def share_a_setting(tints_a: Floats, tints_b: Floats) -> Booleans:
    """Whether each two tints are near. Two grey photos always are."""
    return np.asarray(np.abs(tints_a - tints_b).max(axis=-1) <= _NEAR_TINT)
