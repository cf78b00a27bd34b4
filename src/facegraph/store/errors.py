"""The gallery errors that are about the request rather than the file."""

from facegraph.errors import GalleryError


class NoGalleryError(GalleryError):
    """Nobody has ever been enrolled at this path."""


class InvalidNameError(GalleryError):
    """A person's name is empty, too long or not printable."""


class NotEnrolledError(GalleryError):
    """The gallery has no such person or photo."""


class NotFoundError(NotEnrolledError):
    """The gallery has no face, group or scanned photo of that id."""


class AmbiguousError(GalleryError):
    """A request fits several people or photos, which the message lists."""


class EnrolledFaceError(GalleryError):
    """What was asked can be done only to a scanned face."""


class DamagedFacesError(GalleryError):
    """Some faces were damaged, and the message names them. All the others were dealt with."""


class NameTakenError(GalleryError):
    """Someone else has that name."""
