"""The accuracy tables of papers.py. Each function yields a header and then its rows."""

import re

import numpy as np
from papers_study import WEIGHTINGS
from papers_trials import COLUMNS, PROTOCOLS

from facegraph.evaluation import metrics
from facegraph.recognition.catalog import load_model
from facegraph.reference.selection import peak_size

METHODS = ("direct", "RB", "RFG")
DRAWS = 10


def scores_by_method(study, protocol, features="lbp", *, aligned=True):
    trial, bases, direct = study.measure(protocol, features, aligned=aligned)
    indirect = [trial.scores(bases.descriptors(weigh_nodes=weigh_nodes)) for weigh_nodes in (False, True)]
    return trial, [direct, *indirect]


def features(study):
    """Tables III to V: direct comparison, the baseline and the full descriptor, with each feature."""
    yield "Feature", "Method", *COLUMNS
    for feature in ("lbp", "fplbp", "lgbp"):
        measured = (scores_by_method(study, protocol, feature) for protocol in PROTOCOLS)
        figures = np.hstack([[trial.figures(each) for each in scores] for trial, scores in measured])
        for method, row in zip(METHODS, figures, strict=True):
            yield feature.upper(), method, *row


def region_weights(study):
    yield "Region weights", *COLUMNS
    measured = [study.measure(protocol)[:2] for protocol in PROTOCOLS]
    for weighting in WEIGHTINGS:
        figures = [trial.figures(trial.scores(bases.descriptors(weighting))) for trial, bases in measured]
        yield weighting, *np.concatenate(figures)


def reference_size(study):
    """Fig. 8, with the people drawn at random or chosen by RASL."""
    yield "People", "Choice", *COLUMNS
    rng = np.random.default_rng(0)
    measured = [
        (*study.measure(protocol)[:2], study.diversity(protocol).of_each_person()) for protocol in PROTOCOLS
    ]
    for size in (10, 25, 50, 100, 150):
        drawn, chosen = [], []
        for trial, bases, diversity in measured:
            orders = [np.argsort(-diversity), *(rng.permutation(len(diversity)) for _ in range(DRAWS))]
            if size > len(diversity):
                blanks = [""] * len(trial.figures(trial.scores(bases.descriptors())))
                drawn, chosen = drawn + blanks, chosen + blanks
                continue
            best, *others = (
                trial.figures(trial.scores(bases.descriptors(nodes=order[:size]))) for order in orders
            )
            drawn += [
                f"{np.mean(column):.1f} ± {np.std(column, ddof=1):.1f}" for column in np.transpose(others)
            ]
            chosen += best
        yield str(size), "random", *drawn
        yield str(size), "RASL", *chosen


def diversity_curve(study):
    """Fig. 7: the mean squared error of E, in millionths."""
    yield "Reference set", "20%", "40%", "60%", "80%", "100%", "`auto` keeps"
    for name, protocol in (("London", "yaleb"), ("CFP, for lfw", "lfw"), ("CFP, for cfp-fp", "cfp-fp")):
        sizes, errors = study.diversity(protocol).curve(seed=0)
        yield name, *errors * 1e6, f"{peak_size(sizes, errors)} of {sizes[-1]}"


def alignment(study):
    """Fig. 10, on lfw."""
    yield "Crops", "Faces found", *METHODS
    for name, aligned in (("Viola-Jones boxes", False), ("levelled and centred", True)):
        trial, scores = scores_by_method(study, "lfw", aligned=aligned)
        yield name, 100 * trial.found.mean(), *map(trial.accuracy, scores)


def pose_ranges(study):
    """Table VI: accuracy at the equal error rate over all pairs of Pointing'04's probes, with FPLBP."""
    yield "First pan", "Second pan", *METHODS
    trial, scores = scores_by_method(study, "pointing04", "fplbp")
    photos = trial.photo_set.photos
    pans = np.array([np.nan if p.in_gallery else int(re.split("[+-]", p.path.stem)[-1]) for p in photos])
    same = trial.people[:, None] == trial.people
    for first, second in (((0, 30), (0, 30)), ((0, 90), (0, 90)), ((0, 15), (75, 90))):
        in_first, in_second = ((low <= pans) & (pans <= high) for low, high in (first, second))
        pairs = np.outer(in_first, in_second) & ~np.eye(len(pans), dtype=bool)
        accuracies = [100 * (1 - metrics.roc(each[pairs], same[pairs]).equal_error_rate()) for each in scores]
        yield *(f"{low} to {high}" for low, high in (first, second)), *accuracies


def dense_scores(photo_set, faces):
    """The built-in model's dense matcher alone: each probe against the gallery."""
    gallery = np.flatnonzero([photo.in_gallery for photo in photo_set.photos])
    scores = np.full((len(faces), len(faces)), np.nan)
    for row in np.setdiff1d(np.arange(len(faces)), gallery):
        scores[row, gallery] = load_model("builtin").experts.dense.score(
            faces[row], [faces[column] for column in gallery]
        )
    return scores


def changed_light(study):
    """Table VII, on Yale B, by the angle of the light."""
    conditions = ("light up to 50", "light 50 to 77", "light over 77")
    yield "Method", *conditions
    trial, scores = scores_by_method(study, "yaleb")
    scores.append(dense_scores(trial.photo_set, study.subjects(trial.photo_set)))
    for method, each in zip((*METHODS, "MRF matcher"), scores, strict=True):
        yield method, *(trial.rank_one(each, condition) for condition in conditions)


def gallery_in_any_pose(study):
    """Table VIII: a random photo of each person is enrolled, and all others are probes."""
    yield "Set", *METHODS
    rng = np.random.default_rng(0)
    for protocol in ("london", "pointing04"):
        trial, scores = scores_by_method(study, protocol)
        photos_of_each = [np.flatnonzero(trial.people == person) for person in np.unique(trial.people)]
        galleries = [np.array([rng.choice(photos) for photos in photos_of_each]) for _ in range(DRAWS)]
        yield (
            protocol,
            *(np.mean([trial.rank_one(each, enrolled=rows) for rows in galleries]) for each in scores),
        )
