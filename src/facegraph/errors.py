"""Errors that a user can act on. Each message names the cause and, where there is one, the remedy."""


class FacegraphError(Exception):
    """Base of every error that facegraph raises on purpose."""


class PhotoError(FacegraphError):
    """A photo cannot be read, or does not hold the face that was asked for."""


class NoFaceError(PhotoError):
    """No face was found in a photo."""


class ModelError(FacegraphError):
    """A model is missing, damaged or cannot do what was asked."""


class TrainingError(FacegraphError):
    """The photos given are not enough to train on."""


class GalleryError(FacegraphError):
    """A gallery is missing, damaged or does not hold what was asked for."""
