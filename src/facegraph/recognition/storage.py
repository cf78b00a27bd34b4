"""The model file: a NumPy .npz archive of arrays and one JSON tree. Reading it runs no code that it names."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegraph.base.files import StrPath, private_file
from facegraph.errors import ModelError

FORMAT_VERSION = 1
NOT_STORED = {"stored": False}

# The only types that a file may hold, and their modules. A file names a type alone, so its module is free to move.
_TYPES = {
    "Model": "recognition.model",
    "Experts": "recognition.experts",
    "Calibration": "recognition.calibration",
    "Fusion": "recognition.calibration",
    "Embedder": "networks.embedder",
    "DenseExpert": "matching.expert",
    "LearntScorer": "matching.default.learnt",
    "PrintedScorer": "matching.printed",
    "ShapeModel": "matching.shape",
    "View": "matching.default.views",
    "Metric": "matching.default.metric",
    "MeanFace": "matching.default.poses",
    "Preset": "matching.presets",
    "Level": "matching.presets",
    "PatchGraph": "reference.default.patch_graph",
    "PatchDescriptor": "reference.default.patch_graph",
    "Projection": "reference.default.patch_graph",
    "Vocabulary": "reference.default.vocabulary",
    "PatchNetwork": "features.patch_network",
    "ReferenceFaceGraph": "reference.rfg2014",
    "RegionMatcher": "reference.region_matcher",
    "RegionFeatures": "reference.region_features",
    "ExactSearch": "reference.region_search",
    "HashedSearch": "reference.region_search",
    "NodeScale": "reference.basis",
}

Arrays = dict[str, NDArray[Any]]


def save(model: object, path: StrPath) -> None:
    arrays: Any = {}
    manifest = {
        "format": "facegraph-model",
        "version": FORMAT_VERSION,
        "model": _flatten(model, "model", arrays, {}),
    }
    with private_file(path, ModelError) as file:
        np.savez(file, manifest=np.frombuffer(json.dumps(manifest).encode(), np.uint8), **arrays)


def load(path: StrPath) -> Any:
    try:
        with np.load(path, allow_pickle=False) as archive:
            manifest = json.loads(archive["manifest"].tobytes())
            if manifest["version"] > FORMAT_VERSION:
                raise ModelError(f"{path} was made by a newer facegraph. Upgrade facegraph to use it.")
            return _build(manifest["model"], "model", archive, {})
    except ModelError:
        raise
    except Exception as error:  # A damaged archive can raise nearly anything.
        raise ModelError(f"{path} is not a facegraph model, or is damaged.") from error


def digest(value: object) -> str:
    """A SHA-256 of a value as it would be stored."""
    arrays: Arrays = {}
    hashed = hashlib.sha256(json.dumps(_flatten(value, "", arrays, {})).encode())
    for array in arrays.values():
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()


def _flatten(value: Any, path: str, arrays: Arrays, seen: dict[int, str]) -> Any:
    """Return `value` as JSON, with each array moved into `arrays` under its path, and each part stored once."""

    def flatten_all(items: Iterable[tuple[object, Any]]) -> dict[object, Any]:
        return {key: _flatten(item, f"{path}.{key}", arrays, seen) for key, item in items}

    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path}
    if is_dataclass(value):
        if type(value).__name__ not in _TYPES:
            raise TypeError(f"{type(value).__name__} is not a type that a model file may hold")
        if seen.setdefault(id(value), path) != path:
            return {"same": seen[id(value)]}
        stored = [field.name for field in fields(value) if field.metadata.get("stored", True)]
        return {
            "type": type(value).__name__,
            "fields": flatten_all((name, getattr(value, name)) for name in stored),
        }
    if isinstance(value, dict):
        return {"dict": flatten_all(value.items())}
    if isinstance(value, tuple):
        return list(flatten_all(enumerate(value)).values())
    return value.item() if isinstance(value, np.generic) else value


def _build(node: Any, path: str, arrays: Arrays, built: dict[str, Any]) -> Any:
    def build_all(items: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
        return {key: _build(item, f"{path}.{key}", arrays, built) for key, item in items}

    match node:
        case {"array": name}:
            return arrays[name]
        case {"same": earlier}:
            return built[earlier]
        case {"type": name, "fields": parts}:
            kind = getattr(import_module(f"facegraph.{_TYPES[name]}"), name)
            built[path] = kind(**build_all(parts.items()))
            return built[path]
        case {"dict": items}:
            return build_all(items.items())
        case list():
            return tuple(build_all(enumerate(node)).values())
    return node
