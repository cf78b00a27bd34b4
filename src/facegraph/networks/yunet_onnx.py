"""Preparing YuNet's published ONNX file for onnxruntime, which runs it three times as fast as OpenCV does."""

from facegraph.detection.yunet import STRIDES

# Raised whenever `prepare` gives another file.
PREPARED_VERSION = 1

_HEADS = ("bbox", "kps", "cls", "obj")


def prepare(published: bytes) -> bytes:
    """The network, which is published for 640 x 640 pixels alone, with any input and its outputs joined.

    The one output has a row for each cell of each stride: box (4), points (10) and two confidences.
    """
    import onnx
    from onnx import TensorProto, helper

    model = onnx.load_from_string(published)
    graph = model.graph
    height, width = graph.input[0].type.tensor_type.shape.dim[2:]
    height.dim_param, width.dim_param = "height", "width"
    for stride in STRIDES:
        heads = [f"{head}_{stride}" for head in _HEADS]
        graph.node.append(helper.make_node("Concat", heads, [f"cells_{stride}"], axis=2))
    graph.node.append(
        helper.make_node("Concat", [f"cells_{stride}" for stride in STRIDES], ["cells"], axis=1)
    )
    del graph.value_info[:], graph.output[:]
    graph.output.append(helper.make_tensor_value_info("cells", TensorProto.FLOAT, (1, "count", 16)))
    return bytes(model.SerializeToString())
