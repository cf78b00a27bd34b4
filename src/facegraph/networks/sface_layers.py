"""Reading SFace's published ONNX file into plain layers."""

from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import helper, numpy_helper

from facegraph.base.arrays import Floats

MID_GREY = 127.5


@dataclass(frozen=True)
class Layer:
    """A convolution with its BatchNorm folded in, then a PRelu: the larger of x and x times its slope.

    `filters` is (outputs, inputs, height, width); a depthwise layer has one input for each output.
    """

    filters: Floats
    bias: Floats
    slopes: Floats
    stride: int

    @property
    def is_depthwise(self) -> bool:
        return len(self.filters[0]) == 1

    @property
    def geometry(self) -> dict[str, int | list[int]]:
        """The attributes of its ONNX convolution."""
        groups = len(self.filters) if self.is_depthwise else 1
        return {"group": groups, "strides": [self.stride] * 2, "pads": [self.filters.shape[2] // 2] * 4}

    def by_input(self, values: Floats) -> Floats:
        """One value for each input channel, shaped to multiply `filters`."""
        return values[:, None, None, None] if self.is_depthwise else values[:, None, None]

    def rescaled(self, inputs: Floats | None = None, outputs: Floats | None = None) -> "Layer":
        """The layer with the weights of each input channel, and of each output channel, multiplied."""
        filters = self.filters if inputs is None else self.filters * self.by_input(inputs)
        if outputs is None:
            return replace(self, filters=filters)
        return replace(self, filters=filters * outputs[:, None, None, None], bias=self.bias * outputs)


@dataclass(frozen=True)
class SFace:
    """The network, for pixels less `MID_GREY`. `head` is (outputs, height, width, channels of the last layer)."""

    layers: list[Layer]
    head: Floats
    head_bias: Floats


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
                convolutions.append((given[0], settings["strides"][0]))
            case "BatchNormalization":
                gamma, beta, mean, variance = given
                gain = gamma / np.sqrt(variance + settings["epsilon"])
                norms.append((gain, beta - gain * mean))
            case "PRelu":
                slopes.append(given[0].ravel())
            case "Gemm":
                head, head_bias = given
    *norms, (gain_before, shift_before), (gain_after, shift_after) = norms
    layers, inputs = [], np.full(3, 1 / 128)
    for (filters, stride), (gain, shift), slope in zip(convolutions, norms, slopes, strict=True):
        layer = Layer(filters * gain[:, None, None, None], shift, slope, stride)
        # A slope over 1 is turned round: PRelu(x, slope) = -PRelu(-slope * x, 1 / slope).
        turn = np.where(slope > 1, -slope, 1)
        layers.append(replace(layer.rescaled(inputs, turn), slopes=slope / turn**2))
        inputs = np.sign(turn)
    head = head.reshape(len(head), len(gain_before), 7, 7).transpose(0, 2, 3, 1)
    head_bias = (head_bias + head.sum(axis=(1, 2), dtype=float) @ shift_before) * gain_after + shift_after
    return SFace(layers, head * np.outer(gain_after, gain_before * inputs)[:, None, None], head_bias)
