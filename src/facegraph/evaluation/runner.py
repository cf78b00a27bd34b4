"""Running a protocol from its files to its figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers
from facegraph.base.files import StrPath
from facegraph.base.options import Method, Progress, check_options
from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.evaluation import figures as measure
from facegraph.evaluation.protocols import WITH_REFERENCE_SET, PhotoSet, load_reference_set, load_test_set
from facegraph.evaluation.results import Evaluation
from facegraph.evaluation.searches import search_gallery
from facegraph.evaluation.subjects import find_subjects
from facegraph.evaluation.trials import FUSED, Run, Scoring, describe_all, score_listed_pairs, score_peers
from facegraph.networks.embedder import as_embedder
from facegraph.recognition.calibration import LEVELS, Calibration, Fusion
from facegraph.recognition.catalog import load_model
from facegraph.recognition.conditions import CONDITIONS
from facegraph.recognition.experts import Experts
from facegraph.recognition.model import Model
from facegraph.recognition.training import TrainingOptions, train_on_faces


def evaluate(
    protocol: str,
    folder: StrPath,
    *,
    model: Model | StrPath | None = None,
    probes: StrPath | None = None,
    alone: bool = False,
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
        One of `PROTOCOLS`. For "folder", `folder` has one sub-folder a person; for "pairs" it is a CSV file.
    model
        If None, one is trained on the protocol's reference set, with `train_options` as for `train`.
        A protocol that has no such set uses the default model, unless `reference` names one.
    probes
        For "folder": the people to identify, while all of `folder` is enrolled. Any others are strangers.
    alone
        Measure the network `embedder=` by itself, with no training. It is so wherever there is no reference set.
    dense_alone
        Report the dense matcher among the experts too. That runs it on every pair, which is slow.
    reference
        The folder of the reference set, if it is not "london" or "cfp" beside `folder`.
    cropped
        For "folder" and "pairs": each photo is one face already.
    cache
        A folder that keeps the found faces for the next run.
    """
    check_options(method=method)
    run = Run(workers or Workers(), progress)
    test = load_test_set(protocol, Path(folder), probes=Path(probes) if probes else None, cropped=cropped)
    if model is not None and (train_options or reference or alone):
        raise FacegraphError("Give either a model, or the options for training one, not both.")
    can_train = reference is not None or protocol in WITH_REFERENCE_SET
    alone = alone or (not can_train and train_options.keys() == {"embedder"})
    if alone:
        if reference or train_options.keys() != {"embedder"}:
            raise FacegraphError(
                "A network alone is not trained: give an embedder, and no other training option."
            )
        model = _network_alone(train_options["embedder"])
        name = model.name
    elif model is None and (can_train or train_options):
        known = load_reference_set(
            protocol, Path(folder), Path(reference) if reference else None, cropped=cropped
        )
        model = _train(known, cache, {**train_options, "workers": run.workers, "progress": progress})
        name = f"{model.recipe} with {model.detector}, trained on {len(model.labels)} reference people"
    else:
        model = load_model(model)
        name = model.name
    faces = find_subjects(test, model.detector, cache=cache, workers=run.workers, progress=progress)
    return _measure(
        protocol, name, Scoring(model, method, dense_alone), test, faces, run, calibrated=not alone
    )


def _measure(
    protocol: str,
    name: str,
    scoring: Scoring,
    test: PhotoSet,
    faces: Sequence[Face | FacegraphError],
    run: Run,
    *,
    calibrated: bool,
) -> Evaluation:
    subjects = describe_all(scoring.model, faces, run)
    people = np.array([photo.person for photo in test.photos])
    yaws = np.array([face.yaw if face else np.nan for face in subjects])
    judged = np.array([face is not None and not face.reason for face in subjects])
    bands = measure.pose_labels(yaws)
    conditions = np.array([photo.condition or band for photo, band in zip(test.photos, bands, strict=True)])

    searches, figures = None, list[measure.Figure]()
    if test.task == "search":
        searches = search_gallery(scoring, test, subjects, run)
        trials = searches.as_pairs()
        for photos in searches.enrolled:
            judged[photos] = judged[photos].any()
        figures += measure.identification_figures(searches, people, conditions)
        figures += measure.open_set_figures(searches, people, calibrated=calibrated)
    else:
        trials = (score_listed_pairs if test.task == "verify" else score_peers)(scoring, test, subjects, run)
    stated_rates = partial(_stated_rates, scoring.model, judged) if calibrated else None
    fmrs = stated_rates(trials.first, trials.second, trials.scores[FUSED]) if stated_rates else None
    if test.task == "strangers":
        figures += measure.fairness_figures(trials, conditions, fmrs, judged)
    else:
        figures += measure.verification_figures(trials, people, yaws, fmrs, by_pose=searches is None)
    if not calibrated:  # The network is all of the model, and needs no column of its own.
        figures = [replace(each, estimates={FUSED: each.estimates[FUSED]}, leads={}) for each in figures]
    notes = tuple(_notes(scoring.model, test, failures=int(np.isnan(yaws).sum())))
    return Evaluation(
        protocol,
        name,
        scoring.method,
        tuple(figures),
        notes,
        test.photos,
        tuple(faces),
        conditions,
        trials,
        searches,
        stated_rates,
    )


def _stated_rates(
    model: Model, judged: Booleans, first: Integers, second: Integers, scores: Floats
) -> Floats:
    """As `Scorer.rates`: 1 where a face cannot be judged. A pair without a score keeps its NaN."""
    return np.where((judged[first] & judged[second]) | np.isnan(scores), model.scorer.rate(scores), 1)


def _network_alone(embedder: Any) -> Model:
    """A model whose score is its network's own, and which therefore states no rates."""
    network, pairs = as_embedder(embedder), (len(CONDITIONS), len(CONDITIONS))
    as_it_is = Fusion(
        np.ones((1, *pairs), np.float32), np.zeros(pairs, np.float32), np.zeros((len(LEVELS), *pairs))
    )
    return Model(
        "yunet", "default", Experts(network=network), Calibration(as_it_is), (), name=f"{network.name} alone"
    )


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
