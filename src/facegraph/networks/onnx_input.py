"""Reading how a user's ONNX file wants its face, and making it take float32 colour planes."""

from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from facegraph.networks.alignment import ARCFACE_SIZE

_SIDES = range(16, 1025)
_PASSING = ("Identity", "Cast", "Transpose")
_ARITHMETIC = ("Sub", "Add", "Mul", "Div")
_LUMA = (0.299, 0.587, 0.114)
_FIRST_WITH_UNLISTED_WEIGHTS = 4  # version of ONNX's format
_PREFIX = "facegraph_"


class Adapted(NamedTuple):
    """A network that takes (1, 3, height, width) float32 and gives float32.

    `levels` are the (mean, scale) to prepare its pixels by, if the file shows them.
    """

    content: bytes
    size: tuple[int, int]
    levels: tuple[float, float] | None


def adapt(model: onnx.ModelProto) -> Adapted:
    """Raises `ValueError` for a network that does not take one picture."""
    graph = model.graph
    weights = {tensor.name for tensor in graph.initializer} | {
        name for node in graph.node for name in node.output
    }
    # Exporters list weights among the inputs, and leave them there once they are replaced.
    needed = {name for node in graph.node for name in node.input} - weights
    inputs = [each for each in graph.input if each.name in needed]
    if len(inputs) != 1:
        raise ValueError(f"it has {len(inputs)} inputs: {', '.join(each.name for each in inputs)}")
    name, kind = inputs[0].name, inputs[0].type.tensor_type
    shape = [side.dim_value if side.dim_value > 0 else None for side in kind.shape.dim] or [None] * 4
    if len(shape) != 4 or shape[0] not in (1, None):
        raise ValueError(f"its input has the shape {shape}")
    channels_last = shape[3] in (1, 3)
    channels, height, width = (shape[3], *shape[1:3]) if channels_last else shape[1:]
    size = (height or ARCFACE_SIZE, width or ARCFACE_SIZE)
    if channels not in (1, 3, None) or not all(side in _SIDES for side in size):
        raise ValueError(f"its input has the shape {shape}")
    levels = (0.0, 1.0) if kind.elem_type == TensorProto.UINT8 else _own_levels(graph, name)

    steps: list[onnx.NodeProto] = []

    def add(operator: str, *constants: str, **attributes: Any) -> None:
        source = steps[-1].output[0] if steps else f"{_PREFIX}face"
        steps.append(
            helper.make_node(operator, [source, *constants], [f"{_PREFIX}{len(steps)}"], **attributes)
        )

    if channels == 1:
        graph.initializer.append(
            numpy_helper.from_array(np.array(_LUMA, np.float32).reshape(1, 3, 1, 1), f"{_PREFIX}luma")
        )
        add("Conv", f"{_PREFIX}luma")
    if channels_last:
        add("Transpose", perm=(0, 2, 3, 1))
    add("Cast", to=kind.elem_type)
    steps[-1].output[0] = name
    last = helper.make_node("Cast", [graph.output[0].name], [f"{_PREFIX}vector"], to=TensorProto.FLOAT)
    for position, step in enumerate(steps):
        graph.node.insert(position, step)
    graph.node.append(last)
    del graph.input[:], graph.output[:]
    graph.input.append(helper.make_tensor_value_info(f"{_PREFIX}face", TensorProto.FLOAT, (1, 3, *size)))
    graph.output.append(helper.make_tensor_value_info(last.output[0], TensorProto.FLOAT, None))
    model.ir_version = max(model.ir_version, _FIRST_WITH_UNLISTED_WEIGHTS)
    return Adapted(model.SerializeToString(), size, levels)


def _own_levels(graph: onnx.GraphProto, name: str) -> tuple[float, float] | None:
    """If the network begins by shifting and scaling its pixels, the range that this arithmetic is meant for."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    gain, shift = 1.0, 0.0
    while len(users := [node for node in graph.node if name in node.input]) == 1:
        operator, others = users[0].op_type, [each for each in users[0].input if each != name]
        if operator in _ARITHMETIC and others and others[0] in constants and constants[others[0]].data_type:
            value = float(numpy_helper.to_array(constants[others[0]]).mean())
            if operator in ("Sub", "Add"):
                shift += value if operator == "Add" else -value
            elif value:
                factor = value if operator == "Mul" else 1 / value
                gain, shift = gain * factor, shift * factor
        elif operator not in _PASSING:
            break
        name = users[0].output[0]
    centre = abs(shift / gain)
    if centre > 10 or abs(gain) < 0.1:
        return 0.0, 1.0
    return (0.0, 255.0) if 0.3 < centre < 0.7 else None
