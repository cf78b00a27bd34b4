"""People as candidates: each person's faces pooled into a few prototypes."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers, unit_length
from facegraph.base.options import DEFAULT_FMR
from facegraph.recognition.templates import Templates

if TYPE_CHECKING:
    from facegraph.recognition.scorer import Scorer

_MOST_WITNESSES = 64
# People with few faces are pooled together, since NumPy's calls would cost more than their arithmetic.
_FACES_A_BATCH = 96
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
    alone, batches = _batches(people)
    pooled, faces = ([templates[alone]], [np.array(alone)]) if alone else ([], [])
    for batch in batches:
        rows = np.concatenate(batch)
        person_of = np.repeat(np.arange(len(batch)), [len(own) for own in batch])
        prototypes, typical = _pool_batch(scorer, templates[rows], person_of)
        pooled.append(prototypes)
        faces.append(rows[typical])
    standing = np.concatenate(faces)
    return Pool(Templates.join(pooled), people[standing], standing)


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


def _batches(people: Integers) -> tuple[list[int], list[list[list[int]]]]:
    """The rows of people with one face; and the others' rows, person by person, in batches of a few people."""
    rows_of = defaultdict(list)
    for row, person in enumerate(people.tolist()):
        rows_of[person].append(row)
    alone: list[int] = []
    batches: list[list[list[int]]] = []
    room = 0
    for rows in rows_of.values():
        if len(rows) == 1:
            alone += rows
            continue
        if len(rows) > room:
            batches.append([])
            room = _FACES_A_BATCH
        batches[-1].append(rows)
        room -= len(rows)
    return alone, batches


def _pool_batch(scorer: "Scorer", faces: Templates, person_of: Integers) -> tuple[Templates, Integers]:
    members, owners = _subsets(faces, _usable(scorer, faces, person_of))
    shares = (members / members.sum(axis=1, keepdims=True)).astype(np.float32)
    parts = {name: shares @ part for name, part in faces.parts.items()}

    gains = []
    for name, vectors in faces.vectors.items():
        usual_length = shares @ np.linalg.norm(vectors, axis=1)
        gains.append(usual_length / np.maximum(np.linalg.norm(parts[name], axis=1), 1e-6))
        parts[name] *= gains[-1][:, None]
    offsets = parts["offset"][:, 0]
    offsets += (np.max(gains, axis=0) - 1) * (2 * np.maximum(offsets, 0) + _COMMON_LIKENESS)
    offsets += _COST_OF_A_DOUBLING * np.log2(np.bincount(owners)[owners])
    prototypes = Templates(faces.identity, parts)
    nearness = _joined(prototypes) @ _joined(faces).T
    return prototypes, np.where(members, nearness, -np.inf).argmax(axis=1)


def _usable(scorer: "Scorer", faces: Templates, person_of: Integers) -> Booleans:
    """(people, n): each person's faces, less strays, and less those that cannot be judged if any can."""
    usable: Booleans = person_of == np.arange(person_of[-1] + 1)[:, None]
    judged = usable & faces.judged
    usable = np.where(judged.any(axis=1, keepdims=True), judged, usable)
    doubtful = usable
    if len(usable) > 1:  # One product clears most people, since a stray matches none of the person's faces.
        matches = (scorer.scores(faces, faces) >= scorer.threshold(DEFAULT_FMR)) & usable[person_of]
        np.fill_diagonal(matches, False)
        doubtful = usable & ~matches.any(axis=1)
    for person in np.flatnonzero(doubtful.any(axis=1)):
        rows = np.flatnonzero(usable[person])
        usable[person, rows] = ~strays(scorer, faces[rows])
    return usable


def _subsets(faces: Templates, usable: Booleans) -> tuple[Booleans, Integers]:
    """The (k, n) members of each prototype, and its person.

    A person has one of all their faces; of those in each condition; and, among many, of each look, such as an age.
    """
    conditions = faces.conditions.argmax(axis=1).tolist()
    subsets: dict[tuple[int, ...], int] = {}
    for person, own in enumerate(usable):
        rows = own.nonzero()[0].tolist()
        kinds = [rows] + [
            [row for row in rows if conditions[row] == condition]
            for condition in {conditions[row] for row in rows}
        ]
        if (count := min(len(rows) // _FACES_A_LOOK, _MOST_LOOKS)) > 1:
            looks = _looks(_joined(faces[rows]), count)
            kinds += [np.compress(look, rows).tolist() for look in looks if look.sum() > 2]
        subsets |= dict.fromkeys(map(tuple, kinds), person)
    members = np.zeros((len(subsets), len(faces)), np.bool_)
    for member, subset in zip(members, subsets, strict=True):
        member.put(subset, True)
    return members, np.array(list(subsets.values()))


def _looks(vectors: Floats, count: int) -> Booleans:
    """A few rounds of k-means, from faces spread over the order of enrolment."""
    centres = vectors[np.linspace(0, len(vectors) - 1, count).astype(int)]
    for _ in range(5):
        members: Booleans = (centres @ vectors.T).argmax(axis=0) == np.arange(count)[:, None]
        centres = unit_length(members @ vectors)
    return members


def _joined(templates: Templates) -> Floats:
    return np.hstack(list(templates.vectors.values()))
