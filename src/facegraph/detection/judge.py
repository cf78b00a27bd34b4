"""The judge: a small network that tells a human face from anything else. `tools/train_search.py` trains it.

The framer knows only a studio's faces, so it is exact but gullible. The judge has seen casual photos, and animals.
"""

import cmath
import math

import numpy as np

from facegraph.detection.canvas import Canvas, Frame
from facegraph.detection.framing import Framing
from facegraph.detection.shipped import shipped_network

WINDOW_SPAN, WINDOW_PIXELS = 1.25, 48


def look(canvas: Canvas, frame: Frame, *, mirrored: bool = False) -> Framing:
    """One look through `frame`: the log-odds of a face that is about upright in it, and where that face is."""
    sign = -1 if mirrored else 1
    window = canvas.cut(frame, WINDOW_SPAN, WINDOW_PIXELS)[:, ::sign].transpose(2, 0, 1)
    answers = shipped_network("judge")(window.astype(np.float32, order="C"))
    log_odds, right, down, log_scale, roll, yaw = answers.tolist()
    centre = frame.centre + frame.side * complex(sign * right, down)
    side = frame.side * cmath.exp(complex(min(max(log_scale, -0.5), 0.5), sign * roll))
    return Framing(Frame(centre, side), min(max(sign * math.degrees(yaw), -90), 90), log_odds)
