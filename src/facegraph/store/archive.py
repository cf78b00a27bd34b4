"""The export format: a ZIP of face crops and a list of whose they are. It holds nothing tied to one model."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facegraph.base.files import StrPath, private_file
from facegraph.errors import GalleryError, ModelError
from facegraph.recognition.catalog import load_model
from facegraph.recognition.model import Model
from facegraph.store import queries
from facegraph.store.crops import StoredFace
from facegraph.store.database import Database

FORMAT = "facegraph-export"
FORMAT_VERSION = 1
_HEADER = "export.json"
_FACES = "faces.jsonl"
# Several times a PNG of pure noise. Nothing larger is unpacked, so a small archive cannot fill the memory.
_MAX_PART_BYTES = 2**18


def export(database: Database, path: StrPath) -> int:
    """Write every face to `path`, replacing nothing but an earlier export. Returns the number of faces."""
    database.require()
    if Path(path).exists() and (database.path.samefile(path) or not _is_export(path)):
        raise GalleryError(f"{path} exists and is not an export, so it was left alone. Choose another path.")
    with (
        database.reading() as connection,
        private_file(path, GalleryError) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        model = queries.header(connection).model_name
        header = {"format": FORMAT, "version": FORMAT_VERSION, "model": model}
        archive.writestr(_HEADER, json.dumps(header))
        lines = []
        for face, name, crop in queries.crops_after(connection, 0):
            portrait = f"faces/{face}.png"
            archive.writestr(portrait, crop.portrait)
            record = crop._asdict() | {"geometry": json.loads(crop.geometry), "portrait": portrait}
            lines.append(json.dumps({"person": name, **record}) + "\n")
        archive.writestr(_FACES, "".join(lines), zipfile.ZIP_DEFLATED)
    return len(lines)


def load_exported_model(path: StrPath) -> Model:
    """The model that the exported gallery used."""
    with _opened(path) as (_, header):
        name = _text(header["model"])
    try:
        return load_model(name)
    except ModelError as error:
        raise ModelError(
            f"{path} names a model that cannot be used: {error.cause.rstrip('.')}.", "name_model"
        ) from error


def exported_faces(path: StrPath) -> Iterator[tuple[str, StoredFace]]:
    with _opened(path) as (archive, _), archive.open(_FACES) as lines:
        while line := lines.readline(_MAX_PART_BYTES):
            record = json.loads(line)
            source = record["source"]
            crop = StoredFace(
                digest=_text(record["digest"]),
                number=_face_number(record["number"]),
                source=None if source is None else _text(source),
                framed_by=_text(record["framed_by"]),
                geometry=json.dumps(record["geometry"]),
                portrait=_read(archive, record["portrait"]),
            )
            yield queries.normal_name(record["person"]), crop


@contextmanager
def _opened(path: StrPath) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(_read(archive, _HEADER))
            if header["format"] != FORMAT:
                raise ValueError("another format")
            if header["version"] > FORMAT_VERSION:
                raise GalleryError(f"{path} was exported by a newer facegraph. Upgrade facegraph.")
            yield archive, header
    except OSError as error:
        raise GalleryError(f"{path} cannot be read: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise GalleryError(f"{path} is not a facegraph export, or is damaged ({error}).") from error


def _read(archive: zipfile.ZipFile, member: str) -> bytes:
    with archive.open(member) as file:
        content = file.read(_MAX_PART_BYTES)
    if len(content) == _MAX_PART_BYTES:
        raise ValueError(f"{member!r} is too large")
    return content


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    value.encode()  # JSON allows half a surrogate pair; SQLite does not.
    return value


def _face_number(value: object) -> int:
    if not isinstance(value, int) or not 0 < value < 2**31:
        raise ValueError(f"{value!r} is not the number of a face")
    return value


def _is_export(path: StrPath) -> bool:
    try:
        with _opened(path):
            return True
    except GalleryError:
        return False
