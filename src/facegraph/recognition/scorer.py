"""The one judge: from templates to scores, false-match rates and decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facegraph.base.arrays import Floats, Integers, first_rows
from facegraph.base.options import DEFAULT_FMR, DEFAULT_TOP, Decision, Method, check_options
from facegraph.detection.face import Face
from facegraph.errors import ModelError
from facegraph.matching.expert import DenseExpert
from facegraph.recognition import experts
from facegraph.recognition.calibration import LEVELS, Calibration, Fusion
from facegraph.recognition.described import DescribedFace
from facegraph.recognition.people import Pool, pool_people
from facegraph.recognition.results import Candidate, Match, Verification
from facegraph.recognition.templates import Templates

# How many people get a second look. "dense" must not lean on the first stage.
SHORT_LIST: dict[Method, int] = {"graph": 0, "auto": 16, "dense": 200}
# Below this weight the dense score would change no answer, so it is not worth its milliseconds.
_LEAST_DENSE_WEIGHT = 0.05
# "Different" needs a likeness that true pairs fall below at most this often, and that strangers often reach.
_MISSED_TRUE_PAIRS = 0.02
_COMMON_AMONG_STRANGERS = 0.01
# A name is suggested where a stranger would get a suggestion at most this often.
_SUGGESTION_RATE = 0.05
_TIE_BREAK = 1e-4


class ShortList(NamedTuple):
    """The best people for one face: a row of the pool, a score and an offset each; and which need a second look."""

    rows: Integers
    scores: Floats
    offsets: Floats
    wanted: list[int]


@dataclass(frozen=True, eq=False)
class Scorer:
    """Get one as `model.scorer`.

    A score is the experts' fused likeness, less each face's offset. It counts standard deviations above a
    typical stranger who is like these faces.
    """

    identity: str
    calibration: Calibration
    dense: DenseExpert | None = None
    usual_method: Method = "auto"

    def meant(self, method: Method) -> Method:
        """What a method stands for: "auto" is "dense" in the 2009 paper's recipe."""
        return self.usual_method if method == "auto" else method

    def expert_scores(self, a: Templates, b: Templates) -> dict[str, Floats]:
        """The (na, nb) raw scores of the graph and of the network, as far as the model has them."""
        for templates in (a, b):
            if not isinstance(templates, Templates):
                raise TypeError(f"expected Templates, from Model.describe, not {type(templates).__name__}")
            templates.require(self.identity)
        return experts.compare(a, b) if len(a) and len(b) else {}

    def scores(self, a: Templates, b: Templates) -> Floats:
        """The (na, nb) scores of every pair."""
        if not (raw := self.expert_scores(a, b)):
            return np.empty((len(a), len(b)), np.float32)
        likeness = self.calibration.templates(list(raw.values()), a.conditions, b.conditions)
        return likeness - a.offsets[:, None] - b.offsets

    def rate(self, scores: ArrayLike) -> Floats:
        """How often strangers score as high."""
        return self.calibration.rate(scores)

    def rates(self, a: Templates, b: Templates) -> Floats:
        """The (na, nb) false-match rates of every pair; 1 where either face cannot be judged."""
        rates = self.rate(self.scores(a, b))
        return np.where(a.judged[:, None] & b.judged, rates, 1) if rates.size else rates

    def threshold(self, rates: ArrayLike) -> Floats:
        """The score that strangers reach at each rate."""
        return self.calibration.threshold(rates)

    def needs_second_look(self, probe: Templates, others: Templates, method: Method) -> list[int]:
        """The rows of `others` whose faces the dense matcher should see."""
        if self.meant(method) == "dense":
            if self.dense is None:
                raise ModelError("This model has no dense matcher. Choose another method.")
            return list(range(len(others)))
        if method == "graph" or self.calibration.both is None or not len(others):
            return []
        weights = probe.conditions[0] @ self.calibration.both.weights[1] @ others.conditions.T
        return np.flatnonzero(weights > _LEAST_DENSE_WEIGHT).tolist()

    def look_again(
        self,
        probe: DescribedFace,
        others: Templates,
        scores: Floats,
        faces: Mapping[int, Face],
        method: Method,
    ) -> Floats:
        """`scores` of the probe against `others`, revised by the dense matcher for the rows in `faces`."""
        if not faces or self.dense is None:
            return scores
        rows, revised = list(faces), scores.copy()
        looked_at = others[rows]
        offsets = probe.template.offsets + looked_at.offsets
        dense = self.dense.score(probe, list(faces.values()))[None]
        evidence = [dense] if self.meant(method) == "dense" else [(scores[rows] + offsets)[None], dense]
        fusion = self._fusion(method)
        revised[rows] = fusion(evidence, probe.template.conditions, looked_at.conditions)[0] - offsets
        return revised

    def verify(
        self, a: DescribedFace, b: DescribedFace, method: Method = "auto", fmr: float = DEFAULT_FMR
    ) -> Verification:
        """Whether two faces are one person."""
        check_options(method=method, fmr=fmr)
        # The more turned face is the probe, so that the order of the photos does not matter.
        known, probe = sorted((a, b), key=lambda face: abs(face.yaw))
        first = self.scores(probe.template, known.template)[0]
        wanted = dict.fromkeys(self.needs_second_look(probe.template, known.template, method), known)
        score = self.look_again(probe, known.template, first, wanted, method).item()
        rate = float(self.rate(score))

        decision: Decision = "inconclusive"
        reason = None
        if a.reason or b.reason:
            reason = f"in the {'first' if a.reason else 'second'} photo, {a.reason or b.reason}"
        elif rate <= fmr:
            decision = "same"
        elif rate >= _COMMON_AMONG_STRANGERS and self.rules_out(score, a.template, b.template, method):
            decision = "different"
        else:
            reason = "the score is too low to rule out strangers, and too high to rule out one person"
        return Verification(score, rate, decision, reason, a.box, b.box, a.count, b.count)

    def rules_out(self, score: float, a: Templates, b: Templates, method: Method = "graph") -> bool:
        """Whether two photos of one person hardly ever score as low as these two did."""
        # Whatever makes strangers alike, such as a mask, also hides a person: it counts a second time.
        doubt = max(a.offsets[0], 0) + max(b.offsets[0], 0)
        return bool(np.interp(score + doubt, self.true_scores(a, b, method), LEVELS) <= _MISSED_TRUE_PAIRS)

    def true_scores(self, a: Templates, b: Templates, method: Method = "auto") -> Floats:
        """Quantiles, at `calibration.LEVELS`, of one person's scores in two photos like these."""
        fusion = self._fusion(method if self.needs_second_look(a, b, method) else "graph")
        return fusion.true_quantiles(a.conditions[0], b.conditions[0]) - a.offsets - b.offsets

    def stranger_scores(self) -> Floats:
        """Quantiles, at `calibration.LEVELS`, of strangers' scores."""
        return self.threshold(1 - LEVELS)

    def pool(self, templates: Templates) -> Templates:
        """One person's faces as a few prototypes."""
        return pool_people(self, templates, np.zeros(len(templates), np.intp)).templates

    def person_scores(self, probes: Templates, pool: Templates) -> Floats:
        """(n,): each probe's score for the person of `pool`; minus infinity if that is empty."""
        return np.asarray(self.scores(probes, pool).max(axis=1, initial=-np.inf))

    def search_rate(self, scores: ArrayLike, people: int) -> Floats:
        """How often a stranger's best score among this many people is as high: each is one chance."""
        return np.asarray(-np.expm1(people * np.log1p(-np.minimum(self.rate(scores), 1 - 1e-12))))

    def naming_thresholds(self, people: int, fmr: float = DEFAULT_FMR) -> tuple[float, float]:
        """The scores at which one of this many people is recognised, and suggested."""
        rates = np.array([fmr, max(fmr, _SUGGESTION_RATE)])
        recognised, suggested = self.threshold(-np.expm1(np.log1p(-rates) / max(people, 1))).tolist()
        return recognised, suggested

    def short_list(self, probe: Templates, pool: Pool, top: int, method: Method) -> ShortList:
        """The first step of naming a face. The caller then fetches the faces of the rows that are wanted."""
        if not len(pool.people):
            return ShortList(pool.people, np.empty(0), np.empty(0), [])
        scores = self.scores(probe, pool.templates)[0]
        order = np.argsort(-scores, kind="stable")
        rows = order[first_rows(pool.people[order])]
        rows = rows[_by_likeness(scores[rows], pool.templates.offsets[rows])]
        rows = rows[: max(top, SHORT_LIST[self.meant(method)])]
        wanted = self.needs_second_look(probe, pool.templates[rows[: SHORT_LIST[self.meant(method)]]], method)
        return ShortList(rows, scores[rows], pool.templates.offsets[rows], wanted)

    def ranked(self, scores: Floats, offsets: Floats) -> Floats:
        """A short list's scores, lowered where needed so that they fall in order of likeness.

        An offset says how sure a match is, not who is most alike. Ranking by it would cost those who need one.
        """
        order, lowered = _by_likeness(scores, offsets), np.empty(len(scores))
        steps = _TIE_BREAK * np.arange(len(scores))
        lowered[order] = np.minimum.accumulate(scores[order] + steps) - steps
        return lowered

    def name(
        self,
        probe: DescribedFace,
        scores: Floats,
        names: Sequence[str],
        *,
        people: int,
        top: int = DEFAULT_TOP,
        fmr: float = DEFAULT_FMR,
    ) -> Match:
        """Rank the short list of a search among this many `people`, and name the best if it is sure."""
        check_options(fmr=fmr, top=top)
        rates = self.search_rate(scores, people)
        candidates = tuple(
            Candidate(names[place], float(scores[place]), float(rates[place]))
            for place in np.argsort(-scores, kind="stable")[:top]
        )
        person = suggestion = None
        if candidates and not probe.reason:
            if candidates[0].fmr <= fmr:
                person = candidates[0].person
            elif candidates[0].fmr <= _SUGGESTION_RATE:
                suggestion = candidates[0].person
        return Match(probe.box, person, candidates, probe.reason, suggestion)

    def _fusion(self, method: Method) -> Fusion:
        fusions = {"dense": self.calibration.dense, "auto": self.calibration.both}
        return fusions.get(self.meant(method)) or self.calibration.templates


def _by_likeness(scores: Floats, offsets: Floats) -> Integers:
    return np.argsort(-(scores + offsets), kind="stable")
