"""People and scanned photos: the gallery that holds them, and the searches over it."""

from facegraph.gallery.doubts import Doubt
from facegraph.gallery.enrolment import Enrolment
from facegraph.gallery.gallery import Gallery
from facegraph.gallery.results import (
    Group,
    LibraryFace,
    LibraryPhoto,
    Page,
    Person,
    Scanned,
    Sidecar,
    Summary,
)
from facegraph.store.errors import (
    AmbiguousError,
    DamagedFacesError,
    EnrolledFaceError,
    InvalidNameError,
    NameTakenError,
    NoGalleryError,
    NotEnrolledError,
    NotFoundError,
)
from facegraph.store.queries import EnrolledPhoto

__all__ = [
    "AmbiguousError",
    "DamagedFacesError",
    "Doubt",
    "EnrolledFaceError",
    "EnrolledPhoto",
    "Enrolment",
    "Gallery",
    "Group",
    "InvalidNameError",
    "LibraryFace",
    "LibraryPhoto",
    "NameTakenError",
    "NoGalleryError",
    "NotEnrolledError",
    "NotFoundError",
    "Page",
    "Person",
    "Scanned",
    "Sidecar",
    "Summary",
]
