"""The export format: a ZIP of face crops, and lists of whose they are. It holds nothing tied to one model."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

from facegraph.base.files import StrPath
from facegraph.detection.face import Box
from facegraph.errors import FacegraphError, GalleryError
from facegraph.store import queries
from facegraph.store.crops import StoredFace, is_sound
from facegraph.store.names import normal_name
from facegraph.store.photos import File, Picture, Stamp
from facegraph.store.sightings import Standing

FORMAT = "facegraph-export"
HEADER, FACES, LIBRARY = "export.json", "faces.jsonl", "library.jsonl"
# Several times a PNG of pure noise. Nothing larger is unpacked, so a small archive cannot fill the memory.
_MAX_PART_BYTES = 2**18
_MAX_SHRINKAGE = 200  # Real lists deflate to a tenth.
# Python unpacks the other methods without a limit, however little is asked for.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    ArithmeticError,
)

Record = dict[str, Any]


def _face_1_to_2(face: Record) -> Record:
    number = PurePosixPath(face["portrait"]).stem
    return {"id": int(number) if number.isdecimal() else 0, **face, "scanned": None}


# Step n leads a line of faces.jsonl from version n to the next.
_STEPS: tuple[Callable[[Record], Record], ...] = (_face_1_to_2,)
FORMAT_VERSION = len(_STEPS) + 1


class Place(NamedTuple):
    """What the library knows of a scanned face. `photo` is the digest of its picture."""

    photo: bytes
    box: Box
    reason: str | None
    standing: Standing
    label: int | None
    rejected: list[str]


class ExportedFace(NamedTuple):
    id: int
    person: str | None
    crop: StoredFace
    place: Place | None


class ExportedPhoto(NamedTuple):
    picture: Picture
    taken: str | None
    erased: list[Box]


class ExportedFile(NamedTuple):
    photo: bytes
    file: File


class ExportedFolder(NamedTuple):
    path: str
    cropped: bool


# A number is the trace of a forgotten name.
LibraryEntry = ExportedPhoto | ExportedFile | ExportedFolder | int


def face_record(face: ExportedFace) -> Record:
    crop, place = face.crop, face.place
    portrait = f"faces/{face.id}.{'jpg' if place else 'png'}"
    scanned = place and {
        "photo": place.photo.hex(),
        "box": place.box,
        "reason": place.reason,
        "state": Standing(place.standing).name.lower(),
        "label": place.label,
        "rejected": place.rejected,
    }
    fields = crop._asdict() | {"geometry": json.loads(crop.geometry), "portrait": portrait}
    return {"id": face.id, "person": face.person, **fields, "scanned": scanned}


def library_record(entry: LibraryEntry) -> Record:
    match entry:
        case ExportedPhoto((pixels, sketch, width, height), taken, erased):
            size = {"width": width, "height": height}
            return {"photo": pixels.hex(), "sketch": sketch.hex(), **size, "taken": taken, "erased": erased}
        case ExportedFile(photo, file):
            content = {"digest": file.digest.hex(), "orientation": file.orientation}
            return {"file": file.path, "of": photo.hex(), **file.stamp._asdict(), **content}
        case ExportedFolder(path, cropped):
            return {"folder": path, "cropped": cropped}
    return {"forgotten": entry}


class Export:
    """An open export of any version. Every value is checked, since it may be someone else's file."""

    def __init__(self, archive: zipfile.ZipFile, path: StrPath) -> None:
        self._archive = archive
        header = json.loads(self._read(HEADER))
        if header["format"] != FORMAT:
            raise ValueError("another format")
        self._version = _number(header["version"], 1)
        if self._version > FORMAT_VERSION:
            raise GalleryError(f"{path} was exported by a newer facegraph. Upgrade facegraph.")
        self.model = _text(header["model"])
        self.gallery = _optional(_text, header.get("gallery"))

    def records(self) -> Iterator[Record]:
        """The lines of the list of faces, as today's version has them. One that is no record is empty."""
        for count, line in enumerate(self._lines(FACES), 1):
            if count > 2 * len(self._archive.filelist):
                raise ValueError("it lists far more faces than it holds")
            try:
                record = dict(json.loads(line))
                for step in _STEPS[self._version - 1 :]:
                    record = step(record)
            except _DAMAGE:
                record = {}
            yield record

    def face(self, record: Record) -> ExportedFace | str:
        """The face of a record or, if it is damaged, what to call it."""
        try:
            place = _optional(_place, record["scanned"])
            is_named = place is None or place.standing in (Standing.NAMED, Standing.LABELLED)
            crop = StoredFace(
                digest=_text(record["digest"]),
                number=_number(record["number"], 1),
                source=_optional(_text, record["source"]),
                framed_by=_text(record["framed_by"]),
                geometry=json.dumps(record["geometry"], separators=(",", ":") if place else None),
                portrait=self._read(record["portrait"]),
            )
            if is_sound(crop):
                return ExportedFace(
                    record["id"], normal_name(record["person"]) if is_named else None, crop, place
                )
        except (*_DAMAGE, FacegraphError, OSError):
            pass
        known = (str(record.get(field) or "")[:300] for field in ("id", "person", "source"))
        return queries.face_label(*known) if record else "a line of the list of faces"

    def library(self) -> Iterator[LibraryEntry]:
        if self._version > 1:
            yield from (_library_entry(json.loads(line)) for line in self._lines(LIBRARY))

    def _lines(self, member: str) -> Iterator[bytes]:
        with self._open(member) as lines:
            while line := lines.readline(_MAX_PART_BYTES):
                if len(line) == _MAX_PART_BYTES:
                    raise ValueError(f"a line of {member} is too long")
                yield line

    def _read(self, member: str) -> bytes:
        with self._open(member) as file:
            content = file.read(_MAX_PART_BYTES)
        if len(content) == _MAX_PART_BYTES:
            raise ValueError(f"{member!r} is too large")
        return content

    def _open(self, member: str) -> IO[bytes]:
        info = self._archive.getinfo(member)
        if info.compress_type not in _METHODS:
            raise ValueError(f"{member!r} is neither stored nor deflated")
        if info.file_size > _MAX_SHRINKAGE * info.compress_size + _MAX_PART_BYTES:
            raise ValueError(f"{member!r} is too large")
        return self._archive.open(info)


@contextmanager
def opened(path: StrPath) -> Iterator[Export]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield Export(archive, path)
    except OSError as error:
        raise GalleryError(f"{path} cannot be read: {error.strerror or error}.") from error
    except _DAMAGE as error:
        raise GalleryError(f"{path} is not a facegraph export, or is damaged ({error}).") from error


def _place(record: Record) -> Place:
    return Place(
        bytes.fromhex(record["photo"]),
        _box(record["box"]),
        _optional(_text, record["reason"]),
        Standing[_text(record["state"]).upper()],
        _optional(_number, record["label"]),
        [normal_name(name) for name in record["rejected"]],
    )


def _library_entry(record: Record) -> LibraryEntry:
    if "photo" in record:
        size = (_number(record[side], 1) for side in ("width", "height"))
        picture = Picture(bytes.fromhex(record["photo"]), bytes.fromhex(record["sketch"]), *size)
        if len(picture.sketch) != 64:
            raise ValueError("a sketch has 64 bytes")
        return ExportedPhoto(picture, _optional(_text, record["taken"]), list(map(_box, record["erased"])))
    if "file" in record:
        numbers = _number(record["size"], 0, 2**63), _number(record["modified"], -(2**63), 2**63)
        stamp, digest = Stamp(*numbers, _text(record["sidecars"])), bytes.fromhex(record["digest"])
        file = File(_path(record["file"]), 0, stamp, digest, _number(record["orientation"], 1, 9))
        return ExportedFile(bytes.fromhex(record["of"]), file)
    if "folder" in record:
        return ExportedFolder(_path(record["folder"]), bool(record["cropped"]))
    return _number(record["forgotten"])


def _optional(check: Callable[[Any], Any], value: object) -> Any:
    return None if value is None else check(value)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    value.encode()  # JSON allows half a surrogate pair; SQLite does not.
    return value


def _path(value: str) -> str:
    if b"\0" in os.fsencode(value) or not value:
        raise ValueError(f"{value!r} is not a path")
    return value


def _number(value: object, least: int = 0, beyond: int = 2**31) -> int:
    if not isinstance(value, int) or not least <= value < beyond:
        raise ValueError(f"{value!r} is out of range")
    return value


def _box(sides: list[object]) -> Box:
    x, y, width, height = sides
    return Box(_number(x), _number(y), _number(width, 1), _number(height, 1))
