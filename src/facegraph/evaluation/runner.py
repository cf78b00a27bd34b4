"""Running a protocol from its files to its figures."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from facegraph.base.files import StrPath
from facegraph.base.options import Method, Progress, check_options
from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.evaluation.figures import identification_figures, pose_labels, verification_figures
from facegraph.evaluation.protocols import PhotoSet, load_reference_set, load_test_set
from facegraph.evaluation.results import Evaluation
from facegraph.evaluation.subjects import find_subjects
from facegraph.evaluation.trials import FUSED, Scoring, identify_probes, score_listed_pairs
from facegraph.recognition.catalog import load_model
from facegraph.recognition.model import Model
from facegraph.recognition.training import TrainingOptions, train_on_faces


def evaluate(
    protocol: str,
    folder: StrPath,
    *,
    model: Model | StrPath | None = None,
    method: Method = "auto",
    dense_alone: bool = False,
    reference: StrPath | None = None,
    cropped: bool = False,
    cache: StrPath | None = None,
    workers: Workers | None = None,
    progress: Progress | None = None,
    **train_options: Any,
) -> Evaluation:
    """Measure a model end to end. A photo that gives no face counts as an error.

    Parameters
    ----------
    protocol
        One of `PROTOCOLS`; "folder" is any folder with one sub-folder a person.
    model
        If None, one is trained on the protocol's reference set, with `train_options` as for `train`.
        "folder" has no such set unless `reference` names one, and otherwise uses the default model.
    dense_alone
        Report the dense matcher among the experts too. That runs it on every pair, which is slow.
    reference
        The folder of the reference set, if it is not "london" or "cfp" beside `folder`.
    cropped
        For "folder": each photo is one face already.
    cache
        A folder that keeps the found faces for the next run.
    """
    check_options(method=method)
    workers = workers or Workers()
    test = load_test_set(protocol, Path(folder), cropped=cropped)
    asks_for_training = bool(train_options or reference)
    if model is not None and asks_for_training:
        raise FacegraphError("Give either a model, or the options for training one, not both.")
    if model is None and (asks_for_training or protocol != "folder"):
        known = load_reference_set(
            protocol, Path(folder), Path(reference) if reference else None, cropped=cropped
        )
        model = _train(known, cache, {**train_options, "workers": workers, "progress": progress})
        name = f"{model.recipe} with {model.detector}, trained on {len(model.labels)} reference people"
    else:
        model = load_model(model)
        name = model.name

    faces = find_subjects(test, model.detector, cache=cache, workers=workers, progress=progress)
    run = score_listed_pairs if test.pairs else identify_probes
    trials = run(Scoring(model, method, dense_alone), test, faces, workers, progress)

    people = np.array([photo.person for photo in test.photos])
    yaws = np.array([face.yaw if isinstance(face, Face) else np.nan for face in faces])
    conditions = np.array(
        [p.condition or band for p, band in zip(test.photos, pose_labels(yaws), strict=True)]
    )
    figures = (
        *(identification_figures(trials, people, conditions) if trials.ranks else ()),
        *verification_figures(trials, people, yaws, model.scorer.rate(trials.scores[FUSED])),
    )
    notes = tuple(_notes(model, test, failures=int(np.isnan(yaws).sum())))
    return Evaluation(protocol, name, method, figures, notes, test.photos, tuple(faces), conditions, trials)


def _train(known: PhotoSet, cache: StrPath | None, options: dict[str, Any]) -> Model:
    asked = TrainingOptions(**options)
    faces = find_subjects(
        known, asked.detector_name, cache=cache, workers=asked.workers, progress=asked.progress
    )
    people = [photo.person for photo, face in zip(known.photos, faces, strict=True) if isinstance(face, Face)]
    return train_on_faces([face for face in faces if isinstance(face, Face)], people, **options)


def _notes(model: Model, test: PhotoSet, failures: int) -> Iterator[str]:
    if seen := test.people.intersection(model.labels):
        yield (
            f"Warning: going by their names, this model was trained on {len(seen)} of the {len(test.people)} "
            "test people. These figures flatter it, and say nothing of how it does on other people."
        )
    if failures:
        yield f"{failures} of {len(test.photos)} photos gave no face; their trials count as errors."
