"""Writing SFace's layers with the operators that onnxruntime runs fastest, in floats or in 8-bit integers.

onnxruntime's own PRelu takes as long as all the convolutions, and has no integer form. So each PRelu is
written as two convolutions, of which the sum or the larger is taken.
"""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto

from facegraph.base.arrays import Floats
from facegraph.base.runtime import Network
from facegraph.networks.onnx_graph import OnnxGraph
from facegraph.networks.sface_layers import MID_GREY, Layer, SFace

# Rounding these would lose the detail of a dark or faded face, and they are a small share of the work.
_FLOAT_LAYERS = 2
_LEAST_SLOPE = 1e-3  # A slope divides the integer bias, which must fit 32 bits.
_ONE = np.array(1.0)


class _Levels(NamedTuple):
    """How a layer's channels are held in bytes: value = (byte - zero) * step. `mean` is their usual value."""

    steps: Floats
    zeros: Floats
    mean: Floats


def float_network(network: SFace) -> bytes:
    graph = OnnxGraph(exact=True)
    maps = graph.add("Sub", "data", np.array(MID_GREY))
    for layer in network.layers:
        maps = _float_layer(graph, maps, layer)
    head = network.head.reshape(len(network.head), -1)
    return _finish(graph, graph.add("MatMul", _flatten(graph, maps), head.T), network.head_bias)


def integer_network(network: SFace) -> bytes:
    """Every channel has a step of its own, which is folded into the weights on either side of it."""
    layers, last = network.layers, _FLOAT_LAYERS - 1
    levels = _all_levels(layers)
    graph = OnnxGraph(exact=True)  # The rounding is written out here.
    maps = graph.add("Sub", "data", np.array(MID_GREY))
    for layer in layers[:last]:
        maps = _float_layer(graph, maps, layer)
    maps = _float_layer(
        graph, maps, layers[last].rescaled(outputs=1 / levels[last].steps), levels[last].zeros
    )
    maps = graph.add("QuantizeLinear", maps, _ONE, _byte(0))
    for number in range(_FLOAT_LAYERS, len(layers)):
        maps = _integer_layer(graph, maps, layers[number], levels[number - 1], levels[number])

    steps, zeros, mean = levels[-1]
    head = network.head * steps
    rounded, units = _round_weights(head.reshape(len(head), -1), paired=True)
    sums = graph.add("MatMulInteger", _flatten(graph, maps), rounded.T)
    usual = (head * (mean / steps)).sum(axis=(1, 2, 3))
    usual_rounded = units * (rounded.reshape(head.shape) * (mean / steps + zeros)).sum(axis=(1, 2, 3))
    vectors = graph.add("Mul", graph.add("Cast", sums, to=TensorProto.FLOAT), units)
    return _finish(graph, vectors, network.head_bias + usual - usual_rounded)


def _float_layer(graph: OnnxGraph, maps: str, layer: Layer, lift: Floats | float = 0.0) -> str:
    """slope * x + Relu((1 - slope) * x) + lift. onnxruntime merges the Relu and the sum into the convolutions."""
    rising, sloped = layer.rescaled(outputs=1 - layer.slopes), layer.rescaled(outputs=layer.slopes)
    positive = graph.add("Relu", graph.add("Conv", maps, rising.filters, rising.bias, **layer.geometry))
    linear = graph.add("Conv", maps, sloped.filters, sloped.bias + lift, **layer.geometry)
    return graph.add("Add", linear, positive)


def _integer_layer(graph: OnnxGraph, maps: str, layer: Layer, before: _Levels, after: _Levels) -> str:
    """Max(x, slope * x), from bytes to bytes."""
    layer = layer.rescaled(before.steps, 1 / after.steps)
    channels, padding = len(layer.filters), before.zeros[0]
    rounded, units = _round_weights(layer.filters.reshape(channels, -1), paired=not layer.is_depthwise)
    rounded = rounded.reshape(layer.filters.shape)
    # The bias takes up the inputs' zeros, and what the rounding of the weights does to a usual input.
    usual = before.mean / before.steps
    bias = layer.bias + (layer.filters * layer.by_input(usual)).sum(axis=(1, 2, 3))
    bias -= units * (rounded * layer.by_input(usual + before.zeros - padding)).sum(axis=(1, 2, 3))

    def convolve(
        maps: str, zero: float, filters: Floats, gains: Floats, bias: Floats, **geometry: Any
    ) -> str:
        signed = (filters.T * np.sign(gains)).T.astype(np.int8)
        weights = signed, abs(gains), np.zeros(channels, np.int8)
        whole_bias = np.rint((bias + after.zeros) / abs(gains)).astype(np.int32)
        return graph.add(
            "QLinearConv", maps, _ONE, _byte(zero), *weights, _ONE, _byte(0), whole_bias, **geometry
        )

    slopes = np.copysign(np.maximum(abs(layer.slopes), _LEAST_SLOPE), layer.slopes)
    plain = convolve(maps, padding, rounded, units, bias, **layer.geometry)
    if layer.is_depthwise:  # Cheap enough to do twice, which rounds only once.
        sloped = convolve(maps, padding, rounded, units * slopes, bias * slopes, **layer.geometry)
    else:
        each = np.full((channels, 1, 1, 1), 127)
        sloped = convolve(plain, 0, each, slopes / 127, -slopes * after.zeros, group=channels)
    if compares_bytes():
        return graph.add("Max", plain, sloped)
    widened = (graph.add("Cast", each, to=TensorProto.INT32) for each in (plain, sloped))
    return graph.add("Cast", graph.add("Max", *widened), to=TensorProto.UINT8)


@cache
def compares_bytes() -> bool:
    """Whether this onnxruntime has Max for uint8, as from 1.24. Without it, the same bytes take longer."""
    graph = OnnxGraph(exact=True)
    levels = graph.add("Cast", "data", to=TensorProto.UINT8)
    output = graph.add("Cast", graph.add("Max", levels, levels), to=TensorProto.FLOAT)
    try:
        Network(graph.serialise("trial", {"data": (1,), output: (1,)}))
    except Exception:  # onnxruntime's errors share no narrower base.
        return False
    return True


def _round_weights(rows: Floats, *, paired: bool) -> tuple[np.ndarray, Floats]:
    """Each row as int8, and the worth of one of its units.

    Without VNNI, x86 adds the products of two neighbouring channels in 16 bits. So with `paired`, no two such
    weights add up to more than 128: times 255 that still fits, and every processor gets the same sums.
    """
    peaks = abs(rows).max(axis=1)
    if paired:
        peaks = np.maximum(peaks, abs(rows[:, ::2] + rows[:, 1::2]).max(axis=1))
    units = peaks / 127
    return np.rint(rows / units[:, None]).astype(np.int8), units


def _all_levels(layers: list[Layer]) -> list[_Levels]:
    """From the ranges that tools/sface_ranges.py measured."""
    with (files("facegraph") / "data" / "sface_ranges.npy").open("rb") as file:
        measured = np.load(file).astype(float)
    ranges = np.split(measured, np.cumsum([len(layer.bias) for layer in layers[:-1]]), axis=1)
    padded_next = [layer.is_depthwise for layer in layers[1:]] + [False]
    return [_levels(*each, one_zero=padded) for each, padded in zip(ranges, padded_next, strict=True)]


def _levels(low: Floats, high: Floats, mean: Floats, *, one_zero: bool) -> _Levels:
    """With `one_zero` all channels share their zero, because a convolution pads them all with one byte."""
    if not one_zero:
        steps = (high - low) / 255
        return _Levels(steps, np.rint(-low / steps), mean)
    zeros = np.arange(1.0, 255)[:, None]
    steps = np.maximum(-low / zeros, high / (255 - zeros))
    finest = np.square(steps / (high - low)).sum(axis=1).argmin()
    return _Levels(steps[finest], np.full(len(low), zeros[finest]), mean)


def _flatten(graph: OnnxGraph, maps: str) -> str:
    # The integer layers run with channels last, so this transposition cancels onnxruntime's own.
    return graph.add("Flatten", graph.add("Transpose", maps, perm=[0, 2, 3, 1]))


def _finish(graph: OnnxGraph, vectors: str, bias: Floats) -> bytes:
    output = graph.add("Add", vectors, bias)
    return graph.serialise("sface", {"data": ("faces", 3, 112, 112), output: ("faces", len(bias))})


def _byte(value: float) -> np.ndarray:
    return np.array(value, np.uint8)
