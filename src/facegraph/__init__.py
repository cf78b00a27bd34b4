"""Face recognition across pose that runs locally, states its certainty and shows its evidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facegraph.base.parallel import Workers
    from facegraph.errors import FacegraphError
    from facegraph.evidence import explain
    from facegraph.gallery import Gallery
    from facegraph.recognition.catalog import load_model
    from facegraph.recognition.grouping import group
    from facegraph.recognition.model import Model
    from facegraph.recognition.results import Match, Verification
    from facegraph.recognition.training import train
    from facegraph.recognition.verification import verify

__version__ = "0.1.0"
__all__ = [
    "FacegraphError",
    "Gallery",
    "Match",
    "Model",
    "Verification",
    "Workers",
    "explain",
    "group",
    "load_model",
    "train",
    "verify",
]

# Names load on first use, so that `facegraph --help` imports no numeric library.
_HOMES = {
    "FacegraphError": "errors",
    "Gallery": "gallery",
    "Match": "recognition.results",
    "Model": "recognition.model",
    "Verification": "recognition.results",
    "Workers": "base.parallel",
    "explain": "evidence",
    "group": "recognition.grouping",
    "load_model": "recognition.catalog",
    "train": "recognition.training",
    "verify": "recognition.verification",
}
_ALGORITHMS = ("detection", "features", "matching", "reference")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"facegraph.{_HOMES[name]}"), name)
    if name in _ALGORITHMS:
        return import_module(f"facegraph.{name}")
    raise AttributeError(f"module 'facegraph' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_ALGORITHMS, "__version__"]
