"""The requests and answers of the library's routes."""

from typing import Annotated, Any

from pydantic import Field

from facegraph.gallery import Summary
from facegraph.gallery.results import SidecarStatus, State
from facegraph.server.schemas import Box, Exact, Name, PictureSize, Who

MAX_NUMBER = 10**15
MAX_IDS = 10_000

FaceId = Annotated[int, Field(ge=0, le=MAX_NUMBER)]
GroupId = Annotated[str, Field(pattern=r"^g[0-9]{1,15}$")]
FaceOrGroup = Annotated[str, Field(pattern=r"^g?[0-9]{1,15}$", description="A face (123) or a group (g7).")]


class Paged(Exact):
    offset: int = Field(0, ge=0, le=MAX_NUMBER)
    limit: int | None = Field(
        None, ge=1, le=MAX_NUMBER, description="By default, all. X-Total-Count has the total."
    )

    @property
    def window(self) -> dict[str, Any]:
        return {"offset": self.offset, "limit": self.limit}


class GroupsOptions(Paged):
    min_size: int = Field(1, ge=1, le=MAX_NUMBER)
    faces_each: int | None = Field(
        None, ge=1, le=MAX_NUMBER, description="List only this many faces of a group."
    )


class FindOptions(Paged):
    name: list[Name] = Field([], max_length=100)
    any: bool = Field(False, description="Photos with any of these people, not all.")
    suggested: bool = Field(False, description="Count suggested faces too.")
    newest_first: bool = False


class FaceListOptions(Paged):
    name: Name | None = None
    state: list[State] = Field([], description="By default, confirmed and recognised.")
    group: GroupId | None = None


class PictureOptions(Exact):
    size: PictureSize = 2000


class PicturesOptions(Exact):
    id: list[FaceId] = Field(min_length=1, max_length=200)


class Chosen(Exact):
    id: list[FaceOrGroup] = Field(min_length=1, max_length=MAX_IDS)


class Naming(Chosen, Who):
    pass


class Erasing(Who):
    id: list[FaceId] = Field(min_length=1, max_length=MAX_IDS)


class ScanOptions(Exact):
    wait: bool = Field(False, description="Answer when the scan has ended.")


class XmpOptions(Exact):
    dry_run: bool = False


class Face(Exact):
    id: int
    photo: int | None = Field(description="Null for an enrolled face.")
    path: str | None
    box: Box
    person: str | None
    state: State
    score: float | None
    reason: str | None


class Group(Exact):
    group: GroupId
    size: int
    faces: list[Face]


class Photo(Exact):
    id: int
    path: str
    width: int
    height: int
    taken: str | None
    missing: bool
    faces: list[Face]


class Changed(Exact):
    faces: int


class Undone(Exact):
    undone: str | None = Field(description="Null if there was nothing to undo.")


class Sidecar(Exact):
    path: str
    status: SidecarStatus | None
    people: list[str]
    error: str | None


class Scan(Exact):
    running: bool
    stopped: bool
    stage: str
    done: int
    total: int
    files: dict[str, int] = Field(description="How many files had each status of `scan`, or were unreadable.")
    problems: list[str] = Field(description="The first hundred.")
    problem_count: int
    error: str | None = Field(description="Why the whole scan failed.")


class Status(Exact):
    name: str
    revision: int = Field(description="Changes whenever any process changes the gallery.")
    model: str
    upgrade: list[str] = Field(description="The commands that would move the gallery to a stronger model.")
    counts: Summary
    folders: list[str]
    scan: Scan
    last_change: str | None = Field(description="What an undo would take back.")
    max_photo_bytes: int
