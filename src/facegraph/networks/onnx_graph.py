"""Writing a convolutional network as an ONNX file that onnxruntime runs in 8-bit integers."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from facegraph.base.arrays import Floats

# Weights keep to seven bits: AVX2 adds two products in 16 bits, which eight would overflow.
_LARGEST_WEIGHT = 63


class OnnxGraph:
    """A graph under construction. Each method adds nodes and returns the name of their output.

    Rounding is written as a pair of nodes, to integers and back; onnxruntime merges each pair with the
    operators around it. With `exact`, nothing is rounded.
    """

    def __init__(self, *, exact: bool) -> None:
        self._exact = exact
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._step_of: dict[str, float] = {}

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Apply an ONNX operator to earlier outputs and to arrays."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def round(self, maps: str, limit: float, *, signed: bool = False) -> str:
        """Hold `maps` in 256 levels up to `limit`, from 0 or, if `signed`, from minus `limit`."""
        if self._exact:
            return maps
        step = limit / (127 if signed else 255)
        levels = np.array(step), np.array(128 if signed else 0, np.uint8)
        output = self.add("DequantizeLinear", self.add("QuantizeLinear", maps, *levels), *levels)
        self._step_of[output] = step
        return output

    def convolve(self, maps: str, filters: Floats, bias: Floats, *, stride: int, padding: int) -> str:
        """Convolve an output of `round` with (outputs, inputs, height, width) filters."""
        geometry = {"strides": [stride] * 2, "pads": [padding] * 4}
        if self._exact:
            return self.add("Conv", maps, filters, bias, **geometry)
        steps = np.abs(filters).max(axis=(1, 2, 3)) / _LARGEST_WEIGHT
        rounded_filters = self._integers(filters, steps, np.int8)
        rounded_bias = self._integers(bias, steps * self._step_of[maps], np.int32)
        return self.add("Conv", maps, rounded_filters, rounded_bias, **geometry)

    def serialise(self, name: str, ends: dict[str, tuple[int | str, ...]]) -> bytes:
        """The ONNX file. `ends` gives the name and shape of the float32 input, then of the output."""
        source, sink = (helper.make_tensor_value_info(end, TensorProto.FLOAT, ends[end]) for end in ends)
        graph = helper.make_graph(self._nodes, name, [source], [sink], self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
        return bytes(model.SerializeToString())

    def _integers(self, values: Floats, steps: Floats, dtype: type[np.integer[Any]]) -> str:
        levels = np.rint(values.T / steps).T.astype(dtype)
        return self.add("DequantizeLinear", levels, steps, np.zeros(len(steps), dtype), axis=0)

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant_{len(self._constants)}"
        stored = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(stored, name))
        return name
