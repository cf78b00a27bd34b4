"""Finding a model by its name or path."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from facegraph.base.files import StrPath
from facegraph.errors import ModelError
from facegraph.networks.weights import PULLS, is_pulled
from facegraph.recognition import model_file
from facegraph.recognition.model import Model

SHIPPED = {
    "builtin": "The reference graph and the dense matcher; needs no download",
    "pretrained": "YuNet and the face network SFace; far more accurate on everyday photos",
}


@dataclass(frozen=True)
class ModelInfo:
    name: str
    ready: bool
    description: str


def list_models() -> list[ModelInfo]:
    return [ModelInfo(name, _is_ready(name), description) for name, description in SHIPPED.items()]


def load_model(model: Model | StrPath | None = None) -> Model:
    """Load "builtin", "pretrained" or a model file. None means "pretrained" once it is pulled, else "builtin"."""
    if isinstance(model, Model):
        return model
    if model is None:
        model = "pretrained" if _is_ready("pretrained") else "builtin"
    if isinstance(model, str) and model in SHIPPED:
        if not _is_ready(model):
            raise ModelError(f"The model {model} has not been pulled. Run `facegraph models pull {model}`.")
        return _load(Path(__file__).parents[1] / "data" / f"{model}.npz", model, 0)
    path = Path(model).absolute()
    if not path.is_file():
        raise ModelError(f"There is no model {model}. Give a model file, or one of: {', '.join(SHIPPED)}.")
    return _load(path, str(path), path.stat().st_mtime_ns)


def _is_ready(name: str) -> bool:
    return name not in PULLS or is_pulled(name)


@lru_cache(maxsize=4)
def _load(path: Path, name: str, modified: int) -> Model:
    """`modified` only keeps a rewritten file from being served out of the cache."""
    model = model_file.load(path)
    if not isinstance(model, Model):
        raise ModelError(f"{path} is not a facegraph model.")
    return replace(model, name=name)
