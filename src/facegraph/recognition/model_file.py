"""The model file: a NumPy .npz archive of arrays and one JSON tree. Reading it runs no code that it names."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import is_dataclass
from importlib import import_module
from typing import Any
from zipfile import ZIP_STORED

import numpy as np
from numpy.typing import NDArray

from facegraph.base.files import StrPath, private_file
from facegraph.errors import ModelError
from facegraph.recognition.model_migrations import MIGRATIONS
from facegraph.recognition.stored_kinds import KINDS, attributes

FORMAT_VERSION = 2

_KIND_OF = {f"facegraph.{path}": kind for kind, (path, _) in KINDS.items()}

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
            # Packed members could unpack to any size.
            if any(member.compress_type != ZIP_STORED for member in archive.zip.infolist()):
                raise ValueError("a member is compressed")
            manifest = json.loads(archive["manifest"].tobytes())
            if manifest["version"] > FORMAT_VERSION:
                raise ModelError(f"{path} was made by a newer facegraph. Upgrade facegraph to use it.")
            for version in range(manifest["version"], FORMAT_VERSION):
                MIGRATIONS[version](manifest["model"], archive)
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
        kind = _KIND_OF.get(f"{type(value).__module__}.{type(value).__name__}")
        if kind is None:
            raise TypeError(f"{type(value).__name__} is not a type that a model file may hold")
        if seen.setdefault(id(value), path) != path:
            return {"same": seen[id(value)]}
        stored = ((key, getattr(value, attribute)) for key, attribute in attributes(kind).items())
        return {"type": kind, "fields": flatten_all(stored)}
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
        case {"type": kind, "fields": parts}:
            module, _, name = f"facegraph.{KINDS[kind][0]}".rpartition(".")
            values = {attributes(kind)[key]: value for key, value in build_all(parts.items()).items()}
            built[path] = getattr(import_module(module), name)(**values)
            return built[path]
        case {"dict": items}:
            return build_all(items.items())
        case list():
            return tuple(build_all(enumerate(node)).values())
    return node
