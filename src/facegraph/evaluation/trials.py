"""Scoring a protocol's faces as `verify` and `identify` would, and with each expert alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers
from facegraph.base.options import Method, Progress
from facegraph.base.parallel import Workers
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.evaluation import metrics
from facegraph.evaluation.datasets import DatasetError
from facegraph.evaluation.protocols import PhotoSet
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model
from facegraph.recognition.scorer import SHORT_LIST
from facegraph.recognition.templates import Templates

# The scorer that is the whole model; the others are named after its experts.
FUSED = "model"
MAX_RANK = 10

_FOLDS = 10
_MOST_STRANGER_PAIRS = 300_000

Result = TypeVar("Result")


@dataclass(frozen=True)
class Scoring:
    """A model, and how it is asked to score."""

    model: Model
    method: Method
    dense_alone: bool


@dataclass(frozen=True)
class Trials:
    """Scored pairs of photos, which are given by their positions in a `PhotoSet`.

    Attributes
    ----------
    scores
        For each scorer, a score a pair; NaN where a photo gave no face.
    probes, ranks
        The photos that were identified, and the rank that each scorer gave their person. Empty for pairs.
    """

    first: Integers
    second: Integers
    same: Booleans
    folds: Integers
    scores: dict[str, Floats]
    probes: Integers
    ranks: dict[str, Floats]


def score_listed_pairs(
    scoring: Scoring,
    test: PhotoSet,
    faces: Sequence[Face | FacegraphError],
    workers: Workers,
    progress: Progress | None,
) -> Trials:
    """Score the pairs that `test` lists."""
    position = {photo: index for index, photo in enumerate(test.photos)}
    first, second, folds = np.array([(position[p.first], position[p.second], p.fold) for p in test.pairs]).T
    same = np.array([pair.first.person == pair.second.person for pair in test.pairs])
    subjects = _describe_all(scoring.model, faces, workers, progress)
    pairs = [(subjects[a], subjects[b]) for a, b in zip(first, second, strict=True)]
    rows = workers.map(_score_pair, scoring, pairs, progress=progress, stage="Verifying")
    scores = {name: table[:, 0] for name, table in _tabulate(list(map(_or_raise, rows)), 1).items()}
    return Trials(first, second, same, folds, scores, probes=first[:0], ranks={})


def identify_probes(
    scoring: Scoring,
    test: PhotoSet,
    faces: Sequence[Face | FacegraphError],
    workers: Workers,
    progress: Progress | None,
) -> Trials:
    """Enrol one photo of each person, and identify all the others."""
    people = np.unique([photo.person for photo in test.photos], return_inverse=True)[1]
    gallery = _choose_gallery(test, faces, people)
    probes = np.setdiff1d(np.arange(len(people)), gallery)
    if len(gallery) < 2 or len(probes) == 0:
        raise DatasetError("Evaluating needs two or more people, and a second photo of at least one.")
    subjects = _describe_all(scoring.model, faces, workers, progress)
    shared = (scoring, [subjects[index] for index in gallery])
    rows = workers.map(
        _score_probe, shared, [subjects[index] for index in probes], progress=progress, stage="Identifying"
    )
    tables = _tabulate(list(map(_or_raise, rows)), len(gallery))

    # Every true pair is kept for the ROC, with a bounded sample of the others.
    kept = np.random.default_rng(0).random(tables[FUSED].shape) < _MOST_STRANGER_PAIRS / tables[FUSED].size
    kept[np.arange(len(probes)), people[probes]] = True
    row, column = np.nonzero(kept)
    return Trials(
        first=probes[row],
        second=gallery[column],
        same=people[probes[row]] == column,
        folds=people[probes[row]] % _FOLDS,
        scores={name: table[kept] for name, table in tables.items()},
        probes=probes,
        ranks={name: metrics.ranks(table, people[probes]) for name, table in tables.items()},
    )


def _choose_gallery(test: PhotoSet, faces: Sequence[Face | FacegraphError], people: Integers) -> Integers:
    """For each person in turn, the photo that the protocol enrols, else the one that is most frontal."""
    turns = [abs(face.yaw) if isinstance(face, Face) else np.inf for face in faces]
    order = np.lexsort((turns, [not photo.in_gallery for photo in test.photos]))
    return order[np.unique(people[order], return_index=True)[1]]


def _describe_all(
    model: Model, faces: Sequence[Face | FacegraphError], workers: Workers, progress: Progress | None
) -> list[DescribedFace | None]:
    return list(
        map(_or_raise, workers.map(_describe, model, faces, progress=progress, stage="Describing faces"))
    )


def _describe(model: Model, face: Face | FacegraphError) -> DescribedFace | None:
    return model.described([face])[0] if isinstance(face, Face) else None


def _score_pair(
    scoring: Scoring, pair: tuple[DescribedFace | None, DescribedFace | None]
) -> dict[str, Floats]:
    first, second = pair
    if first is None or second is None:
        return {}
    verification = scoring.model.scorer.verify(first, second, scoring.method)
    return {FUSED: np.array([verification.score]), **_expert_scores(scoring, second, [first])}


def _score_probe(
    shared: tuple[Scoring, list[DescribedFace | None]], probe: DescribedFace | None
) -> dict[str, Floats]:
    scoring, gallery = shared
    found = [subject for subject in gallery if subject]
    if probe is None or not found:
        return {}
    scorer, templates = scoring.model.scorer, Templates.join(face.template for face in found)
    fused = scorer.scores(probe.template, templates)[0]
    best = np.argsort(-fused, kind="stable")[: SHORT_LIST[scoring.method]]
    wanted = best[scorer.needs_second_look(probe.template, templates[best], scoring.method)].tolist()
    fused = scorer.look_again(probe, templates, fused, {row: found[row] for row in wanted}, scoring.method)
    rows = {FUSED: fused, **_expert_scores(scoring, probe, found)}
    table = np.full((len(rows), len(gallery)), np.nan, np.float32)
    table[:, [subject is not None for subject in gallery]] = list(rows.values())
    return dict(zip(rows, table, strict=True))


def _expert_scores(scoring: Scoring, probe: DescribedFace, others: list[DescribedFace]) -> dict[str, Floats]:
    scorer, templates = scoring.model.scorer, Templates.join(other.template for other in others)
    scores = {name: table[0] for name, table in scorer.expert_scores(probe.template, templates).items()}
    if scoring.dense_alone and scorer.dense:
        blank = np.zeros(len(others), np.float32)
        scores["dense"] = scorer.look_again(probe, templates, blank, dict(enumerate(others)), "dense")
    return scores


def _tabulate(rows: list[dict[str, Floats]], width: int) -> dict[str, Floats]:
    """For each scorer, its rows as one table, with NaN in those that got no scores."""
    names = max(rows, key=len) or [FUSED]
    return {
        name: np.array([row.get(name, np.full(width, np.nan, np.float32)) for row in rows]) for name in names
    }


def _or_raise(outcome: Result | FacegraphError) -> Result:
    # Once a face has been found, an error is the model's, not the photo's.
    if isinstance(outcome, FacegraphError):
        raise outcome
    return outcome
