"""Building a model from photos of reference people."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from facegraph.base.arrays import Integers
from facegraph.base.files import StrPath
from facegraph.base.options import DetectorName, Progress
from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.detection.quality import shows_a_face
from facegraph.errors import FacegraphError, ModelError, PhotoError, TrainingError
from facegraph.images import Photo, photo_label
from facegraph.images.folders import find_people
from facegraph.networks.embedder import fit_embedder
from facegraph.recognition.choice import choose_face
from facegraph.recognition.model import Model, find_faces, no_face_in
from facegraph.recognition.training.average_faces import fit_missing_kinds, likeness_to_averages
from facegraph.recognition.training.lookalikes import gather_lookalikes
from facegraph.recognition.training.offset_fitting import WITH_STRANGERS, WITHOUT_STRANGERS, fit_offsets
from facegraph.recognition.training.recipes import Recipe, fit_experts
from facegraph.recognition.training.validation import calibrate, hold_out, summarise
from facegraph.reference.selection import select_people

People = StrPath | Mapping[str, Sequence[Photo]]

LEAST_PEOPLE, LEAST_PHOTOS = 10, 2
LEAST_STRANGERS = 200
_MEASURED_TAIL_STRETCH = 1.15  # Offsets that strangers have taught take the look-alikes out of the tail.
# Without a network, whatever two photos share looks like a shared feature: a lamp, a backdrop, a hand.
# No one face shows that, so every pair must score more, above all in a model meant for settings not seen.
_MARGIN_AT_HOME, _MARGIN_ELSEWHERE = 0.6, 1.6
_FOLDS = 3
_USUALLY_DETECTED = 0.8


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(Recipe):
    """The keyword options of `train`: these, and those of `Recipe`.

    Attributes
    ----------
    select
        Keep only this many reference people, the most diverse; "auto" chooses how many.
    calibrate_on
        Other people, whose scores also count in the calibration. Only fusion weights and quantiles come from them.
    strangers
        Faces of many different people, by kind, such as one age, gender and ancestry. The stated rate then holds
        within each kind. Without them it holds for faces like the reference people's, and is cautious for others.
    """

    select: int | Literal["auto"] | None = None
    cropped: bool = False
    calibrate_on: People | None = None
    strangers: People | None = None
    credit: str = ""
    workers: Workers | None = None
    progress: Progress | None = None
    skipped: list[FacegraphError] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.select, int) and self.select < LEAST_PEOPLE:
            raise TrainingError(f"Select at least {LEAST_PEOPLE} people, not {self.select}.")


def train(people: People, **options: Any) -> Model:
    """Build a model from a folder with one sub-folder a person, or from a mapping of names to photos.

    The `options` are those of `TrainingOptions`. Photos without a usable face are left out, and their errors
    are appended to the list `skipped` if one is given. `model.validation` holds the cross-validated accuracy.
    """
    return train_on_faces(*_find_subjects(people, TrainingOptions(**options)), **options)


def train_on_faces(faces: Sequence[Face], people: Sequence[str], **options: Any) -> Model:
    """`train`, from faces that have been found already and the name of each one's person."""
    asked = TrainingOptions(**options)
    _require_enough(Counter(people), "usable photos")
    names = np.array(people)
    if asked.select is not None:
        labels, numbers = np.unique(names, return_inverse=True)
        crops, yaws = np.stack([face.crop for face in faces]), np.array([face.yaw for face in faces])
        kept = np.isin(numbers, select_people(crops, numbers, yaws, asked.select, seed=asked.seed))
        if len(set(names[kept])) >= LEAST_PEOPLE:
            faces, names = [faces[row] for row in np.flatnonzero(kept).tolist()], names[kept]
    labels, numbers = np.unique(names, return_inverse=True)
    running: dict[str, Any] = {
        "seed": asked.seed,
        "workers": asked.workers or Workers(),
        "progress": asked.progress,
    }

    if asked.network:
        asked = replace(asked, embedder=fit_embedder(asked.network, faces, numbers))
    strangers, kinds = (
        _find_subjects(asked.strangers, asked, of_people=False) if asked.strangers else ([], [])
    )
    folds = _deal_into_folds(numbers, asked.seed)
    rounds, likenesses = [], []
    for fold in range(_FOLDS):
        known, unseen = (
            [faces[row] for row in np.flatnonzero(side).tolist()] for side in (folds != fold, folds == fold)
        )
        experts = fit_experts(known, numbers[folds != fold], asked, strangers)
        stage = f"Validating {fold + 1} of {_FOLDS}"
        rounds.append(
            hold_out(experts, unseen, numbers[folds == fold], share=1 / _FOLDS, stage=stage, **running)
        )
        likenesses.append(likeness_to_averages(experts, rounds[-1].vectors))

    experts = fit_experts(faces, numbers, asked, strangers)
    collections = [rounds]
    if asked.calibrate_on is not None:
        others, other_names = _find_subjects(asked.calibrate_on, asked)
        other_numbers = np.unique(other_names, return_inverse=True)[1]
        collections.append(
            [hold_out(experts, others, other_numbers, share=1, stage="Calibrating", **running)]
        )
    calibration = calibrate(collections, has_network=bool(experts.network))
    if not experts.network:
        for_elsewhere = strangers or asked.calibrate_on is not None
        calibration = replace(calibration, margin=_MARGIN_ELSEWHERE if for_elsewhere else _MARGIN_AT_HOME)
    if strangers:
        calibration = replace(calibration, tail_stretch=_MEASURED_TAIL_STRETCH)

    # The reference people are one more kind of look-alikes, since they often share a camera and a room.
    kind_numbers = np.r_[np.zeros_like(numbers), np.unique(kinds, return_inverse=True)[1] + 1]
    crowd = [*faces, *strangers], kind_numbers, np.r_[numbers, len(labels) + np.arange(len(strangers))]
    lookalikes = gather_lookalikes(experts, asked.detector_name, *crowd, **running)
    stance = WITH_STRANGERS if strangers else WITHOUT_STRANGERS
    offsets = fit_offsets(lookalikes, calibration.templates, stance, asked.seed)
    if not strangers:
        whole = lookalikes.measures.vectors[lookalikes.sets >= 0]
        missing = fit_missing_kinds(experts, whole, np.concatenate(likenesses))
        offsets = replace(offsets, missing_kinds=missing)
    validation = {"people": len(labels), "photos": len(faces), **summarise(rounds, calibration)}
    return Model(
        asked.detector_name,
        asked.recipe,
        experts,
        calibration,
        tuple(labels.tolist()),
        asked.credit,
        validation,
        offsets,
        takes_any_crop=np.mean([shows_a_face(face) for face in faces]).item() < _USUALLY_DETECTED,
    )


def _deal_into_folds(people: Integers, seed: int) -> Integers:
    """Each face's fold. People are dealt out by their number of photos, so that every fold has true pairs."""
    counts = np.bincount(people)
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    return np.asarray(np.argsort(shuffled[np.argsort(-counts[shuffled], kind="stable")])[people] % _FOLDS)


def _find_subjects(
    people: People, asked: TrainingOptions, *, of_people: bool = True
) -> tuple[list[Face], list[str]]:
    photos_of = find_people(people) if isinstance(people, str | os.PathLike) else people
    require = _require_enough if of_people else _require_a_crowd
    require({name: len(photos) for name, photos in photos_of.items()}, "photos")
    labelled = [(name, photo) for name, photos in photos_of.items() for photo in photos]
    outcomes = (asked.workers or Workers()).map(
        _find_subject,
        (asked.detector_name, asked.cropped),
        [photo for _, photo in labelled],
        progress=asked.progress,
        stage="Finding faces",
    )
    faces, names = [], []
    for (name, _), outcome in zip(labelled, outcomes, strict=True):
        if isinstance(outcome, PhotoError):
            asked.skipped.append(outcome)
        elif isinstance(outcome, FacegraphError):
            raise ModelError(str(outcome))
        else:
            faces.append(outcome)
            names.append(name)
    require(Counter(names), "photos in which a face was found")
    return faces, names


def _find_subject(how: tuple[DetectorName, bool], photo: Photo) -> Face:
    detector, cropped = how
    if faces := find_faces(detector, photo, cropped, subject_only=True):
        return choose_face(faces, None, photo_label(photo))
    raise no_face_in(photo)


def _require_a_crowd(counts: Mapping[str, int], what: str) -> None:
    if (total := sum(counts.values())) < LEAST_STRANGERS:
        raise TrainingError(
            f"The strangers need {LEAST_STRANGERS} or more {what}, in one sub-folder a kind. They have {total}."
        )


def _require_enough(counts: Mapping[str, int], what: str) -> None:
    enough = sum(count >= LEAST_PHOTOS for count in counts.values())
    if enough < LEAST_PEOPLE:
        raise TrainingError(
            f"Training needs at least {LEAST_PEOPLE} people, one sub-folder each, with {LEAST_PHOTOS} or more {what} "
            f"(3 or more work better). Only {enough} of {len(counts)} have that many."
        )
