"""Preparing SFace's published ONNX file for onnxruntime. Every start imports this, so it imports little."""

# Raised whenever `prepare` gives another file, so that a cached one is made again.
PREPARED_VERSION = 2


def prepare(published: bytes, *, exact: bool = False) -> bytes:
    """A file that takes (n, 3, 112, 112) RGB faces, 0 to 255, and gives (n, 128) vectors of any length.

    It runs in 8-bit integers, and its vectors are typically at a cosine of 0.998 to those of the float32
    network, which `exact` gives.
    """
    from facegraph.networks.sface_graph import float_network, integer_network
    from facegraph.networks.sface_layers import unpack

    return (float_network if exact else integer_network)(unpack(published))
