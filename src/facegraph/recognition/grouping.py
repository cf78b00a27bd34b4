"""Sorting unlabelled photos by person."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from facegraph.base.arrays import Floats, Integers
from facegraph.base.files import StrPath
from facegraph.base.options import DEFAULT_FMR, Progress, check_options
from facegraph.base.parallel import Workers
from facegraph.detection.face import Box
from facegraph.detection.quality import flaw
from facegraph.errors import FacegraphError
from facegraph.images import Photo
from facegraph.recognition.calibration import threshold
from facegraph.recognition.catalog import load_model
from facegraph.recognition.linear_score import LinearScore, tangent_point
from facegraph.recognition.linkage import link_by_average
from facegraph.recognition.model import Model

# More faces hold more look-alikes. Past this many, the rate falls with the root of their number.
_FACES_AT_FULL_RATE = 250


@dataclass(frozen=True)
class GroupedFace:
    """One face of a `Grouping`.

    Attributes
    ----------
    photo
        The position of its photo among those given.
    reason
        Why the face was too poor to judge; otherwise None.
    """

    photo: int
    box: Box
    reason: str | None = None


@dataclass(frozen=True)
class Grouping:
    """Faces sorted by person.

    Attributes
    ----------
    groups
        The faces of each person, largest group first. A face that matches no other is a group of one.
    unjudged
        Faces too small, blurred or dark to place.
    errors
        By position, why a photo gave no face.
    """

    groups: tuple[tuple[GroupedFace, ...], ...]
    unjudged: tuple[GroupedFace, ...]
    errors: dict[int, FacegraphError]


def group(
    photos: Iterable[Photo],
    *,
    model: Model | StrPath | None = None,
    cropped: bool = False,
    fmr: float = DEFAULT_FMR,
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> Grouping:
    """Sort every face in `photos` by person. Two faces of one photo never share a group.

    Two groups merge if strangers reach their mean score at most at the rate `fmr`, which is lowered for a
    large collection. A lower `fmr` mixes fewer people and splits more. The photos are only read.
    """
    check_options(fmr=fmr)
    model = load_model(model)
    faces: list[GroupedFace] = []
    unjudged: list[GroupedFace] = []
    templates: list[Floats] = []
    tints: list[Floats] = []
    errors: dict[int, FacegraphError] = {}
    outcomes = (workers or Workers()).map(
        _describe_photo, (model, cropped), photos, progress=progress, stage="Describing faces"
    )
    for position, outcome in enumerate(outcomes):
        if isinstance(outcome, FacegraphError):
            errors[position] = outcome
            continue
        for box, reason, template, its_tint in outcome:
            face = GroupedFace(position, box, reason)
            if reason:
                unjudged.append(face)
            else:
                faces.append(face)
                templates.append(template)
                tints.append(its_tint)
    photo_of = np.array([face.photo for face in faces])
    rows = group_templates(model, np.array(templates), np.array(tints), photo_of, fmr=fmr)
    return Grouping(tuple(tuple(faces[row] for row in group) for group in rows), tuple(unjudged), errors)


def group_templates(
    model: Model, templates: Floats, tints: Floats, photo_of: Integers, *, fmr: float = DEFAULT_FMR
) -> list[list[int]]:
    """The row numbers of each person's templates, largest group first; `photo_of` numbers their photos."""
    if len(templates) == 0:
        return []
    rate = fmr * min(1, (_FACES_AT_FULL_RATE / len(templates)) ** 0.5)

    def score(rows: list[int], columns: list[int]) -> Floats:
        margins = model.setting_margin(tints[rows, None], tints[columns])
        return model.score(templates[rows], templates[columns]) - margins

    linear = LinearScore(model, *tangent_point(model, templates, photo_of))
    return link_by_average(
        linear.likeness(templates), photo_of, score=score, threshold=float(threshold(rate))
    )


def _describe_photo(shared: tuple[Model, bool], photo: Photo) -> list[tuple[Box, str | None, Floats, Floats]]:
    model, cropped = shared
    faces = model.find_faces(photo, cropped=cropped)
    templates = model.describe(faces)
    return [
        (face.box, flaw(face), template, face.tint) for face, template in zip(faces, templates, strict=True)
    ]
