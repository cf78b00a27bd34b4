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
from facegraph.recognition.identification import SHORT_LIST, Enrolled, identify_face
from facegraph.recognition.model import Model
from facegraph.recognition.verification import compare

# The scorer that is the whole model; the others are named after its experts.
FUSED = "model"
MAX_RANK = 10

_FOLDS = 10
_MOST_STRANGER_PAIRS = 300_000

Result = TypeVar("Result")


@dataclass(frozen=True)
class Subject:
    """A photo's face and its template."""

    face: Face
    template: Floats


@dataclass(frozen=True)
class Scorer:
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
    scorer: Scorer,
    test: PhotoSet,
    faces: Sequence[Face | FacegraphError],
    workers: Workers,
    progress: Progress | None,
) -> Trials:
    """Score the pairs that `test` lists."""
    position = {photo: index for index, photo in enumerate(test.photos)}
    first, second, folds = np.array([(position[p.first], position[p.second], p.fold) for p in test.pairs]).T
    same = np.array([pair.first.person == pair.second.person for pair in test.pairs])
    subjects = _describe_all(scorer.model, faces, workers, progress)
    pairs = [(subjects[a], subjects[b]) for a, b in zip(first, second, strict=True)]
    rows = workers.map(_score_pair, scorer, pairs, progress=progress, stage="Verifying")
    scores = {name: table[:, 0] for name, table in _tabulate(list(map(_or_raise, rows)), 1).items()}
    return Trials(first, second, same, folds, scores, probes=first[:0], ranks={})


def identify_probes(
    scorer: Scorer,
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
    subjects = _describe_all(scorer.model, faces, workers, progress)
    shared = (scorer, [subjects[index] for index in gallery])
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
) -> list[Subject | None]:
    return list(
        map(_or_raise, workers.map(_describe, model, faces, progress=progress, stage="Describing faces"))
    )


def _describe(model: Model, face: Face | FacegraphError) -> Subject | None:
    return Subject(face, model.describe([face])[0]) if isinstance(face, Face) else None


def _score_pair(scorer: Scorer, pair: tuple[Subject | None, Subject | None]) -> dict[str, Floats]:
    first, second = pair
    if first is None or second is None:
        return {}
    templates = np.stack([first.template, second.template])
    verification = compare(scorer.model, first.face, second.face, templates=templates, method=scorer.method)
    return {FUSED: np.array([verification.score]), **_expert_scores(scorer, second, [first])}


def _score_probe(shared: tuple[Scorer, list[Subject | None]], probe: Subject | None) -> dict[str, Floats]:
    scorer, gallery = shared
    found = [subject for subject in gallery if subject]
    if probe is None or not found:
        return {}
    templates = np.stack([subject.template for subject in found])
    enrolled = Enrolled(
        templates=templates,
        people=np.arange(len(found)),
        name_of=str,
        face_at=lambda row: found[row].face,
        total_faces=len(found),
    )
    top = max(MAX_RANK, SHORT_LIST[scorer.method])
    match = identify_face(scorer.model, probe.face, probe.template, enrolled, top=top, method=scorer.method)
    fused = scorer.model.score(probe.template[None], templates)[0]
    fused[[int(best.person) for best in match.candidates]] = [best.score for best in match.candidates]
    rows = {FUSED: fused, **_expert_scores(scorer, probe, found)}
    table = np.full((len(rows), len(gallery)), np.nan, np.float32)
    table[:, [subject is not None for subject in gallery]] = list(rows.values())
    return dict(zip(rows, table, strict=True))


def _expert_scores(scorer: Scorer, probe: Subject, others: list[Subject]) -> dict[str, Floats]:
    model, templates = scorer.model, np.stack([other.template for other in others])
    scores = {name: table[0] for name, table in model.expert_scores(probe.template[None], templates).items()}
    if scorer.dense_alone:
        scores["dense"] = model.score_faces(
            probe.face, probe.template, templates, lambda row: others[row].face, "dense"
        )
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
