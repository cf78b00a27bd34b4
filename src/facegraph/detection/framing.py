"""The framer: a small network that moves a rough box to the one framing, at any pose.

Detectors box a face each in its own way, and none of them levels it exactly. The framer also estimates
the turn of the head. `tools/train_framer.py` trains it.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from facegraph.detection.canvas import Canvas, Frame, to_grey
from facegraph.detection.shipped import shipped_network

SURE_FRAMING = 2.0  # log-odds

_WINDOW_SPAN = 1.6
_WINDOW_PIXELS = 64
_MOST_STEPS = 5
_SETTLED = 0.04  # of the frame's size
_HOPELESS = -4.0


class Framing(NamedTuple):
    """Where a network sees a face: `confidence` is the log-odds of a face, and `yaw` is in degrees."""

    frame: Frame
    yaw: float
    confidence: float


def settle(canvas: Canvas, frame: Frame) -> Framing:
    """Step until the frame stops moving. Confidence is low if it never does."""
    for _ in range(_MOST_STEPS):
        framing = step(canvas, frame)
        if framing.confidence < _HOPELESS:
            return framing._replace(frame=frame)
        moved = (
            abs(framing.frame.centre - frame.centre) + abs(framing.frame.side - frame.side) / 2
        ) / frame.size
        frame = framing.frame
        if moved < _SETTLED:
            return framing
    return framing._replace(confidence=framing.confidence - (moved / _SETTLED - 1))


def polish(canvas: Canvas, framing: Framing) -> Framing:
    """Average a look at the face with a look at its mirror image, which halves the framer's noise."""
    mirrored = step(canvas, framing.frame, mirrored=True)
    frame = Frame(*((mine + theirs) / 2 for mine, theirs in zip(framing.frame, mirrored.frame, strict=True)))
    return Framing(frame, (framing.yaw + mirrored.yaw) / 2, framing.confidence)


def step(canvas: Canvas, frame: Frame, *, mirrored: bool = False) -> Framing:
    """One look through `frame`: where the face seems to be from there."""
    sign = -1 if mirrored else 1
    window = to_grey(canvas.cut(frame, _WINDOW_SPAN, _WINDOW_PIXELS))[None, :, ::sign]
    right, down, log_scale, roll, yaw, confidence = shipped_network("framer")(
        window / np.float32(255)
    ).tolist()
    centre = frame.centre + frame.side * complex(sign * right, down)
    side = frame.side * cmath.exp(complex(min(max(log_scale, -1), 1), sign * roll))
    return Framing(Frame(centre, side), min(max(sign * math.degrees(yaw), -90), 90), confidence)
