"""Finding the subject's face in each photo of a set, with an optional cache on disk."""

import hashlib
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL

import facegraph
from facegraph.base.files import StrPath, private_file
from facegraph.base.options import DetectorName, Progress
from facegraph.base.parallel import Workers
from facegraph.detection.canvas import Frame
from facegraph.detection.face import Box, Face
from facegraph.errors import FacegraphError, NoFaceError, PhotoError
from facegraph.evaluation.protocols import PhotoSet
from facegraph.images import NamedBytes
from facegraph.networks.weights import YUNET
from facegraph.recognition.choice import choose_face
from facegraph.recognition.model import find_faces

# A change to any of these files may change what is found, and so starts a new cache.
_DETECTION_FILES = (
    "detection/*.py",
    "data/framer.onnx",
    "images/*.py",
    "recognition/choice.py",
)


@dataclass(frozen=True)
class _Search:
    detector: DetectorName
    cropped: bool
    central: bool
    cache: Path | None


def find_subjects(
    photos: PhotoSet,
    detector: DetectorName,
    *,
    cache: StrPath | None = None,
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> list[Face | PhotoError]:
    """Each photo's face, or the reason why it has none.

    With `cache`, faces are kept in private files below that folder, by the content of their photo and the
    version of the detector. They stay until the folder is deleted.
    """
    folder = None if cache is None else Path(cache) / f"{detector}-{_detection_digest()}"
    search = _Search(detector, photos.cropped, photos.central, folder)
    paths = [photo.path for photo in photos.photos]
    outcomes = (workers or Workers()).map(
        _find_subject, search, paths, progress=progress, stage="Finding faces"
    )
    return list(_faces_or_failures(outcomes))


def _faces_or_failures(outcomes: Iterable[Face | FacegraphError]) -> Iterator[Face | PhotoError]:
    for outcome in outcomes:
        if not isinstance(outcome, Face | PhotoError):
            raise outcome
        yield outcome


def _find_subject(search: _Search, path: Path | NamedBytes) -> Face:
    photo = NamedBytes.read(path) if isinstance(path, Path) else path
    if search.cache is None:
        face = _detect(search, photo)
    else:
        file = search.cache / f"{hashlib.sha256(photo).hexdigest()}-{search.cropped:d}{search.central:d}.npz"
        try:
            face = _load(file)
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
            _save(file, face := _detect(search, photo))
    if face is None:
        raise NoFaceError(f"{photo.name}: no face was found")
    return face


def _detect(search: _Search, photo: NamedBytes) -> Face | None:
    faces = find_faces(search.detector, photo, search.cropped)
    if not faces:
        return None
    return min(faces, key=lambda f: f.off_centre) if search.central else choose_face(faces, None, photo.name)


def _save(file: Path, face: Face | None) -> None:
    parts = {field.name: getattr(face, field.name, None) for field in fields(Face)}
    arrays: dict[str, Any] = {name: part for name, part in parts.items() if part is not None}
    with private_file(file) as output:
        np.savez(output, **arrays)


def _load(file: Path) -> Face | None:
    with np.load(file) as stored:
        parts = {name: array if array.ndim else array.item() for name, array in stored.items()}
    return (
        Face(box=Box(*parts.pop("box").tolist()), frame=Frame(*parts.pop("frame").tolist()), **parts)
        if parts
        else None
    )


def _detection_digest() -> str:
    digest = hashlib.sha256(f"{cv2.__version__} {PIL.__version__} {YUNET.sha256}".encode())
    for pattern in _DETECTION_FILES:
        for file in sorted(Path(facegraph.__file__).parent.glob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
