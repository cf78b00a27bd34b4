"""Errors that a user can act on. Each names its cause, and each interface words the remedy in its own terms."""

from collections.abc import Mapping
from typing import Literal

Remedy = Literal[
    "crop", "choose_face", "reindex", "name_model", "name_reference", "other_port", "pull_from", "model_moved"
]
# How one interface words the remedies that it offers. A text may use the error's details, as in "{model}".
Remedies = Mapping[Remedy, str]

_IN_PYTHON: Remedies = {
    "crop": " (if the photo is one face already, pass cropped=True)",
    "choose_face": "; choose one with face=N (1 is the largest)",
    "reindex": " To describe its stored faces with {model}, call Gallery({gallery!r}).reindex({model!r}).",
    "name_model": " To import with another model, pass model= to Gallery.",
    "name_reference": " Pass it as reference=.",
    "pull_from": " Or fetch the file on another machine, and pass its folder as source=.",
    "model_moved": " If it has moved, call Gallery({gallery!r}).reindex with its new path, or else 'builtin'.",
    "other_port": " Pass another as port=.",
}


class FacegraphError(Exception):
    """Base of every error that facegraph raises on purpose."""

    def __init__(self, cause: str = "", remedy: Remedy | None = None, **details: str) -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.details = cause, remedy, details

    def __str__(self) -> str:
        return self.worded(_IN_PYTHON)

    def worded(self, remedies: Remedies) -> str:
        """The cause, followed by the remedy if `remedies` offers it."""
        return self.cause + (remedies.get(self.remedy, "").format(**self.details) if self.remedy else "")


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
