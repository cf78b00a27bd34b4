"""Preparing YuNet's published ONNX file for onnxruntime, which runs it much faster than OpenCV does."""

from typing import Any

import numpy as np

from facegraph.detection.yunet_cells import STRIDES

# Raised whenever `prepare` gives another file.
PREPARED_VERSION = 2

_HEADS = ("bbox", "kps", "cls", "obj")
_COLUMNS = 16


def prepare(published: bytes) -> bytes:
    """The network, which is published for 640 x 640 pixels alone, with any input and its outputs joined.

    The one output has a row for each cell of each stride: box (4), points (10) and two log-odds.
    """
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    model = onnx.load_from_string(published)
    graph = model.graph
    height, width = graph.input[0].type.tensor_type.shape.dim[2:]
    height.dim_param, width.dim_param = "height", "width"
    makers = {node.output[0]: node for node in graph.node}
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def convolution_behind(name: str) -> onnx.NodeProto:
        return makers[name] if makers[name].op_type == "Conv" else convolution_behind(makers[name].input[0])

    def joined(nodes: list[onnx.NodeProto], source: str, name: str, **attributes: Any) -> onnx.NodeProto:
        for part in (1, 2):  # filters and biases
            values = np.concatenate([weights[node.input[part]] for node in nodes])
            graph.initializer.append(numpy_helper.from_array(values, f"{name}_{part}"))
        return helper.make_node("Conv", [source, f"{name}_1", f"{name}_2"], [name], **attributes)

    # Each head is a 1 x 1 and a depthwise convolution. Four as one fill a vector register, and cost as much as one.
    heads = []
    for stride in STRIDES:
        last = [convolution_behind(f"{head}_{stride}") for head in _HEADS]
        first = [makers[node.input[0]] for node in last]
        heads += [
            joined(first, first[0].input[0], f"mixed_{stride}"),
            joined(last, f"mixed_{stride}", f"maps_{stride}", group=_COLUMNS, pads=[1] * 4),
            helper.make_node("Transpose", [f"maps_{stride}"], [f"rows_{stride}"], perm=[0, 2, 3, 1]),
            helper.make_node("Reshape", [f"rows_{stride}", "row_shape"], [f"cells_{stride}"]),
        ]
    graph.initializer.append(numpy_helper.from_array(np.array([-1, _COLUMNS], np.int64), "row_shape"))
    heads.append(helper.make_node("Concat", [f"cells_{stride}" for stride in STRIDES], ["cells"], axis=0))

    needed, nodes = {"cells"}, list[onnx.NodeProto]()
    for node in reversed([*graph.node, *heads]):
        if node.output[0] in needed:
            needed.update(node.input)
            nodes.insert(0, node)
    output = helper.make_tensor_value_info("cells", TensorProto.FLOAT, ("count", _COLUMNS))
    constants = [tensor for tensor in graph.initializer if tensor.name in needed]
    graph.CopyFrom(helper.make_graph(nodes, "yunet", graph.input[:1], [output], constants))
    return bytes(model.SerializeToString())
