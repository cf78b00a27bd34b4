"""Running an ONNX network on one core, with onnxruntime's telemetry off."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

import numpy as np

from facegraph.base.arrays import Floats
from facegraph.base.threads import usable_cores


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

    def batch(
        self, pictures: Sequence[Any] | Floats, prepare: Callable[[Any], Floats] = np.asarray
    ) -> Floats:
        """The (n, d) outputs. `prepare` turns each picture into planes, so that few are held at once.

        Each runs alone: several in one run overflow the processor's cache, and take longer. The main thread
        shares them among the cores. Any other thread is one of a pool, which uses every core already.
        """

        def run(picture: Any) -> Floats:
            return self(prepare(picture))

        threads = min(len(pictures), usable_cores()) if current_thread() is main_thread() else 1
        if threads < 2:
            return np.array([run(picture) for picture in pictures], np.float32)
        with ThreadPoolExecutor(threads) as pool:
            return np.array(list(pool.map(run, pictures)), np.float32)
