"""Face recognition across pose that runs locally, states its certainty and shows its evidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facegraph import detection, errors, evaluation, features, matching, reference
    from facegraph.base.parallel import Workers
    from facegraph.errors import FacegraphError
    from facegraph.evidence import explain
    from facegraph.gallery import Gallery
    from facegraph.images.folders import find_photos
    from facegraph.recognition.batches import faces, faces_many
    from facegraph.recognition.catalog import load_model
    from facegraph.recognition.described import DescribedFace
    from facegraph.recognition.grouping import group
    from facegraph.recognition.model import Model
    from facegraph.recognition.results import Match, Verification
    from facegraph.recognition.templates import Templates
    from facegraph.recognition.training import train
    from facegraph.recognition.verification import verify

__version__ = "0.1.0"
__all__ = [
    "DescribedFace",
    "FacegraphError",
    "Gallery",
    "Match",
    "Model",
    "Templates",
    "Verification",
    "Workers",
    "detection",
    "errors",
    "evaluation",
    "explain",
    "faces",
    "faces_many",
    "features",
    "find_photos",
    "group",
    "load_model",
    "matching",
    "reference",
    "train",
    "verify",
]

# Names load on first use, so that `facegraph --help` imports no numeric library.
_HOMES = {
    "DescribedFace": "recognition.described",
    "FacegraphError": "errors",
    "Gallery": "gallery",
    "Match": "recognition.results",
    "Model": "recognition.model",
    "Templates": "recognition.templates",
    "Verification": "recognition.results",
    "Workers": "base.parallel",
    "explain": "evidence",
    "faces": "recognition.batches",
    "faces_many": "recognition.batches",
    "find_photos": "images.folders",
    "group": "recognition.grouping",
    "load_model": "recognition.catalog",
    "train": "recognition.training",
    "verify": "recognition.verification",
}

if not TYPE_CHECKING:  # A type checker that saw it would let any misspelt name pass.

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(import_module(f"facegraph.{_HOMES[name]}"), name)
        if name in __all__:
            return import_module(f"facegraph.{name}")
        raise AttributeError(f"module 'facegraph' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
