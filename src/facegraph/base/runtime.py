"""Running an ONNX network on one core, with onnxruntime's telemetry off."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from facegraph.base.arrays import Floats

# More faces at once no longer fit the processor's cache: they take longer each, and memory grows with them.
_BATCH = 2


class Network:
    """A network with one input and one output. Threads may share it: the work is spread over photos."""

    def __init__(self, source: Path | bytes) -> None:
        # onnxruntime reads this once, as it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised, so it need not print them too.
        self._session: Any = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
        self._source = source
        self._input = self._session.get_inputs()[0].name

    def __reduce__(self) -> tuple[type["Network"], tuple[Path | bytes]]:
        # A session cannot be pickled, so a cluster's worker loads its own.
        return Network, (self._source,)

    def __call__(self, planes: Floats) -> Floats:
        """The first output, flattened, for one (channels, height, width) float32 picture."""
        output: Floats = self._session.run(None, {self._input: planes[None]})[0].ravel()
        return output

    def batch(self, planes: Floats) -> Floats:
        """The (n, d) first output for (n, channels, height, width) float32 pictures."""
        starts = range(0, max(len(planes), 1), _BATCH)
        runs = (self._session.run(None, {self._input: planes[start : start + _BATCH]}) for start in starts)
        return np.concatenate([outputs[0] for outputs in runs])
