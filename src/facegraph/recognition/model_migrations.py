"""Bringing the manifest of an older model file up to date. It happens in memory: the file is never changed."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Node = dict[str, Any]
Arrays = Mapping[str, NDArray[Any]]


def _from_1(model: Node, arrays: Arrays) -> None:
    fields = model["fields"]
    fields["former_identity"] = _identity_in_format_1(fields, arrays)
    # The margin was asked only of photos with like tints. With no offset for each face, all pairs need it.
    calibration = fields["calibration"]["fields"]
    calibration["margin"] = calibration.pop("setting_margin", 0.0)
    if embedder := fields["experts"]["fields"]["embedder"]:
        embedder["fields"]["kind"] = "dlib" if embedder["fields"]["onnx"] is None else "file"


def _identity_in_format_1(fields: Node, arrays: Arrays) -> str:
    """The digest of the detector, the graph and the network, stored as the three items of a tuple."""
    used = []

    def moved(node: Any) -> Any:
        match node:
            case {"array": str(place)} | {"same": str(place)}:
                used.extend([place] * ("array" in node))
                place = place.replace("model.experts.describer", ".1").replace("model.experts.embedder", ".2")
                return dict.fromkeys(node, place)
            case dict():
                return {key: moved(value) for key, value in node.items()}
            case list():
                return [moved(item) for item in node]
        return node

    experts = fields["experts"]["fields"]
    digest = hashlib.sha256(
        json.dumps(moved([fields["detector"], experts["describer"], experts["embedder"]])).encode()
    )
    for place in used:
        digest.update(np.ascontiguousarray(arrays[place]).data)
    return digest.hexdigest()


# Each takes a manifest of its version to the next.
MIGRATIONS: dict[int, Callable[[Node, Arrays], None]] = {1: _from_1}
