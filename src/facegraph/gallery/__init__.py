"""Enrolled people: the SQLite file that holds them, and the search over it."""

from facegraph.gallery.enrolment import Enrolment
from facegraph.gallery.gallery import Gallery
from facegraph.store.errors import InvalidNameError, NameTakenError, NoGalleryError, NotEnrolledError
from facegraph.store.queries import EnrolledPhoto

__all__ = [
    "EnrolledPhoto",
    "Enrolment",
    "Gallery",
    "InvalidNameError",
    "NameTakenError",
    "NoGalleryError",
    "NotEnrolledError",
]
