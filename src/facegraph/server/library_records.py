"""The JSON records of the photo library, which the command line and the server share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facegraph.errors import FacegraphError
    from facegraph.gallery import Group, LibraryFace, LibraryPhoto, Scanned, Sidecar

# How an interface words an error.
Wording = Callable[["FacegraphError"], str]


def scan_record(file: "Scanned", worded: Wording = str) -> dict[str, Any]:
    error = file.error and worded(file.error)
    return {
        "path": file.path,
        "status": file.status,
        "faces": file.faces,
        "error": error,
        "copy_of": file.copy_of,
    }


def face_record(face: "LibraryFace") -> dict[str, Any]:
    return face._asdict()


def group_record(group: "Group") -> dict[str, Any]:
    return {"group": group.id, "size": group.size, "faces": list(map(face_record, group.faces))}


def find_record(photo: "LibraryPhoto") -> dict[str, Any]:
    return photo._asdict() | {"faces": list(map(face_record, photo.faces))}


def sidecar_record(sidecar: "Sidecar", worded: Wording = str) -> dict[str, Any]:
    error = sidecar.error and worded(sidecar.error)
    return {"path": sidecar.path, "status": sidecar.status, "people": sidecar.people, "error": error}
