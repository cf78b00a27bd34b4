"""Which face of a photo is meant."""

from collections.abc import Sequence

from facegraph.detection.face import Face
from facegraph.errors import PhotoError

_DOMINANT_AREA = 2.0


def choose_face(faces: Sequence[Face], number: int | None, label: str, must_dominate: bool = False) -> Face:
    """Return face `number`, counting from 1 with the largest first, or else the photo's subject.

    The subject is the largest face, with some preference for the middle of the photo. With `must_dominate`
    it needs twice the area of any other, since a wrong guess would be stored under someone's name.
    """
    if number is not None:
        if not 1 <= number <= len(faces):
            raise PhotoError(f"{label}: face {number} is not among its {len(faces)} face(s), counted from 1")
        return faces[number - 1]
    subject = max(faces, key=lambda face: face.prominence)
    if must_dominate and any(
        _area(face) * _DOMINANT_AREA > _area(subject) for face in faces if face is not subject
    ):
        raise PhotoError(f"{label}: it holds {len(faces)} faces and none clearly dominates", "choose_face")
    return subject


def _area(face: Face) -> int:
    return face.box.width * face.box.height
