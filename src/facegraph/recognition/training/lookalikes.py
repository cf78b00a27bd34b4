"""Sets of strangers who are alike, by nature or because their photos are spoilt alike, for offsets to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facegraph import detection
from facegraph.base.arrays import Booleans, Integers
from facegraph.base.options import DetectorName, Progress
from facegraph.base.parallel import Workers, results
from facegraph.detection.face import Face
from facegraph.detection.quality import flaw
from facegraph.recognition.experts import Experts
from facegraph.recognition.model import detector_named
from facegraph.recognition.offsets import Measures
from facegraph.recognition.templates import Templates
from facegraph.recognition.training.spoiling import SPOILERS, spoil
from facegraph.reference.sampling import sample_by_person

_MOST_FACES, _MOST_FACES_A_PERSON, _MOST_FACES_A_SET = 6000, 10, 600
_MOST_SPOILT_SETS, _FACES_FOR_A_SPOILT_SET, _SPOILT_SET_SIZE = 560, 10, 22


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """Described faces, with the set and the person of each. Spoilt sets have numbers below 0."""

    templates: Templates
    measures: Measures
    sets: Integers
    people: Integers
    usable: Booleans


def gather_lookalikes(
    experts: Experts,
    detector: DetectorName,
    faces: Sequence[Face],
    kinds: Integers,
    people: Integers,
    *,
    seed: int,
    workers: Workers,
    progress: Progress | None,
) -> Lookalikes:
    """Describe `faces`, whose `kinds` say who is like whom, and spoilt copies of them."""
    random = np.random.default_rng(seed)
    whole = random.permutation(sample_by_person(people, random, each=_MOST_FACES_A_PERSON, total=_MOST_FACES))
    # A large kind is split, which keeps the number of pairs in proportion to the faces.
    places = np.zeros(len(whole), np.intp)
    for kind in np.unique(kinds):
        places[kinds[whole] == kind] = np.arange(np.count_nonzero(kinds[whole] == kind)) // _MOST_FACES_A_SET
    rows, sets = [whole], [kinds[whole] + places * (kinds.max() + 1)]
    for number in range(
        1, np.clip(len(whole) // _FACES_FOR_A_SPOILT_SET, len(SPOILERS), _MOST_SPOILT_SETS) + 1
    ):
        alike = random.permutation(whole[kinds[whole] == kinds[random.choice(whole)]])
        rows.append(alike[:_SPOILT_SET_SIZE])
        sets.append(np.full(len(rows[-1]), -number))
    chosen, set_of = np.concatenate(rows), np.concatenate(sets)
    jobs = [(faces[row], number) for row, number in zip(chosen.tolist(), set_of.tolist(), strict=True)]
    outcomes = workers.map(
        _describe, (experts, detector), jobs, progress=progress, stage="Comparing look-alikes"
    )
    templates, measures, usable = zip(*results(outcomes), strict=True)
    joined = Measures(*map(np.concatenate, zip(*measures, strict=True)))
    return Lookalikes(Templates.join(templates), joined, set_of, people[chosen], np.array(usable))


def _describe(
    shared: tuple[Experts, DetectorName], job: tuple[Face, int]
) -> tuple[Templates, Measures, bool]:
    (experts, detector), (face, number) = shared, job
    if number < 0:  # Spoiling also moves the frame and the landmarks, so the face is found anew.
        (found,) = detection.find_faces(spoil(face, -number), detector_named(detector), cropped=True)
        face = replace(found, in_view=face.in_view)
    parts, measures = experts.describe([face])
    return Templates("", parts), measures, flaw(face) is None
