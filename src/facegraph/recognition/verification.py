"""Are two faces one person?"""

from collections.abc import Sequence
from dataclasses import replace

from facegraph.base.files import StrPath
from facegraph.base.options import DEFAULT_FMR, Method
from facegraph.detection.face import Face
from facegraph.errors import PhotoError
from facegraph.images import Photo
from facegraph.networks.weights import is_pulled
from facegraph.recognition.catalog import load_model
from facegraph.recognition.choice import choose_face
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model, label_of, no_face_in
from facegraph.recognition.results import Verification

FaceChoice = int | tuple[int | None, int | None] | None


def verify(
    a: Photo | Face,
    b: Photo | Face,
    *,
    model: Model | StrPath | None = None,
    cropped: bool = False,
    face: FaceChoice = None,
    method: Method = "auto",
    fmr: float = DEFAULT_FMR,
) -> Verification:
    """Say whether two photos show one person.

    Parameters
    ----------
    a, b
        Paths, files' bytes, binary files, PIL images, RGB arrays, or faces from `facegraph.faces`.
    cropped
        Each photo is one face already, so it never fails for want of a detection.
    face
        Which face of a group photo, counting from 1 with the largest first; a pair chooses for each photo.
    fmr
        The decision is "same" only if strangers score as high at most this often.
    """
    model = load_model(model)
    return decide(model, find_pair(model, a, b, cropped=cropped, face=face), method=method, fmr=fmr)


def find_pair(
    model: Model, a: Photo | Face, b: Photo | Face, *, cropped: bool, face: FaceChoice
) -> tuple[DescribedFace, DescribedFace]:
    """The face that is meant in each photo."""
    first, second = (find_meant(model, each, cropped=cropped, face=face) for each in ((a, 0), (b, 1)))
    check_choice((first, second), face)
    return first, second


def find_meant(
    model: Model, photo_and_side: tuple[Photo | Face, int], *, cropped: bool, face: FaceChoice
) -> DescribedFace:
    """The face that is meant on one side of a pair. A single number is meant for group photos."""
    photo, side = photo_and_side

    def choose(found: list[Face]) -> Face:
        number = face[side] if isinstance(face, tuple) else face if len(found) > 1 else None
        return choose_face(found, number, label_of(photo))

    if faces := model.analyse(photo, cropped, choose=choose):
        return faces[0]
    raise no_face_in(photo)


def check_choice(pair: Sequence[DescribedFace], face: FaceChoice) -> None:
    if isinstance(face, int) and all(each.number != face for each in pair):
        raise PhotoError(f"face {face} is in neither photo: each has one face, and they are counted from 1")


def decide(
    model: Model, pair: tuple[DescribedFace, DescribedFace], *, method: Method, fmr: float
) -> Verification:
    answer = model.scorer.verify(*pair, method, fmr)
    if answer.reason and model.name == "builtin" and not is_pulled("pretrained"):
        return replace(
            answer, reason=f"{answer.reason}; `facegraph models pull pretrained` fetches a stronger model"
        )
    return answer
