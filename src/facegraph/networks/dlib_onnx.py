"""Converting dlib's face network (a 29-layer ResNet) from dlib's own file format to ONNX, without dlib.

Only the one published file is understood; `weights.pull` checks its SHA-256 first.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facegraph.base.arrays import Floats

if TYPE_CHECKING:
    from facegraph.networks.onnx_graph import OnnxGraph

PREPARED_VERSION = 1

_PIXEL_MEAN = np.array([122.782, 117.001, 104.298])
_PIXEL_SCALE = 256
_PIXEL_LIMIT = 151
_STEM_CHANNELS = 32
_STEM_SIDE = 35
_STEM_LIMIT = 8.9


class _Block(NamedTuple):
    """A residual block, and the limits at which its values are cut off to fit 8 bits."""

    channels: int
    halves: bool
    hidden_limit: float
    branch_limit: float
    output_limit: float


# Each limit is the one with the least squared error of rounding, over photos of the London set.
_BLOCKS = (
    _Block(32, False, 8.7, 7.6, 11),
    _Block(32, False, 7.1, 9.4, 14),
    _Block(32, False, 7.9, 10, 20),
    _Block(64, True, 9.4, 7.7, 12),
    _Block(64, False, 5.7, 6.2, 15),
    _Block(64, False, 5, 6, 18),
    _Block(64, False, 5.5, 5.8, 18),
    _Block(128, True, 5.9, 4.9, 9),
    _Block(128, False, 4, 4.2, 7.5),
    _Block(128, False, 4.9, 5.2, 7.5),
    _Block(256, True, 6.7, 13, 16),
    _Block(256, False, 5.6, 8, 13),
    _Block(256, False, 3.1, 2.8, 12),
    _Block(256, True, 8.7, 3.2, 4.3),
)


def prepare(serialised: bytes, *, exact: bool = False) -> bytes:
    """Return the ONNX file for the bytes of dlib_face_recognition_resnet_model_v1.dat.

    It takes (1, 3, 150, 150) RGB values of 0 to 255 and gives dlib's (1, 128) descriptor. It computes in
    8-bit integers, which is nearly twice as fast, unless `exact` asks for dlib's own 32-bit floats.
    """
    tensors = _read_tensors(serialised)
    from facegraph.networks.onnx_graph import OnnxGraph

    graph = OnnxGraph(exact=exact)

    maps = graph.round(graph.add("Sub", "pixels", _PIXEL_MEAN[:, None, None]), _PIXEL_LIMIT, signed=True)
    filters, bias = _folded_convolution(tensors, _STEM_CHANNELS, 3, side=7)
    maps = graph.convolve(maps, filters / _PIXEL_SCALE, bias, stride=2, padding=0)
    maps = graph.round(graph.add("Relu", maps), _STEM_LIMIT)
    maps = graph.round(graph.add("MaxPool", maps, kernel_shape=(3, 3), strides=(2, 2)), _STEM_LIMIT)

    channels, side, limit = _STEM_CHANNELS, _STEM_SIDE, _STEM_LIMIT
    for block in _BLOCKS:
        branch = _branch(graph, maps, tensors, block, channels)
        if block.halves:
            # dlib adds maps of unequal shapes as if the smaller went on with zeros.
            pooled = graph.round(graph.add("AveragePool", maps, kernel_shape=(2, 2), strides=(2, 2)), limit)
            maps = graph.round(_pad(graph, pooled, channels=block.channels - channels), limit)
            if side % 2 == 0:
                branch = graph.round(_pad(graph, branch, pixels=1), block.branch_limit, signed=True)
            side //= 2
        maps = graph.round(graph.add("Relu", graph.add("Add", branch, maps)), block.output_limit)
        channels, limit = block.channels, block.output_limit

    pooled = graph.add("Flatten", graph.add("GlobalAveragePool", maps))
    output = graph.add("MatMul", pooled, next(tensors).reshape(channels, 128))
    return graph.serialise(
        "dlib_face_recognition_resnet_model_v1", {"pixels": (1, 3, 150, 150), output: (1, 128)}
    )


def _branch(graph: "OnnxGraph", maps: str, tensors: Iterator[Floats], block: _Block, channels: int) -> str:
    stride, padding = (2, 0) if block.halves else (1, 1)
    first = _folded_convolution(tensors, block.channels, channels, side=3)
    hidden = graph.add("Relu", graph.convolve(maps, *first, stride=stride, padding=padding))
    second = _folded_convolution(tensors, block.channels, block.channels, side=3)
    branch = graph.convolve(graph.round(hidden, block.hidden_limit), *second, stride=1, padding=1)
    return graph.round(branch, block.branch_limit, signed=True)


def _pad(graph: "OnnxGraph", maps: str, *, channels: int = 0, pixels: int = 0) -> str:
    return graph.add("Pad", maps, np.array([0, 0, 0, 0, 0, channels, pixels, pixels], np.int64))


def _folded_convolution(
    tensors: Iterator[Floats], width: int, channels: int, *, side: int
) -> tuple[Floats, Floats]:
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
