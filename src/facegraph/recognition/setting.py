"""Whether two photos may come from one camera and light.

Without a face network, strangers in one unfamiliar setting score higher than strangers in general: what
the setting does to every face looks like a shared feature. A pair cannot measure that, so it is allowed for.
"""

import numpy as np

from facegraph.base.arrays import Booleans, Floats

# In standard deviations of strangers' scores. A cautious choice, not a fitted one.
SETTING_MARGIN = 2.0
# One in ten pairs of unrelated casual photos has tints as near as this.
_NEAR_TINT = 7.0


def share_a_setting(tints_a: Floats, tints_b: Floats) -> Booleans:
    """Whether each two of `Face.tint` are near. Two grey photos always are."""
    return np.asarray(np.abs(tints_a - tints_b).max(axis=-1) <= _NEAR_TINT)
