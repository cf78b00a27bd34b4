"""The requests and answers of the API, for its OpenAPI document. `recognition.records` makes the answers."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from facegraph.base.options import DEFAULT_FMR, DEFAULT_TOP, Decision, Method
from facegraph.store.names import MAX_NAME_LENGTH

Box = Annotated[list[int], Field(min_length=4, max_length=4, description="x, y, width, height")]
Png = Annotated[str, Field(description="A PNG file in base64.")]
FaceNumber = Annotated[int | None, Field(ge=1, le=10_000, description="Which face: 1 is the largest.")]
Cropped = Annotated[bool, Field(description="Each photo is one face already.")]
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


class IdentifyOptions(MatchOptions):
    face: FaceNumber = None
    top: int = Field(DEFAULT_TOP, ge=1, le=100, description="Candidates to list for each face.")


class Who(Exact):
    name: Name


class EnrolOptions(Who):
    cropped: Cropped = False
    face: FaceNumber = None


class Renaming(Who):
    new_name: Name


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


class Explanation(Verification):
    evidence: Png
    morph: Morph


class Candidate(Exact):
    person: str
    score: float
    fmr: float


class Match(Exact):
    box: Box
    person: str | None = Field(description="Null if unknown.")
    candidates: list[Candidate]
    reason: str | None


class Identification(Exact):
    path: str = Field(description="The upload's file name.")
    error: None
    faces: list[Match]


class Person(Exact):
    person: str
    faces: int


class Enrolled(Person):
    added: int


class Failure(Exact):
    error: str


_FAILURES = {
    400: "The upload is not well-formed multipart data.",
    401: "The token is missing or wrong.",
    404: "Nobody has that name, or nobody is enrolled yet.",
    409: "Someone else has that name.",
    413: "The request is too large.",
    422: "A photo or an option cannot be used.",
    500: "The gallery or its model cannot be used.",
    503: "The queue is full.",
}


def failures(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Failure, "description": _FAILURES[status]} for status in statuses}
