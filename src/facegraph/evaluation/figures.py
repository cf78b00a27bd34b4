"""From scored trials to the figures of a table: the whole model's, with each expert's beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from facegraph.base.arrays import Booleans, Floats
from facegraph.base.options import DEFAULT_FMR
from facegraph.detection.pose import BAND_BOUNDS, pose_bands
from facegraph.evaluation import metrics
from facegraph.evaluation.metrics import Estimate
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
    """

    metric: str
    condition: str
    trials: int
    estimates: dict[str, Estimate]
    leads: dict[str, Estimate] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.metric}, {self.condition}" if self.condition else self.metric


def pose_labels(yaws: Floats) -> Labels:
    """Name each estimated turn of the head, in degrees; NaN stands for a photo without a face."""
    return np.array([name.format(*BAND_BOUNDS) for name in _BAND_NAMES[pose_bands(yaws)]], str)


def identification_figures(trials: Trials, people: Labels, conditions: Labels) -> Iterator[Figure]:
    """Rank-1 under each condition, then rank-1 and rank-5 of all. The labels are those of every photo."""
    people, conditions = people[trials.probes], conditions[trials.probes]
    for condition, chosen in _subsets(conditions):
        hits = {name: ranks[chosen] == 1 for name, ranks in trials.ranks.items()}
        yield _rate("rank-1", condition, hits, people[chosen])
    yield _rate("rank-5", "", {name: ranks <= 5 for name, ranks in trials.ranks.items()}, people)


def verification_figures(trials: Trials, people: Labels, yaws: Floats, fmrs: Floats) -> Iterator[Figure]:
    """Accuracy, points of the ROC, and what the default threshold accepts, given the pairs' stated `fmrs`."""
    people, same = people[trials.first], trials.same
    correct = {name: metrics.verified_correctly(s, same, trials.folds) for name, s in trials.scores.items()}
    poses = pose_labels(np.maximum(np.abs(yaws[trials.first]), np.abs(yaws[trials.second])))
    # Where there are probes, rank-1 has told the poses apart already.
    for pose, chosen in _subsets(poses)[-1 if trials.ranks else 0 :]:
        outcomes = {name: right[chosen] for name, right in correct.items()}
        yield _rate("accuracy", pose, outcomes, people[chosen], metrics.balancing_weights(same[chosen]))

    rocs = {name: metrics.roc(scores, same) for name, scores in trials.scores.items()}
    equal_errors = {name: Estimate(roc.equal_error_rate()) for name, roc in rocs.items()}
    yield Figure("equal error rate", "", len(same), equal_errors)
    true_matches = {name: Estimate(roc.true_match_rate(0.001)) for name, roc in rocs.items()}
    yield Figure("true matches at 0.1% false matches", "", int(same.sum()), true_matches)

    for kind, chosen in (("true", same), ("false", ~same & ~np.isnan(fmrs))):
        if chosen.any():
            accepted = {FUSED: fmrs[chosen] <= DEFAULT_FMR}
            yield _rate(f"{kind} matches at the default threshold", "", accepted, people[chosen])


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
