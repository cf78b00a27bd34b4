"""Do the shipped models' stated false-match rates hold on people whom they have never seen?

    python benchmarks/calibration.py FACES [--cache DIR] [--model NAME] [--check NAME]

FACES holds lfw/, cfp/ and london/. Prints Markdown. Brackets are 95% intervals, which take people, not pairs,
as independent.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from facegraph.recognition.identification import Enrolled, identify_face

from facegraph import Model, Workers, load_model
from facegraph.base.options import DEFAULT_FMR
from facegraph.detection import Face
from facegraph.detection.quality import flaw
from facegraph.evaluation import datasets, metrics
from facegraph.evaluation.metrics import Estimate
from facegraph.evaluation.protocols import PhotoSet, london_half
from facegraph.evaluation.subjects import find_subjects
from facegraph.evaluation.trials import FUSED, Scorer, identify_probes
from facegraph.recognition.calibration import threshold
from facegraph.recognition.grouping import group_templates
from facegraph.recognition.training import train_on_faces
from facegraph.recognition.verification import compare

GALLERY_SIZES = (50, 3000)
# The dense second look is too slow for every pair, so it is given a sample from each band of first scores.
BANDS_FROM_THRESHOLD = (-np.inf, -2, -1.25, -0.75, -0.3, 0, 0.5, 1.5, np.inf)
PAIRS_A_BAND = 250
# London's smaller groups have too few strangers to measure a lower rate.
POOLED_FMR = 0.01

Row = tuple[str, ...]


@dataclass(frozen=True)
class Described:
    """Every photo's person, and the faces good enough to judge, with their places among the photos."""

    everyone: np.ndarray
    places: np.ndarray
    faces: list[Face]
    templates: np.ndarray

    @property
    def people(self) -> np.ndarray:
        return self.everyone[self.places]


@dataclass
class Bench:
    model: Model
    folder: Path
    cache: Path | None
    workers: Workers

    def find(self, photos: PhotoSet) -> list:
        return find_subjects(photos, self.model.detector, cache=self.cache, workers=self.workers)

    def describe(self, photos: PhotoSet) -> Described:
        found = self.find(photos)
        places = [place for place, face in enumerate(found) if isinstance(face, Face) and not flaw(face)]
        faces = [found[place] for place in places]
        templates = np.vstack(list(self.workers.map(Model.describe, self.model, [[face] for face in faces])))
        return Described(
            np.array([photo.person for photo in photos.photos]), np.array(places), faces, templates
        )

    @cached_property
    def lfw(self) -> Described:
        return self.describe(PhotoSet(tuple(datasets.load_lfw(self.folder / "lfw")), central=True))

    def cfp(self, pose: str) -> Described:
        photos = datasets.load_cfp(self.folder / "cfp", range(1, 4))
        return self.describe(
            PhotoSet(tuple(photo for photo in photos if photo.condition == pose), cropped=True)
        )


def interval(rate: Estimate, people: int, digits: int = 1) -> str:
    """Wilson's interval, for as many independent trials as would give this standard error."""
    value, z = rate.value, 1.96
    trials = value * (1 - value) / rate.error**2 if 1e-12 < value < 1 - 1e-12 and rate.error > 0 else people
    reach = z * np.sqrt(max(value * (1 - value), 0) / trials + z**2 / (4 * trials**2))
    low, high = np.clip((value + z**2 / (2 * trials) + np.array([-reach, reach])) / (1 + z**2 / trials), 0, 1)
    return f"{value:.{digits}%} [{low:.{digits}%}, {high:.{digits}%}]"


def accepted_share(bench: Bench, a: Described, b: Described, scores: np.ndarray, pairs: np.ndarray) -> tuple:
    """The share of `pairs` accepted on their first scores, and by `verify` with its second look."""
    accepted, counts = pairs & (scores >= threshold(DEFAULT_FMR)), pairs.sum(axis=1)
    by_face = metrics.mean_with_error(accepted.sum(axis=1) / np.maximum(counts, 1), a.people, counts)
    # Each person stands on both sides of the pairs, which at most doubles the error.
    first_stage = Estimate(by_face.value, 2 * by_face.error)

    def is_accepted(model: Model, pair: tuple[int, int]) -> bool:
        templates = np.stack([a.templates[pair[0]], b.templates[pair[1]]])
        return compare(model, a.faces[pair[0]], b.faces[pair[1]], templates=templates).decision == "same"

    rng, share, variance = np.random.default_rng(0), 0.0, first_stage.error**2
    edges = threshold(DEFAULT_FMR) + np.array(BANDS_FROM_THRESHOLD)
    for low, high in pairwise(edges):
        band = np.flatnonzero(pairs & (low <= scores) & (scores < high))
        if len(band):
            sample = np.sort(rng.choice(band, min(len(band), PAIRS_A_BAND), replace=False))
            sampled = list(zip(*np.unravel_index(sample, scores.shape), strict=True))
            rate, weight = (
                np.mean(list(bench.workers.map(is_accepted, bench.model, sampled))),
                len(band) / counts.sum(),
            )
            share += weight * rate
            variance += weight**2 * rate * (1 - rate) * (1 / len(sample) - 1 / len(band))
    return first_stage, Estimate(share, np.sqrt(variance))


def check_pairs(bench: Bench) -> Iterator[Row]:
    """All pairs at the default threshold. A poor or missing face is a missed true pair, and no stranger."""
    yield "pairs", "stranger pairs", "false matches, first stage", "false matches", "true pairs accepted"
    frontal, profile = bench.cfp("frontal"), bench.cfp("profile")
    for name, a, b in (
        ("LFW", bench.lfw, bench.lfw),
        ("CFP frontal", frontal, frontal),
        ("CFP frontal-profile", frontal, profile),
        ("CFP profile", profile, profile),
    ):
        scores, same = bench.model.score(a.templates, b.templates), a.people[:, None] == b.people
        true = same & ~np.eye(len(same), dtype=bool) if a is b else same
        judged = true.sum() / ((a.everyone[:, None] == b.everyone).sum() - (a is b) * len(a.everyone))
        people = len(set(a.everyone))
        false_matches = [interval(rate, people, 3) for rate in accepted_share(bench, a, b, scores, ~same)]
        true_matches = Estimate(*(judged * part for part in accepted_share(bench, a, b, scores, true)[1]))
        yield name, f"{(~same).sum() // (1 + (a is b)):,}", *false_matches, interval(true_matches, people)


def check_strangers(bench: Bench) -> Iterator[Row]:
    """One photo of each LFW person is identified in a gallery of other people, with one photo each."""
    yield "people in the gallery", "strangers", "given a name"
    lfw = bench.lfw
    rows = np.random.default_rng(0).permutation(np.unique(lfw.people, return_index=True)[1])

    def is_named(size: int, place: int) -> bool:
        # The strangers of one block meet the people who follow that block.
        block = min(size, len(rows) - size)
        gallery = np.roll(rows, -(place // block + 1) * block)[:size]
        enrolled = Enrolled(
            lfw.templates[gallery],
            gallery,
            str,
            lambda row: lfw.faces[gallery[row]],
            size,
        )
        return (
            identify_face(bench.model, lfw.faces[rows[place]], lfw.templates[rows[place]], enrolled).person
            is not None
        )

    for size in GALLERY_SIZES:
        named = list(bench.workers.map(is_named, size, range(len(rows))))
        rate = metrics.mean_with_error(named, rows)
        yield f"{size:,}", f"{len(rows):,}", f"{sum(named)}: {interval(rate, len(rows), 2)}"


def check_labels(bench: Bench) -> Iterator[Row]:
    """The shipped models have seen all of London, so train on each half and test on the other.

    Nine views of each person meet the neutral fronts, at the threshold that 1% of the half's strangers pass.
    """
    yield "London's label", "people", "rank-1 errors", "missed true pairs", "false matches within the group"
    halves = [PhotoSet(tuple(london_half(bench.folder / "london", start))) for start in (0, 1)]
    results = []
    for known, test in (halves, halves[::-1]):
        found = [(face, photo.person) for face, photo in zip(bench.find(known), known.photos, strict=True)]
        faces, names = zip(*(each for each in found if isinstance(each[0], Face)), strict=True)
        embedder = bench.model.experts.network
        model = train_on_faces(
            faces, names, detector=bench.model.detector, embedder=embedder, workers=bench.workers
        )
        trials = identify_probes(Scorer(model, "auto", False), test, bench.find(test), bench.workers, None)
        people, scores = np.array([photo.person for photo in test.photos]), trials.scores[FUSED]
        accepted = scores > np.nanquantile(scores[~trials.same], 1 - POOLED_FMR)
        results.append((people[trials.first], people[trials.second], accepted, trials.ranks[FUSED] > 1))
    probe, enrolled, accepted, misnamed = map(np.concatenate, zip(*results, strict=True))

    groups: dict[str, list[str]] = {}
    for person, labels in datasets.london_labels(bench.folder / "london").items():
        for label in ("all", *(f"{kind}: {value}" for kind, value in labels.items())):
            groups.setdefault(label, []).append(person)
    true = probe == enrolled
    for label, members in sorted(groups.items()):
        inside = np.isin(probe, members) & np.isin(enrolled, members)
        outcomes = (
            (misnamed[inside[true]], probe[inside & true]),
            (~accepted[inside & true], probe[inside & true]),
            (accepted[inside & ~true], probe[inside & ~true]),
        )
        rates = (
            interval(metrics.mean_with_error(*each), len(members)) if len(each[0]) else ""
            for each in outcomes
        )
        yield label, str(len(members)), *rates


def check_grouping(bench: Bench) -> Iterator[Row]:
    """The central faces of LFW's people with five or more photos. A poor or missing face stands alone."""
    yield "people", "photos", "groups", "pairwise F-score", "precision", "recall"
    lfw = bench.lfw
    names, counts = np.unique(lfw.everyone, return_counts=True)
    chosen = np.isin(lfw.everyone, names[counts >= 5])
    places = lfw.places[chosen[lfw.places]]
    groups = np.arange(len(chosen))
    tints = np.array([face.tint for face in lfw.faces])[chosen[lfw.places]]
    for rows in group_templates(bench.model, lfw.templates[chosen[lfw.places]], tints, places):
        groups[places[rows]] = places[rows[0]]
    figures = metrics.pairwise_f_score(groups[chosen], lfw.everyone[chosen])
    sizes = (counts >= 5).sum(), chosen.sum(), len(set(groups[chosen]))
    yield *(f"{size:,}" for size in sizes), *(f"{figure:.3f}" for figure in figures)


CHECKS = {
    "pairs": check_pairs,
    "strangers": check_strangers,
    "labels": check_labels,
    "grouping": check_grouping,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("faces", metavar="FACES", type=Path)
    parser.add_argument("--cache", type=Path, help="keep the faces found here, for the next run")
    parser.add_argument("--model", action="append", help="default: builtin and pretrained")
    parser.add_argument("--check", action="append", choices=CHECKS, help="default: all")
    parser.add_argument("--jobs", type=int)
    asked = parser.parse_args()
    for name in asked.model or ("builtin", "pretrained"):
        bench = Bench(load_model(name), asked.faces, asked.cache, Workers(asked.jobs))
        for check in asked.check or CHECKS:
            header, *rows = CHECKS[check](bench)
            print(f"### {name}: {check}\n")
            print(
                *(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)),
                "",
                sep="\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
