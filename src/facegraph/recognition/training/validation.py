"""Scoring people whom the experts have not seen, to calibrate a model and to say how good it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraph.base.arrays import Booleans, Floats, Integers
from facegraph.base.options import DEFAULT_FMR, Progress
from facegraph.base.parallel import Workers, results
from facegraph.detection.canvas import resize
from facegraph.detection.face import CROP_MARGIN, PORTRAIT_SIZE, Face
from facegraph.recognition.calibration import Calibration, Fusion
from facegraph.recognition.experts import Experts, compare
from facegraph.recognition.templates import Templates
from facegraph.recognition.training.fusion_fitting import HeldOutPairs, fit_fusion
from facegraph.recognition.training.spoiling import shadow
from facegraph.reference.default.variation import cut_tightly
from facegraph.reference.sampling import sample_by_person
from facegraph.reference.threshold import svm_threshold

# Limits that keep the number of pairs from growing with the square of a large collection.
_MOST_FACES, _MOST_FACES_A_PERSON = 2000, 16
_DENSE_PROBES, _DENSE_PARTNERS = 600, 12
_SPOILT_SHARE = 0.25
# The second look costs milliseconds a pair, and most of a second to load. It must cut the loss by this share.
_LEAST_DENSE_GAIN = {True: 0.07, False: 0.03}  # by whether there is a network


@dataclass(frozen=True, eq=False)
class Round:
    """Every pair of some held-out faces, scored. The first `unspoilt` are real, the rest spoilt copies."""

    people: Integers
    unspoilt: int
    vectors: Floats  # (unspoilt, d), the experts' joined
    shares: Floats
    scores: Floats  # (experts, n, n)
    dense: Floats  # (n, n); NaN for the pairs that were not matched
    counted: Booleans  # (n, n); each pair of different photos, once


def hold_out(
    experts: Experts,
    faces: Sequence[Face],
    people: Integers,
    *,
    share: float,
    seed: int,
    workers: Workers,
    progress: Progress | None,
    stage: str,
) -> Round:
    """Score held-out faces, which are this `share` of their collection."""
    random = np.random.default_rng(seed)
    real = sample_by_person(people, random, each=_MOST_FACES_A_PERSON, total=_MOST_FACES)
    copied = random.permutation(real)[: round(len(real) * _SPOILT_SHARE)]
    sample = [faces[row] for row in real] + [_spoil(faces[row], random) for row in copied]
    photos = np.r_[real, copied]
    people = people[photos]
    different_photos = photos[:, None] != photos

    templates = Templates.join(
        results(workers.map(_describe, experts, sample, progress=progress, stage=stage))
    )
    jobs = []
    for probe in random.permutation(len(sample))[: round(_DENSE_PROBES * share) if experts.dense else 0]:
        shuffled = random.permutation(np.flatnonzero(different_photos[probe]))
        is_own = people[shuffled] == people[probe]
        jobs.append(
            (probe, np.r_[shuffled[is_own][: _DENSE_PARTNERS // 3], shuffled[~is_own]][:_DENSE_PARTNERS])
        )
    dense = np.full(different_photos.shape, np.nan, np.float32)
    matched = workers.map(_match, (experts, sample), jobs, progress=progress, stage=f"{stage}, densely")
    for (probe, partners), scores in zip(jobs, matched, strict=True):
        dense[probe, partners] = scores
    all_scores = np.stack(list(compare(templates, templates).values()))
    vectors = np.hstack(list(templates[: len(real)].vectors.values()))
    return Round(
        people, len(real), vectors, templates.conditions, all_scores, dense, np.triu(different_photos)
    )


def calibrate(collections: Sequence[Sequence[Round]], *, has_network: bool) -> Calibration:
    """Fit the three fusions to the rounds of one or more collections of photos."""
    first = fit_fusion(
        [_pairs(rounds, [each.scores for each in rounds], dense=False) for rounds in collections]
    )
    if not np.isfinite(collections[0][0].dense).any():
        return Calibration(first)
    both = [
        _pairs(rounds, [np.stack([_fused(each, first), each.dense]) for each in rounds], dense=True)
        for rounds in collections
    ]
    alone = [replace(trials, scores=trials.scores[:, 1:]) for trials in both]
    return Calibration(first, fit_fusion(alone), fit_fusion(both, least_gain=_LEAST_DENSE_GAIN[has_network]))


def summarise(rounds: Sequence[Round], calibration: Calibration) -> dict[str, float]:
    """Rank-1 with each held-out person's most frontal photo enrolled, and the true pairs that are accepted."""
    named_rightly, scores, same = [], [], []
    for each in rounds:
        real = slice(each.unspoilt)
        fused, people = _fused(each, calibration.templates)[real, real], each.people[real]
        frontal_first = np.argsort(-each.shares[real, 0], kind="stable")
        enrolled = frontal_first[np.unique(people[frontal_first], return_index=True)[1]]
        probes = np.setdiff1d(np.arange(len(people)), enrolled)
        named_rightly.append(people[enrolled][fused[np.ix_(probes, enrolled)].argmax(1)] == people[probes])
        scores.append(fused[each.counted[real, real]])
        same.append((people[:, None] == people)[each.counted[real, real]])
    all_scores, all_same = np.concatenate(scores), np.concatenate(same)
    thinned = all_same | (np.arange(len(all_same)) % (len(all_same) // 20_000 + 1) == 0)
    return {
        "rank1": float(np.concatenate(named_rightly).mean()),
        "gallery_size": round(np.mean([len(np.unique(each.people)) for each in rounds])),
        "true_match_rate": float(np.mean(all_scores[all_same] >= calibration.threshold(DEFAULT_FMR))),
        "svm_threshold": svm_threshold(all_scores[thinned], all_same[thinned]),
    }


def _describe(experts: Experts, face: Face) -> Templates:
    return Templates("", experts.describe([face])[0])


def _match(shared: tuple[Experts, list[Face]], job: tuple[int, Integers]) -> Floats:
    (experts, faces), (probe, partners) = shared, job
    assert experts.dense
    return experts.dense.score(faces[probe], [faces[partner] for partner in partners])


def _spoil(face: Face, random: np.random.Generator) -> Face:
    """The face as a tight, often hard-lit photo or a small, soft one would show it, for the fusion to learn from."""
    if random.random() < 0.5:
        lit = shadow(random)(face.portrait.astype(np.float32), 0) if random.random() < 0.6 else face.portrait
        portrait, in_view = cut_tightly(lit.clip(0, 255).astype(np.uint8), random, margin=CROP_MARGIN)
        return replace(face, portrait=portrait, in_view=in_view)
    side = int(random.integers(40, 80))
    small = np.asarray(cv2.GaussianBlur(resize(face.portrait, side, side), (0, 0), 0.6), np.uint8)
    return replace(face, portrait=resize(small, PORTRAIT_SIZE, PORTRAIT_SIZE))


def _fused(each: Round, fusion: Fusion) -> Floats:
    return fusion(list(each.scores), each.shares, each.shares)


def _pairs(rounds: Sequence[Round], scores: Sequence[Floats], *, dense: bool) -> HeldOutPairs:
    columns = []
    for each, stack in zip(rounds, scores, strict=True):
        a, b = np.nonzero(np.isfinite(each.dense) if dense else each.counted)
        columns.append((stack[:, a, b].T, each.shares[a], each.shares[b], each.people[a] == each.people[b]))
    pair_scores, shares_a, shares_b, same = (np.concatenate(column) for column in zip(*columns, strict=True))
    headcounts = [len(np.unique(each.people)) for each in rounds]
    return HeldOutPairs(
        pair_scores, shares_a, shares_b, same, sum(count * (count - 1) // 2 for count in headcounts)
    )
