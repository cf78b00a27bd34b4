"""Sorting unlabelled photos by person."""

import os
from collections.abc import Sized
from dataclasses import dataclass
from functools import cache
from itertools import tee
from pathlib import Path

import numpy as np

from facegraph.base.arrays import Floats, Integers
from facegraph.base.files import StrPath
from facegraph.base.options import DEFAULT_FMR, Progress, check_options
from facegraph.base.parallel import Workers
from facegraph.detection.face import Box
from facegraph.errors import FacegraphError
from facegraph.recognition.batches import Photos, each_photo, faces_many
from facegraph.recognition.catalog import load_model
from facegraph.recognition.linear_score import LinearScore, tangent_point
from facegraph.recognition.linkage import Threshold, link_by_average
from facegraph.recognition.model import Model
from facegraph.recognition.templates import Templates

# Each face is a chance for a stranger to join it. Past this many, the rate for each falls in proportion, so
# that a larger collection mixes no larger a share of its people. Chosen on CFP's people among FairFace's.
_FACES_AT_FULL_RATE = 250
# The share of the variance of strangers' scores that averaging over one side's photos leaves. Measured on CFP.
_LASTING_VARIANCE = 0.7


@dataclass(frozen=True)
class GroupedFace:
    """One face of a `Grouping`.

    Attributes
    ----------
    photo
        The position of its photo among those given.
    reason
        Why the face was too poor to judge; otherwise None.
    path
        Its photo's file, if that is one.
    """

    photo: int
    box: Box
    reason: str | None = None
    path: Path | None = None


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
        By position, why a photo could not be read.
    ungrouped
        The faces of groups smaller than was asked for.
    """

    groups: tuple[tuple[GroupedFace, ...], ...]
    unjudged: tuple[GroupedFace, ...]
    errors: dict[int, FacegraphError]
    ungrouped: tuple[GroupedFace, ...] = ()


def group(
    photos: Photos,
    *,
    model: Model | StrPath | None = None,
    cropped: bool = False,
    fmr: float = DEFAULT_FMR,
    min_size: int = 1,
    workers: Workers | None = None,
    progress: Progress | None = None,
) -> Grouping:
    """Sort every face in `photos` by person. Two faces of one photo never share a group.

    Two groups merge if strangers reach their mean score at most at the rate `fmr`, which is lowered for a
    large collection. A lower `fmr` mixes fewer people and splits more. A group has at
    least `min_size` faces. The photos are only read.
    """
    check_options(fmr=fmr)
    model = load_model(model)
    faces: list[GroupedFace] = []
    unjudged: list[GroupedFace] = []
    templates = [model.describe([])]
    errors: dict[int, FacegraphError] = {}
    listed, named = tee(each_photo(photos))
    given = list(listed) if isinstance(photos, Sized | os.PathLike) else listed  # Progress needs a length.
    outcomes = faces_many(given, model=model, cropped=cropped, workers=workers, progress=progress)
    for position, (outcome, photo) in enumerate(zip(outcomes, named, strict=True)):
        if isinstance(outcome, FacegraphError):
            errors[position] = outcome
            continue
        for found in outcome:
            face = GroupedFace(position, found.box, found.reason, photo if isinstance(photo, Path) else None)
            if face.reason:
                unjudged.append(face)
            else:
                faces.append(face)
                templates.append(found.template)
    rows = group_templates(model, Templates.join(templates), np.array([face.photo for face in faces]), fmr)
    groups = [tuple(faces[row] for row in group) for group in rows]
    ungrouped = tuple(face for group in groups if len(group) < min_size for face in group)
    return Grouping(
        tuple(each for each in groups if len(each) >= min_size), tuple(unjudged), errors, ungrouped
    )


def group_templates(
    model: Model, templates: Templates, photo_of: Integers, fmr: float = DEFAULT_FMR, *, among: int = 0
) -> list[list[int]]:
    """The row numbers of each person's templates, largest group first; `photo_of` numbers their photos.

    `among` is the number of faces in the whole collection, if these faces are only part of it.
    """
    if len(templates) == 0:
        return []
    templates = templates.widened()

    def score(rows: list[int], columns: list[int]) -> Floats:
        return model.scorer.scores(templates[rows], templates[columns])

    linear = LinearScore(model, *tangent_point(model, templates, photo_of))

    threshold = joining_threshold(model, max(len(templates), among), fmr)
    return link_by_average(linear.likeness(templates), photo_of, score=score, threshold=threshold)


def joining_threshold(model: Model, faces: int, fmr: float = DEFAULT_FMR) -> Threshold:
    """The mean score at which two groups merge, by their sizes, in a collection of this many faces.

    A few faces join a large group more easily: it stands for many chances, and its mean is less noisy. Groups of
    like size get no such ease, since they may be relatives, and to name two groups is less work than to part one.
    """

    @cache
    def threshold(smaller: int, larger: int) -> float:
        ratio = larger / smaller
        for_a_pair, least = model.scorer.threshold([fmr * min(1, _FACES_AT_FULL_RATE * ratio / faces), fmr])
        return float(max(for_a_pair * (_LASTING_VARIANCE + (1 - _LASTING_VARIANCE) / ratio) ** 0.5, least))

    return threshold
