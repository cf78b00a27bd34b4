"""A small network that describes each row of a face alike at any pose. `tools/train_patch_network.py` trains it."""

from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.base.runtime import Network
from facegraph.features.patches import cell_map, mirror_cell_map

SHIPPED_CELLS = 24


@dataclass(frozen=True, eq=False)
class PatchNetwork:
    """Holds the ONNX file itself, so that a stored model does not change when the shipped network does.

    `cells` is the side of the cell map that it takes.
    """

    onnx: Bytes
    cells: int = 16

    @classmethod
    def shipped(cls) -> "PatchNetwork":
        content = files("facegraph").joinpath("data", "patches.onnx").read_bytes()
        return cls(np.frombuffer(content, np.uint8), SHIPPED_CELLS)

    def __call__(self, crops: Bytes) -> Floats:
        """(n, d): some numbers for each row of the face, summed over each grey crop and its mirror image."""
        maps = (cell_map(crop, self.cells) for crop in crops)
        return np.array([self._run(cells) + self._run(mirror_cell_map(cells)) for cells in maps])

    @cached_property
    def _run(self) -> Network:
        return Network(self.onnx.tobytes())
