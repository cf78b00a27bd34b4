"""The gallery errors that are about the request rather than the file."""

from facegraph.errors import GalleryError


class NoGalleryError(GalleryError):
    """Nobody has ever been enrolled at this path."""


class InvalidNameError(GalleryError):
    """A person's name is empty, too long or not printable."""


class NotEnrolledError(GalleryError):
    """The gallery has no such person or photo."""


class NameTakenError(GalleryError):
    """Someone else has that name."""
