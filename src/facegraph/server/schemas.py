"""The requests and answers of the API, for its OpenAPI document. `records` makes the answers."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from facegraph.base.options import DEFAULT_FMR, DEFAULT_TOP, Decision, Method
from facegraph.store.names import MAX_NAME_LENGTH

Box = Annotated[list[int], Field(min_length=4, max_length=4, description="x, y, width, height")]
Png = Annotated[str, Field(description="A PNG file in base64.")]
FaceNumber = Annotated[int | None, Field(ge=1, le=10_000, description="Which face: 1 is the largest.")]
Cropped = Annotated[bool, Field(description="Each photo is one face already.")]
PictureSize = Annotated[int, Field(ge=16, le=4096, description="The most pixels on the longer side.")]
PreviewSize = Annotated[
    int | None,
    Field(ge=16, le=4096, description="Also send the upright photo, with at most this many pixels a side."),
]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]


class Exact(BaseModel):
    """A mistyped option is refused, and the tests notice a record that has outgrown its description."""

    model_config = ConfigDict(extra="forbid")


class MatchOptions(Exact):
    cropped: Cropped = False
    method: Method = "auto"
    fmr: float = Field(DEFAULT_FMR, gt=0, lt=1, description="The false-match rate to decide at.")


class PairOptions(MatchOptions):
    face_a: FaceNumber = None
    face_b: FaceNumber = None
    cropped_a: bool = Field(False, description="Photo a is one face already.")
    cropped_b: bool = Field(False, description="Photo b is one face already.")


class ExplainOptions(PairOptions):
    sections: bool = Field(False, description="Send `sections` in place of `evidence`.")


class FacesOptions(Exact):
    cropped: Cropped = False
    embeddings: bool = False
    preview: PreviewSize = None


class IdentifyOptions(MatchOptions):
    face: FaceNumber = None
    top: int = Field(DEFAULT_TOP, ge=1, le=100, description="Candidates to list for each face.")
    preview: PreviewSize = None


class PeopleOptions(Exact):
    details: bool = Field(False, description="Also count each person's other faces and their photos.")


class Who(Exact):
    name: Name


class EnrolOptions(Who):
    cropped: Cropped = False
    face: FaceNumber = None
    existing: bool = Field(False, description="Refuse a name that is not in the gallery, as after a forget.")
    doubts: bool = Field(False, description="Also list the new faces that may be mistakes.")


class Renaming(Who):
    new_name: Name


class Merging(Who):
    into: Name


class Verification(Exact):
    a: str
    b: str
    score: float = Field(description="Higher is more alike.")
    fmr: float = Field(description="How often strangers score as high.")
    decision: Decision
    reason: str | None
    box_a: Box
    box_b: Box
    faces_a: int
    faces_b: int
    error: None


class Morph(Exact):
    a: Png
    b: Png
    flow: list[list[list[float]]] = Field(description="For each row and column of a: (down, right) to b.")


class Section(Exact):
    title: str
    caption: str
    picture: Png
    aspect: float = Field(description="Width over height.")


class Explanation(Verification):
    headline: str
    summary: str
    evidence: Png | None = None
    sections: list[Section] | None = None
    morph: Morph


class Preview(Exact):
    jpeg: str = Field(description="A JPEG file in base64.")
    width: int = Field(description="Of the upright photo at its full size, which boxes refer to.")
    height: int


class FoundFace(Exact):
    box: Box
    confidence: float
    landmarks: list[list[float]] | None
    yaw: float
    reason: str | None = Field(description="Why the face cannot be judged.")
    embedding: list[float] | None = None


class FoundFaces(Exact):
    path: str = Field(description="The upload's file name.")
    error: None
    faces: list[FoundFace]
    preview: Preview | None = None


class Candidate(Exact):
    person: str
    score: float
    fmr: float
    odds: str | None = Field(None, description="With `preview`: `fmr` in words.")


class Match(Exact):
    box: Box
    person: str | None = Field(description="Null if unknown.")
    candidates: list[Candidate]
    reason: str | None
    suggestion: str | None = Field(description="A name that is likely, but not sure.")


class Identification(Exact):
    path: str = Field(description="The upload's file name.")
    error: None
    faces: list[Match]
    preview: Preview | None = None


class Person(Exact):
    person: str
    faces: int


class PersonInDetail(Person):
    recognised: int
    suggested: int
    photos: int
    cover: int = Field(description="The id of a face to show for them.")


class Doubt(Exact):
    face: int
    reason: str = Field(description='Completes "This face ...".')


class Enrolled(Person):
    added: int
    doubts: list[Doubt] | None = None


class Failure(Exact):
    error: str


_FAILURES = {
    400: "The upload is not well-formed multipart data.",
    401: "The token is missing or wrong.",
    404: "The gallery has no such person, face, group or photo, or does not exist yet.",
    409: "The name is taken or ambiguous, the face was enrolled, or there is no folder to scan.",
    413: "The request is too large.",
    422: "A photo or an option cannot be used.",
    500: "The gallery or its model cannot be used.",
    503: "The queue is full.",
}


def failures(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Failure, "description": _FAILURES[status]} for status in statuses}


def picture(*formats: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {f"image/{name}": {} for name in formats}}}
