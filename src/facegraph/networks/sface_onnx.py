"""Preparing SFace's published ONNX file for onnxruntime."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from facegraph.base.arrays import Floats
from facegraph.networks.onnx_graph import OnnxGraph

# Raised whenever `prepare` gives another file, so that a cached one is made again.
PREPARED_VERSION = 1


@dataclass(frozen=True)
class Layer:
    """A convolution with its BatchNorm folded in, then a PRelu that multiplies what is below 0 by `slopes`."""

    filters: Floats
    bias: Floats
    slopes: Floats
    stride: int
    groups: int


@dataclass(frozen=True)
class SFace:
    """The network in float32. `head` is (outputs, channels, height, width), over the last layer's maps."""

    layers: list[Layer]
    head: Floats
    head_bias: Floats


def prepare(published: bytes, *, exact: bool = False) -> bytes:
    """A file that takes (n, 3, 112, 112) RGB faces, 0 to 255, and gives (n, 128) vectors of any length."""
    network = unpack(published)
    graph = OnnxGraph(exact=True)
    maps = graph.add("Mul", graph.add("Sub", "data", np.array(127.5)), np.array(1 / 128))
    for layer in network.layers:
        geometry = {"strides": [layer.stride] * 2, "pads": [layer.filters.shape[2] // 2] * 4}
        maps = graph.add("Conv", maps, layer.filters, layer.bias, group=layer.groups, **geometry)
        # onnxruntime's own PRelu takes as long as all the convolutions.
        slopes, channels = layer.slopes.reshape(-1, 1, 1, 1), len(layer.slopes)
        positive = graph.add("Conv", graph.add("Relu", maps), 1 - slopes, group=channels)
        maps = graph.add("Add", positive, graph.add("Conv", maps, slopes, group=channels))
    head = network.head.reshape(len(network.head), -1)
    vectors = graph.add("Gemm", graph.add("Flatten", maps), head, network.head_bias, transB=1)
    return graph.serialise("sface", {"data": ("faces", 3, 112, 112), vectors: ("faces", len(head))})


def unpack(published: bytes) -> SFace:
    """Undo the file's block quantisation, and fold each BatchNorm into the weights beside it."""
    graph = onnx.load_from_string(published).graph
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    convolutions, norms, slopes = [], [], []
    for node in graph.node:
        given = [arrays[name] for name in node.input if name in arrays]
        settings = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        match node.op_type:
            case "DequantizeLinear":
                levels, *blocks = given
                steps, zeros = (
                    np.repeat(block, settings["block_size"], settings["axis"]) for block in blocks
                )
                arrays[node.output[0]] = (levels.astype(np.float32) - zeros) * steps
            case "Reshape":
                arrays[node.output[0]] = given[0].reshape(given[1])
            case "Conv":
                convolutions.append((given[0], settings["strides"][0], settings["group"]))
            case "BatchNormalization":
                gamma, beta, mean, variance = given
                gain = gamma / np.sqrt(variance + settings["epsilon"])
                norms.append((gain, beta - gain * mean))
            case "PRelu":
                slopes.append(given[0].ravel())
            case "Gemm":
                head, head_bias = given
    *norms, (gain_before, shift_before), (gain_after, shift_after) = norms
    layers = [
        Layer(filters * gain[:, None, None, None], shift, slope, stride, groups)
        for (filters, stride, groups), (gain, shift), slope in zip(convolutions, norms, slopes, strict=True)
    ]
    head = head.reshape(len(head), len(gain_before), 7, 7)
    head_bias = (head_bias + head.sum(axis=(2, 3)) @ shift_before) * gain_after + shift_after
    return SFace(layers, head * np.outer(gain_after, gain_before)[:, :, None, None], head_bias)
