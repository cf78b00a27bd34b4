"""The faces of photos, one photo or many, with no gallery."""

import os
from collections.abc import Generator, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from facegraph.base.files import StrPath
from facegraph.base.options import Progress
from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError, PhotoError
from facegraph.images import Photo, in_memory
from facegraph.images.folders import find_photos
from facegraph.recognition.catalog import load_model
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model

# One photo, a folder of them, or several photos.
Photos = Photo | Face | Iterable[Photo | Face]


def faces(
    photo: Photo | Face, *, model: Model | StrPath | None = None, cropped: bool = False, min_size: float = 0
) -> list[DescribedFace]:
    """The faces of a photo, largest first; none if there is nobody. Those under `min_size` pixels are left out."""
    return load_model(model).analyse(photo, cropped, min_size=min_size)


def faces_many(
    photos: Photos,
    *,
    model: Model | StrPath | None = None,
    cropped: bool = False,
    min_size: float = 0,
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> Generator[list[DescribedFace] | FacegraphError, None, None]:
    """`faces` for each photo, in parallel. Yields its faces or its error, in order."""
    analyse = partial(Model.analyse, cropped=cropped, min_size=min_size)
    return (workers or Workers()).map(
        analyse, load_model(model), each_photo(photos), progress=progress, stage="Describing faces"
    )


def each_photo(photos: Photos) -> Iterable[Photo | Face]:
    """The photos that an argument stands for, in a form that a worker can be sent."""
    if isinstance(photos, str | os.PathLike):
        return find_photos(photos)
    if isinstance(photos, bytes | Image.Image | np.ndarray | Face) or hasattr(photos, "read"):
        return [_portable(photos)]  # type: ignore[arg-type]  # An open file is iterable too.
    if not isinstance(photos, Iterable):
        raise PhotoError(f"expected photos, not {type(photos).__name__}")
    portable = map(_portable, photos)
    return list(portable) if isinstance(photos, list | tuple) else portable


def _portable(photo: Photo | Face) -> Photo | Face:
    if isinstance(photo, str | os.PathLike):
        return Path(photo)
    return photo if isinstance(photo, Face) else in_memory(photo)
