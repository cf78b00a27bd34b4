"""Enrolling a protocol's gallery and naming its probes, as `identify` would."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers
from facegraph.evaluation import metrics
from facegraph.evaluation.datasets import DatasetError
from facegraph.evaluation.protocols import PhotoSet
from facegraph.evaluation.trials import FUSED, Run, Scores, Scoring, Subjects, Trials, join_scores
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.people import Pool, pool_people
from facegraph.recognition.templates import Templates

_FOLDS = 10
_MOST_STRANGER_PAIRS = 300_000
STRANGER = -1
_RANKED = "ranked"


@dataclass(frozen=True)
class Searches:
    """Probes scored against every enrolled person. Photos are given by their positions in a `PhotoSet`.

    Attributes
    ----------
    enrolled
        For each enrolled person, their photos.
    truth
        Each probe's person, as a place in `enrolled`, or `STRANGER`.
    tables
        For each scorer, (probes, people) scores; NaN where there was no face.
    ranking
        The model's table as `identify` lists it, in order of likeness.
    named, suggested
        The place of the person whom each probe was called, or was thought likely to be; else `STRANGER`.
    """

    enrolled: list[Integers]
    probes: Integers
    truth: Integers
    tables: Scores
    ranking: Floats
    named: Integers
    suggested: Integers

    @property
    def known(self) -> Booleans:
        return np.asarray(self.truth != STRANGER)

    @property
    def ranks(self) -> dict[str, Floats]:
        """For each scorer, the rank that it gave the person of each `known` probe."""
        return {
            name: metrics.ranks(table[self.known], self.truth[self.known])
            for name, table in (self.tables | {FUSED: self.ranking}).items()
        }

    def as_pairs(self) -> Trials:
        """Every true pair of a probe and a person's first photo, with a bounded sample of the others."""
        shape = self.tables[FUSED].shape
        same = self.truth[:, None] == np.arange(shape[1])
        kept = same | (np.random.default_rng(0).random(shape) < _MOST_STRANGER_PAIRS / same.size)
        row, column = np.nonzero(kept)
        return Trials(
            first=self.probes[row],
            second=np.array([photos[0] for photos in self.enrolled])[column],
            same=same[kept],
            folds=np.where(self.known[row], self.truth[row], row) % _FOLDS,
            scores={name: table[kept] for name, table in self.tables.items()},
        )


class _Gallery(NamedTuple):
    scoring: Scoring
    pool: Pool
    faces: list[DescribedFace]  # One for each prototype.
    size: int


def search_gallery(scoring: Scoring, test: PhotoSet, subjects: Subjects, run: Run) -> Searches:
    """Enrol the photos that the protocol says, else each person's most frontal one, and name the others."""
    people = np.unique([photo.person for photo in test.photos], return_inverse=True)[1]
    in_gallery = np.array([photo.in_gallery for photo in test.photos], bool)
    if not in_gallery.any():
        order = np.argsort([abs(face.yaw) if face else np.inf for face in subjects], kind="stable")
        in_gallery[order[np.unique(people[order], return_index=True)[1]]] = True
    members, probes = np.unique(people[in_gallery]), np.flatnonzero(~in_gallery)
    places = np.where(np.isin(people, members), np.searchsorted(members, people), STRANGER)
    if len(members) < 2 or not (places[probes] != STRANGER).any():
        raise DatasetError("Evaluating needs two or more people, and a second photo of at least one.")

    found = {row: face for row in np.flatnonzero(in_gallery).tolist() if (face := subjects[row])}
    if not found:
        raise DatasetError("None of the photos to enrol gave a face.")
    faces = list(found.values())
    pool = pool_people(scoring.model.scorer, Templates.join(f.template for f in faces), places[list(found)])
    gallery = _Gallery(scoring, pool, [faces[row] for row in pool.faces.tolist()], len(members))
    rows, named, suggested = zip(
        *run.map(_search, gallery, [subjects[row] for row in probes.tolist()], "Identifying"), strict=True
    )
    scores = join_scores(rows, [len(members)] * len(probes))
    tables = {name: table.reshape(len(probes), -1) for name, table in scores.items()}
    ranking = tables.pop(_RANKED, tables[FUSED])
    return Searches(
        [np.flatnonzero(in_gallery & (places == place)) for place in range(len(members))],
        probes,
        places[probes],
        tables,
        ranking,
        np.array(named),
        np.array(suggested),
    )


def _search(gallery: _Gallery, probe: DescribedFace | None) -> tuple[Scores, int, int]:
    if probe is None:
        return {}, STRANGER, STRANGER
    (scoring, pool, faces, size), scorer = gallery, gallery.scoring.model.scorer
    rows, scores, offsets, wanted = scorer.short_list(probe.template, pool, size, scoring.method)
    looked_at = {place: faces[rows[place]] for place in wanted}
    scores = scorer.look_again(probe, pool.templates[rows], scores, looked_at, scoring.method)
    ranked = scorer.ranked(scores, offsets)
    match = scorer.name(probe, ranked, pool.people[rows].astype(str).tolist(), people=len(rows), top=1)

    def by_person(people: Integers, values: Floats) -> Floats:
        best = np.full(size, np.nan, np.float32)
        np.fmax.at(best, people, values)
        return best

    experts = scoring.of_experts(probe, pool.templates, faces)
    table = {FUSED: by_person(pool.people[rows], scores), _RANKED: by_person(pool.people[rows], ranked)}
    table |= {name: by_person(pool.people, values) for name, values in experts.items()}
    return table, int(match.person or STRANGER), int(match.suggestion or STRANGER)
