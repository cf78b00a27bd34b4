"""Converting dlib's face network (a 29-layer ResNet) from dlib's own file format to ONNX, without dlib.

Only the one published file is understood; `weights.pull` checks its SHA-256 first.
The result takes (n, 3, 150, 150) RGB values of 0 to 255 and gives dlib's (n, 128) descriptors.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from facegraph.arrays import Floats

_CHIP_SIZE = 150
_DIMENSION = 128
_PIXEL_MEAN = np.array([122.782, 117.001, 104.298])
_PIXEL_SCALE = 256
_STEM_CHANNELS = 32
_STEM_SIDE = 35
# Channels and residual blocks of each stage. Every stage after the first starts by halving the picture.
_STAGES = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))


def convert_to_onnx(serialised: bytes) -> bytes:
    """Return the ONNX file for the bytes of dlib_face_recognition_resnet_model_v1.dat."""
    tensors = _read_tensors(serialised)
    graph = _Graph()

    filters, bias = _folded_convolution(tensors, _STEM_CHANNELS, 3, side=7)
    # The first convolution has no padding, so it can take in the scaling of the pixels exactly.
    filters = filters / _PIXEL_SCALE
    bias = bias - filters.sum(axis=(2, 3)) @ _PIXEL_MEAN
    maps = graph.add("Relu", graph.add("Conv", "pixels", filters, bias, strides=(2, 2)))
    maps = graph.add("MaxPool", maps, kernel_shape=(3, 3), strides=(2, 2))

    channels, side = _STEM_CHANNELS, _STEM_SIDE
    for stage, (width, blocks) in enumerate(_STAGES):
        for block in range(blocks):
            first = _folded_convolution(tensors, width, channels, side=3)
            second = _folded_convolution(tensors, width, width, side=3)
            if stage > 0 and block == 0:
                maps, side = _halving_block(graph, maps, first, second, side), side // 2
            else:
                maps = graph.add("Add", _branch(graph, maps, first, second, stride=1), maps)
            maps, channels = graph.add("Relu", maps), width

    pooled = graph.add("Flatten", graph.add("GlobalAveragePool", maps))
    output = graph.add("MatMul", pooled, next(tensors).reshape(channels, _DIMENSION))
    return graph.serialise("pixels", output)


class _Graph:
    """An ONNX graph under construction: `add` takes names and arrays, and returns its output's name."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant_{len(self._constants)}"
        stored = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(stored, name))
        return name

    def serialise(self, pixels: str, output: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "dlib_face_recognition_resnet_model_v1",
            [helper.make_tensor_value_info(pixels, TensorProto.FLOAT, ["faces", 3, _CHIP_SIZE, _CHIP_SIZE])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["faces", _DIMENSION])],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
        return bytes(model.SerializeToString())


_Convolution = tuple[Floats, Floats]


def _branch(graph: _Graph, maps: str, first: _Convolution, second: _Convolution, *, stride: int) -> str:
    padding = 1 if stride == 1 else 0
    maps = graph.add("Conv", maps, *first, strides=(stride, stride), pads=[padding] * 4)
    return graph.add("Conv", graph.add("Relu", maps), *second, pads=[1] * 4)


def _halving_block(graph: _Graph, maps: str, first: _Convolution, second: _Convolution, side: int) -> str:
    """dlib adds maps of unequal shapes as if the smaller went on with zeros, so both are padded to match."""
    branch = _branch(graph, maps, first, second, stride=2)
    if side % 2 == 0:
        branch = graph.add("Pad", branch, np.array([0, 0, 0, 0, 0, 0, 1, 1]))
    shortcut = graph.add("AveragePool", maps, kernel_shape=(2, 2), strides=(2, 2))
    width, channels = first[0].shape[:2]
    shortcut = graph.add("Pad", shortcut, np.array([0, 0, 0, 0, 0, width - channels, 0, 0]))
    return graph.add("Add", branch, shortcut)


def _folded_convolution(tensors: Iterator[Floats], width: int, channels: int, *, side: int) -> _Convolution:
    """The next convolution's filters and bias, with the affine layer that follows it multiplied in."""
    parameters = next(tensors).astype(np.float64)
    gain, offset = next(tensors).reshape(2, width)
    filters = parameters[:-width].reshape(width, channels, side, side)
    return filters * gain[:, None, None, None], parameters[-width:] * gain + offset


def _read_tensors(serialised: bytes) -> Iterator[Floats]:
    """The flat parameters of each convolution, affine and linear layer, from the input on."""
    layer_name = re.compile(rb"\x01(?:\x05con_4|\x07affine_|\x04fc_2)")
    position = 0
    while layer := layer_name.search(serialised, position):
        # A tensor starts with its version and four lengths; the linear layer puts its own two sizes first.
        position, integers = layer.end(), []
        for _ in range(7 if layer.group().endswith(b"fc_2") else 5):
            # An integer is a count of bytes, then that many, lowest first.
            end = position + 1 + serialised[position]
            integers.append(int.from_bytes(serialised[position + 1 : end], "little"))
            position = end
        tensor = np.frombuffer(serialised, "<f4", int(np.prod(integers[-4:])), position)
        position += tensor.nbytes
        yield tensor
