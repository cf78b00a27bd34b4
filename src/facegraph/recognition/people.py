"""People as candidates: each person's faces pooled into a few prototypes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers, unit_length
from facegraph.base.options import DEFAULT_FMR
from facegraph.recognition.templates import Templates

if TYPE_CHECKING:
    from facegraph.recognition.scorer import Scorer

_MOST_WITNESSES = 64
_FACES_A_LOOK, _MOST_LOOKS = 12, 6
# Averaging removes the noise that keeps strangers apart too. This is the likeness, in score, that it bares.
_COMMON_LIKENESS = 1.0
# Each prototype is another chance for a stranger, though not an independent one.
_COST_OF_A_DOUBLING = 0.08


class Pool(NamedTuple):
    """Prototypes, with the person of each, and the row of the face that stands for each in a second look."""

    templates: Templates
    people: Integers
    faces: Integers


def pool_people(scorer: "Scorer", templates: Templates, people: Integers) -> Pool:
    """Pool the faces of each person. A person's prototypes depend on nobody else's faces."""
    if not len(templates):
        return Pool(templates, people, people)
    templates = templates.widened()
    _, person_of, counts = np.unique(people, return_inverse=True, return_counts=True)
    alone = np.flatnonzero(counts[person_of] == 1)
    pooled, faces = [templates[alone]], [alone]
    order, ends = np.argsort(person_of, kind="stable"), np.cumsum(counts)
    for end, count in zip(ends[counts > 1], counts[counts > 1], strict=True):
        rows = order[end - count : end]
        prototypes, typical = _pool_one(scorer, templates[rows])
        pooled.append(prototypes)
        faces.append(rows[typical])
    return Pool(Templates.join(pooled), people[np.concatenate(faces)], np.concatenate(faces))


def strays(scorer: "Scorer", faces: Templates) -> Booleans:
    """Which of one person's faces seem to be somebody else's: unlike the others, while most of those agree."""
    found = np.zeros(len(faces), np.bool_)
    if len(faces) < 3:
        return found
    witnesses = np.arange(len(faces))[:: -(-len(faces) // _MOST_WITNESSES)]
    scores = scorer.scores(faces, faces[witnesses])
    scores[witnesses, np.arange(len(witnesses))] = np.nan
    supported = np.nanmax(scores, axis=1) >= scorer.threshold(DEFAULT_FMR)
    if supported.mean() > 0.5:
        for row in np.flatnonzero(~supported):
            typical = np.argsort(scores[row])[(len(witnesses) - 1) // 2]
            found[row] = scorer.rules_out(scores[row, typical], faces[row], faces[witnesses[typical]])
    return found


def _pool_one(scorer: "Scorer", faces: Templates) -> tuple[Templates, Integers]:
    kept = np.flatnonzero(faces.judged) if faces.judged.any() else np.arange(len(faces))
    kept = kept[~strays(scorer, faces[kept])]
    faces = faces[kept]
    members = _subsets(faces)
    shares = (members / members.sum(axis=1, keepdims=True)).astype(np.float32)
    parts = {name: shares @ part for name, part in faces.parts.items()}

    gains = []
    for name, vectors in faces.vectors.items():
        usual_length = shares @ np.linalg.norm(vectors, axis=1)
        gains.append(usual_length / np.maximum(np.linalg.norm(parts[name], axis=1), 1e-6))
        parts[name] *= gains[-1][:, None]
    offsets = parts["offset"][:, 0]
    offsets += (np.max(gains, axis=0) - 1) * (2 * np.maximum(offsets, 0) + _COMMON_LIKENESS)
    offsets += _COST_OF_A_DOUBLING * np.log2(len(members))
    prototypes = Templates(faces.identity, parts)
    nearness = _joined(prototypes) @ _joined(faces).T
    return prototypes, kept[np.where(members, nearness, -np.inf).argmax(axis=1)]


def _subsets(faces: Templates) -> Booleans:
    """(k, n): all the faces; those in each condition; and, among many, those of each look, such as an age."""
    conditions = faces.conditions.argmax(axis=1)
    subsets = [np.ones((1, len(faces)), np.bool_), conditions == np.unique(conditions)[:, None]]
    if (count := min(len(faces) // _FACES_A_LOOK, _MOST_LOOKS)) > 1:
        looks = _looks(_joined(faces), count)
        subsets.append(looks[looks.sum(axis=1) > 2])
    return np.unique(np.concatenate(subsets), axis=0)


def _looks(vectors: Floats, count: int) -> Booleans:
    """A few rounds of k-means, from faces spread over the order of enrolment."""
    centres = vectors[np.linspace(0, len(vectors) - 1, count).astype(int)]
    for _ in range(5):
        members: Booleans = (centres @ vectors.T).argmax(axis=0) == np.arange(count)[:, None]
        centres = unit_length(members @ vectors)
    return members


def _joined(templates: Templates) -> Floats:
    return np.hstack(list(templates.vectors.values()))
