"""Enrolled people: the SQLite file that holds them, and the search over it."""

from facegraph.gallery.enrolment import Enrolment
from facegraph.gallery.errors import InvalidNameError, NameTakenError, NoGalleryError, NotEnrolledError
from facegraph.gallery.gallery import Gallery
from facegraph.gallery.store import EnrolledPhoto

__all__ = [
    "EnrolledPhoto",
    "Enrolment",
    "Gallery",
    "InvalidNameError",
    "NameTakenError",
    "NoGalleryError",
    "NotEnrolledError",
]
