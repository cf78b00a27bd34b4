"""Matching two images in one call, whole or by the half that a turned head still shows (Section 3)."""

from typing import Literal, get_args

import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.matching.maps import prepare
from facegraph.matching.presets import Preset, find_preset
from facegraph.matching.pyramid import Registration, match, stretch

Part = Literal["whole", "left", "right"]


def register(
    source: Bytes | Floats, target: Bytes | Floats, *, preset: Preset | str = "default", part: Part = "whole"
) -> Registration:
    """Find where each pixel of `source` lies in `target`.

    Parameters
    ----------
    source, target : (height, width) grey or (height, width, 3) RGB
        Any sizes up to a megapixel, on any scale of intensity. The search starts from the source stretched
        over the target, and reaches 26 pixels from there with `default` and 75 with `him2009`.
    preset
        `default`, `him2009` or your own settings.
    part
        Match only the picture's left or right half of the source. The flow is then that half's size.

    Examples
    --------
    >>> import numpy as np
    >>> image = np.random.default_rng(0).random((60, 60))
    >>> register(image, np.roll(image, 4, axis=1)).flow[30, 30].round().tolist()
    [0.0, 4.0]
    """
    if part not in get_args(Part):
        raise ValueError(f"unknown part {part!r}: choose from {', '.join(get_args(Part))}")
    settings = find_preset(preset)
    if part == "right":
        mirrored = register(np.fliplr(source), np.fliplr(target), preset=settings, part="left")
        flow = mirrored.flow[:, ::-1].copy()
        flow[..., 1] = np.shape(target)[1] - np.shape(source)[1] - flow[..., 1]
        return Registration(flow, mirrored.energy, mirrored.bound)
    first, second = prepare(source, settings), prepare(target, settings)
    prior = stretch(first.shape, second.shape)
    return match(first, second, prior=prior if part == "whole" else prior[:, : (first.shape[1] + 1) // 2])


def visible_part(frontal: Bytes | Floats, other: Bytes | Floats, *, preset: Preset | str = "default") -> Part:
    """The part of a frontal face that matches another face with the least energy for each block."""
    parts: tuple[Part, ...] = get_args(Part)
    return min(parts, key=lambda part: register(frontal, other, preset=preset, part=part).energy)
