"""Dense matching by a hierarchy of Markov random fields (Arashloo and Kittler, 2009).

Points and flows are (row, column) in pixels. A flow has its source's shape and points into its target.
"""

from facegraph.matching.maps import prepare
from facegraph.matching.presets import PRESETS, Level, Preset
from facegraph.matching.pyramid import Registration, match, warp
from facegraph.matching.registration import register, visible_part

__all__ = [
    "PRESETS",
    "Level",
    "Preset",
    "Registration",
    "match",
    "prepare",
    "register",
    "visible_part",
    "warp",
]
