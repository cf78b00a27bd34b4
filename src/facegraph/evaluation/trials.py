"""Scoring a protocol's pairs of faces as `verify` would, and with each expert alone."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers
from facegraph.base.options import Method, Progress
from facegraph.base.parallel import Workers, results
from facegraph.detection.face import Face
from facegraph.errors import FacegraphError
from facegraph.evaluation.datasets import DatasetError
from facegraph.evaluation.protocols import PhotoSet
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.model import Model
from facegraph.recognition.templates import Templates

# The scorer that is the whole model; the others are named after its experts.
FUSED = "model"

Result = TypeVar("Result")
Subjects = Sequence[DescribedFace | None]
Scores = dict[str, Floats]


@dataclass(frozen=True)
class Scoring:
    """A model, and how it is asked to score."""

    model: Model
    method: Method
    dense_alone: bool

    def of_experts(self, probe: DescribedFace, others: Templates, faces: Sequence[Face]) -> Scores:
        """Each expert's own scores for `others`, which the `faces` stand for."""
        scorer = self.model.scorer
        scores = {name: table[0] for name, table in scorer.expert_scores(probe.template, others).items()}
        if self.dense_alone and scorer.dense:
            blank = np.zeros(len(others), np.float32)
            scores["dense"] = scorer.look_again(probe, others, blank, dict(enumerate(faces)), "dense")
        return scores


@dataclass(frozen=True)
class Run:
    """Where the work is done, and who is told of it."""

    workers: Workers
    progress: Progress | None

    def map(
        self, work: Callable[[Any, Any], Result], shared: object, items: Sequence[Any], stage: str
    ) -> list[Result]:
        # Once a face has been found, an error is the model's, not the photo's.
        return results(self.workers.map(work, shared, items, progress=self.progress, stage=stage))


@dataclass(frozen=True)
class Trials:
    """Scored pairs of photos, which are given by their positions in a `PhotoSet`.

    Attributes
    ----------
    scores
        For each scorer, a score a pair; NaN where a photo gave no face.
    """

    first: Integers
    second: Integers
    same: Booleans
    folds: Integers
    scores: Scores


def describe_all(model: Model, faces: Sequence[Face | FacegraphError], run: Run) -> Subjects:
    return run.map(_describe, model, faces, "Describing faces")


def score_listed_pairs(scoring: Scoring, test: PhotoSet, subjects: Subjects, run: Run) -> Trials:
    """Score the pairs that `test` lists."""
    position = {photo: index for index, photo in enumerate(test.photos)}
    first, second, folds = np.array([(position[p.first], position[p.second], p.fold) for p in test.pairs]).T
    pairs = [(subjects[a], subjects[b]) for a, b in zip(first, second, strict=True)]
    scores = join_scores(run.map(_score_pair, scoring, pairs, "Verifying"), [1] * len(pairs))
    return Trials(first, second, np.array([pair.same for pair in test.pairs]), folds, scores)


def score_peers(scoring: Scoring, test: PhotoSet, subjects: Subjects, run: Run) -> Trials:
    """Score each photo against all its peers, who are strangers."""
    cells = defaultdict(list)
    # As in `verify`, the more turned face of a pair is the probe.
    for position in np.argsort([abs(face.yaw) if face else -1 for face in subjects], kind="stable").tolist():
        cells[test.photos[position].condition, test.photos[position].peers].append(position)
    jobs = [(cell[place], cell[:place]) for cell in cells.values() for place in range(1, len(cell))]
    if not jobs:
        raise DatasetError("No group holds two of the photos that this protocol tests.")
    counts = [len(others) for _, others in jobs]
    scores = join_scores(run.map(_score_against_peers, (scoring, subjects), jobs, "Verifying"), counts)
    first, second = np.repeat([probe for probe, _ in jobs], counts), np.concatenate([job[1] for job in jobs])
    return Trials(first, second, np.zeros(len(first), bool), np.zeros(len(first), np.intp), scores)


def join_scores(rows: Sequence[Scores], lengths: Sequence[int]) -> Scores:
    """For each scorer, its rows end to end, with NaN for the rows that got no scores."""
    return {
        name: np.concatenate(
            [
                row[name] if row else np.full(length, np.nan)
                for row, length in zip(rows, lengths, strict=True)
            ],
            dtype=np.float32,
        )
        for name in max(rows, key=len) or [FUSED]
    }


def _describe(model: Model, face: Face | FacegraphError) -> DescribedFace | None:
    return model.described([face])[0] if isinstance(face, Face) else None


def _score_pair(scoring: Scoring, pair: tuple[DescribedFace | None, DescribedFace | None]) -> Scores:
    first, second = pair
    if first is None or second is None:
        return {}
    score = scoring.model.scorer.verify(first, second, scoring.method).score
    return {FUSED: np.array([score]), **scoring.of_experts(second, first.template, [first])}


def _score_against_peers(shared: tuple[Scoring, Subjects], job: tuple[int, list[int]]) -> Scores:
    (scoring, subjects), probe = shared, shared[1][job[0]]
    faces = [face for position in job[1] if (face := subjects[position])]
    if probe is None or not faces:
        return {}
    scorer, others = scoring.model.scorer, Templates.join(face.template for face in faces)
    wanted = {row: faces[row] for row in scorer.needs_second_look(probe.template, others, scoring.method)}
    fused = scorer.look_again(probe, others, scorer.scores(probe.template, others)[0], wanted, scoring.method)
    faceless = np.full(len(job[1]) - len(faces), np.nan)  # They were sorted first.
    scores = {FUSED: fused, **scoring.of_experts(probe, others, faces)}
    return {name: np.concatenate([faceless, row]) for name, row in scores.items()}
