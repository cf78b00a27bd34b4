"""From scored trials to the figures of a table: the whole model's, with each expert's beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from facegraph.base.arrays import Booleans, Floats
from facegraph.base.options import DEFAULT_FMR
from facegraph.detection.pose import BAND_BOUNDS, pose_bands
from facegraph.evaluation import metrics
from facegraph.evaluation.metrics import Estimate
from facegraph.evaluation.searches import STRANGER, Searches
from facegraph.evaluation.trials import FUSED, Trials

Labels = NDArray[np.str_]

_BAND_NAMES = np.array(["turned up to {0}", "turned {0} to {1}", "turned over {1}", "no face"])


@dataclass(frozen=True)
class Figure:
    """One measured rate, from 0 to 1.

    Attributes
    ----------
    condition
        The pose or light of the trials; empty for all of them.
    estimates
        By scorer: "model" for the whole, then each expert alone.
    leads
        By expert, the model's rate less that expert's, with the paired standard error.
    interval
        For rare events, the 95% interval of the model's rate.
    """

    metric: str
    condition: str
    trials: int
    estimates: dict[str, Estimate]
    leads: dict[str, Estimate] = field(default_factory=dict)
    interval: tuple[float, float] | None = None

    @property
    def name(self) -> str:
        return f"{self.metric}, {self.condition}" if self.condition else self.metric


def pose_labels(yaws: Floats) -> Labels:
    """Name each estimated turn of the head, in degrees; NaN stands for a photo without a face."""
    return np.array([name.format(*BAND_BOUNDS) for name in _BAND_NAMES[pose_bands(yaws)]], str)


def identification_figures(searches: Searches, people: Labels, conditions: Labels) -> Iterator[Figure]:
    """Rank-1 under each condition, then rank-1 and rank-5 of all. The labels are those of every photo."""
    probes, all_ranks = searches.probes[searches.known], searches.ranks
    people, conditions = people[probes], conditions[probes]
    for condition, chosen in _subsets(conditions):
        hits = {name: ranks[chosen] == 1 for name, ranks in all_ranks.items()}
        yield _rate("rank-1", condition, hits, people[chosen])
    yield _rate("rank-5", "", {name: ranks <= 5 for name, ranks in all_ranks.items()}, people)


def open_set_figures(searches: Searches, people: Labels, *, calibrated: bool) -> Iterator[Figure]:
    """Who is given a name, where some probes are not enrolled. Strangers without a face are left out."""
    known, people = searches.known, people[searches.probes]
    strangers = ~known & ~np.isnan(searches.tables[FUSED]).all(axis=1)
    if not strangers.any():
        return
    if calibrated:
        named, right = searches.named != STRANGER, searches.named == searches.truth
        offered = right | (searches.suggested == searches.truth)
        yield _rate("named rightly", "", {FUSED: right[known]}, people[known])
        yield _rate("named or suggested rightly", "", {FUSED: offered[known]}, people[known])
        yield _rare(_rate("named wrongly", "", {FUSED: (named & ~right)[known]}, people[known]))
        yield _rare(_rate("strangers named", "", {FUSED: named[strangers]}, people[strangers]))
    hits = {}
    for name, ranks in searches.ranks.items():
        best = np.fmax.reduce(searches.tables[name], axis=1)
        hits[name] = (ranks == 1) & (best[known] > _passed_rarely(best[strangers]))
    yield _rate("named rightly where 0.1% of strangers are", "", hits, people[known])


def fairness_figures(
    trials: Trials, groups: Labels, fmrs: Floats | None, judged: Booleans
) -> Iterator[Figure]:
    """By group, the strangers called "same", given their stated `fmrs`; and the photos that are not judged.

    A network alone states no rate, so it gets the one threshold that 0.1% of the adults' pairs pass.
    """
    scores, group_of = trials.scores[FUSED], groups[trials.first]
    scored = ~np.isnan(scores)
    adults = scored & np.char.endswith(group_of, "adults")
    if fmrs is None:
        metric, passed = "strangers over one threshold", scores > _passed_rarely(scores[adults])
    else:
        metric, passed = "strangers called same", fmrs <= DEFAULT_FMR
    names = sorted(set(groups.tolist()), key=lambda name: (not name.endswith("adults"), name))
    for name, chosen in [*((name, scored & (group_of == name)) for name in names), ("all adults", adults)]:
        if chosen.any():
            rate = metrics.mean_of_pairs(passed[chosen], trials.first[chosen], trials.second[chosen])
            yield _rare(Figure(metric, name, int(chosen.sum()), {FUSED: rate}))
    for name in names if fmrs is not None else ():
        photos = np.flatnonzero(groups == name)
        yield _rate("photos not judged", name, {FUSED: ~judged[photos]}, photos.astype(str))


def verification_figures(
    trials: Trials, people: Labels, yaws: Floats, fmrs: Floats | None, *, by_pose: bool
) -> Iterator[Figure]:
    """Accuracy, points of the ROC, and what the default threshold accepts, given the pairs' stated `fmrs`."""
    people, same = people[trials.first], trials.same
    correct = {name: metrics.verified_correctly(s, same, trials.folds) for name, s in trials.scores.items()}
    poses = pose_labels(np.maximum(np.abs(yaws[trials.first]), np.abs(yaws[trials.second])))
    for pose, chosen in _subsets(poses)[0 if by_pose else -1 :]:
        outcomes = {name: right[chosen] for name, right in correct.items()}
        yield _rate("accuracy", pose, outcomes, people[chosen], metrics.balancing_weights(same[chosen]))

    rocs = {name: metrics.roc(scores, same) for name, scores in trials.scores.items()}
    equal_errors = {name: Estimate(roc.equal_error_rate()) for name, roc in rocs.items()}
    yield Figure("equal error rate", "", len(same), equal_errors)
    true_matches = {name: Estimate(roc.true_match_rate(0.001)) for name, roc in rocs.items()}
    yield Figure("true matches at 0.1% false matches", "", int(same.sum()), true_matches)

    if fmrs is None:
        return
    for kind, chosen in (("true", same), ("false", ~same & ~np.isnan(fmrs))):
        if chosen.any():
            accepted = {FUSED: fmrs[chosen] <= DEFAULT_FMR}
            yield _rate(f"{kind} matches at the default threshold", "", accepted, people[chosen])


def _passed_rarely(scores: Floats) -> float:
    """The lowest threshold that at most 0.1% of these scores exceed."""
    return float(np.sort(scores)[-1 - len(scores) // 1000]) if len(scores) else np.inf


def _rare(figure: Figure) -> Figure:
    return replace(figure, interval=figure.estimates[FUSED].interval(figure.trials))


def _subsets(labels: Labels) -> list[tuple[str, Booleans]]:
    """Which trials have each label, if they differ, and then all the trials under an empty label."""
    names = sorted(set(labels.tolist()), key=reading_order)
    parts = [(name, labels == name) for name in names] if len(names) > 1 else []
    return [*parts, ("", np.ones(len(labels), bool))]


def reading_order(condition: str) -> tuple[bool, bool, bool, str]:
    """Easy before hard: "up to 30", "30 to 60", "over 60"; "three-quarter", "profile"; "no face" last."""
    return condition == "no face", condition == "profile", "up to" not in condition, condition


def _rate(
    metric: str,
    condition: str,
    outcomes: dict[str, Booleans],
    people: Labels,
    weights: Floats | None = None,
) -> Figure:
    estimates = {name: metrics.mean_with_error(hits, people, weights) for name, hits in outcomes.items()}
    leads = {
        name: metrics.mean_with_error(outcomes[FUSED].astype(float) - hits, people, weights)
        for name, hits in outcomes.items()
        if name != FUSED
    }
    return Figure(metric, condition, len(people), estimates, leads)
