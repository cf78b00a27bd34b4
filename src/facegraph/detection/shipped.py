"""The small networks that come in the wheel."""

from functools import cache
from importlib.resources import files

from facegraph.base.runtime import Network


@cache
def shipped_network(name: str) -> Network:
    return Network(files("facegraph").joinpath("data", f"{name}.onnx").read_bytes())
