"""What a gallery answers about its photo library."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from facegraph.detection.face import Box
from facegraph.errors import FacegraphError

State = Literal["confirmed", "recognised", "suggested", "unnamed", "hidden"]
ScanStatus = Literal["added", "unchanged", "changed", "moved", "missing"]
SidecarStatus = Literal["created", "updated", "unchanged"]

Item = TypeVar("Item")


class Page(list[Item]):
    """Part of a long list. `total` is the length of the whole."""

    def __init__(self, items: Iterable[Item] = (), total: int = 0) -> None:
        super().__init__(items)
        self.total = total


class LibraryFace(NamedTuple):
    """A scanned face, or an enrolled one, whose `photo` is None.

    Attributes
    ----------
    person
        Who it is, or may be; None if `state` is "unnamed" or "hidden".
    score
        For a recognised or suggested face, how like that person it is.
    reason
        Why it is too poor to judge; otherwise None.
    """

    id: int
    photo: int | None
    path: str | None
    box: Box
    person: str | None
    state: State
    score: float | None = None
    reason: str | None = None


class LibraryPhoto(NamedTuple):
    """A scanned photo, however many files hold it. Its size is upright, and `taken` is ISO 8601 or None."""

    id: int
    path: str
    width: int
    height: int
    taken: str | None
    missing: bool
    faces: tuple[LibraryFace, ...]


class Group(NamedTuple):
    """Unnamed faces that seem to be one person: `size` of them, of which `faces` may be the first few."""

    id: str
    size: int
    faces: tuple[LibraryFace, ...]


@dataclass(frozen=True)
class Person:
    """A person's numbers of faces, where `confirmed` includes the enrolled ones, and the id of one to show."""

    name: str
    confirmed: int
    recognised: int
    suggested: int
    photos: int
    cover: int


@dataclass(frozen=True)
class Summary:
    """How much a gallery holds. `faces` counts the scanned ones, and `missing` counts photos."""

    people: int = 0
    photos: int = 0
    missing: int = 0
    faces: int = 0
    groups: int = 0
    suggested: int = 0
    hidden: int = 0


class Scanned(NamedTuple):
    """What a scan made of one file. `status` is None if it could not be read.

    An `error` beside a status is about the names in its XMP. `copy_of` is another file with the same picture.
    """

    path: str
    status: ScanStatus | None
    faces: int
    error: FacegraphError | None = None
    copy_of: str | None = None


@dataclass(frozen=True)
class Sidecar:
    """What became of one XMP sidecar. `status` is None if it was left alone because of `error`."""

    path: str
    status: SidecarStatus | None
    people: tuple[str, ...]
    error: FacegraphError | None = None
