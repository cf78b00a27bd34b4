"""A small network that describes each row of a face alike at any pose. `tools/train_patch_network.py` trains it."""

from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

import numpy as np

from facegraph.base.arrays import Bytes, Floats
from facegraph.base.runtime import Network
from facegraph.features.patches import cell_map, mirror_cell_map


@dataclass(frozen=True, eq=False)
class PatchNetwork:
    """Holds the ONNX file itself, so that a stored model does not change when the shipped network does."""

    onnx: Bytes

    @classmethod
    def shipped(cls) -> "PatchNetwork":
        return cls(np.frombuffer(files("facegraph").joinpath("data", "patches.onnx").read_bytes(), np.uint8))

    def __call__(self, crops: Bytes) -> Floats:
        """(n, 256): 32 numbers for each of eight rows, summed over each grey crop and its mirror image."""
        return np.array(
            [self._run(cells) + self._run(mirror_cell_map(cells)) for cells in map(cell_map, crops)]
        )

    @cached_property
    def _run(self) -> Network:
        return Network(self.onnx.tobytes())
