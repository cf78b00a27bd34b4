"""Settings of the matcher: the 2009 paper's, and a fast default."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Level:
    """One level of the hierarchy (a column of the paper's Table 1). Lengths are in pixels of the image.

    Attributes
    ----------
    block
        Side of the squares that move as one.
    reach
        Largest (row, column) shift from the estimate of the level above.
    blur
        Order of the binomial filter; 0 for none.
    smoothness
        c of Eq. 3, or c_r of Eq. 2, for neighbours one label apart. Higher gives a stiffer warp.
    iterations
        Forward and backward passes of TRW-S.
    step
        Distance between labels, and between the samples of a block. The paper's is always 1.
    """

    block: int
    reach: tuple[int, int]
    blur: int
    smoothness: float
    iterations: int
    step: int = 1


@dataclass(frozen=True)
class Preset:
    """Everything that defines a match. Vary one with `dataclasses.replace`.

    Attributes
    ----------
    levels
        Coarsest first.
    features
        `edges` are the paper's two edge maps; `orientations` are histograms of the gradient's direction.
    truncation
        Most that a block can cost, as a mean squared difference for each sample.
    support
        w of Eq. 5 for each of a block's eight neighbours; its own is 1.
    hard
        Use Eq. 2, which forbids neighbours to differ by more than one label, in place of Eq. 3.
    """

    levels: tuple[Level, ...]
    features: Literal["edges", "orientations"]
    truncation: float
    support: float = 0.0
    hard: bool = False


PRESETS = {
    "him2009": Preset(
        levels=(
            Level(block=8, reach=(40, 40), blur=20, smoothness=0.0015, iterations=2),
            Level(block=4, reach=(20, 20), blur=15, smoothness=0.005, iterations=1),
            Level(block=2, reach=(10, 10), blur=5, smoothness=0.005, iterations=1),
            Level(block=1, reach=(5, 5), blur=0, smoothness=0.015, iterations=1),
        ),
        features="edges",
        truncation=0.8,
        support=0.25,
    ),
    "default": Preset(
        levels=(
            Level(block=12, reach=(20, 20), blur=16, smoothness=0.008, iterations=2, step=4),
            Level(block=8, reach=(4, 4), blur=6, smoothness=0.01, iterations=1, step=2),
            Level(block=6, reach=(2, 2), blur=2, smoothness=0.002, iterations=1),
        ),
        features="orientations",
        truncation=0.15,
    ),
}


def find_preset(preset: Preset | str) -> Preset:
    if isinstance(preset, Preset):
        return preset
    if preset not in PRESETS:
        raise ValueError(f"unknown preset {preset!r}: choose from {', '.join(PRESETS)}")
    return PRESETS[preset]
